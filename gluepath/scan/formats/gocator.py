"""Gocator's CSV export, version 2: named sections, each closed by `End`. Lengths are mm; an empty cell is unseen."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import TextIO

import numpy as np

from gluepath.arrays import Floats
from gluepath.scan.cloud import Scan
from gluepath.scan.formats.conventions import oriented_scan
from gluepath.scan.formats.height_grid import grid_points, required_mm
from gluepath.scan.formats.limits import FormatError, check_complete, check_point_count
from gluepath.scan.formats.records import whole_number
from gluepath.scan.settings import ScannerSettings
from gluepath.text_table import Layout, blocks, split_cells

_START = re.compile(r"^\W{0,3}CSV Version\W{0,2}?([,;\t])", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]

    def numbers(self, start: int, count: int) -> Floats:
        """A spreadsheet may have padded the row, or cut off its empty end."""
        cells = self.cells[start:]
        if any(cells[count:]):
            raise FormatError(f"line {self.line} has more than the {count} columns that its section promises")
        text = ";".join([*cells[:count], *[""] * (count - len(cells))])
        values = Layout(";", "," if "," in text else ".", count, tuple(range(count))).read([text], self.line)
        return values[0] if len(values) else np.full(count, np.nan)


def is_gocator_export(file: TextIO) -> bool:
    start = file.read(1 << 16)
    file.seek(0)
    return bool(_START.search(start))


def read_gocator(file: TextIO, settings: ScannerSettings) -> Scan:
    rows = _rows(file)
    for heading in rows:
        name = "".join(heading.cells).lower()
        if name == "part":
            return oriented_scan(_part(_section(rows)), settings)
        if name in ("profile", "rawprofile"):
            return oriented_scan(_profiles(_section(rows), name == "rawprofile", settings), settings)
    raise FormatError("the Gocator export has no Part, Profile or RawProfile section, or is truncated")


def _rows(file: TextIO) -> Iterator[_Row]:
    pieces = blocks(file)
    first = next(pieces)
    separator = _START.findall(first)[0]
    for number, line in enumerate((line for piece in chain([first], pieces) for line in piece.splitlines()), 1):
        if any(cells := split_cells(line, separator)):
            yield _Row(number, cells)


def _section(rows: Iterator[_Row]) -> Iterator[_Row]:
    for row in rows:
        if row.cells[0].lower() == "end":
            return
        yield row
    raise FormatError("the file is truncated: a section has no End")


def _start(section: Iterator[_Row], rows_name: str) -> tuple[int, int, _Row]:
    """The promised numbers of rows and columns, and the header of the table that follows them."""
    try:
        names, values, header = islice(section, 3)
        attributes = dict(zip((name.lower() for name in names.cells), values.cells, strict=False))
        rows, columns = (whole_number(attributes[name.lower()]) for name in (rows_name, "Column Count"))
    except (ValueError, KeyError) as error:
        raise FormatError(f"the section does not begin with its {rows_name} and Column Count") from error
    check_point_count(rows * columns)
    check_complete(columns, len(header.cells) - 1, "columns")
    return rows, columns, header


def _part(section: Iterator[_Row]) -> Floats:
    rows, columns, header = _start(section, "Row Count")
    table = np.array([row.numbers(0, columns + 1) for row in islice(section, rows)])
    check_complete(rows, len(table), "rows")
    if next(section, None):
        raise FormatError(f"the Part section holds more than the {rows} rows that it promises")
    return grid_points(header.numbers(1, columns), table[:, :1], table[:, 1:])


def _profiles(section: Iterator[_Row], raw: bool, settings: ScannerSettings) -> Floats:
    """A frame has a row for each of its axes. Only those of the top sensor, source 0, are read."""
    frames, columns, header = _start(section, "Frame Count")
    names = [name.lower() for name in header.cells]
    if not {"frame", "source", "y", "axis"} <= set(names):
        raise FormatError(f"line {header.line} lacks one of the columns Frame, Source, Y and Axis")
    frame, source, y, axis = map(names.index, ("frame", "source", "y", "axis"))
    found: dict[str, list[Floats]] = {"X": [], "Z": [], "stamps": []}
    for row in section:
        if len(row.cells) <= max(frame, source, y, axis):
            raise FormatError(f"line {row.line} is cut short")
        if row.cells[source] == "0" and (name := row.cells[axis].upper()) in found:
            found[name].append(row.numbers(axis + 1, columns))
            check_point_count(len(found[name]) * columns)
            if name == "Z":
                found["stamps"].append(_Row(row.line, [row.cells[frame], row.cells[y]]).numbers(0, 2))
    check_complete(frames, len(found["Z"]), "frames")
    if raw and len(found["X"]) != len(found["Z"]):
        raise FormatError(f"the RawProfile section has {len(found['X'])} rows of X but {len(found['Z'])} of Z")
    indices, y_mm = np.array(found["stamps"]).T
    if not np.ptp(y_mm) > 0:
        # Without an encoder or a speed, the sensor gives every profile the same y.
        y_mm = (indices - indices[0]) * required_mm(settings, "y_pitch_mm")[0] * settings.travel_sign
    x_mm = np.array(found["X"]) if raw else header.numbers(axis + 1, columns)
    return grid_points(x_mm, y_mm[:, None], np.where(np.isfinite(x_mm), found["Z"], np.nan))
