"""The command line. A module here is one command, with `add_arguments(parser)` and `run(args) -> int`."""
