import json
import shutil
from functools import partial

import numpy as np
import onnx
import pytest
import torch

from gluepath import InputError, Planner
from gluepath.cli.main import main
from gluepath.teach.examples import load_example, prepare_simulated
from gluepath.teach.fit import fit
from gluepath.teach.optimiser import Muon, PaperSgd
from gluepath.teach.paper_lesson import PaperLesson
from gluepath.teach.region_lesson import RegionLesson
from gluepath.teach.rim_lesson import RimLesson
from gluepath.teach.weights import load_weights
from gluepath_models.model import SHIPPED


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    return [load_example(prepare_simulated(folder, frozenset(), seed)) for seed in (1, 2, 3)]


def run_fit(lesson, optimiser, examples, steps, checkpoint):
    return fit(lesson, optimiser, examples, examples[:1], steps, 0, checkpoint)


def lesson_of(kind):
    torch.manual_seed(0)
    return kind()


MUON = partial(Muon, steps=30, peak_rate=5e-3)


@pytest.mark.parametrize(
    ("kind", "optimiser", "steps"),
    [(RegionLesson, MUON, 20), (RimLesson, MUON, 30), (PaperLesson, partial(PaperSgd, epoch_steps=2), 8)],
)
def test_training_lowers_the_loss(kind, optimiser, steps, examples, tmp_path):
    lesson = lesson_of(kind)
    batch = lesson.batch(examples, np.random.default_rng(99))
    before = lesson.marks(*batch)[0].item()
    history = run_fit(lesson, optimiser, examples, steps, tmp_path / "checkpoint.npz")
    lesson.network.train()
    assert lesson.marks(*batch)[0].item() < 0.99 * before
    assert history[-1, 0] == steps
    assert np.isfinite(history).all()


@pytest.mark.parametrize("optimiser", [MUON, partial(PaperSgd, epoch_steps=3)])
def test_an_interrupted_run_resumes_to_the_same_weights(optimiser, examples, tmp_path):
    straight, interrupted, resumed = (lesson_of(RimLesson) for _ in range(3))
    run_fit(straight, optimiser, examples, 13, tmp_path / "straight.npz")
    batches = iter([interrupted.batch] * 13)
    interrupted.batch = lambda *arguments: next(batches)(*arguments)
    with pytest.raises(StopIteration):
        run_fit(interrupted, optimiser, examples, 13, tmp_path / "resumed.npz")
    assert (tmp_path / "resumed.npz").exists()
    run_fit(resumed, optimiser, examples, 13, tmp_path / "resumed.npz")
    torch.testing.assert_close(resumed.network.state_dict(), straight.network.state_dict())


def test_the_paper_cuts_its_rate_tenfold_on_a_plateau():
    optimiser = PaperSgd(torch.nn.Linear(1, 1), epoch_steps=2)
    for step in range(24):
        optimiser.step(step, 1.0)
    assert optimiser.inner.param_groups[0]["lr"] == pytest.approx(0.001)


def test_the_shipped_weights_give_the_same_answer_in_pytorch(planner):
    lesson = RegionLesson()
    load_weights(lesson, SHIPPED / "region.onnx")
    raster = torch.rand(1, 3, 256, 512)
    expected = planner.finder.model.region(raster[0].numpy())
    np.testing.assert_allclose(lesson.network.eval()(raster)[0].detach(), expected, atol=1e-2, rtol=1e-3)


def test_train_writes_a_model_that_runs_and_is_not_trusted(tmp_path, ordinary, capsys):
    command = ["train", "-o", str(tmp_path / "tiny"), "--scans", "3", "--region-steps", "2", "--rim-steps", "2"]
    assert main(command) == 0
    result = Planner(tmp_path / "tiny").plan(ordinary.scan)
    assert result.model.startswith("tiny-")
    assert not result.ok
    assert main([*command, "--seed", "1"]) == 2
    assert "other settings" in capsys.readouterr().err


def test_the_paper_preset_trains_on_what_simulate_wrote(tmp_path):
    assert main(["simulate", "-o", str(tmp_path / "scans"), "--count", "3", "--easy", "--pitch", "1", "1"]) == 0
    model = tmp_path / "paper"
    assert main(["train", str(tmp_path / "scans"), "-o", str(model), "--preset", "paper", "--region-steps", "2"]) == 0
    graph = onnx.load(model / "region.onnx").graph
    assert graph.input[0].type.tensor_type.shape.dim[1].dim_value == 1
    assert "Add" not in [node.op_type for node in graph.node]
    assert Planner(model).finder.model.manifest.preset == "paper"


def test_train_overwrites_nothing(tmp_path):
    (tmp_path / "rim.onnx").write_text("mine")
    assert main(["train", "-o", str(tmp_path)]) == 2
    assert (tmp_path / "rim.onnx").read_text() == "mine"


@pytest.mark.parametrize(
    ("file", "content", "complaint"),
    [
        ("model.json", json.dumps({"format": 2, "name": "next"}).encode(), "format 2"),
        ("model.json", b"[]", "manifest"),
        ("model.json", (SHIPPED / "model.json").read_bytes().replace(b"0.8", b"0.5"), "raster"),
        ("rim.onnx", b"junk", "damaged"),
        ("rim.onnx", (SHIPPED / "region.onnx").read_bytes(), "not a gluepath rim network"),
    ],
    ids=["newer", "no manifest", "other raster", "damaged", "other network"],
)
def test_a_model_that_does_not_fit_is_named(tmp_path, file, content, complaint):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    (folder / file).write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        Planner(folder)


def test_the_shipped_region_network_is_five_and_five_without_pooling():
    layers = [node.op_type for node in onnx.load(SHIPPED / "region.onnx").graph.node]
    assert (layers.count("Conv"), layers.count("ConvTranspose")) == (5, 5)
    assert not any("Pool" in layer for layer in layers)
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 10e6
