import struct
import sys

import numpy as np
import pytest
from formats.writers import valid

from gluepath.errors import InputError, UsageError
from gluepath.scan.formats import read_scan
from gluepath.scan.settings import ScannerSettings

# A ramp, 60 x 20 mm, whose top is z = 5 + x / 10, over a floor at z = 0.
CORNERS = np.array([(x, y, top * (5 + x / 10)) for top in (0, 1) for x, y in ((0, 0), (60, 0), (60, 20), (0, 20))])
TRIANGLES = CORNERS[[[0, 2, 1], [0, 3, 2], [4, 5, 6], [4, 6, 7]]]


def obj(scale=1):
    points = "".join("v {} {} {}\n".format(*corner) for corner in CORNERS * scale)
    return f"mtllib missing.mtl\n{points}o floor\nusemtl a\nf 1 4 3 2\no top\nusemtl b\nf 5 6 7 8\n".encode()


def _facet(triangle):
    corners = "".join("vertex {} {} {}\n".format(*corner) for corner in triangle)
    return f"facet normal 0 0 1\nouter loop\n{corners}endloop\nendfacet\n"


MESHES = {
    "quads.OBJ": obj(),
    "metres.obj": obj(0.001),
    "ascii.stl": f"solid ramp\n{''.join(map(_facet, TRIANGLES))}endsolid ramp\n".encode(),
    "binary.STL": struct.pack("<80sI", b"solid, says the header", 4)
    + b"".join(struct.pack("<12fH", 0, 0, 1, *triangle.ravel(), 0) for triangle in TRIANGLES),
}


@pytest.mark.parametrize("name", MESHES)
def test_the_top_is_seen_whatever_the_scanner_does(open3d, read, name, capfd):
    scan = read(name, MESHES[name], ScannerSettings(z_down=True, mirror_x=True))
    x, y, z = valid(scan).T
    assert np.allclose(z, 5 + x / 10, atol=1e-3)
    assert np.allclose([x.min(), x.max(), y.min(), y.max()], [0, 60, 0, 20], atol=0.2)
    assert len(z) == pytest.approx(60 * 20 / 0.25**2, rel=0.001)
    assert any("metres" in note for note in scan.notes) == (name == "metres.obj")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", MESHES)
def test_a_truncated_mesh_is_an_error(read, name):
    with pytest.raises(InputError, match="truncated"):
        read(name, MESHES[name][: -5 if name.lower().endswith("obj") else -20])


def test_a_concave_face_keeps_its_notch(open3d, read):
    corners = [(40, 20), (20, 20), (20, 40), (0, 40), (0, 0), (40, 0)]
    scan = read(
        "a.obj", "".join(f"v {x} {y} 1\r\n" for x, y in corners) + "f -6//1 -5//1 -4//1 \\\r\n-3//1 -2//1 -1//1"
    )
    assert len(valid(scan)) == 3 * (20 / 0.25) ** 2


def test_reads_what_open3d_writes(open3d, tmp_path):
    ball = open3d.geometry.TriangleMesh.create_sphere(30, 60).compute_vertex_normals()
    for name in ("ball.stl", "ball.obj"):
        open3d.io.write_triangle_mesh(str(tmp_path / name), ball)
        points = valid(read_scan(tmp_path / name))
        assert np.allclose(np.linalg.norm(points, axis=1), 30, atol=0.05)
        assert len(points) == pytest.approx(np.pi * (30 / 0.25) ** 2, rel=0.005)


def test_damaged_and_huge_meshes(read):
    with pytest.raises(InputError, match="damaged"):
        read("a.obj", obj() + b"f 1 2 99\n")
    with pytest.raises(InputError, match="60000 mm long"):
        read("a.obj", obj(1000))


def test_without_open3d_one_line_says_how_to_install_it(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "open3d", None)
    with pytest.raises(UsageError, match=r'pip install "\.\[mesh\]"'):
        read("a.obj", obj())
