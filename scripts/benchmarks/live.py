"""Each Ethernet driver against its emulator in another process, while every sole that passes is planned.

GLUEPATH_BENCH_SECONDS sets how long each runs (default 60). Needs Linux, for its memory figure.
"""

import mmap
import multiprocessing
import os
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.synchronize import Event
from pathlib import Path

import numpy as np

from benchmarks.timing import Figure, median_ms, ratio
from gluepath import Planner, RefusedError, Scan, ScannerSettings, read_scan
from gluepath.live.lap import lay_out
from gluepath.live.session import LiveScanner, plan_cutout
from gluepath.live.sources import MM_PER_TICK
from gluepath.scan.formats import cloud_bytes
from gluepath.scan.heightmap import HeightMap
from gluepath.simulate.scene import simulate_scan
from gluepath_drivers.address import Address
from gluepath_drivers.emulators import emulator_for
from gluepath_drivers.emulators.conveyor import Conveyor

RATE_HZ = 4000
ROW_PITCH_MM = 0.25
FIELD_MM = 250
URLS = ("gocator://127.0.0.1:23190", "keyence://127.0.0.1:24791", "riftek://127.0.0.1:25001")


def measure(scratch: Path) -> Iterator[Figure]:
    seconds = float(os.environ.get("GLUEPATH_BENCH_SECONDS", "60"))
    planner = Planner()
    scene = simulate_scan(0, easy=True, pitch_mm=(ROW_PITCH_MM, ROW_PITCH_MM), margin_mm=70).height_map
    for url in URLS:
        points = emulator_for(Address.parse(url)).max_points
        left_mm = scene.to_mm(np.array([scene.z_mm.shape[1] / 2, 0])) - (FIELD_MM / 2, 0)
        scan = scene.regrid(left_mm, np.diag([FIELD_MM / points, ROW_PITCH_MM]), (len(scene.z_mm), points))
        scan = HeightMap(scan.z_mm + np.float32(50 - np.nanmedian(scan.z_mm)), scan.origin_mm, scan.steps_mm)
        yield from _stream(url, scan, planner, seconds, scratch / "scan.pcd")


def _stream(url: str, scan: HeightMap, planner: Planner, seconds: float, file: Path) -> Iterator[Figure]:
    file.write_bytes(cloud_bytes(Scan(scan.to_points()), ".pcd"))
    (file_ms,) = median_ms(lambda: planner.plan(read_scan(file)), repeats=5)
    latencies_ms, memory_mb, refused, planning_s = [], [], 0, 0.0
    with _emulated(url, scan), LiveScanner(url, ScannerSettings(mm_per_tick=MM_PER_TICK)) as scanner:
        start, start_cpu = time.perf_counter(), time.process_time()
        with suppress(RefusedError):
            for cutout in scanner.cutouts(seconds):
                planning_s -= time.thread_time()
                refused += not plan_cutout(cutout, planner).ok
                planning_s += time.thread_time()
                latencies_ms.append(scanner.waited_ms)
                memory_mb.append(int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6)
        rate_hz = scanner.health.profiles / (time.perf_counter() - start)
        cpu_us = (time.process_time() - start_cpu - planning_s) / scanner.health.profiles * 1e6

    name = f"{url.partition(':')[0]}, {scan.z_mm.shape[1]} points"
    soles = f"{len(latencies_ms)} soles in {seconds:g} s"
    yield Figure(f"{name}: short of {RATE_HZ} profiles a second", 100 * (1 - rate_hz / RATE_HZ), "%", 0.5, soles)
    yield Figure(f"{name}: profiles lost", scanner.health.lost, "", 0, f"of {scanner.health.profiles}")
    yield Figure(f"{name}: soles refused", refused, "", 0, soles)
    yield Figure(f"{name}: processor time a profile, besides planning", cpu_us, "us", detail=f"of {1e6 / RATE_HZ:g}")
    third = max(len(memory_mb) // 3, 1)
    early_mb, late_mb = max(memory_mb[:third]), max(memory_mb[-third:])
    yield Figure(f"{name}: memory, last third over first", late_mb / early_mb, "x", 1.1, f"{late_mb:.0f} MB")
    yield ratio(f"{name}: last profile to waypoints / file", statistics.median(latencies_ms), file_ms, 1.0)


@contextmanager
def _emulated(url: str, scan: HeightMap) -> Iterator[None]:
    context = multiprocessing.get_context("spawn")
    ready = context.Event()
    process = context.Process(target=_emulate, args=(url, scan, ready), daemon=True)
    process.start()
    try:
        if not ready.wait(60):
            raise TimeoutError(f"the emulator for {url} did not start")
        yield
    finally:
        process.terminate()
        process.join()


def _emulate(url: str, scan: HeightMap, ready: Event) -> None:
    address = Address.parse(url)
    kind = emulator_for(address)
    with kind(address, Conveyor(lay_out([scan], kind.max_points), RATE_HZ * ROW_PITCH_MM, MM_PER_TICK)) as emulator:
        ready.set()
        emulator.serve(threading.Event())
