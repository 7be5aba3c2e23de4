"""A cold `gluepath run --server`, against bare imports and against a cold local run."""

import re
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.plan import BARE_IMPORTS, GLUEPATH, call, field_scan, write_cloud
from benchmarks.timing import Figure, median_ms, ratio


def start_service(data: Path, *words: str | Path) -> tuple[subprocess.Popen[bytes], dict[str, int]]:
    """On free loopback ports, which are returned by the names of their fronts."""
    messages = data.with_suffix(".txt")
    with messages.open("ab") as file:
        skipped = file.tell()
        process = subprocess.Popen([*GLUEPATH, "serve", "--http", "0", "--data", data, *words], stderr=file)
    while b"operator's page" not in (said := messages.read_bytes()[skipped:]):
        if process.poll() is not None:
            raise SystemExit(said.decode())
        time.sleep(0.05)
    found = re.findall(r"(modbus|line|http)(?: protocol on |://)[0-9.]+:(\d+)", said.decode())
    return process, {front: int(port) for front, port in found}


def measure(scratch: Path) -> Iterator[Figure]:
    points_mm = field_scan(1_000_000).to_points()
    process, ports = start_service(scratch / "data")
    try:
        for kind, suffix in (("organised PCD", ".pcd"), ("unorganised PLY", ".ply")):
            run = partial(
                call, *GLUEPATH, "run", write_cloud(scratch / f"usual{suffix}", points_mm), "-o", scratch / "a.csv"
            )
            served_ms, local_ms, imports_ms = median_ms(
                partial(run, "--server", f"http://127.0.0.1:{ports['http']}"), run, partial(call, *BARE_IMPORTS)
            )
            yield ratio(f"cold run --server, 1 M points, {kind} / bare imports", served_ms, imports_ms, 1.25)
            yield ratio("the same / a cold local run", served_ms, local_ms)
    finally:
        process.terminate()
        process.wait()
