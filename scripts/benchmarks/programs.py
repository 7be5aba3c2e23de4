"""What recipes, checks and robot programs add to planning a 1-million-point scan."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import Figure, median_ms, ratio
from gluepath.cell.config import find_recipe, load_cell
from gluepath.cell.placement import in_robot_frame
from gluepath.files import write_atomically
from gluepath.outputs import PROGRAMS, Outputs
from gluepath.path.passes import plan_passes
from gluepath.path.recipe import DEFAULT_RECIPE
from gluepath.planner import Planner
from gluepath.scan.formats import cloud_bytes
from gluepath.simulate.scene import simulate_scan

CONFIGS = Path(__file__).parents[2] / "configs"


def measure(scratch: Path) -> Iterator[Figure]:
    scan = simulate_scan(1, easy=True, pitch_mm=(0.3, 0.3), field_mm=(250, 360)).scan
    planner, cell = Planner(), load_cell(CONFIGS / "demo-cell.yaml")
    result = planner.plan(scan)
    sole = result.soles[0].sole
    assert sole, result.soles[0].reason
    yield Figure("default recipe, sole to waypoints", median_ms(lambda: plan_passes(sole, DEFAULT_RECIPE))[0], "ms")

    for brand, suffix in {brand: suffix for suffix, brand in PROGRAMS.items()}.items():
        outputs = Outputs([str(scratch / f"GP{suffix}")], [], cell)
        assert outputs.write(result).ok
        save = partial(write_atomically, scratch / "copy", (scratch / f"GP{suffix}").read_bytes())
        all_ms, disk_ms = median_ms(partial(outputs.write, result), save)
        yield Figure(f"{brand} program, checked and written", all_ms, "ms", 5, f"the disk takes {disk_ms:.1f} ms")

    fill, with_arm = find_recipe(cell, "rim-and-fill"), load_cell(CONFIGS / "cell-with-arm.yaml")
    assert in_robot_frame(planner.plan(scan, fill), with_arm).ok
    default_ms, fill_ms = median_ms(
        lambda: planner.plan(scan), lambda: in_robot_frame(planner.plan(scan, fill), with_arm)
    )
    yield ratio("loop and fill with all checks, arm included / default plan", fill_ms, default_ms, 3)

    (scratch / "scan.pcd").write_bytes(cloud_bytes(scan, ".pcd"))
    run = partial(subprocess.run, check=True, capture_output=True, cwd=scratch)
    command = [sys.executable, "-m", "gluepath", "run", "scan.pcd", "-o"]
    program_ms, plain_ms = median_ms(
        lambda: run([*command, "GP.src", "-c", str(CONFIGS / "demo-cell.yaml")]), lambda: run([*command, "path.csv"])
    )
    yield ratio("cold run with a cell file and a program / without", program_ms, plain_ms)
