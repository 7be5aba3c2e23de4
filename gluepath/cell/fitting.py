"""Fits scanner to robot from markers, and says why when no rigid move does."""

from itertools import permutations

import numpy as np
from scipy.spatial.distance import pdist, squareform

from gluepath.arrays import Floats
from gluepath.cell.markers import Points
from gluepath.errors import RefusedError
from gluepath.path.rotations import moved

MIN_MARKERS = 4
MAX_UNNAMED_MARKERS = 8  # every order of them is tried
_MIN_THICKNESS_MM = 2.0  # RMS distance from the markers' plane
_MIN_WIDTH_MM = 15.0  # RMS distance from their line
_UNITS = {0.001: "metres", 0.1: "centimetres", 1 / 25.4: "inches"}


def fit(markers_mm: Floats, touched: Points, limit_mm: float) -> tuple[Floats, Floats]:
    """The (4, 4) move from markers to the touched points, row for row, and how far it misses each."""
    _check_count(markers_mm, touched.points_mm)
    scale = _size_mm(touched.points_mm) / _size_mm(markers_mm)
    for factor, unit in _UNITS.items():
        for what, ratio in (("touched points", scale), ("markers' coordinates", 1 / scale)):
            if abs(ratio / factor - 1) < 0.05:
                raise RefusedError("wrong_scale", f"the {what} seem to be in {unit}; give them in millimetres")
    _, width_mm, thickness_mm = np.linalg.svd(markers_mm - markers_mm.mean(axis=0))[1] / np.sqrt(len(markers_mm))
    if thickness_mm < max(_MIN_THICKNESS_MM, 2 * limit_mm) or width_mm < _MIN_WIDTH_MM:
        raise RefusedError(
            "coplanar_markers",
            "the markers are nearly coplanar, so a mirrored scan would fit them too; spread them over the belt, "
            "and raise some by 20 mm or more, but not along one slope",
        )
    move, misses_mm = _best_move(markers_mm, touched.points_mm)
    if misses_mm.max() > limit_mm:
        raise _cause(markers_mm, touched, scale, misses_mm, limit_mm)
    if np.linalg.det(move) < 0:
        raise RefusedError(
            "mirrored",
            "the scan is a mirror image of the cell; switch scanner.mirror_x (or scanner.travel_sign, for live "
            "profiles, or scanner.z_down, if heights are upside down) and calibrate again",
        )
    return move, misses_mm


def in_touched_order(markers_mm: Floats, touched_mm: Floats, limit_mm: float) -> Floats:
    """Pairs markers with touched points by the distances between them, which no turn or mirror changes."""
    _check_count(markers_mm, touched_mm)
    if len(markers_mm) > MAX_UNNAMED_MARKERS:
        raise RefusedError("marker_count", f"a scan may hold at most {MAX_UNNAMED_MARKERS} markers")
    orders, wanted = np.array(list(permutations(range(len(markers_mm))))), pdist(touched_mm)
    first, second = np.triu_indices(len(markers_mm), 1)

    def mismatch_mm(stretch: float) -> Floats:
        distances = squareform(pdist(markers_mm * (1, stretch, 1)))[orders[:, first], orders[:, second]]
        errors: Floats = abs(distances - wanted * distances[0].sum() / wanted.sum()).max(axis=1)
        return errors

    errors_mm = mismatch_mm(1)
    if np.sum(errors_mm < 4 * limit_mm) > 1:
        raise RefusedError("symmetric_markers", "the markers cannot be told apart; stand them in an uneven pattern")
    if errors_mm.min() > 4 * limit_mm:
        # The fit will fail. It can name the cause only if the pairs are right even under a wrong scale along y.
        errors_mm = min(map(mismatch_mm, np.geomspace(0.2, 5, 41)), key=np.min)
    ordered: Floats = markers_mm[orders[errors_mm.argmin()]]
    return ordered


def _check_count(markers_mm: Floats, touched_mm: Floats) -> None:
    if len(markers_mm) != len(touched_mm):
        raise RefusedError(
            "marker_count",
            f"there are {len(markers_mm)} markers but {len(touched_mm)} touched points; touch each marker once",
        )
    distinct = min(len(np.unique(points, axis=0)) for points in (markers_mm, touched_mm))
    if distinct < MIN_MARKERS:
        raise RefusedError("marker_count", f"{distinct} markers are too few: use at least {MIN_MARKERS}, better 6")


def _size_mm(points_mm: Floats) -> float:
    return float(np.linalg.norm(points_mm - points_mm.mean(axis=0)))


def _best_move(markers_mm: Floats, touched_mm: Floats) -> tuple[Floats, Floats]:
    """Least squares. It may mirror, so that a mirrored scan is told apart from a poor one."""
    here, there = markers_mm.mean(axis=0), touched_mm.mean(axis=0)
    left, _, right = np.linalg.svd((touched_mm - there).T @ (markers_mm - here))
    move = np.eye(4)
    move[:3, :3], move[:3, 3] = left @ right, there - left @ right @ here
    return move, np.linalg.norm(moved(markers_mm, move) - touched_mm, axis=1)


def _cause(markers_mm: Floats, touched: Points, scale: float, misses_mm: Floats, limit_mm: float) -> RefusedError:
    """The one fault that explains the misses best."""
    touched_mm = touched.points_mm
    faults = [(markers_mm * scale, touched_mm, "wrong_scale", f"the touched points are {scale:.4g} times as far apart "
               "as the markers; check the units and the scanner's resolution")]  # fmt: skip
    settings = ("scanner.x_pitch_mm", "scanner.mm_per_tick (or y_pitch_mm, or belt_speed_mm_s)", "scanner.z_step_mm")
    for axis, setting in enumerate(settings):
        # Stretching an axis by s adds (s^2 - 1) d^2 to each squared distance, where d is its part along that axis.
        part = pdist(markers_mm[:, [axis]]) ** 2
        stretch = np.sqrt(abs(1 + part @ (pdist(touched_mm) ** 2 - pdist(markers_mm) ** 2) / (part @ part)))
        reason = f"the scan has the wrong scale along {'xyz'[axis]}; multiply {setting} by {stretch:.4f}"
        faults.append((markers_mm * np.where(np.arange(3) == axis, stretch, 1), touched_mm, "wrong_scale", reason))
    worst = f"the fit misses by up to {misses_mm.max():.2f} mm, more than the limit of {limit_mm:g}"
    for k, name in enumerate(touched.names if len(markers_mm) > MIN_MARKERS else ()):
        reason = f"{worst}, but the other markers agree without marker {name}; touch it again"
        faults.append((np.delete(markers_mm, k, axis=0), np.delete(touched_mm, k, axis=0), "large_residual", reason))
    left_mm = [_best_move(markers, points)[1].max() for markers, points, _, _ in faults]
    if min(left_mm) < min(limit_mm, misses_mm.max() / 2):
        return RefusedError(*faults[int(np.argmin(left_mm))][2:])
    return RefusedError(
        "large_residual",
        f"{worst}, most at marker {touched.names[misses_mm.argmax()]}; check the order of the points, the taught tool "
        "point, and that the laser line is square to the belt",
    )
