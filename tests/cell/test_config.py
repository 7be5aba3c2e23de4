import subprocess
import sys

import numpy as np
import pytest
from robot.cells import CONFIGS, DEMO, DEMO_FILE

from gluepath.cell.calibration import Calibration
from gluepath.cell.config import find_recipe, load_cell
from gluepath.errors import UsageError
from gluepath.path.recipe import DEFAULT_RECIPE
from gluepath.scan.settings import ScannerSettings

PLACED = "handover: {kind: fixed}\nwork_box: {x_mm: [0, 1], y_mm: [0, 1], z_mm: [0, 1]}\n"


def load(tmp_path, text):
    (tmp_path / "cell.yaml").write_bytes(text.encode())
    return load_cell(tmp_path / "cell.yaml")


def test_every_shipped_file_loads():
    assert all(load_cell(path).calibration for path in CONFIGS.glob("*.yaml"))
    assert {find_recipe(None, str(path)).name for path in CONFIGS.glob("recipes/*")} == set(DEMO.recipes)
    assert (DEMO.scanner.mm_per_tick, DEMO.arm) == (0.01, None)


def test_loading_a_cell_and_writing_a_program_import_nothing_slow():
    code = (
        "import sys, pathlib, gluepath.outputs; assert 'numpy' not in sys.modules\n"
        "import gluepath.path.passes, gluepath.cell.table; assert 'yaml' not in sys.modules\n"
        "import gluepath.cell.config, gluepath.cell.placement, gluepath.robot.brands.kuka, gluepath.saved\n"
        "gluepath.cell.config.load_cell(pathlib.Path(sys.argv[1]))\n"
        "assert not {'scipy', 'shapely', 'pydantic'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, str(DEMO_FILE)], check=True)


def test_values_mean_what_a_person_means(tmp_path):
    text = "\ufeff---\r\nrobot:\r\nscanner:\r\n  mm_per_tick: 1e-2\r\n  x_pitch_mm: '010'\r\n"
    text += "  z_down: Yes\r\n  travel_sign: -1.0"
    assert load(tmp_path, text).scanner == ScannerSettings(10, z_down=True, travel_sign=-1, mm_per_tick=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scanner:\n  mirorr_x: true", "line 2: unknown key 'scanner.mirorr_x'; did you mean 'mirror_x'"),
        ("Scanner: {}", "did you mean 'scanner'"),
        ("robot: {blend: 1}", "did you mean 'blend_mm'"),
        ("scanner: {}\nscanner: {}", "line 2: 'scanner' is given twice"),
        ("scanner:\n  mm_per_tick: 0,01", "line 2: scanner.mm_per_tick must be a plain number"),
        ("scanner: {mm_per_tick: .nan}", "plain number"),
        ("scanner: {mm_per_tick: 0}", "scanner.mm_per_tick must be from"),
        ("scanner: {y_pitch_mm: -1}", "scanner.y_pitch_mm must be from"),
        ("scanner: {travel_sign: 2}", "1 or -1"),
        ("scanner:\n\tz_down: true", "tabs"),
        ("scanner: [1]", "key: value"),
        ("robot:\n  blend_mm: 1\n  travel_speed_mm_s: 0.25", "line 3: in robot, travel_speed_mm_s must be from 5"),
        ("robot: {start_joints_deg: [0, 1,5, 0, 0, 0, 0]}", "needs 6 values"),
        ("robot: {abb: {tool: 'a;Stop', work_object: w, gun_output: d}}", "tool must be a letter"),
        ('robot: {fanuc: {tool: 1, frame: 1, gun_output: 1, config: "N\';"}}', "config must have the form"),
        ("robot: {kuka: {tool: 1, base: 1}}", "robot.kuka.gun_output is missing"),
        ("handover: {kind: indexd}", "did you mean 'indexed'"),
        ("handover: {kind: indexed}", "distance_mm"),
        ("handover: {kind: fixed, distance_mm: 5}", "other kinds take neither"),
        ("handover: {kind: indexed, counted: true}", "scanner.mm_per_tick"),
        ("calibration: same-as-scanner", "handover.kind"),
        ("calibration: same-as-scanner\nhandover: {kind: fixed}", "work_box"),
        ("calibration: gone.json", "cannot read the calibration"),
        ("calibration: cell.yaml", "not a calibration"),
        ("work_box: {x_mm: [1, 0], y_mm: [0, 1], z_mm: [0, 1]}", "lowest, highest"),
        ("format: 2\nnew_key: 1", "only format 1"),
        ("# nothing", "empty"),
        pytest.param("- " * 5000, "not valid YAML", id="deep"),
        pytest.param("#" * 300_000, "at most 200 kB", id="long"),
    ],
)
def test_a_fault_gets_one_line_that_names_it(tmp_path, text, message):
    with pytest.raises(UsageError, match=message) as error:
        load(tmp_path, text)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("move", "scanner", "edit", "message"),
    [
        (np.eye(4), ScannerSettings(mirror_x=True), b"1", "another scanner.mirror_x"),
        (np.eye(4), ScannerSettings(), b"2", "upgrade"),
        (np.diag([-1.0, 1, 1, 1]), ScannerSettings(), b"1", "damaged"),
        (np.diag([1.01, 1, 1, 1]), ScannerSettings(), b"1", "damaged"),
    ],
)
def test_a_calibration_that_does_not_hold_is_refused(tmp_path, move, scanner, edit, message):
    content = Calibration.of(move).to_bytes(scanner, {}).replace(b'"format": 1', b'"format": ' + edit)
    (tmp_path / "c.json").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        load(tmp_path, f"{PLACED}calibration: c.json")


def test_recipes_are_found_by_name_by_file_or_by_the_cells_choice(tmp_path, monkeypatch):
    (tmp_path / "mine.yaml").write_text("line: outline\npasses:\n- {inset_mm: 3, points: 20}")
    cell = load(tmp_path, "recipe: mine.yaml\nrecipes: {thin: mine.yaml}")
    assert [find_recipe(cell, name).name for name in (None, "thin", "default")] == ["mine", "thin", "default"]
    assert find_recipe(None, None) is DEFAULT_RECIPE
    with pytest.raises(UsageError, match="did you mean 'thin'"):
        find_recipe(cell, "thim")
    monkeypatch.chdir(tmp_path)
    assert find_recipe(None, "mine.yaml").line == "outline"
