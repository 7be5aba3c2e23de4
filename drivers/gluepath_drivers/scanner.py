"""The interface that a driver implements, and the table of drivers."""

from abc import ABC, abstractmethod
from pkgutil import resolve_name
from typing import ClassVar

from gluepath_drivers.address import Address
from gluepath_drivers.errors import SetupError
from gluepath_drivers.health import Health
from gluepath_drivers.profiles import Profiles

ENTRY_POINT_GROUP = "gluepath.scanners"
POLL_S = 0.05
# Fast drivers let profiles gather for this long before they read, since a batch costs much the same at any size.
GATHER_S = 0.003

_DRIVERS = {
    "gocator": "gluepath_drivers.gocator:Gocator",
    "keyence": "gluepath_drivers.keyence:Keyence",
    "riftek": "gluepath_drivers.riftek:Riftek",
    "serial": "gluepath_drivers.profiler2:Profiler2",
}


class Scanner(ABC):
    """Talks to one scanner. Ordering, lost frames, silence and threads are `Stream`'s job.

    Methods raise LinkError or OSError when the link fails, and never wait without a limit.
    """

    options: ClassVar[tuple[str, ...]] = ()  # the names that may follow "?" in the URL

    def __init__(self, address: Address) -> None:
        address.allow((*self.options, "silence_s"))
        self.address = address
        self.health = Health()

    @abstractmethod
    def start(self) -> None:
        """Connect, and start the flow of profiles."""

    @abstractmethod
    def read(self) -> list[Profiles]:
        """Whatever has arrived, waiting about POLL_S if nothing has. EOFError ends a finite source."""

    @abstractmethod
    def stop(self) -> None:
        """Stop the scanner and disconnect. Called once, also after `start` or `read` has failed."""


def driver_for(address: Address, others: tuple[str, ...] = ()) -> Scanner:
    """The built-in or installed driver for this URL, not yet started. An error also lists the caller's `others`."""
    driver: type[Scanner] = resolve_name(_DRIVERS.get(address.scheme) or _installed(address.scheme, others))
    return driver(address)


def _installed(scheme: str, others: tuple[str, ...]) -> str:
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINT_GROUP)
    if scheme not in installed.names:
        known = ", ".join(sorted({*_DRIVERS, *installed.names, *others}))
        raise SetupError(f"no driver for {scheme}://; there are {known}")
    return installed[scheme].value
