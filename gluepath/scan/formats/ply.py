"""The Stanford polygon format. The vertices are the cloud; other elements are only checked for being there."""

from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gluepath.arrays import Floats
from gluepath.scan.cloud import Scan
from gluepath.scan.formats import records
from gluepath.scan.formats.conventions import cloud_scan
from gluepath.scan.formats.limits import FormatError, check_complete, check_point_count
from gluepath.scan.formats.records import Field
from gluepath.scan.settings import ScannerSettings

_MAX_ELEMENTS = 64
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    name: code
    for code, names in {
        "i1": "char int8",
        "u1": "uchar uint8",
        "i2": "short int16",
        "u2": "ushort uint16",
        "i4": "int int32",
        "u4": "uint uint32",
        "i8": "int64",
        "u8": "uint64",
        "f4": "float float32",
        "f8": "double float64",
    }.items()
    for name in names.split()
}


@dataclass(frozen=True)
class _Element:
    name: str
    count: int
    fields: list[Field] = field(default_factory=list)
    # For each field that is a list, by its place: the type of the length that comes first.
    lengths: dict[int, np.dtype[np.generic]] = field(default_factory=dict)


def read_ply(path: Path, settings: ScannerSettings) -> Scan:
    with path.open("rb") as file:
        is_text, elements = _header(file)
        vertices = next((element for element in elements if element.name == "vertex"), None)
        if vertices is None:
            raise FormatError("the header has no vertex element")
        if vertices.lengths:
            raise FormatError("the vertices have a list property; export them without it")
        check_point_count(vertices.count)
        points = (_read_text if is_text else _read_bytes)(file, elements, vertices)
        records.check_finished(file)
    return cloud_scan(points, settings)


def _header(file: BinaryIO) -> tuple[bool, list[_Element]]:
    lines = records.header_lines(file)
    if next(lines, None) not in (["ply"], ["PLY"]):
        raise FormatError("not a PLY file: it does not begin with 'ply'")
    order = None
    elements: list[_Element] = []
    for words in lines:
        match words:
            case ["format", name, _] if name in _BYTE_ORDERS:
                order = _BYTE_ORDERS[name]
            case ["element", name, count] if len(elements) < _MAX_ELEMENTS:
                elements.append(_Element(name.lower(), records.whole_number(count)))
            case ["property", kind, name] if order and elements and kind in _TYPES:
                elements[-1].fields.append(Field(name, np.dtype(order + _TYPES[kind])))
            case ["property", "list", length, kind, name] if order and elements and {length, kind} <= _TYPES.keys():
                elements[-1].lengths[len(elements[-1].fields)] = np.dtype(f"{order}u{_TYPES[length][1]}")
                elements[-1].fields.append(Field(name, np.dtype(order + _TYPES[kind])))
            case ["end_header"]:
                return order == "=", elements
            case ["format" | "element" | "property", *_]:
                raise FormatError(f"cannot read the header line {' '.join(words)[:80]!r}")
    raise FormatError("the file is truncated: its header has no end_header")


def _read_text(file: BinaryIO, elements: list[_Element], vertices: _Element) -> Floats:
    lines = filter(bytes.strip, file)
    most_lines = records.bytes_left(file)
    for element in elements:
        if element is vertices:
            points = records.read_ascii(islice(lines, element.count), element.fields, element.count)
        elif element.fields:
            held = sum(1 for _ in islice(lines, min(element.count, most_lines)))
            check_complete(element.count, held, f"{element.name!r} elements")
    return points


def _read_bytes(file: BinaryIO, elements: list[_Element], vertices: _Element) -> Floats:
    for element in elements:
        if element is vertices:
            points = records.read_binary(file, element.fields, element.count)
        elif element.fields:
            _skip(file, element)
    return points


def _skip(file: BinaryIO, element: _Element) -> None:
    """Step over an element, a run of equally long records at a time: a mesh of triangles is one run."""
    start = file.tell()
    data = file.read()
    at, left, run = 0, element.count, 1
    while left:
        size, lengths = 0, []
        for place, item in enumerate(element.fields):
            count = 1
            if (kind := element.lengths.get(place)) is not None:
                raw = data[at + size : at + size + kind.itemsize]
                count = int.from_bytes(raw, "big" if kind.str[0] == ">" else "little")
                lengths.append((kind, at + size, count))
                size += kind.itemsize
            size += count * item.dtype.itemsize
        run = min(2 * run, left, (len(data) - at) // size)
        if run == 0:
            check_complete(element.count, element.count - left, f"{element.name!r} elements")
        for kind, offset, count in lengths:
            # The first record is like itself, so 0 means that none differs.
            run = int(np.argmax(np.ndarray(run, kind, data, offset, (size,)) != count)) or run
        at, left = at + run * size, left - run
    file.seek(start + at)
