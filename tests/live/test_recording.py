import errno
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from live.belt import DISH_MM2, SETTINGS, Belt, batches, error_mm, steady

from gluepath import InputError, RefusedError, ScannerSettings, UsageError, read_scan
from gluepath.live.recording import Recorder, Recording

ONE = Belt((10, 160))
SMALL = batches(ONE.profiles(steady(10), np.arange(6.0)), 4)


def record(path, parts, settings=SETTINGS):
    with Recorder(path, settings) as recorder:
        for batch in parts:
            recorder.write(batch)
    return path


def same(read, written):
    return [repr(batch) for batch in read] == [repr(batch) for batch in written]


def test_every_kind_of_batch_comes_back_as_it_was(tmp_path):
    first = SMALL[0]
    kinds = [first, replace(first, encoder=None), replace(first, time_s=None, encoder_span=1000, x_mm=first.z_mm + 1)]
    assert same(Recording(record(tmp_path / "a.gprec", kinds), ScannerSettings()), kinds)


def test_a_stored_recording_of_format_1_is_read():
    """Six points by twenty profiles of the empty belt."""
    assert same(Recording(Path(__file__).with_name("format-1.gprec"), SETTINGS), SMALL)


@given(cut=st.integers(0, 1300), flip=st.booleans())
def test_a_cut_or_damaged_recording_is_read_up_to_its_last_whole_batch(cut, flip, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "cut.gprec"
    ends = [record(path, SMALL[:count]).stat().st_size for count in range(1, len(SMALL) + 1)]
    whole = path.read_bytes()
    cut %= len(whole)
    path.write_bytes(whole[:cut] + (bytes([whole[cut] ^ 0x80]) + whole[cut + 1 :]) * flip)
    if cut < 2 * ends[0] - ends[1]:
        with pytest.raises(InputError):
            Recording(path, SETTINGS)
    else:
        assert same(Recording(path, SETTINGS), SMALL[: np.searchsorted(ends, cut, "right")])


def test_a_full_disk_is_reported_and_what_was_written_is_kept(tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (700, limits[1]))
    try:
        with pytest.raises(UsageError, match="can be read") as failure:
            record(tmp_path / "a.gprec", SMALL)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert failure.value.__cause__.errno == errno.EFBIG
    recording = Recording(tmp_path / "a.gprec", SETTINGS)
    assert same(recording, SMALL[:2])
    assert "breaks off" in recording.notes[0]


def test_a_newer_format_and_another_file_are_refused(tmp_path):
    path = record(tmp_path / "a.gprec", SMALL)
    path.write_bytes(path.read_bytes().replace(b"GPREC\0\1", b"GPREC\0\2"))
    with pytest.raises(InputError, match="format 2"):
        read_scan(path)
    path.write_text("ply\n")
    with pytest.raises(InputError, match="not a recording"):
        read_scan(path)


def test_a_recording_is_a_scan_in_the_scanner_s_frame(tmp_path):
    path = record(tmp_path / "a.gprec", batches(ONE.profiles(steady(320), first_tick=777)))
    scan = read_scan(path)
    assert error_mm(scan.points_mm, ONE) < 0.001
    assert scan.notes == ("y = 0 is at encoder count 777",)
    turned = read_scan(path, ScannerSettings(mirror_x=True, z_down=True, travel_sign=-1))
    assert error_mm((0, 319.5, 0) - turned.points_mm, ONE) < 0.001
    assert (
        "recorded with scanner.mm_per_tick 0.01, but read with 0.02"
        in read_scan(path, ScannerSettings(mm_per_tick=0.02)).notes
    )


def test_a_recording_without_a_scale_needs_one(tmp_path):
    path = record(tmp_path / "a.gprec", batches(ONE.profiles(steady(320))), ScannerSettings())
    with pytest.raises(UsageError, match="mm_per_tick"):
        read_scan(path)
    assert error_mm(read_scan(path, SETTINGS).points_mm, ONE) < 0.001


def test_soles_cut_by_the_start_or_the_end_are_left_out(tmp_path):
    scan = read_scan(record(tmp_path / "a.gprec", batches(Belt((0, 0), (0, 260), (0, 520)).profiles(steady(520)))))
    assert (scan.points_mm[..., 2] > 38).sum() * 0.25 == pytest.approx(DISH_MM2, rel=0.01)
    assert "not seen whole: 2" in scan.notes[0]


def test_a_recording_with_a_spoilt_sole_is_refused(tmp_path):
    parts = batches(ONE.profiles(steady(320)))
    with pytest.raises(RefusedError, match="profiles were lost over 38 mm"):
        read_scan(record(tmp_path / "a.gprec", parts[:8] + parts[10:]))
