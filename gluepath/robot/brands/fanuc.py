"""FANUC teach-pendant text. Speeds are whole numbers, and a blend is a CNT value, not a length."""

import numpy as np

from gluepath.path import rotations
from gluepath.robot.angles import rounded
from gluepath.robot.program import Program
from gluepath.robot.settings import Robot

NEWLINE = "\r\n"
_HEADER = """/PROG  {name}
/ATTR
OWNER\t\t= MNEDITOR;
COMMENT\t\t= "gluepath";
PROG_SIZE\t= 0;
CREATE\t\t= DATE 25-01-01  TIME 00:00:00;
MODIFIED\t= DATE 25-01-01  TIME 00:00:00;
FILE_NAME\t= ;
VERSION\t\t= 0;
LINE_COUNT\t= {count};
MEMORY_SIZE\t= 0;
PROTECT\t\t= READ_WRITE;
TCD:  STACK_SIZE\t= 0,
      TASK_PRIORITY\t= 50,
      TIME_SLICE\t= 0,
      BUSY_LAMP_OFF\t= 0,
      ABORT_REQUEST\t= 0,
      PAUSE_REQUEST\t= 0;
DEFAULT_GROUP\t= 1,*,*,*,*;
CONTROL_CODE\t= 00000000 00000000;
/MN"""


def lines(name: str, program: Program, robot: Robot) -> list[str]:
    assert robot.fanuc and robot.start_joints_deg
    fanuc, poses = robot.fanuc, rounded(np.hstack([program.points_mm, rotations.to_angles(program.turns)]), 3)
    gun, frames = f"DO[{fanuc.gun_output}]", f"\tUF : {fanuc.frame}, UT : {fanuc.tool},\t"
    home = "J P[1] 20% FINE   "
    body = [f"  {gun}=OFF", f"  UFRAME_NUM={fanuc.frame}", f"  UTOOL_NUM={fanuc.tool}", home]
    joints = [f"\tJ{k}={angle:z10.3f} deg" for k, angle in enumerate(robot.start_joints_deg, 1)]
    points = ["P[1]{", "   GP1:", frames, ",".join(joints[:3]) + ",", ",".join(joints[3:]), "};"]
    for k, ((x, y, z, w, p, r), (speed_mm_s, blend_mm, switch)) in enumerate(
        zip(poses, program.moves(), strict=True), 2
    ):
        # An output on a line of its own would switch as soon as the look-ahead reached it.
        output = "" if switch is None else f" DB    1.0mm,{gun}={'ON' if switch else 'OFF'}"
        body.append(f"L P[{k}] {round(speed_mm_s)}mm/sec {f'CNT{fanuc.cnt}' if blend_mm else 'FINE'}{output}   ")
        points += [
            f"P[{k}]{{",
            "   GP1:",
            f"{frames}\tCONFIG : '{fanuc.config}',",
            f"\tX ={x:>10}  mm,\tY ={y:>10}  mm,\tZ ={z:>10}  mm,",
            f"\tW ={w:>10} deg,\tP ={p:>10} deg,\tR ={r:>10} deg",
            "};",
        ]
    body += [f"  {gun}=OFF", home]
    header = _HEADER.format(name=name, count=len(body)).split("\n")
    return [*header, *(f"{k:4}:{line} ;" for k, line in enumerate(body, 1)), "/POS", *points, "/END"]
