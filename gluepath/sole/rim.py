"""Measuring the bond line and the wall in the full scan, starting from a line that is roughly right."""

from dataclasses import dataclass

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.scan.heightmap import HeightMap
from gluepath.sole import rim_answer
from gluepath.sole.shape import WALL_INSETS_MM
from gluepath.sole.strip import STATION_MM, cut_strip
from gluepath_models.model import Model

_OVERLAP = 24  # stations repeated at each end of the strip, so that the network sees across the seam
_SETTLED_MM = 0.9
_MOST_LOOKS = 3


@dataclass(frozen=True)
class Rim:
    """One row per station, counter-clockwise. Heights are those of the map in which it was measured."""

    wall_mm: Floats  # as `Sole.wall_mm`
    doubt_mm: Floats  # the error that the network expects of the line, or of the glue line if that is more
    moved_mm: Floats  # how far the last look moved the line


def measure_rim(model: Model, levelled: HeightMap, line_mm: Floats) -> Rim:
    """The network is at its best near the line, so it looks again if it had to move far."""
    for _ in range(_MOST_LOOKS):
        line_mm = loops.resample(_relaxed(line_mm, 2.5), STATION_MM)
        strip = cut_strip(levelled, line_mm, np.arange(-_OVERLAP, len(line_mm) + _OVERLAP) % len(line_mm))
        answer = model.rim(strip.sections(), strip.course())[_OVERLAP:-_OVERLAP].astype(float)
        moved_mm = answer[:, rim_answer.OUTWARD]
        line_mm = line_mm + loops.outward_normals(line_mm) * moved_mm[:, None]
        if np.abs(moved_mm).max() < _SETTLED_MM:
            break
    z_mm = strip.datum_mm[_OVERLAP:-_OVERLAP] + answer[:, rim_answer.RISE]
    bond_mm = _relaxed(np.column_stack([line_mm, z_mm]), 2.5)
    dips_rad = loops.smooth(answer[:, rim_answer.DIPS], 1.5)
    dips_rad = np.column_stack([np.zeros(len(dips_rad)), dips_rad.clip(max=np.pi / 2)])
    inward_mm, down_mm = np.cos(dips_rad) * WALL_INSETS_MM, np.sin(dips_rad) * WALL_INSETS_MM
    steps_mm = np.dstack([loops.outward_normals(bond_mm)[:, None] * inward_mm[..., None], down_mm])
    doubt_mm = np.exp(answer[:, [rim_answer.LINE_DOUBT, rim_answer.GLUE_DOUBT]].max(axis=1).clip(max=5))
    return Rim(bond_mm[:, None] - steps_mm, doubt_mm, moved_mm)


def _relaxed(line_mm: Floats, sigma_points: float) -> Floats:
    """Smoothed without shrinking its bends: what the first smoothing took away is smoothed and put back."""
    smoothed = loops.smooth(line_mm, sigma_points)
    return smoothed + loops.smooth(line_mm - smoothed, sigma_points)
