"""Heights on a regular grid that knows where it lies in the scan."""

from dataclasses import dataclass

import cv2
import numpy as np

from gluepath.arrays import Floats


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

    def to_mm(self, cells: Floats) -> Floats:
        """(..., 2) column, row to x, y."""
        return self.origin_mm + cells @ self.steps_mm

    def to_cells(self, xy_mm: Floats) -> Floats:
        """(..., 2) x, y to column, row."""
        return (xy_mm - self.origin_mm) @ np.linalg.inv(self.steps_mm)

    def view(self, rows: slice, columns: slice) -> "HeightMap":
        """A part of the map, or every nth cell of it, without a copy."""
        (row, _, row_step), (column, _, column_step) = map(slice.indices, (rows, columns), self.z_mm.shape)
        origin_mm = self.to_mm(np.array([column, row], float))
        return HeightMap(self.z_mm[rows, columns], origin_mm, self.steps_mm * [[column_step], [row_step]])

    def sample(self, xy_mm: Floats) -> Floats:
        """Heights at (N, 2) or (N, M, 2) places, with N and M below 32,767. NaN where the nearest cell is unseen."""
        cells = self.to_cells(xy_mm).astype(np.float32).reshape(len(xy_mm), -1, 2)
        linear, nearest = (
            cv2.remap(self.z_mm, cells, np.empty(0), how, borderMode=cv2.BORDER_CONSTANT, borderValue=np.nan)
            for how in (cv2.INTER_LINEAR, cv2.INTER_NEAREST)
        )
        return np.where(np.isnan(linear), nearest, linear).reshape(xy_mm.shape[:-1])
