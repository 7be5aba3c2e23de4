"""SICK Profiler 2 and Optex FASTUS LS-100CN, polled over RS-485. Too slow and narrow for a production line."""

import struct
import time
from functools import reduce
from operator import xor

import numpy as np
import serial

from gluepath_drivers.address import Address
from gluepath_drivers.errors import SetupError
from gluepath_drivers.health import Health
from gluepath_drivers.profiles import Array, Profiles, scaled
from gluepath_drivers.scanner import Scanner

PROFILE_ADDRESS, READ_MEMORY = 0x400B, 0x0002
WORDS, POINTS = 0x11, 0x21  # the modes of a read: items of one word, or of two
MAX_ITEMS = 126
INVALID = 0x7FFF
CLOCK_HZ, CLOCK_SPAN = 10_000, 2**16
MM_PER_COUNT = 0.001
_STX, _ETX = 0x02, 0x03


def frame(command: int, data: bytes = b"") -> bytes:
    body = struct.pack(">BH", len(data) // 2, command) + data
    return bytes([_STX, *body, _ETX, reduce(xor, body)])


class FrameDecoder:
    """Finds (command, data) frames in a byte stream that is cut anywhere."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self.pending = b""

    def feed(self, data: bytes) -> list[tuple[int, bytes]]:
        frames = []
        self.pending += data
        while True:
            self.pending = self.pending[start:] if (start := self.pending.find(_STX)) >= 0 else b""
            if len(self.pending) < 2 or len(self.pending) < (size := 6 + 2 * self.pending[1]):
                break
            body, (end, checksum) = self.pending[1 : size - 2], self.pending[size - 2 : size]
            if end != _ETX:
                self._health.bad_lengths += 1
                size = 1
            elif checksum != reduce(xor, body):
                self._health.corrupt += 1
            else:
                frames.append((int.from_bytes(body[1:3]), body[3:]))
            self.pending = self.pending[size:]
        self._health.split += bool(self.pending)
        self._health.joined += len(frames) > 1
        return frames


def points_mm(data: bytes, mm_per_count: float) -> tuple[Array, Array]:
    """The x and the height of each point."""
    x_counts, z_counts = np.frombuffer(data, ">i2").reshape(-1, 2).T
    invalid = (x_counts == INVALID) | (z_counts == INVALID)
    return scaled(x_counts, mm_per_count, 0, invalid), scaled(z_counts, mm_per_count, 0, invalid)


class _NoReplyError(Exception):
    """This poll has failed; the next may not."""


class Profiler2(Scanner):
    """The sensor measures all the time and has no encoder, so there is nothing to start or stop but the port."""

    options = ("baud", "mm_per_count")

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        if not address.place:
            raise SetupError(f"{address.url}: name the device, as in serial:///dev/ttyUSB0 or serial://COM3")
        baud = int(address.number("baud", 115_200, 9600, 4e6))
        self._mm_per_count = address.number("mm_per_count", MM_PER_COUNT, most=1)
        self._port = serial.Serial(baudrate=baud, timeout=0.02, write_timeout=1, exclusive=True)
        self._port.port = address.place
        self._reply_s = 0.25 + 516 * 10 / baud
        self._frame = 0
        self._ticks = 0
        self._polled_at: float | None = None

    def start(self) -> None:
        self._port.open()

    def stop(self) -> None:
        self._port.close()

    def read(self) -> list[Profiles]:
        try:
            address = int.from_bytes(self._ask(PROFILE_ADDRESS, b"", b"", 4))
            count = int.from_bytes(self._memory(address, 1, WORDS)) // 32
            clock = self._memory(address + 2, 1, WORDS)
            data = b"".join(
                self._memory(address + 4 + 4 * first, min(count - first, MAX_ITEMS), POINTS)
                for first in range(0, count, MAX_ITEMS)
            )
            if not count or self._memory(address + 2, 1, WORDS) != clock:  # Overwritten while it was being read.
                self.health.corrupt += 1
                raise _NoReplyError
        except _NoReplyError:
            self._frame += 1
            return []
        self._frame += self._advance_clock(int.from_bytes(clock)) > 0
        x_mm, z_mm = points_mm(data, self._mm_per_count)
        return [Profiles(x_mm[None], z_mm[None], np.array([self._frame]), None, np.array([self._ticks / CLOCK_HZ]))]

    def _advance_clock(self, clock: int) -> int:
        """The sensor's clock wraps every 6.5 s; ours tells how often it has."""
        now = time.monotonic()
        ticks = (clock - self._ticks) % CLOCK_SPAN
        if self._polled_at is not None:
            ticks += max(round(((now - self._polled_at) * CLOCK_HZ - ticks) / CLOCK_SPAN), 0) * CLOCK_SPAN
        self._ticks += ticks
        self._polled_at = now
        return ticks

    def _memory(self, address: int, items: int, mode: int) -> bytes:
        where = struct.pack(">I", address % 2**32)
        return self._ask(READ_MEMORY, where + bytes([items, mode]), where, 2 * items * (mode >> 4))

    def _ask(self, command: int, arguments: bytes, echo: bytes, size: int) -> bytes:
        """The `size` bytes that follow `echo` in the reply."""
        self._port.read(self._port.in_waiting)  # Whatever is there answers an earlier request.
        self._port.write(frame(command, arguments))
        decoder, deadline = FrameDecoder(self.health), time.monotonic() + self._reply_s
        while time.monotonic() < deadline:
            if not (received := self._port.read(max(self._port.in_waiting, 1))):
                continue
            for answered, data in decoder.feed(received):
                if answered == command and data.startswith(echo) and len(data) >= len(echo) + size:
                    return data[len(echo) :][:size]
                self.health.unknown += 1
        self.health.bad_lengths += bool(decoder.pending)
        raise _NoReplyError
