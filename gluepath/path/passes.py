"""From a sole and a recipe to passes of nozzle poses."""

import numpy as np

from gluepath.errors import RefusedError
from gluepath.path import aiming, rotations
from gluepath.path.bed import Bed
from gluepath.path.crossings import crossings
from gluepath.path.glue_line import Sections, Stroke, glue_loops
from gluepath.path.placing import distances_mm, place, read_at
from gluepath.path.recipe import PassRecipe, Recipe
from gluepath.result import Pass
from gluepath.sole.shape import WALL_INSETS_MM, Sole


def plan_passes(sole: Sole, recipe: Recipe) -> tuple[Pass, ...]:
    """In the recipe's order. A pass that falls into several strokes gives one `Pass` each, numbered."""
    passes = []
    for wanted in recipe.passes:
        name = wanted.name or wanted.kind
        strokes = _strokes(sole, wanted)
        if not strokes:
            raise RefusedError("no_room", f"the sole is too narrow for the pass '{name}'; use a smaller inset_mm")
        for number, stroke in enumerate(strokes, 1):
            passes.append(_pose(stroke, wanted, name if len(strokes) == 1 else f"{name}-{number}"))
    return tuple(passes)


def _strokes(sole: Sole, wanted: PassRecipe) -> list[Stroke]:
    sections = Sections.of_wall(sole)
    reach_mm = wanted.inset_mm or 3 * (wanted.depth_mm or 0)
    beyond_wall = reach_mm > WALL_INSETS_MM[-1]
    bed = Bed.of(sole, wanted.bridge_mm) if wanted.is_fill or beyond_wall else None
    if bed and beyond_wall:
        sections = sections.extended(bed, reach_mm)
    insets_mm = sections.insets_at_depth(wanted.depth_mm) if wanted.depth_mm else reach_mm
    rings = glue_loops(sections, insets_mm, facing_whole_wall=wanted.kind == "wall")
    if wanted.start_percent:
        rings = [ring.started_at(wanted.start_percent / 100) for ring in rings]
    if bed and wanted.is_fill:
        from gluepath.path.fill import fill_strokes

        return [stroke for ring in rings for stroke in fill_strokes(ring, bed, wanted)]
    return [ring.reversed() for ring in rings] if wanted.direction == "cw" else rings


def _pose(stroke: Stroke, wanted: PassRecipe, name: str) -> Pass:
    along = distances_mm(stroke.points_mm)
    at, error_mm = place(stroke.points_mm, along, stroke.closed, wanted.points, wanted.tolerance_mm)
    eased_deg = wanted.max_turn_deg_mm * np.diff(at)
    at = at[:-1] if stroke.closed else at
    targets = read_at(stroke.points_mm, along, at)
    if error_mm > max(wanted.band_mm / 2, wanted.tolerance_mm or 0) or (stroke.closed and len(crossings(targets))):
        raise RefusedError(
            "too_few_points",
            f"the pass '{name}' would stray {error_mm:.1f} mm from its line, or cross itself; "
            "give it more points or a finer tolerance_mm",
        )
    leans = aiming.leans_deg(read_at(stroke.normals, along, at), wanted.max_tilt_deg)
    turns = aiming.nozzle_turns(aiming.limit_turns(leans, eased_deg, wanted.max_turn_deg))
    tips = targets - wanted.standoff_mm * turns[:, :, 2]
    angles = rotations.to_running_angles(turns)
    return Pass(name, stroke.closed, wanted.speed_mm_s, tips, angles, targets, wanted.band_mm)
