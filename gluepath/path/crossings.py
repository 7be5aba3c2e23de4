"""Where a loop crosses itself in plan view, as an inset does at a pointed toe or a narrow waist."""

import numpy as np

from gluepath.arrays import Floats

_BLOCK = 4  # segments that share a bounding box
_PAIRS = np.indices((_BLOCK, _BLOCK))


def crossings(loop: Floats) -> Floats:
    """(K, 2) the two fractional indices, the lower first, of each place where the loop meets itself."""
    count = len(loop)
    points = loop[:, 0] + 1j * loop[:, 1]
    steps = np.roll(points, -1) - points
    blocks = np.minimum(np.arange(0, count, _BLOCK)[:, None] + np.arange(_BLOCK + 1), count)
    corners = points[blocks.T % count].astype(np.complex64, order="C")
    overlap = np.ones((len(blocks), len(blocks)), bool)
    for axis in (corners.real, corners.imag):
        overlap &= axis.min(axis=0)[:, None] <= axis.max(axis=0)
    first, second = np.divmod(np.flatnonzero(overlap & overlap.T), len(blocks))
    first, second = first[first <= second], second[first <= second]
    i, j = (
        (_BLOCK * block[:, None] + inner.ravel()).ravel() for block, inner in zip((first, second), _PAIRS, strict=True)
    )
    apart = np.flatnonzero((i + 1 < j) & (j < count) & (j - i < count - 1))
    i, j = i[apart], j[apart]
    gap = (points[j] - points[i]).conj()
    with np.errstate(divide="ignore", invalid="ignore"):
        slant = (steps[i].conj() * steps[j]).imag
        along_i, along_j = (gap * steps[j]).imag / slant, (gap * steps[i]).imag / slant
    # Segments on one straight line have no slant but for rounding, and do not cross.
    meet = (abs(slant) > 1e-9) & (along_i >= 0) & (along_i < 1) & (along_j >= 0) & (along_j < 1)
    return np.stack([(i + along_i)[meet], (j + along_j)[meet]], axis=1)


def simple_loops(loop: Floats) -> list[Floats]:
    """The loop cut at its crossings into loops that have none, each as rising fractional indices into it."""
    ends = sorted((place, k) for k, pair in enumerate(crossings(loop).tolist()) for place in pair)
    loops: list[Floats] = []
    # The walk so far, as stretches that each begin at a crossing. Meeting one of those again closes a loop.
    walk: list[tuple[int | None, Floats]] = []
    begin, opened_by = 0.0, None
    for end, crossing in [*ends, (float(len(loop)), -1)]:
        walk.append((opened_by, np.concatenate([[begin], np.arange(np.floor(begin) + 1, end)])))
        names = [name for name, _ in walk]
        begin, opened_by = end, crossing
        if crossing in names:
            loops.append(np.concatenate([places for _, places in walk[names.index(crossing) :]]))
            del walk[names.index(crossing) :]
    return [np.concatenate([places for _, places in walk]), *loops]
