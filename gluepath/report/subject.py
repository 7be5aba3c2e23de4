"""What there is to show of each sole, however far its planning got, and the colours that all pictures share."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from gluepath.arrays import Floats, Ints
from gluepath.result import Pass, Result, SoleResult
from gluepath.scan.heightmap import HeightMap

Colour: TypeAlias = tuple[int, int, int]  # red, green, blue

BACKGROUND: Colour = (15, 19, 26)
RULE: Colour = (48, 57, 71)
TEXT: Colour = (232, 237, 243)
FAINT: Colour = (146, 158, 175)
BOND_LINE: Colour = (255, 72, 160)
NOZZLE: Colour = (255, 255, 255)
START: Colour = (74, 222, 128)
REFUSED: Colour = (255, 92, 82)
_PASSES: tuple[Colour, ...] = ((255, 196, 46), (64, 224, 255), (190, 150, 255), (255, 140, 70))


def pass_colour(place: int) -> Colour:
    return _PASSES[place % len(_PASSES)]


@dataclass(frozen=True)
class Subject:
    entry: SoleResult
    title: str
    heights: HeightMap | None  # as scanned, or failing that `surface`
    surface: HeightMap | None  # the sole alone and filtered, or failing that `heights`
    line_mm: Floats  # (N, 3): the bond line; for a refused sole the line that was not trusted, or nothing
    extent_mm: Floats  # (M, 2): a loop round what is worth showing; empty if nothing is known

    @property
    def line_name(self) -> str:
        return "line found, not trusted" if self.entry.refusal else "bond line"

    @property
    def line_colour(self) -> Colour:
        return REFUSED if self.entry.refusal else BOND_LINE

    @property
    def heel_mm(self) -> Floats | None:
        return self.line_mm[0, :2] if self.entry.sole else None

    @property
    def trouble_mm(self) -> Floats:
        """(1, 3) where the refusal points to, or (0, 3)."""
        at_mm = self.entry.refusal.at_mm if self.entry.refusal else None
        xy_mm = np.array([at_mm] if at_mm else [], float).reshape(-1, 2)
        if len(self.line_mm) == 0:
            return draped(xy_mm, self.surface)
        return np.column_stack([xy_mm, self.line_mm[nearest(self.line_mm[:, :2], xy_mm), 2]])

    @property
    def summary(self) -> str:
        entry = self.entry
        if entry.refusal:
            return f"{entry.reason} ({entry.code})"
        side = "side unknown" if entry.side == "unknown" else entry.side
        length = f", {entry.length_mm:.1f} mm long" if entry.length_mm else ""
        return f"{side}{length}, {sum(len(stroke.tips_mm) for stroke in entry.passes)} waypoints"


def subjects(result: Result) -> list[Subject]:
    found = []
    for number, entry in enumerate(result.soles or (SoleResult(),), 1):
        sole, trace = entry.sole, entry.trace
        surface = sole.surface if sole else trace.surface
        heights, surface = result.height_map or surface, surface or result.height_map
        line_mm = sole.bond_line_mm if sole else trace.line_mm
        line_mm = np.empty((0, 3)) if line_mm is None else line_mm
        line_mm = draped(line_mm, surface) if line_mm.shape[1] == 2 else line_mm
        line_mm = line_mm[np.isfinite(line_mm).all(axis=1)]
        extent_mm = sole.outline_mm if sole else trace.outline_mm
        title = "Scan" if extent_mm is None else f"Sole {number}"
        if extent_mm is None or len(extent_mm) == 0:
            extent_mm = corners_mm(heights) if heights else line_mm[:, :2]
        found.append(Subject(entry, title, heights, surface, line_mm, extent_mm))
    return found


def corners_mm(heights: HeightMap) -> Floats:
    rows, columns = heights.z_mm.shape
    return heights.to_mm(np.array([[0, 0], [columns, 0], [columns, rows], [0, rows]]) - 0.5)


def draped(xy_mm: Floats, heights: HeightMap | None) -> Floats:
    """(N, 3): a line laid on the surface, bridging what was not seen."""
    z_mm = np.zeros(len(xy_mm))
    if heights and len(xy_mm):
        cells = np.clip(np.nan_to_num(heights.to_cells(xy_mm)).round(), 0, np.array(heights.z_mm.shape[::-1]) - 1)
        under = heights.z_mm[cells[:, 1].astype(int), cells[:, 0].astype(int)]
        seen = np.flatnonzero(np.isfinite(under))
        if len(seen):
            z_mm = np.interp(np.arange(len(under)), seen, under[seen])
        elif np.isfinite(heights.z_mm).any():
            z_mm += np.nanmedian(heights.z_mm)
    return np.column_stack([xy_mm, z_mm])


def nearest(line: Floats, points: Floats) -> Ints:
    """For each point, the index of the closest point of the line."""
    return np.array([np.argmin(np.linalg.norm(line - point, axis=1)) for point in points], int)


def stroke_mm(stroke: Pass) -> Floats:
    """The targets in the order travelled, back to the first if the pass is closed."""
    return np.concatenate([stroke.targets_mm, stroke.targets_mm[: int(stroke.closed)]])
