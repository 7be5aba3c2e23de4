"""Reads a saved result back."""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from gluepath.arrays import Floats
from gluepath.errors import InputError, RefusedError
from gluepath.path import envelope, rotations
from gluepath.path.placing import distances_mm
from gluepath.result import FORMAT, Pass, Result, SoleResult
from gluepath.sole.shape import Sole

MAX_BYTES = 200_000_000
_MAX_SOLE_MM = 1000
_MAX_PASS_MM = 100_000


def read_result(path: Path) -> Result:
    """Of each sole's shape, only the bond line and a coarse surface come back. Raises InputError."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB for a result")
        return result_from_json(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not the JSON of one gluepath result, or is cut short") from error
    except KeyError as error:
        raise InputError(f"{path} is not a complete gluepath result: {error} is missing") from error
    except (ValueError, TypeError, AttributeError, OverflowError, zlib.error) as error:
        raise InputError(f"{path} cannot be used: {error}") from error


def result_from_json(content: dict[str, Any]) -> Result:
    if content["format"] != FORMAT:
        raise ValueError(f"it is in format {content['format']!r}, and this gluepath reads only format {FORMAT}")
    calibration = str(content["calibration"]) if content["frame"] != "scanner" else None
    if not content["soles"] or any("scan_to_robot" in entry for entry in content["soles"] if not calibration):
        raise ValueError("its soles are missing, or are not in the frame that it names")
    return Result(
        source=str(content["source"]),
        model=str(content["model"]),
        recipe=str(content["recipe"]),
        soles=tuple(_sole(entry, calibration is not None) for entry in content["soles"]),
        timings_ms={stage: float(ms) for stage, ms in content["timings_ms"].items()},
        frame="robot" if calibration else "scanner",
        notes=tuple(map(str, content.get("notes", ()))),
        calibration=calibration,
        scanner=dict(content.get("scanner", {})) or None,
        timed=bool(content.get("timed")),
    )


def _sole(entry: dict[str, Any], in_robot_frame: bool) -> SoleResult:
    count = int(entry["encoder_count"]) if "encoder_count" in entry else None
    if entry["status"] != "ok":
        at_mm = (float(entry["at_mm"][0]), float(entry["at_mm"][1])) if "at_mm" in entry else None
        return SoleResult(refusal=RefusedError(str(entry["code"]), str(entry["reason"]), at_mm), encoder_count=count)
    move = rotations.rigid_from_rows(entry["scan_to_robot"]) if in_robot_frame else None
    bond_line = _points(entry["bond_line"])
    passes = tuple(map(_pass, entry["passes"]))
    if not passes or np.ptp(np.vstack([bond_line, *(each.tips_mm for each in passes)]), axis=0).max() > _MAX_SOLE_MM:
        raise ValueError("a sole has no passes, or they lie far from it")
    if move is not None:
        bond_line = rotations.moved(bond_line, np.linalg.inv(move))
    surface = envelope.from_json(entry["surface"])
    sole = Sole(bond_line[:, None], bond_line[:, :2], surface, entry["side"], float(entry["length_mm"]))
    return SoleResult(sole, passes, encoder_count=count, solid=surface, scan_to_robot=move)


def _pass(entry: dict[str, Any]) -> Pass:
    tips, angles = (_points([[point[key] for key in keys] for point in entry["waypoints"]]) for keys in ("xyz", "abc"))
    targets = _points([point["target"] for point in entry["waypoints"]])
    speed_mm_s, band_mm = float(entry["speed_mm_s"]), float(entry["band_mm"])
    along = distances_mm(np.vstack([targets, targets[0]]) if entry["closed"] else targets)
    if not (5 <= speed_mm_s <= 2000 and 0 < band_mm <= 100 and isinstance(entry["closed"], bool)):
        raise ValueError("a pass has an impossible speed_mm_s, band_mm or closed")
    if np.diff(along).min() == 0 or not 2 < along[-1] < _MAX_PASS_MM:
        raise ValueError("a pass repeats a waypoint, or has an impossible length")
    aims = targets - tips
    if np.linalg.norm(np.cross(aims, rotations.from_angles(angles)[:, :, 2]), axis=1).max() > 0.05:
        raise ValueError("a waypoint does not point at its target")
    return Pass(str(entry["name"]), entry["closed"], speed_mm_s, tips, angles, targets, band_mm)


def _points(rows: object) -> Floats:
    points = np.array(rows, float)
    if points.ndim != 2 or points.shape[1] != 3 or len(points) < 2 or not (abs(points) < 1e7).all():
        raise ValueError("a list of points is too short, or holds something other than x, y, z")
    return points
