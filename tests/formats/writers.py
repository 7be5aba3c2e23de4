"""One small scan, and ways of saving it that share no code with the readers."""

import io
import struct

import cv2
import lzf
import numpy as np

from gluepath.scan.settings import ScannerSettings

SETTINGS = ScannerSettings(x_pitch_mm=2.5, y_pitch_mm=4.0, z_step_mm=0.125)
_Y, _X = np.mgrid[:36, :40] * np.array([4.0, 2.5])[:, None, None]
HEIGHTS = 20 + np.random.default_rng(0).integers(0, 200, _X.shape) / 8
HEIGHTS[0, :5] = HEIGHTS[7, 3:9] = HEIGHTS[20, -1] = np.nan
GRID = np.where(np.isnan(HEIGHTS)[..., None], np.nan, np.dstack([_X, _Y, HEIGHTS]))
POINTS = GRID[np.isfinite(HEIGHTS)]
COUNTS = np.nan_to_num(HEIGHTS * 8).astype(np.uint16)


def valid(scan):
    points = scan.points_mm.reshape(-1, 3)
    return points[np.isfinite(points).all(axis=1)]


def text(rows, separator=" ", end="\n"):
    return "".join(separator.join(f"{value:.3f}" for value in row) + end for row in rows)


def records(points, layout):
    array = np.full(len(points), 7, layout)
    array["x"], array["y"], array["z"] = points.T
    return array


def pcd(data, fields="x y z", size="4 4 4", kind="F F F", count="1 1 1", width=None, height=1, points=POINTS):
    width = len(points) if width is None else width
    return (
        f"# a comment\nVERSION .7\nFIELDS {fields}\nSIZE {size}\nTYPE {kind}\nCOUNT {count}\n"
        f"WIDTH {width}\nHEIGHT {height}\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {width * height}\nDATA {data}\n"
    ).encode()


def binary_pcd(points):
    return pcd("binary", points=points) + np.asarray(points, "<f4").tobytes()


def compressed(*columns):
    data = b"".join(column.tobytes() for column in columns)
    packed = lzf.compress(data, 2 * len(data))
    return struct.pack("<II", len(packed), len(data)) + packed


def ply(kind, *lines, end="\n"):
    return end.join(["ply", f"format {kind} 1.0", "comment größe", *lines, "end_header", ""]).encode()


def vertices(kind="float", count=None):
    return [f"element vertex {count or len(POINTS)}", *(f"property {kind} {axis}" for axis in "xyz")]


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def image(suffix, values):
    return cv2.imencode(suffix, values)[1].tobytes()


def keyence_tiff(values, shape=None):
    """Laid out as Keyence's sample program does it: the tags first, then one strip."""
    rows, columns = shape or values.shape
    tags = [(256, 3, columns), (257, 3, rows), (258, 3, 16), (259, 3, 1), (262, 3, 1), (273, 3, 162), (278, 3, rows)]
    tags += [(279, 4, values.nbytes), (282, 5, 146), (283, 5, 154), (296, 3, 2)]
    entries = b"".join(struct.pack("<HHII", tag, kind, 1, value) for tag, kind, value in tags)
    return b"II*\0" + struct.pack("<IH", 8, 11) + entries + struct.pack("<5I", 0, 96, 1, 96, 1) + values.tobytes()


def gocator(name, counts, table):
    info = "Info\nCSV Version,Sensor Count,YResolution\n2,1,0.30000\nEnd\n\nRecordingFilter\nType\n\nAny\nEnd\n\n"
    return f"{info}{name}\n{counts},Column Count,X Offset\n36,40,-5.00000\n{table.replace('nan', '')}End\n"


def gocator_profiles(raw, y_step=4.0):
    table = "\nFrame,Source,Time,Encoder,Z Encoder,Inputs,Exposure,Y,Axis," + text([range(40) if raw else _X[0]], ",")
    for frame, heights in enumerate(HEIGHTS):
        axes = [(0, "X", _X[0])] * raw + [(0, "Z", heights), (0, "I", heights * 0), (1, "Z", -heights)]
        table += "".join(f"{frame + 9},{s},0,0,0,0,50,{frame * y_step},{a},{text([v], ',')}" for s, a, v in axes)
    return gocator("RawProfile" if raw else "Profile", "Frame Count", table)


def european(content):
    return content.replace(",", ";").replace(".", ",")


_PADDED = [("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("_", "u1", 4), ("i", "<f4"), ("__", "u1", 12)]
_PADDED_HEADER = ("x y z _ intensity _", "4 4 4 1 4 1", "F F F U F U", "1 1 1 4 1 12")
_MIXED = [("z", "<f8"), ("ring", "<u2"), ("y", "<i4"), ("x", "<f4")]
_COLUMNS = POINTS.T.astype("<f4")
_FACES = ["element face 4", "property uchar flag", "property list uchar int vertex_indices"]
_FACE_BYTES = b"".join(struct.pack(f"<BB{n}i", 9, n, *range(n)) for n in (3, 3, 4, 3))
_PART = gocator("Part", "Row Count", "Y\\X," + text(_X[:1], ",") + text(np.c_[_Y[:, 0], HEIGHTS], ","))
_NUMBERED = np.c_[np.arange(len(POINTS)), POINTS]

# Files that say how much they hold, so that a cut is seen.
COUNTED = {
    "ascii.pcd": pcd("ascii") + text(POINTS).encode(),
    "binary.PCD": binary_pcd(POINTS),
    "organised.pcd": pcd("binary", width=40, height=36) + GRID.astype("<f4").tobytes(),
    "padded.pcd": pcd("binary", *_PADDED_HEADER) + records(POINTS, _PADDED).tobytes(),
    "mixed.pcd": pcd("binary", "z ring y x", "8 2 4 4", "F U I F", "1 1 1 1") + records(POINTS, _MIXED).tobytes(),
    "compressed.pcd": pcd("binary_compressed") + compressed(*_COLUMNS),
    "compressed-padded.pcd": pcd("binary_compressed", *_PADDED_HEADER) + compressed(*_COLUMNS, _COLUMNS[0]),
    "old.pcd": f"COLUMNS x y z\r\nPOINTS {len(POINTS)}\r\nDATA ascii\r\n{text(POINTS)}".encode(),
    "ascii.ply": ply("ascii", *vertices(), *_FACES) + (text(POINTS) + "9 3 0 1 2\n" * 4).encode(),
    "crlf.ply": ply("binary_little_endian", *vertices(), end="\r\n") + POINTS.astype("<f4").tobytes(),
    "big-doubles.Ply": ply("binary_big_endian", *vertices("double")) + POINTS.astype(">f8").tobytes(),
    "faces-first.ply": ply("binary_little_endian", *_FACES, *vertices()) + _FACE_BYTES + POINTS.astype("<f4").tobytes(),
    "extras.ply": ply("binary_little_endian", *vertices(), "property uchar red", *_FACES)
    + records(POINTS, [*_PADDED[:3], ("red", "u1")]).tobytes()
    + _FACE_BYTES,
    "counted.pts": f"{len(POINTS)}\n{text(POINTS)}".encode(),
    "points.npy": npy(POINTS),
    "transposed.npy": npy(POINTS.T),
    "organised.npy": npy(GRID.astype(">f4")),
    "records.npy": npy(records(POINTS, _MIXED)),
    "heights.npy": npy(HEIGHTS),
    "counts.png": image(".png", COUNTS),
    "keyence.TIF": keyence_tiff(np.where(COUNTS, COUNTS + 32768, 0).astype("<u2")),
    "signed.tiff": image(".tiff", np.where(COUNTS, COUNTS.astype(np.int16), np.int16(-32768))),
    "float.tiff": image(".tiff", HEIGHTS.astype(np.float32)),
    "float-zeros.tiff": image(".tiff", np.nan_to_num(HEIGHTS).astype(np.float32)),
    "gocator-part.csv": _PART.encode(),
    "gocator-resaved.csv": ("sep=;\n" + european(_PART)).replace("\n", ";;\r\n").encode("utf-8-sig"),
    "gocator-profiles.csv": gocator_profiles(raw=False).encode(),
    "gocator-raw.csv": gocator_profiles(raw=True).encode(),
    "gocator-no-encoder.csv": gocator_profiles(raw=False, y_step=0).encode(),
}
FILES = COUNTED | {
    "spaces.xyz": text(POINTS, "  ").encode(),
    "tabs.TXT": ("Sole 12, line 3\n\nX\tY\tZ\n" + text(POINTS, "\t", "\r\n")).encode("utf-8-sig"),
    "cloudcompare.asc": ("//X,Y,Z,R\n" + text(np.c_[POINTS, POINTS[:, 0]], ",")).encode(),
    "european.csv": european("x,y,z\n" + text(POINTS, ",")).encode(),
    "named.csv": ("Z (mm),normal_x,pos_y,X\n" + text(POINTS[:, [2, 1, 1, 0]], ",")).encode(),
    "numbered.csv": text(_NUMBERED, ",").encode(),
    "no-returns.xyz": ("nan nan nan\n0 0 0\n1 2 inf\n-inf 1 2\n" + text(POINTS)).encode(),
    "keyence.csv": text(np.nan_to_num(HEIGHTS, nan=-999.9999), ",", ",\n").strip().encode(),
    "empty-cells.csv": text(HEIGHTS, ";").replace("nan", "").encode(),
    "pandas-grid.csv": ("," + text([range(40)], ",") + text(np.c_[range(36), HEIGHTS], ",")).encode(),
}
