"""Where to put waypoints on a curve so that the straight moves between them stray from it least."""

from functools import cache

import numpy as np

from gluepath.arrays import Floats
from gluepath.path.recipe import MAX_POINTS

_STEP_MM = 1.0
_HALF_WINDOW = 4  # steps
_STRAIGHT_PER_MM = 2e-4  # added to every curvature, so that a straight stretch gets some points too
_ROUNDS = 4
_CLOSEST_MM = 0.5  # on average: a robot cannot blend moves much shorter than this


def distances_mm(curve: Floats) -> Floats:
    """(N,) distance along an open curve."""
    steps = curve[1:] - curve[:-1]
    return np.concatenate([[0.0], np.sqrt(np.einsum("ij,ij->i", steps, steps)).cumsum()])


def read_at(values: Floats, along: Floats, at: Floats) -> Floats:
    """Per-point `values` (N, K) of an open curve, read at the distances `at`."""
    return np.array([np.interp(at, along, column) for column in values.T]).T


def place(
    curve: Floats, along: Floats, closed: bool, count: int | None, tolerance_mm: float | None
) -> tuple[Floats, float]:
    """Distances along the (N, 3) curve, both ends included, of `count` points or of enough for `tolerance_mm`,
    and the largest chord error.

    A closed curve ends on its first point, which is counted once. A chord of length s strays by about curvature * s^2
    / 8, so points are first spread as the square root of the curvature, and then shifted until the chords stray alike.
    """
    at = np.linspace(0, along[-1], max(int(along[-1] / _STEP_MM), 2 * _HALF_WINDOW) + 1)
    even = read_at(curve, along, at)
    density = np.sqrt(_curvature_per_mm(even, at[1], closed) + _STRAIGHT_PER_MM)
    effort = np.concatenate([[0.0], np.cumsum(density[1:] + density[:-1]) * at[1] / 2])
    if count is not None:
        return _balance(even, at, effort, min(count, int(along[-1] / _CLOSEST_MM)) - (not closed))
    assert tolerance_mm is not None
    chords = max(int(effort[-1] / np.sqrt(8 * tolerance_mm)), 8 if closed else 1)
    for _ in range(_ROUNDS):
        places, error_mm = _balance(even, at, effort, min(chords, MAX_POINTS))
        if error_mm <= tolerance_mm:
            break
        chords = int(chords * min(np.sqrt(error_mm / tolerance_mm), 1.15)) + 1
    # Against the curve as given: even steps cut its corners.
    while (errors := _chord_errors_mm(curve, along, places)).max() > tolerance_mm:
        places = np.sort(np.concatenate([places, ((places[1:] + places[:-1]) / 2)[errors > tolerance_mm]]))
    return places, float(errors.max())


def _balance(even: Floats, at: Floats, effort: Floats, chords: int) -> tuple[Floats, float]:
    marks = np.linspace(0, effort[-1], chords + 1)
    tried = []
    for _ in range(_ROUNDS):
        places = np.interp(marks, effort, at)
        errors = _chord_errors_mm(even, at, places)
        tried.append((places, float(errors.max())))
        # The power is below the ideal 1/2, which overshoots where a chord takes in a corner.
        shares = np.concatenate([[0.0], np.cumsum((errors + 0.02 * errors.max() + 1e-9) ** 0.4)])
        marks = np.interp(np.linspace(0, shares[-1], chords + 1), shares, marks)
    return min(tried, key=lambda attempt: attempt[1])


def _chord_errors_mm(curve: Floats, along: Floats, places: Floats) -> Floats:
    """For each chord, how far the curve's points stray from it."""
    ends = read_at(curve, along, places).T
    spans = ends[:, 1:] - ends[:, :-1]
    chord = np.searchsorted(places[1:-1], along)
    offset, span = curve.T - ends.take(chord, axis=1), spans.take(chord, axis=1)
    share = (offset * span).sum(axis=0) / ((spans * spans).sum(axis=0) + 1e-18).take(chord)
    offset -= share.clip(0, 1) * span
    errors = np.zeros(len(places) - 1)
    np.maximum.at(errors, chord, (offset * offset).sum(axis=0))
    return np.sqrt(errors)


def _curvature_per_mm(even: Floats, step_mm: float, closed: bool) -> Floats:
    """The size of the second derivative, Savitzky-Golay smoothed, of a curve with even steps."""
    if closed:
        before, after = even[-_HALF_WINDOW - 1 : -1], even[1 : _HALF_WINDOW + 1]
    else:
        before, after = 2 * even[0] - even[_HALF_WINDOW:0:-1], 2 * even[-1] - even[-2 : -_HALF_WINDOW - 2 : -1]
    bends = [np.convolve(axis, _second_derivative(), "valid") for axis in np.vstack([before, even, after]).T]
    curvature: Floats = np.linalg.norm(bends, axis=0) / step_mm**2
    return curvature


@cache
def _second_derivative() -> Floats:
    """The Savitzky-Golay weights for a parabola."""
    squares = np.arange(-_HALF_WINDOW, _HALF_WINDOW + 1.0) ** 2
    centred = squares - squares.mean()
    weights: Floats = 2 * centred / (centred @ centred)
    return weights
