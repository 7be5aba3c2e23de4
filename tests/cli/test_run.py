import json
import os
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from gluepath import Scan
from gluepath.cli.main import main
from gluepath.scan.formats import cloud_bytes
from gluepath.teach.grading import hausdorff_mm


@pytest.fixture
def folder(tmp_path, monkeypatch, ordinary):
    monkeypatch.chdir(tmp_path)
    content = cloud_bytes(ordinary.scan, ".pcd")
    belt = replace(ordinary.height_map, z_mm=np.ones_like(ordinary.height_map.z_mm))
    files = {
        "sole.pcd": content,
        "other.ply": cloud_bytes(ordinary.scan, ".ply"),
        "belt.pcd": cloud_bytes(Scan(belt.to_points()), ".pcd"),
        "empty.pcd": b"",
        "truncated.pcd": content[: len(content) // 2],
        "letter.ply": b"Dear customer,\n",
        "broken.yaml": b"scanner: [",
        "path.csv": b"the previous sole's path",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def test_run_prints_and_writes_one_path(folder, capsys, ordinary):
    assert main(["run", "sole.pcd", "--json", "-o", "path.csv", "-o", "path.png", "-o", "path.json"]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert (result["format"], result["source"], result["frame"]) == (1, "sole.pcd", "scanner")
    assert "44 waypoints" in printed.err
    (sole,) = result["soles"]
    assert hausdorff_mm(np.array(sole["bond_line"]), ordinary.sole.bond_line_mm) < 0.6
    poses = [[waypoint[key] for key in "xyzabc"] for waypoint in sole["passes"][0]["waypoints"]]
    np.testing.assert_allclose(np.loadtxt("path.csv", delimiter=",", skiprows=1), poses, atol=1e-3)
    assert json.loads((folder / "path.json").read_text())["soles"][0]["passes"] == sole["passes"]
    assert cv2.imread("path.png").std() > 10


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["missing.pcd"], 3),
        (["empty.pcd"], 3),
        (["truncated.pcd"], 3),
        (["letter.ply"], 3),
        (["belt.pcd"], 4),
        (["sole.pcd", "--model", "nowhere"], 3),
        (["sole.pcd", "-c", "broken.yaml"], 2),
        (["sole.pcd", "--recipe", "unknown"], 2),
    ],
)
def test_a_failure_gives_one_line_and_leaves_no_path(folder, capsys, words, status):
    assert main(["run", *words, "-o", "path.csv"]) == status
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert not (folder / "path.csv").exists()


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["other.ply", "-o", "./other.ply"],
        ["other.ply", "-o", "./other.ply", "-c", "broken.yaml"],
        ["sole.pcd", "other.ply", "-o", "one.csv"],
        ["sole.pcd", "--scanner", "sim://"],
    ],
)
def test_bad_usage_touches_nothing(folder, words):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert main(["run", *words]) == 2
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_many_scans_carry_on_past_a_bad_one(folder, capsys):
    scans = ["sole.pcd", "truncated.pcd", "belt.pcd", "other.ply", "empty.pcd"]
    assert main(["run", *scans, "--json", "-o", "{scan}.csv"]) == 4
    printed = capsys.readouterr()
    results = [json.loads(line) for line in printed.out.splitlines()]
    assert [result["source"] for result in results] == scans
    assert [[sole["status"] for sole in result["soles"]] for result in results] == [["ok"], [], ["refused"], ["ok"], []]
    assert sorted(file.name for file in folder.glob("*.csv")) == ["other.csv", "path.csv", "sole.csv"]
    assert "[5/5]" in printed.err


def test_simulated_scans_come_with_their_truth(folder, capsys):
    assert main(["simulate", "-o", "made", "--count", "2", "--easy"]) == 0
    assert main(["run", "made/sole-0001.pcd", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["soles"][0]["bond_line"]
    truth = json.loads((folder / "made/sole-0001.truth.json").read_text())
    assert hausdorff_mm(np.array(found), np.array(truth["bond_line_mm"])) < 0.6


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"numpy", "cv2", "onnxruntime"}),
        (["run", "--help"], {"numpy", "cv2", "onnxruntime"}),
        (
            ["run", "sole.pcd", "-o", "p.csv", "-o", "p.png"],
            {"torch", "open3d", "scipy", "shapely", "pydantic", "tqdm"},
        ),
    ],
)
def test_start_up_imports_only_what_it_needs(folder, words, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "gluepath", *words], capture_output=True, text=True
    )
    assert done.returncode == 0
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & unwanted


@pytest.mark.parametrize("words", [["run", "sole.pcd", "other.ply", "--json"], ["run", "belt.pcd", "--json"]])
def test_a_closed_pipe_gives_one_line(folder, words):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as pipe:
        command, buffered = [sys.executable, "-m", "gluepath", *words], os.environ | {"PYTHONUNBUFFERED": ""}
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, text=True, env=buffered)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


@pytest.mark.parametrize(
    ("words", "module", "extra"),
    [(["serve"], "fastapi", "serve"), (["train", "-o", "m"], "torch", "train"), (["group", "."], "sklearn", "sort")],
)
def test_a_missing_extra_is_installed_by_path(folder, monkeypatch, capsys, words, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert main(words) == 2
    assert f'pip install ".[{extra}]"' in capsys.readouterr().err
