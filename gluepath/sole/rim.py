"""Measuring the bond line and the wall in the full scan, starting from a line that is roughly right."""

from dataclasses import dataclass

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.scan.heightmap import HeightMap
from gluepath.sole import rim_answer
from gluepath.sole.bridge import bridged
from gluepath.sole.shape import WALL_INSETS_MM
from gluepath.sole.strip import OUTWARD_MM, STATION_MM, cut_strip
from gluepath_models.model import Model

_OVERLAP = 24  # stations repeated at each end of the strip, so that the network sees across the seam
_SETTLED_MM = 0.5
_MOST_LOOKS = 4
_STIFFNESS = 50  # halves a wave 15 mm long
_SURE_MM = 0.15


@dataclass(frozen=True)
class Rim:
    """One row per station, counter-clockwise. Heights are those of the map in which it was measured."""

    wall_mm: Floats  # as `Sole.wall_mm`
    doubt_mm: Floats  # the error that the network expects of the line, or of the glue line if that is more
    moved_mm: Floats  # how far the last look moved the line


def measure_rim(model: Model, levelled: HeightMap, line_mm: Floats) -> Rim:
    """The network is at its best near the line, so it looks again if it had to move far."""
    line_mm = bridged(line_mm, np.ones(len(line_mm)), _STIFFNESS)
    for _ in range(_MOST_LOOKS):
        line_mm = loops.resample(line_mm, STATION_MM)
        strip = cut_strip(levelled, line_mm, np.arange(-_OVERLAP, len(line_mm) + _OVERLAP) % len(line_mm))
        answer = model.rim(strip.sections(), strip.course())[_OVERLAP:-_OVERLAP].astype(float)
        normals, outward_mm = loops.outward_normals(line_mm), answer[:, [rim_answer.OUTWARD]]
        z_mm = strip.datum_mm[_OVERLAP:-_OVERLAP] + answer[:, rim_answer.RISE]
        weights = _weights(strip.z_mm[_OVERLAP:-_OVERLAP], answer)
        bond_mm = bridged(np.column_stack([line_mm + normals * outward_mm, z_mm]), weights, _STIFFNESS)
        moved_mm, line_mm = np.sum((bond_mm[:, :2] - line_mm) * normals, axis=1), bond_mm[:, :2]
        if np.abs(moved_mm).max() < _SETTLED_MM:
            break
    dips_rad = loops.smooth(answer[:, rim_answer.DIPS], 1.5)
    dips_rad = np.column_stack([np.zeros(len(dips_rad)), dips_rad.clip(max=np.pi / 2)])
    inward_mm, down_mm = np.cos(dips_rad) * WALL_INSETS_MM, np.sin(dips_rad) * WALL_INSETS_MM
    steps_mm = np.dstack([loops.outward_normals(bond_mm)[:, None] * inward_mm[..., None], down_mm])
    doubt_mm = np.exp(answer[:, [rim_answer.LINE_DOUBT, rim_answer.GLUE_DOUBT]].max(axis=1).clip(max=5))
    return Rim(bond_mm[:, None] - steps_mm, doubt_mm, moved_mm)


def _weights(z_mm: Floats, answer: Floats) -> Floats:
    """Low where less of the rim was seen than elsewhere on this sole, or where the network is in doubt."""
    seen = (np.isfinite(z_mm) & (np.abs(OUTWARD_MM - answer[:, [rim_answer.OUTWARD]]) < 2)).sum(axis=1)
    in_view = np.minimum(seen / (0.9 * np.median(seen) + 1e-9), 1) ** 10
    sure = np.minimum(_SURE_MM * np.exp(-answer[:, rim_answer.LINE_DOUBT].clip(-5, 5)), 1) ** 2
    weights: Floats = np.maximum(in_view * sure, 1e-4)
    return weights
