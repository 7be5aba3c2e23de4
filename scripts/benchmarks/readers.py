"""Reading 1 million points: each binary format against Open3D's reader, and text against numpy.loadtxt."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.timing import Figure, median_ms, ratio
from gluepath.arrays import Floats
from gluepath.scan.cloud import Scan
from gluepath.scan.formats import cloud_bytes, read_scan
from gluepath.scan.settings import ScannerSettings


def measure(scratch: Path) -> Iterator[Figure]:
    y, x = np.mgrid[:1250, :800] * 0.3
    z = 650 + 10 * np.sin(x / 30) * np.cos(y / 50) + np.random.default_rng(0).normal(0, 0.05, x.shape)
    points = np.dstack([x, y, z.round(3)]).astype(np.float32)
    if find_spec("open3d"):
        yield from _binary(points, scratch)
    for name, separator in (("points.xyz", " "), ("points.csv", ",")):
        path = scratch / name
        np.savetxt(path, points.reshape(-1, 3), "%.3f", separator)
        ours_ms, numpy_ms = median_ms(
            partial(read_scan, path), partial(np.loadtxt, path, delimiter=separator), repeats=5
        )
        yield ratio(f"read {name} / numpy.loadtxt", ours_ms, numpy_ms, 1.5)
    np.savetxt(path := scratch / "grid.csv", z.reshape(-1, 3125), "%.4f", ",")
    read_grid = partial(read_scan, path, ScannerSettings(x_pitch_mm=0.1, y_pitch_mm=0.3))
    yield ratio("read a wide grid.csv / numpy.loadtxt", *median_ms(read_grid, partial(np.loadtxt, path, delimiter=",")))


def _binary(points: Floats, scratch: Path) -> Iterator[Figure]:
    import open3d

    flat = points.reshape(-1, 3)
    for name in ("binary.pcd", "binary.ply"):
        (scratch / name).write_bytes(cloud_bytes(Scan(points), name[-4:]))
    header = (scratch / "binary.ply").read_bytes()[: -flat.nbytes]
    (scratch / "big-endian.ply").write_bytes(header.replace(b"little", b"big") + flat.astype(">f4").tobytes())
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(flat.astype(float)))
    open3d.io.write_point_cloud(scratch / "compressed.pcd", cloud, compressed=True)
    cloud.normals = cloud.points
    for name in ("with-normals.pcd", "doubles-with-normals.ply"):
        open3d.io.write_point_cloud(scratch / name, cloud)
    for path in sorted(scratch.iterdir()):
        readers = (read_scan, open3d.io.read_point_cloud, open3d.t.io.read_point_cloud)
        ours_ms, *theirs_ms = median_ms(*(partial(read, path) for read in readers), repeats=5)
        yield ratio(f"read {path.name} / the faster of Open3D's two readers", ours_ms, min(theirs_ms), 1.0)
