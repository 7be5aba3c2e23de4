"""Each brand's way of writing a rotation, and the tool frame that the integrator taught."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from gluepath.arrays import Floats
from gluepath.path import rotations

if TYPE_CHECKING:
    from gluepath.robot.settings import Robot

# For CSV files: the columns, and their values along a path of (N, 3, 3) rotations.
CONVENTIONS: dict[str, tuple[str, Callable[[Floats], Floats]]] = {
    "gluepath": ("A,B,C", rotations.to_running_angles),
    "kuka": ("KUKA_A,KUKA_B,KUKA_C", lambda turns: rotations.to_running_angles(turns)[:, ::-1]),
    "abb": ("ABB_Q1,ABB_Q2,ABB_Q3,ABB_Q4", rotations.to_quaternions),
    "fanuc": ("FANUC_W,FANUC_P,FANUC_R", rotations.to_running_angles),
    "ur": ("UR_RX,UR_RY,UR_RZ", rotations.to_vectors),
    "yaskawa": ("YASKAWA_RX,YASKAWA_RY,YASKAWA_RZ", rotations.to_running_angles),
}


def tool_poses(tips_mm: Floats, nozzle_turns: Floats, robot: "Robot") -> tuple[Floats, Floats]:
    """The positions and rotations of the taught tool frame that put the nozzle at these poses."""
    return tips_mm + robot.tool_point_mm * nozzle_turns[:, :, 2], nozzle_turns @ _tool_in_nozzle(robot)


def nozzle_poses(points_mm: Floats, turns: Floats, robot: "Robot") -> tuple[Floats, Floats]:
    """The inverse of `tool_poses`."""
    nozzle_turns = turns @ _tool_in_nozzle(robot).mT
    return points_mm - robot.tool_point_mm * nozzle_turns[:, :, 2], nozzle_turns


@lru_cache(maxsize=8)
def _tool_in_nozzle(robot: "Robot") -> Floats:
    return rotations.from_angles(np.array([[0, -90 * (robot.nozzle_axis == "x"), robot.heading_deg]]))


def rounded(values: Floats, decimals: int) -> list[list[str]]:
    """(N, K) numbers as text, with a decimal point in any locale and no minus zero."""
    text = f"{{:z.{decimals}f}}".format
    return [list(map(text, row)) for row in values.tolist()]
