"""A scan as a binary PCD or PLY file."""

import numpy as np

from gluepath.errors import UsageError
from gluepath.scan.cloud import Scan


def cloud_bytes(scan: Scan, suffix: str) -> bytes:
    """A .pcd keeps the scan's rows and its no-returns; a .ply holds the valid points only."""
    points = np.ascontiguousarray(scan.points_mm, "<f4").reshape(-1, 3)
    match suffix.lower():
        case ".pcd":
            rows = len(scan.points_mm) if scan.points_mm.ndim == 3 else 1
            header = (
                "# .PCD v0.7 - Point Cloud Data file format\nVERSION 0.7\n"
                "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
                f"WIDTH {scan.points_mm.shape[-2]}\nHEIGHT {rows}\n"
                f"VIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(points)}\nDATA binary\n"
            )
        case ".ply":
            points = points[np.isfinite(points).all(axis=1)]
            header = (
                f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
                "property float x\nproperty float y\nproperty float z\nend_header\n"
            )
        case _:
            raise UsageError(f"a point cloud is written as .pcd or .ply, not as {suffix!r}")
    return header.encode() + points.data
