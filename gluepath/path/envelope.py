"""A coarse copy of a sole, rounded upward: what the nozzle must clear, and what a result saves."""

import base64
import zlib
from typing import Any

import cv2
import numpy as np

from gluepath.arrays import Floats, Ints
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.ghosts import without_ghosts
from gluepath.sole.shape import Sole

STREAK_WIDTH_MM, STREAK_LENGTH_MM = 2.0, 15.0
UNSEEN_MM = -1e6  # for OpenCV's filters, which cannot take NaN
_STREAK_HEIGHT_MM = 2.0
_LARGEST_CELL_MM = 1.25
_STEP_MM = 0.25
_MAX_CELLS = 4_000_000


def envelope(sole: Sole) -> HeightMap:
    surface = without_ghosts(sole)
    columns, rows = np.maximum(_LARGEST_CELL_MM / surface.pitch_mm, 1).astype(int)
    coarse = pooled(surface, rows, columns)
    z_mm = without_streaks(coarse.z_mm, surface.z_mm[::rows, ::columns], coarse.pitch_mm)
    # The rim is there even where the laser missed it.
    rim = sole.bond_line_mm
    column, row = nearest_cells(coarse, rim).T
    np.fmax.at(z_mm, (row, column), rim[:, 2].astype(np.float32))
    return HeightMap(np.ceil(z_mm / _STEP_MM) * _STEP_MM, coarse.origin_mm, coarse.steps_mm)


def without_streaks(z_mm: Floats, samples_mm: Floats, pitch_mm: Floats) -> Floats:
    """Lower what is both thin and short to its surroundings: stray light, which would refuse many a good sole.

    `samples_mm` are heights on the same grid that pooling has not widened. Rims and ribs are long, and stay.
    """
    window = np.ones(np.ceil(STREAK_WIDTH_MM / pitch_mm[::-1]).astype(int) + 1, np.uint8)
    # Turned about for the second step, or a window of even size would shift the map.
    far_corner = (window.shape[1] - 1, window.shape[0] - 1)
    solid_mm = cv2.dilate(cv2.erode(np.fmax(samples_mm, UNSEEN_MM), window, anchor=(0, 0)), window, anchor=far_corner)
    solid_mm, highest_mm = (cv2.dilate(z, np.ones((3, 3), np.uint8)) for z in (solid_mm, np.fmax(z_mm, UNSEEN_MM)))
    # Leaving out the cells at the foot of a step parts a streak from any rib that it lies across.
    thin = (z_mm > solid_mm + _STREAK_HEIGHT_MM) & (z_mm > highest_mm - 2 * _STREAK_HEIGHT_MM)
    count, labels = cv2.connectedComponents(thin.astype(np.uint8))
    cells = np.flatnonzero(thin)
    label, short = labels.take(cells).astype(np.intp), np.ones(count, bool)
    for place, pitch in zip(np.divmod(cells, thin.shape[1]), pitch_mm[::-1], strict=True):
        first = np.full(count, thin.size)
        np.minimum.at(first, label, place)
        short[label[(place - first[label]) * pitch >= STREAK_LENGTH_MM]] = False
    cells, cleaned = cells[short[label]], z_mm.copy()
    cleaned.put(cells, np.where(solid_mm.take(cells) > UNSEEN_MM, solid_mm.take(cells), np.nan))
    return cleaned


def nearest_cells(surface: HeightMap, points_mm: Floats) -> Ints:
    """(..., 2) column, row, on the map."""
    cells = np.rint(surface.to_cells(points_mm[..., :2])).astype(np.intp)
    for axis, size in enumerate(surface.z_mm.shape[::-1]):
        cells[..., axis] = np.minimum(np.maximum(cells[..., axis], 0), size - 1)
    return cells


def pooled(surface: HeightMap, rows: int, columns: int) -> HeightMap:
    """The highest of each block of cells."""
    z_mm = _highest(_highest(surface.z_mm, rows).T, columns).T
    origin_mm = surface.to_mm(np.array([columns - 1, rows - 1]) / 2)
    return HeightMap(np.ascontiguousarray(z_mm, np.float32), origin_mm, surface.steps_mm * [[columns], [rows]])


def _highest(z_mm: Floats, rows: int) -> Floats:
    top = z_mm[::rows].copy(order="K")
    for first in range(1, rows):
        part = z_mm[first::rows]
        np.fmax(top[: len(part)], part, out=top[: len(part)])
    return top


def to_json(surface: HeightMap) -> dict[str, Any]:
    """Heights are 16-bit steps above `z_zero_mm`, with 0 for unseen, deflated and in base64."""
    z_zero_mm = float(np.nanmin(surface.z_mm)) - _STEP_MM
    steps = np.fmax((surface.z_mm - z_zero_mm) / _STEP_MM, 0).clip(max=65535).astype("<u2")
    return {
        "shape": list(steps.shape),
        "origin_mm": surface.origin_mm.tolist(),
        "steps_mm": surface.steps_mm.tolist(),
        "z_zero_mm": z_zero_mm,
        "z_step_mm": _STEP_MM,
        "heights": base64.b64encode(zlib.compress(steps.tobytes(), 1)).decode(),
    }


def from_json(entry: dict[str, Any]) -> HeightMap:
    """Raises ValueError or zlib.error for a damaged entry."""
    packed = zlib.decompressobj().decompress(base64.b64decode(entry["heights"]), 2 * _MAX_CELLS)
    rows, columns = entry["shape"]
    steps = np.frombuffer(packed, "<u2").reshape(rows, columns)
    z_mm = np.where(steps, float(entry["z_zero_mm"]) + steps * float(entry["z_step_mm"]), np.nan).astype(np.float32)
    origin_mm, steps_mm = np.array(entry["origin_mm"], float), np.array(entry["steps_mm"], float)
    surface = HeightMap(z_mm, origin_mm.reshape(2), steps_mm.reshape(2, 2))
    if not (np.isfinite(z_mm).any() and np.isfinite(origin_mm).all() and 0.1 < abs(np.linalg.det(steps_mm)) < 100):
        raise ValueError("the surface is damaged")
    return surface
