"""Cuts each sole out of the endless stream, and holds no more of the stream than that takes."""

from dataclasses import dataclass

import numpy as np

from gluepath.errors import RefusedError
from gluepath.live.shapes import CELL_MM, Shape, ShapeFinder
from gluepath.live.track import Breaks, Span, Track
from gluepath.live.travel import MAX_STEP_MM
from gluepath.scan.grid import MAX_PITCH_MM
from gluepath.scan.heightmap import HeightMap
from gluepath.scan.settings import ScannerSettings
from gluepath_drivers.profiles import Profiles

MARGIN_MM = 12.0
MAX_LENGTH_MM = 1000.0
# Less than the planner bridges: a lost band cuts the rim twice, and hides the bed and both walls with it.
MAX_GAP_MM = 10.0
# At a sole's leading and trailing end the rim runs along the profiles, so a short gap can hide all of it.
END_MM = 12.0
MAX_END_GAP_MM = 3.0


@dataclass(frozen=True)
class Cutout:
    """Something that has passed the laser. x and z are the scanner's; y runs along the belt, from 0."""

    height_map: HeightMap | None  # None only with a refusal
    encoder_count: int | None  # at y = 0; None if the rows were placed by time
    refusal: RefusedError | None  # why it must not be planned


class Cutter:
    """With `together`, soles that lie abreast come as one cutout, once the last of them has passed."""

    def __init__(self, settings: ScannerSettings, together: bool = False, forgetful: bool = True) -> None:
        self.track = Track(settings)
        self._together = together
        self._forgetful = forgetful
        self._finder = ShapeFinder()
        self._direction = 1
        self._last_cell = -1.0
        self._at_mm = 0.0

    @property
    def under_laser(self) -> list[Shape]:
        return [shape for shape in self._finder.shapes if shape.under_laser and shape.is_large]

    @property
    def partial(self) -> list[Shape]:
        """What could not be cut out, as far as it is remembered."""
        return [shape for shape in self._finder.shapes if shape.is_large and shape.passed_over and not shape.cut_out]

    def add(self, batch: Profiles) -> list[Cutout]:
        """The cutouts that these profiles complete."""
        placed = self.track.add(batch)
        if self.track.odometer.direction != self._direction:
            self._direction, self._finder, self._last_cell = self.track.odometer.direction, ShapeFinder(), -1
        if not placed:
            return []
        cutouts = []
        cells = placed.travel_mm // CELL_MM
        x_mm, z_mm = np.broadcast_to(placed.profiles.x_mm, placed.profiles.z_mm.shape), placed.profiles.z_mm
        for row in np.flatnonzero(np.diff(cells, prepend=self._last_cell)):
            self._at_mm = float(placed.travel_mm[row])
            self._finder.add(self._at_mm, x_mm[row], z_mm[row])
            cutouts += self._too_long()
            if self._finder.settled:
                cutouts += self._passed(self._at_mm - MARGIN_MM)
        self._last_cell = cells[-1]
        if self._forgetful:
            self._forget()
        return cutouts

    def finish(self) -> list[Cutout]:
        """When no more profiles will come: whatever has passed whole, however little belt followed it."""
        for shape in self._finder.shapes:
            shape.under_laser &= shape.along_mm[1] > self._at_mm - 2 * CELL_MM
            shape.passed_over |= shape.under_laser
        return self._passed(np.inf)

    def _passed(self, before_mm: float) -> list[Cutout]:
        cutouts = []
        waiting = [shape for shape in self._finder.shapes if shape.is_large and not shape.passed_over]
        for first in sorted(waiting, key=lambda shape: shape.along_mm[1]):
            abreast = [shape for shape in waiting if shape.along_mm[0] <= first.along_mm[1] and not shape.passed_over]
            group = abreast if self._together else [first]
            if not first.passed_over and all(not one.under_laser and one.along_mm[1] <= before_mm for one in group):
                cutouts.append(self._cut(group))
        return cutouts

    def _cut(self, group: list[Shape]) -> Cutout:
        whole = Shape()
        for shape in group:
            shape.passed_over = shape.cut_out = True
            whole.extend(shape.along_mm, shape.across_mm, shape.area_mm2)
        along_mm, across_mm = ((low - MARGIN_MM, high + MARGIN_MM) for low, high in (whole.along_mm, whole.across_mm))
        others = [shape for shape in self._finder.shapes if shape.is_large and shape not in group]
        blanks = [patch for shape in others for patch in shape.patches if _overlap(patch, (along_mm, across_mm))]
        height_map, count = self.track.height_map(along_mm, across_mm, blanks) or (None, None)
        breaks = self.track.breaks()
        refusals = [jump_refusal(breaks, along_mm), *(_gap_refusal(breaks, shape.along_mm) for shape in group)]
        return Cutout(height_map, count, next(filter(None, refusals), None) or _pitch_refusal(height_map))

    def _too_long(self) -> list[Cutout]:
        cutouts = []
        for shape in self._finder.shapes:
            if shape.under_laser and not shape.passed_over and self._at_mm - shape.along_mm[0] > MAX_LENGTH_MM:
                shape.passed_over = True
                along_mm = shape.along_mm[0], self._at_mm
                breaks = self.track.breaks()
                reason = f"the belt has not been clear for {MAX_LENGTH_MM:.0f} mm: lay the soles at least 30 mm apart"
                refusal = jump_refusal(breaks, along_mm) or _gap_refusal(breaks, along_mm)
                if shape.is_large:
                    cutouts.append(Cutout(None, None, refusal or RefusedError("touching", reason)))
        return cutouts

    def _forget(self) -> None:
        starts_mm = [shape.along_mm[0] for shape in self._finder.shapes if not shape.passed_over]
        needed_mm = min([self._at_mm, *starts_mm]) - MARGIN_MM
        self.track.forget(needed_mm)
        for shape in self._finder.shapes:
            if shape.passed_over:
                shape.patches = [patch for patch in shape.patches if patch[0][1] > needed_mm]
        self._finder.shapes = [shape for shape in self._finder.shapes if shape.patches or shape.under_laser]


def _overlap(box: tuple[Span, Span], other: tuple[Span, Span]) -> bool:
    return all(
        low < other_high and other_low < high for (low, high), (other_low, other_high) in zip(box, other, strict=True)
    )


def jump_refusal(breaks: Breaks, along_mm: Span) -> RefusedError | None:
    if not ((breaks.jumped_mm[:, 1] > along_mm[0]) & (breaks.jumped_mm[:, 0] < along_mm[1])).any():
        return None
    return RefusedError(
        "position_lost",
        f"the belt seemed to move more than {MAX_STEP_MM:.0f} mm from one profile to the next: "
        "check the encoder and scanner.mm_per_tick, or slow the belt",
    )


def _gap_refusal(breaks: Breaks, along_mm: Span) -> RefusedError | None:
    (starts_mm, ends_mm), (first_mm, last_mm) = breaks.lost_mm.T, along_mm
    gaps_mm = (ends_mm - starts_mm) * ((ends_mm > first_mm - 2 * CELL_MM) & (starts_mm < last_mm + 2 * CELL_MM))
    at_end = (starts_mm < first_mm + END_MM) | (ends_mm > last_mm - END_MM)
    # A gap runs from one profile that arrived to the next, so it is a step longer than what was lost.
    too_long = gaps_mm > np.where(at_end, MAX_END_GAP_MM, MAX_GAP_MM + MAX_PITCH_MM)
    if not too_long.any():
        return None
    reason = f"profiles were lost over {gaps_mm[too_long].max():.0f} mm of the sole: check the link, and scan it again"
    return RefusedError("profiles_lost", reason)


def _pitch_refusal(height_map: HeightMap | None) -> RefusedError | None:
    if height_map and height_map.pitch_mm.max() <= MAX_PITCH_MM:
        return None
    reason = f"a rim needs points at most {MAX_PITCH_MM} mm apart: slow the belt, or raise the profile rate"
    return RefusedError("too_coarse", reason)
