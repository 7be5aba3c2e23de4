"""The one pipeline that files, live scanners and services share."""

import os
import time
from dataclasses import replace
from pathlib import Path

from gluepath.cell.by_shape import ByShape
from gluepath.errors import InputError, RefusedError
from gluepath.path.passes import plan_passes
from gluepath.path.recipe import DEFAULT_RECIPE, Recipe
from gluepath.result import Result, SoleResult
from gluepath.scan.cloud import Scan
from gluepath.scan.grid import to_height_map
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.find import Part, find_parts
from gluepath.sole.finders import ContourLine, LineFinder, NetworkLine
from gluepath.sole.measure import measure_sole
from gluepath.sole.shape import GLUE_INSET_MM
from gluepath.trace import SoleTrace
from gluepath_models.model import SHIPPED, Model, ModelError


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def load_model(folder: Path, threads: int | None = None) -> NetworkLine:
    try:
        return NetworkLine(Model(folder, threads or min(usable_cores(), 4)))
    except ModelError as error:
        raise InputError(str(error)) from error


class Planner:
    """Loads its model once; reuse it. Safe to call from several threads.

    `model` is a folder that `gluepath train` wrote, by default the shipped one, or another way of finding the line.
    `threads` is how many cores the networks may use for one scan.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | LineFinder | None = None,
        recipe: Recipe = DEFAULT_RECIPE,
        threads: int | None = None,
    ) -> None:
        model = SHIPPED if model is None else model
        self.finder = load_model(Path(model), threads) if isinstance(model, str | os.PathLike) else model
        self.recipe = recipe
        if isinstance(recipe, ByShape):
            recipe.styles(self.finder)  # so that a bad example is told before any sole is scanned

    def plan(self, scan: Scan | HeightMap, recipe: Recipe | None = None) -> Result:
        """A refusal is part of the result, not an exception."""
        start = time.perf_counter()
        recipe, height_map = recipe or self.recipe, None
        try:
            height_map = to_height_map(scan) if isinstance(scan, Scan) else scan
            soles, names = zip(*(self._plan_part(part, recipe) for part in find_parts(height_map)), strict=True)
        except RefusedError as refusal:
            soles, names = (SoleResult(refusal=refusal.with_traceback(None)),), (recipe.name,)
        timings_ms = {"read": 0.0, "plan": (time.perf_counter() - start) * 1e3}
        name = names[0] if len(set(names)) == 1 else ", ".join(names)
        result = Result("", self.finder.name, name, soles, timings_ms, height_map=height_map)
        return _of_scan(result, scan) if isinstance(scan, Scan) else result

    def _plan_part(self, part: Part, recipe: Recipe) -> tuple[SoleResult, str]:
        """With the name of the recipe that it was given."""
        trace = SoleTrace()
        try:
            sole = None
            if isinstance(recipe, ByShape):
                recipe, sole = recipe.choose(part, self.finder, trace)
            finder = self.finder if recipe.line == "network" else ContourLine()
            sole = sole or measure_sole(part, finder, trace)
            passes = plan_passes(sole, _counted_from_glue_line(recipe) if finder.finds_glue_line else recipe)
            return SoleResult(sole, passes, trace=trace), recipe.name
        except RefusedError as refusal:
            # Without its traceback, which would keep every array of every stage alive.
            return SoleResult(refusal=refusal.with_traceback(None), trace=trace), recipe.name


def _of_scan(result: Result, scan: Scan) -> Result:
    soles = tuple(replace(sole, encoder_count=scan.encoder_count) for sole in result.soles)
    timings_ms = result.timings_ms | {"read": scan.read_ms}
    return replace(result, source=scan.source, notes=scan.notes, timed=scan.timed, soles=soles, timings_ms=timings_ms)


def _counted_from_glue_line(recipe: Recipe) -> Recipe:
    """A taught glue line stands for the default inset; only what a pass asks beyond that is still to go."""
    passes = (
        wanted if wanted.inset_mm is None else replace(wanted, inset_mm=max(wanted.inset_mm - GLUE_INSET_MM, 0))
        for wanted in recipe.passes
    )
    return replace(recipe, passes=tuple(passes))
