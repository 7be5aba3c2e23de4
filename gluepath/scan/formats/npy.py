"""NumPy arrays: a list of points, an organised cloud, or a height grid."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from gluepath.scan.cloud import Scan
from gluepath.scan.formats.conventions import cloud_scan
from gluepath.scan.formats.height_grid import grid_scan
from gluepath.scan.formats.limits import FormatError, check_point_count
from gluepath.scan.formats.records import Field, xyz_places
from gluepath.scan.settings import ScannerSettings
from gluepath.text_table import MAX_LIST_COLUMNS


def read_npy(path: Path, settings: ScannerSettings) -> Scan:
    try:
        # Mapping shows the shape without allocating, fails on a short file, and never unpickles.
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        raise FormatError(f"not a NumPy array of numbers, or a truncated one ({str(error)[:100]!r})") from error
    if names := array.dtype.names:
        parts = [array[names[place]] for place in xyz_places([Field(name, array.dtype[name]) for name in names])]
    elif array.ndim == 2 and min(array.shape) > MAX_LIST_COLUMNS:
        check_point_count(array.size)
        return grid_scan(np.array(array), settings)
    elif array.ndim > 1 and 3 <= array.shape[-1] <= MAX_LIST_COLUMNS:
        parts = [array[..., axis] for axis in range(3)]
    else:
        parts = list(array) if array.ndim > 1 and len(array) == 3 else []
    if not parts or any(part.ndim not in (1, 2) or part.dtype.kind not in "fiu" for part in parts):
        raise FormatError(
            f"the array is {array.dtype} of shape {array.shape}; a scan is numbers of shape (points, 3),"
            " (rows, columns, 3) or, for heights, (rows, columns)"
        )
    check_point_count(parts[0].size)
    with np.errstate(over="ignore"):
        points = np.stack(parts, axis=-1, out=np.empty((*parts[0].shape, 3), np.float32))
    return cloud_scan(points, settings)
