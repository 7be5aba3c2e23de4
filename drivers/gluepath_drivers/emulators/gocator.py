"""Acts as a Gocator that sends uniform profiles."""

import math
import struct

import numpy as np

from gluepath_drivers import gocator as wire
from gluepath_drivers.address import Address
from gluepath_drivers.emulators.conveyor import Conveyor, Shots
from gluepath_drivers.emulators.emulator import counts, extent_mm
from gluepath_drivers.emulators.tcp import TcpEmulator

_STAMP_BYTES = 56
_ATTRIBUTE_BYTES = 40
_PROFILE_STEP = 2


class GocatorEmulator(TcpEmulator):
    driver = wire.Gocator
    max_points = 4200

    def __init__(self, address: Address, conveyor: Conveyor) -> None:
        super().__init__(address, conveyor)
        x_mm, z_mm = conveyor.lap.x_mm, conveyor.lap.z_mm
        z_offset_um = round(float(np.nanmin(z_mm) + np.nanmax(z_mm)) * 500)
        z_mm = z_mm - np.float32(z_offset_um / 1e3)
        z_scale_nm = math.ceil(extent_mm(z_mm) * 1e6 / 32_000)
        self._counts = counts(z_mm, z_scale_nm / 1e6, wire.INVALID).astype("<i2")
        x_scale_nm, x_offset_um = round((x_mm[1] - x_mm[0]) * 1e6), round(x_mm[0] * 1e3)
        scales = x_scale_nm, z_scale_nm, x_offset_um, z_offset_um
        attributes = wire.ATTRIBUTES.pack(_ATTRIBUTE_BYTES, 1, len(x_mm), *scales, 0)
        attributes += struct.pack("<I3xii", 200_000, _PROFILE_STEP, 0)
        size = wire.HEAD.size + len(attributes) + 2 * len(x_mm)
        self._profile_head = wire.HEAD.pack(size, wire.UNIFORM | wire.LAST_IN_GROUP) + attributes
        size = wire.HEAD.size + wire.STAMPS.size + _STAMP_BYTES
        self._stamp_head = wire.HEAD.pack(size, wire.STAMP) + wire.STAMPS.pack(1, _STAMP_BYTES, 0)

    def _answer(self, request: bytes) -> bytes:
        _, command = wire.HEAD.unpack_from(request)
        status, results = wire.SUCCESS, b""
        if command == wire.VERSION:
            results = bytes([wire.PROTOCOL_MAJOR, 0])
        elif command == wire.STATES:
            results = struct.pack("<Ii40x", 11, self.running)
        elif command == wire.START and not self.running:
            self._start()
        elif command == wire.STOP:
            self.running = False
        else:
            status = wire.WRONG_STATE if command == wire.START else wire.UNKNOWN_COMMAND
        return wire.REPLY.pack(wire.REPLY.size + len(results), command, status) + results

    def _encode(self, shots: Shots) -> list[bytes]:
        return [
            self._stamp_head
            + wire.STAMP_FIELDS.pack(frame, round(time_s * wire.CLOCK_HZ), encoder).ljust(_STAMP_BYTES, b"\0")
            + self._profile_head
            + self._counts[row].tobytes()
            for row, frame, time_s, encoder in zip(shots.rows, shots.frame, shots.time_s, shots.encoder, strict=True)
        ]

    def _damage(self, message: bytes, fault: str) -> list[bytes]:
        if fault == "unknown":
            return [wire.HEAD.pack(wire.HEAD.size + 10, 0x7123) + bytes(10), message]
        # There is no checksum, so the damage is to the count of stamps.
        at = 0 if fault == "length" else wire.HEAD.size
        return [message[:at] + b"\xf0\xff\xff\xff" + message[at + 4 :]]
