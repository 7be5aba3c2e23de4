"""From a part on the belt to a measured sole, stage by stage."""

from dataclasses import replace

import numpy as np

from gluepath import loops
from gluepath.arrays import Floats
from gluepath.errors import RefusedError
from gluepath.sole import checks, edge, raster
from gluepath.sole.anatomy import anatomy_of
from gluepath.sole.contour import contour_wall_mm
from gluepath.sole.find import Part
from gluepath.sole.rim import measure_rim
from gluepath.sole.shape import Sole
from gluepath.trace import SoleTrace
from gluepath_models.model import Model

_BOND_STEP_MM = 0.95


def measure_sole(part: Part, model: Model | None, trace: SoleTrace) -> Sole:
    """Without a model, the outer contour is the bond line. Raises `RefusedError`; `trace` shows how far it got."""
    trace.outline_mm, trace.surface = part.outline_mm, part.surface
    try:
        checks.check_part(part)
        wall_mm = _by_network(part, model, trace) if model else _by_contour(part, trace)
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


def _by_network(part: Part, model: Model, trace: SoleTrace) -> Floats:
    trace.raster = raster.rasterise(part.levelled, part.outline_mm)
    window = raster.occupied(trace.raster, part.outline_mm)
    channels = raster.channels(trace.raster.z_mm[window])
    distance_mm = np.full(raster.SHAPE, -raster.MAX_DISTANCE_MM, np.float32)
    distance_mm[window], odds = model.region(channels)
    trace.distance_mm, trace.mask = distance_mm, edge.cleaned_mask(distance_mm)
    trace.edge = edge.laplacian_edge(trace.mask)
    lines_mm = edge.edge_lines_mm(trace.edge, replace(trace.raster, z_mm=distance_mm))
    checks.check_bonding_side(part, float(np.vdot(odds, channels[0]) / channels[0].sum()))
    trace.line_mm = lines_mm[0] if lines_mm else None
    checks.check_alone(part, lines_mm)

    rim = measure_rim(model, part.levelled, lines_mm[0])
    trace.line_mm = rim.wall_mm[:, 0, :2]
    checks.check_supported(part.levelled, rim.wall_mm[:, 0])
    checks.check_certain(rim)
    return rim.wall_mm


def _by_contour(part: Part, trace: SoleTrace) -> Floats:
    wall_mm = contour_wall_mm(part)
    trace.line_mm = wall_mm[:, 0, :2]
    checks.check_supported(part.levelled, wall_mm[:, 3])
    return wall_mm


def _rearmost_mm(forward_mm: Floats, arc: Floats) -> float:
    """The distance along the loop to the middle of its last few millimetres, which is steady even on a square heel."""
    weights = np.maximum(forward_mm.min() + 4 - forward_mm, 0)
    return float(np.angle(weights @ np.exp(2j * np.pi * arc[:-1] / arc[-1])) * arc[-1] / (2 * np.pi))
