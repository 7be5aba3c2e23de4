"""From a file's numbers to a Scan: the marks for no return, the units, and the directions of the axes."""

import numpy as np

from gluepath.arrays import Floats, Image
from gluepath.scan.cloud import Scan
from gluepath.scan.settings import ScannerSettings

METRES_NOTE = "the file is in metres: converted to millimetres"
# Soles are 110 to 360 mm long, and no scan is 10 m long, so only a scan in metres spans less than this.
_METRES_BELOW = 10.0
_SAMPLE_SIZE = 1024


def cloud_scan(points: Image, settings: ScannerSettings) -> Scan:
    """A scan from (N, 3) or (rows, columns, 3) points in a file's own units. May overwrite `points`."""
    with np.errstate(over="ignore", invalid="ignore"):
        flat = points.astype(np.float32, copy=False).reshape(-1, 3)
        _mark_no_returns(flat)
        metres = in_metres(flat)
        if metres:
            flat *= 1000
            _mark_no_returns(flat)  # the largest floats have overflowed
    return oriented_scan(flat.reshape(points.shape), settings, (METRES_NOTE,) if metres else ())


def oriented_scan(points_mm: Floats, settings: ScannerSettings, notes: tuple[str, ...] = ()) -> Scan:
    """Apply `z_down` and `mirror_x`, in place."""
    if settings.z_down:
        points_mm[..., 2] *= -1
        notes += ("z_down is set: z was negated",)
    if settings.mirror_x:
        points_mm[..., 0] *= -1
        notes += ("mirror_x is set: x was negated",)
    return Scan(points_mm, notes=notes)


def in_metres(points: Floats) -> bool:
    """Judged by the span of the middle nine tenths of (N, 3) points, which strays do not move."""
    # Golden-ratio steps never fall in step with the rows of a grid.
    sample = _seen(points[(np.arange(_SAMPLE_SIZE) * 0.6180339887498949 % 1 * len(points)).astype(np.intp)])
    if len(sample) < _SAMPLE_SIZE // 16:
        sample = _seen(points)
    if len(sample) == 0:
        return False
    ordered, tail = np.sort(sample, axis=0).astype(float), len(sample) // 20
    return bool(0 < np.max(ordered[-1 - tail] - ordered[tail]) < _METRES_BELOW)


def _seen(points: Floats) -> Floats:
    return points[np.isfinite(points).all(axis=1)]


def _mark_no_returns(points: Floats) -> None:
    """Turn (0, 0, 0) and infinite points into NaN, in blocks that stay in the processor's cache."""
    for start in range(0, len(points), 1 << 15):
        block = points[start : start + (1 << 15)]
        x, y, z = block.T
        at_origin = x == 0
        if at_origin.any():
            block[np.flatnonzero(at_origin & (y == 0) & (z == 0))] = np.nan
        # NumPy is slow over rows of three unless they adjoin.
        if any(np.isinf(part).any() for part in ([block] if block.flags.c_contiguous else [x, y, z])):
            block[np.isinf(x) | np.isinf(y) | np.isinf(z)] = np.nan
