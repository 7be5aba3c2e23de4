"""From features to distances between shoes, with a trained head or without."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from gluepath.arrays import Floats
from gluepath.errors import InputError, RefusedError
from gluepath.sort.features import BACKBONES, Backbone, unit
from gluepath.sort.items import VIEWS
from gluepath.sort.looks import FORMAT, Shoe
from gluepath.sort.matching import distances

DIMENSIONS, HIDDEN = 64, 128


@dataclass(frozen=True)
class Head:
    """A dense layer for each view, their sum, and one more dense layer. A view that it never saw has a zero mean."""

    means: Floats  # (views, features)
    branches: Floats  # (views, features, HIDDEN)
    last: Floats  # (HIDDEN, DIMENSIONS)
    least_gist: Floats  # (views,): a picture less like the mean than this shows something else

    def embed(self, features: Floats, views: Sequence[int]) -> Floats:
        """(N, len(views), features) to (N, DIMENSIONS) unit vectors."""
        return unit(np.tensordot(features - self.means[list(views)], self.branches[list(views)], 2) @ self.last)


@dataclass(frozen=True)
class Matcher:
    """Without a head, shoes are compared on the backbone's features."""

    backbone: Backbone
    threshold: float
    head: Head | None = None

    def known(self, shoe: Shoe) -> Shoe:
        """Its views that show what the head was trained on. Raises `RefusedError` if there is none."""
        if self.head is None:
            return shoe
        means, gist = self.head.means, self.backbone.gist
        if not (trained := [view for view in shoe if means[view].any()]):
            raise RefusedError(
                "unknown_view", f"the model was trained on no {' or '.join(VIEWS[v] for v in shoe)} view"
            )
        kept = [v for v in trained if unit(shoe[v][gist]) @ unit(means[v, gist]) >= self.head.least_gist[v]]
        if not kept:
            raise RefusedError("no_shoe", "no shoe is seen: it is unlike every picture that the model was trained on")
        return {view: shoe[view] for view in kept}

    def embed(self, shoes: Sequence[Shoe], views: Sequence[int]) -> Floats:
        features = np.array([[shoe[view] for view in views] for shoe in shoes])
        return self.head.embed(features, views) if self.head else unit(features.reshape(len(shoes), -1))

    def distances(self, shoes: Sequence[Shoe]) -> Floats:
        """(N, N), each over the views that both shoes have; infinite where they share none."""
        by_views = defaultdict(list)
        for index, shoe in enumerate(shoes):
            by_views[frozenset(shoe)].append(index)
        apart = np.full((len(shoes), len(shoes)), np.inf, np.float32)
        for sets in combinations_with_replacement(by_views, 2):
            if shared := sorted(sets[0] & sets[1]):
                rows, columns = (by_views[views] for views in sets)
                block = distances(*(self.embed([shoes[index] for index in side], shared) for side in (rows, columns)))
                apart[np.ix_(rows, columns)], apart[np.ix_(columns, rows)] = block, block.T
        return apart


def matcher_bytes(matcher: Matcher) -> bytes:
    arrays = {"threshold": matcher.threshold, **(vars(matcher.head) if matcher.head else {})}
    about = {"gluepath_pair_format": str(FORMAT), "backbone": matcher.backbone.name}
    return save({name: np.array(values, np.float32, order="C") for name, values in arrays.items()}, about)


def read_matcher(path: Path) -> Matcher:
    try:
        with safe_open(path, "np") as file:
            about = file.metadata()
            if (version := about["gluepath_pair_format"]) != str(FORMAT):
                raise InputError(f"{path} has format {version!r}; this version of gluepath reads format {FORMAT}")
            backbone, views = BACKBONES[about["backbone"]], len(VIEWS)
            shapes = {
                "means": (views, backbone.size),
                "branches": (views, backbone.size, HIDDEN),
                "last": (HIDDEN, DIMENSIONS),
                "least_gist": (views,),
                "threshold": (),
            }
            arrays = {name: file.get_tensor(name) for name in (shapes if len(file.keys()) > 1 else ["threshold"])}
        if not all(values.shape == shapes[name] and np.isfinite(values).all() for name, values in arrays.items()):
            raise ValueError
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error}") from error
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a model that gluepath pair-train wrote, or is damaged") from error
    threshold = float(arrays.pop("threshold"))
    return Matcher(backbone, threshold, Head(**arrays) if arrays else None)
