"""From a part on the belt to a measured sole."""

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.errors import RefusedError
from gluepath.sole import checks
from gluepath.sole.anatomy import anatomy_of
from gluepath.sole.find import Part
from gluepath.sole.finders import LineFinder
from gluepath.sole.shape import Sole
from gluepath.trace import SoleTrace

_BOND_STEP_MM = 0.95


def measure_sole(part: Part, finder: LineFinder, trace: SoleTrace) -> Sole:
    """Raises `RefusedError`; `trace` shows how far it got."""
    trace.outline_mm, trace.surface = part.outline_mm, part.surface
    try:
        checks.check_part(part)
        wall_mm = finder.wall_mm(part, trace)
        checks.check_whole(part, wall_mm[:, 0])
        anatomy = anatomy_of(wall_mm[:, 0])
        checks.check_shape(wall_mm[:, 0], anatomy)
    except RefusedError as refusal:
        raise checks.explained_by_cut(part, refusal) from None

    arc = loops.arc_mm(wall_mm[:, 0])
    heel_mm = _rearmost_mm(wall_mm[:, 0, :2] @ anatomy.forward, arc)
    wall_mm = loops.interpolate(wall_mm, arc, heel_mm + loops.even_places(arc, _BOND_STEP_MM))
    if part.belt:
        wall_mm[..., 2] += part.belt.z_mm(wall_mm[..., :2])
    trace.line_mm = wall_mm[:, 0]
    return Sole(wall_mm, part.outline_mm, trace.surface, anatomy.side, part.length_mm)


def _rearmost_mm(forward_mm: Floats, arc: Floats) -> float:
    """The distance along the loop to the middle of its last few millimetres, which is steady even on a square heel."""
    weights = np.maximum(forward_mm.min() + 4 - forward_mm, 0)
    return float(np.angle(weights @ np.exp(2j * np.pi * arc[:-1] / arc[-1])) * arc[-1] / (2 * np.pi))
