"""From an emulated scanner to a path, and the commands that do it."""

import json
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from drivers.rig import SCHEMES, emulated, eventually, url_for
from live.belt import Belt, steady
from scipy.spatial import cKDTree

from gluepath import Scan, ScannerError, ScannerSettings, UsageError, loops, read_scan
from gluepath.cli.main import main
from gluepath.live.lap import EMPTY_MM, lay_out
from gluepath.live.recording import Recording
from gluepath.live.session import LiveScanner, plan_next
from gluepath.scan.formats import cloud_bytes
from gluepath.scan.grid import to_height_map
from gluepath.simulate.scene import simulate_scan
from gluepath_drivers.emulators.conveyor import Lap

SPEED_MM_S = 600
SETTINGS = ScannerSettings(mm_per_tick=0.01, belt_speed_mm_s=SPEED_MM_S)
SAME_MM = 0.5  # the planner itself moves a line by tenths when the map is cropped
GLUEPATH = [sys.executable, "-m", "gluepath"]
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


@pytest.fixture(scope="module")
def scan():
    """Off centre and well above z = 0."""
    height_map = simulate_scan(0, easy=True, pitch_mm=(0.5, 0.7), margin_mm=12).height_map
    return replace(height_map, z_mm=height_map.z_mm - np.nanmin(height_map.z_mm) + 150, origin_mm=np.array([40.0, 0]))


@pytest.fixture(scope="module")
def lap(scan):
    return lay_out([scan], 1296)


@pytest.fixture(scope="module")
def from_file(scan, planner):
    return planner.plan(scan).soles[0].bond_line


def apart_mm(line, other):
    line, other = loops.resample(line, 0.05), loops.resample(other, 0.05)
    return max(cKDTree(line).query(other)[0].max(), cKDTree(other).query(line)[0].max())


def live(scheme, folder, lap, planner, faults=(), options=""):
    url = url_for(scheme, folder, options)
    with emulated(url, lap, SPEED_MM_S, faults) as emulator:
        try:
            return plan_next(url, SETTINGS, planner, 60)
        finally:
            assert eventually(lambda: not emulator.running)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_driver_gives_the_file_s_line_at_its_encoder_count(scheme, tmp_path, lap, planner, from_file):
    (sole,) = live(scheme, tmp_path, lap, planner).soles
    if scheme == "serial":
        assert sole.encoder_count is None
        shift_mm = from_file[:, 1].min() - sole.bond_line[:, 1].min()
    else:
        shift_mm = sole.encoder_count * 0.01 - round(EMPTY_MM / 0.7) * 0.7
    assert apart_mm(sole.bond_line + np.array([0, shift_mm, 0]), from_file) < SAME_MM


@pytest.mark.parametrize("scheme", ["gocator", "keyence", "riftek"])
def test_a_real_scan_without_a_belt_crosses_the_wire_unchanged(scheme, tmp_path, public_data):
    sent = to_height_map(read_scan(public_data / "soles" / "cup-sole.pcd"))
    url = url_for(scheme, tmp_path)
    with emulated(url, lay_out([sent], 1296), SPEED_MM_S), LiveScanner(url, SETTINGS) as scanner:
        received = next(scanner.cutouts(60)).height_map
    assert received.z_mm.shape == sent.z_mm.shape
    assert np.nanmax(np.abs(received.to_points() - sent.to_points())[..., 0]) < 0.02
    assert np.nanquantile(np.abs(received.z_mm - sent.z_mm), 0.99) < 0.05


def test_small_faults_and_a_jerky_belt_are_survived_and_noted(tmp_path, lap, planner, from_file):
    faults = ["split", "lose", "repeat", "reorder", "checksum", "unknown", "jerk", "wrap"]
    result = live("keyence", tmp_path, lap, planner, faults)
    line = result.soles[0].bond_line
    assert apart_mm(line + np.array([0, from_file[:, 1].min() - line[:, 1].min(), 0]), from_file) < 2 * SAME_MM
    assert all(word in result.notes[0] for word in ("lost", "repeated", "reordered", "corrupt", "unknown"))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_long_gap_refuses_the_sole(scheme, tmp_path, lap, planner):
    (sole,) = live(scheme, tmp_path, lap, planner, ["gap"]).soles
    # The serial sensor numbers no frames, so all that shows is a jump of its clock.
    assert (sole.code, sole.passes) == ("position_lost" if scheme == "serial" else "profiles_lost", ())


@pytest.mark.parametrize(("fault", "cause"), [("drop", "closed the link"), ("silence", "no profile for 1 s")])
def test_half_a_sole_is_never_planned(fault, cause, tmp_path, lap, planner):
    with pytest.raises(ScannerError, match=cause):
        live("gocator", tmp_path, lap, planner, [fault], "silence_s=1")


def test_an_empty_belt_is_a_refusal_and_a_mute_scanner_a_fault(tmp_path, planner):
    empty = Belt().profiles(steady(100))
    url = url_for("gocator", tmp_path)
    with emulated(url, Lap(empty.x_mm, empty.z_mm, np.full(200, 0.5), [100]), SPEED_MM_S):
        assert plan_next(url, SETTINGS, planner, 1).soles[0].code == "empty_belt"
    with pytest.raises(ScannerError, match="no profiles"):
        plan_next(url_for("riftek", tmp_path).partition("?")[0], SETTINGS, planner, 0.2)


def test_no_scanner_is_started_without_a_scale(tmp_path, lap, planner):
    url = url_for("gocator", tmp_path)
    with emulated(url, lap, SPEED_MM_S) as emulator, pytest.raises(UsageError, match="mm_per_tick"):
        plan_next(url, ScannerSettings(), planner, 5)
    assert emulator.starts == 0


def test_scans_of_different_pitch_and_place_take_turns(scan):
    other = simulate_scan(1, easy=True, pitch_mm=(0.6, 0.4)).height_map
    lap = lay_out([scan, other], 600)
    assert len(lap.x_mm) <= 600
    for middle, height_map in zip(lap.middles, (scan, other), strict=True):
        y_mm = height_map.to_mm(np.array([0.0, len(height_map.z_mm) // 2]))[1]
        expected_mm = height_map.sample(np.column_stack([lap.x_mm, np.full_like(lap.x_mm, y_mm)]))
        assert np.nanmedian(np.abs(lap.z_mm[middle] - expected_mm)) < 0.01


def line_of(capsys, *words):
    assert main(["run", *words, "--json"]) == 0
    line = np.array(json.loads(capsys.readouterr().out)["soles"][0]["bond_line"])
    return line - [0, line[:, 1].min(), 0]


def test_live_recorded_replayed_and_saved_scans_agree_in_a_mirrored_cell(tmp_path, capsys):
    (cell := tmp_path / "cell.yaml").write_text("scanner: {mm_per_tick: 0.02, mirror_x: true, z_down: true}")
    url, with_cell = "sim://?speed_mm_s=700", ["-c", str(cell)]
    recording, cloud = str(tmp_path / "belt.gprec"), str(tmp_path / "sole.pcd")
    assert main(["scan", url, "-o", recording, "--seconds", "1", *with_cell]) == 0
    assert main(["scan", f"replay://{recording}", "-o", cloud, *with_cell]) == 0
    first, *others = (
        line_of(capsys, *source, *with_cell)
        for source in (["--scanner", url], ["--scanner", f"replay://{recording}"], [cloud], [recording])
    )
    assert apart_mm(first, others[0]) < 0.01
    assert max(apart_mm(first, other) for other in others) < 1
    assert apart_mm(first * (-1, 1, 1), line_of(capsys, "--scanner", url)) < 1


def test_scan_leaves_its_input_and_an_older_file_alone(tmp_path):
    (old := tmp_path / "old.gprec").write_text("old")
    assert main(["scan", url_for("gocator", tmp_path), "-o", str(old)]) == 5
    assert old.read_text() == "old"
    assert main(["scan", "sim://", "-o", str(old), "--seconds", "0.3"]) == 0
    recorded = old.read_bytes()
    assert main(["scan", f"replay://{old}", "-o", str(old)]) == 2
    assert main(["scan", "sim://", "-o", str(tmp_path / "a.txt")]) == 2
    assert old.read_bytes() == recorded


@posix
def test_emulate_in_one_process_and_run_in_another(tmp_path, scan, from_file, capsys):
    (file := tmp_path / "sole.ply").write_bytes(cloud_bytes(Scan(scan.to_points()), ".ply"))
    (cell := tmp_path / "cell.yaml").write_text("scanner: {mm_per_tick: 0.01}")
    url = url_for("gocator", tmp_path)
    with subprocess.Popen([*GLUEPATH, "emulate", url, file, "--speed", "600"], stderr=subprocess.PIPE) as emulator:
        try:
            assert b"acting as" in emulator.stderr.readline()
            line = line_of(capsys, "--scanner", url, "-c", str(cell))
        finally:
            emulator.terminate()
    assert emulator.returncode == 0
    assert apart_mm(line, from_file - [0, from_file[:, 1].min(), 0]) < SAME_MM


@posix
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_scanner(how, tmp_path, lap):
    (cell := tmp_path / "cell.yaml").write_text("scanner: {mm_per_tick: 0.01}")
    url = url_for("keyence", tmp_path)
    # A shell that runs the tests in the background has them ignore SIGINT.
    hear = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with (
        emulated(url, lap, 5) as emulator,
        subprocess.Popen([*GLUEPATH, "run", "--scanner", url, "-c", cell], **hear) as run,
    ):
        started = eventually(lambda: emulator.running)
        run.send_signal(how)
        assert (started, run.wait(30), emulator.running) == (True, 130, False)


def test_a_killed_recording_is_readable(tmp_path):
    path = tmp_path / "a.gprec"
    with subprocess.Popen([*GLUEPATH, "scan", "sim://", "-o", path, "--seconds", "60"]) as scan:
        eventually(lambda: path.exists() and path.stat().st_size > 100_000)
        scan.kill()
    frames = np.concatenate([batch.frame for batch in Recording(path, ScannerSettings())])
    assert frames.tolist() == list(range(max(len(frames), 20)))
