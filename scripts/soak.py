"""Runs the cell service through thousands of soles, scanner drop-outs, broken clients and kills, all on loopback.

Each path that a client gets is checked against the sole that is really at that place on the emulated belt, and
afterwards against the log. Use a quiet machine. Exits 1 if anything is wrong.
"""

import argparse
import json
import logging
import random
import socket
import sqlite3
import struct
import tempfile
import threading
import time
import zlib
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
from benchmarks.service import start_service
from pymodbus.client import ModbusTcpClient
from pymodbus.exceptions import ModbusException
from scipy.spatial import KDTree

from gluepath import Planner
from gluepath.arrays import Floats
from gluepath.live.lap import lay_out
from gluepath.loops import resample
from gluepath.simulate.mishaps import with_rim_hidden
from gluepath.simulate.scene import simulate_scan
from gluepath_drivers.address import Address
from gluepath_drivers.emulators.conveyor import Conveyor, Shots
from gluepath_drivers.emulators.gocator import GocatorEmulator
from gluepath_drivers.profiles import wrapped

MM_PER_TICK, WINDOW_MM, AHEAD_MM, SILENCE_S, TOLERANCE_MM = 0.01, 2000, 1400.0, 2.0, 3.0
BUSY, DONE, ACKNOWLEDGED = 1, 2, 306
CELL = f"""
scanner: {{mm_per_tick: {MM_PER_TICK}}}
calibration: same-as-scanner
handover: {{kind: tracked}}
work_box: {{x_mm: [-500, 500], y_mm: [-200, 1200], z_mm: [-200, 950]}}
service: {{modbus: 0, line: 0, work_window_mm: {WINDOW_MM}, scan_budget_mb: 50}}
"""


@dataclass(frozen=True)
class Reading:
    status: int
    job: int = 0
    encoder_count: int = 0
    poses: Floats | None = None


class Belt:
    """Four soles that are glued and one that is refused, again and again, under an emulated Gocator."""

    def __init__(self, soles_per_s: float) -> None:
        planner = Planner()
        made = (simulate_scan(seed, easy=True, pitch_mm=(0.8, 1.0)) for seed in range(3, 40))
        good = list(islice((sole for sole in made if planner.plan(sole.height_map).ok), 5))
        scans = [*(sole.height_map for sole in good[:4]), with_rim_hidden(good[4], 0.25, 60)]
        lap = lay_out(scans, GocatorEmulator.max_points)
        along_mm = np.r_[0, np.cumsum(lap.steps_mm)]
        self._lap_mm, self._middles_mm = along_mm[-1], along_mm[list(lap.middles)]
        # Each sole's path as planned from its own scan, moved to where it lies on the belt.
        self._paths_mm: list[Floats] = []
        for scan, middle in zip(scans[:4], lap.middles, strict=False):
            tips_mm = planner.plan(scan).soles[0].passes[0].tips_mm
            self._paths_mm.append(
                tips_mm + np.array([0, along_mm[middle - len(scan.z_mm) // 2] - scan.origin_mm[1], 0])
            )
        self.conveyor = Watched(lap, soles_per_s * self._lap_mm / 5, MM_PER_TICK)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.url = f"gocator://127.0.0.1:{free.getsockname()[1]}?silence_s={SILENCE_S}"
        self.plug_in()

    def plug_in(self) -> None:
        self._emulator = GocatorEmulator(Address.parse(self.url), self.conveyor).__enter__()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._emulator.serve, args=(self._stop,), daemon=True)
        self._thread.start()

    def unplug(self, silent_s: float = 0) -> None:
        self._stop.set()
        self._thread.join()
        time.sleep(silent_s)
        self._emulator.__exit__()

    def judge(self, reading: Reading, belt_mm: float) -> tuple[int, str | None]:
        """Which sole, counted from the first, the reading is for, and what is wrong with it."""
        start_mm = belt_mm + wrapped(reading.encoder_count - round(belt_mm / MM_PER_TICK)) * MM_PER_TICK
        laps, on_lap_mm = divmod(start_mm, self._lap_mm)
        kind = int(np.searchsorted(self._middles_mm, on_lap_mm))
        serial = int(laps) * 5 + kind
        self.conveyor.allow(start_mm + AHEAD_MM)
        # The window starts at the sole's end, and profiles take a moment to arrive.
        if belt_mm - start_mm > WINDOW_MM + 1000:
            return serial, "stale"
        if reading.poses is None:
            return serial, None
        if kind >= 4:
            return serial, "a path for the sole that must be refused"
        glued_mm, true_mm = reading.poses[reading.poses[:, 9] == 1, :3] + (0, on_lap_mm, 0), self._paths_mm[kind]
        off_mm = np.quantile(KDTree(resample(true_mm, 0.5)).query(glued_mm)[0], 0.9)
        return serial, f"{off_mm:.1f} mm off its sole" if off_mm > TOLERANCE_MM else None


class Watched(Conveyor):
    """Stops at `limit_mm`, as a line does for its robot, so that a slow machine only makes the run longer."""

    belt_mm, limit_mm = 0.0, AHEAD_MM

    def take(self, most: int = 128) -> Shots:
        if self.belt_mm > self.limit_mm:
            self.resume()
            most = 0
        if len((shots := super().take(most)).encoder):
            self.belt_mm = shots.encoder[-1] * MM_PER_TICK
        return shots

    def allow(self, mm: float) -> None:
        self.limit_mm = max(self.limit_mm, mm)


class Robot:
    """Connects anew for each step, and now and then hangs up in the middle of a path."""

    def __init__(self, ports: dict[str, int], chance: random.Random) -> None:
        self.ports, self._chance = ports, chance

    def ask(self, command: str) -> list[list[float]]:
        with socket.create_connection(("127.0.0.1", self.ports["line"]), 5) as link, link.makefile() as lines:
            link.sendall(f"{command}\r".encode())
            link.shutdown(socket.SHUT_WR)
            rows = [json.loads(f"[{line}]") for line in lines if line.endswith("\n")]
        if not rows or self._chance.random() < 0.01:
            raise ConnectionAbortedError
        return rows

    def by_line(self, request: int) -> Reading:
        while (answer := self.ask(f"TRIGGER,{request}")[0])[0] == BUSY:
            time.sleep(0.04)
        status, _, job, count, _, encoder_count = map(int, answer)
        poses: list[list[float]] = []
        while len(poses) < count:
            head, *page = self.ask(f"POSES,{job},{len(poses) + 1},20")
            if head[0] != DONE:
                return Reading(int(head[0]))
            poses += page
        return Reading(status, job, encoder_count, np.array(poses) if poses else None)

    def by_modbus(self, request: int) -> Reading:
        with ModbusTcpClient("127.0.0.1", port=self.ports["modbus"], timeout=5, retries=0) as plc:

            def read(address: int, count: int) -> bytes:
                if self._chance.random() < 0.003:
                    raise ConnectionAbortedError
                return np.array(plc.read_holding_registers(address, count=count).registers, ">u2").tobytes()

            plc.write_register(7, 0)
            plc.write_registers(0, [*divmod(request, 2**16), 0, 0, 0, 0, 0, 1])
            while (state := struct.unpack(">HHIIHHq", read(110, 12)))[0] == BUSY:
                time.sleep(0.04)
            status, _, _, job, count, _, encoder_count = state
            pages = [read(1000 + 125 * page, 124) for page in range(-(-count // 6))]
        if any(int.from_bytes(page[:4]) != job for page in pages):
            raise ConnectionAbortedError  # the path was withdrawn; asking again tells why
        poses = np.frombuffer(b"".join(page[8:] for page in pages), ">f4").reshape(-1, 10)[:count]
        return Reading(status, job, encoder_count, poses.astype(float) if count else None)


class Soak:
    def __init__(self, folder: Path, belt: Belt, soles: int, kills: int) -> None:
        self.data, self.belt, self.soles, self.kills = folder / "data", belt, soles, kills
        (folder / "cell.yaml").write_text(CELL)
        self._words: tuple[str | Path, ...] = "-c", folder / "cell.yaml", "--scanner", belt.url
        self.process, ports = start_service(self.data, *self._words)
        self.robot = Robot(ports, random.Random(1))
        self.readings: dict[int, Reading] = {}
        self.counts: Counter[str] = Counter()
        self.wrong: list[str] = []
        self.memory_mb: list[float] = []
        self.over = threading.Event()

    def make_trouble(self) -> None:
        """The kills fall in the first half, so that one long life shows the memory."""
        chance = random.Random(2)
        kills = {self.soles * (k + 1) // (2 * self.kills) for k in range(self.kills)}
        drop_outs = set(range(70, self.soles - 20, 150))
        for due in sorted(kills | drop_outs):
            while len(self.readings) < due:
                if self.over.wait(0.05):
                    return
            time.sleep(chance.uniform(0, 0.3))
            if due in kills:
                self.process.kill()
                self.process.wait()
                self.process, self.robot.ports = start_service(self.data, *self._words)
            else:
                self.belt.unplug(chance.choice([0, 1.5 * SILENCE_S]))
                time.sleep(chance.uniform(0, 0.5))
                self.belt.plug_in()
            self.counts["kills" if due in kills else "scanner drop-outs"] += 1

    def take_soles(self, deadline: float) -> None:
        request, last_serial, in_step = 1, -1, False
        while len(self.readings) < self.soles and time.monotonic() < deadline:
            belt_mm = self.belt.conveyor.belt_mm
            try:
                reading = (self.robot.by_line if request % 2 else self.robot.by_modbus)(request)
                if reading.status == DONE or 100 <= reading.status < 200:
                    if reading.job not in self.readings:
                        serial, fault = self.belt.judge(reading, belt_mm)
                        if serial <= last_serial or (in_step and serial != last_serial + 1):
                            fault = f"out of order: sole {serial} after sole {last_serial}"
                        self._note(reading, fault)
                        last_serial, in_step = serial, True
                    self.robot.ask(f"ACK,{reading.job}")
                    if len(self.readings) % 400 == 0:
                        self._dawdle()
                        in_step = False
                elif reading.status != ACKNOWLEDGED:
                    in_step = False
                    self.counts[f"answers of status {reading.status}"] += 1
                    time.sleep(0.1)
                    self.belt.conveyor.allow(self.belt.conveyor.belt_mm + AHEAD_MM)
                    self.robot.ask("RESET")
            except (OSError, ModbusException):
                self.counts["broken connections"] += 1
                time.sleep(0.02)
            else:
                request += 1

    def _dawdle(self) -> None:
        """Lets soles go past the work window."""
        conveyor = self.belt.conveyor
        conveyor.allow(far_mm := conveyor.belt_mm + WINDOW_MM + AHEAD_MM)
        while conveyor.belt_mm < far_mm:
            time.sleep(0.05)
        self.counts["stalls of the robot"] += 1

    def _note(self, reading: Reading, fault: str | None) -> None:
        self.readings[reading.job] = reading
        self.counts["paths" if reading.status == DONE else "refusals"] += 1
        self.wrong += [f"job {reading.job}: {fault}"] * bool(fault)
        if self.counts["kills"] == self.kills:
            self.memory_mb.append(psutil.Process(self.process.pid).memory_info().rss / 1e6)
        if len(self.readings) % 250 == 0:
            print(f"{len(self.readings)} soles, {len(self.wrong)} wrong", flush=True)

    def pace(self) -> dict[str, float]:
        with closing(HTTPConnection("127.0.0.1", self.robot.ports["http"], 10)) as link:
            link.request("GET", "/status")
            return dict(json.load(link.getresponse())["pace"])

    def check_log(self) -> list[float]:
        """Returns every job's latency."""
        with closing(sqlite3.connect(self.data / "jobs.sqlite")) as log:
            if log.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
                self.wrong.append("the log is damaged")
            for job, reading in self.readings.items():
                row = log.execute("SELECT result FROM jobs WHERE id = ?", [job]).fetchone()
                read = np.array(() if reading.poses is None else reading.poses, np.float32)
                if not row or not np.array_equal(np.float32(json.loads(zlib.decompress(row[0]))["poses"]), read):
                    self.wrong.append(f"job {job}: not in the log as it was read")
            return [ms for (ms,) in log.execute("SELECT latency_ms FROM jobs")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--soles", type=int, default=5000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--rate", type=float, default=4, help="soles a second, at most")
    parser.add_argument("--minutes", type=float, default=60, help="give up after this long")
    args = parser.parse_args()
    logging.getLogger("pymodbus").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as folder:
        soak = Soak(Path(folder), Belt(args.rate), args.soles, args.kills)
        trouble = threading.Thread(target=soak.make_trouble)
        trouble.start()
        try:
            soak.take_soles(time.monotonic() + 60 * args.minutes)
            pace = soak.pace()
        finally:
            soak.over.set()
            trouble.join()
            soak.process.terminate()
            soak.process.wait()
            soak.belt.unplug()
        latencies_ms = soak.check_log()
        log_kb = (soak.data / "jobs.sqlite").stat().st_size / 1e3
        soak.wrong += ["the service printed a traceback"] * ("Traceback" in soak.data.with_suffix(".txt").read_text())

    fifths_mb = [float(np.median(part)) for part in np.array_split(soak.memory_mb or [np.nan] * 5, 5)]
    soak.wrong += ["too few soles or kills"] * (len(soak.readings) < args.soles or soak.counts["kills"] < args.kills)
    soak.wrong += ["memory grew by over 3 %"] * (fifths_mb[-1] > 1.03 * fifths_mb[1])
    print(", ".join(f"{what}: {count}" for what, count in soak.counts.items()))
    print(f"{len(latencies_ms)} jobs logged, {log_kb / len(latencies_ms):.1f} kB each")
    for which, (median_ms, p99_ms) in {
        "all jobs, up to their entry in the log": tuple(np.percentile(latencies_ms, [50, 99])),
        "the last 1,000, with the write": (pace["median_ms"], pace["p99_ms"]),
    }.items():
        print(f"latency of {which}: median {median_ms:.0f} ms, 99 % {p99_ms:.0f} ms, ratio {p99_ms / median_ms:.2f}")
        soak.wrong += ["the 99th percentile is over twice the median"] * bool(p99_ms > 2 * median_ms)
    print(f"memory over the last {len(soak.memory_mb)} soles, in fifths: {np.round(fifths_mb).tolist()} MB")
    print(*soak.wrong[-30:] or ["no wrong, mixed, stale or unlogged path"], sep="\n")
    return int(bool(soak.wrong))


if __name__ == "__main__":
    raise SystemExit(main())
