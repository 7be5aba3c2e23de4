"""Acts as a Profiler 2 on a pseudo-terminal. The belt waits for each poll, as if the link were fast enough."""

import math
import os
import select
import struct
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from gluepath_drivers import profiler2 as wire
from gluepath_drivers.address import Address
from gluepath_drivers.emulators.conveyor import Conveyor
from gluepath_drivers.emulators.emulator import TICK_S, Emulator, counts, extent_mm
from gluepath_drivers.errors import SetupError
from gluepath_drivers.health import Health

_PROFILE_AT = 0x03062000
_UNKNOWN_COMMAND, _BAD_PARAMETER = 0xE001, 0xE002


class Profiler2Emulator(Emulator):
    max_points = 2047  # as many as the protocol can count; the sensor has 832
    impossible_faults = ("join", "reorder", "jerk", "wrap")

    def __init__(self, address: Address, conveyor: Conveyor) -> None:
        super().__init__(address, conveyor)
        x_mm, z_mm = conveyor.lap.x_mm, conveyor.lap.z_mm
        mm_per_count = address.number("mm_per_count", wire.MM_PER_COUNT)
        if (needed := max(extent_mm(x_mm), extent_mm(z_mm)) / (wire.INVALID - 1)) > mm_per_count:
            raise SetupError(
                f"this sensor reaches only {mm_per_count * wire.INVALID:.0f} mm from its origin; to pass this scan, "
                f"add ?mm_per_count={math.ceil(needed * 1e3) / 1e3} to the URL at both ends"
            )
        pairs = np.broadcast_arrays(counts(x_mm, mm_per_count, 0), counts(z_mm, mm_per_count, wire.INVALID))
        self._points = np.dstack(pairs).astype(">i2")
        self._memory = b""
        self._repeating = False
        self._requests = wire.FrameDecoder(Health())
        self._line = self._resources.enter_context(ExitStack())

    def _open(self) -> None:
        if sys.platform == "win32":
            raise SetupError("the serial emulator needs a pseudo-terminal, which Windows lacks")
        import tty

        link = Path(self.address.place)
        if link.exists():
            raise SetupError(f"{link} exists; give a new path, which will become a link to a pseudo-terminal")
        link.unlink(missing_ok=True)  # left dangling by an emulator that was killed
        self._terminal, device = os.openpty()
        self._line.callback(os.close, self._terminal)
        self._line.callback(os.close, device)
        tty.setraw(device)
        os.set_blocking(self._terminal, False)
        link.symlink_to(os.ttyname(device))
        self._line.callback(link.unlink, missing_ok=True)

    def _step(self) -> None:
        if not select.select([self._terminal], [], [], 1.0 if self._silent else 0.1)[0]:
            self.running = False
            self._requests.pending = b""
            return
        for command, arguments in self._requests.feed(os.read(self._terminal, 4096)):
            if command == wire.PROFILE_ADDRESS:
                self._measure()
            elif command == wire.READ_MEMORY:
                self._send(self._read_memory(arguments))
            else:
                self._send(wire.frame(_UNKNOWN_COMMAND))

    def _measure(self) -> None:
        reply, fault = wire.frame(wire.PROFILE_ADDRESS, struct.pack(">I", _PROFILE_AT)), None
        if not self.running:
            self._start()
        if not self._repeating and not self._silent:
            while not len((shots := self.conveyor.take(1)).rows):
                time.sleep(TICK_S / 4)
            fault, points = self._fault(shots, 0), self._points[shots.rows[0]]
            clock = round(shots.time_s[0] * wire.CLOCK_HZ) % wire.CLOCK_SPAN
            self._memory = struct.pack(">HH", 32 * len(points), clock) + points.tobytes()
        self._repeating = fault == "repeat"
        self._silent |= fault == "silence"
        if fault == "drop":
            self._line.close()
            self._open()
        elif fault == "split":
            self._send(reply[:3])
            time.sleep(5 * TICK_S)
            self._send(reply[3:])
        elif fault != "lose":
            damaged = {
                "checksum": reply[:-1] + bytes([reply[-1] ^ 1]),
                "unknown": wire.frame(0x7123) + reply,
                "length": reply[:1] + b"\xff" + reply[2:],
            }
            self._send(damaged.get(fault or "", reply))

    def _read_memory(self, arguments: bytes) -> bytes:
        if len(arguments) == 6:
            address, items, mode = struct.unpack(">IBB", arguments)
            start, size = address - _PROFILE_AT, 2 * items * (mode >> 4)
            if mode in (wire.WORDS, wire.POINTS) and 0 <= start <= len(self._memory) - size and size <= 506:
                return wire.frame(wire.READ_MEMORY, arguments[:4] + self._memory[start : start + size])
        return wire.frame(_BAD_PARAMETER)

    def _send(self, data: bytes) -> None:
        if not self._silent:
            with suppress(BlockingIOError):  # Nobody is reading.
                os.write(self._terminal, data)
