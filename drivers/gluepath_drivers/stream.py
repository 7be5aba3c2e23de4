"""A running scanner, read on its own thread so that nothing is lost while the caller is busy."""

import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Self

from gluepath_drivers.errors import LinkError
from gluepath_drivers.profiles import Profiles, merged
from gluepath_drivers.scanner import GATHER_S, Scanner
from gluepath_drivers.sequence import Sequencer

SILENCE_S = 10.0
MAX_BACKLOG_POINTS = 32_000_000
_MAX_STOP_S = 20.0


class Stream:
    """Starts the scanner on entry and stops it on exit."""

    def __init__(self, scanner: Scanner) -> None:
        self.health = scanner.health
        self.arrived_at = 0.0  # perf_counter time from which the batches last handed out may have been waiting
        self.stop_failure: str | None = None
        self._scanner = scanner
        self._silence_s = scanner.address.number("silence_s", SILENCE_S)
        self._queue: SimpleQueue[tuple[float, Profiles] | Exception] = SimpleQueue()
        self._failure: Exception | None = None
        # Two counts, so that each has one writer.
        self._points_in = self._points_out = 0
        self._stopping = threading.Event()
        self._reader = threading.Thread(target=self._run, name="scanner", daemon=True)

    def __enter__(self) -> Self:
        try:
            self._scanner.start()
            self._reader.start()
        except BaseException as error:
            self.__exit__()
            if isinstance(error, OSError | LinkError):
                raise self._explained(error) from error
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        if self._reader.ident is None:
            self._stop_scanner()
        else:
            self._reader.join(_MAX_STOP_S)

    def read(self, timeout_s: float) -> list[Profiles]:
        """Profiles in order, or none after `timeout_s`. Once they are used up, a failure is raised here."""
        batches: list[Profiles] = []
        with suppress(Empty):
            while not self._failure and sum(map(len, batches)) < 512:
                item = self._queue.get(block=not batches, timeout=max(timeout_s, 0))
                if isinstance(item, Exception):
                    self._failure = item
                else:
                    self.arrived_at, batch = item
                    self._points_out += batch.z_mm.size
                    batches.append(batch)
        if self._failure and not batches:
            raise self._failure
        return merged(batches)

    def _run(self) -> None:
        sequencer = Sequencer(self.health)
        try:
            self._pump(sequencer)
        except Exception as error:
            self._put(sequencer.flush())
            self.health.dropped_links += isinstance(error, OSError)
            self._queue.put(self._explained(error) if isinstance(error, OSError | LinkError) else error)
        finally:
            self._stop_scanner()

    def _pump(self, sequencer: Sequencer) -> None:
        heard_at = time.monotonic()
        while not self._stopping.is_set():
            if self._points_in - self._points_out > MAX_BACKLOG_POINTS:
                time.sleep(GATHER_S)
                # The scanner now has to wait or to drop profiles, and its frame numbers will show which.
                heard_at = time.monotonic()
                continue
            batches = self._scanner.read()
            ready = [ordered for batch in batches for ordered in sequencer.add(batch)] if batches else sequencer.flush()
            self._put(ready)
            if ready:
                heard_at = time.monotonic()
            elif time.monotonic() - heard_at > self._silence_s:
                self.health.silences += 1
                raise LinkError(f"no profile for {self._silence_s:g} s; check the cable, the trigger and the output")

    def _put(self, batches: list[Profiles]) -> None:
        for batch in batches:
            self._points_in += batch.z_mm.size
            self._queue.put((time.perf_counter() - GATHER_S, batch))

    def _stop_scanner(self) -> None:
        try:
            self._scanner.stop()
        except (OSError, LinkError) as error:
            self.stop_failure = f"the scanner could not be stopped, so its laser may be on: {_cause(error)}"

    def _explained(self, error: Exception) -> LinkError:
        faults = self.health.faults()
        return LinkError(f"{self._scanner.address.url}: {_cause(error)}" + (f" ({faults})" if faults else ""))


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
