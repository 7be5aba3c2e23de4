"""How the nozzle leans. A lean is a plan-view vector: the way the nozzle points, times its tilt in degrees.

Two poses differ by no more than the distance between their leans, so limits on tilt and turn are plain geometry here.
"""

import numpy as np

from gluepath.arrays import Floats
from gluepath.path import rotations

_MARGIN_DEG = 0.01  # so that the limits hold after rounding
_STRAIGHT_DOWN = np.diag([1.0, -1.0, -1.0])


def leans_deg(normals: Floats, max_tilt_deg: float) -> Floats:
    """(N, 2) the leans that face (N, 3) surface normals as squarely as the tilt limit lets them."""
    sideways = np.hypot(normals[:, :1], normals[:, 1:2])
    tilt = np.minimum(np.degrees(np.arctan2(sideways, normals[:, 2:])), max(max_tilt_deg - _MARGIN_DEG, 0))
    leans: Floats = -normals[:, :2] * tilt / np.maximum(sideways, 1e-12)
    return leans


def limit_turns(leans: Floats, closed: bool, max_turn_deg: float) -> Floats:
    """Spread each turn that is too sharp over its neighbours."""
    limit = max_turn_deg - _MARGIN_DEG
    for _ in range(200):
        steps = np.roll(leans, -1, axis=0) - leans
        steps[-1] *= closed
        sizes = np.hypot(steps[:, :1], steps[:, 1:])
        if sizes.max() <= limit:
            return leans
        # Aiming a little under the limit gets there in a few rounds.
        excess = steps * (1 - 0.95 * limit / np.maximum(sizes, 0.95 * limit)) / 2
        leans = leans + excess - np.roll(excess, 1, axis=0)
    return leans * (limit / float(sizes.max()))


def nozzle_turns(leans: Floats) -> Floats:
    """(N, 3, 3) tool rotations. The nozzle only tips over and never spins, so the wrist ends a loop as it began."""
    hinges = np.radians(np.column_stack([leans[:, 1], -leans[:, 0], np.zeros(len(leans))]))
    return rotations.from_vectors(hinges) @ _STRAIGHT_DOWN
