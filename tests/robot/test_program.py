import numpy as np
import pytest
from path.shapes import cup, one_pass, planned
from robot.cells import DEMO, cell_with, placed
from scipy.spatial.transform import Rotation

from gluepath import loops
from gluepath.cell.config import find_recipe


def moves_of(program, standoff_mm=15):
    """For each move after the first: how far the spot goes, how long it takes, and how far the wrist turns."""
    spots = program.points_mm + standoff_mm * program.turns[:, :, 2]
    seconds = np.linalg.norm(np.diff(program.points_mm, axis=0), axis=1) / program.speeds_mm_s[1:]
    turns = Rotation.from_matrix(program.turns)
    turned = np.degrees((turns[:-1].inv() * turns[1:]).magnitude())
    return np.linalg.norm(np.diff(spots, axis=0), axis=1), seconds, turned


def test_the_spot_keeps_its_speed_while_the_tip_slows():
    program = placed(planned(cup()), cell_with(max_turn_deg_s=1000)).program
    spot_mm, seconds, _ = moves_of(program)
    np.testing.assert_allclose((spot_mm / seconds)[program.gun_on[1:]], 200, rtol=0.02)
    assert program.speeds_mm_s[program.gun_on].min() < 130
    assert program.slowed == ()


def test_the_wrist_is_capped_and_the_slowed_stretches_are_reported():
    program = placed(planned(cup()), cell_with(max_turn_deg_s=120)).program
    spot_mm, seconds, turned = moves_of(program)
    assert (turned / seconds).max() == pytest.approx(120)
    assert min(each.lowest_mm_s for each in program.slowed) == pytest.approx((spot_mm / seconds).min(), rel=0.03)
    assert any(each.first_waypoint < 23 < each.last_waypoint for each in program.slowed), "the toe"
    assert seconds.sum() < program.cycle_s < seconds.sum() + 1
    assert "slowed" in program.summary()


def test_a_tool_point_on_the_spot_runs_at_the_recipe_speed():
    sole = placed(planned(cup()), cell_with(tool_point_mm=15, max_turn_deg_s=1000))
    np.testing.assert_allclose(sole.program.speeds_mm_s[sole.program.gun_on], 200, rtol=0.02)
    assert np.linalg.norm(sole.program.points_mm[:, None] - sole.passes[0].targets_mm, axis=2).min(axis=0).max() < 1e-6


@pytest.mark.parametrize(("overlap_mm", "lead_ms"), [(0, 0), (12, 0), (12, 80)])
def test_glue_lands_from_the_first_waypoint_round_to_the_overlap(overlap_mm, lead_ms):
    sole = placed(planned(cup()), cell_with(overlap_mm=overlap_mm, valve_lead_ms=lead_ms, max_turn_deg_s=1000))
    program, (rim,) = sole.program, sole.passes
    spot_mm, seconds, _ = moves_of(program)
    opened = program.gun_on.argmax() - 1
    first = np.linalg.norm(program.points_mm - rim.tips_mm[0], axis=1).round(6).argmin()
    assert spot_mm[program.gun_on[1:]].sum() == pytest.approx(loops.arc_mm(rim.targets_mm)[-1] + overlap_mm, abs=2)
    assert seconds[opened:first].sum() == pytest.approx(lead_ms / 1000, abs=0.006)
    assert spot_mm[1:opened].sum() >= 8, "the lead-in"


@pytest.mark.parametrize("recipe", ["default", "rim-and-fill", "cup-wall", "flat-sole"])
@pytest.mark.parametrize("lead_ms", [0, 500])
def test_the_robot_never_stops_or_travels_with_the_gun_on(recipe, lead_ms):
    sole = placed(planned(cup(waist=0.5), recipe=find_recipe(DEMO, recipe)), cell_with(valve_lead_ms=lead_ms))
    program = sole.program
    stops = np.flatnonzero(program.blends_mm == 0)
    assert len(stops) == 4 * len(sole.passes)
    assert not program.gun_on[stops].any()
    assert not program.gun_on[stops[:-1] + 1].any()
    assert [switch for _, _, switch in program.moves() if switch is not None] == [True, False] * len(sole.passes)
    assert program.points_mm[stops.reshape(-1, 4)[:, [0, 3]], 2].min() >= 30 + 30


def test_the_wrist_does_not_wind_up():
    turns = Rotation.from_matrix(placed(planned(cup(), recipe=find_recipe(DEMO, "cup-wall")), DEMO).program.turns)
    assert turns.apply([1, 0, 0])[:, 0].min() > 0.5


def test_the_covered_share_is_the_band_over_the_bed():
    sole = cup(wall=0.01, slope_deg=0.01)
    ring = placed(planned(sole, recipe=one_pass(inset_mm=8, band_mm=10)), DEMO)
    expected = 10 * loops.arc_mm(ring.passes[0].targets_mm)[-1] / loops.area_mm2(sole.outline_mm)
    assert ring.program.covered_share == pytest.approx(expected, abs=0.02)
    assert placed(planned(cup(), recipe=find_recipe(DEMO, "rim-and-fill")), DEMO).program.covered_share > 0.9
