"""The service as its own process, a belt that moves when told to, and clients, all on loopback."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import cache
from http.client import HTTPConnection

import numpy as np
import pytest
from drivers.rig import eventually

from gluepath.live.lap import lay_out
from gluepath.simulate.mishaps import with_rim_hidden
from gluepath.simulate.scene import simulate_scan
from gluepath_drivers.address import Address
from gluepath_drivers.emulators.conveyor import Conveyor, Shots
from gluepath_drivers.emulators.gocator import GocatorEmulator

PATIENCE_S = 120
CELL = """
scanner: {mm_per_tick: 0.01}
calibration: same-as-scanner
handover: {kind: indexed, distance_mm: -300}
work_box: {x_mm: [-500, 500], y_mm: [-2000, 2000], z_mm: [-200, 950]}
robot:
  start_joints_deg: [0, -90, 90, 0, 45, 0]
  kuka: {tool: 1, base: 1, gun_output: 1}
recipes: {slow: slow.yaml}
"""
SLOW = "passes: [{inset_mm: 5, points: 30, speed_mm_s: 80}]\n"


def write_cell(folder, text=CELL, **service):
    (folder / "slow.yaml").write_text(SLOW)
    (folder / "cell.yaml").write_text(f"{text}\nservice: {json.dumps(service)}\n")
    return folder / "cell.yaml"


@cache
def three_soles():
    """The middle one is refused, whatever the network makes of it: much of its rim was not seen."""
    first, middle, last = (simulate_scan(seed, easy=True) for seed in (3, 4, 5))
    return first.height_map, with_rim_hidden(middle, 0.25, 60), last.height_map


class SteppedConveyor(Conveyor):
    """Carries soles only as far as it has been told. Standing, it repeats its profile, as a timed scanner does."""

    def __init__(self):
        super().__init__(lay_out(three_soles(), 4200), 200, 0.01)
        self.row = self.until = self.frame = self.tick_offset = self.soles = 0
        self._along_mm = np.r_[0, np.cumsum(self.lap.steps_mm)]
        self._ends = [
            middle + len(scan.z_mm) // 2 + 40 for middle, scan in zip(self.lap.middles, three_soles(), strict=True)
        ]

    def carry(self, soles):
        self.soles += soles
        laps, last = divmod(self.soles - 1, 3)
        self.until = laps * len(self.lap.z_mm) + self._ends[last]

    def take(self, most=32):
        shots = np.arange(self.row + 1, min(self.row + most, self.until) + 1)
        if not len(shots):
            time.sleep(0.02)
            shots = np.array([self.row])
        laps, rows = np.divmod(shots, len(self.lap.z_mm))
        ticks = np.rint((laps * self._along_mm[-1] + self._along_mm[rows]) / 0.01).astype(np.int64) + self.tick_offset
        frames = self.frame + np.arange(len(shots))
        self.row, self.frame = shots[-1], self.frame + len(shots)
        return Shots(rows, frames, ticks, frames / 400, np.zeros(len(rows), bool))


class Gocator:
    """An emulated one that can be unplugged."""

    def __init__(self, url):
        self.url, self.belt = url, SteppedConveyor()
        self.plug_in()

    def plug_in(self):
        self._stop = threading.Event()
        self._emulator = GocatorEmulator(Address.parse(self.url), self.belt).__enter__()
        self._thread = threading.Thread(target=self._emulator.serve, args=(self._stop,))
        self._thread.start()

    def close(self):
        self._stop.set()
        self._thread.join()
        self._emulator.__exit__()

    @property
    def running(self):
        return self._emulator.running


class Service:
    def __init__(self, folder, *words):
        for module in ("fastapi", "pymodbus", "uvicorn"):
            pytest.importorskip(module)
        self.data = folder / "data"
        self._command = [sys.executable, "-m", "gluepath", "serve", "--http", "0", "--data", self.data, *words]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, stderr=subprocess.PIPE, text=True)
        self.said = ""
        while "operator's page" not in self.said:
            line = self.process.stderr.readline()
            assert line, self.said
            self.said += line
        self.ports = {
            name: int(port)
            for name, port in re.findall(r"(modbus|line|http)(?: protocol on |://)[0-9.]+:(\d+)", self.said)
        }
        self.url = f"http://127.0.0.1:{self.ports['http']}"

    def stop(self, kill=False):
        self.process.kill() if kill else self.process.terminate()
        self.said += self.process.communicate(timeout=PATIENCE_S)[1]

    def http(self, method, path, body=None, **headers):
        link = HTTPConnection("127.0.0.1", self.ports["http"], PATIENCE_S)
        link.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
        response = link.getresponse()
        content = response.read()
        link.close()
        return response.status, json.loads(content) if "json" in response.getheader("content-type") else content

    def get(self, path):
        status, content = self.http("GET", path)
        assert status == 200, content
        return content

    def wait_for(self, condition):
        assert eventually(lambda: time.sleep(0.05) or condition(self.get("/status")), PATIENCE_S), self.get("/status")

    def wait_for_queue(self, length):
        self.wait_for(lambda now: len(now["queue"]) == length and all(sole["job"] for sole in now["queue"]))
        return [sole["job"] for sole in self.get("/status")["queue"]]


@contextmanager
def served(folder, *words):
    service = Service(folder, *words)
    try:
        yield service
    finally:
        if service.process.returncode is None:
            service.stop()
    assert "Traceback" not in service.said, service.said


class Robot:
    def __init__(self, service):
        self.socket = socket.create_connection(("127.0.0.1", service.ports["line"]), PATIENCE_S)
        self.lines = self.socket.makefile()

    def read(self):
        return json.loads(f"[{self.lines.readline()}]")

    def ask(self, command):
        self.socket.sendall(f"{command}\r".encode())
        return self.read()

    def trigger(self, arguments):
        assert eventually(lambda: self.ask(f"TRIGGER,{arguments}")[0] != 1, PATIENCE_S)
        return self.ask(f"TRIGGER,{arguments}")

    def poses(self, job, count=100):
        return [self.read() for _ in range(self.ask(f"POSES,{job},1,{count}")[3])]
