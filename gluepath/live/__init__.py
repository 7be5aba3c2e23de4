"""From an endless stream of profiles to one height map for each sole."""
