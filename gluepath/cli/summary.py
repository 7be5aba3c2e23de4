"""What `run` prints about a scan: JSON on stdout, and words for people on stderr."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from gluepath.errors import GluepathError

if TYPE_CHECKING:
    from gluepath.result import Result, SoleResult

# That of `gluepath.result`, which `run --server` must not import: it would wait for NumPy.
FORMAT = 1


def print_result(result: "Result", as_json: bool, progress: str) -> None:
    print_lines(result.to_json() if as_json else None, messages(result), progress)


def print_lines(content: object, lines: list[str], progress: str) -> None:
    if content:
        print(json.dumps(content, separators=(",", ":")), flush=True)
    for line in lines:
        print(f"{progress}{line}", file=sys.stderr)


def messages(result: "Result") -> list[str]:
    lines = [f"{result.source}: {note}" for note in result.notes]
    for number, sole in enumerate(result.soles, 1):
        which = f", sole {number}" if len(result.soles) > 1 else ""
        lines.append(f"{result.source}{which}: {_verdict(sole)}")
    return lines


def print_failure(scan: Path, error: GluepathError, as_json: bool, progress: str) -> None:
    """A scan that gave no result still has its line of JSON, so that lines and scans stay in step."""
    if as_json:
        print(json.dumps({"format": FORMAT, "source": str(scan), "error": str(error), "soles": []}), flush=True)
    print(f"{progress}gluepath: {error}", file=sys.stderr)


def _verdict(sole: "SoleResult") -> str:
    if sole.refusal:
        place = " at x {:.0f}, y {:.0f}".format(*sole.refusal.at_mm) if sole.refusal.at_mm else ""
        return f"refused ({sole.code}){place}: {sole.reason}"
    kind = "sole of unknown side" if sole.side == "unknown" else f"{sole.side} sole"
    passes = ", ".join(f"{stroke.name} {len(stroke.targets_mm)} waypoints" for stroke in sole.passes)
    program = f"; {sole.program.summary()}" if sole.program else ""
    return f"{kind}, {sole.length_mm:.0f} mm long; {passes}{program}"
