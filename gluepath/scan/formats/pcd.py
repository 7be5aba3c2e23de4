"""The Point Cloud Library's format, from its earliest headers to version 0.7."""

import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gluepath.arrays import Floats
from gluepath.scan.cloud import Scan
from gluepath.scan.formats import records
from gluepath.scan.formats.conventions import cloud_scan
from gluepath.scan.formats.limits import FormatError, check_complete, check_point_count
from gluepath.scan.formats.records import Field, whole_number
from gluepath.scan.settings import ScannerSettings

_TYPES = {"f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}
_LZF_BEST_RATIO = 88  # three bytes stand for at most 264


def read_pcd(path: Path, settings: ScannerSettings) -> Scan:
    with path.open("rb") as file:
        header = _header(file)
        fields = _fields(header)
        count, rows = _size(header)
        match " ".join(header["DATA"]).lower():
            case "ascii":
                points = records.read_ascii(file, fields, count)
            case "binary":
                points = records.read_binary(file, fields, count)
                records.check_finished(file)
            case "binary_compressed":
                points = _read_compressed(file, fields, count)
            case other:
                raise FormatError(f"DATA is {other[:40]!r}, not ascii, binary or binary_compressed")
    return cloud_scan(points.reshape(rows, -1, 3) if 1 < rows < count else points, settings)


def _header(file: BinaryIO) -> dict[str, list[str]]:
    header = {}
    for key, *values in records.header_lines(file):
        header["FIELDS" if key.upper() == "COLUMNS" else key.upper()] = values
        if "DATA" in header and "FIELDS" in header:
            return header
    raise FormatError("not a PCD file, or a truncated one: no header with FIELDS and DATA")


def _fields(header: dict[str, list[str]]) -> list[Field]:
    names = header["FIELDS"]
    # The oldest headers name the fields and no more: each is one float.
    kinds, sizes, counts = (
        header.get(key, [default] * len(names)) for key, default in (("TYPE", "F"), ("SIZE", "4"), ("COUNT", "1"))
    )
    if not len(names) == len(kinds) == len(sizes) == len(counts):
        raise FormatError("FIELDS, SIZE, TYPE and COUNT differ in length")
    codes = [kind.lower() + size for kind, size in zip(kinds, sizes, strict=True)]
    if unknown := set(codes) - _TYPES:
        raise FormatError(f"unknown TYPE and SIZE {min(unknown).upper()[:40]!r}")
    return [Field(n, np.dtype(f"<{code}"), whole_number(c)) for n, code, c in zip(names, codes, counts, strict=True)]


def _size(header: dict[str, list[str]]) -> tuple[int, int]:
    """The number of points, and of rows."""
    stated = {key: whole_number(" ".join(header[key])) for key in ("WIDTH", "HEIGHT", "POINTS") if key in header}
    rows = stated.get("HEIGHT", 1)
    if "WIDTH" not in stated:
        if "POINTS" not in stated:
            raise FormatError("the header has neither POINTS nor WIDTH")
        stated["WIDTH"], rows = stated["POINTS"], 1
    count = stated["WIDTH"] * rows
    if stated.get("POINTS", count) != count:
        raise FormatError(f"the header has POINTS {stated['POINTS']} but WIDTH x HEIGHT is {count}")
    check_point_count(count)
    return count, rows


def _read_compressed(file: BinaryIO, fields: list[Field], count: int) -> Floats:
    """One LZF block, which holds all of the first field, then all of the second, and so on."""
    import lzf

    check_complete(8, records.bytes_left(file), "bytes of sizes")
    packed_size, size = struct.unpack("<II", file.read(8))
    check_complete(packed_size, records.bytes_left(file), "compressed bytes")
    if size != count * records.byte_offsets(fields)[-1]:
        # The Point Cloud Library leaves padding out of the block, whether or not the header lists it.
        fields = [field for field in fields if field.name != "_"]
    places, offsets = records.xyz_places(fields), records.byte_offsets(fields)
    if size != count * offsets[-1] or size > packed_size * _LZF_BEST_RATIO:
        raise FormatError(f"the compressed data does not hold the {count:,} points that the header promises")
    try:
        data = lzf.decompress(file.read(packed_size), size)
    except ValueError:
        data = None
    if data is None or len(data) != size:
        raise FormatError("the compressed data is damaged")
    return np.stack([np.frombuffer(data, fields[p].dtype, count, count * offsets[p]) for p in places], axis=1)
