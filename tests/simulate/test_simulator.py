import numpy as np
import pytest

from gluepath import loops
from gluepath.simulate.chance import FEATURES
from gluepath.simulate.scene import simulate_scan
from gluepath.sole.shape import WALL_INSETS_MM


def test_a_seed_decides_the_scan():
    one, again, other = (simulate_scan(seed, pitch_mm=(1, 1)).height_map.z_mm for seed in (5, 5, 6))
    np.testing.assert_array_equal(one, again)
    assert not np.array_equal(one, other, equal_nan=True)


@pytest.mark.parametrize("seed", range(6))
def test_the_true_wall_is_at_its_insets_and_on_the_surface(seed):
    sole = simulate_scan(
        seed, without=frozenset(FEATURES) - {"rounded-rim", "wedge", "flare"}, pitch_mm=(0.3, 0.3)
    ).sole
    insets_mm = np.linalg.norm(sole.wall_mm - sole.wall_mm[:, :1], axis=2)
    assert np.abs(insets_mm - WALL_INSETS_MM).max() < 0.25
    glue_mm = sole.wall_mm[:, WALL_INSETS_MM.index(4)]
    across_mm = np.linspace(-0.5, 0.5, 41)
    around_mm = sole.surface.sample_lines(glue_mm[:, :2], loops.outward_normals(sole.bond_line_mm), across_mm)
    assert np.nanmin(np.hypot(around_mm - glue_mm[:, 2:], across_mm), axis=1).mean() < 0.25


@pytest.mark.parametrize("seed", range(4))
def test_on_a_rounded_rim_the_bond_line_is_the_crest(seed):
    scans = (simulate_scan(100 * seed + n, without=frozenset(FEATURES) - {"rounded-rim"}) for n in range(100))
    sole = next(scan for scan in scans if scan.features).sole
    line_mm = sole.bond_line_mm
    sections_mm = sole.surface.sample_lines(line_mm[:, :2], loops.outward_normals(line_mm), np.linspace(-3, 1, 41))
    assert np.median(np.abs(np.nanmax(sections_mm, axis=1) - line_mm[:, 2])) < 0.1


def test_soles_vary_in_size_side_and_features():
    scans = [simulate_scan(seed, pitch_mm=(2, 2)) for seed in range(120)]
    lengths_mm = [scan.sole.length_mm for scan in scans]
    assert min(lengths_mm) < 135
    assert max(lengths_mm) > 340
    assert {scan.sole.side for scan in scans} == {"left", "right"}
    assert frozenset().union(*(scan.features for scan in scans)) == set(FEATURES)
