"""Fitting the head: a start from the pairs' statistics, then a semi-hard and a hard triplet loss."""

import numpy as np
import torch
from torch.nn import functional

from gluepath.arrays import Bools, Floats
from gluepath.sort.features import Backbone, unit
from gluepath.sort.head import DIMENSIONS, HIDDEN, Head

STEPS = 200
_BATCH_PAIRS = 128
_MARGIN = 0.5
_COMPONENTS = 512
_MOST_SAMPLES = 3000
_RATE = 3e-4
_SHRINK = 2  # how far the pairs' own spread is distrusted, in mean variances


def fit_head(features: Floats, seen: Bools, backbone: Backbone, seed: int) -> Head:
    """`features` is (copies, shoes, views, size) and `seen` (shoes, views). Shoes 2k and 2k + 1 are a pair."""
    means = (features * seen[..., None]).mean(axis=0).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)[:, None]
    means = means.astype(np.float32)
    centred = (features - means) * seen[..., None]
    # Learning within the main components is far quicker, and leaves less room to learn the pictures by heart.
    basis = _components(centred, np.random.default_rng(seed))
    coordinates = np.einsum("csvf,vfk->csvk", centred, basis, optimize=True)
    start = _discriminants(coordinates.sum(axis=2))
    first, last = _descend(torch.from_numpy(coordinates @ start), torch.from_numpy(seen), seed)
    gists = np.sum(unit(features[0, ..., backbone.gist]) * unit(means[:, backbone.gist]), axis=2)
    return Head(means, basis @ start @ first, last, 0.6 * np.where(seen, gists, 1).min(axis=0))


def _components(centred: Floats, rng: np.random.Generator) -> Floats:
    """(views, size, K), orthonormal over all views together."""
    rows = centred.reshape(-1, centred[0, 0].size)
    rows = rows[rng.permutation(len(rows))[:_MOST_SAMPLES]]
    powers, mixes = (part[..., ::-1][..., :_COMPONENTS] for part in np.linalg.eigh(rows @ rows.T))
    basis: Floats = rows.T @ (mixes / np.sqrt(np.maximum(powers, 1e-4 * powers[0] + 1e-12)))
    return basis.reshape(*centred.shape[2:], -1)


def _discriminants(coordinates: Floats) -> Floats:
    """(K, K): first the directions in which pairs differ most from each other and least within themselves."""
    pairs = coordinates.reshape(len(coordinates), -1, 2, coordinates.shape[-1])
    within = (pairs - pairs.mean(axis=(0, 2), keepdims=True)).reshape(-1, pairs.shape[-1])
    spreads, axes = np.linalg.eigh(within.T @ within)
    whiten = axes / np.sqrt(spreads + _SHRINK * spreads.mean() + 1e-9)
    between = pairs.mean(axis=(0, 2)) @ whiten
    spreads, axes = (part[..., ::-1] for part in np.linalg.eigh(between.T @ between))
    directions: Floats = whiten @ axes / np.maximum(spreads, 1e-3 * spreads[0] + 1e-12) ** 0.25
    return directions


def _descend(coordinates: torch.Tensor, seen: torch.Tensor, seed: int) -> tuple[Floats, Floats]:
    generator = torch.Generator().manual_seed(seed)
    copies, shoes, views, size = coordinates.shape
    first = torch.eye(size, HIDDEN).repeat(views, 1, 1).requires_grad_()
    last = torch.eye(HIDDEN, DIMENSIONS).requires_grad_()
    optimiser = torch.optim.Adam([first, last], _RATE)
    for step in range(STEPS):
        pairs = torch.randperm(shoes // 2, generator=generator)[:_BATCH_PAIRS]
        batch = torch.cat([2 * pairs, 2 * pairs + 1])
        # Views are dropped at random, so that shoes can be compared on whichever they share.
        luck = torch.rand(len(pairs), views, generator=generator) * seen[2 * pairs]
        shown = ((luck > 0.25) | (luck == luck.amax(dim=1, keepdim=True))).repeat(2, 1)
        inputs = coordinates[torch.randint(copies, batch.shape, generator=generator), batch] * shown[..., None]
        loss = triplet_loss(functional.normalize(inputs.flatten(1) @ first.flatten(0, 1) @ last), step >= STEPS // 2)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
    return first.detach().numpy(), last.detach().numpy()


def triplet_loss(embeddings: torch.Tensor, hard: bool) -> torch.Tensor:
    """Rows k and k + N / 2 are a pair. Each shoe's rival is the nearest other shoe or, unless `hard`, the nearest that
    is farther than its partner."""
    apart = torch.sqrt((2 - 2 * embeddings @ embeddings.T).clamp(min=1e-6))
    own = torch.eye(len(apart), dtype=torch.bool)
    partners = own.roll(len(apart) // 2, dims=1)
    partner = apart[partners]
    barred = own | partners if hard else own | partners | (apart <= partner[:, None])
    return functional.relu(partner - apart.masked_fill(barred, torch.inf).amin(dim=1) + _MARGIN).mean()
