"""Acts as an LJ-X8000A controller."""

import math
import struct
from dataclasses import astuple

import numpy as np

from gluepath_drivers import keyence as wire
from gluepath_drivers.address import Address
from gluepath_drivers.emulators.conveyor import Conveyor, Shots
from gluepath_drivers.emulators.emulator import counts, extent_mm
from gluepath_drivers.emulators.tcp import TcpEmulator
from gluepath_drivers.errors import SetupError

_NO_PEAK = -524_288
_TOKEN = 0x1234
_BAD_PARAMETER = 0x42


class KeyenceEmulator(TcpEmulator):
    driver = wire.Keyence
    max_points = 3200
    impossible_faults = ("length",)

    def __init__(self, address: Address, conveyor: Conveyor) -> None:
        super().__init__(address, conveyor)
        x_mm, z_mm = conveyor.lap.x_mm, conveyor.lap.z_mm
        z_unit = math.ceil(extent_mm(z_mm) / wire.MM_PER_UNIT / 500_000)
        if z_unit >= 2**16 or extent_mm(x_mm) / wire.MM_PER_UNIT >= 2**31:
            raise SetupError("the scan lies too far from the origin for a Keyence controller")
        x_start, x_pitch = (round(mm / wire.MM_PER_UNIT) for mm in (x_mm[0], x_mm[1] - x_mm[0]))
        z_mm = np.pad(z_mm, ((0, 0), (0, -len(x_mm) % 8)), constant_values=np.nan)
        self._layout = wire.Layout(1, z_mm.shape[1], z_unit, x_start, x_pitch)
        heights = counts(z_mm, z_unit * wire.MM_PER_UNIT, _NO_PEAK).astype("<i8") & 0xFFFFF
        pairs = (heights[:, 0::2] | heights[:, 1::2] << 20).astype("<u8")
        packed = pairs.view(np.uint8).reshape(len(z_mm), -1, 8)[:, :, :5].reshape(len(z_mm), -1)
        self._records = np.pad(packed, ((0, 0), (wire.HEAD_BYTES, 4)))
        self._prepared = False

    def _answer(self, request: bytes) -> bytes:
        command, result, results = request[16], 0, b""
        self.running &= bool(self._readers)  # A stream ends with its connection.
        if command == wire.STOP:
            self._unsent = [wire.NOTICE + struct.pack("<I", 1)] * self.running
            self._flush()
            self.running = False
        elif command not in (wire.PREPARE, wire.START):
            result = wire.WRONG_MODE
        elif self.running:
            result = wire.ALREADY_STREAMING
        elif command == wire.PREPARE:
            self._prepared, results = True, wire.PREPARED.pack(_TOKEN, *astuple(self._layout))
        elif not self._prepared:
            result = wire.NOT_PREPARED
        elif request[20:] != struct.pack("<II", wire.PREPARE, _TOKEN):
            result = _BAD_PARAMETER
        elif not self._readers:
            result = wire.NO_STREAM_SOCKET
        else:
            self._prepared = False
            self._start()
        body = struct.pack("<BB10x", command, result) + results
        return struct.pack("<I4s4xI", 12 + len(body), request[4:8], len(body)) + body

    def _encode(self, shots: Shots) -> list[bytes]:
        records = self._records[shots.rows]
        words = records.view("<u4")
        # The encoder count is signed, so that is where it wraps.
        words[:, 1], words[:, 2] = shots.frame, shots.encoder + 2**31 * ("wrap" in self.conveyor.faults)
        words[:, -1] = wire.checksums(records)
        return [record.tobytes() for record in records]

    def _damage(self, message: bytes, fault: str) -> list[bytes]:
        if fault == "unknown":
            return [wire.NOTICE + struct.pack("<I", 1 << 24), message]
        return [message[:30] + bytes([message[30] ^ 0x55]) + message[31:]]
