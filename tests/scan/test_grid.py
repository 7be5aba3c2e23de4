import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from moves import rigid_move

from gluepath import RefusedError, Scan
from gluepath.scan.grid import to_height_map


def lattice(x_pitch_mm=0.43, y_pitch_mm=0.8, rows=120, columns=150):
    x, y = np.meshgrid(np.arange(columns) * x_pitch_mm, np.arange(rows) * y_pitch_mm)
    return np.dstack([x, y, np.random.default_rng(0).uniform(0, 50, x.shape)]).astype(np.float32)


def heights_at(height_map, points):
    column, row = np.rint(height_map.to_cells(points[:, :2])).astype(int).T
    return height_map.z_mm[row, column]


@settings(max_examples=40)
@given(st.floats(0, 360), st.floats(0.1, 1), st.floats(0.3, 1), st.booleans())
def test_points_measured_on_a_grid_stay_where_they_were(angle_deg, x_pitch_mm, y_pitch_mm, mirror):
    move, _ = rigid_move(angle_deg, (300, -200, 0), mirror)
    points = np.random.default_rng(1).permutation(move(lattice(x_pitch_mm, y_pitch_mm)).reshape(-1, 3))
    height_map = to_height_map(Scan(points))
    cells = height_map.to_cells(points[:, :2])
    assert np.abs(cells - np.rint(cells)).max() < 0.02
    assert np.array_equal(heights_at(height_map, points), points[:, 2])


def test_organised_and_unorganised_points_give_one_map():
    points = lattice()
    points[30:40, 50:70] = np.nan
    organised, loose = to_height_map(Scan(points)), to_height_map(Scan(points.reshape(-1, 3)[::-1]))
    np.testing.assert_array_equal(organised.z_mm, loose.z_mm)
    np.testing.assert_allclose(organised.origin_mm, loose.origin_mm, atol=1e-3)
    assert np.isnan(organised.z_mm).sum() == 200


def test_rows_that_are_not_evenly_spaced_are_placed_by_their_coordinates():
    points = lattice()
    points[60:, :, 1] += 8
    height_map = to_height_map(Scan(points))
    assert height_map.z_mm.shape == (130, 150)
    assert np.array_equal(heights_at(height_map, points.reshape(-1, 3)), points[..., 2].ravel())


@pytest.mark.parametrize("jitter_mm", [(0.2, 0), (0.2, 0.4)])
def test_points_off_any_grid_keep_their_surface(jitter_mm):
    points = lattice().reshape(-1, 3)
    points[:, :2] += np.random.default_rng(2).uniform(-1, 1, (len(points), 2)) * jitter_mm
    points[:, 2] = 0.2 * points[:, 0]
    height_map = to_height_map(Scan(points))
    assert np.isfinite(height_map.z_mm[2:-2, 2:-2]).mean() > 0.75
    assert np.nanmax(np.abs(height_map.sample(points[:, :2]) - points[:, 2])) < 0.2


@pytest.mark.parametrize("stray", [(1e7, -1e7, 0), (3e38, 0, 0), (400, 30, 5), (np.inf, 0, 0), (20, 20, np.nan)])
def test_a_stray_point_changes_nothing(stray):
    points = lattice().reshape(-1, 3)
    strayed = to_height_map(Scan(np.vstack([points, stray], dtype=np.float32)))
    np.testing.assert_array_equal(strayed.z_mm, lattice()[..., 2])


@pytest.mark.parametrize(
    ("points", "code"),
    [
        (np.empty((0, 3)), "empty_belt"),
        (np.empty((0, 5, 3)), "empty_belt"),
        (np.full((100, 100, 3), np.nan), "empty_belt"),
        (np.ones((5000, 3)), "empty_belt"),
        (lattice(2.5, 2.5), "too_coarse"),
        (np.vstack([lattice(), lattice() + np.array([9e4, 9e4, 0])]).reshape(-1, 3), "too_large"),
    ],
)
def test_what_cannot_hold_a_sole_is_refused(points, code):
    with pytest.raises(RefusedError) as caught:
        to_height_map(Scan(points.astype(np.float32)))
    assert caught.value.code == code
