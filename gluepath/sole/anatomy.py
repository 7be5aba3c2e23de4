"""Which end of a sole is the heel, and which foot it is for."""

from dataclasses import dataclass

import numpy as np

from gluepath.arrays import Floats
from gluepath.sole.raster import long_axis
from gluepath.sole.shape import Side

_CLEAR_ARCH = 0.007  # of the length
_SLICES = np.linspace(0.025, 0.975, 39)


@dataclass(frozen=True)
class Anatomy:
    forward: Floats  # (2,): from heel to toe
    ends_differ: bool  # enough to be sure of `forward`
    arch: float  # how far the waist is pushed to the right, as a share of the length
    widths_mm: Floats  # at even steps from heel to toe

    @property
    def side(self) -> Side:
        if abs(self.arch) < _CLEAR_ARCH or not self.ends_differ:
            return "unknown"
        return "right" if self.arch > 0 else "left"


def anatomy_of(line_mm: Floats) -> Anatomy:
    """From a counter-clockwise loop, seen from the bonding side. The forefoot is the wider end; the arch is inboard."""
    forward = long_axis(line_mm[:, :2])
    right_mm, left_mm = _flanks_mm(line_mm, forward)
    widths_mm = right_mm - left_mm
    ends = [widths_mm[(low < _SLICES) & (low + 0.25 > _SLICES)].mean() for low in (0.19, 0.56)]
    if ends[0] > ends[1]:
        forward, right_mm, left_mm, widths_mm = -forward, -left_mm[::-1], -right_mm[::-1], widths_mm[::-1]
    # The arch pushes the middle of the waist outward, off the chord from heel to forefoot.
    heel, waist, forefoot = (
        (right_mm + left_mm)[np.abs(_SLICES - at) < 0.07].mean() / 2 for at in (0.125, 0.425, 0.775)
    )
    arch = (waist - np.interp(0.425, [0.125, 0.775], [heel, forefoot])) / np.ptp(line_mm[:, :2] @ forward)
    return Anatomy(forward, abs(ends[0] - ends[1]) > 0.03 * max(ends), float(arch), widths_mm)


def _flanks_mm(line_mm: Floats, forward: Floats) -> tuple[Floats, Floats]:
    """How far to the right of the axis the two flanks are, at each slice."""
    along_mm, right_mm = line_mm[:, :2] @ forward, line_mm[:, :2] @ (forward[1], -forward[0])
    order = np.roll(np.arange(len(line_mm)), -int(along_mm.argmin()))
    front = int(along_mm[order].argmax())
    at_mm = along_mm.min() + _SLICES * np.ptp(along_mm)
    right, left = (
        np.interp(at_mm, np.maximum.accumulate(along_mm[flank]), right_mm[flank])
        for flank in (order[: front + 1], order[: front - 1 : -1])
    )
    return right, left
