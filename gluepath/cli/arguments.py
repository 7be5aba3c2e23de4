"""Arguments that several commands share."""

import argparse
import math
from dataclasses import replace
from typing import TYPE_CHECKING

from gluepath.errors import UsageError
from gluepath.scan.settings import ScannerSettings

if TYPE_CHECKING:
    from gluepath.cell.config import Cell


def positive(text: str) -> float:
    if not 0 < (number := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return number


def count(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return number


def seed(text: str) -> int:
    if not 0 <= (number := int(text)) < 2**32:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and {2**32 - 1}")
    return number


def share(text: str) -> float:
    if not 0 <= (number := float(text)) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not at least 0 and less than 1")
    return number


def feature(text: str) -> str:
    from gluepath.simulate.chance import FEATURES

    if text not in FEATURES:
        raise argparse.ArgumentTypeError(f"{text} is not one of {', '.join(FEATURES)}")
    return text


def add_scanner_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what a scan file may not say (the scales override the cell file)").add_argument
    add("--x-pitch", dest="x_pitch_mm", type=positive, metavar="MM", help="between a grid's columns")
    add("--y-pitch", dest="y_pitch_mm", type=positive, metavar="MM", help="between a grid's rows")
    add("--z-step", dest="z_step_mm", type=positive, metavar="MM", help="of one count in a height image")
    add("--z-down", action="store_true", help="the sensor reports distance, which grows downward")


def scanner_settings(args: argparse.Namespace, cell: "Cell | None") -> ScannerSettings:
    if args.z_down and cell and cell.calibration and not cell.scanner.z_down:
        raise UsageError("--z-down would turn over the frame that the cell file describes: set scanner.z_down there")
    given = {name: getattr(args, name) for name in ("x_pitch_mm", "y_pitch_mm", "z_step_mm", "z_down")}
    return replace(
        cell.scanner if cell else ScannerSettings(), **{name: value for name, value in given.items() if value}
    )
