"""Telling a wall's mirror image from something solid that stands in the sole."""

from dataclasses import replace

import cv2
import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.shape import Sole

_OUTWARD_MM = np.arange(-22.0, -2)
_ABOVE_RIM_MM = 3.0
_RAGGED_MM = 0.4
_RAGGED_SHARE = 0.5
_LEAST_MM2 = 15.0


def without_ghosts(sole: Sole) -> HeightMap:
    """The surface, with each ragged patch that tops the rim just inside the wall cut down to the rim's height.

    Light that bounces between wall and bed reads as a tall heap whose heights jump from each point to the next.
    Anything solid enough to harm a nozzle has faces, and stays.
    """
    surface, line_mm = sole.surface, sole.bond_line_mm[::2]
    normals = loops.outward_normals(line_mm)
    beside_mm = surface.sample_lines(line_mm[:, :2], normals, _OUTWARD_MM) - line_mm[:, 2:]
    suspect = np.flatnonzero((beside_mm > _ABOVE_RIM_MM).sum(axis=1) > 1)
    if len(suspect) < 3:
        return surface

    near = np.zeros(surface.z_mm.shape, np.uint8)
    ends = surface.to_cells(line_mm[suspect, None, :2] + normals[suspect, None] * _OUTWARD_MM[[0, -1], None])
    cv2.polylines(near, list(np.rint(ends).astype(np.int32)), False, 1, int(5 / surface.pitch_mm.min()))
    row, column = np.nonzero(near)
    places = surface.to_mm(np.column_stack([column, row]).astype(float)) - line_mm[0, :2]
    rim = line_mm[suspect] - (*line_mm[0, :2], 0)
    rim_mm = rim[np.argmin((rim[:, :2] ** 2).sum(axis=1) - 2 * places @ rim[:, :2].T, axis=1), 2]
    tall = surface.z_mm[row, column] > rim_mm + 1
    row, column, rim_mm = row[tall], column[tall], rim_mm[tall]

    near[:] = 0
    near[row, column] = 1
    patch = cv2.connectedComponents(cv2.dilate(near, np.ones((3, 3), np.uint8)))[1][row, column].astype(np.intp)
    # Only the patch's own top is judged: at its sides, a solid post would look ragged too.
    roughness_mm = _roughness_mm(np.where(near, surface.z_mm, np.float32(np.nan)))[row, column]
    rough_cells, cells = np.bincount(patch, roughness_mm > _RAGGED_MM), np.bincount(patch, np.isfinite(roughness_mm))
    ragged = (rough_cells > _RAGGED_SHARE * cells) & (rough_cells * surface.pitch_mm.prod() > _LEAST_MM2)
    ghost, z_mm = ragged[patch], surface.z_mm.copy()
    z_mm[row[ghost], column[ghost]] = rim_mm[ghost]
    return replace(surface, z_mm=z_mm)


def _roughness_mm(z_mm: Floats) -> Floats:
    """How far the surface bends over two cells, in the direction in which it bends least: 0 on faces and on edges."""
    padded = np.pad(z_mm, 2, constant_values=np.nan)
    across, along = padded[2:-2, :-4] + padded[2:-2, 4:], padded[:-4, 2:-2] + padded[4:, 2:-2]
    roughness_mm: Floats = np.minimum(np.abs(across - 2 * z_mm), np.abs(along - 2 * z_mm))
    return roughness_mm
