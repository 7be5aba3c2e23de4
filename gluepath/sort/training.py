"""Learning from a user's own pairs: which photos belong together, and the threshold that suits them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from gluepath.arrays import Floats
from gluepath.errors import InputError, RefusedError, UsageError
from gluepath.sort.features import Backbone
from gluepath.sort.head import Matcher
from gluepath.sort.items import MAX_ITEMS, VIEWS, Aside, entries, is_scan
from gluepath.sort.looks import Looker, Shoe
from gluepath.sort.matching import accuracies, half_single
from gluepath.sort.triplets import fit_head

LEAST_PAIRS = 12
THRESHOLDS = np.arange(0.02, 1.5, 0.005)
_FOLDS = 5
_LUCK = 0.005  # accuracies this close count as equal
_BATCH_PAIRS = 40  # shoes are validated in batches of about this many pairs
_SIDE = re.compile(r"(?<![a-z])(left|right|l|r)(?![a-z])")


@dataclass(frozen=True)
class Trained:
    matcher: Matcher
    pairs: int
    # Pairing accuracy on pairs that were held out: with every partner present, and with half of the shoes single.
    accuracy: tuple[float, float]


def labelled_pairs(folder: Path, aside: Aside) -> list[tuple[Path, Path]]:
    """Photos or shoes' folders whose paths differ only in the word left or right (or l or r), in order of name."""
    sides: dict[str, list[tuple[str, Path]]] = defaultdict(list)
    waiting = entries(folder)
    for item in waiting:
        name = (item.name if item.is_dir() else item.stem).lower()
        if words := sorted(_SIDE.finditer(name), key=lambda word: len(word[0])):
            key = str(item.parent / f"{name[: words[-1].start()]}*{name[words[-1].end() :]}")
            sides[key].append((words[-1][0][0], item))
        elif item.is_dir() and item.parent == folder:
            waiting += entries(item)
        elif not is_scan(item):
            aside.refusals[item] = RefusedError("unlabelled", f"{item}: its name says neither left nor right")
        if len(waiting) > MAX_ITEMS:
            raise UsageError(f"{folder} holds more than the limit of {MAX_ITEMS:,} items")
    pairs = []
    for _, found in sorted(sides.items()):
        if sorted(side for side, _ in found) == ["l", "r"]:
            pairs.append((min(found)[1], max(found)[1]))
            continue
        for _, item in found:
            aside.refusals[item] = RefusedError("unlabelled", f"{item}: its name has no single partner")
    return pairs


def train(folder: Path, looker: Looker, copies: int, seed: int, aside: Aside) -> Trained:
    """`copies` is how many augmented copies of each photo to learn from, beside the photo itself."""
    pairs = _enough(folder, labelled_pairs(folder, aside))
    looks = aside.survey(
        [item for pair in pairs for item in pair],
        lambda item: [looker.shoe(item, copy) for copy in range(copies + 1)],
        "shoe",
    )
    pairs = [(left, right) for left, right in pairs if {left, right} <= looks.keys()]
    pairs = _enough(folder, [(left, right) for left, right in pairs if looks[left][0].keys() & looks[right][0].keys()])
    shoes = [looks[item] for pair in pairs for item in pair]

    # Neighbours in name are often photographed together, and their floor would give them away: hold out whole runs.
    untrained, scores = Matcher(looker.backbone, np.inf), []
    for held in tqdm(np.array_split(np.arange(len(pairs)), _FOLDS), unit="fold", delay=2, leave=False):
        start, stop = 2 * held[0], 2 * held[-1] + 2
        rivals = _fitted(shoes[:start] + shoes[stop:], looker.backbone, seed), untrained
        scores.append([validated(rival.distances([shoe[0] for shoe in shoes[start:stop]])) for rival in rivals])
    with_head, without = np.mean(scores, axis=0)
    # A head learnt from few pairs can do worse than none, and then only the threshold is kept.
    helps = with_head.mean(axis=0).max() >= without.mean(axis=0).max() - _LUCK
    matcher, curves = (_fitted(shoes, looker.backbone, seed), with_head) if helps else (untrained, without)
    place = best_place(curves)
    return Trained(replace(matcher, threshold=float(THRESHOLDS[place])), len(pairs), tuple(curves[:, place].tolist()))


def validated(apart: Floats) -> Floats:
    """(2, THRESHOLDS): accuracy with every partner present, and with half single. Shoes 2k and 2k + 1 are a pair."""
    scores = []
    for pairs in np.array_split(np.arange(len(apart) // 2), max(round(len(apart) / 2 / _BATCH_PAIRS), 1)):
        whole = accuracies(apart, np.concatenate([2 * pairs, 2 * pairs + 1]), THRESHOLDS)
        halves = [accuracies(apart, 2 * pairs[0] + draw, THRESHOLDS) for draw in half_single(len(pairs), 40)]
        scores.append([whole, np.mean(halves, axis=0)])
    curves: Floats = np.mean(scores, axis=0)
    return curves


def best_place(curves: Floats) -> int:
    """The middle of the thresholds that are about as good as the best."""
    score = curves.mean(axis=0)
    good = np.flatnonzero(score > score.max() - _LUCK)
    return int(good[len(good) // 2])


def _enough(folder: Path, pairs: list[tuple[Path, Path]]) -> list[tuple[Path, Path]]:
    if len(pairs) < LEAST_PAIRS:
        raise InputError(
            f"{folder} holds {len(pairs)} usable pairs and training needs {LEAST_PAIRS}: name the photos, or the "
            "shoes' folders, like 017_left.jpg and 017_right.jpg"
        )
    return pairs


def _fitted(shoes: Sequence[list[Shoe]], backbone: Backbone, seed: int) -> Matcher:
    """From the views that both shoes of each pair have."""
    seen = np.array([[view in shoe[0] for view in range(len(VIEWS))] for shoe in shoes])
    seen = (seen[::2] & seen[1::2]).repeat(2, axis=0)
    features = np.zeros((len(shoes[0]), *seen.shape, backbone.size), np.float32)
    for index, view in np.argwhere(seen).tolist():
        features[:, index, view] = [copy[view] for copy in shoes[index]]
    return Matcher(backbone, np.inf, fit_head(features, seen, backbone, seed))
