"""The 256 x 512 raster that the region network sees, in training and in use."""

import cv2
import numpy as np

from gluepath.arrays import Floats
from gluepath.scan.heightmap import HeightMap

SHAPE = (256, 512)
PIXEL_MM = 0.8
MAX_DISTANCE_MM = 4.0  # where the signed distance to the bond line is clipped


def settings(preset: str) -> dict[str, float]:
    """What a model records of the raster that it was trained on."""
    return {"rows": SHAPE[0], "columns": SHAPE[1], "pixel_mm": PIXEL_MM, "channels": 1 if preset == "paper" else 3}


def long_axis(outline_mm: Floats) -> Floats:
    """The unit direction in which the area inside the outline is longest."""
    moments = cv2.moments((outline_mm - outline_mm[0]).astype(np.float32))
    angle_rad = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    return np.array([np.cos(angle_rad), np.sin(angle_rad)])


def rasterise(levelled: HeightMap, outline_mm: Floats) -> HeightMap:
    """The part, centred, with its length along the columns."""
    x, y = long_axis(outline_mm)
    axes = np.array([[x, y], [-y, x]])
    aligned_mm = outline_mm @ axes.T
    corner_mm = (aligned_mm.min(axis=0) + aligned_mm.max(axis=0) - PIXEL_MM * np.subtract(SHAPE[::-1], 1)) / 2
    return levelled.regrid(corner_mm @ axes, PIXEL_MM * axes, SHAPE)


def occupied(raster: HeightMap, outline_mm: Floats) -> tuple[slice, slice]:
    """The rows and columns that hold the part, in multiples of 32. The network need not look at the blank rest."""
    columns, rows = np.minimum(
        (np.ptp(raster.to_cells(outline_mm), axis=0) + 12) // 32 * 16 + 16, np.array(SHAPE[::-1]) // 2
    )
    row, column = SHAPE[0] // 2, SHAPE[1] // 2
    return slice(row - int(rows), row + int(rows)), slice(column - int(columns), column + int(columns))


def height_image(z_mm: Floats) -> Floats:
    """(1, rows, columns), the paper's input: heights scaled to run from 0 to 1, and 0 where nothing was seen."""
    low_mm, high_mm = np.nanpercentile(z_mm[::2, ::2], [0.1, 99.9])
    return np.array(np.nan_to_num((z_mm[None] - low_mm + 1) / (high_mm - low_mm + 1)).clip(0, 1), np.float32)


def channels(z_mm: Floats) -> Floats:
    """(3, rows, columns): what was seen, and its relief over 20 mm and over 4 mm. Height as such says nothing."""
    seen = np.isfinite(z_mm)
    stack = np.empty((3, *z_mm.shape), np.float32)
    stack[0] = seen
    z_mm = np.where(seen, z_mm, np.float32(0))
    for layer, window, soft_mm in ((stack[1], 25, 3), (stack[2], 5, 0.6)):
        local_mm = cv2.blur(z_mm, (window, window)) / (cv2.blur(stack[0], (window, window)) + 1e-9)
        relief_mm = (z_mm - local_mm) * stack[0]
        np.divide(2 * relief_mm, np.abs(relief_mm) + soft_mm, out=layer)
    return stack
