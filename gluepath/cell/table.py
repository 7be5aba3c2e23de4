"""A sole's waypoints as CSV."""

from typing import TYPE_CHECKING

from gluepath.path import rotations
from gluepath.result import SoleResult
from gluepath.robot.angles import CONVENTIONS, rounded, tool_poses

if TYPE_CHECKING:
    from gluepath.cell.config import Cell


def to_csv(sole: SoleResult, cell: "Cell | None") -> bytes:
    """X, Y, Z and the angles. More columns follow only where those alone would mislead."""
    convention = cell.csv_angles if cell else "gluepath"
    angle_columns, to_numbers = CONVENTIONS[convention]
    several = len(sole.passes) > 1 or not sole.passes[0].closed
    tracking = sole.program.tracking if sole.program else None
    lines = [f"X,Y,Z,{angle_columns}" + ",Pass,Closed" * several + ",EncoderCount" * bool(tracking)]
    for number, stroke in enumerate(sole.passes, 1):
        points, turns = stroke.tips_mm, rotations.from_angles(stroke.angles_deg)
        if cell and cell.calibration:
            points, turns = tool_poses(points, turns, cell.robot)
        more = [str(number), str(int(stroke.closed))] * several + ([str(tracking.count)] if tracking else [])
        angles = rounded(to_numbers(turns), 6 if convention in ("abb", "ur") else 4)
        lines += [",".join(xyz + abc + more) for xyz, abc in zip(rounded(points, 4), angles, strict=True)]
    return "".join(f"{line}\n" for line in lines).encode()
