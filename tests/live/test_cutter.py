from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from live.belt import DISH_MM2, SETTINGS, X_MM, Belt, batches, cut, error_mm, on_belt_mm, raised_mm2, steady

from gluepath.errors import UsageError
from gluepath.live.cutter import Cutter
from gluepath.scan.settings import ScannerSettings
from gluepath_drivers.profiles import wrapped

ONE = Belt((10, 160))
visible_or_not = pytest.mark.parametrize("visible", [True, False])


def check_whole(cutout, belt, dishes=1, first_tick=0):
    assert cutout.refusal is None
    assert error_mm(on_belt_mm(cutout, first_tick), belt) < 0.05
    assert raised_mm2(cutout) == pytest.approx(dishes * DISH_MM2, rel=0.01)


@visible_or_not
def test_even_profiles_are_kept_as_they_are(visible):
    belt = Belt((10, 160), visible=visible)
    (cutout,) = cut(belt.profiles(steady(320)))
    points_mm = on_belt_mm(cutout)
    np.testing.assert_allclose(cutout.height_map.pitch_mm, 0.5)
    np.testing.assert_allclose(cutout.height_map.z_mm, belt.z_mm(*points_mm.round(3).T[:2]).T, atol=1e-4)
    check_whole(cutout, belt)


def test_a_cutout_comes_as_soon_as_its_margin_has_passed():
    cutter, profiles = Cutter(SETTINGS), ONE.profiles(steady(400))
    ((row, (cutout,)),) = [(row, done) for row in range(800) if (done := cutter.add(profiles[row : row + 1]))]
    assert 270 <= row * 0.5 <= 274
    raised = np.argwhere(cutout.height_map.z_mm > 38)
    assert min(*raised.min(axis=0), *(cutout.height_map.z_mm.shape - raised.max(axis=0))) * 0.5 >= 10


@settings(max_examples=15)
@given(
    moves=st.lists(st.tuples(st.sampled_from([-0.7, -0.2, 0, 0.03, 0.3, 0.9]), st.integers(1, 90)), max_size=12),
    first_tick=st.sampled_from([0, 2**31 - 16_000, 2**32 - 16_000]),
)
def test_speed_changes_stops_roll_back_and_wrap_change_nothing(moves, first_tick):
    steps_mm = np.concatenate([[0.5] * 200, *([step_mm] * count for step_mm, count in moves), [0.6] * 2000])
    y_mm = np.cumsum(steps_mm).round(2)
    y_mm = y_mm[(y_mm > 0) & (y_mm < 330)]
    (cutout,) = cut(ONE.profiles(y_mm, first_tick=first_tick))
    check_whole(cutout, ONE, first_tick=first_tick)


def test_an_encoder_may_wrap_early():
    profiles = ONE.profiles(steady(320))
    (cutout,) = cut(replace(profiles, encoder=profiles.encoder % 10_000, encoder_span=10_000))
    check_whole(cutout, ONE)


@pytest.mark.parametrize("counting", [1, -1])
@pytest.mark.parametrize("travel_sign", [1, -1])
@pytest.mark.parametrize("flipped", [False, True])
def test_y_is_the_signed_count_from_the_origin(counting, travel_sign, flipped):
    profiles = ONE.profiles(steady(320), sign=counting)
    sent = replace(profiles, z_mm=-profiles.z_mm) if flipped else profiles
    (cutout,) = cut(sent, replace(SETTINGS, travel_sign=travel_sign, mirror_x=flipped, z_down=flipped))
    x_mm, y_mm, z_mm = cutout.height_map.to_points().T
    ticks = wrapped(cutout.encoder_count) + travel_sign * y_mm / 0.01
    assert error_mm(np.stack([-x_mm if flipped else x_mm, counting * ticks * 0.01, z_mm], axis=-1), ONE) < 0.01
    assert y_mm.min() == 0


def test_rows_are_placed_by_time_at_a_set_speed():
    profiles = ONE.profiles(steady(320))
    (by_time,), (by_count,) = cut(replace(profiles, encoder=None), ScannerSettings(belt_speed_mm_s=200)), cut(profiles)
    assert by_time.encoder_count is None
    assert raised_mm2(by_time) == pytest.approx(raised_mm2(by_count))


def test_the_scale_is_never_guessed():
    profiles = ONE.profiles(steady(20))
    with pytest.raises(UsageError, match=r"scanner\.mm_per_tick"):
        cut(profiles, ScannerSettings())
    with pytest.raises(UsageError, match="no encoder"):
        cut(replace(profiles, encoder=None))
    with pytest.raises(UsageError, match="no time"):
        cut(replace(profiles, time_s=None), ScannerSettings(belt_speed_mm_s=200))


@visible_or_not
@pytest.mark.parametrize("order", [1, -1])
def test_uneven_points_are_put_on_even_columns(visible, order):
    belt, y_mm = Belt((10, 160), visible=visible), steady(320)
    x_mm = X_MM * (1 + X_MM / 1500) + np.random.default_rng(0).uniform(-0.1, 0.1, (len(y_mm), len(X_MM)))
    profiles = belt.profiles(y_mm, x_mm[:, ::order])
    (cutout,) = cut(replace(profiles, x_mm=np.where(profiles.valid, profiles.x_mm, np.float32(np.nan))))
    check_whole(cutout, belt)


def test_very_fine_profiles_are_thinned():
    (cutout,) = cut(ONE.profiles(np.arange(40, 280, 0.05), np.arange(-80, 80, 0.1)))
    np.testing.assert_allclose(cutout.height_map.pitch_mm, [0.4, 0.15], atol=0.01)
    check_whole(cutout, ONE)


@visible_or_not
@pytest.mark.parametrize("start_mm", [61, 70, 110, 160, 230, 255])
@pytest.mark.parametrize("x_mm", [X_MM, X_MM[210:430]], ids=["wide", "narrow"])
def test_a_sole_under_the_laser_at_the_start_is_skipped(visible, start_mm, x_mm):
    belt = Belt((10, 160), (10, 420), visible=visible)
    (cutout,) = cut(belt.profiles(steady(560, start_mm), x_mm))
    check_whole(cutout, belt)
    assert cutout.encoder_count > 30_000


@visible_or_not
@pytest.mark.parametrize(
    "places",
    [[(-45, 160), (45, 160)], [(-45, 160), (45, 250)], [(-55, 160, 0.5), (55, 180, 0.5)]],
    ids=["abreast", "staggered", "slanted"],
)
def test_neighbours_are_cut_apart_or_kept_together(visible, places):
    belt = Belt(*places, visible=visible)
    profiles = belt.profiles(steady(420))
    first, second = cut(profiles)
    check_whole(first, belt)
    check_whole(second, belt)
    (both,) = cut(profiles, together=True)
    check_whole(both, belt, dishes=2)


def test_an_endless_staggered_line_with_a_guide_rail_takes_bounded_memory():
    period = Belt((-50, 120), (50, 0), (50, 240)).profiles(steady(240))
    period.z_mm[:, -12:] = 70
    cutter, cutouts, held = Cutter(SETTINGS), [], []
    for turn in range(12):
        moved = replace(period, frame=period.frame + 480 * turn, encoder=period.encoder + 24_000 * turn)
        cutouts += [cutout for batch in batches(moved) for cutout in cutter.add(batch)]
        held.append((cutter.track.cells, sum(len(shape.patches) for shape in cutter.under_laser + cutter.partial)))
    assert [raised_mm2(cutout) for cutout in cutouts] == pytest.approx([DISH_MM2] * 23, rel=0.01)
    assert (np.max(held[6:], axis=0) <= np.max(held[:6], axis=0)).all()


def test_a_belt_that_never_clears_is_refused_once_and_forgotten():
    cutter = Cutter(SETTINGS)
    profiles = Belt(*[(0, y_mm) for y_mm in range(160, 2400, 150)]).profiles(np.arange(0.0, 2200), X_MM[::2])
    assert [cutout.refusal.code for batch in batches(profiles) for cutout in cutter.add(batch)] == ["touching"]
    assert cutter.track.cells < 100 * 300


def lose(profiles, start_mm, length_mm):
    y_mm = profiles.encoder * 0.01
    return profiles[(y_mm < start_mm) | (y_mm >= start_mm + length_mm)]


@pytest.mark.parametrize("length_mm", [0.5, 3, 10])
def test_lost_profiles_are_unseen_rows_in_their_place(length_mm):
    (cutout,) = cut(lose(ONE.profiles(steady(320)), 150, length_mm))
    assert cutout.refusal is None
    assert error_mm(on_belt_mm(cutout), ONE) < 0.01
    unseen = np.flatnonzero(np.isnan(cutout.height_map.z_mm).all(axis=1))
    np.testing.assert_allclose(cutout.encoder_count * 0.01 + unseen * 0.5, steady(150 + length_mm, 150))


@visible_or_not
@pytest.mark.parametrize(("start_mm", "length_mm"), [(150, 15), (120, 80), (56, 8), (20, 70), (256, 6), (240, 50)])
def test_a_long_gap_or_a_short_one_at_an_end_refuses_that_sole_alone(visible, start_mm, length_mm):
    belt = Belt((10, 160), (10, 440), visible=visible)
    spoilt, good = cut(lose(belt.profiles(steady(600)), start_mm, length_mm))
    assert spoilt.refusal.code == "profiles_lost"
    check_whole(good, belt)


@pytest.mark.parametrize("ticks", [600, -600, -16_000, 10**9])
def test_an_encoder_that_jumps_refuses_that_sole_alone(ticks):
    belt = Belt((10, 160), (10, 440))
    profiles = belt.profiles(steady(600))
    profiles.encoder[320:] += ticks
    spoilt, good = cut(profiles)
    assert spoilt.refusal.code == "position_lost"
    check_whole(good, belt, first_tick=ticks)


@pytest.mark.parametrize(("step_mm", "code"), [(2.2, "too_coarse"), (5, "position_lost")])
def test_a_belt_that_is_too_fast_is_refused(step_mm, code):
    (cutout,) = cut(ONE.profiles(np.arange(0, 400, step_mm)))
    assert cutout.refusal.code == code


def test_spikes_and_a_drifting_belt_are_not_soles():
    profiles, rng = Belt().profiles(steady(800)), np.random.default_rng(0)
    profiles.z_mm[:] += 0.03 * steady(800)[:, None] + 25 * (rng.random(profiles.z_mm.shape) < 0.01)
    profiles.z_mm[800:] += 4
    assert cut(profiles) == []
