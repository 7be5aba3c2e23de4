"""Files that could be misread are refused, with the cause."""

import numpy as np
import pytest
from formats import writers
from formats.writers import FILES, HEIGHTS, POINTS, text, valid

from gluepath.errors import InputError

FULL_GRID = text(np.nan_to_num(HEIGHTS, nan=5), ",").splitlines(keepends=True)
KEYENCE = FILES["keyence.csv"].decode().splitlines(keepends=True)
REFUSED = {
    "more.pcd": (FILES["ascii.pcd"] + b"1 2 3\n", "holds 1,429"),
    "more.ply": (FILES["ascii.ply"] + b"1 2 3\n", "more data"),
    "undeclared.pcd": (writers.pcd("binary") + POINTS.tobytes(), "more data"),
    "disagreeing.pcd": (FILES["binary.PCD"].replace(b"POINTS 1428", b"POINTS 1000"), "POINTS 1000 but"),
    "no-z.pcd": (writers.pcd("binary", "x y i") + bytes(20000), "one z"),
    "cut-face.ply": (FILES["extras.ply"][:-3], "4 'face' elements but it holds 3"),
    "cut-line.xyz": (text(POINTS)[:-9], "line 1428 has 2 columns"),
    "no-z.csv": ("x,y,intensity\n" + text(POINTS, ","), "one x, one y and one z"),
    "two-z.csv": ("x,y,z,Z\n" + text(POINTS[:, [0, 1, 2, 2]], ","), "one x, one y and one z"),
    "all-commas.csv": (text(POINTS, ",").replace(".", ","), "whole number"),
    "gap.csv": ("".join([*FULL_GRID[:9], "," * 39 + "\n", *FULL_GRID[9:]]), "row 10 of the grid is empty"),
    "error-cell.csv": ("".join([*KEYENCE[:9], "#DIV/0!" + KEYENCE[9][6:]]), "line 10 has '#DIV/0!'"),
    "short.csv": (FILES["gocator-part.csv"].replace(b"36,40", b"37,40"), "promises 37 rows"),
    "long.csv": (FILES["gocator-part.csv"].replace(b"36,40", b"35,40"), "more than the 35 rows"),
    "photo.png": (writers.image(".png", np.zeros((50, 50, 3), np.uint8)), "colour or 8-bit"),
    "pickle.npy": (writers.npy(np.array([{}, None])), "not a NumPy array of numbers"),
    "flat.npy": (writers.npy(np.zeros(300)), r"shape \(300,\)"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_the_cause_is_named(read, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause):
        read(name, content)


def test_a_long_list_is_refused_before_it_is_parsed(read, monkeypatch):
    for module in ("text", "limits"):
        monkeypatch.setattr(f"gluepath.scan.formats.{module}.MAX_POINTS", 1000)
    with pytest.raises(InputError, match="limit of 1,000"):
        read("a.xyz", text(POINTS) + "damaged\n")


def test_an_empty_row_is_no_profile_where_unseen_cells_have_a_mark(read):
    assert np.array_equal(valid(read("a.csv", "".join([*KEYENCE[:9], "," * 40 + "\n", *KEYENCE[9:]]))), POINTS)


def test_an_empty_row_is_a_profile_where_unseen_cells_are_empty(read):
    heights = HEIGHTS.copy()
    heights[[0, 1, 12]] = heights[:, 0] = np.nan
    scan = read("a.csv", text(heights, ",").replace("nan", ""))
    assert np.array_equal(scan.points_mm[..., 2], heights, equal_nan=True)
