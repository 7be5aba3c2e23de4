"""A checked program as the rows of numbers that a robot or PLC reads."""

from typing import NamedTuple

import numpy as np

from gluepath.robot.angles import CONVENTIONS
from gluepath.robot.program import Program

MAX_POSES = 3000


class Pose(NamedTuple):
    """The straight move that ends here. Rounded, so that every front and the log hold the same numbers."""

    x_mm: float
    y_mm: float
    z_mm: float
    # The rotation, as the cell's `csv_angles` writes it. Only a quaternion uses r4.
    r1: float
    r2: float
    r3: float
    r4: float
    speed_mm_s: float
    blend_mm: float  # 0 is an exact stop
    gun_on: int  # during the move


def poses_of(program: Program, convention: str) -> tuple[Pose, ...]:
    rotations = CONVENTIONS[convention][1](program.turns)
    columns = [
        program.points_mm.round(2),
        np.pad(rotations.round(5 if convention in ("abb", "ur") else 3), [(0, 0), (0, 4 - rotations.shape[1])]),
        program.speeds_mm_s.round(1),
        np.floor(program.blends_mm * 100 + 1e-9) / 100,  # never larger than the blend that was checked
    ]
    rows = (np.column_stack(columns) + 0.0).tolist()
    return tuple(Pose._make([*row, int(on)]) for row, on in zip(rows, program.gun_on, strict=True))
