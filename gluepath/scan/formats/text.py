"""Scans saved as text: a list of points, a grid of heights, or a Gocator export. The content says which."""

import re
from pathlib import Path

import numpy as np

from gluepath.arrays import Floats
from gluepath.errors import InputError
from gluepath.scan.cloud import Scan
from gluepath.scan.formats.conventions import cloud_scan
from gluepath.scan.formats.gocator import is_gocator_export, read_gocator
from gluepath.scan.formats.height_grid import NO_RETURN_BELOW_MM, grid_scan
from gluepath.scan.formats.limits import MAX_POINTS, FormatError, check_complete, check_point_count
from gluepath.scan.settings import ScannerSettings
from gluepath.text_table import MAX_LIST_COLUMNS, Table, open_text, parse_table

# "X", "x_mm", "X (mm)", "Pos X", "point.x", "X Position"; but not "nx" or "normal_x".
_FILLER = "(points?|pos|position|coords?|coordinate|value|axis)"
_AXIS_NAME = rf"\W*({_FILLER}[\W_]*)?{{}}([\W_]*{_FILLER})?([\W_]+(in\W)?mm?)?\W*"
_LEAST_POINT_BYTES = len("1 2 3\n")
_AXES = ("x", "y", "(z|height)")


def read_text(path: Path, settings: ScannerSettings) -> Scan:
    if path.stat().st_size > _LEAST_POINT_BYTES * MAX_POINTS:
        with path.open("rb") as raw:
            check_point_count(max(1, sum(block.count(b"\n") for block in iter(lambda: raw.read(1 << 20), b""))))
    try:
        with open_text(path) as file:
            if is_gocator_export(file):
                return read_gocator(file, settings)
            table = parse_table(file)
    except InputError as error:
        raise FormatError(error) from error
    if table.numbers.shape[1] > MAX_LIST_COLUMNS:
        return grid_scan(_heights_mm(table.numbers), settings)
    check_point_count(len(table.numbers))
    # A PTS file begins with its number of points.
    if table.preamble and re.fullmatch(r"\d{1,18}", count := table.preamble[-1].strip()):
        check_complete(int(count), len(table.numbers), "points")
    columns = _xyz_columns(table)
    return cloud_scan(table.numbers[:, :3] if columns == [0, 1, 2] else table.numbers.take(columns, axis=1), settings)


def _xyz_columns(table: Table) -> list[int]:
    named = [
        [
            place
            for place, name in enumerate(table.names)
            if re.fullmatch(_AXIS_NAME.format(axis), name[:80], re.IGNORECASE)
        ]
        for axis in _AXES
    ]
    if all(len(places) == 1 for places in named):
        return [places[0] for places in named]
    if any(named):
        raise FormatError(f"the header must name one x, one y and one z, not {', '.join(table.names)[:200]!r}")
    numbers = table.numbers
    if numbers.shape[1] > 3 and _counts_up(numbers[:, 0]):
        return [1, 2, 3]
    if numbers.shape[1] >= 6 and np.array_equal(numbers[:1000], numbers[:1000].round()):
        raise FormatError("every value is a whole number: if commas are both decimal marks and separators, use ';'")
    return [0, 1, 2]


def _heights_mm(numbers: Floats) -> Floats:
    """The grid without what a spreadsheet or a script adds: row and column numbers, empty rows, a last comma."""
    numbers = numbers[1:] if _counts_up(numbers[0, 1:-1]) else numbers
    numbers = numbers[:, 1:] if _counts_up(numbers[:, 0]) else numbers
    check_point_count(numbers.size)
    empty = np.isnan(numbers)
    filled = ~empty.all(axis=1)
    columns = empty.shape[1] - np.argmin(np.flip(empty.all(axis=0)))
    if empty[filled, :columns].any():
        return numbers
    # No other cell is empty, so an empty row is a lost profile or a stray line. A wrong guess stretches the sole.
    places = np.flatnonzero(filled)
    if len(places) and places[-1] - places[0] >= len(places) and not (numbers < NO_RETURN_BELOW_MM).any():
        row = places[np.argmax(np.diff(places) > 1)] + 2
        raise FormatError(f"row {row} of the grid is empty: delete it or, for a lost profile, fill it with -999.9999")
    return numbers[filled, :columns]


def _counts_up(values: Floats) -> bool:
    return len(values) > 2 and bool(np.array_equal(values, np.round(values[0]) + np.arange(len(values))))
