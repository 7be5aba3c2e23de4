"""The .ply: the path as coloured points, to open over the scan in CloudCompare or MeshLab.

Lines are drawn as close rows of points, because CloudCompare does not show a PLY file's edges.
"""

import numpy as np

from gluepath.arrays import Floats
from gluepath.report.subject import (
    NOZZLE,
    REFUSED,
    START,
    Colour,
    Subject,
    draped,
    pass_colour,
    stroke_mm,
    subjects,
)
from gluepath.result import Result

_STEP_MM = 0.25
_MAX_STEPS = 2000
_MARK_MM = 10.0
_VERTEX = np.dtype([("xyz", "<f4", 3), ("colour", "u1", 3)])


def render(result: Result) -> bytes:
    parts = [part for subject in subjects(result) for part in _parts(subject)]
    vertices = np.empty(sum(len(points) for points, _ in parts), _VERTEX)
    vertices["xyz"] = np.concatenate([points for points, _ in parts])
    vertices["colour"] = np.concatenate([np.tile(colour, (len(points), 1)) for points, colour in parts])
    header = (
        "ply\nformat binary_little_endian 1.0\ncomment a gluepath path, in millimetres in the scan's frame\n"
        f"element vertex {len(vertices)}\nproperty float x\nproperty float y\nproperty float z\n"
        "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n"
    )
    return header.encode() + vertices.tobytes()


def _parts(subject: Subject) -> list[tuple[Floats, Colour]]:
    parts = [(subject.line_mm, subject.line_colour)]
    for place, stroke in enumerate(subject.entry.passes):
        route_mm = stroke_mm(stroke)
        parts += [
            (_dotted(route_mm[:-1], route_mm[1:]), pass_colour(place)),
            (_dotted(stroke.tips_mm[:1], stroke.targets_mm[:1]), START),
            (_dotted(stroke.tips_mm[1:], stroke.targets_mm[1:]), NOZZLE),
        ]
    if subject.entry.refusal:
        outline_mm = draped(subject.extent_mm, subject.surface)
        parts.append((_dotted(outline_mm, np.roll(outline_mm, -1, axis=0)), REFUSED))
        parts += [(_dotted(at - _MARK_MM * np.eye(3), at + _MARK_MM * np.eye(3)), REFUSED) for at in subject.trouble_mm]
    return parts


def _dotted(starts_mm: Floats, ends_mm: Floats) -> Floats:
    """Points along each straight line, both ends included."""
    steps = np.minimum(np.linalg.norm(ends_mm - starts_mm, axis=1) // _STEP_MM, _MAX_STEPS).astype(int) + 2
    return np.concatenate([np.empty((0, 3)), *map(np.linspace, starts_mm, ends_mm, steps)])
