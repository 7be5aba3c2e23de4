"""From a file of points to a filtered height map with its belt."""
