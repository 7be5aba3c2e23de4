import numpy as np
import pytest

from gluepath.scan.belt import find_belt
from gluepath.scan.filter import without_spikes
from gluepath.scan.heightmap import HeightMap
from gluepath.simulate.mishaps import without_belt
from gluepath.simulate.scene import simulate_scan


def ramp():
    row, column = np.indices((60, 80))
    return HeightMap(
        (0.1 * column + 0.05 * row).astype(np.float32), np.array([5.0, -9]), np.array([[0.3, 0.4], [-0.8, 0.6]])
    )


def test_views_and_regridding_keep_each_height_in_its_place():
    whole = ramp()
    places = whole.to_mm(np.array([[20.3, 21.6], [41.5, 30.25]]))
    expected = [0.1 * 20.3 + 0.05 * 21.6, 0.1 * 41.5 + 0.05 * 30.25]
    regridded = whole.regrid(np.array([-60.0, -20]), np.eye(2) * 0.7, (150, 150))
    for height_map in (whole, whole.view(slice(7, 50, 2), slice(3, None, 3)), regridded):
        np.testing.assert_allclose(height_map.sample(places), expected, atol=0.01)
    assert np.isnan(whole.sample(whole.to_mm(np.array([[-3.0, 5]]))))


def test_the_filter_removes_spikes_and_keeps_creases_and_gaps():
    clean = np.minimum(np.arange(40, dtype=np.float32) * 0.5, 10) * np.ones((30, 1), np.float32)
    clean[10:15, 25:32] = np.nan
    spiked = clean.copy()
    spiked[5, 30], spiked[9, 28], spiked[20, 35] = 40, -5, np.nan
    np.testing.assert_array_equal(without_spikes(spiked), clean)


@pytest.mark.parametrize("sag_mm", [0, 1.5])
def test_a_tilted_sagging_belt_is_levelled(ordinary, sag_mm):
    rows, columns = ordinary.height_map.z_mm.shape
    across, along = np.linspace(-1, 1, columns), np.linspace(-1, 1, rows)[:, None]
    belt_mm = 650 + 4 * across - 6 * along + sag_mm * across**2
    z_mm = (belt_mm + np.where(np.isnan(ordinary.sole.surface.z_mm), 0, 20)).astype(np.float32)
    height_map = HeightMap(z_mm, ordinary.height_map.origin_mm, ordinary.height_map.steps_mm)
    assert np.abs(find_belt(height_map).under(height_map) - belt_mm).max() < 0.2


def test_a_belt_between_guide_rails_is_found():
    height_map = simulate_scan(3, easy=True, field_mm=(260, 400)).height_map
    z_mm = height_map.z_mm.copy()
    z_mm[:, :25] = z_mm[:, -25:] = 60
    middle = height_map.to_mm(np.array([[z_mm.shape[1] / 2, 5]]))
    belt = find_belt(HeightMap(z_mm, height_map.origin_mm, height_map.steps_mm))
    assert belt.z_mm(middle) == pytest.approx(height_map.sample(middle), abs=0.5)


def test_the_flat_rim_of_a_sole_is_not_taken_for_a_belt(ordinary):
    bare = without_belt(ordinary).height_map
    inside = np.isfinite(ordinary.sole.surface.z_mm)
    bed = inside & np.roll(inside, 16, 0) & np.roll(inside, -16, 0) & np.roll(inside, 16, 1) & np.roll(inside, -16, 1)
    flat = np.where(inside, 10 - 1.5 * bed, np.nan).astype(np.float32)
    assert find_belt(bare) is None
    assert find_belt(HeightMap(flat, bare.origin_mm, bare.steps_mm)) is None
