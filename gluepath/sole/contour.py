"""The line of a flat sole with no rim: its outer contour."""

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.sole.find import Part
from gluepath.sole.sections import steadied
from gluepath.sole.shape import WALL_INSETS_MM
from gluepath.sole.strip import STATION_MM

_OUTWARD_MM = np.arange(-16, 3, 0.2)


def contour_wall_mm(part: Part) -> Floats:
    """As `Sole.wall_mm`, in the heights of `part.levelled`, with the sole's edge for a bond line."""
    line_mm = loops.resample(loops.smooth(part.outline_mm, 3), STATION_MM)
    for _ in range(2):
        normals = loops.outward_normals(line_mm)
        seen = np.isfinite(part.levelled.sample_lines(line_mm, normals, _OUTWARD_MM))
        edge_mm = np.where(seen, _OUTWARD_MM + 0.1, -3).max(axis=1)
        line_mm = loops.resample(loops.smooth(line_mm + normals * steadied(edge_mm)[:, None], 2), STATION_MM)

    # A straight fit to each cross-section passes over the rounded edge, and over stitching and pockets.
    normals = loops.outward_normals(line_mm)
    z_mm = part.levelled.sample_lines(line_mm, normals, _OUTWARD_MM)
    outer_mm, inner_mm = (steadied(_height_mm(z_mm, at_mm)) for at_mm in (-3.5, -10.5))
    slope = loops.smooth((outer_mm - inner_mm) / 7, 4).clip(-1, 1)
    inward_mm = WALL_INSETS_MM / np.hypot(1, slope)[:, None]
    xy_mm = line_mm[:, None] - normals[:, None] * inward_mm[..., None]
    return np.dstack([xy_mm, outer_mm[:, None] + slope[:, None] * (3.5 - inward_mm)])


def _height_mm(z_mm: Floats, at_mm: float) -> Floats:
    band_mm = z_mm[:, np.abs(_OUTWARD_MM - at_mm) < 1.5]
    seen = np.flatnonzero(np.isfinite(band_mm).any(axis=1))
    if not len(seen):
        return np.zeros(len(z_mm))
    return np.interp(np.arange(len(z_mm)), seen, np.nanmedian(band_mm[seen], axis=1), period=len(z_mm))
