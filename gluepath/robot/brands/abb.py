"""ABB RAPID: a module with one routine, NAME_run."""

from gluepath.path import rotations
from gluepath.robot.angles import rounded
from gluepath.robot.program import Program
from gluepath.robot.settings import Robot

NEWLINE = "\r\n"
_NO_EXTERNAL_AXES = "[9E9,9E9,9E9,9E9,9E9,9E9]"


def lines(name: str, program: Program, robot: Robot) -> list[str]:
    assert robot.abb and robot.start_joints_deg
    abb, tracking = robot.abb, program.tracking
    joints = ",".join(f"{angle:z.3f}" for angle in robot.start_joints_deg)
    data = [f"LOCAL CONST jointtarget gpStart:=[[{joints}],{_NO_EXTERNAL_AXES}];"]
    home = f"MoveAbsJ gpStart,{_speed(robot.travel_speed_mm_s, robot)},fine,{abb.tool};"
    off = f"SetDO {abb.gun_output},0;"
    body = [off, home, *([f"{tracking.start_routine} {tracking.count};"] if tracking else []), "ConfL\\Off;"]
    poses = zip(rounded(program.points_mm, 4), rounded(rotations.to_quaternions(program.turns), 7), strict=True)
    for k, ((xyz, wxyz), (speed_mm_s, blend_mm, switch)) in enumerate(zip(poses, program.moves(), strict=True), 1):
        target = f"[{','.join(xyz)}],[{','.join(wxyz)}],[0,0,0,0],{_NO_EXTERNAL_AXES}"
        data.append(f"LOCAL CONST robtarget gp{k}:=[{target}];")
        move = f"gp{k},{_speed(speed_mm_s, robot)},{_zone(blend_mm)},{abb.tool}\\WObj:={abb.work_object}"
        body.append(f"MoveL {move};" if switch is None else f"MoveLDO {move},{abb.gun_output},{int(switch)};")
    body += [off, "ConfL\\On;", *([f"{tracking.stop_routine};"] if tracking else []), home]
    module = [*data, f"PROC {name}_run()", *(f"  {line}" for line in body), "ENDPROC"]
    return [f"MODULE {name}", *(f"  {line}" for line in module), "ENDMODULE"]


def _speed(speed_mm_s: float, robot: Robot) -> str:
    return f"[{speed_mm_s:.2f},{robot.max_turn_deg_s:.1f},5000,1000]"


def _zone(blend_mm: float) -> str:
    """Turning blends over the same stretch as travel, or over 5 degrees where the tool point stands still."""
    size = f"{blend_mm:.3f}"
    return f"[FALSE,{size},{size},{size},5,{size},5]" if blend_mm else "fine"
