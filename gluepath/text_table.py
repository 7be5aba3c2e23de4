"""Tables of numbers, as people, scanners and spreadsheets save them.

The first lines show the layout. The rest is read in blocks by NumPy; a block that it cannot take goes cell by cell,
which copes with more and can name the line at fault.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import TextIO

import numpy as np

from gluepath.arrays import Floats
from gluepath.errors import InputError

MAX_NUMBERS = 500_000_000
MAX_LINE_CHARS = 1 << 20
_BLOCK_CHARS = 1 << 18
_SAMPLE_CELLS = 2000
_SEPARATORS = (";", "\t", "|", ",", None)  # None is any run of blanks
_COMMENT = re.compile(r"\s*(#(?!N/A)|//|%)+")
_END_COMMENT = re.compile(r"\s(#|//)\s.*")
_MISSING = re.compile(r"|#?n/?a|null|none|[-+]?nan\(\w*\)|[-+]?1[.,]#(qnan|ind|inf)0*", re.IGNORECASE)
# Wider than what is accepted, so that a column of "1,234.5" or "12 mm" is an error and is not dropped as text.
_MEANT_AS_NUMBER = re.compile(r"[-+\u2212(']?[.,]?\d[\d.,'\u2019\s]*(e[-+]?\d+)?\s*(mm|[-)])?|[-+]?(nan|inf\w*)", re.I)
_UNIT = re.compile(r"[(\[]?(mm|cm|m|[u\u00b5]m|in|inch|-|)[)\]]?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    numbers: Floats  # (rows, columns) float64, without the columns of text. An empty cell is NaN
    names: tuple[str, ...]  # the header of each column of `numbers`, as written; empty without a header
    labels: tuple[str, ...]  # with `labelled`, the text in each row, such as a marker's name; empty if there is none
    preamble: tuple[str, ...]  # the lines above the numbers


def read_table(path: Path, *, min_columns: int = 3, labelled: bool = False) -> Table:
    """Raises InputError, naming the file and the line, for whatever is damaged or ambiguous."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return parse_table(file, min_columns=min_columns, labelled=labelled)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def parse_table(file: TextIO, *, min_columns: int = 3, labelled: bool = False, first_line: int = 1) -> Table:
    """`read_table` for an open file. Its errors name the line only."""
    blocks = _blocks(file)
    head = next(blocks, "")
    if "\0" in head:
        raise InputError("this is UTF-16 or not text at all; save it as UTF-8 text")
    lines = head.split("\n")
    reader = _Reader(lines, min_columns)
    start = next(place for place, line in enumerate(lines) if reader.is_row(line))
    names = reader.header(lines[:start])
    parts, count, line_number = [], 0, first_line + start
    for block in chain(["\n".join(lines[start:])], blocks):
        parts.append(reader.read(block, line_number, labelled))
        line_number += block.count("\n")
        count += parts[-1].size
        if count > MAX_NUMBERS:
            raise InputError(f"the table holds more than the limit of {MAX_NUMBERS:,} numbers")
    return Table(np.concatenate(parts), names, tuple(reader.labels), tuple(lines[:start]))


def split_cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)] if '"' in line else line.split()
    if '"' in line:
        with suppress(csv.Error):
            return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    return [cell.strip() for cell in line.split(separator)]


def _blocks(file: TextIO) -> Iterator[str]:
    while block := file.read(_BLOCK_CHARS):
        rest = file.readline(MAX_LINE_CHARS)
        if len(rest) == MAX_LINE_CHARS:
            raise InputError(f"a line is longer than the limit of {MAX_LINE_CHARS:,} characters")
        yield block + rest


def _filled(cells: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1]), 0)


def _count_numbers(cells: list[str]) -> int:
    # Blanks inside a cell mean that the separator is another one.
    return sum(1 for cell in cells if _MEANT_AS_NUMBER.fullmatch(cell) and not re.search(r"[.,]\d*\s+\S*\d", cell))


class _Reader:
    """Learns the layout from `lines`, then holds every row to it."""

    def __init__(self, lines: list[str], min_columns: int) -> None:
        lines = [_END_COMMENT.sub("", line) for line in lines if re.search(r"\d|nan", line, re.I)]
        lines = [line for line in lines if not _COMMENT.match(line)]
        lines = lines[:: max(1, sum(map(len, lines)) // (8 * _SAMPLE_CELLS))]
        for separator in _SEPARATORS:
            rows = [split_cells(line, separator) for line in lines]
            rows = [cells for cells in rows if _count_numbers(cells) >= min(2, min_columns)]
            if 2 * len(rows) >= len(lines) > 0 or (rows and len(lines) < 20):
                break
        else:
            raise InputError(f"found no rows of {min_columns} or more numbers")
        self.separator = separator
        self.width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
        columns = list(zip(*(cells for cells in rows if len(cells) == self.width), strict=True))
        texts = [[cell for cell in column if not _MISSING.fullmatch(cell)] for column in columns]
        self.filled = max(_filled(cells) for cells in rows if len(cells) == self.width)
        first = min(place for place, cells in enumerate(texts) if cells)
        self.numeric = [
            place
            for place in range(first, self.filled)
            if 2 * sum(1 for cell in texts[place] if _MEANT_AS_NUMBER.fullmatch(cell)) >= len(texts[place])
        ]
        if len(self.numeric) < min_columns:
            raise InputError(f"rows need {min_columns} or more numbers, but these have {len(self.numeric)}")
        self.textual = [place for place in range(first, self.filled) if place not in self.numeric]
        digits = "".join(cell for place in self.numeric for cell in texts[place])
        self.decimal, self.foreign = ",." if digits.count(",") > digits.count(".") else ".,"
        self.labels: list[str] = []

    def is_row(self, line: str) -> bool:
        """Most of its numbers are there: a first row with a slip in it must not pass for a title."""
        cells = [] if _COMMENT.match(line) else split_cells(line, self.separator)
        found = [cells[place] for place in self.numeric if place < len(cells) and cells[place]]
        numbers = sum(1 for cell in found if _MEANT_AS_NUMBER.fullmatch(cell))
        return 2 * numbers > len(found) and (numbers > 1 or (len(cells) == self.width and len(self.numeric) == 1))

    def header(self, preamble: list[str]) -> tuple[str, ...]:
        for line in reversed(preamble):
            comment = _COMMENT.match(line)
            text = line[comment.end() :] if comment else line
            cells = split_cells(re.sub(r" +(?=[(\[])", "", text) if self.separator is None else text, self.separator)
            if all(_UNIT.fullmatch(cell) for cell in cells):
                continue
            if self.numeric[-1] < _filled(cells) <= self.width:
                return tuple(cells[place] for place in self.numeric)
            if self.separator and not comment and sum(map(bool, cells)) >= 3:
                raise InputError(f"the header {line[:60]!r} has {_filled(cells)} columns but rows have {self.filled}")
        return ()

    def read(self, block: str, line_number: int, labelled: bool) -> Floats:
        if not (labelled and self.textual) and not block.isspace():
            with suppress(ValueError):
                return self._read_quickly(block)
        rows = []
        for number, line in enumerate(block.split("\n"), line_number):
            cells = [] if _COMMENT.match(line) else split_cells(_END_COMMENT.sub("", line), self.separator)
            if not any(cells):
                continue
            if len(cells) <= self.numeric[-1] or _filled(cells) > self.width:
                raise InputError(f"line {number} has {_filled(cells)} columns but other rows have {self.filled}")
            rows.append([self._number(cells[place], number) for place in self.numeric])
            if labelled and self.textual:
                self.labels.append(" ".join(cells[place] for place in self.textual if place < len(cells)))
        return np.array(rows, float).reshape(-1, len(self.numeric))

    def _read_quickly(self, block: str) -> Floats:
        if self.decimal == ",":
            if "." in block or self.separator == ",":
                raise ValueError
            block = block.replace(",", ".")
        others = {place: len for place in range(self.width) if place not in self.numeric}
        values = np.loadtxt(
            StringIO(block), delimiter=self.separator, comments=None, quotechar='"', converters=others, ndmin=2
        )
        if values.shape[1] != self.width or (others and re.search(r"(?m)^\s*(#|//|%)", block)):
            raise ValueError
        return values[:, self.numeric] if others else values

    def _number(self, cell: str, line_number: int) -> float:
        if self.foreign not in cell and "_" not in cell:
            with suppress(ValueError):
                return float(cell.replace(",", ".").replace("\u2212", "-"))
        if _MISSING.fullmatch(cell):
            return np.nan
        hint = f"write plain numbers such as 1234{self.decimal}5, with one kind of decimal mark and no unit"
        raise InputError(f"line {line_number} has {cell[:40]!r} where a number belongs; {hint}")
