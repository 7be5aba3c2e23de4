"""What every driver must do, against its emulator over real sockets or a pseudo-terminal."""

import socket
import time

import numpy as np
import pytest
from drivers.rig import SCHEMES, emulated, eventually, free_port, url_for

from gluepath_drivers.address import Address
from gluepath_drivers.emulators import emulator_for
from gluepath_drivers.emulators.conveyor import Conveyor, Lap
from gluepath_drivers.errors import LinkError, SetupError
from gluepath_drivers.profiles import merged, wrapped
from gluepath_drivers.scanner import driver_for
from gluepath_drivers.stream import Stream

ROWS, STEP_MM, SPEED_MM_S = 300, 0.5, 400
X_MM = 80 + 0.4 * np.arange(131)
Z_MM = (200 + 0.2 * np.arange(ROWS)[:, None] + 5 * np.sin(X_MM)).astype(np.float32)
Z_MM[np.random.default_rng(0).random(Z_MM.shape) < 0.1] = np.nan
Z_MM[:, 0] = 200 + 0.2 * np.arange(ROWS)  # tells which row a profile is
LAP = Lap(X_MM, Z_MM, np.full(ROWS, STEP_MM), [150])

every_driver = pytest.mark.parametrize("scheme", SCHEMES)


def stream_at(url):
    return Stream(driver_for(Address.parse(url)))


def take(stream, count):
    batches, deadline = [], time.monotonic() + 60
    while sum(map(len, batches)) < count and time.monotonic() < deadline:
        batches += stream.read(0.1)
    (profiles,) = merged(batches)
    return profiles[:count]


def check_true(profiles):
    """Each profile is a row of the lap, at the right place. Returns their row numbers."""
    rows = np.rint((profiles.z_mm[:, 0] - 200) / 0.2).astype(int)
    z_mm, x_mm = profiles.z_mm[:, : len(X_MM)], np.broadcast_to(profiles.x_mm, profiles.z_mm.shape)[:, : len(X_MM)]
    np.testing.assert_allclose(z_mm, Z_MM[rows], atol=0.006)
    assert np.nanmax(np.abs(x_mm - X_MM)) < 0.006
    assert profiles.valid.sum() == np.isfinite(z_mm).sum()
    assert (np.diff(profiles.frame) > 0).all()
    if profiles.encoder is not None:
        np.testing.assert_allclose(wrapped(np.diff(profiles.encoder)) * 0.01, np.diff(rows) * STEP_MM)
    if profiles.time_s is not None:
        np.testing.assert_allclose(np.diff(profiles.time_s) * SPEED_MM_S, np.diff(rows) * STEP_MM, atol=0.05)
    return rows


def skip_if_impossible(scheme, fault):
    if fault in emulator_for(Address.parse(f"{scheme}://")).impossible_faults:
        pytest.skip("this link cannot have that fault")


@every_driver
def test_profiles_arrive_as_sent_and_the_scanner_is_stopped(scheme, tmp_path):
    url = url_for(scheme, tmp_path)
    with emulated(url, LAP, SPEED_MM_S) as emulator:
        with stream_at(url) as stream:
            rows = check_true(take(stream, 120))
            assert emulator.running
        assert rows.tolist() == list(range(120))
        assert stream.health.faults() == ""
        assert stream.stop_failure is None
        assert eventually(lambda: not emulator.running)


@every_driver
def test_an_interrupt_stops_the_scanner_and_it_can_be_started_again(scheme, tmp_path):
    url = url_for(scheme, tmp_path)
    with emulated(url, LAP, SPEED_MM_S) as emulator:
        for _ in range(2):
            with pytest.raises(KeyboardInterrupt), stream_at(url) as stream:
                check_true(take(stream, 5))
                raise KeyboardInterrupt
            assert eventually(lambda: not emulator.running)


@every_driver
@pytest.mark.parametrize(
    ("fault", "counter", "missing"),
    [
        ("split", "split", 0),
        ("join", "joined", 0),
        ("lose", "lost", 1),
        ("repeat", "repeated", 0),
        ("reorder", "reordered", 0),
        ("checksum", "corrupt", 1),
        ("unknown", "unknown", 0),
    ],
)
def test_a_small_fault_is_counted_and_no_profile_is_misplaced(scheme, fault, counter, missing, tmp_path):
    skip_if_impossible(scheme, fault)
    url = url_for(scheme, tmp_path)
    with emulated(url, LAP, SPEED_MM_S, [fault]) as _, stream_at(url) as stream:
        profiles = take(stream, 90)
    rows = check_true(profiles)
    assert getattr(stream.health, counter) >= 1
    assert rows[-1] == profiles.frame[-1] - profiles.frame[0] == 89 + missing


@every_driver
def test_an_absurd_length_is_counted_and_never_waited_for(scheme, tmp_path):
    skip_if_impossible(scheme, "length")
    url = url_for(scheme, tmp_path)
    with emulated(url, LAP, SPEED_MM_S, ["length"]), stream_at(url) as stream:
        if scheme == "gocator":
            with pytest.raises(LinkError, match="claims to be 4294967280 bytes"):
                take(stream, 90)
        else:
            assert check_true(take(stream, 90))[-1] == 90
    assert stream.health.bad_lengths >= 1


@every_driver
def test_counters_wrap_without_a_loss(scheme, tmp_path):
    skip_if_impossible(scheme, "wrap")
    url = url_for(scheme, tmp_path)
    with emulated(url, LAP, SPEED_MM_S, ["wrap"]), stream_at(url) as stream:
        profiles = take(stream, 200)
    assert check_true(profiles).tolist() == list(range(200))
    assert (np.diff(profiles.encoder) < 0).sum() == (scheme != "gocator")  # whose counters have 64 bits
    assert stream.health.faults() == ""


@every_driver
@pytest.mark.parametrize(("fault", "counter"), [("silence", "silences"), ("drop", "dropped_links")])
def test_a_dead_link_is_an_error_after_the_last_good_profile(scheme, fault, counter, tmp_path):
    skip_if_impossible(scheme, fault)
    url = url_for(scheme, tmp_path, "silence_s=1.5" * (fault == "silence"))
    with emulated(url, LAP, SPEED_MM_S, [fault]), stream_at(url) as stream:
        assert check_true(take(stream, 150))[-1] == 149
        with pytest.raises(LinkError, match=scheme):
            take(stream, 1)
    assert getattr(stream.health, counter) == 1


@every_driver
def test_an_absent_scanner_is_an_error(scheme, tmp_path):
    with pytest.raises(LinkError, match=scheme), stream_at(url_for(scheme, tmp_path)):
        pass


@pytest.mark.parametrize("scheme", ["gocator", "keyence"])
def test_a_port_that_never_answers_is_given_up(scheme, monkeypatch):
    monkeypatch.setattr("gluepath_drivers.tcp.REPLY_S", 0.2)
    port = free_port()
    with (
        socket.create_server(("127.0.0.1", port)),
        socket.create_server(("127.0.0.1", port + 1)),
        pytest.raises(LinkError, match="did not answer"),
        stream_at(f"{scheme}://127.0.0.1:{port}"),
    ):
        pass


def test_a_gocator_that_is_already_running_is_read_and_stopped(tmp_path):
    url = url_for("gocator", tmp_path)
    with emulated(url, LAP, SPEED_MM_S) as emulator, stream_at(url):
        with stream_at(url) as second:
            assert len(take(second, 3)) == 3
        assert (emulator.starts, emulator.running) == (1, False)


def test_a_keyence_that_streams_to_another_program_is_left_alone(tmp_path):
    url = url_for("keyence", tmp_path)
    with emulated(url, LAP, SPEED_MM_S) as emulator, stream_at(url):
        with pytest.raises(LinkError, match="already streaming"), stream_at(url):
            pass
        assert emulator.running


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("gocator", "not a scanner URL"),
        ("gocator://", "no address is assumed"),
        ("riftek://:50001", "no address is assumed"),
        ("keyence://127.0.0.1:port", "not a valid HOST"),
        ("gocator://127.0.0.1:65535", "data port"),
        ("gocator://127.0.0.1?baud=9600", "unknown option 'baud'"),
        ("gocator://127.0.0.1?silence_s=nan", "must be a number"),
        ("serial://", "name the device"),
        ("laser://127.0.0.1", "no driver for laser://; there are gocator"),
    ],
)
def test_a_bad_url_is_explained(url, cause):
    with pytest.raises(SetupError, match=cause):
        stream_at(url)


def emulator_at(url, lap=LAP):
    return emulator_for(Address.parse(url))(Address.parse(url), Conveyor(lap, SPEED_MM_S, 0.01))


def test_emulators_say_what_the_wire_cannot_carry(tmp_path):
    low = Lap(X_MM, Z_MM - 220, LAP.steps_mm, LAP.middles)
    assert emulator_at("riftek://127.0.0.1", low).notes == [
        "an RF627 cannot send z <= 0, so every z is sent 40 mm higher"
    ]
    assert emulator_at("riftek://127.0.0.1").notes == emulator_at("gocator://127.0.0.1", low).notes == []
    with pytest.raises(SetupError, match=r"mm_per_count=0\.009"):
        emulator_at(f"serial://{tmp_path}/tty")


def test_the_serial_emulator_replaces_no_file(tmp_path):
    (tmp_path / "tty").write_text("mine")
    with pytest.raises(SetupError), emulator_at(url_for("serial", tmp_path)):
        pass
    assert (tmp_path / "tty").read_text() == "mine"
