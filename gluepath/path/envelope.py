"""A coarse copy of a sole that is nowhere lower than the sole: what the nozzle must clear, and what a result saves."""

import base64
import zlib
from typing import Any

import numpy as np

from gluepath.arrays import Floats
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.shape import Sole

_LARGEST_CELL_MM = 1.25
_STEP_MM = 0.25
_MAX_CELLS = 4_000_000


def envelope(sole: Sole) -> HeightMap:
    """The envelope of an envelope is the same again, so a saved result is checked as the live one was."""
    columns, rows = np.maximum(_LARGEST_CELL_MM / sole.surface.pitch_mm + 1e-6, 1).astype(int)
    coarse = pooled(sole.surface, rows, columns)
    # The rim is there even where the laser missed it. Rounded as in a saved result.
    rim = np.round(sole.bond_line_mm.astype(float), 4)
    column, row = np.rint(coarse.to_cells(rim[:, :2])).astype(np.intp).clip(0, np.array(coarse.z_mm.shape[::-1]) - 1).T
    np.fmax.at(coarse.z_mm, (row, column), rim[:, 2].astype(np.float32))
    return HeightMap(np.ceil(coarse.z_mm / _STEP_MM) * _STEP_MM, coarse.origin_mm, coarse.steps_mm)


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
