"""gluepath label"""

import argparse
import sys
from pathlib import Path

from gluepath.cli import arguments
from gluepath.errors import GluepathError, RefusedError, UsageError
from gluepath.files import make_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Open DIR in LabelMe and correct the polygons. A label that exists is never overwritten."
    add = parser.add_argument
    add("scans", nargs="+", type=Path, metavar="SCAN")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="gets a picture and a polygon for each sole")
    add("--line", choices=("bond", "glue"), help="which line the labels are (default: the one the model finds)")
    add("--model", type=Path, metavar="M", help="the model that proposes the lines (default: the shipped one)")
    add("-c", "--cell", type=Path, metavar="CELL.yaml", help="the cell file, for its scanner settings")
    arguments.add_scanner_options(parser)


def run(args: argparse.Namespace) -> int:
    from gluepath.planner import Planner
    from gluepath.scan.formats import read_scan
    from gluepath.teach.labels import proposed_line_mm, write_label

    cell = None
    if args.cell:
        from gluepath.cell.config import load_cell

        cell = load_cell(args.cell)
    settings, planner = arguments.scanner_settings(args, cell), Planner(args.model)
    finds = "glue" if planner.finder.finds_glue_line else "bond"
    if (line := args.line or finds) == "bond" != finds:
        raise UsageError(f"{args.model} finds glue lines, so it cannot propose bond lines")
    make_folder(args.output)
    status = 0
    for scan in args.scans:
        try:
            result = planner.plan(read_scan(scan, settings))
            for number, found in enumerate(result.soles, 1):
                line_mm = proposed_line_mm(found, glue_from_wall=line != finds)
                if line_mm is None or result.height_map is None:
                    raise RefusedError(str(found.code), f"{scan}: {found.reason}")
                stem = args.output / (f"{scan.stem}-{number}" if len(result.soles) > 1 else scan.stem)
                remark = f"refused ({found.code}), so correct its line" if found.code else "proposed"
                if not write_label(stem, result.height_map, found, line_mm, line):
                    remark = "kept as it is"
                print(f"{stem}.json: {remark}", file=sys.stderr)
        except GluepathError as error:
            print(f"gluepath: {error}", file=sys.stderr)
            status = max(status, error.exit_status)
    return status
