"""STL and OBJ files as (N, 3, 3) corners of triangles.

They are parsed here because Open3D's readers drop quads, take truncated files for whole and crash on damaged ones.
"""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from gluepath.arrays import Floats
from gluepath.scan.formats.limits import FormatError, check_complete

MAX_BYTES = 1 << 30
MAX_FACE_CORNERS = 1000
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read_triangles(path: Path) -> Floats:
    if path.stat().st_size > MAX_BYTES:
        raise FormatError(f"the mesh is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        triangles = (_obj if path.suffix.lower() == ".obj" else _stl)(path.read_bytes())
    except (ValueError, IndexError, OverflowError) as error:
        raise FormatError("the mesh is damaged or truncated") from error
    if len(triangles) == 0 or not np.isfinite(triangles).all():
        raise FormatError("the mesh has no faces, or is damaged or truncated")
    return triangles


def _stl(data: bytes) -> Floats:
    # Binary files may begin with "solid" too, but their count has a zero byte.
    if b"\0" in data[:512]:
        count = int.from_bytes(data[80:84], "little")
        check_complete(count, max(0, len(data) - 84) // _STL_FACET.itemsize, "triangles")
        return np.frombuffer(data, _STL_FACET, count, 84)["corners"]
    if b"endsolid" not in data.rstrip().rpartition(b"\n")[2].lower():
        raise ValueError
    corners = re.finditer(rb"^[ \t]*vertex\s+(\S+)\s+(\S+)\s+(\S+)", data, re.IGNORECASE | re.MULTILINE)
    return np.fromiter((float(word) for corner in corners for word in corner.groups()), float).reshape(-1, 3, 3)


def _obj(data: bytes) -> Floats:
    vertices: list[tuple[float, float, float]] = []
    faces: dict[int, list[int]] = defaultdict(list)  # by their number of corners
    for line in re.finditer(rb"^[ \t]*([vf])\b([^#\r\n]*)", re.sub(rb"\\\r?\n", b" ", data), re.MULTILINE):
        words = line[2].split()
        if line[1] == b"v":
            vertices.append((float(words[0]), float(words[1]), float(words[2])))
            continue
        numbers = [int(word.partition(b"/")[0]) for word in words]
        if len(numbers) < 3 or 0 in numbers or min(numbers) < -len(vertices):
            raise ValueError
        faces[len(numbers)] += [number - 1 if number > 0 else len(vertices) + number for number in numbers]
    points = np.array(vertices)
    fans = (_fans(points[np.reshape(places, (-1, size))]) for size, places in faces.items())
    return np.concatenate([np.empty((0, 3, 3)), *fans])


def _fans(polygons: Floats) -> Floats:
    """(M, corners, 3) polygons as triangles, each fanned out from a corner that sees all of it."""
    size, found = polygons.shape[1], []
    for _ in range(size if size <= MAX_FACE_CORNERS else 0):
        fans = np.stack(np.broadcast_arrays(polygons[:, :1], polygons[:, 1:-1], polygons[:, 2:]), axis=2)
        with np.errstate(all="ignore"):
            normals = np.cross(fans[:, :, 1] - fans[:, :, 0], fans[:, :, 2] - fans[:, :, 0])
            whole = normals.sum(axis=1, keepdims=True)
            folded = ((normals * whole).sum(axis=2) < -1e-4 * (whole**2).sum(axis=2)).any(axis=1)
        found.append(fans[~folded].reshape(-1, 3, 3))
        polygons = np.roll(polygons[folded], 1, axis=1)
        if len(polygons) == 0:
            return np.concatenate(found)
    raise FormatError(f"a face with {size} corners is too winding to split: export the mesh as triangles")
