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


def limit_turns(leans: Floats, eased_deg: Floats, max_turn_deg: float) -> Floats:
    """Spread each turn that is too sharp over its neighbours, so that the nozzle starts to turn ahead of a corner.

    `eased_deg` is the turn to aim under on each move: (N,) on a closed pass, (N - 1,) on an open one. `max_turn_deg`
    holds whatever happens.
    """
    limit = max_turn_deg - _MARGIN_DEG
    lean = leans[:, 0] + 1j * leans[:, 1]
    # Aiming a little under the limits gets there in a few rounds.
    goal = 0.9 * np.minimum(eased_deg, limit) + 1e-9
    moves = np.arange(len(goal))
    ends = (moves + 1) % len(lean)
    for _ in range(300):
        steps = lean[ends] - lean[moves]
        kept = goal / np.maximum(abs(steps), goal)
        if kept.min() >= 0.9:
            break
        excess = steps * (1 - kept) / 2
        lean[moves] += excess
        lean[ends] -= excess
    lean *= limit / max(abs(lean[ends] - lean[moves]).max(), limit)
    return np.column_stack([lean.real, lean.imag])


def nozzle_turns(leans: Floats) -> Floats:
    """(N, 3, 3) tool rotations. The nozzle only tips over and never spins, so the wrist ends a loop as it began."""
    hinges = np.radians(np.column_stack([leans[:, 1], -leans[:, 0], np.zeros(len(leans))]))
    return rotations.from_vectors(hinges) @ _STRAIGHT_DOWN
