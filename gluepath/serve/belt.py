"""Keeps the scanner streaming, follows the belt, and reconnects for as long as it takes."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from gluepath.errors import GluepathError, ScannerError
from gluepath.live.cutter import Cutout, Cutter
from gluepath.live.session import LiveScanner
from gluepath.live.travel import Odometer, check_scale
from gluepath.scan.settings import ScannerSettings
from gluepath.serve.transit import Transit
from gluepath_drivers.health import Health
from gluepath_drivers.profiles import Profiles

logger = logging.getLogger(__name__)
# A sole that lies across the belt could pass unseen in a longer gap.
MAX_BLIND_MM = 50.0
MAX_LAG_S = 15.0
_FIRST_RETRY_S, _LAST_RETRY_S = 0.1, 2.0


@dataclass(frozen=True)
class ScannerHealth:
    """Counts are since the service started."""

    url: str
    streaming: bool
    fault: str | None
    reconnections: int
    profiles: int
    link_faults: str
    belt_mm: float  # since the scanner last connected


class Belt:
    """`passed` gets each cutout, in belt order, with the `perf_counter` time and the belt's travel at its end."""

    def __init__(
        self, url: str, settings: ScannerSettings, transit: Transit, passed: Callable[[Cutout, float, float], None]
    ) -> None:
        self._url, self._settings, self._transit, self._passed = url, settings, transit, passed
        self._scanner = LiveScanner(url, settings)
        check_scale(self._scanner.settings)
        self._earlier: Counter[str] = Counter()
        self._streaming, self._connections, self._belt_mm = False, 0, 0.0
        self._fault: str | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="belt", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(2)
        # The thread may be waiting on a silent scanner, whose laser must go off all the same.
        self._scanner.__exit__()

    def health(self) -> ScannerHealth:
        total = Health(**(self._earlier + Counter(vars(self._scanner.health))))
        reconnections, belt_mm = max(self._connections - 1, 0), round(self._belt_mm)
        return ScannerHealth(
            self._url, self._streaming, self._fault, reconnections, total.profiles, total.faults(), belt_mm
        )

    def _run(self) -> None:
        wait_s = _FIRST_RETRY_S
        while True:
            try:
                with self._scanner:
                    self._follow()
                if not self._stopping.is_set():
                    self._lose("the recording has ended")
                return
            except GluepathError as error:
                fault = str(error)
            except Exception as error:
                logger.exception("following the belt failed")
                fault = f"following the belt failed: {error!r}"
            wait_s = _FIRST_RETRY_S if self._streaming else min(2 * wait_s, _LAST_RETRY_S)
            self._lose(fault)
            # A recording would only fail again, after giving its soles a second time.
            if self._stopping.wait(wait_s) or self._scanner.files:
                return
            counts, self._scanner = Counter(vars(self._scanner.health)), LiveScanner(self._url, self._settings)
            self._earlier += counts

    def _lose(self, fault: str) -> None:
        if fault != self._fault:
            logger.error("%s", fault)
        self._streaming, self._fault = False, fault

    def _follow(self) -> None:
        """Only counts here, and cuts on another thread: however busy the computer is, paths expire on time."""
        scanner, watch = self._scanner, Watch(self._scanner.settings)
        cutter, cutting = Cutter(scanner.settings), ThreadPoolExecutor(1, "cutting")
        pending: deque[tuple[float, Future[None]]] = deque()
        try:
            for batch in scanner.batches():
                since = time.perf_counter() - scanner.waited_ms / 1e3
                if self._stopping.is_set():
                    return
                self._doubt(watch.doubt(batch))
                self._belt_mm = watch.odometer.furthest_mm
                self._transit.advance(self._belt_mm)
                if not self._streaming:
                    logger.info("%s is streaming", self._url)
                    self._streaming, self._fault = True, None
                    self._connections += 1
                pending.append((since, cutting.submit(self._cut, cutter, batch, since)))
                while pending and (pending[0][1].done() or scanner.files):  # a recording can wait
                    pending.popleft()[1].result()
                if pending and since - pending[0][0] > MAX_LAG_S:
                    raise ScannerError(f"this computer is over {MAX_LAG_S:g} s behind the belt: slow the belt down")
        finally:
            # At once: stopping a dead scanner can take many seconds, and no path may be read meanwhile.
            self._transit.lose_sight()
            cutting.shutdown(cancel_futures=True)
        for cutout in cutter.finish():
            self._passed(cutout, time.perf_counter(), self._belt_mm)

    def _cut(self, cutter: Cutter, batch: Profiles, since: float) -> None:
        was_blind, cutouts = _is_blind(cutter), cutter.add(batch)
        if was_blind and not _is_blind(cutter):
            self._doubt("something went by that was not seen from end to end")
        for cutout in cutouts:
            self._passed(cutout, since, cutter.track.odometer.furthest_mm)

    def _doubt(self, doubt: str | None) -> None:
        if doubt:
            logger.error("%s", doubt)
            self._transit.void(doubt)


def _is_blind(cutter: Cutter) -> bool:
    return any(shape.passed_over for shape in cutter.under_laser)


class Watch:
    """Notices when the order of the soles, or their places, can no longer be trusted."""

    def __init__(self, settings: ScannerSettings) -> None:
        self.odometer = Odometer(settings)
        self._jumps = 0

    def doubt(self, batch: Profiles) -> str | None:
        direction, before_mm = self.odometer.direction, self.odometer.furthest_mm
        placed = self.odometer.place(batch)
        if self.odometer.direction != direction:
            return "the belt ran backwards" if before_mm > MAX_BLIND_MM else None
        if not placed:
            return None
        jumps, self._jumps = self._jumps, placed.jumps[-1]
        if self._jumps != jumps:
            return "the encoder count jumped"
        if np.diff(placed.travel_mm, prepend=before_mm).max() > MAX_BLIND_MM:
            return f"more than {MAX_BLIND_MM:.0f} mm of belt went by unseen"
        return None
