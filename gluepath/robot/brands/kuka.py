"""KUKA KRL, with the points inline so that no .dat file is needed. Speeds are in metres a second."""

import numpy as np

from gluepath.path import rotations
from gluepath.robot.angles import rounded
from gluepath.robot.program import Program
from gluepath.robot.settings import Robot

NEWLINE = "\r\n"


def lines(name: str, program: Program, robot: Robot) -> list[str]:
    assert robot.kuka and robot.start_joints_deg
    gun, tracking = f"$OUT[{robot.kuka.gun_output}]", program.tracking
    home = "PTP {" + ",".join(f"A{k} {angle:z.3f}" for k, angle in enumerate(robot.start_joints_deg, 1)) + "}"
    text = [
        "&ACCESS RVP",
        "&REL 1",
        f"DEF {name}()",
        "BAS(#INITMOV,0)",
        f"BAS(#TOOL,{robot.kuka.tool})",
        f"BAS(#BASE,{robot.kuka.base})",
        f"{gun}=FALSE",
        home,
        *([f"{tracking.start_routine}({tracking.count})"] if tracking else []),
        "$ADVANCE=3",
        f"$VEL.ORI1={robot.max_turn_deg_s:.1f}",
        f"$VEL.ORI2={robot.max_turn_deg_s:.1f}",
    ]
    poses = rounded(np.hstack([program.points_mm, rotations.to_angles(program.turns)]), 4)
    for (x, y, z, a, b, c), (speed_mm_s, blend_mm, switch) in zip(poses, program.moves(), strict=True):
        text.append(f"$VEL.CP={speed_mm_s / 1000:.5f}")
        if blend_mm:
            text.append(f"$APO.CDIS={blend_mm:.3f}")
        if switch is not None:
            # A plain assignment would halt the look-ahead, and with it the robot.
            text.append(f"TRIGGER WHEN DISTANCE=1 DELAY=0 DO {gun}={str(switch).upper()}")
        text.append(f"LIN {{X {x},Y {y},Z {z},A {c},B {b},C {a}}}" + " C_DIS" * bool(blend_mm))
    return [*text, f"{gun}=FALSE", *([f"{tracking.stop_routine}()"] if tracking else []), home, "END"]
