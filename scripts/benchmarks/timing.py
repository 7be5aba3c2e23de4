"""What every benchmark shares."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A measured value and the most it may be, if it has a target."""

    name: str
    value: float
    unit: str
    limit: float | None = None
    detail: str = ""


def median_ms(*jobs: Callable[[], object], repeats: int = 9) -> list[float]:
    """The median time of each job after one warm-up. Jobs take turns, so that a busy spell slows them alike."""
    times_ms: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats + 1):
        for job, taken_ms in zip(jobs, times_ms, strict=True):
            start = time.perf_counter()
            job()
            taken_ms.append((time.perf_counter() - start) * 1e3)
    return [statistics.median(taken_ms[1:]) for taken_ms in times_ms]


def ratio(name: str, ours_ms: float, reference_ms: float, limit: float | None = None) -> Figure:
    return Figure(name, ours_ms / reference_ms, "x", limit, f"{ours_ms:.1f} ms against {reference_ms:.1f} ms")
