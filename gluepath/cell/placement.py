"""From a result in the scan's frame to one in the robot's, with a checked program for each sole."""

from dataclasses import replace

import numpy as np

from gluepath.arrays import Floats
from gluepath.cell.calibration import check_axes, scanner_axes
from gluepath.cell.config import Cell
from gluepath.errors import RefusedError, UsageError
from gluepath.path.envelope import envelope
from gluepath.result import Result, SoleResult
from gluepath.robot.checks import checked_program
from gluepath.robot.program import Tracking
from gluepath.scan.settings import ScannerSettings

COUNTS_UNKNOWN = (
    "the path is still in the scan's frame, because the hand-over needs encoder counts; "
    "give gluepath export the --encoder-count of a scan from a file, and the --stop-count of a counted hand-over"
)
TIMED = "the path is still in the scan's frame, because without an encoder nothing tells where the sole is now"


def in_robot_frame(result: Result, cell: Cell, stop_count: int | None = None) -> Result:
    """A sole that fails a check comes back refused.

    The result stays in the scan's frame if the cell is not calibrated, or if the hand-over needs an encoder count
    that is not known yet, or never will be.
    """
    if result.frame != "scanner":
        raise UsageError("the result is in the robot's frame already")
    result = replace(result, scanner=scanner_axes(cell.scanner))
    if not (cell.calibration and cell.handover):
        return result
    if result.timed:
        return replace(result, notes=(*result.notes, TIMED))
    counts = [sole.encoder_count for sole in result.soles if not sole.refusal]
    if (cell.handover.kind == "tracked" and None in counts) or (
        cell.handover.counted and None in [*counts, stop_count]
    ):
        return replace(result, notes=(*result.notes, COUNTS_UNKNOWN))
    soles = tuple(_place(sole, cell, stop_count) for sole in result.soles)
    return replace(result, soles=soles, frame="robot", calibration=cell.calibration.name)


def in_scan_frame(saved: Result, cell: Cell | None) -> Result:
    """Undo what `in_robot_frame` did. Raises UsageError if the result does not belong to this cell."""
    now = cell.calibration.name if cell and cell.calibration else None
    if saved.calibration not in (None, now):
        has = f"the cell file's is {now}" if now else "no cell file (-c) with that calibration was given"
        raise UsageError(f"the result was made under the calibration {saved.calibration}, but {has}; plan it again")
    if cell:
        axes = saved.scanner or scanner_axes(ScannerSettings())
        check_axes(axes, cell.scanner, "the result", "plan it again with this cell file")
    soles = []
    for sole in saved.soles:
        back = np.eye(4) if sole.scan_to_robot is None else np.linalg.inv(sole.scan_to_robot)
        soles.append(replace(sole, passes=tuple(stroke.moved(back) for stroke in sole.passes), scan_to_robot=None))
    notes = tuple(note for note in saved.notes if note not in (COUNTS_UNKNOWN, TIMED))
    return replace(saved, soles=tuple(soles), frame="scanner", calibration=None, notes=notes)


def _place(found: SoleResult, cell: Cell, stop_count: int | None) -> SoleResult:
    assert cell.calibration and cell.handover and cell.work_box
    if found.refusal or not found.sole:
        return found
    handover, count = cell.handover, found.encoder_count
    move = cell.calibration.scan_to_robot @ _carried(handover.travel_mm(cell.scanner, count, stop_count))
    met = move @ _carried(handover.meet_mm)
    solid = found.solid or envelope(found.sole)
    try:
        program = checked_program(
            solid, found.bond_line, found.passes, met, cell.robot, cell.nozzle, cell.work_box, cell.arm
        )
    except RefusedError as refusal:
        return replace(found, sole=None, passes=(), refusal=refusal.with_traceback(None))
    if handover.kind == "tracked" and count is not None:
        tracking = Tracking(handover.wrapped(count), handover.start_routine, handover.stop_routine)
        program = replace(program.moved(move @ np.linalg.inv(met)), tracking=tracking)
    passes = tuple(stroke.moved(move) for stroke in found.passes)
    return replace(found, passes=passes, solid=solid, scan_to_robot=move, program=program)


def _carried(along_y_mm: float) -> Floats:
    move = np.eye(4)
    move[1, 3] = along_y_mm
    return move
