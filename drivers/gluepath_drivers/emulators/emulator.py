"""What the emulators share: their interface, and the faults that they inject into a flow of messages."""

import ipaddress
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import ClassVar, Self

import numpy as np

from gluepath_drivers.address import Address
from gluepath_drivers.emulators import FAULTS
from gluepath_drivers.emulators.conveyor import Conveyor, Shots
from gluepath_drivers.errors import LinkError, SetupError
from gluepath_drivers.profiles import Array
from gluepath_drivers.scanner import driver_for

TICK_S = 0.002
# Each recurring fault strikes once in this many profiles, at its own place among them.
FAULT_PERIOD = 97
_RECURRING = ("split", "join", "lose", "repeat", "reorder", "checksum", "unknown", "length")


class Emulator(ABC):
    """Entering opens its ports, and `serve` then acts as the scanner."""

    max_points: ClassVar[int]
    impossible_faults: ClassVar[tuple[str, ...]] = ()

    def __init__(self, address: Address, conveyor: Conveyor) -> None:
        driver_for(address)  # Both ends take the same URL.
        if impossible := conveyor.faults & set(self.impossible_faults):
            possible = ", ".join(fault for fault in FAULTS if fault not in self.impossible_faults)
            raise SetupError(f"{address.scheme}:// cannot have the fault {min(impossible)!r}; it can have {possible}")
        self.address = address
        self.conveyor = conveyor
        self.notes: list[str] = []  # where the wire format cannot carry the scans as they are
        self.running = False
        self.starts = 0
        self._silent = False
        self._held: list[bytes] = []
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        try:
            self._open()
        except OSError as error:
            self._resources.close()
            raise LinkError(f"cannot act as {self.address.url}: {error.strerror}") from error
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def serve(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self._step()

    @abstractmethod
    def _open(self) -> None: ...

    @abstractmethod
    def _step(self) -> None:
        """Answer what was asked and send what is due, waiting about TICK_S."""

    def _start(self) -> None:
        self.running, self._silent, self._held = True, False, []
        self.starts += 1
        self.conveyor.resume()

    def _fault(self, shots: Shots, index: int) -> str | None:
        """The fault that strikes this profile, if any."""
        if shots.at_middle[index] and (fatal := self.conveyor.faults & {"silence", "drop"}):
            return min(fatal)
        turn, rest = divmod(int(shots.frame[index]) % FAULT_PERIOD, 10)
        strikes = rest == 5 and turn < len(_RECURRING) and _RECURRING[turn] in self.conveyor.faults
        return _RECURRING[turn] if strikes else None


class PushingEmulator(Emulator):
    """A scanner that sends profiles without being asked."""

    @abstractmethod
    def _encode(self, shots: Shots) -> list[bytes]:
        """One message for each profile."""

    @abstractmethod
    def _damage(self, message: bytes, fault: str) -> list[bytes]:
        """What goes out in the message's place for the faults 'checksum', 'unknown' and 'length'."""

    def _due(self) -> Iterator[tuple[bytes, str | None]]:
        """The messages to send now, each with the fault that the transport has to add."""
        shots = self.conveyor.take()
        if not len(shots.rows):
            return
        for index, message in enumerate(self._encode(shots)):
            fault = self._fault(shots, index)
            self._silent |= fault == "silence"
            if self._silent or fault == "lose":
                continue
            if fault == "reorder":
                self._held.append(message)
                continue
            messages = self._damage(message, fault) if fault in ("checksum", "unknown", "length") else [message]
            for outgoing in messages * (2 if fault == "repeat" else 1) + self._held:
                yield outgoing, fault
            self._held = []


def on_this_machine(endpoint: tuple[str, int]) -> tuple[str, int]:
    """Made-up soles must never reach a real cell."""
    host, port = endpoint
    with suppress(ValueError):
        if host in ("localhost", "0.0.0.0") or ipaddress.IPv4Address(host).is_loopback:
            return host if host.startswith("127.") else "127.0.0.1", port
    raise SetupError(f"emulators use only loopback addresses, such as 127.0.0.1, not {host}")


def counts(mm: Array, mm_per_count: float, invalid: int) -> Array:
    return np.nan_to_num(np.rint(mm / mm_per_count), nan=invalid).astype(np.int32)


def extent_mm(values_mm: Array) -> float:
    """How far from zero the furthest value is, and at least 1."""
    return float(np.nanmax(np.abs(values_mm), initial=1))
