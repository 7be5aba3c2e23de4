"""Whether the nozzle clears the sole. Every approximation here makes the nozzle or the sole larger, never smaller."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gluepath.arrays import Floats
from gluepath.errors import RefusedError
from gluepath.path import rotations
from gluepath.path.envelope import UNSEEN_MM, nearest_cells, pooled
from gluepath.path.placing import distances_mm, read_at
from gluepath.robot.settings import Nozzle
from gluepath.scan.heightmap import HeightMap

_STEP_MM, _STEP_DEG = 2.0, 3.0
_BLOCK = 4  # cells, for the first rough look
_BATCH_CELLS = 1_000_000


def along_moves(points_mm: Floats, turns: Floats, step_mm: float, step_deg: float) -> tuple[Floats, Floats]:
    """The poses that straight moves pass through, at most a step apart."""
    steps = np.maximum(np.diff(distances_mm(points_mm)) / step_mm, rotations.steps_deg(turns) / step_deg)
    ends, index = np.append(0, np.cumsum(np.floor(steps) + 1)), np.arange(len(points_mm), dtype=float)
    places = np.interp(np.arange(ends[-1] + 1), ends, index)
    return read_at(points_mm, index, places), rotations.between(turns, places)


def check_clearance(tips_mm: Floats, nozzle_turns: Floats, blend_mm: float, sole: HeightMap, nozzle: Nozzle) -> None:
    """In the scan's frame. The nozzle is a chain of balls and each cell of the sole is a solid column."""
    tips, turns = along_moves(tips_mm, nozzle_turns, _STEP_MM, _STEP_DEG)
    rough = pooled(sole, _BLOCK, _BLOCK)
    rough_mm = np.fmax(rough.z_mm, UNSEEN_MM)
    cell_mm = max(np.hypot(*(sole.steps_mm[0] + side * sole.steps_mm[1])) for side in (1, -1)) / 2
    cells_per_mm = np.hypot(*sole.cells_per_mm).max()
    back_mm, ball_mm = np.array(_balls(nozzle)).T
    # A blend cuts a right angle by about a third of its radius, and a ball sweeps on between two steps.
    steps_mm = _STEP_MM + back_mm * np.radians(_STEP_DEG)
    radii_mm = np.hypot(ball_mm + nozzle.clearance_mm + blend_mm / 3, steps_mm / 2)
    # Most of a nozzle never comes down to the top of the sole.
    low = (tips[:, 2] - back_mm[:, None] * turns[:, 2, 2]).min(axis=1) - radii_mm < rough_mm.max()
    paths = (tips.T - back_mm[low, None, None] * turns[:, :, 2].T).mT
    for centres, cells, radius_mm in zip(paths, nearest_cells(rough, paths), radii_mm[low], strict=True):
        reach = int((radius_mm + cell_mm) * cells_per_mm) + 1
        highest_mm = cv2.dilate(rough_mm, np.ones((2 * (reach // _BLOCK) + 3,) * 2, np.uint8))
        near = centres[centres[:, 2] - radius_mm < highest_mm[cells[:, 1], cells[:, 0]]]
        batch = _BATCH_CELLS // (2 * reach + 1) ** 2 + 1
        for first in range(0, len(near), batch):
            _check_balls(near[first : first + batch], radius_mm, sole, reach, cell_mm)


def _balls(nozzle: Nozzle) -> list[tuple[float, float]]:
    """How far behind the tip each ball is, and its radius. Each holds one slice of the cone."""
    slope = float(np.tan(np.radians(nozzle.half_angle_deg)))
    balls, begin = [], 0.0
    while begin < nozzle.length_mm:
        end = min(begin + max(0.7 * (nozzle.tip_radius_mm + slope * begin), 2), nozzle.length_mm)
        balls.append(((begin + end) / 2, float(np.hypot(nozzle.tip_radius_mm + slope * end, (end - begin) / 2))))
        begin = end
    return balls


def _check_balls(centres: Floats, radius_mm: float, sole: HeightMap, reach: int, cell_mm: float) -> None:
    cells, width = nearest_cells(sole, centres), 2 * reach + 1
    padded = cv2.copyMakeBorder(sole.z_mm, reach, reach, reach, reach, cv2.BORDER_CONSTANT, value=(UNSEEN_MM,))
    windows = sliding_window_view(padded, (width, width))[cells[:, 1], cells[:, 0]]
    high = np.flatnonzero(windows > (centres[:, 2, None, None] - radius_mm).astype(np.float32))
    ball, row, column = np.unravel_index(high, windows.shape)
    places_mm = sole.to_mm(cells[ball] + np.column_stack([column, row]) - float(reach))
    beside_mm = np.maximum(np.hypot(*(places_mm - centres[ball, :2]).T) - cell_mm, 0)
    gaps_mm = np.hypot(beside_mm, np.maximum(centres[ball, 2] - windows.ravel()[high], 0))
    if len(gaps_mm) and gaps_mm.min() < radius_mm:
        x, y = places_mm[gaps_mm.argmin()].tolist()
        raise RefusedError(
            "nozzle_collision",
            "the nozzle would come too near the sole; remove whatever stands up there, "
            "or change the recipe's standoff_mm, inset_mm or max_tilt_deg",
            (x, y),
        )
