"""Choosing the recipe by a sole's shape, from example scans that the cell file names."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np

from gluepath.arrays import Floats
from gluepath.cache import cached
from gluepath.errors import GluepathError, RefusedError, UsageError
from gluepath.path.recipe import PassRecipe, Recipe
from gluepath.scan.formats import read_scan
from gluepath.scan.grid import to_height_map
from gluepath.scan.settings import ScannerSettings
from gluepath.sole.descriptor import POINTS, SAME_STYLE_MM, Form, form_of, only_part
from gluepath.sole.find import Part
from gluepath.sole.finders import ContourLine, LineFinder
from gluepath.sole.measure import measure_sole
from gluepath.sole.shape import Sole
from gluepath.trace import SoleTrace

BY_SHAPE = "by-shape"
_FORMS = "forms-1"  # in the cache: raise it whenever a scan's form changes
_CLEAR_LEAD_MM = 0.5


@dataclass(frozen=True)
class Example:
    scan: str
    recipe: Recipe


@dataclass(frozen=True, kw_only=True)
class ByShape(Recipe):
    """Has no passes of its own: each sole takes the recipe of the example whose style it has."""

    name: str = BY_SHAPE
    passes: tuple[PassRecipe, ...] = ()
    examples: tuple[Example, ...]
    scanner: ScannerSettings  # for reading the examples

    def __post_init__(self) -> None:
        pass

    def styles(self, finder: LineFinder) -> list[Floats]:
        """Each example's `Form.style`. Raises UsageError if one cannot be read, or would itself be refused."""
        return _styles(self, cast(Hashable, finder))

    def choose(self, part: Part, finder: LineFinder, trace: SoleTrace) -> tuple[Recipe, Sole]:
        """With the sole as that recipe measures it. Raises `RefusedError` for a style that is not surely known."""
        known = self.styles(finder)
        ranked: list[tuple[float, Example, Sole]] = []
        lines = sorted({example.recipe.line for example in self.examples})
        for line in lines:
            stages = SoleTrace() if ranked else trace
            try:
                sole = measure_sole(part, finder if line == "network" else ContourLine(), stages)
            except RefusedError as refusal:
                # Only a sole that shows no rim may go on to be tried as a flat one.
                if ranked or (refusal.code == "tread_up" and line != lines[-1]):
                    continue
                raise
            poses = np.array([pose.style() for pose in form_of(part, sole.bond_line_mm).nominal().poses()])
            ranked += [
                (float(np.linalg.norm(poses - style, axis=1).min()), example, sole)
                for example, style in zip(self.examples, known, strict=True)
                if example.recipe.line == line
            ]
        ranked.sort(key=lambda entry: entry[0])
        apart_mm, nearest, sole = ranked[0]
        if apart_mm > SAME_STYLE_MM:
            raise RefusedError(
                "unknown_style",
                f"the style is not known: it is {apart_mm:.1f} mm from the nearest example, {Path(nearest.scan).name}, "
                f"and may be {SAME_STYLE_MM:g}; add a scan of it to the cell file's examples, or name a recipe",
            )
        for rival_mm, rival, _ in ranked:
            if rival.recipe != nearest.recipe and rival_mm < apart_mm + _CLEAR_LEAD_MM:
                names = f"{nearest.recipe.name} and of {rival.recipe.name}"
                raise RefusedError("unknown_style", f"the sole is about as like the examples of {names}: name a recipe")
        return nearest.recipe, sole


@lru_cache(4)
def _styles(choice: ByShape, finder: LineFinder) -> list[Floats]:
    return [
        _form(example, choice.scanner, finder if example.recipe.line == "network" else ContourLine()).nominal().style()
        for example in choice.examples
    ]


def _form(example: Example, scanner: ScannerSettings, finder: LineFinder) -> Form:
    import hashlib  # here, because every run imports this module

    def measured() -> Floats:
        part = only_part(to_height_map(read_scan(example.scan, scanner)))
        form = form_of(part, measure_sole(part, finder, SoleTrace()).bond_line_mm)
        return np.hstack([form.points_mm, form.relief_mm]).ravel()

    try:
        with Path(example.scan).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        digest.update(f"{scanner} {finder.name}".encode())
        values = cached(f"{_FORMS}/{digest.hexdigest()[:32]}.f32", POINTS * 5, measured).reshape(POINTS, 5)
    except (GluepathError, OSError) as error:
        raise UsageError(
            f"the example {example.scan} of the recipe {example.recipe.name} is no use: {error}"
        ) from error
    return Form(values[:, :2], values[:, 2:])
