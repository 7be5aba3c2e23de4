"""Finding the things that lie on the belt, and cutting each out of the scan."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from gluepath import loops
from gluepath.arrays import Floats, Image
from gluepath.errors import RefusedError
from gluepath.scan.belt import Belt, find_belt
from gluepath.scan.filter import without_spikes
from gluepath.scan.grid import WORKING_PITCH_MM
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.raster import long_axis

LENGTHS_MM = (90, 410)
MAX_WIDTH_MM = 185
SLENDERNESS = (1.6, 5.0)
MAX_PARTS = 64

_SEARCH_PITCH_MM = 1.3
_CRUMB_MM2 = 1200  # the smallest sole covers three times this
_MARGIN_MM = 10


@dataclass(frozen=True)
class Part:
    """Something on the belt that may be a sole."""

    outline_mm: Floats  # (M, 2), counter-clockwise, good to about a millimetre
    levelled: HeightMap  # filtered heights above the belt; NaN on the belt and on other parts
    belt: Belt | None
    cut_mm: Floats  # (K, 2): where the part seems to run off the edge of the scan

    @property
    def length_mm(self) -> float:
        # The outline joins the centres of the outermost cells, which are half a cell inside the edge on average.
        return float(np.ptp(self.outline_mm @ long_axis(self.outline_mm))) + _SEARCH_PITCH_MM * 0.8

    @property
    def surface(self) -> HeightMap:
        """`levelled`, back in the scan's frame."""
        if self.belt is None:
            return self.levelled
        return replace(self.levelled, z_mm=self.levelled.z_mm + self.belt.under(self.levelled))


def find_parts(height_map: HeightMap) -> list[Part]:
    """The parts, in order of y. Raises `RefusedError` if there is none."""
    belt = find_belt(height_map)
    grid = _search_grid(height_map)
    if belt:
        above_mm = grid.z_mm - belt.under(grid)
        raised, bare = above_mm > belt.clearance_mm, above_mm <= belt.clearance_mm
    else:
        raised, bare = np.isfinite(grid.z_mm), np.zeros(grid.z_mm.shape, bool)
    contours = _contours(grid, raised.view(np.uint8), bare.view(np.uint8))
    contours = [contour for contour in contours if not (belt and _is_rail(grid, contour))]
    if belt and not any(is_sole_sized(grid.to_mm(contour)) for contour in contours):
        sunken = (above_mm < -belt.clearance_mm).view(np.uint8)
        if any(is_sole_sized(grid.to_mm(contour)) for contour in _contours(grid, sunken, 0 * sunken)):
            raise RefusedError(
                "upside_down",
                "the part lies below the belt: if the sensor reports distance, set scanner.z_down or give --z-down",
            )
    if not contours:
        raise RefusedError("empty_belt", "nothing the size of a sole is in the scan: check the trigger and the feed")
    if len(contours) > MAX_PARTS:
        raise RefusedError("too_many_parts", f"the scan holds {len(contours)} parts; the limit is {MAX_PARTS}")
    parts = [_cut_out(height_map, grid, belt, contours, index) for index in range(len(contours))]
    return sorted(parts, key=lambda part: tuple(np.round(part.outline_mm.mean(axis=0)[::-1] / (20, 1))))


def _search_grid(height_map: HeightMap) -> HeightMap:
    """A coarse copy in which unseen cells borrow from the cells skipped, or a thin rim would fall between them."""
    grid = height_map.thinned(_SEARCH_PITCH_MM)
    column_step, row_step = np.rint(grid.pitch_mm / height_map.pitch_mm).astype(int)
    z_mm = grid.z_mm.copy()
    for row, column in dict.fromkeys([(0, min(column_step - 1, 1)), (row_step // 2, column_step // 2)]):
        skipped_mm = height_map.z_mm[row::row_step, column::column_step]
        kept_mm = z_mm[: skipped_mm.shape[0], : skipped_mm.shape[1]]
        np.copyto(kept_mm, skipped_mm, where=np.isnan(kept_mm))
    return replace(grid, z_mm=z_mm)


def size_mm(outline_mm: Floats) -> tuple[float, float]:
    """Length and width of the smallest box round these points."""
    width_mm, length_mm = sorted(cv2.minAreaRect((outline_mm - outline_mm[0]).astype(np.float32))[1])
    return length_mm, width_mm


def is_sole_sized(outline_mm: Floats, slack: float = 0) -> bool:
    length_mm, width_mm = size_mm(outline_mm)
    slender = SLENDERNESS[0] * width_mm < length_mm < SLENDERNESS[1] * (1 + slack) * width_mm
    return LENGTHS_MM[0] * (1 - slack) < length_mm < LENGTHS_MM[1] and width_mm < MAX_WIDTH_MM and slender


def _contours(grid: HeightMap, raised: Image, bare: Image) -> list[Floats]:
    """Outlines in cells. Unseen cells may join things; belt that was seen keeps them apart."""
    solid: Image = raised & (cv2.boxFilter(raised, -1, (3, 3), normalize=False) > 2)
    reach = np.maximum(np.rint(3 / grid.pitch_mm).astype(int), 1) * 2 + 1
    padded = np.pad(solid, reach.max())
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones(reach[::-1], np.uint8))
    closed = closed[reach.max() : -reach.max(), reach.max() : -reach.max()] & (1 - bare)
    cell_mm2 = grid.pitch_mm.prod()
    pieces = [piece for piece in _outer(closed) if cv2.contourArea(piece) * cell_mm2 > _CRUMB_MM2 / 20]
    if 1 < len(pieces) <= MAX_PARTS:
        pieces = _rejoined(grid, pieces, closed, bare)
    return [piece[:, 0].astype(float) for piece in pieces if cv2.contourArea(piece) * cell_mm2 > _CRUMB_MM2]


def _is_rail(grid: HeightMap, contour: Floats) -> bool:
    """A guide rail runs from one end of the scan to the other, straight and narrow."""
    spans = np.ptp(contour, axis=0)
    end_to_end = np.any(spans == np.subtract(grid.z_mm.shape[::-1], 1))
    straight = abs(loops.area_mm2(contour)) > 0.85 * spans.prod()
    return bool(end_to_end and straight and np.min(spans * grid.pitch_mm) < 35)


def _outer(mask: Image) -> list[Image]:
    return list(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def _rejoined(grid: HeightMap, pieces: list[Image], mask: Image, bare: Image) -> list[Image]:
    """Joins the pieces of one sole that a band of lost profiles or a dark patch has parted."""
    pieces = sorted(pieces, key=cv2.contourArea, reverse=True)
    points_mm = [grid.to_mm(piece[::3, 0]) for piece in pieces]
    whole = [is_sole_sized(points) for points in points_mm]
    for small in range(len(pieces) - 1, 0, -1):
        for large in range(small):
            if whole[small] and whole[large]:
                continue
            if not is_sole_sized(np.vstack([points_mm[small], points_mm[large]])):
                continue
            apart_mm = np.linalg.norm(points_mm[small][:, None] - points_mm[large], axis=2)
            facing = np.flatnonzero(apart_mm.min(axis=1) < min(apart_mm.min() + 4, 45))
            if not len(facing):
                continue
            ends = np.vstack([pieces[small][facing * 3], pieces[large][apart_mm[facing].argmin(axis=1) * 3]])
            bridge = cv2.fillConvexPoly(np.zeros_like(mask), cv2.convexHull(ends), 1)
            if cv2.countNonZero(bridge & bare) < 0.05 * cv2.countNonZero(bridge):
                mask = mask | bridge
                break
    return _outer(mask)


def _cut_out(height_map: HeightMap, grid: HeightMap, belt: Belt | None, contours: list[Floats], index: int) -> Part:
    contour = contours[index]
    outline_mm = loops.counter_clockwise(grid.to_mm(_tidied(contour)))
    fine = height_map.thinned(WORKING_PITCH_MM)
    cells, margin = fine.to_cells(grid.to_mm(contour)), _MARGIN_MM / fine.pitch_mm
    (left, top), (right, bottom) = (cells.min(axis=0) - margin).clip(0).astype(int), cells.max(axis=0) + margin + 1
    crop = fine.view(slice(top, int(bottom)), slice(left, int(right)))
    z_mm = without_spikes(crop.z_mm - belt.under(crop) if belt else crop.z_mm)
    if belt:
        z_mm[z_mm <= belt.clearance_mm] = np.nan
    for other in contours[:index] + contours[index + 1 :]:
        corners = np.rint(crop.to_cells(grid.to_mm(other))).astype(np.int32)
        cv2.polylines(cv2.fillPoly(z_mm, [corners], np.nan), [corners], True, np.nan, int(3 / crop.pitch_mm.min()))
    if belt:
        cut_mm = grid.to_mm(contour[((contour == 0) | (contour == np.subtract(grid.z_mm.shape[::-1], 1))).any(axis=1)])
    else:
        cut_mm = _square_ends_mm(replace(crop, z_mm=z_mm))
    return Part(outline_mm, replace(crop, z_mm=z_mm), belt, cut_mm)


def _tidied(contour: Floats) -> Floats:
    """Without the whiskers that streaks of stray light add, or the notches that dark patches leave."""
    corner = contour.min(axis=0) - 8
    columns, rows = (contour.max(axis=0) - corner + 9).astype(int)
    mask = cv2.fillPoly(np.zeros((rows, columns), np.uint8), [(contour - corner).astype(np.int32)], 1)
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9)))
    pieces = _outer(cv2.medianBlur(mask, 5))
    return max(pieces, key=cv2.contourArea)[:, 0] + corner if pieces else contour


def _square_ends_mm(crop: HeightMap) -> Floats:
    """Without a belt the scan ends where the sole does, so touching its edge proves nothing.

    But a whole sole tapers towards that edge, while a cut one is nearly as wide there as 2 mm further in.
    """
    seen, cuts = np.isfinite(crop.z_mm), [np.empty((0, 2))]
    for axis, lines in enumerate((seen.T, seen)):
        inward = min(int(np.ceil(2 / crop.pitch_mm[axis])), len(lines) - 1)
        for edge, inner in ((0, inward), (len(lines) - 1, len(lines) - 1 - inward)):
            along = np.flatnonzero(lines[edge])
            if len(along) > max(0.72 * lines[inner].sum(), 8 / crop.pitch_mm[1 - axis]):
                cuts.append(np.roll(np.column_stack([np.full(len(along), edge), along]), axis, axis=1))
    return crop.to_mm(np.vstack(cuts))
