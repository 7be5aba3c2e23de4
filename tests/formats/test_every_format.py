"""Laws that hold for every kind of file."""

import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from formats import writers
from formats.writers import COUNTED, FILES, GRID, POINTS, SETTINGS, binary_pcd, valid

from gluepath.errors import InputError, UsageError
from gluepath.scan.cloud import Scan
from gluepath.scan.formats import READERS, cloud_bytes, read_scan
from gluepath.scan.settings import ScannerSettings

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", FILES)
def test_gives_the_same_points(read, name):
    scan = read(name, FILES[name])
    assert scan.points_mm.dtype == np.float32
    assert np.array_equal(valid(scan), POINTS)
    assert not np.isinf(scan.points_mm).any()
    assert scan.source.endswith(name)
    assert scan.notes == ()


@pytest.mark.parametrize("name", FILES)
def test_z_down_and_mirror_x_are_applied_and_noted(read, name):
    scan = read(name, FILES[name], replace(SETTINGS, z_down=True, mirror_x=True))
    assert np.array_equal(valid(scan), POINTS * [-1, 1, -1])
    assert [note.split()[0] for note in scan.notes] == ["z_down", "mirror_x"]


@pytest.mark.parametrize("name", COUNTED)
def test_a_truncated_file_is_an_error(read, name, capfd):
    content = COUNTED[name]
    for size in [1, 20, 100, *np.linspace(150, len(content) - 40, 8, dtype=int)]:
        with pytest.raises(InputError, match=name):
            read(name, content[:size])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", FILES)
def test_damage_is_read_or_reported_in_one_line(read, name):
    random = np.random.default_rng(0)
    for _ in range(12):
        content = np.frombuffer(FILES[name], np.uint8).copy()
        content[random.integers(0, 260, 2)] = random.choice(list(b'\0\xff\n 9-,;"x'), 2)
        try:
            assert read(name, content.tobytes()).points_mm.shape[-1] == 3
        except InputError as error:
            assert "\n" not in str(error)


@pytest.mark.parametrize("suffix", sorted(READERS.keys() - {".gprec"}))
@pytest.mark.parametrize("content", [b"", b"hello\n", bytes(range(256)) * 9], ids=["empty", "words", "bytes"])
def test_what_is_no_scan_is_an_error(read, suffix, content):
    with pytest.raises(InputError, match=f"scan{suffix}"):
        read(f"scan{suffix}", content)


def test_missing_files_folders_and_unknown_suffixes(tmp_path, read):
    with pytest.raises(InputError, match=r"cannot read .*nowhere\.pcd"):
        read_scan(tmp_path / "nowhere.pcd")
    with pytest.raises(InputError, match="not a file"):
        read_scan(tmp_path)
    with pytest.raises(InputError, match=r"\.pcd \.ply"):
        read("scan.e57", b"x")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pcd", writers.pcd("binary", width=200_000_000), "limit of 100,000,000"),
        ("b.pcd", writers.pcd("binary", width=90_000_000) + bytes(24), "promises 90,000,000 points but it holds 2"),
        ("c.pcd", writers.pcd("ascii", width=90_000_000) + b"1 2 3\n", "truncated"),
        ("d.pcd", writers.pcd("binary_compressed", width=2**26) + b"\1\0\0\0\0\0\0\x30x", "does not hold"),
        ("a.ply", writers.ply("ascii", *writers.vertices(count=10**12)), "limit of 100,000,000"),
        ("a.tif", writers.keyence_tiff(writers.COUNTS, (30000, 30000)), "limit of 100,000,000"),
        ("a.npy", writers.npy(POINTS).replace(b"(1428, 3), }     ", b"(142800000, 3), }"), "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_large_promises_are_refused_before_allocating(read, name, content, message):
    tracemalloc.start()
    with pytest.raises(InputError, match=message):
        read(name, content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


@pytest.mark.parametrize("scale", [1, 0.001])
@pytest.mark.parametrize("extra", ["nothing", "strays", "zeros", "unseen"])
def test_metres_are_converted_whatever_else_is_in_the_file(read, scale, extra):
    others = {
        "nothing": np.empty((0, 3)),
        "strays": [[1e6, 0, 0], [5, -3e38, 1], [900, 900, 900]],
        "zeros": np.zeros((200_000, 3)),
        "unseen": np.full((200_000, 3), np.nan),
    }[extra]
    points = POINTS + np.array([2000, -500, 650])
    scan = read("scan.pcd", binary_pcd(np.vstack([points * scale, others])))
    assert np.allclose(scan.points_mm[: len(points)], points, atol=1e-3)
    assert ["metres" in note for note in scan.notes] == [True] * (scale != 1)
    assert not np.isinf(scan.points_mm).any()


def test_only_the_origin_itself_is_no_return(read):
    points = np.vstack([POINTS, [[0, 0, 1], [0, 1, 0], [1, 0, 0]]])
    assert np.array_equal(valid(read("scan.pcd", binary_pcd(np.vstack([points, [-0.0, 0, 0]])))), points)


def test_clouds_that_were_written_read_back(read):
    scan = Scan(GRID.astype(np.float32))
    assert np.array_equal(read("a.pcd", cloud_bytes(scan, ".pcd")).points_mm, GRID, equal_nan=True)
    assert np.array_equal(read("a.ply", cloud_bytes(scan, ".PLY")).points_mm, POINTS)
    with pytest.raises(UsageError, match=r"\.pcd or \.ply"):
        cloud_bytes(scan, ".las")


@pytest.mark.parametrize(
    ("name", "given", "asked"),
    [
        ("keyence.csv", {}, r"give --x-pitch and --y-pitch in mm, or scanner\.x_pitch_mm and scanner\.y_pitch_mm"),
        ("keyence.TIF", {"x_pitch_mm": 1, "y_pitch_mm": 1}, r"give --z-step in mm, or scanner\.z_step_mm in"),
        ("float.tiff", {"x_pitch_mm": 1}, "give --y-pitch in mm"),
        ("gocator-no-encoder.csv", {}, "give --y-pitch in mm"),
    ],
)
def test_the_missing_pitch_is_named(read, name, given, asked):
    with pytest.raises(UsageError, match=asked):
        read(name, FILES[name], ScannerSettings(**given))


def test_grid_rows_follow_the_travel(read):
    assert np.array_equal(
        valid(read("a.png", FILES["counts.png"], replace(SETTINGS, travel_sign=-1))), POINTS * [1, -1, 1]
    )


def test_a_pcd_needs_no_other_reader(tmp_path):
    (tmp_path / "scan.pcd").write_bytes(FILES["binary.PCD"])
    code = "import sys, gluepath; gluepath.read_scan('scan.pcd'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not {"lzf", "open3d", "scipy", "gluepath.text_table"} & set(loaded.stdout.split())
