"""From a scan file to its result: warm, cold, in bulk, and at ten times the size."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

from benchmarks.timing import Figure, median_ms, ratio
from gluepath import Planner, Scan, read_scan
from gluepath.arrays import Floats
from gluepath.scan.formats import cloud_bytes
from gluepath.scan.heightmap import HeightMap
from gluepath.simulate.scene import simulate_scan

BARE_IMPORTS = [sys.executable, "-c", "import numpy, cv2, onnxruntime"]
GLUEPATH = [sys.executable, "-m", "gluepath"]
# Run from a small process, because a child starts with its parent's peak.
_PEAK_KB = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure(scratch: Path) -> Iterator[Figure]:
    planner = Planner()
    usual, large = field_scan(1_000_000), field_scan(10_000_000)
    grid = np.nan_to_num(usual.z_mm)
    for kind, suffix, limit in (("organised PCD", ".pcd", 1 / 8), ("unorganised PLY", ".ply", 1 / 6)):
        file = write_cloud(scratch / f"usual{suffix}", usual.to_points())
        large_file = write_cloud(scratch / f"large{suffix}", large.to_points())
        plan_ms, filter_ms, large_ms = median_ms(
            partial(_plan, planner, file), partial(median_filter, grid, 5), partial(_plan, planner, large_file)
        )
        yield ratio(f"warm, 1 M points, {kind} / SciPy's median filter", plan_ms, filter_ms, limit)
        yield ratio(f"warm, 10 M points / 1 M points, {kind}", large_ms, plan_ms, 12)
        run_ms, imports_ms = median_ms(partial(call, *GLUEPATH, "run", file), partial(call, *BARE_IMPORTS))
        yield ratio(f"cold run, 1 M points, {kind} / bare imports", run_ms, imports_ms, 3)
        yield _peak(f"peak memory, 1 M points, {kind}", file, 300)
        yield _peak(f"peak memory, 10 M points, {kind}", large_file, 1500)

    points = usual.to_points().reshape(-1, 3)
    turn = np.array([[0.8, 0.6, 0], [-0.6, 0.8, 0], [0, 0, 1]], np.float32)
    awkward = write_cloud(
        scratch / "awkward.ply", np.random.default_rng(0).permutation(np.vstack([points @ turn, (1e7, -1e7, 0)]))
    )
    times_ms = median_ms(partial(_plan, planner, awkward), partial(median_filter, grid, 5))
    yield ratio("warm, 1 M points turned and shuffled / SciPy's median filter", *times_ms)
    yield _peak("peak memory, the same with a point 10 km off", awkward, 300)

    small = write_cloud(scratch / "small.ply", field_scan(150_000).to_points())
    yield ratio(
        "warm, 150,000 points / 1 M points", *median_ms(partial(_plan, planner, small), partial(_plan, planner, file))
    )
    doubtful = write_cloud(scratch / "doubtful.ply", field_scan(1_000_000, seed=6, easy=False).to_points())
    times_ms = median_ms(partial(_plan, planner, doubtful), partial(_plan, planner, file))
    yield ratio("warm, a rim that is measured twice / an ordinary one", *times_ms)
    many = partial(call, *GLUEPATH, "run", *[file] * 60)
    batch_ms, one_ms = median_ms(many, partial(call, *GLUEPATH, "run", file), repeats=3)
    yield ratio("each further scan in one call / warm", (batch_ms - one_ms) / 59, plan_ms)


def field_scan(points: int, seed: int = 7, easy: bool = True) -> HeightMap:
    """One sole in a field of 250 x 400 mm, as a production scanner would see it."""
    pitch_mm = (250 * 400 / points / 1.6) ** 0.5
    return simulate_scan(seed, easy, pitch_mm=(pitch_mm, 1.6 * pitch_mm), field_mm=(250, 400)).height_map


def write_cloud(path: Path, points_mm: Floats) -> Path:
    path.write_bytes(cloud_bytes(Scan(points_mm.astype(np.float32)), path.suffix))
    return path


def _plan(planner: Planner, file: Path) -> None:
    if not planner.plan(read_scan(file)).ok:
        raise RuntimeError(f"{file.name} was refused, so its time would mean nothing")


def call(*command: str | Path) -> bytes:
    return subprocess.run(command, check=True, capture_output=True).stdout


def _peak(name: str, file: Path, limit_mb: float) -> Figure:
    return Figure(name, int(call(sys.executable, "-c", _PEAK_KB, *GLUEPATH, "run", file)) / 1000, "MB", limit_mb)
