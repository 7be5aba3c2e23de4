"""Matching embeddings, and describing a silhouette."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.timing import Figure, median_ms, ratio
from gluepath.arrays import Floats
from gluepath.simulate.scene import true_sole
from gluepath.sole.descriptor import even_points, shape_context
from gluepath.sort.features import unit
from gluepath.sort.head import DIMENSIONS
from gluepath.sort.matching import distances, greedy_pairs


def measure(scratch: Path) -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    shoes = rng.standard_normal((1500, DIMENSIONS), np.float32)
    embeddings = unit(np.vstack([shoes, shoes[:500] + 0.4 * rng.standard_normal((500, DIMENSIONS), np.float32)]))

    def bare() -> Floats:
        squares = embeddings @ embeddings.T
        squares *= -2
        squares += 2
        apart: Floats = np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
        return apart

    def matching(threshold: float) -> object:
        return greedy_pairs(distances(embeddings, embeddings), threshold)

    half_ms, all_ms, bare_ms = median_ms(lambda: matching(0.8), lambda: matching(2), bare)
    yield ratio("matching 2,000 embeddings, half single / their distance matrix", half_ms, bare_ms, 3)
    yield ratio("the same, pairing them all", all_ms, bare_ms, 3)

    outline_mm = true_sole(0).outline_mm
    (context_ms,) = median_ms(lambda: shape_context(even_points(outline_mm)), repeats=99)
    yield Figure("shape context of a silhouette", context_ms, "ms", 2)
