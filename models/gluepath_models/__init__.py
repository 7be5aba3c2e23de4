"""Network definitions and shipped weights. Knows nothing of scanners."""
