"""Picks the command and turns failures into exit statuses. Commands import heavy libraries only inside `run`."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from gluepath.errors import GluepathError, UsageError

COMMANDS = {
    "run": "plan the glue path for scans, or for the next sole under a scanner",
    "export": "write a saved result as a robot program",
    "calibrate": "fit the scanner-to-robot transform from touched markers",
    "scan": "record profiles or a point cloud from a scanner",
    "emulate": "act as a scanner, passing scans under it",
    "simulate": "write labelled simulated scans",
    "serve": "run the resident cell service",
    "label": "write pictures and proposed lines to correct in LabelMe",
    "train": "train a model, or teach one your own soles",
    "evaluate": "grade a model on labelled scans",
    "group": "sort photos or scans by shape",
    "pair": "match lefts with rights",
    "pair-train": "learn from your own pairs how to match photos",
}


def main(argv: Sequence[str] | None = None) -> int:
    # Our matrices are small, and after each one idle BLAS threads would spin on the cores that planning needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # PyTorch's threads spin too. Left to it, they make training many times slower once another program wants a core.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="gluepath", description="From a scan of a shoe sole to a robot's glue path.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command_parser = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        if words[:1] == [name]:
            command = import_module(f"gluepath.cli.{name.replace('-', '_')}")
            command.add_arguments(command_parser)
            command_parser.set_defaults(run=command.run)
    args = parser.parse_args(words)
    if args.version:
        print("gluepath", import_module("importlib.metadata").version("gluepath"))
        return 0
    if not args.command:
        parser.error("give a command")
    # A controller's SIGTERM unwinds like Ctrl-C, so that scanners are stopped and no partial file is left.
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = int(args.run(args))
        print(end="", flush=True)
        return status
    except GluepathError as error:
        print(f"gluepath: {error}", file=sys.stderr)
        return error.exit_status
    except OSError as error:
        # Such as a full disk, or a pipe that its reader has closed. What stdout still holds would fail again at exit.
        sys.stdout = open(os.devnull, "w")  # noqa: PTH123, SIM115
        print(f"gluepath: {error}", file=sys.stderr)
        return UsageError.exit_status
    except KeyboardInterrupt:
        print("gluepath: interrupted", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
