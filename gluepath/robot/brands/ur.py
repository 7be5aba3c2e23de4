"""URScript, in metres and radians, in the robot's base frame."""

import math

import numpy as np

from gluepath.path import rotations
from gluepath.robot.angles import rounded
from gluepath.robot.program import Program
from gluepath.robot.settings import Robot

NEWLINE = "\n"


def lines(name: str, program: Program, robot: Robot) -> list[str]:
    assert robot.ur and robot.start_joints_deg
    ur, tracking = robot.ur, program.tracking
    gun = f"set_standard_digital_out({ur.gun_output},{{}})".format
    tcp = ",".join(f"{value:z.7f}" for value in (*(mm / 1000 for mm in ur.tcp_mm), *ur.tcp_rad))
    home = f"movej([{','.join(f'{math.radians(angle):z.6f}' for angle in robot.start_joints_deg)}],a=1.0,v=0.5)"
    body = [gun(False), f"set_tcp(p[{tcp}])", home]
    if tracking:
        body.append(f"{tracking.start_routine}({tracking.count})")
    poses = rounded(np.hstack([program.points_mm / 1000, rotations.to_vectors(program.turns)]), 7)
    for pose, (speed_mm_s, blend_mm, switch) in zip(poses, program.moves(), strict=True):
        motion = f"a={robot.acceleration_mm_s2 / 1000:.3f},v={speed_mm_s / 1000:.5f},r={blend_mm / 1000:.6f}"
        body.append(f"movel(p[{','.join(pose)}],{motion})")
        if switch is not None:
            body.append(gun(switch))
    body += [gun(False), *([f"{tracking.stop_routine}()"] if tracking else []), home]
    return [f"def {name}():", *(f"  {line}" for line in body), "end", *[f"{name}()"] * ur.for_polyscope]
