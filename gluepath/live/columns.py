"""Puts the points of every profile on the same evenly spaced columns."""

from dataclasses import dataclass

import numpy as np

from gluepath.arrays import Bools, Floats
from gluepath.scan.grid import WORKING_PITCH_MM

_HALF_FIELD_MM = 1000.0
# Points further apart than this, in columns, have a shadow between them.
_REACH = 1.9


@dataclass(frozen=True)
class Columns:
    """Column k lies at `origin_mm + k * pitch_mm`."""

    origin_mm: float
    pitch_mm: float

    @classmethod
    def like(cls, x_mm: Floats, least_points: int) -> "Columns | None":
        """The scanner's own spacing, from the profile with the most points, so that even points need not move."""
        x_mm = np.atleast_2d(x_mm)
        x_mm = x_mm[np.isfinite(x_mm).sum(axis=1).argmax()]
        seen = np.flatnonzero(np.isfinite(x_mm))
        if len(seen) < min(least_points, max(len(x_mm) // 2, 2)):
            return None
        slope_mm, origin_mm = np.polyfit(seen - seen[len(seen) // 2], x_mm[seen].astype(float), 1)
        pitch_mm = float(np.clip(abs(slope_mm), 1e-3, 10))
        return cls(float(origin_mm), pitch_mm * max(int(WORKING_PITCH_MM / pitch_mm + 1e-3), 1))

    def fit(self, x_mm: Floats, z_mm: Floats) -> tuple[int, Floats]:
        """The first column that the profiles reach, and their heights from there on."""
        places = (x_mm - np.float32(self.origin_mm)) / np.float32(self.pitch_mm)
        in_field = np.abs(places) < _HALF_FIELD_MM / self.pitch_mm
        if x_mm.ndim == 1:
            on_column = np.flatnonzero(in_field & (np.abs(places - np.rint(places)) < 0.02 * self.pitch_mm))
            on_column = on_column[np.argsort(places[on_column])]
            columns = np.rint(places[on_column])
            if len(columns) >= max(np.ptp(places) - 1, 2) and (np.diff(columns) == 1).all():
                return int(columns[0]), z_mm.take(on_column, axis=1)
        return _interpolated(np.broadcast_to(places, z_mm.shape), z_mm, np.isfinite(z_mm) & in_field)


def _interpolated(places: Floats, z_mm: Floats, seen: Bools) -> tuple[int, Floats]:
    places, heights_mm = places[seen], z_mm[seen]
    if not len(places):
        return 0, z_mm[:, :0]
    first = int(np.rint(places.min()))
    width = int(np.rint(places.max())) - first + 1
    # The profiles are laid end to end, out of each other's reach, and treated as one line.
    line_mm = np.full(len(z_mm) * (width + 3), np.nan, np.float32)
    along = np.repeat(np.arange(len(z_mm)) * (width + 3.0) + 1 - first, seen.sum(axis=1)) + places
    if ((gaps := np.diff(along)) < 0).any():
        order = np.argsort(along, kind="stable")
        along, heights_mm = along[order], heights_mm[order]
        gaps = np.diff(along)
    line_mm[(along + 0.5).astype(np.intp).clip(0, len(line_mm) - 1)] = heights_mm
    cells = along.astype(np.intp)
    crossed = np.diff(cells) * (gaps < _REACH)
    for nth in (1, 2):
        left = np.flatnonzero(crossed >= nth)
        column, left_mm = cells[left] + nth, heights_mm[left]
        line_mm[column] = left_mm + (column - along[left]) / gaps[left] * (heights_mm[left + 1] - left_mm)
    return first, line_mm.reshape(len(z_mm), -1)[:, 1 : width + 1]
