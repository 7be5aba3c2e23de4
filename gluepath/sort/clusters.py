"""Clustering shape descriptors."""

import warnings

import numpy as np
from scipy.cluster.hierarchy import cut_tree, fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import MiniBatchKMeans
from sklearn.metrics import silhouette_score

from gluepath.arrays import Floats, Ints
from gluepath.sort.matching import distances

_SAMPLE = 2000


def clustered(rows: Floats, groups: int | None, same_within: float, most: int | None = None) -> list[Ints]:
    """The members of each group: largest group first, and most typical member first.

    Without `groups`, their number is that of the clumps whose rows are `same_within` of each other on average. Where
    `most` is given, clumps are then merged to the number, at most that, with the best silhouette score.
    """
    if len(rows) < 2:
        return [np.arange(len(rows))]
    centres = _first_centres(rows, groups, same_within, most)
    # Started at random, k-means often splits a large group and merges two small ones.
    means = MiniBatchKMeans(len(centres), init=centres, n_init=1, reassignment_ratio=0, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        labels = means.fit(rows).labels_
    apart = distances(rows, means.cluster_centers_)[np.arange(len(rows)), labels]
    order = apart.argsort(kind="stable")
    return sorted((order[labels[order] == label] for label in np.unique(labels)), key=len, reverse=True)


def _first_centres(rows: Floats, groups: int | None, same_within: float, most: int | None) -> Floats:
    sample = rows[np.sort(np.random.default_rng(0).permutation(len(rows))[: max(_SAMPLE, groups or 0)])]
    centred = sample - sample.mean(axis=0)
    apart = squareform(distances(centred, centred), checks=False).astype(float)
    labels: Ints
    if groups:
        labels = cut_tree(linkage(apart, "ward"), [min(groups, len(sample))])[:, 0]
    else:
        labels = fcluster(linkage(apart, "average"), same_within, "distance")
        counts = range(2, min(most or 0, labels.max(), len(sample) - 1) + 1)
        if counts:
            cuts = cut_tree(linkage(apart, "ward"), counts).T
            labels = max(cuts, key=lambda cut: silhouette_score(squareform(apart), cut, metric="precomputed"))
    return np.array([sample[labels == label].mean(axis=0) for label in np.unique(labels)])


def alike(rows: Floats, examples: Floats, within: float) -> Ints:
    """The rows that are like any of the examples, most alike first.

    An example may be an odd one of its kind, so each is first moved to the mean of the rows near it.
    """
    near = distances(examples, rows) < within
    centres = (examples + near @ rows) / (1 + near.sum(axis=1, keepdims=True, dtype=np.float32))
    apart = distances(centres, rows).min(axis=0)
    order: Ints = apart.argsort(kind="stable")
    return order[: np.count_nonzero(apart < within)]
