"""Against Open3D, and against files that other programs and real scanners wrote."""

import csv

import numpy as np
import pytest
from formats.writers import GRID, POINTS, valid

from gluepath.scan.cloud import Scan
from gluepath.scan.formats import cloud_bytes, read_scan
from gluepath.scan.formats.conventions import METRES_NOTE


@pytest.mark.parametrize("suffix", [".pcd", ".ply"])
@pytest.mark.parametrize("how", [{}, {"write_ascii": True}, {"compressed": True}], ids=str)
def test_reads_what_open3d_writes(open3d, tmp_path, suffix, how):
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(POINTS))
    cloud.normals = cloud.points
    cloud.paint_uniform_color([0.2, 0.4, 0.6])
    assert open3d.io.write_point_cloud(str(tmp_path / f"scan{suffix}"), cloud, **how)
    assert np.array_equal(read_scan(tmp_path / f"scan{suffix}").points_mm, POINTS)


@pytest.mark.parametrize("suffix", [".pcd", ".ply"])
def test_open3d_reads_what_is_written(open3d, tmp_path, suffix):
    path = tmp_path / f"scan{suffix}"
    path.write_bytes(cloud_bytes(Scan(GRID), suffix))
    assert np.array_equal(open3d.io.read_point_cloud(str(path), remove_nan_points=True).points, POINTS)


def test_public_clouds_match_open3d(open3d, public_data):
    paths = sorted(public_data.glob("*/*.pcd")) + sorted(public_data.glob("*/*.ply"))
    assert len(paths) >= 20
    for path in paths:
        scan = read_scan(path)
        expected = np.array(open3d.io.read_point_cloud(str(path)).points) * (1000 if METRES_NOTE in scan.notes else 1)
        expected[~expected.any(axis=1)] = np.nan
        np.testing.assert_allclose(scan.points_mm.reshape(-1, 3), expected, rtol=1e-6, err_msg=path.name)


def test_real_scans_get_their_units(public_data):
    assert read_scan(public_data / "not-soles/plate-in-metres.pcd").notes == (METRES_NOTE,)
    assert read_scan(public_data / "soles/cup-sole.pcd").notes == ()


def test_a_real_gocator_export(public_data):
    path = public_data / "not-soles/gocator-export.csv"
    header, *rows = (row for row in csv.reader(path.read_text().splitlines()) if len(row) > 400)
    expected = [(header[place], row[0], z) for row in rows for place, z in enumerate(row) if place and z]
    scan = read_scan(path)
    assert scan.points_mm.shape == (428, 452, 3)
    assert np.array_equal(valid(scan), np.array(expected, np.float32))
