"""Tells the belt from what lies on it, one profile at a time."""

import numpy as np

from gluepath.arrays import Floats

_ON_LINE_MM = 1.0
_MAX_SLOPE = 0.35
_SAMPLES = 96
_PAIRS = np.random.default_rng(0).random((2, 40))
# The belt is taken to be invisible, being too dark or out of range, after this many profiles with next to no points.
_BLANK_PROFILES = 12
# Per profile. What was once learnt fades, so that a changed belt is learnt again within a few metres.
_FADE = 0.9995
# At the start the line may be the bed of a sole. It is not once it is all there is to see and wider than a sole, or
# has held for more profiles than a sole is long.
_SURE_WIDTH_MM = 140
_SURE_PROFILES = 210


class BeltLine:
    """The belt is the straight line that has explained the most of a profile, with the least lying below it."""

    def __init__(self) -> None:
        self._line: tuple[float, float] | None = None  # z at x = 0, and slope; None while the belt is invisible
        self._support = 0.0  # the largest share of a profile that it has explained
        self._blank_run = self._age = 0
        self.sure = False

    def heights_mm(self, x_mm: Floats, z_mm: Floats) -> Floats:
        """How far above the belt the points are."""
        return z_mm - (self._line[0] + self._line[1] * x_mm) if self._line else np.full_like(z_mm, np.inf)

    def follow(self, x_mm: Floats, z_mm: Floats) -> bool:
        """Learn from a whole profile. Returns whether the belt turned out to be somewhere else."""
        every = slice(None, None, max(len(z_mm) // _SAMPLES, 1))
        seen = np.isfinite(z_mm[every])
        x_mm, z_mm = x_mm[every][seen].astype(float), z_mm[every][seen].astype(float)
        if len(z_mm) <= 0.05 * len(seen):
            self._blank_run += 1
            if not self._line or self._blank_run >= _BLANK_PROFILES:
                changed = bool(self._line)
                self._line, self._support, self.sure = None, 0.95, True
                return changed
            return False
        self._blank_run = 0

        heights_mm = self.heights_mm(x_mm, z_mm)
        on_line = np.abs(heights_mm) < _ON_LINE_MM
        support = float(_votes(heights_mm)) / len(seen)
        if self._line and on_line.sum() > 0.1 * len(seen):
            self._line = self._line[0] + float(heights_mm[on_line].mean()), self._line[1]
        self._support = max(self._support * _FADE, support)
        self._age += 1
        self.sure |= self._age > _SURE_PROFILES
        if on_line.mean() > 0.9:
            self.sure |= bool(support > 0.85 or np.ptp(x_mm[on_line]) > _SURE_WIDTH_MM)
            return False
        line, votes = _best_line(x_mm, z_mm)
        if votes / len(seen) <= max(support, 0.9 * self._support):
            return False
        self._line, self._support = line, max(self._support, votes / len(seen))
        return bool(np.abs(self.heights_mm(x_mm, z_mm) - heights_mm).mean() > 2 * _ON_LINE_MM)


def _votes(heights_mm: Floats) -> Floats:
    votes: Floats = (heights_mm < _ON_LINE_MM).sum(axis=-1) - 2.0 * (heights_mm < -_ON_LINE_MM).sum(axis=-1)
    return votes


def _best_line(x_mm: Floats, z_mm: Floats) -> tuple[tuple[float, float], float]:
    first, second = (_PAIRS * len(x_mm)).astype(int)
    first[0], second[0] = 0, -1
    run_mm = x_mm[second] - x_mm[first]
    slopes = ((z_mm[second] - z_mm[first]) * run_mm / (run_mm**2 + 1e-9)).clip(-_MAX_SLOPE, _MAX_SLOPE)
    offsets_mm = z_mm[first] - slopes * x_mm[first]
    votes = _votes(z_mm - offsets_mm[:, None] - slopes[:, None] * x_mm)
    best = votes.argmax()
    return (float(offsets_mm[best]), float(slopes[best])), float(votes[best])
