"""Cuts through the scan, square to the bond line, at each waypoint."""

from typing import Any

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.report.subject import Subject, nearest

OFFSETS_MM = np.linspace(-14, 26, 161)  # from the target, positive towards the inside of the sole
_STEP_WITHOUT_PATH_MM = 5.0
_MAX_SECTIONS = 5000


def sections(subject: Subject) -> list[dict[str, Any]]:
    """Each is flat: places are (offset, z) in mm. A refused sole is cut every 5 mm along the line that it got to."""
    if len(subject.line_mm) < 3 or subject.heights is None:
        return []
    line_mm = loops.counter_clockwise(subject.line_mm)
    inwards = -loops.outward_normals(loops.smooth(line_mm, 2))
    cuts = []
    for station in _stations(subject)[:_MAX_SECTIONS]:
        target_mm = station["target"]
        (closest,) = nearest(line_mm, target_mm[None])
        inward = inwards[closest]
        places_mm = target_mm[:2] + OFFSETS_MM[:, None] * inward
        flat = {
            name: _flattened(point_mm, target_mm, inward)
            for name, point_mm in (("bond", line_mm[closest]), ("nozzle", station.get("tip")))
            if point_mm is not None
        }
        cuts.append(station | flat | {"ends": places_mm[[0, -1]], "z": subject.heights.sample(places_mm)})
    return cuts


def _stations(subject: Subject) -> list[dict[str, Any]]:
    if not subject.entry.passes:
        places_mm = loops.resample(subject.line_mm, _STEP_WITHOUT_PATH_MM)
        return [{"name": f"Place {number}", "target": place} for number, place in enumerate(places_mm, 1)]
    return [
        {"name": f"{stroke.name}, waypoint {number}", "pass": place, "target": target, "tip": tip, "angles": angles}
        for place, stroke in enumerate(subject.entry.passes)
        for number, (target, tip, angles) in enumerate(
            zip(stroke.targets_mm, stroke.tips_mm, stroke.angles_deg, strict=True), 1
        )
    ]


def _flattened(point_mm: Floats, origin_mm: Floats, inward: Floats) -> Floats:
    return np.array([(point_mm - origin_mm)[:2] @ inward, point_mm[2]])
