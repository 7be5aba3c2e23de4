"""Choosing and preparing the examples of a training run."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from gluepath.arrays import Floats
from gluepath.errors import InputError
from gluepath.sole.find import Part
from gluepath.sole.finders import NetworkLine
from gluepath.sole.sections import surface_wall_mm
from gluepath.teach.course import Course
from gluepath.teach.dataset import Labelled
from gluepath.teach.examples import Example, load_example, part_round, prepare, prepare_simulated
from gluepath.teach.fit_rule import RuleFit, fit_rule

# Training scans take seeds from here up, so that those of `gluepath simulate` are never among them.
FIRST_SEED = 1 << 40
# Below this, the labels mean something other than the simulator's line, and its soles would teach against them.
_MIX_AGREEMENT = 0.6
_MOST_FOR_RULE = 60


@dataclass(frozen=True)
class Syllabus:
    examples: list[Example]
    held_back: list[Example]
    rule: RuleFit
    simulated: int


def draw_up(
    course: Course, taught: Sequence[Labelled], held_back: Sequence[Labelled], start: NetworkLine | None, folder: Path
) -> Syllabus:
    rule = rule_of(start, taught) if start and taught else RuleFit([], 1)
    simulated = _simulated(course, folder) if course.scans and rule.agreement >= _MIX_AGREEMENT else []
    own = []
    for index, labelled in enumerate([*taught, *held_back]):
        part, label_mm = _on_its_part(labelled)
        wall_mm = surface_wall_mm(part.levelled, rule.undone(label_mm))
        if simulated:
            # Their true walls teach heights better than the measured surface can.
            wall_mm[..., 2] = np.nan
        own.append(replace(load_example(prepare(folder / f"label-{index}", part, wall_mm)), scarce=True))
    repeats = max(round(len(simulated) / max(len(taught), 1)), 1)
    return Syllabus(own[: len(taught)] * repeats + simulated, own[len(taught) :], rule, len(simulated))


def rule_of(finder: NetworkLine, taught: Sequence[Labelled]) -> RuleFit:
    return fit_rule(finder, [_on_its_part(labelled) for labelled in taught[:_MOST_FOR_RULE]])


def _on_its_part(labelled: Labelled) -> tuple[Part, Floats]:
    if not (part := part_round(labelled.load(), labelled.line_mm)):
        raise InputError(
            f"{labelled.name}: the scan has no part in one piece under the label: take it out of the folder"
        )
    return part, labelled.line_mm


def _simulated(course: Course, folder: Path) -> list[Example]:
    first = FIRST_SEED * (course.seed + 1)
    prepare_one = partial(prepare_simulated, folder, frozenset(course.without))
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        stems = pool.map(prepare_one, range(first, first + course.scans), chunksize=4)
        return [load_example(stem) for stem in tqdm(stems, "scans", total=course.scans, mininterval=2) if stem]
