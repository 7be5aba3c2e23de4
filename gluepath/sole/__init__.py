"""From a height map to the bond line and wall of each sole."""
