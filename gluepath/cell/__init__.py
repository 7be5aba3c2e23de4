"""The cell file: how scanner, belt and robot stand to each other."""
