"""Strokes that cover the inside of a glue line, a band's width apart."""

from collections.abc import Iterator

import cv2
import numpy as np
import shapely
from shapely import LineString, Polygon
from shapely.geometry.base import BaseGeometry

from gluepath import loops
from gluepath.arrays import Floats, Image
from gluepath.path.bed import Bed
from gluepath.path.glue_line import Stroke
from gluepath.path.placing import distances_mm, read_at
from gluepath.path.recipe import PassRecipe

_STEP_MM = 0.7
_SIMPLIFY_MM = 0.05
_ROUNDING_BANDS = 0.2  # corners are rounded, or the robot would slow in them and leave a blob


def fill_strokes(boundary: Stroke, bed: Bed, wanted: PassRecipe) -> list[Stroke]:
    """`boundary` gives the fill its start and its direction. The middle of the band keeps half a band inside it."""
    region = Polygon(boundary.points_mm[:, :2]).simplify(_SIMPLIFY_MM)
    start, band_mm = boundary.points_mm[0, :2], wanted.band_mm
    curves: list[Floats] = []
    for part in _shrunk(region, band_mm / 2):
        if wanted.kind == "spiral":
            curves += _spirals(part, start, band_mm, wanted.direction == "cw")
        else:
            curves += _zigzags(part, start, band_mm, wanted.direction == "cw", bed.heights.steps_mm)
    curves = [_rounded(curve, _ROUNDING_BANDS * band_mm) for curve in curves if distances_mm(curve)[-1] > 2 * band_mm]
    return [Stroke(bed.points_mm(curve), bed.normals(curve), closed=False) for curve in curves]


def _shrunk(region: BaseGeometry, by_mm: float) -> list[Polygon]:
    return [part for part in shapely.get_parts(region.buffer(-by_mm)) if not part.is_empty]


def _spirals(part: Polygon, start: Floats, band_mm: float, clockwise: bool) -> Iterator[Floats]:
    """Ring after ring inward. Where the rings part at the waist, the smaller side gets a stroke of its own."""
    laps: list[Floats] = []
    left_over, parts = [], [part]
    while parts:
        ring = loops.counter_clockwise(np.array(parts[0].exterior.coords)[:-1])
        ring = loops.resample(ring[::-1] if clockwise else ring, _STEP_MM)
        # The way to the next ring may be a band or two long, but not so long that it crosses glue already laid.
        gaps_mm = np.linalg.norm(ring - start, axis=1)
        if laps and gaps_mm.min() > 3 * band_mm:
            left_over += parts
            break
        ring = np.roll(ring, -int(gaps_mm.argmin()), axis=0)
        # Each lap stops a band short of where it began, and steps across to the next.
        laps.append(ring[: max(len(ring) - int(band_mm / _STEP_MM), 2)])
        start = ring[0]
        parts = sorted(_shrunk(parts[0], band_mm), key=lambda inner: inner.distance(shapely.Point(start)))
        left_over += parts[1:]
        parts = parts[:1]
    yield np.vstack(laps)
    for other in left_over:
        yield from _spirals(other, start, band_mm, clockwise)


def _zigzags(part: Polygon, start: Floats, band_mm: float, clockwise: bool, axes: Floats) -> list[Floats]:
    """Lanes across the sole, which a waist does not break, from the end that is nearer to `start`."""
    ahead = np.array(part.exterior.coords) @ axes[1]
    if abs(start @ axes[1] - ahead.max()) < abs(start @ axes[1] - ahead.min()):
        axes = -axes
    flat = shapely.transform(part, lambda points: points @ axes.T)
    left, back, right, front = flat.bounds
    roomy = flat.buffer(band_mm / 4)
    # The first and last lanes stand back from the very ends, where there is no width.
    margin_mm = min(band_mm / 4, (front - back) / 2)
    strokes: list[list[Floats]] = []
    ended: list[list[Floats]] = []
    count = int(np.ceil((front - back - 2 * margin_mm) / band_mm)) + 1
    for number, y in enumerate(np.linspace(back + margin_mm, front - margin_mm, count)):
        pieces = shapely.get_parts(shapely.line_merge(flat.intersection(LineString([(left - 1, y), (right + 1, y)]))))
        open_ended, ended = ended, []
        for piece in pieces:
            lane = np.array([[x, y] for x in sorted(piece.bounds[::2], reverse=(number % 2 == 1) != clockwise)])
            joins = [k for k, old in enumerate(open_ended) if roomy.covers(LineString([old[-1][-1], lane[0]]))]
            if not joins:
                strokes.append([])
            ended.append(open_ended.pop(joins[0]) if joins else strokes[-1])
            ended[-1].append(lane)
    return [np.vstack(lanes) @ axes for lanes in strokes]


def _rounded(curve: Floats, sigma_mm: float) -> Floats:
    along = distances_mm(curve)
    even = read_at(curve, along, np.linspace(0, along[-1], int(along[-1] / _STEP_MM) + 2))
    soft: Image = cv2.GaussianBlur(even, (1, 0), sigmaX=1, sigmaY=sigma_mm / _STEP_MM, borderType=cv2.BORDER_REPLICATE)
    return soft
