"""Follows the things on the belt from profile to profile, on a coarse grid."""

from dataclasses import dataclass, field
from math import inf

import numpy as np

from gluepath.arrays import Bools, Floats
from gluepath.live.belt_line import BeltLine
from gluepath.live.track import Span

CELL_MM = 2.0
RAISED_MM = 2.0
_CELLS = 1000
# A shape carries on for this many rows where nothing is seen, which is further than a rim is ever bridged, and for
# two where the belt is. Lost profiles are no rows, so they never part a shape.
_UNSEEN_ROWS = 14
_BELT_COST = 5


@dataclass(eq=False)
class Shape:
    """Something raised. Its spans are of what was seen; `patches` (along, across) also cover its shadows."""

    along_mm: Span = (inf, -inf)
    across_mm: Span = (inf, -inf)
    area_mm2: float = 0.0
    patches: list[tuple[Span, Span]] = field(default_factory=list)
    under_laser: bool = True
    passed_over: bool = False  # one of its ends was never seen, or it has been dealt with
    cut_out: bool = False

    @property
    def is_large(self) -> bool:
        """Large enough to be at least the rim of a sole."""
        box_mm2 = (self.along_mm[1] - self.along_mm[0]) * (self.across_mm[1] - self.across_mm[0])
        return bool(self.area_mm2 >= 300 and box_mm2 >= 1200)

    def extend(self, along_mm: Span, across_mm: Span, area_mm2: float) -> None:
        self.along_mm = min(self.along_mm[0], along_mm[0]), max(self.along_mm[1], along_mm[1])
        self.across_mm = min(self.across_mm[0], across_mm[0]), max(self.across_mm[1], across_mm[1])
        self.area_mm2 += area_mm2


class ShapeFinder:
    """Give it a profile about every CELL_MM. `shapes` gains what appears; crumbs leave it when they have passed."""

    def __init__(self) -> None:
        self.shapes: list[Shape] = []
        self._belt = BeltLine()
        self._left_mm: float | None = None
        self._life = np.zeros(_CELLS, int)
        self._owners: list[Shape | None] = [None] * _CELLS
        self._rows = 0

    @property
    def settled(self) -> bool:
        """Until then a shape may turn out to be a piece of a sole that was under the laser at the start."""
        return self._belt.sure

    def add(self, travel_mm: float, x_mm: Floats, z_mm: Floats) -> None:
        settled = self.settled
        if misjudged := self._belt.follow(x_mm, z_mm) and not settled:
            for shape in self.shapes:
                shape.passed_over = True
        self._rows += 1
        midway = misjudged or self._rows <= 3
        seen = np.isfinite(z_mm)
        solid, belt = self._cells(x_mm[seen], z_mm[seen])
        self._life = np.where(solid, _UNSEEN_ROWS, np.maximum(self._life - np.where(belt, _BELT_COST, 1), 0))
        edges = np.flatnonzero(np.diff(self._life > 0, prepend=False, append=False)).reshape(-1, 2).tolist()

        before, self._owners = self._owners, [None] * _CELLS
        heirs: dict[Shape, Shape] = {}
        for start, stop in edges:
            touched = dict.fromkeys(_heir(shape, heirs) for shape in before[max(start - 1, 0) : stop + 1] if shape)
            shape = self._united(list(touched), heirs) if touched else self._begun(midway)
            self._owners[start:stop] = [shape] * (stop - start)
            along_mm = travel_mm - CELL_MM / 2, travel_mm + CELL_MM
            shape.patches.append((along_mm, self._across_mm(start, stop)))
            if len(cells := start + np.flatnonzero(solid[start:stop])):
                shape.extend((travel_mm, travel_mm), self._across_mm(cells[0], cells[-1] + 1), len(cells) * CELL_MM**2)
        if heirs:
            self._owners = [shape and _heir(shape, heirs) for shape in self._owners]
        present = set(self._owners)
        for shape in self.shapes:
            shape.under_laser = shape in present
        self.shapes = [shape for shape in self.shapes if shape not in heirs and (shape.under_laser or shape.is_large)]

    def _cells(self, x_mm: Floats, z_mm: Floats) -> tuple[Bools, Bools]:
        """Which cells hold something raised, and which hold belt."""
        if self._left_mm is None and len(x_mm):
            self._left_mm = float(np.median(x_mm)) - _CELLS * CELL_MM / 2
        cells = ((x_mm - (self._left_mm or 0)) / CELL_MM).clip(0, _CELLS - 1).astype(np.intp)
        heights_mm = self._belt.heights_mm(x_mm, z_mm)
        raised = np.bincount(cells[heights_mm > RAISED_MM], minlength=_CELLS)
        level = np.bincount(cells[np.abs(heights_mm) <= RAISED_MM], minlength=_CELLS)
        # On an invisible belt a lone point is stray light.
        return (raised > level) & (3 * raised >= (raised + level).max()), level > 0

    def _across_mm(self, start: int, stop: int) -> Span:
        left_mm = self._left_mm or 0.0
        return left_mm + start * CELL_MM, left_mm + stop * CELL_MM

    def _begun(self, midway: bool) -> Shape:
        self.shapes.append(Shape(passed_over=midway))
        return self.shapes[-1]

    def _united(self, shapes: list[Shape], heirs: dict[Shape, Shape]) -> Shape:
        heir, *others = sorted(shapes, key=lambda shape: -shape.area_mm2)
        for other in others:
            heir.extend(other.along_mm, other.across_mm, other.area_mm2)
            heir.patches += other.patches
            heir.passed_over |= other.passed_over and other.area_mm2 > 20
            heirs[other] = heir
        return heir


def _heir(shape: Shape, heirs: dict[Shape, Shape]) -> Shape:
    while shape in heirs:
        shape = heirs[shape]
    return shape
