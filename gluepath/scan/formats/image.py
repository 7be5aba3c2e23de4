"""Height images: 16-bit PNG, and 16-bit or float TIFF, as Keyence's programs write."""

import struct
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from gluepath.arrays import Image
from gluepath.scan.cloud import Scan
from gluepath.scan.formats.height_grid import grid_scan
from gluepath.scan.formats.limits import MAX_POINTS, FormatError, check_point_count
from gluepath.scan.settings import ScannerSettings

_PNG_START, _PNG_END = b"\x89PNG\r\n\x1a\n", b"IEND\xaeB`\x82"
_TIFF_BYTE_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_TIFF_WIDTH, _TIFF_LENGTH, _TIFF_SHORT = 256, 257, 3
_KEYENCE_ZERO = 32768
_MAX_BYTES = 9 * MAX_POINTS


def read_image(path: Path, settings: ScannerSettings) -> Scan:
    if path.stat().st_size > _MAX_BYTES:
        raise FormatError(f"the image is larger than the limit of {_MAX_BYTES:,} bytes")
    data = path.read_bytes()
    try:
        check_point_count(_pixel_count(data))
    except (struct.error, KeyError) as error:
        raise FormatError("the image is damaged or truncated") from error
    values = _decoded(data)
    if values.ndim != 2 or values.itemsize == 1:
        raise FormatError("this is a colour or 8-bit picture; heights need one channel of 16 bits or of floats")
    if values.dtype.kind == "f":
        values[values == 0] = np.nan
    is_keyence = values.dtype == np.uint16 and not data.startswith(_PNG_START)
    return grid_scan(values, settings, _KEYENCE_ZERO if is_keyence else 0)


def _pixel_count(data: bytes) -> int:
    """From the header: OpenCV cannot tell an image's size without unpacking it."""
    if data.startswith(_PNG_START):
        if _PNG_END not in data:
            raise FormatError("the image is truncated")
        width, height = struct.unpack_from(">II", data, 16)
        return int(width * height)
    order = _TIFF_BYTE_ORDERS.get(data[:4])
    if order is None:
        raise FormatError("not a PNG or TIFF image")
    (start,) = struct.unpack_from(f"{order}I", data, 4)
    tags: dict[int, int] = {}
    for entry in range(struct.unpack_from(f"{order}H", data, start)[0]):
        tag, kind, _, value = struct.unpack_from(f"{order}HHI4s", data, start + 2 + 12 * entry)
        tags.setdefault(tag, struct.unpack_from(order + ("H" if kind == _TIFF_SHORT else "I"), value)[0])
    return int(tags[_TIFF_WIDTH] * tags[_TIFF_LENGTH])


def _decoded(data: bytes) -> Image:
    # OpenCV would print its own lines about a damaged file, and about each tag that it does not know.
    logging: Any = getattr(cv2.utils, "logging", cv2)  # it moved after OpenCV 4.10
    level = logging.setLogLevel(0)
    try:
        values = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        values = None
    finally:
        logging.setLogLevel(level)
    if values is None:
        raise FormatError("the image is damaged or truncated")
    return values
