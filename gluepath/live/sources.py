"""From a URL to a scanner. The application adds sim:// and replay:// to the drivers' schemes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

from gluepath.errors import ScannerError, UsageError
from gluepath.live.recording import Recording
from gluepath.scan.settings import ScannerSettings
from gluepath_drivers.address import Address
from gluepath_drivers.emulators.conveyor import Conveyor
from gluepath_drivers.errors import DriverError, SetupError
from gluepath_drivers.profiles import MAX_POINTS, Profiles
from gluepath_drivers.scanner import GATHER_S, Scanner, driver_for

# Of the made-up belts, unless the cell file says otherwise.
MM_PER_TICK = 0.01
SPEED_MM_S = 200.0


@contextmanager
def driver_errors() -> Iterator[None]:
    """Turns the drivers' errors into the application's."""
    try:
        yield
    except DriverError as error:
        raise (UsageError if isinstance(error, SetupError) else ScannerError)(str(error)) from error


def scanner_at(url: str, settings: ScannerSettings) -> tuple[Scanner, ScannerSettings]:
    """The scanner, and the settings with whatever it knows of its belt."""
    address = Address.parse(url)
    if address.scheme == "sim":
        settings = replace(settings, mm_per_tick=settings.mm_per_tick or MM_PER_TICK)
        return Simulated(address, settings), settings
    if address.scheme == "replay":
        replay = Replay(address, settings)
        return replay, replay.recording.settings
    return driver_for(address, others=("sim", "replay")), settings


class Simulated(Scanner):
    """A few simulated soles that pass again and again, under a scanner that is mounted as the settings say."""

    options = ("seed", "soles", "speed_mm_s")

    def __init__(self, address: Address, settings: ScannerSettings) -> None:
        super().__init__(address)
        if address.place:
            raise SetupError(f"{address.url}: sim:// takes no address")
        self._settings = settings
        first = int(address.number("seed", 0, least=0, most=2**31))
        self._seeds = range(first, first + int(address.number("soles", 1, least=1, most=100)))
        self._speed_mm_s = address.number("speed_mm_s", SPEED_MM_S, least=1, most=10_000)

    def start(self) -> None:
        from gluepath.live.lap import lay_out, simulated_scans

        lap = lay_out(simulated_scans(self._seeds), MAX_POINTS)
        lap = replace(lap, z_mm=-lap.z_mm) if self._settings.z_down else lap
        self._conveyor = Conveyor(lap, self._speed_mm_s, self._settings.mm_per_tick or MM_PER_TICK)
        self._conveyor.resume()

    def read(self) -> list[Profiles]:
        time.sleep(GATHER_S)
        return self._conveyor.profiles()

    def stop(self) -> None:
        pass


class Replay(Scanner):
    """A recording, played once, as fast as it is taken."""

    def __init__(self, address: Address, settings: ScannerSettings) -> None:
        super().__init__(address)
        if not address.place:
            raise SetupError(f"{address.url}: name the recording, as in replay://belt.gprec")
        self.recording = Recording(Path(address.place), settings)

    def start(self) -> None:
        self._batches = iter(self.recording)

    def read(self) -> list[Profiles]:
        if not (batches := list(islice(self._batches, 32))):
            raise EOFError
        return batches

    def stop(self) -> None:
        self._batches = iter(())
