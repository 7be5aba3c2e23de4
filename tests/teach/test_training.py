import json
import shutil

import numpy as np
import pytest
import torch

from gluepath import InputError, Planner
from gluepath.cli.main import main
from gluepath.teach import fit
from gluepath.teach.examples import load_example, prepare_simulated
from gluepath.teach.region_lesson import RegionLesson
from gluepath.teach.rim_lesson import RimLesson
from gluepath_models.model import SHIPPED


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    return [load_example(prepare_simulated(folder, frozenset(), seed)) for seed in (1, 2, 3)]


def lesson_of(kind, examples):
    torch.manual_seed(0)
    return kind(examples)


@pytest.mark.parametrize("kind", [RegionLesson, RimLesson])
def test_training_lowers_the_loss(kind, examples, tmp_path):
    lesson = lesson_of(kind, examples)
    batch = lesson.batch(np.random.default_rng(99))
    before = lesson.loss(*batch).item()
    fit.fit(lesson, 30, 0, tmp_path / "checkpoint.npz")
    assert lesson.loss(*batch).item() < 0.9 * before


def test_an_interrupted_run_resumes_to_the_same_weights(examples, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "_CHECKPOINT_STEPS", 2)
    straight, interrupted, resumed = (lesson_of(RimLesson, examples) for _ in range(3))
    fit.fit(straight, 5, 0, tmp_path / "straight.npz")
    batches = iter([interrupted.batch] * 3)
    interrupted.batch = lambda rng: next(batches)(rng)
    with pytest.raises(StopIteration):
        fit.fit(interrupted, 5, 0, tmp_path / "resumed.npz")
    fit.fit(resumed, 5, 0, tmp_path / "resumed.npz")
    torch.testing.assert_close(resumed.network.state_dict(), straight.network.state_dict())


def test_train_writes_a_model_that_runs_and_is_not_trusted(tmp_path, ordinary, capsys):
    command = ["train", "-o", str(tmp_path / "tiny"), "--scans", "3", "--region-steps", "2", "--rim-steps", "2"]
    assert main(command) == 0
    result = Planner(tmp_path / "tiny").plan(ordinary.scan)
    assert result.model.startswith("tiny-")
    assert not result.ok
    assert main([*command, "--seed", "1"]) == 2
    assert "other settings" in capsys.readouterr().err


def test_train_overwrites_nothing(tmp_path):
    (tmp_path / "rim.onnx").write_text("mine")
    assert main(["train", "-o", str(tmp_path)]) == 2
    assert (tmp_path / "rim.onnx").read_text() == "mine"


@pytest.mark.parametrize(
    ("file", "content", "complaint"),
    [
        ("model.json", json.dumps({"format": 2, "name": "next"}).encode(), "format 2"),
        ("model.json", b"[]", "manifest"),
        ("rim.onnx", b"junk", "damaged"),
        ("rim.onnx", (SHIPPED / "region.onnx").read_bytes(), "not a gluepath rim network"),
    ],
    ids=["newer", "no manifest", "damaged", "other network"],
)
def test_a_model_that_does_not_fit_is_named(tmp_path, file, content, complaint):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    (folder / file).write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        Planner(folder)


def test_the_shipped_region_network_is_five_and_five_without_pooling():
    import onnx

    layers = [node.op_type for node in onnx.load(SHIPPED / "region.onnx").graph.node]
    assert (layers.count("Conv"), layers.count("ConvTranspose")) == (5, 5)
    assert not any("Pool" in layer for layer in layers)
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 10e6
