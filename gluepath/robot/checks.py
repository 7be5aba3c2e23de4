"""The checks that every program passes before a robot may see it."""

from dataclasses import replace

import cv2
import numpy as np

from gluepath.arrays import Floats
from gluepath.errors import RefusedError
from gluepath.path.rotations import moved
from gluepath.result import Pass
from gluepath.robot.angles import nozzle_poses
from gluepath.robot.clearance import check_clearance
from gluepath.robot.program import Program, build_program
from gluepath.robot.settings import Arm, Nozzle, Robot, WorkBox
from gluepath.scan.heightmap import HeightMap

_PIXEL_MM = 0.5


def checked_program(
    solid: HeightMap,
    bond_line_mm: Floats,
    passes: tuple[Pass, ...],
    scan_to_robot: Floats,
    robot: Robot,
    nozzle: Nozzle,
    box: WorkBox,
    arm: Arm | None,
) -> Program:
    """From an envelope, bond line and passes in the scan's frame to a program in the robot's. Raises RefusedError."""
    program = build_program(passes, float(np.nanmax(solid.z_mm)), robot).moved(scan_to_robot)
    _check_box(np.vstack([program.points_mm, nozzle_poses(program.points_mm, program.turns, robot)[0]]), box)
    points, turns = program.points_mm, program.turns
    start_deg = arm and (arm.start_joints_deg or robot.start_joints_deg)
    if arm and start_deg:
        from gluepath.robot.reach import check_reach, start_pose

        # Only with an arm is it known where the move to the first pose comes from.
        start = start_pose(arm, start_deg)[None]
        points, turns = np.vstack([start[:, :3, 3], points]), np.vstack([start[:, :3, :3], turns])
        check_reach(points, turns, arm, start_deg)
    back = np.linalg.inv(scan_to_robot)
    tips, nozzle_turns = nozzle_poses(moved(points, back), back[:3, :3] @ turns, robot)
    check_clearance(tips, nozzle_turns, float(program.blends_mm.max()), solid, nozzle)
    return replace(program, covered_share=_covered_share(bond_line_mm, passes))


def _check_box(points: Floats, box: WorkBox) -> None:
    """A box is convex, so the moves between poses inside it stay inside."""
    for axis, (low, high), values in zip("xyz", (box.x_mm, box.y_mm, box.z_mm), points.T, strict=True):
        worst = values[np.argmax(np.maximum(low - values, values - high))]
        if not low <= worst <= high:
            raise RefusedError(
                "outside_work_box",
                f"the nozzle would go to {axis} {worst:.1f}, outside the work box ({low:g} to {high:g}); "
                "move the sole, or check the calibration and the hand-over",
            )


def _covered_share(bond_line_mm: Floats, passes: tuple[Pass, ...]) -> float:
    """Of the area inside the bond line, seen from above."""
    corner = bond_line_mm[:, :2].min(axis=0)
    bond, *strokes = (
        np.rint((line[:, :2] - corner) / _PIXEL_MM).astype(np.int32)
        for line in (bond_line_mm, *(stroke.targets_mm for stroke in passes))
    )
    dry = cv2.fillPoly(np.zeros(bond.max(axis=0)[::-1] + 1, np.uint8), [bond], (1,))
    bed = cv2.countNonZero(dry)
    for stroke, pixels in zip(passes, strokes, strict=True):
        # OpenCV draws a line one pixel wider than asked.
        cv2.polylines(dry, [pixels], stroke.closed, (0,), max(round(stroke.band_mm / _PIXEL_MM) - 1, 1))
    return 1 - cv2.countNonZero(dry) / bed
