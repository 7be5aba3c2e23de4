"""Measuring the bond line and the wall in the full scan, starting from a line that is roughly right."""

from dataclasses import dataclass

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats, as_complex
from gluepath.scan.heightmap import HeightMap
from gluepath.sole import rim_answer
from gluepath.sole.bridge import bridged
from gluepath.sole.crest import onto_crest
from gluepath.sole.shape import GLUE_COLUMN, WALL_INSETS_MM
from gluepath.sole.strip import STATION_MM, Strip, cut_strip
from gluepath_models.model import Model

_OVERLAP = 24  # stations repeated at each end of the strip, so that the network sees across the seam
_SETTLED_MM = 0.5
_MOST_LOOKS = 4
_STIFFNESS = 15  # halves a wave 12 mm long
_SURE_MM = 0.15
_SECOND_START_MM = 1.5


@dataclass(frozen=True)
class Rim:
    """One row per station, counter-clockwise. Heights are those of the map in which it was measured."""

    wall_mm: Floats  # as `Sole.wall_mm`
    doubt_mm: Floats  # the error that the network expects of itself: the mean of the bond line's and the glue line's
    moved_mm: Floats  # how far the last look moved the line


def measure_rim(model: Model, levelled: HeightMap, line_mm: Floats) -> Rim:
    """The network is at its best near the line, so it looks again if it had to move far."""
    line_mm = bridged(line_mm, np.ones(len(line_mm)), _STIFFNESS)
    for _ in range(_MOST_LOOKS):
        line_mm = loops.resample(line_mm, STATION_MM)
        strip = cut_strip(levelled, line_mm, np.arange(-_OVERLAP, len(line_mm) + _OVERLAP) % len(line_mm))
        answer = _read_both_ways(model, strip)[_OVERLAP:-_OVERLAP]
        doubts_mm = np.exp(answer[:, [rim_answer.LINE_DOUBT, rim_answer.GLUE_DOUBT]].clip(-5, 5))
        normals, outward_mm = loops.outward_normals(line_mm), answer[:, [rim_answer.OUTWARD]]
        z_mm = strip.datum_mm[_OVERLAP:-_OVERLAP] + answer[:, rim_answer.RISE]
        weights = np.clip(_SURE_MM / doubts_mm[:, 0], 0.01, 1) ** 2
        bond_mm = bridged(np.column_stack([line_mm + normals * outward_mm, z_mm]), weights, _STIFFNESS)
        moved_mm, line_mm = np.sum((bond_mm[:, :2] - line_mm) * normals, axis=1), bond_mm[:, :2]
        if np.abs(moved_mm).max() < _SETTLED_MM:
            break
    dips_rad = loops.smooth(answer[:, rim_answer.DIPS], 1.5)
    dips_rad = np.column_stack([np.zeros(len(dips_rad)), dips_rad.clip(max=np.pi / 2)])
    inward_mm, down_mm = np.cos(dips_rad) * WALL_INSETS_MM, np.sin(dips_rad) * WALL_INSETS_MM
    steps_mm = np.dstack([loops.outward_normals(bond_mm)[:, None] * inward_mm[..., None], down_mm])
    return Rim(onto_crest(levelled, bond_mm[:, None] - steps_mm), doubts_mm.mean(axis=1), moved_mm)


def disagreement_mm(model: Model, levelled: HeightMap, rim: Rim) -> Floats:
    """At each station, how far away the glue line ends up when the rim is measured afresh from outside it.

    Where two places look like the rim, the network keeps to the one that it starts on, and may feel sure of either.
    """
    bond_mm = rim.wall_mm[:, 0]
    other_mm = measure_rim(model, levelled, bond_mm[:, :2] + _SECOND_START_MM * loops.outward_normals(bond_mm)).wall_mm
    nearest = np.abs(as_complex(bond_mm)[:, None] - as_complex(other_mm[:, 0])).argmin(axis=1)
    # The two sets of stations are staggered, which is no disagreement.
    along_mm = loops.tangents(bond_mm)
    across_mm2 = np.cross(other_mm[nearest, GLUE_COLUMN] - rim.wall_mm[:, GLUE_COLUMN], along_mm)
    apart_mm: Floats = np.linalg.norm(across_mm2, axis=1) / np.linalg.norm(along_mm, axis=1)
    return apart_mm


def _read_both_ways(model: Model, strip: Strip) -> Floats:
    """A mirrored sole's strip is this one backwards, so the mean of both readings is the same for either foot."""
    forward = model.rim(strip.sections(), strip.course())
    back = Strip(strip.z_mm[::-1], strip.datum_mm[::-1], strip.curvature_per_mm[::-1])
    answer: Floats = (forward.astype(float) + model.rim(back.sections(), back.course())[::-1]) / 2
    return answer
