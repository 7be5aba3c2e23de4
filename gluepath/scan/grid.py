"""From points to a height map, without moving them wherever the scanner measured on a grid."""

from collections.abc import Iterator

import cv2
import numpy as np

from gluepath.arrays import Floats, as_complex
from gluepath.errors import RefusedError
from gluepath.scan.cloud import Scan
from gluepath.scan.heightmap import HeightMap
from gluepath.scan.lattice import find_lattice

MIN_POINTS = 500
MAX_PITCH_MM = 1.7
WORKING_PITCH_MM = 0.42  # finer points are thinned to between half of this and this
MAX_CELLS = 150_000_000

_SAMPLE = 4000
_PATCH = 400
_CHUNK = 1 << 15  # points handled at once, to stay in the processor's cache
_STRAY_MM = 30  # beyond the bulk of the points by this much


def to_height_map(scan: Scan) -> HeightMap:
    """Raises `RefusedError` if the points are too few, too coarse or too widely spread to hold a sole."""
    height_map = _as_organised(scan.points_mm) if scan.points_mm.ndim == 3 else None
    height_map = height_map or _binned(scan.points_mm.reshape(-1, 3))
    if (pitch_mm := height_map.pitch_mm.max()) > MAX_PITCH_MM:
        raise RefusedError(
            "too_coarse",
            f"the points are {pitch_mm:.3g} mm apart, and a rim needs {MAX_PITCH_MM} mm or less: "
            "slow the belt, raise the profile rate, or check the file's unit",
        )
    return _trimmed(height_map)


def _as_organised(points_mm: Floats) -> HeightMap | None:
    """The rows and columns as they are, if they are evenly spaced."""
    rows, columns = points_mm.shape[:2]
    # Scattered so that every row and every column is looked at.
    turn = np.arange(4 * max(rows, columns, _SAMPLE // 4) if points_mm.size else 0)
    row, column = turn % max(rows, 1), (turn * 0.6180339887 % 1 * columns).astype(int)
    sample_mm = points_mm[row, column].astype(float)
    seen = np.isfinite(sample_mm).all(axis=1)
    if min(rows, columns) < 20 or seen.sum() < 100:
        return None
    cells = np.column_stack([column, row, np.ones(len(row))])[seen]
    affine, _, rank, _ = np.linalg.lstsq(cells, sample_mm[seen, :2])
    pitch_mm = np.hypot(affine[:2, 0], affine[:2, 1])
    square = rank == 3 and abs(np.linalg.det(affine[:2])) > 0.99 * pitch_mm.prod()
    if not square or np.abs(cells @ affine - sample_mm[seen, :2]).max() > 0.1 * pitch_mm.min():
        return None
    return HeightMap(np.array(points_mm[..., 2], np.float32), affine[2], affine[:2])


def _binned(points_mm: Floats) -> HeightMap:
    """Where several points share a cell the highest wins, as it would for a scanner above, and whatever their order."""
    sample_mm = _sample_mm(points_mm)
    lattice = find_lattice(_patch_mm(points_mm, sample_mm), sample_mm)
    if not np.isfinite(lattice).all():
        raise _too_few_points()
    cells, margin = sample_mm @ lattice[:, :2].T + lattice[:, 2], _STRAY_MM * np.hypot(*lattice[:, :2].T)
    low, high = np.rint(np.quantile(cells, [0.002, 0.998], axis=0) + np.outer([-1, 1], margin))
    if np.prod(high - low + 1) > MAX_CELLS:
        width, length = (high - low) * _STRAY_MM / margin
        raise RefusedError(
            "too_large", f"the points spread over {width:.4g} x {length:.4g} mm: scan one stretch of belt"
        )
    columns, rows = (high - low + 1).astype(int).tolist()
    lattice[:, 2] -= low

    # Strays and points without a return land in the outermost cells, which are then dropped.
    z_mm = np.full(rows * columns, -np.inf, np.float32)
    weights = lattice.tolist()
    for chunk in _chunks(points_mm):
        x, y, z = np.array(chunk.T, np.float32, order="C")
        cv2.patchNaNs(z, -np.inf)
        with np.errstate(invalid="ignore"):
            column, row = (cv2.addWeighted(x, a, y, b, c + 0.5).ravel().astype(np.int32) for a, b, c in weights)
            np.maximum.at(z_mm, row.clip(0, rows - 1) * columns + column.clip(0, columns - 1), z)
    steps_mm = np.linalg.inv(lattice[:, :2]).T
    return HeightMap(z_mm.reshape(rows, columns), -lattice[:, 2] @ steps_mm, steps_mm).view(slice(1, -1), slice(1, -1))


def _too_few_points() -> RefusedError:
    return RefusedError("empty_belt", "the scan has too few points to hold a sole: check the laser and the trigger")


def _sample_mm(points_mm: Floats) -> Floats:
    if len(points_mm) < MIN_POINTS:
        raise _too_few_points()
    sample_mm = points_mm[np.random.default_rng(0).integers(len(points_mm), size=_SAMPLE)]
    if (seen := np.isfinite(sample_mm).all(axis=1)).mean() < 0.2:
        return _sample_mm(points_mm[np.isfinite(points_mm).all(axis=1)])
    return sample_mm[seen, :2].astype(float)


def _patch_mm(points_mm: Floats, sample_mm: Floats) -> Floats:
    """The points nearest to a place where the scan is dense."""
    sample = as_complex(sample_mm)
    crowding_mm = np.partition(np.abs(sample[:16, None] - sample[:1000]), 8, axis=1)[:, 8]
    centre = sample[np.argsort(crowding_mm)[4]]
    reach_mm = np.median(crowding_mm) * max(2 * np.sqrt(_PATCH / 8 * 1000 / len(points_mm)), 0.15)
    low_mm, high_mm = ((centre.real + side * reach_mm, centre.imag + side * reach_mm, side * 1e30) for side in (-1, 1))
    box_mm = [chunk.compress(cv2.inRange(chunk[None], low_mm, high_mm)[0] > 0, axis=0) for chunk in _chunks(points_mm)]
    near = np.unique(as_complex(np.vstack(box_mm)))
    if len(near) < 64:
        raise _too_few_points()
    near = near[np.argsort(np.abs(near - centre))[:_PATCH]]
    return np.column_stack([near.real, near.imag])


def _chunks(points_mm: Floats) -> Iterator[Floats]:
    return (points_mm[start : start + _CHUNK] for start in range(0, len(points_mm), _CHUNK))


def _trimmed(height_map: HeightMap) -> HeightMap:
    """Without the border in which nothing was seen, so that the map's edge is the scan's edge."""
    seen = np.isfinite(height_map.z_mm)
    left, top, width, height = cv2.boundingRect(seen.view(np.uint8))
    if not width:
        raise _too_few_points()
    rows, columns = slice(top, top + height), slice(left, left + width)
    height_map = height_map.view(rows, columns)
    np.copyto(height_map.z_mm, np.nan, where=~seen[rows, columns])
    return height_map
