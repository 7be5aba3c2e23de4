"""CAD meshes, seen from +z as a faultless scanner would see them. Needs Open3D, from the extra `mesh`."""

from pathlib import Path

import numpy as np

from gluepath.arrays import Floats, Ints
from gluepath.scan.cloud import Scan
from gluepath.scan.formats.conventions import METRES_NOTE, in_metres
from gluepath.scan.formats.height_grid import grid_points
from gluepath.scan.formats.limits import FormatError, MissingSettingError, check_complete
from gluepath.scan.settings import ScannerSettings

PITCH_MM = 0.25
MAX_SIZE_MM = 1000
MAX_BYTES = 1 << 30
_MARGIN_MM = 10  # of nothing round the mesh, so that it does not seem cut off by the edge of the scan
_ROWS_AT_ONCE = 128


def read_mesh(path: Path, settings: ScannerSettings) -> Scan:
    """`settings` describe the scanner, which a CAD model never met, so none applies."""
    _check_whole(path)
    try:
        vertices, triangles = _load(path)
    except (ImportError, OSError) as error:
        raise MissingSettingError(f"meshes need Open3D: pip install 'gluepath[mesh]' ({error})") from error
    notes: tuple[str, ...] = (f"a mesh, seen from +z every {PITCH_MM} mm",)
    if in_metres(np.array([vertices.min(axis=0), vertices.max(axis=0)])):
        vertices, notes = vertices * 1000, (*notes, METRES_NOTE)
    size_mm = np.ptp(vertices.astype(float), axis=0)
    if not size_mm.max() <= MAX_SIZE_MM:
        raise FormatError(f"the mesh is {size_mm.max():.0f} mm long, and the limit is {MAX_SIZE_MM}; export it in mm")
    if size_mm[2] > 1.5 * size_mm[:2].min():
        notes += ("the mesh is taller than it is wide: the bonding side must face +z",)
    return Scan(_seen_from_above(vertices, triangles), notes=notes)


def _check_whole(path: Path) -> None:
    """Open3D reads what it can of a truncated file, and says nothing."""
    size = path.stat().st_size
    if size > MAX_BYTES:
        raise FormatError(f"the mesh is larger than the limit of {MAX_BYTES:,} bytes")
    with path.open("rb") as file:
        head = file.read(512)
        file.seek(max(0, size - 512))
        last_words = file.read().lower().strip().rpartition(b"\n")[2].split()
    if path.suffix.lower() == ".obj":
        whole = last_words[:1] not in ([b"v"], [b"f"]) or (last_words[0] == b"f" and len(last_words) > 3)
    elif b"\0" in head:
        check_complete(int.from_bytes(head[80:84], "little"), max(0, size - 84) // 50, "triangles")
        whole = True
    else:
        whole = last_words[:1] == [b"endsolid"]
    if not whole:
        raise FormatError("the mesh is truncated")


def _load(path: Path) -> tuple[Floats, Ints]:
    import open3d

    try:
        # Its warnings go to stdout, where the result belongs.
        with open3d.utility.VerbosityContextManager(open3d.utility.VerbosityLevel.Error):
            mesh = open3d.t.io.read_triangle_mesh(str(path))
        vertices, triangles = mesh.vertex.positions.numpy(), mesh.triangle.indices.numpy()
    except (LookupError, RuntimeError, AttributeError, TypeError) as error:
        raise FormatError("the mesh is damaged, or has no faces") from error
    if len(triangles) == 0 or not np.isfinite(vertices).all():
        raise FormatError("the mesh is damaged, or has no faces")
    return vertices, triangles


def _seen_from_above(vertices_mm: Floats, triangles: Ints) -> Floats:
    import open3d

    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(vertices_mm.astype(np.float32), triangles.astype(np.uint32))
    low_mm, high_mm = vertices_mm.min(axis=0) - _MARGIN_MM, vertices_mm.max(axis=0) + _MARGIN_MM
    # Half a step off round numbers, where rays would graze upright walls.
    x_mm, y_mm = (np.arange(low_mm[axis] + PITCH_MM / 2, high_mm[axis], PITCH_MM, float) for axis in range(2))
    z_mm = np.empty((len(y_mm), len(x_mm)), np.float32)
    for start in range(0, len(y_mm), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        rays = np.stack(np.broadcast_arrays(x_mm, y_mm[rows, None], high_mm[2], 0, 0, -1), axis=-1, dtype=np.float32)
        z_mm[rows] = high_mm[2] - scene.cast_rays(rays)["t_hit"].numpy()
    return grid_points(x_mm, y_mm[:, None], z_mm)
