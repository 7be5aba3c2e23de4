"""A Yaskawa INFORM relative job. Its start pose is a job of the integrator's, because joints are stored in pulses."""

from gluepath.path import rotations
from gluepath.robot.angles import rounded
from gluepath.robot.program import Program
from gluepath.robot.settings import Robot

NEWLINE = "\r\n"


def lines(name: str, program: Program, robot: Robot) -> list[str]:
    assert robot.yaskawa
    yaskawa = robot.yaskawa
    gun, home = f"DOUT OT#({yaskawa.gun_output})", f"CALL JOB:{yaskawa.start_job}"
    poses = zip(rounded(program.points_mm, 3), rounded(rotations.to_angles(program.turns), 4), strict=True)
    text = [
        "/JOB",
        f"//NAME {name}",
        "//POS",
        f"///NPOS {len(program.points_mm)},0,0,0,0,0",
        f"///USER {yaskawa.frame}",
        f"///TOOL {yaskawa.tool}",
        "///POSTYPE USER",
        "///RECTAN",
        f"///RCONF {','.join(map(str, yaskawa.config))}",
        *(f"C{k:05}={','.join(xyz + angles)}" for k, (xyz, angles) in enumerate(poses)),
        "//INST",
        "///DATE 2025/01/01 00:00",
        "///ATTR SC,RW,RJ",
        f"////FRAME USER {yaskawa.frame}",
        "///GROUP1 RB1",
        "NOP",
        f"{gun} OFF",
        home,
    ]
    pending = None
    for k, (speed_mm_s, blend_mm, switch) in enumerate(program.moves()):
        # NWAIT runs the next line as the move begins, so a switch goes with the move that leaves its point.
        text.append(f"MOVL C{k:05} V={speed_mm_s:.1f}" + " PL=0" * (not blend_mm) + " NWAIT" * (pending is not None))
        if pending is not None:
            text.append(f"{gun} {'ON' if pending else 'OFF'}")
        pending = switch
    return [*text, f"{gun} OFF", home, "END"]
