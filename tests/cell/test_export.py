import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from path.shapes import BED_MM, cup, planned, with_block
from robot.cells import DEMO, DEMO_FILE, random_move
from robot.readers import READERS, read_program

from gluepath.cell.calibration import Calibration
from gluepath.cell.config import find_recipe, load_cell
from gluepath.cli.main import main
from gluepath.outputs import Outputs
from gluepath.scan.formats import cloud_bytes
from gluepath.scan.settings import ScannerSettings
from gluepath.simulate.scene import simulate_scan


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def calibrated_cell(seed):
    move = random_move(np.random.default_rng(seed))
    Path(f"c{seed}.json").write_bytes(Calibration.of(move).to_bytes(ScannerSettings(), {}))
    box = "work_box: {x_mm: [-9e3, 9e3], y_mm: [-9e3, 9e3], z_mm: [-9e3, 9e3]}"
    robot = DEMO_FILE.read_text().partition("\nrobot:")[2]
    path = Path(f"cell{seed}.yaml")
    path.write_text(f"calibration: c{seed}.json\nhandover: {{kind: indexed, distance_mm: -700}}\n{box}\nrobot:{robot}")
    return path


def save(result, cell=None, *more):
    Outputs(["r.json", *more], [Path("scan.pcd")], cell).write(result)


def export(*words, cell=DEMO_FILE):
    return main(["export", "r.json", "-c", str(cell), "-o", "GP.src", *words])


@pytest.mark.parametrize("planned_in_cell", [False, True])
def test_a_calibration_is_applied_exactly_once(planned_in_cell, capsys):
    cell_file, result = calibrated_cell(1), planned(cup(), recipe=find_recipe(DEMO, "rim-and-fill"))
    save(result, load_cell(cell_file), "direct.src")
    save(result, load_cell(cell_file) if planned_in_cell else None)
    direct = read_program(Path("direct.src"))
    for _ in range(2):
        assert export("-o", "again.json", cell=cell_file) == 0
        read = read_program(Path("GP.src"))
        np.testing.assert_allclose(read.poses, direct.poses, atol=0.002)
        assert read.gun_on == direct.gun_on
        Path("again.json").replace("r.json")
    assert "of the bed covered" in capsys.readouterr().err
    assert json.loads(Path("r.json").read_text())["calibration"] == load_cell(cell_file).calibration.name


def test_a_result_from_another_calibration_is_refused_and_leaves_no_old_program(capsys):
    save(planned(cup()), load_cell(calibrated_cell(1)), "GP.src")
    assert export(cell=calibrated_cell(2)) == 2
    assert not Path("GP.src").exists()
    assert main(["export", "r.json", "-o", "a.csv"]) == 2
    assert capsys.readouterr().err.count("made under the calibration") == 2


def test_a_result_read_with_other_axes_is_refused(capsys):
    save(planned(cup()), replace(DEMO, calibration=None, scanner=ScannerSettings(mirror_x=True)))
    assert export() == 2
    assert "scanner.mirror_x" in capsys.readouterr().err


def test_clearance_is_checked_against_the_saved_surface(capsys):
    save(planned(with_block(cup(), 28, 240, 5, 5, BED_MM + 35)))
    assert export() == 4
    assert "nozzle_collision" in capsys.readouterr().err
    assert not Path("GP.src").exists()


def test_a_scan_without_its_count_waits_in_the_scans_frame_for_tracking(capsys):
    text = DEMO_FILE.read_text().replace("kind: indexed", "kind: tracked").replace("distance_mm: 0", "meet_mm: 700")
    Path("cell.yaml").write_text(text.replace("y_mm: [-200, 1200]", "y_mm: [700, 1100]"))
    result = planned(cup())
    save(result, load_cell(Path("cell.yaml")))
    assert json.loads(Path("r.json").read_text())["frame"] == "scanner"
    words = ["export", "r.json", "-c", "cell.yaml", "-o", "a.csv", "-o", "a.json"]
    assert main(words) == 2
    assert "--encoder-count" in capsys.readouterr().err
    assert main([*words, "--encoder-count", "12"]) == 0
    assert "notes" not in json.loads(Path("a.json").read_text())
    rows = np.loadtxt("a.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(rows[:, :3], result.soles[0].passes[0].tips_mm, atol=1e-3)


def first_pass(saved):
    return saved["soles"][0]["passes"][0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved.update(format=2),
        lambda saved: saved.update(soles=[]),
        lambda saved: saved.update(frame="scanner"),
        lambda saved: saved["soles"][0].pop("surface"),
        lambda saved: saved["soles"][0].pop("scan_to_robot"),
        lambda saved: saved["soles"][0].update(passes=[]),
        lambda saved: saved["soles"][0]["surface"].update(heights="AAAA"),
        lambda saved: first_pass(saved).update(speed_mm_s=0),
        lambda saved: first_pass(saved)["waypoints"][3].update(x=float("nan")),
        lambda saved: first_pass(saved)["waypoints"][3].update(z=None),
        lambda saved: first_pass(saved)["waypoints"][3].update(a=0),
        lambda saved: first_pass(saved)["waypoints"][3].update(b=70),
        lambda saved: first_pass(saved)["waypoints"].append(first_pass(saved)["waypoints"][0]),
    ],
)
def test_a_damaged_result_is_unreadable_and_leaves_no_old_program(damage, capsys):
    save(planned(cup()), DEMO, "GP.src")
    saved = json.loads(Path("r.json").read_text())
    damage(saved)
    Path("r.json").write_text(json.dumps(saved))
    assert export() == 3
    assert not Path("GP.src").exists()
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize("content", [b"", b'{"format": 1, "so', b"[]", b"\xff\xfe\x00", None])
def test_what_is_no_result_is_unreadable(content):
    if content is not None:
        Path("r.json").write_bytes(content)
    assert export() == 3


@pytest.mark.parametrize("words", [["-o", "r.json"], ["-o", "c1.json"], ["-o", "a.png"], ["--stop-count", "5"]])
def test_bad_usage_touches_nothing(words):
    cell_file = calibrated_cell(1)
    save(planned(cup()))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert export(*words, cell=cell_file) == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_run_writes_every_brand_from_a_scan():
    Path("scan.pcd").write_bytes(cloud_bytes(simulate_scan(1, easy=True).scan, ".pcd"))
    names = [word for suffix in READERS for word in ("-o", f"GP{suffix}")]
    assert main(["run", "scan.pcd", "-c", str(DEMO_FILE), "--recipe", "rim-and-fill", *names]) == 0
    first, *others = (read_program(Path(f"GP{suffix}")).poses for suffix in READERS)
    assert len(first) > 100
    for poses in others:
        np.testing.assert_allclose(poses, first, atol=0.002)


def test_a_broken_cell_file_leaves_no_old_program():
    save(planned(cup()), DEMO, "GP.src")
    Path("broken.yaml").write_text("robot: [")
    assert export(cell="broken.yaml") == 2
    assert not Path("GP.src").exists()
