import subprocess
import sys

import numpy as np
import pytest
from sort.things import save_scan, sole_scan

from gluepath import Planner
from gluepath.cell.config import find_recipe, load_cell


@pytest.fixture
def cell(tmp_path):
    (tmp_path / "fine.yaml").write_text("passes:\n  - {inset_mm: 3, points: 60}\n")
    (tmp_path / "flat.yaml").write_text("line: outline\npasses:\n  - {inset_mm: 3, points: 50}\n")
    for style in (6, 4):
        save_scan(tmp_path / f"{style}.npy", style)

    def write(examples="{default: [6.npy], fine: [4.npy]}", more=""):
        text = f"recipes: {{fine: fine.yaml, flat: flat.yaml}}\nexamples: {examples}\n{more}"
        (tmp_path / "cell.yaml").write_text(text)
        return tmp_path / "cell.yaml"

    return write


@pytest.mark.parametrize(
    ("examples", "style", "recipe", "points"),
    [
        ("{default: [6.npy], fine: [4.npy]}", 6, "default", 44),
        ("{default: [6.npy], fine: [4.npy]}", 4, "fine", 60),
        ("{default: [6.npy], flat: [4.npy]}", 4, "flat", 50),
    ],
)
def test_another_size_and_side_gets_its_style_s_recipe(gluepath, cell, tmp_path, examples, style, recipe, points):
    scan = save_scan(tmp_path / "new.npy", style, 290, "right", 1)
    for _ in ("measured", "from the cache"):
        status, result, _ = gluepath("run", scan, "-c", cell(examples), "--json")
        assert (status, result["recipe"], len(result["soles"][0]["passes"][0]["waypoints"])) == (0, recipe, points)


def test_an_unknown_style_is_refused_unless_a_recipe_is_named(gluepath, cell, tmp_path):
    scan = save_scan(tmp_path / "new.npy", 5)
    status, result, _ = gluepath("run", scan, "-c", cell(), "--json")
    assert (status, result["soles"][0]["code"], result["soles"][0]["passes"]) == (4, "unknown_style", [])
    assert gluepath("run", scan, "-c", cell(), "--json", "--recipe", "fine")[1]["recipe"] == "fine"


def test_the_same_outline_with_other_heights_is_another_style(cell):
    planner, height_map = Planner(recipe=find_recipe(load_cell(cell()), None)), sole_scan(6).height_map
    true = sole_scan(6).sole
    x_mm, y_mm = (height_map.to_mm(np.indices(height_map.z_mm.shape[::-1]).T) - true.bond_line_mm[0, :2]).T
    heel_mm = 50 / (1 + np.exp((np.hypot(x_mm, y_mm).T - 100) / 20)) * np.isfinite(true.surface.z_mm)
    heeled = type(height_map)(height_map.z_mm + heel_mm.astype(np.float32), height_map.origin_mm, height_map.steps_mm)
    assert [planner.plan(scan).soles[0].code for scan in (height_map, heeled)] == [None, "unknown_style"]


def test_a_style_that_two_recipes_claim_is_refused(gluepath, cell, tmp_path):
    _, result, _ = gluepath("run", tmp_path / "6.npy", "-c", cell("{default: [6.npy], fine: [6.npy]}"), "--json")
    assert "about as like" in result["soles"][0]["reason"]


def test_a_replaced_example_is_measured_again(gluepath, cell, tmp_path):
    scan = save_scan(tmp_path / "new.npy", 6)
    assert gluepath("run", scan, "-c", cell())[0] == 0
    save_scan(tmp_path / "6.npy", 5)
    assert gluepath("run", scan, "-c", cell())[0] == 4


@pytest.mark.parametrize(
    ("examples", "more", "cause"),
    [
        ("{fien: [6.npy]}", "", "a recipe of that name"),
        ("{fine: []}", "", "at least one scan"),
        ("{fine: [gone.npy]}", "", "gone.npy"),
        ("{fine: [fine.yaml]}", "", "not a known kind of scan"),
        ("{fine: [6.npy]}", "recipe: fine", "leave out the key recipe"),
    ],
)
def test_bad_examples_are_bad_settings_and_leave_no_old_path(gluepath, cell, tmp_path, examples, more, cause):
    (old := tmp_path / "path.csv").write_text("old")
    status, _, messages = gluepath("run", tmp_path / "4.npy", "-c", cell(examples, more), "-o", old)
    assert (status, cause in messages, old.exists()) == (2, True, False)


def test_run_does_not_import_the_sorting_package(cell, tmp_path):
    check = "assert not {'gluepath.sort', 'sklearn', 'scipy', 'PIL'} & set(sys.modules)"
    code = f"import sys; from gluepath.cli.main import main; assert main(sys.argv[1:]) == 0; {check}"
    subprocess.run([sys.executable, "-c", code, "run", tmp_path / "6.npy", "-c", cell()], check=True)
