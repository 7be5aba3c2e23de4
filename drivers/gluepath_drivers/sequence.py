"""Puts profiles in the order in which they were measured, each once."""

from dataclasses import replace

import numpy as np

from gluepath_drivers.health import Health
from gluepath_drivers.profiles import Profiles, merged, wrapped

# How many later profiles may overtake one before it is given up as lost.
WINDOW = 32


class Sequencer:
    """The frame numbers that come out never wrap and never fall; a hole in them is a loss."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._next: int | None = None
        self._offset = 0  # from the scanner's numbers to ours
        self._early: dict[int, Profiles] = {}
        self._stale_run = 0

    def add(self, batch: Profiles) -> list[Profiles]:
        if self._next is None:
            self._next = int(batch.frame[0]) % 2**32
        ahead = wrapped(batch.frame + self._offset - self._next)
        if not self._early and np.array_equal(ahead, np.arange(len(batch))):
            self._stale_run = 0
            return [self._release(batch, self._next)]
        return merged(ready for row in range(len(batch)) for ready in self._add_one(batch[row : row + 1]))

    def flush(self) -> list[Profiles]:
        """Stop waiting for missing profiles."""
        return merged([self._release(self._early.pop(frame), frame) for frame in sorted(self._early)])

    def _add_one(self, profile: Profiles) -> list[Profiles]:
        assert self._next is not None
        frame = self._next + wrapped(int(profile.frame[0]) + self._offset - self._next)
        if frame < self._next or frame in self._early:
            self._stale_run += 1
            if self._stale_run <= WINDOW:
                self._health.repeated += 1
                return []
            # So many old numbers in a row are a counter that began again. Those dropped meanwhile leave a hole.
            ready = self.flush()
            self._health.repeated -= WINDOW
            self._health.restarts += 1
            self._offset += self._next + WINDOW - frame
            self._stale_run = 0
            return [*ready, self._release(profile, self._next + WINDOW)]
        self._stale_run = 0
        self._health.reordered += bool(self._early) and frame < max(self._early)
        self._early[frame] = profile
        ready = []
        while self._early and ((first := min(self._early)) == self._next or len(self._early) > WINDOW):
            ready.append(self._release(self._early.pop(first), first))
        return ready

    def _release(self, batch: Profiles, first_frame: int) -> Profiles:
        assert self._next is not None
        self._health.lost += first_frame - self._next
        self._health.profiles += len(batch)
        self._next = first_frame + len(batch)
        return replace(batch, frame=np.arange(first_frame, self._next, dtype=np.int64))
