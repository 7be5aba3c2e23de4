"""The loops on which glue lands, with the surface normal along them."""

from dataclasses import dataclass

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.path.bed import Bed
from gluepath.path.crossings import simple_loops
from gluepath.path.placing import distances_mm, read_at
from gluepath.sole.shape import WALL_INSETS_MM, Sole

_SLOPE_SPAN_MM = 1.5  # the wall's slope is taken this far above and below the glue line
_TANGENT_SIGMA_MM = 2.0
_SMALLEST_LOOP_MM2 = 30.0
_GENTLEST_WALL = 0.35  # rise over run
_LEAST_INSET_MM = 2.0
_FOOT_SIGMA_MM = 12.0  # the foot of a dished wall is vague


@dataclass(frozen=True)
class Stroke:
    """A finely sampled curve on the sole. A closed one ends on its first point."""

    points_mm: Floats  # (N, 3)
    normals: Floats  # (N, 3), pointing out of the surface; not of unit length
    closed: bool

    def reversed(self) -> "Stroke":
        return Stroke(self.points_mm[::-1], self.normals[::-1], self.closed)

    def started_at(self, share: float) -> "Stroke":
        """A closed stroke from this share of the way round."""
        along = distances_mm(self.points_mm)
        start = share % 1 * along[-1]
        at = np.concatenate([[start], along[:-1][along[:-1] > start], along[along < start], [start]])
        return Stroke(read_at(self.points_mm, along, at), read_at(self.normals, along, at), closed=True)


@dataclass(frozen=True)
class Sections:
    """The surface inward from each bond point, square to the bond line."""

    points_mm: Floats  # (N, K, 3)
    insets_mm: Floats  # (N, K) or (1, K): the straight-line distance from the bond point, which never falls

    @classmethod
    def of_wall(cls, sole: Sole) -> "Sections":
        return cls(np.ascontiguousarray(sole.wall_mm, float), np.array([WALL_INSETS_MM]))

    def extended(self, bed: Bed, reach_mm: float) -> "Sections":
        """Carried on across the bed, to `reach_mm` beyond the measured wall."""
        bond, wall_end = self.points_mm[:, :1], self.points_mm[:, -1:, :2]
        inward = -loops.outward_normals(loops.smooth(bond[:, 0], 2 * _TANGENT_SIGMA_MM / _step_mm(bond[:, 0])))
        # The bed's grid blurs an upright wall, so its first millimetres are stepped over.
        further = bed.points_mm(wall_end + inward[:, None] * np.arange(3.0, reach_mm + 4)[:, None])
        further[..., 2] = np.where(np.isnan(further[..., 2]), bond[..., 2], further[..., 2])
        further[..., 2] = loops.smooth(further[..., 2], _TANGENT_SIGMA_MM / _step_mm(bond[:, 0]))
        insets_mm = np.hstack([self.insets_mm.repeat(len(bond), axis=0), np.linalg.norm(further - bond, axis=2)])
        return Sections(np.hstack([self.points_mm, further]), np.maximum.accumulate(insets_mm, axis=1))

    def at(self, inset_mm: Floats | float) -> Floats:
        """(N, 3) the point of each section at one inset, or at its own (N,)."""
        return _where_reached(self.points_mm, self.insets_mm, inset_mm)

    def insets_at_depth(self, depth_mm: float) -> Floats:
        """(N,) where the wall is `depth_mm` below the bond line, or its foot where it is not that high."""
        offsets = self.points_mm - self.points_mm[:, :1]
        depths_mm = np.maximum.accumulate(-offsets[..., 2], axis=1)
        # A straight edge laid at the gentlest slope that counts as wall touches the section at the foot.
        foot = np.argmax(depths_mm - _GENTLEST_WALL * np.hypot(offsets[..., 0], offsets[..., 1]), axis=1)
        foot_mm = np.take_along_axis(self.insets_mm, foot[:, None], axis=1)[:, 0]
        at_depth_mm = _where_reached(self.insets_mm[..., None], depths_mm, depth_mm)[:, 0]
        insets_mm = np.minimum(at_depth_mm, loops.smooth(foot_mm, _FOOT_SIGMA_MM / _step_mm(self.points_mm[:, 0])))
        # With no wall at all, the glue must still stay off the edge.
        insets_mm = np.maximum(insets_mm, min(depth_mm, _LEAST_INSET_MM))
        return loops.smooth(insets_mm, 2 * _TANGENT_SIGMA_MM / _step_mm(self.points_mm[:, 0]))


def _where_reached(values: Floats, measure: Floats, level: Floats | float) -> Floats:
    """(N, C) of `values` (N, K, C), where each row's `measure`, which never falls, first reaches its `level`."""
    after = (measure < np.reshape(level, (-1, 1))).sum(axis=1).clip(1, measure.shape[1] - 1)
    low, high = (measure[np.arange(len(measure)), column] for column in (after - 1, after))
    share = ((level - low) / np.maximum(high - low, 1e-9)).clip(0, 1)[:, None]
    flat, place = values.reshape(-1, values.shape[2]), np.arange(len(values)) * values.shape[1] + after
    found: Floats = flat.take(place - 1, axis=0) * (1 - share) + flat.take(place, axis=0) * share
    return found


def _step_mm(loop: Floats) -> float:
    return float(loops.arc_mm(loop)[-1]) / len(loop)


def glue_loops(sections: Sections, inset_mm: Floats | float, facing_whole_wall: bool = False) -> list[Stroke]:
    """Counter-clockwise from the heel: one loop, or one for each part that the inset pinches off, or none.

    The normals are those of the surface at the line, or of the whole wall above it.
    """
    bond, line = sections.points_mm[:, 0], sections.at(inset_mm)
    # The bond line gives the direction, because the glue line doubles back in a tight corner.
    tangents = loops.tangents(bond)
    down_the_wall = line - bond
    if not facing_whole_wall:
        down_the_wall = sections.at(inset_mm + _SLOPE_SPAN_MM) - sections.at(inset_mm - _SLOPE_SPAN_MM)
    normals = loops.smooth(np.cross(tangents, down_the_wall), _TANGENT_SIGMA_MM / _step_mm(bond))

    lap, index = np.hstack([line, normals]), np.arange(len(line) + 1.0)
    lap = np.vstack([lap, lap[0]])
    strokes = []
    for places in sorted(simple_loops(line), key=lambda places: places[0]):
        both = read_at(lap, index, np.append(places, places[0]))
        if loops.area_mm2(both) > _SMALLEST_LOOP_MM2 and not _past_the_middle(bond, line, places):
            strokes.append(Stroke(both[:, :3], both[:, 3:], closed=True))
    return strokes


def _past_the_middle(bond: Floats, line: Floats, places: Floats) -> bool:
    """An inset that overshoots from all sides makes a loop again, but one that lies too near the far side."""
    probes = places[:: len(places) // 8 + 1].astype(np.intp)
    distances = abs((line[probes, 0] + 1j * line[probes, 1])[:, None] - (bond[:, 0] + 1j * bond[:, 1]))
    return bool(np.mean(distances.min(axis=1) < distances[np.arange(len(probes)), probes] - 0.5) > 0.5)
