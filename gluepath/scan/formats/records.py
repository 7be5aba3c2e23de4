"""What PCD and PLY share: a text header, then one record a point, as text or as bytes.

They are parsed here because no permissively licensed library reads every valid file and refuses truncated ones.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import BinaryIO

import numpy as np

from gluepath.arrays import Floats
from gluepath.scan.formats.limits import FormatError, check_complete

_MAX_HEADER_BYTES = 1 << 20
_MAX_RECORD_BYTES = 1 << 16
_BLOCK_BYTES = 1 << 18


@dataclass(frozen=True)
class Field:
    name: str
    dtype: np.dtype[np.generic]
    count: int = 1


def header_lines(file: BinaryIO) -> Iterator[list[str]]:
    """The words of each line that has any. The file is left just after the line last given."""
    while (line := file.readline(_MAX_HEADER_BYTES)) and file.tell() < _MAX_HEADER_BYTES:
        if words := line.decode("utf-8-sig", "replace").split():
            yield words


def whole_number(word: str) -> int:
    if not (word.isdecimal() and len(word) < 20):
        raise FormatError(f"the header has {word[:40]!r} where a count belongs")
    return int(word)


def bytes_left(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size - file.tell()


def check_finished(file: BinaryIO) -> None:
    """Anything but padding after the last record means that the header does not describe the file."""
    if file.read(_BLOCK_BYTES).strip(b"\0\r\n "):
        raise FormatError("the file holds more data than its header promises")


def xyz_places(fields: Sequence[Field]) -> list[int]:
    names = [field.name.lower() for field in fields]
    if any(names.count(axis) != 1 or fields[names.index(axis)].count != 1 for axis in "xyz"):
        raise FormatError(f"points need one x, one y and one z, but the fields are {' '.join(names)[:200]!r}")
    return [names.index(axis) for axis in "xyz"]


def byte_offsets(fields: Sequence[Field]) -> list[int]:
    """Where each field starts in a record, then the record's size."""
    offsets = list(accumulate((field.dtype.itemsize * field.count for field in fields), initial=0))
    if offsets[-1] > _MAX_RECORD_BYTES:
        raise FormatError(f"{offsets[-1]:,} bytes a point are more than the limit of {_MAX_RECORD_BYTES:,}")
    return offsets


def read_binary(file: BinaryIO, fields: Sequence[Field], count: int) -> Floats:
    """(count, 3) float32. Other fields are dropped block by block, so they cost no memory."""
    places, offsets = xyz_places(fields), byte_offsets(fields)
    size = offsets[-1]
    check_complete(count, bytes_left(file) // size, "points")
    if size == 12 and places == [0, 1, 2] and all(field.dtype == np.float32 for field in fields):
        values = np.fromfile(file, np.float32, 3 * count)
        check_complete(count, len(values) // 3, "points")
        return values.reshape(count, 3)
    points = np.empty((count, 3), np.float32)
    for start in range(0, count, _BLOCK_BYTES // size):
        block = points[start : start + _BLOCK_BYTES // size]
        data = file.read(len(block) * size)
        if len(data) < len(block) * size:
            raise FormatError("the file was truncated while it was read")
        with np.errstate(over="ignore", invalid="ignore"):
            for axis, place in enumerate(places):
                block[:, axis] = np.ndarray(len(block), fields[place].dtype, data, offsets[place], (size,))
    return points


def read_ascii(lines: Iterable[bytes], fields: Sequence[Field], count: int) -> Floats:
    """(count, 3) from exactly `count` lines, blank ones aside."""
    places = xyz_places(fields)
    columns = list(accumulate((field.count for field in fields), initial=0))
    lines = filter(bytes.strip, lines)
    if (first := next(lines, None)) is None:
        raise FormatError("the file is truncated: no points follow its header")
    try:
        values = np.loadtxt(chain([first], lines), np.float32, comments=None, ndmin=2, encoding="latin-1")
    except ValueError as error:
        raise FormatError(f"the points are damaged or truncated: {str(error).split(';')[0]}") from error
    check_complete(count, len(values), "points")
    if values.shape != (count, columns[-1]):
        raise FormatError(
            f"the header promises {count:,} points of {columns[-1]} values"
            f" but the file holds {len(values):,} of {values.shape[1]}"
        )
    return values.take([columns[place] for place in places], axis=1)
