"""What `run` prints about a scan: JSON on stdout, and words for people on stderr."""

import json
import sys
from pathlib import Path

from gluepath.errors import GluepathError
from gluepath.result import FORMAT, Result, SoleResult


def print_result(result: Result, as_json: bool, progress: str) -> None:
    if as_json:
        print(json.dumps(result.to_json(), separators=(",", ":")), flush=True)
    for note in result.notes:
        print(f"{progress}{result.source}: {note}", file=sys.stderr)
    for number, sole in enumerate(result.soles, 1):
        which = f", sole {number}" if len(result.soles) > 1 else ""
        print(f"{progress}{result.source}{which}: {_verdict(sole)}", file=sys.stderr)


def print_failure(scan: Path, error: GluepathError, as_json: bool, progress: str) -> None:
    """A scan that gave no result still has its line of JSON, so that lines and scans stay in step."""
    if as_json:
        print(json.dumps({"format": FORMAT, "source": str(scan), "error": str(error), "soles": []}), flush=True)
    print(f"{progress}gluepath: {error}", file=sys.stderr)


def _verdict(sole: SoleResult) -> str:
    if sole.refusal:
        place = " at x {:.0f}, y {:.0f}".format(*sole.refusal.at_mm) if sole.refusal.at_mm else ""
        return f"refused ({sole.code}){place}: {sole.reason}"
    kind = "sole of unknown side" if sole.side == "unknown" else f"{sole.side} sole"
    passes = ", ".join(f"{stroke.name} {len(stroke.targets_mm)} waypoints" for stroke in sole.passes)
    program = f"; {sole.program.summary()}" if sole.program else ""
    return f"{kind}, {sole.length_mm:.0f} mm long; {passes}{program}"
