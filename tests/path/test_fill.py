import numpy as np
import pytest
import shapely
from path.shapes import BED_MM, cup, moved_points, moved_sole, one_pass, random_cup, turn_2d, with_block

from gluepath.errors import RefusedError
from gluepath.path.passes import plan_passes

KINDS = pytest.mark.parametrize("kind", ["spiral", "zigzag"])


def fill(sole, kind, **values):
    return plan_passes(sole, one_pass(**{"kind": kind, "inset_mm": 9, "band_mm": 10} | values))


def lines_of(passes):
    return shapely.MultiLineString([each.targets_mm[:, :2] for each in passes])


@KINDS
def test_a_fill_covers_its_region_once_and_stays_inside(kind):
    rng = np.random.default_rng(2)
    for _ in range(12):
        sole, band_mm = random_cup(rng), rng.uniform(5, 12)
        (boundary,) = plan_passes(sole, one_pass(inset_mm=9))
        region, lines = shapely.Polygon(boundary.targets_mm[:, :2]), lines_of(fill(sole, kind, band_mm=band_mm))
        assert lines.is_simple
        assert region.buffer(1 - band_mm / 2).contains(lines)
        assert lines.buffer(band_mm / 2).intersection(region).area > 0.85 * region.area
        assert lines.length * band_mm < 1.3 * region.area


@KINDS
def test_a_fill_does_not_cross_a_pinched_waist(kind):
    sole = cup(waist=0.75, wall=2)
    lines = lines_of(fill(sole, kind))
    assert not lines.intersects(shapely.LineString([(-100, 180), (100, 180)]))
    assert lines.bounds[1] < 80 < 280 < lines.bounds[3]


@KINDS
@pytest.mark.parametrize("z", [BED_MM - 12, np.nan])
def test_pockets_and_holes_in_the_data_are_bridged(kind, z):
    sole = with_block(cup(), 3, 240, 20, 40, z)
    heights = np.concatenate([each.targets_mm[:, 2] for each in fill(sole, kind)])
    np.testing.assert_allclose(heights, BED_MM, atol=0.5)


def test_a_pocket_wider_than_the_bridge_is_followed():
    (zigzag,) = fill(with_block(cup(), 3, 240, 20, 40, BED_MM - 12), "zigzag", bridge_mm=10)
    assert zigzag.targets_mm[:, 2].min() == pytest.approx(BED_MM - 12, abs=0.5)


def test_a_fill_follows_the_slope_of_the_bed_and_turns_with_the_sole():
    sole, matrix, shift = cup(spring=20, wall=2), turn_2d(70), (5, 9)
    (before,), (after,) = fill(sole, "zigzag"), fill(moved_sole(sole, matrix, shift), "zigzag")
    ahead = (before.targets_mm[:, 1] - 180) / 130
    np.testing.assert_allclose(before.targets_mm[:, 2], BED_MM + 20 * ahead**2, atol=0.7)
    aims = before.targets_mm - before.tips_mm
    np.testing.assert_allclose(aims[:, 1] / -aims[:, 2], 40 / 130 * ahead, atol=0.08)
    np.testing.assert_allclose(after.tips_mm, moved_points(before.tips_mm, matrix, shift), atol=0.1)


@KINDS
def test_start_and_direction(kind):
    heel, toe, back = (fill(cup(), kind, **each)[0] for each in ({}, {"start_percent": 50}, {"direction": "cw"}))
    assert heel.targets_mm[0, 1] < 80 < 280 < toe.targets_mm[0, 1]
    assert heel.targets_mm[1, 0] > heel.targets_mm[0, 0]
    assert back.targets_mm[1, 0] < back.targets_mm[0, 0]


def test_a_point_count_is_kept_unless_it_would_cut_across_the_lanes():
    assert len(fill(cup(), "zigzag", points=150)[0].targets_mm) == 150
    with pytest.raises(RefusedError) as refusal:
        fill(cup(), "zigzag", points=12)
    assert refusal.value.code == "too_few_points"
