"""Calibration markers: round, flat-topped posts found in a scan, or points listed in a table."""

import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from gluepath.arrays import Floats, Image
from gluepath.errors import InputError
from gluepath.path.envelope import UNSEEN_MM
from gluepath.scan.heightmap import HeightMap
from gluepath.text_table import read_table

SMALLEST_MM, LARGEST_MM = 10.0, 40.0  # the diameter of a post
LOWEST_MM = 4.0  # above what surrounds it
MAX_POINTS = 1000
_EDGE_MM = 1.0  # a step from one cell to the next that no top has


@dataclass(frozen=True)
class Points:
    names: tuple[str, ...]
    points_mm: Floats  # (N, 3)


def read_points(path: Path) -> Points:
    """A row for each marker: x, y, z, after a name or number if any. With more columns, a header must name them."""
    table = read_table(path, labelled=True)
    numbers, labels = table.numbers, table.labels
    if re.fullmatch(r"totals?:?|sum:?", "".join(labels[-1:]).strip(), re.IGNORECASE) and len(numbers) > 1:
        numbers, labels = numbers[:-1], labels[:-1]
    axes = [re.sub(r"[\s_(\[]*mm[)\]]?$", "", name.strip().lower()) for name in table.names]
    places = [[k for k, name in enumerate(axes) if re.search(rf"(^|[^a-z]){axis}($|[^a-z])", name)] for axis in "xyz"]
    numbered = len(numbers[0]) == 4 and sorted(numbers[:, 0] - numbers[:, 0].min()) == list(range(len(numbers)))
    if all(len(found) == 1 for found in places):
        columns = [found[0] for found in places]
    elif len(numbers[0]) == 3 + numbered and not any(places):
        columns = [-3, -2, -1]
    else:
        raise InputError(f"{path} has {len(numbers[0])} columns of numbers; a header must name one each x, y and z")
    if len(numbers) > MAX_POINTS:
        raise InputError(f"{path} lists more than the limit of {MAX_POINTS} points")
    names = tuple(label.strip() for label in labels)
    if len(set(names)) != len(numbers):
        names = tuple(f"{n:.0f}" for n in (numbers[:, 0] if numbered else range(1, len(numbers) + 1)))
    for name, point in zip(names, numbers[:, columns], strict=True):
        if not (abs(point) < 1e6).all():
            raise InputError(f"{path}: marker {name} lacks a coordinate, or has an impossible one")
    return Points(names, numbers[:, columns])


def find_markers(scan: HeightMap) -> Floats:
    """(N, 3) the middle of each post's top."""
    z_mm: Image = cv2.medianBlur(np.nan_to_num(scan.z_mm, nan=UNSEEN_MM), 3)
    smooth = (cv2.morphologyEx(z_mm, cv2.MORPH_GRADIENT, np.ones((3, 3))) < _EDGE_MM) & (z_mm > UNSEEN_MM)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(smooth.astype(np.uint8), connectivity=4)
    cell_mm2, border = abs(np.linalg.det(scan.steps_mm)), int(3 / scan.pitch_mm.min()) + 2
    diameters_mm = np.sqrt(4 / np.pi * boxes[:, cv2.CC_STAT_AREA] * cell_mm2)
    found = []
    for label in np.flatnonzero((diameters_mm > 0.6 * SMALLEST_MM) & (diameters_mm < 1.1 * LARGEST_MM)):
        column, row, width, height, _ = boxes[label]
        if min(column, row, z_mm.shape[1] - column - width, z_mm.shape[0] - row - height) < 2:
            continue  # cut off by the edge of the scan
        near = np.s_[max(row - border, 0) : row + height + border, max(column - border, 0) : column + width + border]
        part = HeightMap(z_mm, scan.origin_mm, scan.steps_mm).view(*near)
        if (centre := _post_centre(part, labels[near] == label, border)) is not None:
            found.append(centre)
    return np.array(found).reshape(-1, 3)


def _post_centre(part: HeightMap, top: Image, border: int) -> Floats | None:
    # A centre mark or a dropout leaves a hole in the top, which must not pull its middle aside.
    outline = cv2.findContours(top.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    disc = cv2.drawContours(np.zeros(top.shape, np.uint8), outline, -1, (1,), cv2.FILLED)
    places_mm = part.to_mm(np.argwhere(disc)[:, ::-1].astype(float))
    middle_mm = places_mm.mean(axis=0)
    # Only an ellipse fills 4 pi sqrt(det covariance). One is let through, for the fit to blame on the scale.
    ellipse_mm2 = 4 * np.pi * np.sqrt(max(np.linalg.det(np.cov(places_mm.T)), 0))
    if len(places_mm) * abs(np.linalg.det(part.steps_mm)) < 0.985 * ellipse_mm2:
        return None
    offsets_mm = part.to_mm(np.argwhere(top)[:, ::-1].astype(float)) - middle_mm
    height_mm = np.linalg.lstsq(np.column_stack([np.ones(len(offsets_mm)), offsets_mm]), part.z_mm[top])[0][0]
    around = cv2.dilate(disc, np.ones((2 * border + 1,) * 2, np.uint8)) > disc
    return np.append(middle_mm, height_mm) if np.median(part.z_mm[around]) < height_mm - LOWEST_MM else None
