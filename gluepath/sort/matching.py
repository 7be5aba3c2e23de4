"""Greedy pairing, closest first, and how it is scored."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gluepath.arrays import Floats, Ints


@dataclass(frozen=True)
class Match:
    first: int
    second: int
    distance: float


def distances(rows: Floats, others: Floats) -> Floats:
    """(len(rows), len(others)), Euclidean."""
    squares = rows @ others.T
    squares *= -2
    squares += np.einsum("ij,ij->i", rows, rows)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    apart: Floats = np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
    return apart


def greedy_pairs(apart: Floats, threshold: float) -> list[Match]:
    """Closest first, until the distance passes `threshold`. `apart` is (N, N) and symmetric.

    Two items that are each other's nearest will be paired whatever happens to the rest. So following a chain of
    nearest neighbours gives the greedy result without sorting every distance.
    """
    closed = np.zeros(len(apart), apart.dtype)  # infinite for what is in the chain, paired or found single
    matches = []
    for start in range(len(apart)):
        if closed[start]:
            continue
        chain = [(start, np.inf)]
        while chain:
            item, step = chain[-1]
            closed[item] = np.inf
            row = apart[item] + closed
            nearest = int(row.argmin())
            if row[nearest] < step and row[nearest] <= threshold:
                chain.append((nearest, float(row[nearest])))
                continue
            if len(chain) > 1:
                first, second = sorted((item, chain[-2][0]))
                matches.append(Match(first, second, step))
            del chain[-2:]
    return sorted(matches, key=lambda match: match.distance)


def accuracies(apart: Floats, present: Ints, thresholds: Floats) -> Floats:
    """At each threshold, the share of the `present` shoes that are rightly paired or rightly left single.

    Shoes 2k and 2k + 1 of `apart` are a true pair.
    """
    single = ~np.isin(present ^ 1, present)
    right = np.full(len(thresholds), float(single.sum()))
    for match in greedy_pairs(apart[np.ix_(present, present)], float(thresholds.max())):
        both = [match.first, match.second]
        gain = 2 if present[match.first] ^ 1 == present[match.second] else -single[both].sum()
        right[thresholds >= match.distance] += gain
    right /= len(present)
    return right


def half_single(pairs: int, draws: int) -> Iterator[Ints]:
    """Draws of shoes from that many true pairs, in each of which half of the shoes have lost their partner."""
    rng = np.random.default_rng(0)
    for _ in range(draws):
        whole, broken = np.split(2 * rng.permutation(pairs), [round(pairs / 3)])
        yield np.concatenate([whole, whole + 1, broken + rng.integers(2, size=len(broken))])
