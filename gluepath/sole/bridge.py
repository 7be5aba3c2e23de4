"""Smoothing a closed line so that it runs on across the stretches where it is poorly known."""

import numpy as np

from gluepath.arrays import Floats

_MOST_WEAK = 200


def bridged(points_mm: Floats, weights: Floats, stiffness: float) -> Floats:
    """Minimises the weighted squared distance to the points plus `stiffness` times the squared third differences.

    That keeps curvature changing as little as it can, so arcs do not shrink and a gap is closed by the arc that
    its two sides imply. Weights run from 0 to 1. With all of them 1 this is a filter; the weak ones are then
    corrected for by one small linear system.
    """
    count = len(points_mm)
    gain = 1 / (1 + stiffness * (2 * np.sin(np.pi * np.fft.rfftfreq(count))) ** 6)
    response = np.fft.irfft(gain, count)
    filtered_mm = np.fft.irfft(np.fft.rfft(points_mm, axis=0) * gain[:, None], count, axis=0)
    weak = np.argsort(weights)[: min(np.count_nonzero(weights < 0.9), _MOST_WEAK, count // 2)]
    influence = response[np.arange(count)[:, None] - weak] * (1 - weights[weak])
    misses_mm = np.linalg.solve(np.eye(len(weak)) - influence[weak], (filtered_mm - points_mm)[weak])
    smoothed_mm: Floats = filtered_mm + influence @ misses_mm
    return smoothed_mm
