"""LabelMe's JSON layout, for one closed polygon on a picture."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from gluepath.arrays import Floats
from gluepath.errors import InputError
from gluepath_models.model import LINES

MAX_BYTES = 50_000_000  # LabelMe may embed the picture
MAX_POINTS = 20_000
CHECKED = "checked"


@dataclass(frozen=True)
class Polygon:
    line: str  # one of LINES
    pixels: Floats  # (N, 2), from the picture's top left corner: the first pixel's centre is at 0.5, 0.5
    picture_size: tuple[int, int]  # width, height
    checked: bool = False

    def to_bytes(self, picture_name: str) -> bytes:
        shape = {
            "label": f"{self.line}_line",
            "points": self.pixels.tolist(),
            "group_id": None,
            "description": "",
            "shape_type": "polygon",
            "flags": {},
            "mask": None,
        }
        content = {
            "version": "5.5.0",
            "flags": {CHECKED: self.checked},
            "shapes": [shape],
            "imagePath": picture_name,
            "imageData": None,
            "imageHeight": self.picture_size[1],
            "imageWidth": self.picture_size[0],
        }
        return json.dumps(content, indent=2).encode()


def read_json(file: Path) -> object:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"{file} is larger than the limit of {MAX_BYTES // 10**6} MB")
        return json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not JSON: {error}") from error


def read_polygon(file: Path) -> Polygon:
    """Other shapes beside the line are left alone, so that people can mark what they like."""
    match read_json(file):
        case {"shapes": [*shapes], "imageWidth": int(width), "imageHeight": int(height), **rest}:
            flags = rest.get("flags")
        case _:
            raise InputError(f"{file} is not a LabelMe file")
    names = {f"{line}{joint}line": line for line in LINES for joint in "_ -"} | {line: line for line in LINES}
    lines = [
        (names[name], shape)
        for shape in shapes
        if isinstance(shape, dict) and (name := str(shape.get("label")).strip().lower()) in names
    ]
    if len(lines) != 1:
        raise InputError(f"{file} needs one polygon named bond_line or glue_line, and has {len(lines)}")
    line, shape = lines[0]
    if (kind := shape.get("shape_type") or "polygon") != "polygon":
        raise InputError(f"{file}: the line is a {kind}, not a closed polygon: draw it with Create Polygons")
    checked = isinstance(flags, dict) and flags.get(CHECKED) is True
    return Polygon(line, _corners(file, shape.get("points")), (width, height), checked)


def _corners(file: Path, points: object) -> Floats:
    try:
        pixels: Floats = np.array(points, float)
    except (TypeError, ValueError):
        pixels = np.empty(0)
    if pixels.shape[1:] != (2,) or not np.isfinite(pixels).all() or not 8 <= len(pixels) <= MAX_POINTS:
        raise InputError(f"{file}: the polygon needs from 8 to {MAX_POINTS} points, each an x and a y")
    pixels = np.compress((pixels != np.roll(pixels, 1, axis=0)).any(axis=1), pixels, axis=0)
    if len(pixels) < 3 or not shapely.LinearRing(pixels).is_simple:
        raise InputError(f"{file}: the polygon crosses itself")
    return pixels
