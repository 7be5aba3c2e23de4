"""One thin writer for each brand. A module here has `NEWLINE` and `lines(name, program, robot) -> list[str]`.

No free text reaches a program: it holds numbers, and names that `check_name` has passed. Dates are fixed, so that one
plan always gives one file.
"""

import re
from importlib import import_module
from pathlib import Path

from gluepath.errors import UsageError
from gluepath.robot.program import Program
from gluepath.robot.settings import Robot

# These controllers want a program to be named as its file is.
_LONGEST_NAME = {"kuka": 24, "fanuc": 36, "yaskawa": 32}
# Their tracking needs motion instructions of its own; with plain ones the robot would not follow the belt.
_CANNOT_TRACK = ("fanuc", "yaskawa")
_KRL_WORDS = """AND ANIN ANOUT AXIS BAS BOOL BRAKE CASE CELL CHAR CIRC CONFIRM CONST CONTINUE DECL DEF DEFAULT DEFDAT
DEFFCT DO E6AXIS E6POS ELSE END ENDDAT ENDFCT ENDFOR ENDIF ENDLOOP ENDSPLINE ENDSWITCH ENDWHILE ENUM EXIT EXOR EXT
EXTFCT FALSE FOR FRAME GLOBAL GOTO HALT IF IMPORT INT INTERRUPT IS LIN LOOP MAXIMUM MINIMUM NOT OR POS PRIO PTP PUBLIC
REAL REPEAT RESUME RETURN SCIRC SEC SIGNAL SLIN SPL SPLINE SPS SPTP STRUC SWITCH THEN TO TRIGGER TRUE UNTIL WAIT WHEN
WHILE C_DIS C_ORI C_PTP C_VEL CIRC_REL LIN_REL PTP_REL"""


def check_writable(brand: str, path: Path, robot: Robot, routines: tuple[str | None, str | None] | None) -> None:
    """Raises UsageError for whatever would stop `render`. `routines` start and stop tracking, in a cell that tracks."""
    if getattr(robot, brand) is None:
        raise UsageError(f"to write {path}, the cell file needs the section robot.{brand}")
    if brand != "yaskawa" and robot.start_joints_deg is None:
        raise UsageError(f"to write {path}, the cell file needs robot.start_joints_deg")
    if routines and brand in _CANNOT_TRACK:
        raise UsageError(f"{path} cannot track a belt; for this brand, have the controller read a .csv or .json")
    if routines and not all(routines):
        raise UsageError(f"to write {path}, the cell file needs handover.start_routine and handover.stop_routine")
    called = [*(routines or ()), robot.yaskawa.start_job if robot.yaskawa and brand == "yaskawa" else None]
    if _program_name(brand, path).upper() in [name.upper() for name in called if name]:
        raise UsageError(f"{path} would replace a routine that it calls; choose another name")


def render(brand: str, path: Path, program: Program, robot: Robot) -> bytes:
    """The content for the file `path`, which gives the program its name."""
    writer = import_module(f"{__name__}.{brand}")
    lines = writer.lines(_program_name(brand, path), program, robot)
    return "".join(line + writer.NEWLINE for line in lines).encode("ascii")


def _program_name(brand: str, path: Path) -> str:
    if brand not in _LONGEST_NAME:
        # The prefix keeps clear of `main` and of every reserved word.
        return "gp_" + re.sub(r"[^A-Za-z0-9_]", "_", path.stem)[:24]
    name, longest = path.stem.upper(), _LONGEST_NAME[brand]
    if not re.fullmatch(rf"[A-Za-z][A-Za-z0-9_]{{0,{longest - 1}}}", path.stem):
        raise UsageError(
            f"{path.name!r} names the program too, so it must be a letter and then letters, digits or underscores, "
            f"{longest} at most, such as GLUE_1{path.suffix}"
        )
    if name == "MAIN" or (brand == "kuka" and name in _KRL_WORDS.split()):
        raise UsageError(f"the controller has its own use for the name {name}; choose one such as GLUE{path.suffix}")
    return name
