"""Set up the virtual environment, then check lint, format, imports, types and tests. Arguments go to pytest."""

import sys

from environment import run, set_up

if __name__ == "__main__":
    set_up("[dev]")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("lint-imports", "--no-cache")
    run("mypy")
    run("pytest", *sys.argv[1:])
