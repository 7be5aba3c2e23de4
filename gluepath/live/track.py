"""The stretch of belt that has just passed the laser, from which height maps are made."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TypeAlias

import cv2
import numpy as np

from gluepath.arrays import Bools, Floats, Ints
from gluepath.live.columns import Columns
from gluepath.live.travel import MAX_STEP_MM, Odometer, Placed
from gluepath.scan.heightmap import HeightMap
from gluepath.scan.settings import ScannerSettings
from gluepath_drivers.profiles import Profiles

Span: TypeAlias = tuple[float, float]
EVERYWHERE = (-1e9, 1e9)


@dataclass(frozen=True)
class _Rows:
    marks: Floats  # (N, 4): travel, lost, jumps, encoder count
    z_mm: Floats
    # Either the points' own x, until the columns are known, or the first column.
    place: Floats | int


@dataclass(frozen=True)
class Breaks:
    """The (N, 2) stretches of travel over which profiles were lost, and over which the count jumped."""

    lost_mm: Floats
    jumped_mm: Floats


class Track:
    """Places are the scanner's x and the belt's travel. Only `height_map` mirrors them."""

    def __init__(self, settings: ScannerSettings) -> None:
        self.odometer = Odometer(settings)
        self.cells = 0
        self._settings = settings
        self._columns: Columns | None = None
        self._rows: deque[_Rows] = deque()

    def add(self, batch: Profiles) -> Placed | None:
        """Returns the profiles that were new, with z up."""
        direction = self.odometer.direction
        placed = self.odometer.place(batch)
        if self.odometer.direction != direction:
            self._rows.clear()
            self.cells = 0
        if not placed:
            return None
        if self._settings.z_down:
            placed = replace(placed, profiles=replace(placed.profiles, z_mm=-placed.profiles.z_mm))
        x_mm, z_mm, counts = placed.profiles.x_mm, placed.profiles.z_mm, placed.profiles.encoder
        marks = np.column_stack(
            [placed.travel_mm, placed.lost, placed.jumps, placed.lost if counts is None else counts]
        )
        self._columns = self._columns or Columns.like(x_mm, least_points=64)
        self._rows.append(self._on_columns(_Rows(marks.astype(float), z_mm, x_mm)))
        self.cells += self._rows[-1].z_mm.size
        return placed

    def forget(self, before_mm: float) -> None:
        while len(self._rows) > 1 and self._rows[1].marks[0, 0] < before_mm:
            self.cells -= self._rows.popleft().z_mm.size

    def breaks(self) -> Breaks:
        marks = np.concatenate([np.empty((0, 4)), *(rows.marks for rows in self._rows)])
        stretches_mm = np.column_stack([marks[:-1, 0], marks[1:, 0]])
        lost, jumped = np.diff(marks[:, 1:3], axis=0).T > 0
        return Breaks(stretches_mm[lost], stretches_mm[jumped])

    def height_map(
        self, along_mm: Span = EVERYWHERE, across_mm: Span = EVERYWHERE, blanks: Iterable[tuple[Span, Span]] = ()
    ) -> tuple[HeightMap, int | None] | None:
        """What was seen there, less the `blanks` (along, across), and the encoder count at its y = 0."""
        chunks = [rows for rows in self._rows if rows.marks[-1, 0] >= along_mm[0] and rows.marks[0, 0] <= along_mm[1]]
        for rows in sorted(chunks, key=lambda rows: -np.isfinite(rows.z_mm).mean()) if not self._columns else ():
            self._columns = self._columns or Columns.like(np.asarray(rows.place), least_points=2)
        if not chunks or not (columns := self._columns):
            return None
        marks = np.concatenate([rows.marks for rows in chunks])
        left, z_mm = _stacked([self._on_columns(rows) for rows in chunks], columns, across_mm)
        inside = slice(*np.searchsorted(marks[:, 0], along_mm))
        marks, z_mm = marks[inside], z_mm[inside]
        if len(marks) < 2 or not z_mm.size:
            return None
        z_mm, row_pitch_mm = _evenly_spaced(z_mm, marks[:, 0], np.diff(marks[:, 1]) > 0)
        origin_mm = np.array([columns.origin_mm + left * columns.pitch_mm, marks[0, 0]])
        grid = HeightMap(z_mm, origin_mm, np.diag([columns.pitch_mm, row_pitch_mm]))
        for (first_mm, last_mm), (left_mm, right_mm) in blanks:
            corners = np.ceil((np.array([[left_mm, first_mm], [right_mm, last_mm]]) - origin_mm) / grid.pitch_mm)
            (start, top), (stop, bottom) = corners.clip(0).astype(int)
            z_mm[top:bottom, start:stop] = np.nan
        return self._in_scanner_frame(grid, marks[[0, -1], 3])

    def _in_scanner_frame(self, grid: HeightMap, end_counts: Floats) -> tuple[HeightMap, int | None] | None:
        x_sign, y_sign = -1 if self._settings.mirror_x else 1, self._settings.travel_sign * self.odometer.direction
        grid = grid.view(slice(None, None, y_sign), slice(None, None, x_sign))
        grid = HeightMap(np.ascontiguousarray(grid.z_mm), grid.origin_mm * (x_sign, 0), np.abs(grid.steps_mm))
        # Without the border in which nothing was seen, so that a sole that leaves the field touches the map's edge.
        left, top, width, height = cv2.boundingRect(np.isfinite(grid.z_mm).view(np.uint8))
        count = int(end_counts[::y_sign][0]) if self.odometer.by_encoder else None
        return (grid.view(slice(top, top + height), slice(left, left + width)), count) if width else None

    def _on_columns(self, rows: _Rows) -> _Rows:
        if isinstance(rows.place, int) or not self._columns:
            return rows
        first, z_mm = self._columns.fit(rows.place, rows.z_mm)
        return _Rows(rows.marks, z_mm, first)


def _stacked(chunks: list[_Rows], columns: Columns, across_mm: Span) -> tuple[int, Floats]:
    """The first column, and the heights of all the chunks in one array."""
    reach = [(int(rows.place), int(rows.place) + rows.z_mm.shape[1]) for rows in chunks]
    left, right = (round((x_mm - columns.origin_mm) / columns.pitch_mm) for x_mm in across_mm)
    left, right = max(left, min(reach)[0]), min(right, max(stop for _, stop in reach))
    z_mm = np.full((sum(len(rows.z_mm) for rows in chunks), max(right - left, 0)), np.nan, np.float32)
    top = 0
    for rows, (first, stop) in zip(chunks, reach, strict=True):
        if (start := max(first, left)) < (stop := min(stop, right)):
            z_mm[top : top + len(rows.z_mm), start - left : stop - left] = rows.z_mm[:, start - first : stop - first]
        top += len(rows.z_mm)
    return left, z_mm


def _evenly_spaced(z_mm: Floats, travel_mm: Floats, lost_between: Bools) -> tuple[Floats, float]:
    """Rows at one pitch from the first profile to the last. Lost profiles become NaN rows."""
    steps_mm, length_mm = np.diff(travel_mm), travel_mm[-1] - travel_mm[0]
    intervals = max(round(length_mm / _usual_step_mm(steps_mm)), 1)
    pitch_mm = float(length_mm / intervals)
    places = np.interp(travel_mm[0] + pitch_mm * np.arange(intervals + 1), travel_mm, np.arange(len(travel_mm)))
    before: Ints = np.minimum(places.astype(np.intp), len(steps_mm) - 1)
    share = places - before
    off_pitches = np.minimum(share, 1 - share) * steps_mm[before] / pitch_mm
    if len(places) == len(z_mm) and np.abs(places - np.arange(len(places))).max() < 0.05:
        return z_mm, pitch_mm

    even_mm = z_mm[before + (share > 0.5)]
    in_hole = (lost_between & (steps_mm > 1.5 * pitch_mm))[before]
    even_mm[in_hole & (off_pitches > 0.5)] = np.nan
    rows = np.flatnonzero(~in_hole & (off_pitches > 0.05))
    between_mm = z_mm[before[rows]]
    between_mm += (z_mm[before[rows] + 1] - between_mm) * share[rows, None].astype(np.float32)
    # Beside an unseen point the nearest profile stands, so that shadows do not grow.
    even_mm[rows] = np.where(np.isnan(between_mm), even_mm[rows], between_mm)
    return even_mm, pitch_mm


def _usual_step_mm(steps_mm: Floats) -> float:
    """The step at which most of the length was scanned, free of the encoder's rounding."""
    steps_mm = np.sort(np.minimum(steps_mm, MAX_STEP_MM))
    median_mm = steps_mm[np.searchsorted(np.cumsum(steps_mm), steps_mm.sum() / 2)]
    return float(steps_mm[np.abs(steps_mm / median_mm - 1) < 0.4].mean())
