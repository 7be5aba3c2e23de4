"""Finding the belt, or seeing that it was cut away."""

from dataclasses import dataclass

import cv2
import numpy as np

from gluepath.arrays import Bools, Floats
from gluepath.scan.heightmap import HeightMap

_ON_BELT_MM = 0.6
_SOLE_WIDTH_MM = 150


@dataclass(frozen=True)
class Belt:
    """A plane that may sag or crown along either axis of the grid."""

    grid: HeightMap  # whose cells the coefficients count in
    coefficients: Floats  # of 1, column, row, column squared, row squared
    clearance_mm: float  # anything this far above the belt is not the belt

    def z_mm(self, xy_mm: Floats) -> Floats:
        return _terms(self.grid.to_cells(xy_mm)) @ self.coefficients

    def under(self, part: HeightMap) -> Floats:
        """The belt's height in each cell of a view of the map in which it was found."""
        rows, columns = (np.arange(count, dtype=float)[:, None] for count in part.z_mm.shape)
        across, along = (self.z_mm(part.to_mm(cells)) for cells in (columns * (1, 0), rows * (0, 1)))
        z_mm: Floats = across.astype(np.float32) + (along - along[0]).astype(np.float32)[:, None]
        return z_mm


def find_belt(height_map: HeightMap) -> Belt | None:
    """The belt is the plane at the border of what was seen, unless that border may be a sole's own rim or ledge."""
    grid = height_map.thinned(float(np.clip(np.sqrt(height_map.z_mm.size * height_map.pitch_mm.prod()) / 90, 1.5, 6)))
    seen = np.isfinite(grid.z_mm)
    cells, z_mm = np.argwhere(seen)[:, ::-1].astype(float), grid.z_mm[seen].astype(float)
    if len(cells) < 30:
        return None
    outlines = cv2.findContours(seen.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    hull = cv2.convexHull(np.concatenate(outlines))
    inner = cv2.fillConvexPoly(np.zeros(seen.shape, np.uint8), hull, 1)
    border = cv2.erode(inner, np.ones((5, 5), np.uint8), borderValue=0)[seen] == 0
    fills_frame = cv2.contourArea(hull) > 0.96 * np.prod(cv2.minAreaRect(hull)[1])

    terms = _terms(cells)
    # Guide rails or gutters can hide the belt from the border; it is then the plane too wide to be part of a sole.
    candidates = []
    for among in (border, np.ones_like(border)):
        coefficients, on = _dominant_plane(terms, z_mm, among)
        if on.sum() < 20:
            continue
        above_mm = z_mm - terms @ coefficients
        wide = min(np.ptp(cells[:, axis][on]) * grid.pitch_mm[axis] for axis in (0, 1)) > _SOLE_WIDTH_MM
        lowest = np.mean(above_mm < -_ON_BELT_MM) < 0.03
        if (on[border].mean() > 0.35 and (fills_frame or (wide and lowest))) or (
            fills_frame and wide and on.mean() > 0.4
        ):
            candidates.append((on.sum(), Belt(grid, coefficients, max(1.5, 5 * float(above_mm[on].std())))))
        if on[border].mean() > 0.7:
            break
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _terms(cells: Floats) -> Floats:
    return np.concatenate([np.ones_like(cells[..., :1]), cells, cells**2], axis=-1)


def _dominant_plane(terms: Floats, z_mm: Floats, among: Bools) -> tuple[Floats, Bools]:
    """The surface through most of the cells `among`, and which of all the cells lie on it."""
    rng = np.random.default_rng(0)
    voters = rng.choice(np.flatnonzero(among), 300)
    triples = rng.choice(voters, (80, 3))
    triples = triples[np.abs(np.linalg.det(terms[triples, :3])) > 0.5]
    planes = np.linalg.solve(terms[triples, :3], z_mm[triples, None])[..., 0]
    planes = np.vstack([planes, [np.median(z_mm[voters]), 0, 0]])
    votes = (np.abs(planes @ terms[voters, :3].T - z_mm[voters]) < _ON_BELT_MM).sum(axis=1)
    coefficients = np.append(planes[votes.argmax()], [0, 0])
    for _ in range(3):
        on = np.abs(terms @ coefficients - z_mm) < _ON_BELT_MM
        kept = terms.compress(on, axis=0)
        # The penalty keeps the surface flat where too little belt is seen to tell its sag.
        normal = kept.T @ kept + np.diag([1e-9, 1e-9, 1e-9, 1e5, 1e5])
        coefficients = np.linalg.solve(normal, kept.T @ z_mm[on])
    return coefficients, on
