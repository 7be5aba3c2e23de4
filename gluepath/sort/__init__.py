"""Sorting what comes down the line: groups by shape, and lefts with rights. `gluepath run` never imports this."""
