"""Keyence LJ-X8000A, through its high-speed data communication."""

import struct
from dataclasses import dataclass

import numpy as np

from gluepath_drivers.address import Address
from gluepath_drivers.errors import LinkError
from gluepath_drivers.health import Health
from gluepath_drivers.profiles import COUNTER_SPAN, MAX_POINTS, Array, Profiles, scaled, wrapped
from gluepath_drivers.tcp import REPLY_S, Decoder, TcpScanner

PREPARE, START, STOP = 0x47, 0xA0, 0x48
WRONG_MODE, NO_STREAM_SOCKET, ALREADY_STREAMING, NOT_PREPARED = 0x80, 0xA0, 0xA1, 0xA2
_RESULT_WORDS = {
    0x41: "wrong state",
    0x42: "bad parameter",
    WRONG_MODE: "wrong mode",
    0x81: "no start position",
    NO_STREAM_SOCKET: "no data connection, or the laser is off",
    ALREADY_STREAMING: "it is already streaming to another program",
    NOT_PREPARED: "not prepared",
    0xA4: "its data was cleared",
}
_NOTICE_WORDS = {1: "it was told to stop", 2: "its settings changed", 4: "its program changed", 256: "memory cleared"}

MM_PER_UNIT = 1e-5
LOWEST_VALID = -524_284
NOTICE = b"\xff\xff\xff\xff"
LUMINANCE = 0x40
HEAD_BYTES = 24
PREPARED = struct.Struct("<4xI4xB3xHHii")  # token, kind, points, z unit, x start, x pitch
_MAX_BAD_RUN = 16


def request(command: int, arguments: bytes = b"") -> bytes:
    body = struct.pack("<I", command) + arguments
    return struct.pack("<I4s4xI", 12 + len(body), b"\x03\x00\xf0\x00", len(body)) + body


@dataclass(frozen=True)
class Layout:
    """What the records will hold, as the controller announces it. Lengths are in MM_PER_UNIT."""

    kind: int
    points: int
    z_unit: int
    x_start: int
    x_pitch: int

    @property
    def record_bytes(self) -> int:
        luminance_words = -(-10 * self.points // 32) if self.kind & LUMINANCE else 0
        return HEAD_BYTES + 4 * (-(-20 * self.points // 32) + luminance_words) + 4


def checksums(records: Array) -> Array:
    """What the last word of each (N, record_bytes) record should be."""
    sums: Array = records.view("<u4")[:, :-1].sum(axis=1, dtype=np.uint32)
    return sums


def point_pairs(records: Array, points: int) -> tuple[Array, Array]:
    """32-bit views of the even points, in their low 20 bits, and of the odd ones, in their high 20 bits."""
    shape, strides = (len(records), (points + 1) // 2), (records.shape[1], 5)
    even, odd = (np.ndarray(shape, "<i4", records, HEAD_BYTES + offset, strides) for offset in (0, 1))
    return even, odd


class KeyenceDecoder(Decoder):
    """Records carry no time. If `rate_hz` gives the sampling frequency, it is worked out from the trigger count."""

    def __init__(self, health: Health, layout: Layout, rate_hz: float = 0.0) -> None:
        super().__init__(health)
        if (layout.kind & ~0x60).bit_count() > 1:
            raise LinkError("the controller sends several profiles per trigger; set it to one head and one profile")
        if not (0 < layout.points <= MAX_POINTS and layout.z_unit and layout.x_pitch):
            raise LinkError(f"the controller announces an impossible profile: {layout}")
        self._layout = layout
        self._x_mm = ((layout.x_start + np.arange(layout.points) * layout.x_pitch) * MM_PER_UNIT).astype(np.float32)
        self._rate_hz = rate_hz
        self._triggers = 0
        self._bad_run = 0
        self.ended: str | None = None

    def _decode(self, data: bytes) -> tuple[list[Profiles], int, int]:
        size = self._layout.record_bytes
        batches: list[Profiles] = []
        used = messages = 0
        while not self.ended:
            end = used
            while len(data) - end >= size and not data.startswith(NOTICE, end):
                end += size
            if end > used:
                batches += self._profiles(np.frombuffer(data, np.uint8, end - used, used).reshape(-1, size))
                messages += (end - used) // size
                used = end
            if len(data) - used < 8 or not data.startswith(NOTICE, used):
                break
            bits = int.from_bytes(data[used + 4 : used + 8], "little")
            if bits & 0xFFFF:
                self.ended = _NOTICE_WORDS.get(bits & 0xFFFF, f"notice {bits:#x}")
            self.health.unknown += bits >> 17 != 0
            used += 8
            messages += 1
        return batches, len(data) if self.ended else used, messages

    def _profiles(self, records: Array) -> list[Profiles]:
        good = checksums(records) == records.view("<u4")[:, -1]
        self.health.corrupt += int((~good).sum())
        self._bad_run = int(good[::-1].argmax()) if good.any() else self._bad_run + len(good)
        if self._bad_run > _MAX_BAD_RUN:
            # Records have no marker, so there is no safe way back to their boundaries.
            raise LinkError(f"{self._bad_run} profiles in a row have a bad checksum")
        if not good.any():
            return []
        if not good.all():
            records = records[good]
        even, odd = point_pairs(records, self._layout.points)
        counts = np.empty((len(records), 2 * even.shape[1]), np.int32)
        counts[:, 0::2], counts[:, 1::2] = even << 12, odd
        counts >>= 12
        counts = counts[:, : self._layout.points]
        z_mm = scaled(counts.astype(np.float32), self._layout.z_unit * MM_PER_UNIT, 0, counts < LOWEST_VALID)
        frame, encoder = records.view("<u4")[:, 1].astype(np.int64), records.view("<i4")[:, 2].astype(np.int64)
        triggers = self._triggers + wrapped(frame - self._triggers % COUNTER_SPAN)
        self._triggers = int(triggers[-1])
        return [Profiles(self._x_mm, z_mm, frame, encoder, triggers / self._rate_hz if self._rate_hz else None)]


class Keyence(TcpScanner):
    options = ("rate_hz",)
    default_port = 24691
    data_port_step = 1
    uncounted_bytes = 4
    stop_request = request(STOP)
    stop_s = REPLY_S

    _decoder: KeyenceDecoder

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._rate_hz = address.number("rate_hz", 0.0)

    def start(self) -> None:
        self._connect_control()
        self._connect_data()
        from_next_profile = struct.pack("<I", 2)
        prepared = _results(self._ask(request(PREPARE, from_next_profile)), PREPARE)
        if len(prepared) < PREPARED.size:
            raise LinkError("the controller's description of its profiles is too short")
        token, *layout = PREPARED.unpack_from(prepared)
        self._decoder = KeyenceDecoder(self.health, Layout(*layout), self._rate_hz)
        self._needs_stop = True
        _results(self._ask(request(START, struct.pack("<II", PREPARE, token))), START)

    def read(self) -> list[Profiles]:
        if self._decoder.ended:
            raise ConnectionError(f"the controller ended the stream: {self._decoder.ended}")
        return super().read()

    def _check_stop(self, reply: bytes) -> None:
        if reply[17:18] != bytes([NO_STREAM_SOCKET]):  # which ends a stream too
            _results(reply, STOP)


def _results(reply: bytes, command: int) -> bytes:
    if len(reply) < 18 or reply[16] != command:
        raise LinkError(f"the reply to command {command:#04x} is not one")
    if result := reply[17]:
        raise LinkError(f"the controller refused command {command:#04x}: {_RESULT_WORDS.get(result, hex(result))}")
    return reply[28:]
