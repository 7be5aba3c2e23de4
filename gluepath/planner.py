"""The one pipeline that files, live scanners and services share."""

import os
import time
from pathlib import Path

from gluepath.errors import InputError, RefusedError
from gluepath.path.passes import plan_passes
from gluepath.path.recipe import DEFAULT_RECIPE, Recipe
from gluepath.result import Result, SoleResult
from gluepath.scan.cloud import Scan
from gluepath.scan.grid import to_height_map
from gluepath.scan.heightmap import HeightMap
from gluepath.sole.find import Part, find_parts
from gluepath.sole.measure import measure_sole
from gluepath.trace import SoleTrace
from gluepath_models.model import SHIPPED, Model, ModelError


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Planner:
    """Loads its model once; reuse it. Safe to call from several threads.

    `model` is a folder that `gluepath train` wrote, by default the shipped one. `threads` is how many cores the
    networks may use for one scan.
    """

    def __init__(
        self, model: str | os.PathLike[str] | None = None, recipe: Recipe = DEFAULT_RECIPE, threads: int | None = None
    ) -> None:
        try:
            self._model = Model(SHIPPED if model is None else Path(model), threads or min(usable_cores(), 4))
        except ModelError as error:
            raise InputError(str(error)) from error
        self.recipe = recipe

    def plan(self, scan: Scan | HeightMap, recipe: Recipe | None = None) -> Result:
        """A refusal is part of the result, not an exception."""
        start = time.perf_counter()
        recipe, height_map = recipe or self.recipe, None
        try:
            height_map = to_height_map(scan) if isinstance(scan, Scan) else scan
            soles = tuple(self._plan_part(part, recipe) for part in find_parts(height_map))
        except RefusedError as refusal:
            soles = (SoleResult(refusal=refusal.with_traceback(None)),)
        source, notes, read_ms = (scan.source, scan.notes, scan.read_ms) if isinstance(scan, Scan) else ("", (), 0.0)
        timings_ms = {"read": read_ms, "plan": (time.perf_counter() - start) * 1e3}
        return Result(source, self._model.name, recipe.name, soles, timings_ms, notes=notes, height_map=height_map)

    def _plan_part(self, part: Part, recipe: Recipe) -> SoleResult:
        trace = SoleTrace()
        try:
            sole = measure_sole(part, self._model if recipe.line == "network" else None, trace)
            return SoleResult(sole, plan_passes(sole, recipe), trace=trace)
        except RefusedError as refusal:
            # Without its traceback, which would keep every array of every stage alive.
            return SoleResult(refusal=refusal.with_traceback(None), trace=trace)
