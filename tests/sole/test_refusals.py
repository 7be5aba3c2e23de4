from dataclasses import replace

import numpy as np
import pytest

from gluepath import RefusedError, Scan, loops, read_scan
from gluepath.scan.heightmap import HeightMap
from gluepath.simulate import mishaps
from gluepath.simulate.scene import simulate_scan
from gluepath.sole.anatomy import anatomy_of
from gluepath.sole.checks import check_shape
from gluepath.teach.grading import grade


def codes(planner, height_map):
    result = planner.plan(Scan(height_map.to_points()))
    assert all(bool(sole.passes) != bool(sole.reason) for sole in result.soles)
    return [sole.code for sole in result.soles]


def on_belt(height_of):
    x, y = np.meshgrid(np.arange(-120, 120, 0.6), np.arange(-200, 200, 0.6))
    z_mm = height_of(np.abs(x), np.abs(y)) + np.random.default_rng(0).normal(0, 0.05, x.shape)
    return HeightMap(z_mm.astype(np.float32), np.zeros(2), np.eye(2) * 0.6)


def test_an_empty_belt_with_crumbs(planner):
    assert codes(planner, on_belt(lambda x, y: 5 * (np.hypot(x - 50, y - 70) < 8))) == ["empty_belt"]


@pytest.mark.parametrize(
    "thing",
    [
        pytest.param(lambda x, y: 30 * ((x < 70) & (y < 90)), id="box"),
        pytest.param(lambda x, y: 15 * ((x < 50) & (y < 130)) - 10 * ((x < 45) & (y < 125)), id="tray"),
        pytest.param(
            lambda x, y: 15 * (np.hypot(x / 50, y / 130) < 1) - 9 * (np.hypot(x / 45, y / 125) < 1), id="dish"
        ),
        pytest.param(lambda x, y: 40 * np.sqrt(np.maximum(1 - (x / 50) ** 2 - (y / 130) ** 2, 0)), id="dome"),
    ],
)
def test_other_things(planner, thing):
    assert codes(planner, on_belt(thing)) in (["not_a_sole"], ["tread_up"])


@pytest.mark.parametrize("seed", range(8))
def test_treads_and_shoes(planner, seed):
    assert codes(planner, simulate_scan(seed, impostor=True).height_map) in (["tread_up"], ["not_a_sole"])


@pytest.mark.parametrize(
    ("name", "code"),
    [("tread-up-1.ply", "tread_up"), ("tread-up-2.ply", "tread_up"), ("whole-shoe-1.ply", "not_a_sole")],
)
def test_real_treads_and_a_real_shoe(planner, public_data, name, code):
    assert [sole.code for sole in planner.plan(read_scan(public_data / "not-soles" / name)).soles] == [code]


@pytest.mark.parametrize("edge", range(4))
@pytest.mark.parametrize("depth_mm", [3, 25])
@pytest.mark.parametrize("belt", [True, False])
def test_a_sole_cut_off(planner, ordinary, edge, depth_mm, belt):
    simulated = ordinary if belt else mishaps.without_belt(ordinary)
    assert codes(planner, mishaps.cut_short(simulated, edge, depth_mm)) == ["cut_off"]


@pytest.mark.parametrize(("gap_mm", "stagger_mm"), [(-1, 0), (-1, 110), (-30, 40)])
def test_soles_that_touch_or_overlap(planner, ordinary, gap_mm, stagger_mm):
    soles = [ordinary.sole, simulate_scan(4, easy=True).sole]
    assert codes(planner, mishaps.side_by_side(soles, gap_mm, stagger_mm)) == ["touching"]


@pytest.mark.parametrize("share", [0.1, 0.3, 0.65, 0.8])
def test_20_mm_of_unseen_rim_are_bridged_and_31_refused(planner, ordinary, share):
    bridged = planner.plan(mishaps.with_rim_hidden(ordinary, share, 20)).soles[0]
    assert grade(bridged, ordinary.sole.bond_line_mm, ordinary.sole.glue_line_mm).path_mm < 1
    refused = planner.plan(mishaps.with_rim_hidden(ordinary, share, 31)).soles[0]
    assert refused.code == "rim_unseen"
    line_mm = ordinary.sole.bond_line_mm
    assert np.linalg.norm(line_mm[int(share * len(line_mm)), :2] - refused.refusal.at_mm) < 6


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(303122, id="a low rim with a second lip outside it"),
        pytest.param(302950, id="a low rim below a rising welt"),
        pytest.param(300406, id="a reflection where the rim is unseen"),
        pytest.param(300767, id="a gap at a sharp tip"),
    ],
)
def test_a_rim_that_can_be_read_in_two_ways_is_right_or_refused(planner, seed):
    simulated = simulate_scan(seed)
    (found,), truth = planner.plan(simulated.scan).soles, simulated.sole
    assert found.code == "line_uncertain" or grade(found, truth.bond_line_mm, truth.glue_line_mm).path_mm < 2


@pytest.mark.parametrize(("lost_mm", "expected"), [(14, [None]), (34, ["rim_unseen"])])
def test_lost_profiles_do_not_part_a_sole_in_two(planner, ordinary, lost_mm, expected):
    z_mm = ordinary.height_map.z_mm.copy()
    z_mm[len(z_mm) // 2 :][: int(lost_mm / ordinary.height_map.pitch_mm[1])] = np.nan
    assert codes(planner, replace(ordinary.height_map, z_mm=z_mm)) == expected


@pytest.mark.parametrize("share", [0, 0.3, 0.8])
def test_an_object_on_the_rim(planner, ordinary, share):
    assert None not in codes(planner, mishaps.with_object_on_rim(ordinary, share, 20))


@pytest.mark.parametrize("belt", [True, False])
def test_distances_for_heights_name_the_setting(planner, ordinary, belt):
    height_map = (ordinary if belt else mishaps.without_belt(ordinary)).height_map
    (sole,) = planner.plan(replace(height_map, z_mm=300 - height_map.z_mm)).soles
    assert "z_down" in sole.reason


@pytest.mark.parametrize("scale", [0.42, 1, 1.3])
def test_a_kink_is_judged_by_the_size_of_the_sole(ordinary, scale):
    line_mm = loops.resample(ordinary.sole.bond_line_mm, 1)

    def dented(depth_mm):
        dent_mm = depth_mm * np.exp(-(((np.arange(len(line_mm)) - len(line_mm) // 4) / 12) ** 2))
        dented_mm = loops.resample(scale * (line_mm[:, :2] - loops.outward_normals(line_mm) * dent_mm[:, None]), 1.25)
        return dented_mm, anatomy_of(dented_mm)

    check_shape(*dented(2))
    with pytest.raises(RefusedError, match="kink"):
        check_shape(*dented(7))
