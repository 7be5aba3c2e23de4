"""Plans, logs and keeps jobs, and runs kept ones again."""

import itertools
import logging
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from gluepath.errors import GluepathError, InputError, UsageError
from gluepath.files import make_folder
from gluepath.live.cutter import Cutout
from gluepath.outputs import as_shown
from gluepath.planner import Planner
from gluepath.result import Result
from gluepath.scan.formats import read_scan
from gluepath.serve.heap import trim_heap
from gluepath.serve.kept import CUTOUT, SKETCH, KeptScans, cutout_bytes, read_cutout
from gluepath.serve.log import DiskError, Job, JobLog, digest_of
from gluepath.serve.poses import Pose
from gluepath.serve.setup import Setup
from gluepath.serve.sketch import sketch

logger = logging.getLogger(__name__)
_RATE_OVER_S = 60.0
_TRIM_EVERY_JOBS = 10


@dataclass(frozen=True)
class Pace:
    """Counts since the start; the rate over the last minute; the latency of the last 1,000 jobs."""

    accepted: int
    refused: int
    per_minute: float
    median_ms: float | None
    p99_ms: float | None


class Jobs:
    """Safe to call from several threads. `faults` holds what is wrong with the disk, until that write works again."""

    def __init__(self, planner: Planner, folder: Path, budget_bytes: float) -> None:
        make_folder(folder)
        self.planner, self.folder = planner, folder
        self.log = JobLog(folder)
        self.kept = KeptScans(folder / "scans", budget_bytes)
        self.faults: dict[str, str] = {}
        # A log that was archived leaves its scans behind, and they must not pass for those of new jobs.
        self._ids = itertools.count(max(self.log.last_id, self.kept.last_id) + 1)
        self._lock = threading.Lock()
        self._started = time.monotonic()
        self._recent: deque[tuple[float, float]] = deque(maxlen=1000)  # time and latency
        self._counts = {"ok": 0, "refused": 0}

    def describe(self, final: Result, content: dict[str, Any], since: float, **more: Any) -> Job:
        """A new job for this result, whose JSON is `content`, of a scan that was complete at `perf_counter` `since`."""
        sole = next((sole for sole in final.soles if sole.refusal), final.soles[0])
        return Job(
            id=next(self._ids),
            time=datetime.now(UTC).isoformat(timespec="milliseconds"),
            source=final.source,
            model=final.model,
            recipe=final.recipe,
            calibration=final.calibration,
            status=sole.status,
            code=sole.code,
            reason=sole.reason,
            side=sole.side if sole.sole else None,
            length_mm=sole.length_mm and round(sole.length_mm, 1),
            encoder_count=sole.encoder_count,
            digest=digest_of(content),
            latency_ms=round((time.perf_counter() - since) * 1e3, 1),
            **more,
        )

    def enter(self, job: Job, setup: Setup, content: dict[str, Any], poses: tuple[Pose, ...] = ()) -> None:
        """Raises DiskError, and the job must then not be reported as done."""
        with self.watching("log"):
            self.log.add(job, setup.to_text(), content, poses)

    def count(self, job: Job, since: float) -> None:
        with self._lock:
            self._recent.append((time.monotonic(), (time.perf_counter() - since) * 1e3))
            self._counts[job.status] += 1

    def keep(self, job: Job, scan: Cutout | Path, scanned: Result, final: Result) -> None:
        try:
            with self.watching("scans"):
                if isinstance(scan, Path):
                    self.kept.keep(job, scan.suffix, scan)
                else:
                    self.kept.keep(job, CUTOUT, cutout_bytes(scan))
                if drawing := sketch(as_shown(scanned, final)):
                    self.kept.keep(job, SKETCH, drawing)
        except DiskError:
            pass
        except Exception:
            logger.exception("job %d could not be drawn", job.id)
        if job.id % _TRIM_EVERY_JOBS == 0:
            trim_heap()

    def run_again(self, job: Job) -> tuple[Result, Result]:
        """As scanned and as final, under the settings of the time and the model of today. Nothing is logged."""
        if not (path := self.kept.scan(job)):
            raise InputError(f"the scan of job {job.id} is no longer kept")
        try:
            setup = Setup.from_text(self.log.setup(job))
        except ValueError as error:
            raise UsageError(f"job {job.id} was logged with settings that this gluepath cannot read") from error
        if path.suffix != CUTOUT:
            return self.plan_file(path, job.source, setup)
        scanned, final = setup.plan_cutout(read_cutout(path), self.planner, job.stop_count)
        return replace(scanned, source=job.source), replace(final, source=job.source)

    def plan_file(self, path: Path, source: str, setup: Setup) -> tuple[Result, Result]:
        """Results and errors call the file `source`."""
        try:
            scan = replace(read_scan(path, setup.scanner), source=source)
        except GluepathError as error:
            error.args = (str(error).replace(str(path), str(Path(source))),)
            raise
        scanned = self.planner.plan(scan, setup.recipe)
        return scanned, setup.place(scanned)

    def pace(self) -> Pace:
        with self._lock:
            times, latencies_ms = np.reshape(self._recent, (-1, 2)).T
        now = time.monotonic()
        span_s = min(_RATE_OVER_S, max(now - self._started, 10))
        median_ms, p99_ms = np.percentile(latencies_ms, [50, 99]).round(1).tolist() if len(times) else (None, None)
        per_minute = round(float((times > now - span_s).sum()) * 60 / span_s, 1)
        return Pace(self._counts["ok"], self._counts["refused"], per_minute, median_ms, p99_ms)

    @contextmanager
    def watching(self, what: str) -> Iterator[None]:
        try:
            yield
        except DiskError as error:
            if what not in self.faults:
                logger.error("%s", error)
            self.faults[what] = str(error)
            raise
        self.faults.pop(what, None)
