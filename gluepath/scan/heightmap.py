"""Heights on a regular grid that knows where it lies in the scan."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np

from gluepath.arrays import Floats, Image


@dataclass(frozen=True)
class HeightMap:
    """The centre of cell (row, column) is at `origin_mm + [column, row] @ steps_mm`.

    The grid follows the scanner's profiles, so in a scan that was turned it is not parallel to x and y.
    """

    z_mm: Floats  # (rows, columns) float32; NaN where nothing was seen
    origin_mm: Floats  # (2,)
    steps_mm: Floats  # (2, 2): the x, y step to the next column, then to the next row

    @property
    def pitch_mm(self) -> Floats:
        """Distance between columns, then between rows."""
        return np.hypot(self.steps_mm[:, 0], self.steps_mm[:, 1])

    @cached_property
    def cells_per_mm(self) -> Floats:
        """The inverse of `steps_mm`, written out because LAPACK's set-up costs more than a small map's arithmetic."""
        (a, b), (c, d) = self.steps_mm.tolist()
        inverse: Floats = np.array([[d, -b], [-c, a]]) / (a * d - b * c)
        return inverse

    def to_mm(self, cells: Floats) -> Floats:
        """(..., 2) column, row to x, y."""
        return self.origin_mm + cells @ self.steps_mm

    def to_cells(self, xy_mm: Floats) -> Floats:
        """(..., 2) x, y to column, row."""
        return (xy_mm - self.origin_mm) @ self.cells_per_mm

    def to_points(self) -> Floats:
        """(rows, columns, 3) float32 x, y, z, with NaN where nothing was seen."""
        cells = np.indices(self.z_mm.shape[::-1]).T
        points = np.dstack([self.to_mm(cells.astype(float)), self.z_mm]).astype(np.float32)
        points[np.isnan(self.z_mm)] = np.nan
        return points

    def view(self, rows: slice, columns: slice) -> "HeightMap":
        """A part of the map, or every nth cell of it, without a copy."""
        (row, _, row_step), (column, _, column_step) = map(slice.indices, (rows, columns), self.z_mm.shape)
        origin_mm = self.to_mm(np.array([column, row], float))
        return HeightMap(self.z_mm[rows, columns], origin_mm, self.steps_mm * [[column_step], [row_step]])

    def thinned(self, pitch_mm: float) -> "HeightMap":
        """Every nth cell, with the largest n that keeps within `pitch_mm`."""
        column_step, row_step = np.maximum(pitch_mm / self.pitch_mm + 1e-3, 1).astype(int)
        return self.view(slice(None, None, row_step), slice(None, None, column_step))

    def sample(self, xy_mm: Floats) -> Floats:
        """Heights at (N, 2) or (N, M, 2) places, with N and M below 32,767. NaN where the nearest cell is unseen."""
        cells = self.to_cells(xy_mm).reshape(len(xy_mm), -1, 2)
        columns, rows = cells[..., 0].astype(np.float32), cells[..., 1].astype(np.float32)
        return _blend(partial(cv2.remap, self.z_mm, columns, rows), "interpolation").reshape(xy_mm.shape[:-1])

    def sample_lines(self, starts_mm: Floats, directions: Floats, distances_mm: Floats) -> Floats:
        """(N, M) heights, read as by `sample` at M distances along each of N lines in plan."""
        starts = self.to_cells(starts_mm).astype(np.float32)
        steps = (directions @ self.cells_per_mm).astype(np.float32)
        columns, rows = (starts[:, [axis]] + steps[:, [axis]] * distances_mm.astype(np.float32) for axis in (0, 1))
        return _blend(partial(cv2.remap, self.z_mm, columns, rows), "interpolation")

    def regrid(self, origin_mm: Floats, steps_mm: Floats, shape: tuple[int, int]) -> "HeightMap":
        """The same surface, read as by `sample` on another grid."""
        to_cells = np.column_stack([(steps_mm @ self.cells_per_mm).T, self.to_cells(origin_mm)])
        z_mm = _blend(partial(cv2.warpAffine, self.z_mm, to_cells, shape[::-1]), "flags", cv2.WARP_INVERSE_MAP)
        return HeightMap(z_mm, origin_mm, steps_mm)


def _blend(read: Callable[..., Image], keyword: str, flags: int = 0) -> Floats:
    """Interpolate linearly, but beside an unseen cell take the nearest, so that gaps do not grow."""
    linear, nearest = (
        read(**{keyword: how | flags}, borderMode=cv2.BORDER_CONSTANT, borderValue=np.nan)
        for how in (cv2.INTER_LINEAR, cv2.INTER_NEAREST)
    )
    np.copyto(linear, nearest, where=np.isnan(linear))
    return linear
