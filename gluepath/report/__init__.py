"""A result for people to look at: a picture, a web page and a point cloud. Each takes it in the scan's frame."""
