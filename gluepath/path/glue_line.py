"""The loops on which glue lands, with the surface normal along them."""

from dataclasses import dataclass

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.path.crossings import simple_loops
from gluepath.path.placing import distances_mm, read_at
from gluepath.sole.shape import WALL_INSETS_MM, Sole

_SLOPE_SPAN_MM = 1.5  # the wall's slope is taken this far above and below the glue line
_TANGENT_SIGMA_MM = 2.0
_SMALLEST_LOOP_MM2 = 30.0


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
    """The surface inward from each bond point: (N, K, 3) points at K rising straight-line distances from it."""

    points_mm: Floats
    insets_mm: Floats

    @classmethod
    def of_wall(cls, sole: Sole) -> "Sections":
        return cls(sole.wall_mm.astype(float, copy=False), np.array(WALL_INSETS_MM))

    def at(self, inset_mm: Floats) -> Floats:
        """(N, 3) the point of each section at its own inset, (N,)."""
        count, depth = self.points_mm.shape[:2]
        place = np.interp(inset_mm, self.insets_mm, np.arange(depth))
        before = np.minimum(place.astype(np.intp), depth - 2)
        share, rows = (place - before)[:, None], before + depth * np.arange(count)
        flat = self.points_mm.reshape(-1, 3)
        points: Floats = flat.take(rows, axis=0) * (1 - share) + flat.take(rows + 1, axis=0) * share
        return points


def glue_loops(sections: Sections, inset_mm: Floats) -> list[Stroke]:
    """Counter-clockwise from the heel: one loop, or one for each part that the inset pinches off, or none."""
    bond, line = sections.points_mm[:, 0], sections.at(inset_mm)
    # The bond line gives the direction, because the glue line doubles back in a tight corner.
    tangents = np.roll(bond, -1, axis=0) - np.roll(bond, 1, axis=0)
    step_mm = float(np.linalg.norm(tangents, axis=1).mean()) / 2
    down_the_wall = sections.at(inset_mm + _SLOPE_SPAN_MM) - sections.at(inset_mm - _SLOPE_SPAN_MM)
    normals = loops.smooth(np.cross(tangents, down_the_wall), _TANGENT_SIGMA_MM / step_mm)

    pieces = simple_loops(line)
    index = np.arange(len(line) + 1.0)
    strokes = []
    for places in sorted(pieces, key=lambda places: places[0]):
        ring = np.append(places, places[0])
        points = loops.interpolate(line, index, ring)
        if loops.area_mm2(points) > _SMALLEST_LOOP_MM2 and not _past_the_middle(bond, line, places):
            strokes.append(Stroke(points, loops.interpolate(normals, index, ring), closed=True))
    return strokes


def _past_the_middle(bond: Floats, line: Floats, places: Floats) -> bool:
    """An inset that overshoots from all sides makes a loop again, but one that lies too near the far side."""
    probes = places[:: len(places) // 8 + 1].astype(np.intp)
    distances = abs((line[probes, 0] + 1j * line[probes, 1])[:, None] - (bond[:, 0] + 1j * bond[:, 1]))
    return bool(np.mean(distances.min(axis=1) < distances[np.arange(len(probes)), probes] - 0.5) > 0.5)
