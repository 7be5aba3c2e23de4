"""From labelled or simulated scans to a model folder."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from gluepath.files import write_atomically
from gluepath.planner import Planner, load_model
from gluepath.sole import raster
from gluepath.teach import evaluate, paper_lesson
from gluepath.teach.course import Course
from gluepath.teach.dataset import Labelled
from gluepath.teach.fit import Lesson, fit
from gluepath.teach.optimiser import Muon, Optimiser, PaperSgd
from gluepath.teach.plot import history_png
from gluepath.teach.region_lesson import RegionLesson
from gluepath.teach.rim_lesson import RimLesson
from gluepath.teach.syllabus import draw_up, rule_of
from gluepath.teach.weights import load_weights, to_onnx
from gluepath_models.model import MANIFEST, NETWORKS, Manifest

_SCRATCH_RATE = 5e-3
_FINE_RATE = 1.2e-3


def train(course: Course, labels: Sequence[Labelled], start: Path | None, model: Path, only: str | None = None) -> None:
    """Write the folder `model`, fine-tuning the one in `start` if there is one. `only` trains one of its networks."""
    old = load_model(start) if start else None
    work = course.claim(model)
    shuffled = [labels[index] for index in np.random.default_rng(course.seed).permutation(len(labels))]
    split = max(len(labels) - math.ceil(course.hold_back * len(labels)), 1)
    taught, held_back = shuffled[:split], shuffled[split:]
    syllabus = draw_up(course, taught, held_back, old, work / "examples")
    _say(f"training on {len(taught)} labelled and {syllabus.simulated} simulated scans; {len(held_back)} held back")

    histories = {}
    for network in [only] if only else NETWORKS[course.preset]:
        torch.manual_seed(course.seed)
        lesson, make_optimiser, steps = _lesson(course, network, len(taught))
        if start:
            load_weights(lesson, start / f"{network}.onnx")
        checkpoint = work / f"{network}.npz"
        history = fit(lesson, make_optimiser, syllabus.examples, syllabus.held_back, steps, course.seed, checkpoint)
        histories[network] = lesson.error_name, history
        write_atomically(model / f"{network}.onnx", to_onnx(lesson))
    if not all((model / f"{network}.onnx").exists() for network in NETWORKS[course.preset]):
        return

    line, settings = labels[0].line if labels else "bond", raster.settings(course.preset)
    manifest = Manifest(model.name, course.preset, line, settings, syllabus.rule.inward_mm, asdict(course))
    write_atomically(model / MANIFEST, manifest.to_bytes())
    if manifest.rule_mm:
        # The networks' line has moved a little in training, so the rule is measured from it again.
        manifest = replace(manifest, rule_mm=rule_of(load_model(model), taught).inward_mm)
        write_atomically(model / MANIFEST, manifest.to_bytes())
    write_atomically(model / "training.png", history_png(histories))
    if held_back:
        _compare(Planner(old), Planner(model), held_back)


def _lesson(course: Course, network: str, taught: int) -> tuple[Lesson, Callable[[nn.Module], Optimiser], int]:
    if course.preset == "paper":
        epoch_steps = math.ceil(taught / paper_lesson.BATCH)
        steps = course.region_steps or paper_lesson.EPOCHS * epoch_steps
        return paper_lesson.PaperLesson(), partial(PaperSgd, epoch_steps=epoch_steps), steps
    steps = course.region_steps if network == "region" else course.rim_steps
    muon = partial(Muon, steps=steps, peak_rate=_FINE_RATE if course.start and course.labels else _SCRATCH_RATE)
    return RegionLesson() if network == "region" else RimLesson(), muon, steps


def _compare(old: Planner, new: Planner, held_back: Sequence[Labelled]) -> None:
    rows = []
    for age, planner in (("old", old), ("new", new)):
        marks = evaluate.mark_all(planner, held_back)
        refused = f"{sum(bool(mark.code) for mark in marks)} of {len(marks)} refused"
        rows.append((f"{age}: {planner.finder.name}", evaluate.means(marks), refused))
    _say(f"on the scans held back:\n{evaluate.table(rows)}")
    if rows[1][1].get("hausdorff_mm", math.inf) >= rows[0][1].get("hausdorff_mm", math.inf):
        _say("the new model is no better than the old on these: check the labels, or add more")


def _say(message: str) -> None:
    print(message, file=sys.stderr)
