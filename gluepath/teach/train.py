"""From simulated scans to a model folder."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
from tqdm import tqdm

from gluepath.errors import UsageError
from gluepath.files import write_atomically
from gluepath.teach.examples import Example, load_example, prepare_simulated
from gluepath_models.model import MANIFEST, manifest

# Training scans take seeds from here up, so that those of `gluepath simulate` are never among them.
FIRST_SEED = 1 << 40


@dataclass(frozen=True)
class Course:
    """All that decides the weights."""

    scans: int
    region_steps: int
    rim_steps: int
    seed: int
    without: list[str]


def train(course: Course, model: Path, networks: Sequence[str]) -> None:
    """Write the named networks into the folder `model`. Examples and checkpoints are kept beside it, to resume from."""
    import torch

    from gluepath.teach.fit import Lesson, fit, to_onnx
    from gluepath.teach.region_lesson import RegionLesson
    from gluepath.teach.rim_lesson import RimLesson

    work = model.with_name(f"{model.name}.work")
    _claim(model, work, course)
    examples = _examples(course, work / "examples")
    lessons: dict[str, tuple[Callable[[Sequence[Example]], Lesson], int]] = {
        "region": (RegionLesson, course.region_steps),
        "rim": (RimLesson, course.rim_steps),
    }
    cv2.setNumThreads(1)
    for name in networks:
        make_lesson, steps = lessons[name]
        torch.manual_seed(course.seed)
        lesson = make_lesson(examples)
        fit(lesson, steps, course.seed, work / f"{name}.npz")
        write_atomically(model / f"{name}.onnx", to_onnx(lesson))
    if all((model / f"{name}.onnx").exists() for name in lessons):
        write_atomically(model / MANIFEST, manifest(model.name, asdict(course)))


def _claim(model: Path, work: Path, course: Course) -> None:
    """Refuses to overwrite another model, or to resume a different course."""
    record = work / "course.json"
    if record.exists():
        if (begun := json.loads(record.read_bytes())) != asdict(course):
            raise UsageError(f"{work} holds a run with other settings, {begun}: give those, or choose another -o")
    elif model.is_dir() and any(model.iterdir()):
        raise UsageError(f"{model} is not empty: choose another -o")
    try:
        for folder in (model, work / "examples"):
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make {error.filename}: {error.strerror}") from error
    write_atomically(record, json.dumps(asdict(course)).encode())


def _examples(course: Course, folder: Path) -> list[Example]:
    first = FIRST_SEED * (course.seed + 1)
    prepare = partial(prepare_simulated, folder, frozenset(course.without))
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        stems = pool.map(prepare, range(first, first + course.scans), chunksize=4)
        return [load_example(stem) for stem in tqdm(stems, "scans", total=course.scans, mininterval=2) if stem]
