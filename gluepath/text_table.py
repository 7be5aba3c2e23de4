"""Tables of numbers, as people, scanners and spreadsheets save them.

The first lines show the layout. The rest is read in blocks by NumPy; a block that it cannot take goes cell by cell,
which copes with more and can name the line at fault.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, filterfalse, islice, repeat
from pathlib import Path
from typing import TextIO

import numpy as np

from gluepath.arrays import Floats
from gluepath.errors import InputError

MAX_NUMBERS = 500_000_000
MAX_LINE_CHARS = 1 << 20
# A wider table is a grid. There the place of a cell is its meaning, so empty rows and columns are kept.
MAX_LIST_COLUMNS = 32

_HEAD_CHARS = 1 << 18
_BLOCK_CHARS = 1 << 15  # so that its lines stay in the processor's cache
_SAMPLE_CHARS = 1 << 13
_SEPARATORS = (";", "\t", "|", None, ",")  # None is any run of blanks
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]{3,5}[!?])|//|%)+")  # but not a spreadsheet's #DIV/0!
_END_COMMENT = re.compile(r"\s(#|//)\s.*")
_DIGIT = re.compile(r"\d")
_MISSING = re.compile(r"|#?n/?a|null|none|[-+]?nan\(\w*\)|[-+]?1[.,]#(qnan|ind|inf)0*", re.IGNORECASE)
# Wider than what is accepted, so that a column of "1,234.5" or "12 mm" is an error and is not dropped as text.
_MEANT_AS_NUMBER = re.compile(
    r"[-+\u2212(']?([.,]?\d[\d.,'\u2019]*(\s\d{3}[\d.,]*)?(e[-+]?\d+)?\s?(mm|[-)])?|nan|inf|infinity)", re.IGNORECASE
)
_AXIS = re.compile(r"(?<![a-z])[xyz](?![a-z])", re.IGNORECASE)
_UNIT = re.compile(r"[(\[]?(mm|cm|m|[u\u00b5]m|in|inch|-*)[)\]]?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    numbers: Floats  # (rows, columns) float64, without the columns of text. An empty cell is NaN
    names: tuple[str, ...]  # the header of each column of `numbers`, as written; empty without a header
    labels: tuple[str, ...]  # with `labelled`, each row's first text, such as a marker's name; empty if there is none
    preamble: tuple[str, ...]  # the lines above the numbers


@dataclass(frozen=True)
class Layout:
    """What every row is held to."""

    separator: str | None
    decimal: str
    width: int
    numeric: tuple[int, ...]  # the places of the cells that hold numbers
    label: tuple[int, ...] = ()  # the places of the cells that name the row

    def read(self, lines: list[str], first_line: int) -> Floats:
        """(rows, len(numeric))."""
        with suppress(ValueError):
            return self._read_quickly(lines)
        rows = [[self._number(cells[i], line) for i in self.numeric] for line, cells in self.rows(lines, first_line)]
        return np.array(rows, float).reshape(-1, len(self.numeric))

    def rows(self, lines: list[str], first_line: int) -> Iterator[tuple[int, list[str]]]:
        """The number and the cells of each line that is neither empty nor a comment."""
        for line, text in enumerate(lines, first_line):
            cells = _cells(text, self.separator)
            if any(cells) or len(cells) >= self.width > MAX_LIST_COLUMNS:
                if len(cells) <= self.numeric[-1] or _filled(cells) > self.width:
                    raise InputError(f"line {line} has {len(cells)} columns but other rows have {self.width}")
                yield line, cells

    @cached_property
    def _converters(self) -> dict[int | str, Callable[[str], int]]:
        """Any number will do for a cell of text, since its column is dropped."""
        return dict.fromkeys(set(range(self.width)).difference(self.numeric), len)

    def _read_quickly(self, lines: list[str]) -> Floats:
        if self.decimal == ",":
            if self.separator == "," or _holds(lines, "."):
                raise ValueError
            lines = [line.replace(",", ".") for line in lines]
        others = self._converters
        if not any(map(_DIGIT.search, lines)) or (others and _holds(lines, "#", "//", "%")):
            raise ValueError
        if (gap := self.separator) and self.width > MAX_LIST_COLUMNS:
            twice, filled = gap * 2, f"{gap}nan{gap}"
            lines = [f"{gap}{line}{gap}".replace(twice, filled).replace(twice, filled)[1:-1] for line in lines if line]
        values = np.loadtxt(lines, delimiter=self.separator, comments=None, quotechar='"', converters=others, ndmin=2)
        if values.shape[1] != self.width:
            raise ValueError
        return values[:, self.numeric] if others else values

    def _number(self, cell: str, line: int) -> float:
        if ("," if self.decimal == "." else ".") not in cell and "_" not in cell:
            with suppress(ValueError):
                return float(cell.replace(",", ".").replace("\u2212", "-"))
        if _MISSING.fullmatch(cell):
            return np.nan
        hint = f"write plain numbers such as 1234{self.decimal}5, with one kind of decimal mark and no unit"
        raise InputError(f"line {line} has {cell[:40]!r} where a number belongs; {hint}")


def read_table(path: Path, *, min_columns: int = 3, labelled: bool = False) -> Table:
    """Raises InputError, naming the file and the line, for whatever is damaged or ambiguous."""
    try:
        with open_text(path) as file:
            return parse_table(file, min_columns=min_columns, labelled=labelled)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def open_text(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def parse_table(file: TextIO, *, min_columns: int = 3, labelled: bool = False) -> Table:
    """`read_table` for an open file. Its errors name the line only."""
    rest = blocks(file)
    head = next(rest, "")
    if "\0" in head:
        raise InputError("this is UTF-16 or not text at all; save it as UTF-8 text")
    if not _DIGIT.search(head):
        head += "".join(islice(rest, 16 * _HEAD_CHARS // _BLOCK_CHARS))
    lines = head.split("\n")
    layout = _learn_layout(lines, min_columns)
    start = next((place for place, line in enumerate(lines) if _is_row(line, layout)), 0)
    names = _header(lines[:start], layout)
    parts: list[Floats] = []
    labels: list[str] = []
    count, line = 0, start + 1
    for block in chain([lines[start:]], (text.split("\n") for text in rest)):
        parts.append(layout.read(block, line))
        if labelled and layout.label:
            rows = layout.rows(block, line)
            labels += [" ".join(cells[i] for i in layout.label if i < len(cells)) for _, cells in rows]
        count += parts[-1].size
        line += len(block) - 1
        if count > MAX_NUMBERS:
            raise InputError(f"the table holds more than the limit of {MAX_NUMBERS:,} numbers")
    numbers = np.concatenate(parts)
    if layout.width <= MAX_LIST_COLUMNS and np.isnan(numbers[:, min_columns - 1 :]).all():
        raise InputError(f"rows need {min_columns} or more numbers, but column {layout.numeric[-1] + 1} has none")
    return Table(numbers, names, tuple(labels), tuple(lines[:start]))


def blocks(file: TextIO) -> Iterator[str]:
    """The text in pieces that end where a line does. The first is large, to show the layout."""
    sizes = chain([_HEAD_CHARS], repeat(_BLOCK_CHARS))
    while block := file.read(next(sizes)):
        rest = file.readline(MAX_LINE_CHARS)
        if len(rest) == MAX_LINE_CHARS:
            raise InputError(f"a line is longer than the limit of {MAX_LINE_CHARS:,} characters")
        yield block + rest


def split_cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)] if '"' in line else line.split()
    if '"' in line:
        with suppress(csv.Error):
            return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    return [cell.strip() for cell in line.split(separator)]


def _holds(lines: list[str], *marks: str) -> bool:
    text = "\n".join(lines)
    return any(mark in text for mark in marks)


def _cells(line: str, separator: str | None) -> list[str]:
    return [] if _COMMENT.match(line) else split_cells(_END_COMMENT.sub("", line), separator)


def _filled(cells: list[str]) -> int:
    """The number of cells up to the last that is not empty."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1]), 0)


def _count_numbers(cells: list[str]) -> int:
    return sum(1 for cell in cells if len(cell) < 80 and _MEANT_AS_NUMBER.fullmatch(cell))


def _learn_layout(lines: list[str], min_columns: int) -> Layout:
    lines = list(filter(_DIGIT.search, filterfalse(_COMMENT.match, lines)))
    lines = lines[:: -max(1, min(sum(map(len, lines)) // _SAMPLE_CHARS, len(lines) // 5))]
    candidates = {
        separator: [cells for line in lines if _count_numbers(cells := _cells(line, separator)) >= 2]
        for separator in _SEPARATORS
        if separator is None or _holds(lines, separator)
    }
    # Commas also part "1,5 2,5", so they come last and lose ties; but blanks do not part "1, 2, 3".
    candidates[None] = [cells for cells in candidates[None] if not any(cell.strip(",") != cell for cell in cells)]
    separator = max(candidates, key=lambda separator: len(candidates[separator]))
    if not candidates[separator]:
        raise InputError(f"found no rows of {min_columns} or more numbers")
    width = Counter(map(len, candidates[separator])).most_common(1)[0][0]
    rows = [cells for cells in candidates[separator] if len(cells) == width]
    columns = [[cell for cell in column if not _MISSING.fullmatch(cell)] for column in zip(*rows, strict=True)]
    used = [place for place, cells in enumerate(columns) if cells]
    # A needed column may be empty so far: a scan often begins with nothing seen.
    end = min(width, max(used[-1] + 1, used[0] + min_columns))
    places = range(width) if width > MAX_LIST_COLUMNS else range(used[0], end)
    numeric = tuple(place for place in places if 2 * _count_numbers(columns[place]) >= len(columns[place]))
    if len(numeric) < min_columns:
        raise InputError(f"rows need {min_columns} or more numbers, but these have {len(numeric)}")
    digits = "".join(cell for place in numeric for cell in columns[place])
    decimal = "," if digits.count(",") > digits.count(".") else "."
    # Further columns of text are remarks. But where blanks part the cells, a name may take several.
    textual = sorted(set(places) - set(numeric))
    label = [place for place in textual if separator is None and place < numeric[0]] or textual[:1]
    return Layout(separator, decimal, width, numeric, tuple(label))


def _is_row(line: str, layout: Layout) -> bool:
    """Most of what it holds is numbers: a first row with a slip in it must not pass for a title."""
    cells = _cells(line, layout.separator)
    found = [cells[place] for place in layout.numeric if place < len(cells) and not _MISSING.fullmatch(cells[place])]
    if not found:
        return len(cells) >= layout.width > MAX_LIST_COLUMNS
    return 2 * _count_numbers(found) > max(len(found), 2) or (
        len(cells) > MAX_LIST_COLUMNS and _count_numbers(found) > 0
    )


def _header(preamble: list[str], layout: Layout) -> tuple[str, ...]:
    """The last line that fits the rows; of several, the last that names an axis, since a remark may fit by chance."""
    fitting = []
    for line in reversed(preamble):
        comment = _COMMENT.match(line)
        text = line[comment.end() :] if comment else _END_COMMENT.sub("", line)
        cells = split_cells(text if layout.separator else re.sub(r"(?<=\S) (?=[(\[])", "", text), layout.separator)
        if all(_UNIT.fullmatch(cell) for cell in cells):
            continue
        if layout.numeric[-1] < _filled(cells) <= layout.width:
            fitting.append(tuple(cells[place] for place in layout.numeric))
        elif layout.separator and not comment and not fitting and sum(map(bool, cells)) >= 3:
            raise InputError(f"the header {line[:60]!r} has {_filled(cells)} columns but the rows have {layout.width}")
    return max(fitting, key=lambda names: any(map(_AXIS.search, names)), default=())
