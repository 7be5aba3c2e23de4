"""Laying an example's raster on a blank one: flipped, and if asked resized and rotated."""

import cv2
import numpy as np

from gluepath.arrays import Floats
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.raster import MAX_DISTANCE_MM, SHAPE


def flipped(crop: Floats, rng: np.random.Generator) -> Floats:
    return crop[:, :: rng.choice([-1, 1]), :: rng.choice([-1, 1])]


def resized_and_rotated(crop: Floats, rng: np.random.Generator) -> Floats:
    """`crop` is heights and signed distance. The result is just large enough, and never larger than the raster."""
    scale, angle_rad = np.exp(rng.uniform(-0.12, 0.12)), rng.uniform(-0.08, 0.08)
    steps = np.array([[np.cos(angle_rad), np.sin(angle_rad)], [-np.sin(angle_rad), np.cos(angle_rad)]]) / scale
    size = np.array(crop.shape[:0:-1])
    columns, rows = np.minimum(size @ np.abs(np.linalg.inv(steps)), SHAPE[::-1]).astype(int).tolist()
    origin = (size - np.array([columns, rows]) @ steps) / 2
    z_mm, distance_mm = (
        HeightMap(np.ascontiguousarray(layer), np.zeros(2), np.eye(2)).regrid(origin, steps, (rows, columns)).z_mm
        for layer in crop
    )
    cv2.patchNaNs(distance_mm, -MAX_DISTANCE_MM)
    return np.stack([z_mm, distance_mm])


def lay_on_blank(crop: Floats, shape: tuple[int, int], corner: tuple[int, int]) -> Floats:
    sheet = np.empty((2, *shape), np.float32)
    sheet[0], sheet[1] = np.nan, -MAX_DISTANCE_MM
    sheet[:, corner[0] : corner[0] + crop.shape[1], corner[1] : corner[1] + crop.shape[2]] = crop
    return sheet
