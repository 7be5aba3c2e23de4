import numpy as np

from gluepath.sole.bridge import bridged


def circle(radius_mm, count):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return radius_mm * np.column_stack([np.cos(angles), np.sin(angles)])


def test_it_is_the_least_squares_solution():
    rng = np.random.default_rng(0)
    points_mm, weights = rng.normal(size=(61, 3)), np.where(rng.random(61) < 0.3, rng.uniform(0, 0.8, 61), 1)
    third = np.linalg.matrix_power(np.eye(61) - np.roll(np.eye(61), 1, axis=1), 3)
    expected_mm = np.linalg.solve(np.diag(weights) + 50 * third.T @ third, weights[:, None] * points_mm)
    np.testing.assert_allclose(bridged(points_mm, weights, 50), expected_mm, atol=1e-8)


def test_a_gap_is_closed_by_the_arc_that_its_sides_imply():
    true_mm, weights = circle(30, 150), np.ones(150)
    guessed_mm = true_mm.copy()
    guessed_mm[-8:] *= 0.8
    guessed_mm[:8] *= 0.8
    weights[-8:] = weights[:8] = 0
    assert np.abs(bridged(guessed_mm, weights, 50) - true_mm).max() < 0.05
