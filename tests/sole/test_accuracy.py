from dataclasses import replace

import numpy as np
import pytest
from moves import rigid_move

from gluepath import Scan, loops, read_scan
from gluepath.path.recipe import DEFAULT_RECIPE
from gluepath.scan.heightmap import HeightMap
from gluepath.simulate import mishaps
from gluepath.simulate.scene import simulate_scan
from gluepath.sole.crest import onto_crest, out_of_solid
from gluepath.sole.sections import surface_wall_mm
from gluepath.teach.grading import grade, hausdorff_mm


def test_fresh_soles_of_every_kind_are_planned_closely_or_refused(planner):
    grades = []
    for seed in range(500, 540):
        simulated = simulate_scan(seed)
        found = planner.plan(simulated.scan).soles[0]
        if found.status == "ok":
            grades.append(grade(found, simulated.sole.bond_line_mm, simulated.sole.glue_line_mm))
            assert found.side in (simulated.sole.side, "unknown")
            assert np.diff(loops.arc_mm(found.bond_line)).max() <= 1
            assert len(found.passes[0].waypoints) == 44
    assert len(grades) >= 32
    assert np.mean([one.dice_percent for one in grades]) > 99.6
    assert np.mean([one.hausdorff_mm for one in grades]) < 0.6
    assert np.mean([one.path_mm for one in grades]) < 0.9
    assert max(one.path_mm for one in grades) < 2


@pytest.mark.parametrize(("dome_mm", "pulled_mm"), [(0.8, 1.5), (0, 0)])
def test_a_line_on_the_shoulder_moves_to_the_crest_of_a_domed_rim_only(dome_mm, pulled_mm):
    x, y = np.meshgrid(*[np.arange(-50, 50, 0.2)] * 2)
    beyond = (np.hypot(x, y) - 41.5) / 1.5
    z_mm = 10 - dome_mm * np.minimum(beyond**2, 2) + 6 * np.minimum(beyond + 1, 0).clip(-1)
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    radii_mm = np.where(angles < np.pi, 40, 41.5)
    surface = HeightMap(z_mm.astype(np.float32), np.full(2, -50.0), np.eye(2) * 0.2)
    wall_mm = surface_wall_mm(surface, radii_mm[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]))
    assert np.hypot(*onto_crest(surface, wall_mm)[50, 0, :2]) == pytest.approx(40 + pulled_mm, abs=0.15)


@pytest.mark.parametrize(("width_mm", "length_mm", "lift_mm"), [(6, 24, 2), (1, 24, 0), (6, 4, 0)])
def test_a_line_rises_over_a_tab_but_runs_under_a_glint(width_mm, length_mm, lift_mm):
    x, y = np.meshgrid(*[np.arange(-50, 50, 0.2)] * 2)
    raised = (np.abs(np.hypot(x, y) - 40) < width_mm / 2) & (np.abs(y) < length_mm / 2) & (x > 0)
    surface = HeightMap(np.float32(10 + 2 * raised), np.full(2, -50.0), np.eye(2) * 0.2)
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    wall_mm = np.column_stack([40 * np.cos(angles), 40 * np.sin(angles), np.full(200, 10)])[:, None]
    assert out_of_solid(surface, wall_mm)[[0, 100], 0, 2] == pytest.approx([10 + lift_mm, 10], abs=0.05)


def test_length_and_start_are_those_of_the_sole(planner, ordinary):
    found = planner.plan(ordinary.scan).soles[0]
    assert found.length_mm == pytest.approx(ordinary.sole.length_mm, abs=3)
    assert np.linalg.norm(found.bond_line[0] - ordinary.sole.bond_line_mm[0]) < 8
    assert loops.area_mm2(found.bond_line) > 0


@pytest.mark.parametrize(("angle_deg", "mirror"), [(0, True), (37, False), (90, False), (201, True)])
def test_a_moved_or_mirrored_sole_moves_or_mirrors_its_path(planner, ordinary, angle_deg, mirror):
    move, undo = rigid_move(angle_deg, (-210, 77, 640), mirror)
    before = planner.plan(ordinary.scan).soles[0]
    after = planner.plan(Scan(move(ordinary.scan.points_mm).reshape(-1, 3))).soles[0]
    assert hausdorff_mm(undo(after.bond_line), before.bond_line) < 0.3
    assert hausdorff_mm(undo(after.passes[0].targets_mm), before.passes[0].targets_mm) < 0.7
    assert {before.side, after.side} == ({"left", "right"} if mirror else {ordinary.sole.side})


def test_the_belt_makes_no_difference(planner, ordinary):
    lines = (planner.plan(one.scan).soles[0].bond_line for one in (ordinary, mishaps.without_belt(ordinary)))
    assert hausdorff_mm(*lines) < 0.4


def test_guide_rails_are_not_parts(planner):
    height_map = simulate_scan(3, easy=True, field_mm=(260, 400)).height_map
    height_map.z_mm[:, :25] = height_map.z_mm[:, -25:] = 60
    assert [found.status for found in planner.plan(height_map).soles] == ["ok"]


@pytest.mark.parametrize("belt", [True, False])
def test_separate_soles_each_get_their_own_path(planner, belt):
    soles = [simulate_scan(seed, easy=True).sole for seed in (3, 4, 5)]
    result = planner.plan(mishaps.side_by_side(soles, gap_mm=12, stagger_mm=60, belt=belt))
    assert [found.status for found in result.soles] == ["ok"] * 3
    for found, true in zip(result.soles, soles, strict=True):
        assert loops.area_mm2(found.bond_line) == pytest.approx(loops.area_mm2(true.bond_line_mm), rel=0.01)


def test_a_flat_sole_is_refused_unless_the_recipe_follows_the_outline(planner, ordinary):
    flat = np.where(np.isnan(ordinary.sole.surface.z_mm), 0, 8).astype(np.float32)
    height_map = replace(ordinary.height_map, z_mm=flat)
    assert planner.plan(height_map).soles[0].code == "tread_up"
    found = planner.plan(height_map, replace(DEFAULT_RECIPE, line="outline")).soles[0]
    assert hausdorff_mm(found.bond_line[:, :2], ordinary.sole.outline_mm) < 0.6
    assert np.abs(found.passes[0].targets_mm[:, 2] - 8).max() < 0.05


@pytest.fixture(scope="module")
def cup_sole(public_data):
    return read_scan(public_data / "soles/cup-sole.pcd").points_mm


def test_the_line_on_the_real_scan_follows_the_crest(planner, cup_sole):
    result = planner.plan(Scan(cup_sole))
    line_mm = result.soles[0].bond_line
    across_mm = np.arange(-2.5, 2.6, 0.25)
    sections = result.height_map.sample_lines(line_mm[:, :2], loops.outward_normals(line_mm), across_mm)
    assert np.median(np.abs(across_mm[np.nanargmax(sections, axis=1)])) <= 0.75
    assert np.quantile(np.abs(np.nanmax(sections, axis=1) - line_mm[:, 2]), 0.85) < 0.6
    # The heel wall's reflection stands 10 mm further in, and higher than the rim.
    assert cup_sole[:, 1].max() - line_mm[:, 1].max() < 6
    assert line_mm[:, 2].max() < 683


@pytest.mark.parametrize(
    ("angle_deg", "mirror", "step"), [(17, False, 1), (135, False, 1), (0, True, 1), (0, False, 2), (250, True, -2)]
)
def test_the_real_scan_repeats(planner, cup_sole, angle_deg, mirror, step):
    move, undo = rigid_move(angle_deg, (40, -300, -600), mirror)
    before, after = (planner.plan(Scan(points)).soles[0] for points in (cup_sole, move(cup_sole[::step])))
    assert hausdorff_mm(undo(after.bond_line), before.bond_line) < 1
