"""Line-laser scanners and their emulators. Knows nothing of soles."""
