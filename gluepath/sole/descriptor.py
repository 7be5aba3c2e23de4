"""What shape a thing has: the shape context of any loop, and the form of a scanned sole."""

from dataclasses import dataclass

import cv2
import numpy as np

from gluepath import loops
from gluepath.arrays import Floats, as_complex
from gluepath.errors import RefusedError
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.find import Part, find_parts
from gluepath.sole.raster import long_axis

POINTS = 120
RINGS, SECTORS = 6, 12
# Styles are compared as if every sole were this long, so that their distance reads as an RMS difference in mm.
NOMINAL_LENGTH_MM = 250.0
SAME_STYLE_MM = 1.5

_RING_SPAN = (0.125, 2.0)  # the middles of the first and last rings, in mean distances between points
_MM_PER_CONTEXT = 125.0
_INDEX = np.arange(POINTS)
_FROM, _TO = np.nonzero(~np.eye(POINTS, dtype=bool))


def even_points(loop: Floats) -> Floats:
    """(POINTS, 2), counter-clockwise about the centre of area, evenly spaced from the +x end.

    That end is found from the whole loop's first harmonic, so no single bump can move it.
    """
    loop = loops.counter_clockwise(loop - loop[0])
    moments = cv2.moments(loop.astype(np.float32))
    loop = loop - np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    arc = loops.arc_mm(loop)
    shares = _INDEX / POINTS
    phase_rad = np.angle(loops.interpolate(loop[:, 0], arc, shares * arc[-1]) @ np.exp(2j * np.pi * shares))
    return loops.interpolate(loop, arc, (shares + phase_rad / (2 * np.pi)) * arc[-1])


def shape_context(points: Floats) -> Floats:
    """(POINTS * RINGS * SECTORS,): for each point, the share of the others in each log-radial and angular bin.

    It ignores place and size. Each count is split between the nearest bins, so a small change of shape is a small
    change of the result.
    """
    x, y = (values[_TO] - values[_FROM] for values in points.T.astype(np.float32))
    distance = np.hypot(x, y)
    distance = (distance / distance.mean()).clip(*_RING_SPAN)
    ring = np.log(distance / _RING_SPAN[0]) * np.float32((RINGS - 1) / np.log(_RING_SPAN[1] / _RING_SPAN[0]))
    sector = (np.arctan2(y, x) + np.pi) * (SECTORS / (2 * np.pi))
    inner, before = np.minimum(ring.astype(np.intp), RINGS - 2), sector.astype(np.intp)
    outward, onward = ring - inner, sector - before
    rows = (_FROM * RINGS + inner) * SECTORS
    counts = np.zeros(POINTS * RINGS * SECTORS, np.float32)
    for columns, share in ((before % SECTORS, 1 - onward), ((before + 1) % SECTORS, onward)):
        counts += np.bincount(rows + columns, share * (1 - outward), len(counts))
        counts += np.bincount(rows + columns + SECTORS, share * outward, len(counts))
    return counts / np.float32(POINTS - 1)


@dataclass(frozen=True)
class Form:
    """A sole in its own frame, with its length along x. Which end and which flank is which is left open."""

    points_mm: Floats  # (POINTS, 2): its line, as `even_points` gives it
    # (POINTS, 3): the line's height over its best plane, its height over the bed, and the sole's reach outside it.
    relief_mm: Floats

    def turned(self) -> "Form":
        """End for end."""
        return Form(-np.roll(self.points_mm, POINTS // 2, axis=0), np.roll(self.relief_mm, POINTS // 2, axis=0))

    def mirrored(self) -> "Form":
        """The other foot."""
        return Form(self.points_mm[-_INDEX] * (1, -1), self.relief_mm[-_INDEX])

    def nominal(self) -> "Form":
        scale = NOMINAL_LENGTH_MM / np.ptp(self.points_mm[:, 0])
        # Some makers grade heights with the size and some keep them; the root is wrong by half for either.
        return Form(self.points_mm * scale, self.relief_mm * np.sqrt(scale))

    def poses(self) -> list["Form"]:
        """As it is, turned, and then both of these for the other foot."""
        return [self, self.turned(), self.mirrored(), self.mirrored().turned()]

    def vector_mm(self) -> Floats:
        """Two of these are as far apart as the two lines are, RMS. The relief, being noisier, adds a little."""
        vector: Floats = np.hstack([self.points_mm, self.relief_mm * 0.12]).ravel() / np.sqrt(POINTS)
        return vector

    def style(self) -> Floats:
        """The line's shape context, and the relief, which tells apart styles that were made on one last."""
        parts = shape_context(self.points_mm) * _MM_PER_CONTEXT, self.relief_mm.ravel() * 0.4
        return np.concatenate(parts, dtype=np.float32) / np.float32(np.sqrt(POINTS))

    def posed_like(self, others: Floats) -> "tuple[Form, Floats]":
        """The pose that is nearest to any row of `others`, each a `vector_mm`, and its distance from each."""
        poses = self.poses()
        apart_mm = np.array([np.linalg.norm(others - pose.vector_mm(), axis=1) for pose in poses])
        best = int(apart_mm.min(axis=1).argmin())
        return poses[best], apart_mm[best]


def only_part(height_map: HeightMap) -> Part:
    part, *others = find_parts(height_map)
    if others:
        raise RefusedError("not_one_sole", f"the scan holds {len(others) + 1} parts, where one sole is needed")
    return part


def form_of(part: Part, line_mm: Floats) -> Form:
    """`line_mm` is the part's bond line. Unlike the outer contour, it does not move with the scanner's shadows."""
    line_mm = loops.resample(loops.smooth(loops.resample(line_mm[:, :2], 1), 3), 1)
    x, y = long_axis(line_mm)
    axes = np.array([[x, y], [-y, x]])
    points_mm = even_points(line_mm @ axes.T)
    placed_mm = points_mm @ axes
    placed_mm += line_mm.mean(axis=0) - placed_mm.mean(axis=0)

    rim_mm = _height_mm(part.levelled.sample_lines(placed_mm, loops.outward_normals(placed_mm), np.linspace(-2, 2, 9)))
    across = np.linspace(0.3, 0.7, 25)[:, None]
    bed_mm = _height_mm(part.levelled.sample(placed_mm[:, None] * (1 - across) + placed_mm[-_INDEX, None] * across))
    # A sole may rock on the belt, and a scan without a belt has no zero.
    plane = np.column_stack([points_mm, np.ones(POINTS)])
    over_plane_mm = rim_mm - plane @ np.linalg.lstsq(plane, rim_mm)[0]
    reach_mm = np.median(np.abs(as_complex(placed_mm)[:, None] - as_complex(part.outline_mm)).min(axis=1))
    return Form(points_mm, np.column_stack([over_plane_mm, rim_mm - bed_mm, np.full(POINTS, reach_mm)]))


def _height_mm(z_mm: Floats) -> Floats:
    """A height for each row of samples. The upper quartile passes over pockets; unseen rows take their neighbours'."""
    counts = np.isfinite(z_mm).sum(axis=1)
    seen = np.flatnonzero(counts)
    if not len(seen):
        return np.zeros(POINTS)
    heights_mm = np.interp(_INDEX, seen, np.sort(z_mm)[seen, counts[seen] * 3 // 4], period=POINTS)
    return loops.smooth(np.median([np.roll(heights_mm, step) for step in range(-2, 3)], axis=0), 1)
