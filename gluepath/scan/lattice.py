"""Recovering the grid on which a scanner measured, from points that may since have been turned or shuffled."""

import numpy as np
from numpy.typing import NDArray

from gluepath.arrays import Floats, as_complex

_CENTRES = 60


def find_lattice(patch_mm: Floats, sample_mm: Floats) -> Floats:
    """(2, 3): the map from x, y, 1 to column and row, in which scanned points have whole numbers if they can.

    `patch_mm` (N, 2) holds all the points round one place, nearest first; `sample_mm` some from all over the scan.
    An axis on which the points are not evenly spaced gets cells that hold about one point each.
    """
    patch = as_complex(patch_mm)
    offsets_mm = patch - patch[:_CENTRES, None]
    apart_mm = np.abs(offsets_mm)
    apart_mm[apart_mm < 1e-4] = np.inf
    to_nearest_mm = offsets_mm[np.arange(len(offsets_mm)), apart_mm.argmin(axis=1)]
    spacing_mm = float(np.median(apart_mm.min(axis=1)))
    mm2_per_point = np.pi * float(np.median(np.partition(apart_mm, 30, axis=1)[:, 30])) ** 2 / 31

    guesses = []
    for angle_rad in (0, _row_direction_rad(to_nearest_mm)):
        axes = np.array([[np.cos(angle_rad), np.sin(angle_rad)], [-np.sin(angle_rad), np.cos(angle_rad)]])
        guesses.append((axes, np.array([_even_pitch_mm(patch_mm @ axis, spacing_mm) for axis in axes])))
    # A turned grid also lines up along its diagonals, but more closely. In a tie, x and y are kept.
    axes, pitches_mm = max(guesses, key=lambda guess: (np.isfinite(guess[1]).sum(), np.nansum(guess[1]).round(2)))
    even = np.isfinite(pitches_mm)
    if even.all() and pitches_mm.prod() < 0.35 * mm2_per_point:
        even[pitches_mm.argmin()] = False
    if even.any():
        pitches_mm[~even] = _rounded(max(spacing_mm, mm2_per_point / pitches_mm[even][0]))
    else:
        axes, pitches_mm = np.eye(2), np.full(2, _rounded(1.2 * np.sqrt(mm2_per_point)))

    lattice = np.column_stack([axes / pitches_mm[:, None], np.zeros(2)])
    for axis in np.flatnonzero(even):
        lattice[axis] = _locked_on(lattice[axis, :2], patch_mm, sample_mm)
    return lattice


def _rounded(pitch_mm: float) -> float:
    """In steps of 9 %, so that the same points in another order nearly always get the same grid."""
    return float(2 ** (np.round(8 * np.log2(pitch_mm)) / 8))


def _row_direction_rad(to_nearest_mm: NDArray[np.complex128]) -> float:
    """The most common direction to the nearest point, within 45 degrees of x."""
    turns = np.exp(4j * np.angle(to_nearest_mm))
    agreeing = np.abs(turns - turns[:, None]) < 0.2
    return float(np.angle(turns[agreeing[agreeing.sum(axis=1).argmax()]].sum()) / 4)


def _even_pitch_mm(along_mm: Floats, spacing_mm: float) -> float:
    """The step between the lines on which the points bunch, or NaN if they do not."""
    along_mm = np.sort(along_mm)
    line = np.concatenate([[0], np.cumsum(np.diff(along_mm) > 0.2 * spacing_mm)])
    centres_mm = np.bincount(line, along_mm) / np.bincount(line)
    if not 2 <= len(centres_mm) < 0.45 * len(along_mm):
        return np.nan
    gaps_mm = np.diff(centres_mm)
    steps = np.maximum(np.rint(gaps_mm / np.quantile(gaps_mm, 0.3)), 1)
    pitch_mm = float(gaps_mm.sum() / steps.sum())
    return pitch_mm if np.std(along_mm - centres_mm[line]) < 0.08 * pitch_mm else np.nan


def _locked_on(gradient: Floats, patch_mm: Floats, sample_mm: Floats) -> Floats:
    """Refit one axis on ever wider circles, so that it never slips a whole step on the way out."""
    points = np.vstack([patch_mm, sample_mm]) - patch_mm[0]
    reach_mm = np.hypot(points[:, 0], points[:, 1])
    points = np.column_stack([points, np.ones(len(points))])
    first = fitted = np.append(gradient, 0)
    radius_mm = reach_mm[len(patch_mm) - 1]
    furthest_mm = np.quantile(reach_mm, 0.99)
    while radius_mm < 4 * furthest_mm:
        inside = points.compress(reach_mm <= radius_mm, axis=0)
        index = inside @ fitted
        fits = np.abs(index - np.rint(index)) < 0.3
        if fits.mean() < 0.9:
            fitted = first
            break
        weighted = inside.T * fits
        fitted = np.linalg.solve(weighted @ inside + 1e-9 * np.eye(3), weighted @ np.rint(index))
        radius_mm *= 4
    return np.append(fitted[:2], fitted[2] - fitted[:2] @ patch_mm[0])
