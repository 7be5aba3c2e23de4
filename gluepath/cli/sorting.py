"""What `group`, `pair` and `pair-train` share."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gluepath.cli import arguments
from gluepath.errors import UsageError

if TYPE_CHECKING:
    from gluepath.sort.items import Aside
    from gluepath.sort.scans import Gauge

BACKBONES = ("dinov2-small", "vgg16")


def add_scan_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-c", "--cell", type=Path, metavar="CELL.yaml", help="the cell file, for its scanner section")
    parser.add_argument("--flat", action="store_true", help="the scanned soles have no rim: use their outer contours")
    arguments.add_scanner_options(parser)


def gauge(args: argparse.Namespace, rimless: bool = False) -> "Gauge":
    from gluepath.cell.config import load_cell
    from gluepath.sort.scans import Gauge

    cell = load_cell(args.cell, with_calibration=False) if args.cell else None
    return Gauge(arguments.scanner_settings(args, cell), args.flat, rimless)


def check_output(path: Path) -> None:
    """Before the work, not after it."""
    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: give a file's name in a folder that exists")


def print_aside(aside: "Aside") -> None:
    for why in aside.refusals.values():
        print(f"set aside ({why.code}): {why.reason}", file=sys.stderr)


def report(result: dict[str, Any], lines: list[str], aside: "Aside", as_json: bool) -> int:
    print_aside(aside)
    if as_json:
        print(json.dumps(result | {"set_aside": aside.to_json()}, default=str))
    else:
        encoding = sys.stdout.encoding or "utf-8"  # A console may lack letters that a file's name has.
        print("\n".join(lines).encode(encoding, "backslashreplace").decode(encoding))
    return aside.exit_status
