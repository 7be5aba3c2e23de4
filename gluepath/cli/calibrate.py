"""`gluepath calibrate`: the scanner-to-robot transform from markers that were scanned and then touched."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from gluepath.cli.export import add_count_arguments
from gluepath.errors import RefusedError, UsageError

if TYPE_CHECKING:
    from gluepath.arrays import Floats
    from gluepath.cell.config import Cell
    from gluepath.cell.markers import Points


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("touched", type=Path, metavar="TOUCHED.csv", help="the robot's x, y, z at each marker, in mm")
    markers = parser.add_mutually_exclusive_group(required=True)
    markers.add_argument("--scan", type=Path, help="a scan of the markers: round, flat-topped posts")
    markers.add_argument("--markers", type=Path, metavar="FILE", help="their x, y, z as the scanner gives them, in mm")
    parser.add_argument("-c", "--cell", type=Path, metavar="CELL.yaml", help="for the scanner and the hand-over")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE.json", help="where to save the calibration")
    parser.add_argument("--max-residual-mm", type=float, default=0.5, metavar="MM", help="default: %(default)s")
    add_count_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from gluepath.cell.calibration import Calibration
    from gluepath.cell.config import Cell, load_cell
    from gluepath.cell.fitting import fit
    from gluepath.cell.markers import read_points
    from gluepath.files import write_atomically
    from gluepath.output_names import OutputName, check_distinct, real
    from gluepath.ranges import check_range

    check_range("--max-residual-mm", args.max_residual_mm, 0.01, 5)
    cell = load_cell(args.cell, with_calibration=False) if args.cell else Cell()
    if args.output:
        if args.output.suffix.lower() != ".json":
            raise UsageError(f"-o {args.output}: the name must end in .json")
        check_distinct([OutputName(args.output)], [args.touched, args.scan or args.markers, *cell.files])
    travel_mm = _travel_mm(args, cell)
    touched = read_points(args.touched)
    markers_mm = _markers_mm(args, cell, touched)
    move, misses_mm = fit(markers_mm + (0, travel_mm, 0), touched, args.max_residual_mm)  # noqa: RUF005
    calibration = Calibration.of(move)
    residuals_mm = dict(zip(touched.names, misses_mm.tolist(), strict=True))
    if args.output:
        write_atomically(real(args.output), calibration.to_bytes(cell.scanner, residuals_mm))
    print(f"{'marker':12}{'scan x':>10}{'y':>10}{'z':>10}{'residual':>10}")
    for (name, miss_mm), (x, y, z) in zip(residuals_mm.items(), markers_mm, strict=True):
        print(f"{name:12}{x:z10.2f}{y:z10.2f}{z:z10.2f}{miss_mm:10.3f}")
    rms_mm = (misses_mm**2).mean() ** 0.5
    print(f"calibration {calibration.name}: largest residual {misses_mm.max():.3f} mm, RMS {rms_mm:.3f} mm")
    print("name it under 'calibration' in the cell file" if args.output else "not saved: give -o", file=sys.stderr)
    return 0


def _travel_mm(args: argparse.Namespace, cell: "Cell") -> float:
    """How far the belt carried the markers before they were touched."""
    handover, counts = cell.handover, (args.encoder_count, args.stop_count)
    if handover and (handover.counted or handover.kind == "tracked"):
        return handover.counted_mm(cell.scanner, *counts)
    if counts != (None, None):
        raise UsageError("--encoder-count and --stop-count are for a cell whose hand-over is counted or tracked")
    return handover.travel_mm(cell.scanner, None, None) if handover else 0.0


def _markers_mm(args: argparse.Namespace, cell: "Cell", touched: "Points") -> "Floats":
    """In the scan's frame, in the order of the touched points."""
    from gluepath.cell.fitting import in_touched_order
    from gluepath.cell.markers import LARGEST_MM, LOWEST_MM, SMALLEST_MM, find_markers, read_points
    from gluepath.scan.formats import read_scan
    from gluepath.scan.grid import to_height_map

    if args.markers:
        listed = read_points(args.markers)
        names = [name.casefold() for name in listed.names]
        wanted = [name.casefold() for name in touched.names]
        order = [names.index(name) for name in wanted] if sorted(names) == sorted(wanted) else slice(None)
        return listed.points_mm[order] * (-1 if cell.scanner.mirror_x else 1, 1, -1 if cell.scanner.z_down else 1)
    found_mm = find_markers(to_height_map(read_scan(args.scan, cell.scanner)))
    if len(found_mm) < len(touched.names):
        raise RefusedError(
            "marker_count",
            f"{args.scan} shows {len(found_mm)} markers but {len(touched.names)} were touched; a marker is a round, "
            f"flat-topped post, {SMALLEST_MM:g} to {LARGEST_MM:g} mm wide, over {LOWEST_MM:g} mm high and wholly in "
            "view (if they are, check scanner.z_down and the scan's scale)",
        )
    return in_touched_order(found_mm, touched.points_mm, args.max_residual_mm)
