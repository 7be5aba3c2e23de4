import numpy as np
import pytest
from sort.things import sole_scan

from gluepath import loops
from gluepath.sole.descriptor import SAME_STYLE_MM, even_points, form_of, only_part, shape_context
from gluepath.sort.scans import PARTNER_MM, partner_distances_mm, styles


def true_form(*args):
    scan = sole_scan(*args)
    return form_of(only_part(scan.height_map), scan.sole.bond_line_mm)


def test_each_point_counts_all_the_others():
    context = shape_context(even_points(sole_scan(3).sole.outline_mm))
    assert context.shape == (8640,)
    assert context.reshape(120, 72).sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_from_the_right_end_of_a_circle_the_others_lie_to_the_left():
    turn = np.linspace(0, 2 * np.pi, 500, endpoint=False)
    points = even_points(np.column_stack([np.cos(turn), np.sin(turn)]) * 50)
    assert points[0] == pytest.approx([50, 0], abs=0.01)
    # Sector 0 points along -x, and a circle's points are spread evenly over the directions from one of them.
    by_sector = shape_context(points).reshape(120, 6, 12)[0].sum(axis=0)
    assert by_sector == pytest.approx(np.array([2, 2, 2, 1, 0, 0, 0, 0, 0, 1, 2, 2]) / 12, abs=0.006)


def test_shape_context_ignores_place_size_start_and_direction():
    outline_mm = sole_scan(3).sole.outline_mm
    other = np.roll(outline_mm * 3.7 + (5000, -80), 123, axis=0)[::-1]
    assert shape_context(even_points(other)) == pytest.approx(shape_context(even_points(outline_mm)), abs=1e-3)


def test_a_pose_is_what_measuring_the_moved_line_gives():
    form = true_form(3)
    for pose, signs in zip(form.poses(), [(1, 1), (-1, -1), (1, -1), (-1, 1)], strict=True):
        assert pose.points_mm == pytest.approx(even_points(form.points_mm * signs), abs=0.1)


def test_a_style_is_the_same_in_any_size_side_and_yaw():
    rows = styles([true_form(3), true_form(3, 290, "right", 1), true_form(3, 220, "left", 2), true_form(4)])
    apart_mm = np.linalg.norm(rows - rows[0], axis=1)
    assert apart_mm[1:3].max() < SAME_STYLE_MM < apart_mm[3]


def test_only_the_mirror_image_in_the_same_size_is_a_partner():
    others = [(3, 250, "right", 1), (3, 250, "left", 2), (3, 253.3, "right", 3), (4, 250, "right", 1)]
    apart_mm = partner_distances_mm([true_form(3), *(true_form(*other) for other in others)])
    assert (apart_mm[0] < PARTNER_MM).tolist() == [False, True, False, False, False]


def test_two_lefts_are_never_partners_however_straight_the_style():
    form = true_form(3)
    for asymmetry in (0, 0.02, 0.1, 1):
        points_mm = (form.points_mm * (1 + asymmetry) + form.mirrored().points_mm * (1 - asymmetry)) / 2
        noises_mm = np.random.default_rng(0).normal(0, 0.1, (6, 120, 2))
        lefts = [type(form)(points_mm + noise_mm, 0 * form.relief_mm) for noise_mm in noises_mm]
        assert np.isinf(partner_distances_mm(lefts)).all()


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_graded_sole_keeps_a_true_truth(side):
    sole = sole_scan(3, 290, side, 1).sole
    assert sole.side == side
    assert loops.area_mm2(sole.bond_line_mm) > 0
    assert np.ptp(true_form(3, 290, side, 1).points_mm[:, 0]) == pytest.approx(290, abs=2.5)
    bed_mm = sole.wall_mm[:, -1]
    assert np.median(np.abs(sole.surface.sample(bed_mm[:, :2]) - bed_mm[:, 2])) < 0.5
