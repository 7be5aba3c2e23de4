"""`gluepath export`: a saved result, checked again for this cell and written as a robot program."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from gluepath.errors import RefusedError, UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path, metavar="RESULT.json", help="as saved by gluepath run")
    parser.add_argument("-c", "--cell", type=Path, metavar="CELL.yaml", help="the cell file")
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        required=True,
        metavar="FILE",
        help=".src (KUKA), .mod or .modx (ABB), .ls (FANUC), .script (UR), .jbi (Yaskawa), .csv or .json; "
        "may be repeated, and may hold {sole}",
    )
    add_count_arguments(parser)


def add_count_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoder-count", type=int, metavar="N", help="the count when y = 0 was under the laser")
    parser.add_argument("--stop-count", type=int, metavar="N", help="the count at which the belt stopped")


def run(args: argparse.Namespace) -> int:
    from gluepath.cell.config import load_cell
    from gluepath.cell.placement import in_scan_frame
    from gluepath.outputs import PICTURES, Outputs, clearing_on_failure
    from gluepath.saved import read_result

    if any(Path(name).suffix.lower() in PICTURES for name in args.output):
        raise UsageError("pictures need the scan itself; write them with gluepath run")
    with clearing_on_failure(args.output, [args.result]):
        cell = load_cell(args.cell) if args.cell else None
    if args.stop_count is not None and not (cell and cell.handover and cell.handover.counted):
        raise UsageError("--stop-count is only for a cell whose hand-over is counted")
    outputs = Outputs(args.output, [args.result], cell, stop_count=args.stop_count)
    outputs.clear()
    result = in_scan_frame(read_result(args.result), cell)
    if args.encoder_count is not None:
        if any(sole.encoder_count not in (None, args.encoder_count) for sole in result.soles):
            raise UsageError(f"{args.result} holds its own encoder count; leave out --encoder-count")
        result = replace(result, soles=tuple(replace(sole, encoder_count=args.encoder_count) for sole in result.soles))
    result = outputs.write(result)
    for number, sole in enumerate(result.soles, 1):
        if sole.refusal:
            place = " at x {:.0f}, y {:.0f}".format(*sole.refusal.at_mm) if sole.refusal.at_mm else ""
            print(f"sole {number}: refused ({sole.code}){place}: {sole.reason}", file=sys.stderr)
        elif sole.program:
            print(f"sole {number}: {sole.program.summary()}", file=sys.stderr)
    return 0 if result.ok else RefusedError.exit_status
