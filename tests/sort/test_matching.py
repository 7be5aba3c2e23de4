import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from gluepath.sort.matching import accuracies, distances, greedy_pairs, half_single


def by_sorting(apart, threshold):
    pairs, free = [], set(range(len(apart)))
    for distance, first, second in sorted((apart[a, b], a, b) for b in range(len(apart)) for a in range(b)):
        if distance <= threshold and {first, second} <= free:
            free -= {first, second}
            pairs.append((first, second))
    return pairs


@given(st.integers(0, 40), st.floats(0, 4), st.integers(0, 1000))
def test_the_pairs_are_those_of_sorting_every_distance(count, threshold, seed):
    rows = np.random.default_rng(seed).normal(size=(count, 3))
    apart = cdist(rows, rows)
    assert distances(rows, rows) == pytest.approx(apart, abs=1e-6)
    assert [(match.first, match.second) for match in greedy_pairs(apart, threshold)] == by_sorting(apart, threshold)


def test_identical_shoes_are_each_paired_once():
    matches = greedy_pairs(np.zeros((7, 7)), 0.1)
    assert len(matches) == 3
    assert len({shoe for match in matches for shoe in (match.first, match.second)}) == 6


def test_accuracy_counts_shoes_rightly_paired_or_rightly_single():
    places = np.array([[0], [1], [10], [99], [12], [99]], float)
    scores = accuracies(cdist(places, places), np.array([0, 1, 2, 4]), np.array([0.5, 1.5, 2.5]))
    assert scores.tolist() == [0.5, 1, 0.5]


def test_half_of_a_draw_is_single():
    for draw in half_single(30, 3):
        assert len(set(draw)) == 40
        assert np.isin(draw ^ 1, draw).sum() == 20
