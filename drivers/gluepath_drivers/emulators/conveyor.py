"""A belt that carries the same scans past the laser again and again."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from gluepath_drivers.profiles import COUNTER_SPAN, Array, Profiles

GAP_MM = 40.0


@dataclass(frozen=True)
class Lap:
    """One turn of the belt, as R rows of W evenly spaced points."""

    x_mm: Array  # (W,)
    z_mm: Array  # (R, W) float32; NaN is no return
    steps_mm: Array  # (R,): from each row to the next
    middles: Sequence[int]  # the row in the middle of each scan, where the faults that spoil a sole strike


@dataclass(frozen=True)
class Shots:
    """Profiles that are due, still as row numbers, so that an emulator need encode each row only once."""

    rows: Array
    frame: Array
    encoder: Array
    time_s: Array
    at_middle: Array


class Conveyor:
    """It runs only while its scanner does, and the scanner takes one profile per row."""

    def __init__(self, lap: Lap, speed_mm_s: float, mm_per_tick: float, faults: Collection[str] = ()) -> None:
        self.lap = lap
        self.faults = frozenset(faults)
        self._mm_per_tick = mm_per_tick
        self._rows = np.arange(len(lap.z_mm))
        if "jerk" in faults:
            for middle in sorted(lap.middles, reverse=True):
                hesitation = middle + np.r_[np.repeat(np.arange(-8, 0), 2), [0] * 40, -np.arange(12), np.arange(-12, 0)]
                self._rows = np.r_[self._rows[: middle - 8], hesitation, self._rows[middle:]]
        self._y_mm = np.r_[0, np.cumsum(lap.steps_mm)]
        self._times_s = np.r_[0, np.cumsum(lap.steps_mm[self._rows])] / speed_mm_s
        self._middles = np.array([np.argmax(self._rows == middle) for middle in lap.middles])
        self._sent = np.ones(len(lap.z_mm), bool)
        if "gap" in faults:
            self._sent = np.abs(self._y_mm[:-1, None] - self._y_mm[list(lap.middles)]).min(axis=1) > GAP_MM / 2
        self._first_frame = self._first_tick = 0
        if "wrap" in faults:
            self._first_frame = COUNTER_SPAN - int(self._middles[0])
            self._first_tick = COUNTER_SPAN - round(self._y_mm[lap.middles[0]] / mm_per_tick)
        self._taken = 0
        self._started_at = 0.0

    def resume(self) -> None:
        self._started_at = time.monotonic() - float(self._time_s(np.array(self._taken)))

    def take(self, most: int = 128) -> Shots:
        """The profiles whose time has come."""
        shots = np.arange(self._taken, self._taken + most)
        shots = shots[self._time_s(shots) <= time.monotonic() - self._started_at]
        self._taken += len(shots)
        shots = shots[self._sent[self._rows[shots % len(self._rows)]]]
        laps, places = np.divmod(shots, len(self._rows))
        rows = self._rows[places]
        ticks = np.rint((laps * self._y_mm[-1] + self._y_mm[rows]) / self._mm_per_tick).astype(np.int64)
        at_middle = (places[:, None] == self._middles).any(axis=1)
        return Shots(rows, self._first_frame + shots, self._first_tick + ticks, self._time_s(shots), at_middle)

    def profiles(self) -> list[Profiles]:
        """The profiles whose time has come, without a wire format in between."""
        shots = self.take()
        x_mm, z_mm = self.lap.x_mm.astype(np.float32), self.lap.z_mm[shots.rows]
        return [Profiles(x_mm, z_mm, shots.frame, shots.encoder, shots.time_s)] if len(z_mm) else []

    def _time_s(self, shots: Array) -> Array:
        laps, places = np.divmod(shots, len(self._rows))
        time_s: Array = laps * self._times_s[-1] + self._times_s[places]
        return time_s
