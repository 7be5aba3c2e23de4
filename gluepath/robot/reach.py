"""Whether an arm can run a program from its start pose without changing its configuration."""

import numpy as np
from py_opw_kinematics import KinematicModel
from py_opw_kinematics import Robot as Kinematics
from scipy.spatial.transform import RigidTransform

from gluepath.arrays import Bools, Floats
from gluepath.errors import RefusedError
from gluepath.path import rotations
from gluepath.robot.clearance import along_moves
from gluepath.robot.settings import Arm, Six

_STEP_MM, _STEP_DEG = 5.0, 3.0
_FLIP_DEG = 30.0  # a joint that turns this far in one step is swinging through a singularity
_STRAIGHT_WRIST_DEG = 5.0


def start_pose(arm: Arm, start_deg: Six) -> Floats:
    """(4, 4) the tool frame at the start, in the frame of the program."""
    flange = _kinematics(arm).forward(start_deg).as_matrix()
    return np.linalg.inv(rotations.rigid_move(arm.frame_in_base)) @ flange @ rotations.rigid_move(arm.tool_in_flange)


def check_reach(points_mm: Floats, turns: Floats, arm: Arm, start_deg: Six) -> None:
    """The tool's poses, the first of which is `start_pose`, and all that lies between them."""
    points_mm, turns = along_moves(points_mm, turns, _STEP_MM, _STEP_DEG)
    tools = np.tile(np.eye(4), (len(turns), 1, 1))
    tools[:, :3, :3], tools[:, :3, 3] = turns, points_mm
    flanges = rotations.rigid_move(arm.frame_in_base) @ tools @ np.linalg.inv(rotations.rigid_move(arm.tool_in_flange))
    found = _kinematics(arm).reach(RigidTransform(flanges, normalize=False))
    # On straight moves a controller keeps to the solution that it started in.
    branch = np.nan_to_num(abs((found.joints[0] - start_deg + 180) % 360 - 180).max(axis=1), nan=360).argmin()

    def refuse(bad: Bools, code: str, what: str, remedy: str) -> None:
        if bad.any():
            x, y, z = points_mm[bad.argmax()]
            raise RefusedError(code, f"{what} at x {x:.0f}, y {y:.0f}, z {z:.0f}; {remedy}")

    joints = found.joints[:, branch]
    refuse(np.isnan(joints).any(axis=1), "out_of_reach", "the arm cannot reach the pose", "stop the sole nearer to it")
    joints = np.unwrap(np.vstack([start_deg, joints]), period=360, axis=0)
    swings = abs(np.diff(joints, axis=0)).max(axis=1) > _FLIP_DEG
    straight = found.wrist[:, branch] < np.sin(np.radians(_STRAIGHT_WRIST_DEG))
    remedy = "change the start pose, robot.heading_deg or the recipe's max_tilt_deg"
    refuse(swings | straight, "configuration_flip", "the arm would flip through a singularity", remedy)
    for joint, beyond in enumerate(((joints[1:] < arm.lowest_deg) | (joints[1:] > arm.highest_deg)).T, 1):
        refuse(beyond, "joint_limit", f"joint {joint} would pass its limit", remedy)


def _kinematics(arm: Arm) -> Kinematics:
    lengths_mm = arm.a1_mm, arm.a2_mm, arm.b_mm, arm.c1_mm, arm.c2_mm, arm.c3_mm, arm.c4_mm
    return Kinematics(KinematicModel(*lengths_mm, arm.offsets_deg, arm.flipped), degrees=True)
