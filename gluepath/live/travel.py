"""Where on the belt each profile was taken."""

from dataclasses import dataclass

import numpy as np

from gluepath.arrays import Floats, Ints
from gluepath.errors import UsageError
from gluepath.scan.settings import ScannerSettings
from gluepath_drivers.profiles import Profiles, wrapped

# A longer step from one frame to the next is a counter that jumped, or a belt too fast to see a rim on.
MAX_STEP_MM = 3.0
# Profiles that lie closer together than this add nothing.
MIN_STEP_MM = 0.15


@dataclass(frozen=True)
class Placed:
    """Profiles of belt that had not been seen before."""

    profiles: Profiles
    travel_mm: Floats  # (N,): always rises
    # Running counts, so that a difference tells what happened between two profiles.
    lost: Ints
    jumps: Ints


def check_scale(settings: ScannerSettings) -> None:
    if settings.mm_per_tick is None and settings.belt_speed_mm_s is None:
        raise UsageError(
            "profiles cannot be placed along the belt: give a cell file (-c) that sets scanner.mm_per_tick, "
            "or scanner.belt_speed_mm_s if there is no encoder"
        )


class Odometer:
    """Follows the belt through stops, roll-back and counter wrap, whichever way the encoder counts."""

    def __init__(self, settings: ScannerSettings) -> None:
        check_scale(settings)
        self._settings = settings
        self.by_encoder = False
        self.direction = 1  # -1 once the count has proved to fall as the belt advances
        self.furthest_mm = 0.0
        self._last: tuple[float, int] | None = None  # reading and frame
        self._at_mm = 0.0  # in the counting direction
        self._last_slot = -1
        self._lost = self._jumps = 0

    def place(self, batch: Profiles) -> Placed | None:
        readings, mm_per_unit = self._readings(batch)
        last_reading, last_frame = self._last or (readings[0], batch.frame[0] - 1)
        self._last = readings[-1], batch.frame[-1]
        steps, frames = np.diff(readings, prepend=last_reading), np.diff(batch.frame, prepend=last_frame)
        steps_mm = (wrapped(steps, batch.encoder_span) if self.by_encoder else steps) * mm_per_unit
        jumped = ~(np.abs(steps_mm) <= MAX_STEP_MM * frames)
        at_mm = self._at_mm + np.cumsum(np.where(jumped, self.direction * MAX_STEP_MM, steps_mm))
        lost, jumps = self._lost + np.cumsum(frames - 1), self._jumps + np.cumsum(jumped)
        self._at_mm, self._lost, self._jumps = at_mm[-1], lost[-1], jumps[-1]

        # Forward is the side of the starting point on which the belt has gone further.
        if -self.direction * at_mm[-1] > max(self.furthest_mm, (self.direction * at_mm).max()) + 1:
            self.direction, self._last_slot = -self.direction, -1
        travel_mm = self.direction * at_mm
        self.furthest_mm = max(self.furthest_mm, travel_mm.max())
        slots = np.maximum.accumulate(np.r_[self._last_slot, np.floor(travel_mm / MIN_STEP_MM + 1e-6)])
        self._last_slot, new = slots[-1], np.diff(slots) > 0
        if not new.any():
            return None
        return Placed(batch if new.all() else batch[new], travel_mm[new], lost[new], jumps[new])

    def _readings(self, batch: Profiles) -> tuple[Floats | Ints, float]:
        mm_per_tick, speed_mm_s = self._settings.mm_per_tick, self._settings.belt_speed_mm_s
        if mm_per_tick and batch.encoder is not None:
            self.by_encoder = True
            return batch.encoder, mm_per_tick
        if speed_mm_s and batch.time_s is not None:
            return batch.time_s, speed_mm_s
        if mm_per_tick:
            raise UsageError("this scanner has no encoder: set scanner.belt_speed_mm_s in the cell file")
        raise UsageError("this scanner sends no time: set scanner.mm_per_tick, or add ?rate_hz= to a Keyence URL")
