"""CAD meshes, seen from +z as a faultless scanner would see them. Needs Open3D, from the extra `mesh`."""

from importlib import import_module
from pathlib import Path

import numpy as np

from gluepath.arrays import Floats
from gluepath.extras import how_to_install
from gluepath.scan.cloud import Scan
from gluepath.scan.formats.conventions import METRES_NOTE, in_metres
from gluepath.scan.formats.height_grid import grid_points
from gluepath.scan.formats.limits import FormatError, MissingSettingError
from gluepath.scan.formats.triangles import read_triangles
from gluepath.scan.settings import ScannerSettings

PITCH_MM = 0.25
MAX_SIZE_MM = 1000
_MARGIN_MM = 10  # of nothing round the mesh, so that it does not seem cut off by the edge of the scan
_ROWS_AT_ONCE = 128


def read_mesh(path: Path, settings: ScannerSettings) -> Scan:
    """`settings` describe the scanner, which a CAD model never met, so none applies."""
    corners = read_triangles(path).reshape(-1, 3).astype(float)
    notes: tuple[str, ...] = (f"a mesh, seen from +z every {PITCH_MM} mm",)
    if in_metres(np.array([corners.min(axis=0), corners.max(axis=0)])):
        corners, notes = corners * 1000, (*notes, METRES_NOTE)
    size_mm = np.ptp(corners, axis=0)
    if size_mm.max() > MAX_SIZE_MM:
        raise FormatError(f"the mesh is {size_mm.max():.6g} mm long, and the limit is {MAX_SIZE_MM}; export it in mm")
    if size_mm[2] > 1.5 * size_mm[:2].min():
        notes += ("the mesh is taller than it is wide: the bonding side must face +z",)
    return Scan(_seen_from_above(corners), notes=notes)


def _seen_from_above(corners_mm: Floats) -> Floats:
    try:
        open3d = import_module("open3d")  # untyped this way: its stubs reject valid calls
    except (ImportError, OSError) as error:
        raise MissingSettingError(f"meshes need Open3D: {how_to_install('mesh')} ({error})") from error
    low_mm = corners_mm.min(axis=0) - _MARGIN_MM
    size_mm = corners_mm.max(axis=0) + _MARGIN_MM - low_mm
    scene, tensor = open3d.t.geometry.RaycastingScene(), open3d.core.Tensor
    triangles = np.arange(len(corners_mm), dtype=np.uint32).reshape(-1, 3)
    scene.add_triangles(tensor((corners_mm - low_mm).astype(np.float32)), tensor(triangles))
    # Off round numbers, where rays would graze upright walls or slip between two triangles.
    x_mm, y_mm = np.arange(0.47 * PITCH_MM, size_mm[0], PITCH_MM), np.arange(0.53 * PITCH_MM, size_mm[1], PITCH_MM)
    z_mm = np.empty((len(y_mm), len(x_mm)))
    for start in range(0, len(y_mm), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        rays = np.stack(np.broadcast_arrays(x_mm, y_mm[rows, None], size_mm[2], 0, 0, -1), axis=-1, dtype=np.float32)
        z_mm[rows] = size_mm[2] - scene.cast_rays(tensor(rays))["t_hit"].numpy()
    return grid_points(x_mm + low_mm[0], y_mm[:, None] + low_mm[1], z_mm + low_mm[2])
