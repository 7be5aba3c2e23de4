"""A running scanner as an endless series of cutouts, and planning them."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

import numpy as np

from gluepath.errors import RefusedError, ScannerError
from gluepath.live.cutter import Cutout, Cutter
from gluepath.live.sources import Replay, driver_errors, scanner_at
from gluepath.live.travel import check_scale
from gluepath.planner import Planner
from gluepath.result import Result, SoleResult
from gluepath.scan.cloud import Scan
from gluepath.scan.settings import ScannerSettings
from gluepath_drivers.profiles import Profiles
from gluepath_drivers.scanner import POLL_S
from gluepath_drivers.stream import Stream

# When time runs out, a scanner that has sent nothing for this long is at fault, and the belt is not just empty.
_QUIET_S = 2.0


class LiveScanner:
    """Starts the scanner on entry and stops it on exit. `health` counts what went wrong on the link."""

    def __init__(self, url: str, settings: ScannerSettings) -> None:
        self.url = url
        with driver_errors():
            self._scanner, self.settings = scanner_at(url, settings)
            self._stream = Stream(self._scanner)
        self.health = self._stream.health
        self._recordings = [self._scanner.recording] if isinstance(self._scanner, Replay) else []
        self.files = [recording.path for recording in self._recordings]
        self._running = ExitStack()

    def __enter__(self) -> Self:
        with driver_errors():
            self._running.enter_context(self._stream)
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    @property
    def notes(self) -> tuple[str, ...]:
        faults = self.health.faults()
        recorded = [note for recording in self._recordings for note in recording.notes]
        return tuple(filter(None, [*recorded, faults and f"scanner faults: {faults}", self._stream.stop_failure]))

    @property
    def waited_ms(self) -> float:
        """Since the newest profile that has been handed out arrived."""
        return (time.perf_counter() - self._stream.arrived_at) * 1e3

    def batches(self, seconds: float = math.inf) -> Iterator[Profiles]:
        """Until the time is up or a recording ends. Raises ScannerError if the scanner fails or falls silent."""
        heard_at = -math.inf
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            try:
                with driver_errors():
                    batches = self._stream.read(POLL_S)
            except EOFError:
                return
            yield from batches
            heard_at = time.monotonic() if batches else heard_at
        if time.monotonic() - heard_at > _QUIET_S:
            raise ScannerError(
                f"{self.url}: the scanner sends no profiles; check the cable, the trigger and the output"
            )

    def cutouts(self, seconds: float = math.inf, together: bool = False) -> Iterator[Cutout]:
        """Each thing on the belt as soon as it has passed, except what was under the laser at the start.

        With `together`, soles that lie abreast come as one cutout. Raises RefusedError when the time is up.
        """
        cutter = Cutter(self.settings, together)
        try:
            for batch in self.batches(seconds):
                yield from cutter.add(batch)
        except ScannerError:
            yield from cutter.finish()
            raise
        blocked = bool(cutter.under_laser)
        yield from cutter.finish()
        if (travel_mm := cutter.track.odometer.furthest_mm) < 1:
            hint = "the belt did not move; check the encoder"
        elif blocked:
            hint = f"after {travel_mm:.0f} mm of belt, something was still under the laser"
        else:
            hint = f"{travel_mm:.0f} mm of belt went by; check the feed, and scanner.z_down if soles did pass"
        raise RefusedError("empty_belt", f"no whole sole passed the scanner: {hint}")


def plan_cutout(cutout: Cutout, planner: Planner) -> Result:
    """Every sole of the result has the cutout's encoder count."""
    if cutout.refusal or not cutout.height_map:
        # An empty scan costs nothing to plan, and its result names the model and the recipe.
        nothing = planner.plan(Scan(np.empty((0, 3), np.float32)))
        result = replace(nothing, soles=(SoleResult(refusal=cutout.refusal),), height_map=cutout.height_map)
    else:
        result = planner.plan(cutout.height_map)
    soles = tuple(replace(sole, encoder_count=cutout.encoder_count) for sole in result.soles)
    return replace(result, soles=soles, timed=cutout.encoder_count is None and any(sole.passes for sole in soles))


def plan_next(url: str, settings: ScannerSettings, planner: Planner, timeout_s: float) -> Result:
    """Waits for the next whole sole and plans it, with any that lie abreast of it. A refusal is part of the result."""
    scanner = LiveScanner(url, settings)
    check_scale(scanner.settings)
    with scanner:
        try:
            for cutout in scanner.cutouts(timeout_s, together=True):
                read_ms = scanner.waited_ms
                result = plan_cutout(cutout, planner)
                if result.soles[0].code != "empty_belt":  # such as a seam or a scrap
                    break
        except RefusedError as refusal:
            read_ms, result = 0.0, plan_cutout(Cutout(None, None, refusal), planner)
    return replace(result, source=url, notes=scanner.notes, timings_ms=result.timings_ms | {"read": read_ms})
