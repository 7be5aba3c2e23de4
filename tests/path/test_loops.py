import numpy as np
import pytest
import shapely
from path.shapes import BED_MM, cup, moved_points, moved_sole, one_pass, random_cup, turn_2d
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from gluepath import loops
from gluepath.errors import RefusedError, UsageError
from gluepath.path.crossings import crossings, simple_loops
from gluepath.path.passes import plan_passes
from gluepath.path.recipe import DEFAULT_RECIPE, PassRecipe
from gluepath.simulate.scene import true_sole


def stray_mm(points, loop):
    return cKDTree(loops.resample(loop, 0.02)).query(points)[0].max()


def turns_of(stroke):
    return Rotation.from_euler("xyz", [[w.a, w.b, w.c] for w in stroke.waypoints], degrees=True)


def assert_default_poses(sole):
    (rim,) = plan_passes(sole, DEFAULT_RECIPE)
    turns = turns_of(rim)
    axes = turns.apply([0, 0, 1])
    steps = turns.inv() * turns[np.r_[1:44, 0]]
    assert rim.closed
    assert len(rim.waypoints) == 44
    assert stray_mm(rim.targets_mm, sole.wall_mm[:, 4]) < 0.02
    assert abs(rim.tips_mm + 15 * axes - rim.targets_mm).max() < 1e-3
    assert np.degrees(np.arccos(-axes[:, 2])).max() <= 45
    assert np.degrees(steps.magnitude()).max() <= 25
    assert abs(np.degrees(steps.as_rotvec()[:, 2].sum())) < 120
    assert shapely.LinearRing(rim.targets_mm[:, :2]).is_simple


def test_default_poses_hold_on_random_soles():
    rng = np.random.default_rng(0)
    for sole in [*(random_cup(rng) for _ in range(30)), *map(true_sole, range(6))]:
        assert_default_poses(sole)


@pytest.mark.parametrize("slope_deg", [0.1, 50, 90])
@pytest.mark.parametrize("point", [0.6, 1.0])
def test_default_poses_hold_at_a_pointed_toe(point, slope_deg):
    assert_default_poses(cup(point=point, slope_deg=slope_deg))


def test_placement_strays_far_less_than_even_spacing():
    sole = cup(spring=12)
    line = sole.wall_mm[:, 4]
    arc = loops.arc_mm(line)
    even = loops.interpolate(line, arc, np.linspace(0, arc[-1], 44, endpoint=False))
    assert stray_mm(line, plan_passes(sole, DEFAULT_RECIPE)[0].targets_mm) < 0.3 < stray_mm(line, even) / 3


@pytest.mark.parametrize(("slope_deg", "lean_deg"), [(0.01, 0), (30, 30), (85, 45)])
def test_nozzle_faces_the_wall_from_inside(slope_deg, lean_deg):
    sole = cup(slope_deg=slope_deg)
    (rim,) = plan_passes(sole, DEFAULT_RECIPE)
    outward = loops.outward_normals(sole.bond_line_mm)[cKDTree(sole.wall_mm[:, 4]).query(rim.targets_mm)[1]]
    aims = rim.targets_mm - rim.tips_mm
    leans = np.degrees(np.arctan2((aims[:, :2] * outward).sum(axis=1), -aims[:, 2]))
    assert np.median(leans) == pytest.approx(lean_deg, abs=1)


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_moved_or_mirrored_sole_moves_its_path(mirror):
    sole, matrix, shift = cup(point=0.3, spring=8), turn_2d(117) * [mirror, 1], (40, -300)
    (before,), (after,) = (plan_passes(each, DEFAULT_RECIPE) for each in (sole, moved_sole(sole, matrix, shift)))
    order = np.arange(44) * mirror
    np.testing.assert_allclose(after.targets_mm[order], moved_points(before.targets_mm, matrix, shift), atol=1e-3)
    np.testing.assert_allclose(after.tips_mm[order], moved_points(before.tips_mm, matrix, shift), atol=1e-3)


def test_angles_do_not_jump_at_the_seam():
    (rim,) = plan_passes(cup(), DEFAULT_RECIPE)
    assert rim.angles_deg[:, 0].min() < 150 < 210 < rim.angles_deg[:, 0].max()
    assert abs(rim.angles_deg - np.roll(rim.angles_deg, 1, axis=0)).max() < 40


@pytest.mark.parametrize("tolerance_mm", [0.05, 0.3, 2])
def test_chord_tolerance_is_kept_without_waste(tolerance_mm):
    sole = cup(spring=10)
    (rim,) = plan_passes(sole, one_pass(inset_mm=3, tolerance_mm=tolerance_mm))
    assert tolerance_mm / 3 < stray_mm(sole.wall_mm[:, 3], rim.targets_mm) <= tolerance_mm + 0.01
    assert len(rim.targets_mm) < 28 / np.sqrt(tolerance_mm)


def test_start_direction_and_limits_follow_the_recipe():
    values = {"direction": "cw", "start_percent": 50, "standoff_mm": 30, "max_tilt_deg": 20, "max_turn_deg": 4}
    (rim,) = plan_passes(cup(), one_pass(inset_mm=4, points=60, speed_mm_s=90, **values))
    turns = turns_of(rim)
    assert (len(rim.targets_mm), rim.speed_mm_s) == (60, 90)
    assert loops.area_mm2(rim.targets_mm) < 0
    assert rim.targets_mm[0, 1] > 305
    np.testing.assert_allclose(np.linalg.norm(rim.tips_mm - rim.targets_mm, axis=1), 30)
    assert 19 < np.degrees(np.arccos(-turns.apply([0, 0, 1])[:, 2])).max() <= 20
    assert np.degrees((turns[:-1].inv() * turns[1:]).magnitude()).max() <= 4


@pytest.mark.parametrize("inset_mm", [6, 10.5, 16, 24])
def test_any_inset_is_that_far_from_the_bond_line(inset_mm):
    sole = cup(waist=0.1)
    (ring,) = plan_passes(sole, one_pass(inset_mm=inset_mm))
    distances = cKDTree(loops.resample(sole.bond_line_mm, 0.1)).query(ring.targets_mm)[0]
    np.testing.assert_allclose(distances, inset_mm, atol=0.3)


@pytest.mark.parametrize("inset_mm", range(3, 40, 4))
@pytest.mark.parametrize("waist", [0.3, 0.8])
def test_an_inset_never_crosses_itself_or_nears_the_far_side(waist, inset_mm):
    sole = cup(width=110, waist=waist, point=0.8, wall=0.01, slope_deg=0.01)
    rings = [shapely.LinearRing(each.targets_mm[:, :2]) for each in plan_passes(sole, one_pass(inset_mm=inset_mm))]
    assert shapely.MultiLineString(rings).is_simple
    assert min(ring.distance(shapely.LinearRing(sole.outline_mm)) for ring in rings) > inset_mm - 0.8


def test_a_pinched_waist_gives_two_loops_and_no_room_refuses():
    sole = cup(waist=0.8, wall=0.01, slope_deg=0.01)
    assert [each.name for each in plan_passes(sole, one_pass(inset_mm=12))] == ["loop-1", "loop-2"]
    for inset_mm in (50, 100):
        with pytest.raises(RefusedError) as refusal:
            plan_passes(sole, one_pass(inset_mm=inset_mm))
        assert refusal.value.code == "no_room"


@pytest.mark.parametrize(("wall", "depth_mm", "height_mm"), [(10, 3, 7), (24, 16, 8), (6, 15, 0)])
def test_a_wall_loop_keeps_its_depth_or_follows_the_foot(wall, depth_mm, height_mm):
    sole = cup(wall=wall, slope_deg=85)
    (ring,) = plan_passes(sole, one_pass(kind="wall", depth_mm=depth_mm))
    np.testing.assert_allclose(ring.targets_mm[:, 2], BED_MM + height_mm, atol=0.5 if height_mm else 1.5)
    assert shapely.distance(shapely.points(ring.targets_mm[:, :2]), shapely.LinearRing(sole.outline_mm)).max() < 5


def test_crossings_agree_with_shapely():
    rng = np.random.default_rng(1)
    for _ in range(100):
        loop = loops.smooth(rng.normal(size=(rng.integers(8, 90), 2)), rng.uniform(1, 12)) * 100
        assert (len(crossings(loop)) == 0) == shapely.LinearRing(loop).is_simple
        pieces = [loops.interpolate(loop, np.arange(len(loop) + 1.0), places) for places in simple_loops(loop)]
        assert sum(map(loops.area_mm2, pieces)) == pytest.approx(loops.area_mm2(loop))
        assert all(shapely.LinearRing(piece).is_simple for piece in pieces if len(piece) > 2)


@pytest.mark.parametrize(
    "values",
    [
        {"inset_mm": 4},
        {"kind": "spiral", "inset_mm": 4, "band_mm": 3, "tolerance_mm": 2},
        {"inset_mm": 4, "points": 44, "tolerance_mm": 1},
        {"inset_mm": float("nan"), "points": 44},
        {"kind": "wall", "inset_mm": 4, "points": 44},
        {"inset_mm": 4, "points": 44, "speed_mm_s": 0.2},
    ],
)
def test_a_pass_built_in_python_checks_itself(values):
    with pytest.raises(UsageError):
        PassRecipe(**values)
