"""LMI Gocator, firmware 4 to 6, through the Gocator protocol."""

import struct
from itertools import groupby
from typing import NamedTuple

import numpy as np

from gluepath_drivers.errors import LinkError
from gluepath_drivers.health import Health
from gluepath_drivers.profiles import MAX_POINTS, Array, Profiles, scaled
from gluepath_drivers.tcp import Decoder, TcpScanner

VERSION, STATES, START, STOP = 0x4511, 0x4525, 0x100D, 0x1001
PROTOCOL_MAJOR = 101
SUCCESS, WRONG_STATE, UNKNOWN_COMMAND = 1, -1000, -998
_STATUS_WORDS = {0: "failed", WRONG_STATE: "wrong state", UNKNOWN_COMMAND: "unknown command", -997: "bad parameter"}

STAMP, POINT_CLOUD, UNIFORM, INTENSITY = 1, 5, 6, 7
LAST_IN_GROUP = 0x8000
INVALID = -32768
CLOCK_HZ = 1.024e6
MAX_MESSAGE_BYTES = 1 << 24
_TOOL_OUTPUT = 8

HEAD = struct.Struct("<IH")  # size, then a command or a message type
REPLY = struct.Struct("<IHi")
STAMPS = struct.Struct("<IHBx")  # count, stride, source
STAMP_FIELDS = struct.Struct("<qQq")  # frame, time, encoder
ATTRIBUTES = struct.Struct("<HIIIIiiB")  # their size, arrays, points, x and z scale, x and z offset, source


class _Layout(NamedTuple):
    kind: int
    points: int
    x_scale_nm: int
    z_scale_nm: int
    x_offset_um: int
    z_offset_um: int


class _Group(NamedTuple):
    layout: _Layout
    stamps: list[tuple[int, int, int]]
    counts: Array


class GocatorDecoder(Decoder):
    """Takes the first profile of the top sensor from each group of messages."""

    def __init__(self, health: Health) -> None:
        super().__init__(health)
        self._stamps: list[tuple[int, int, int]] | None = None
        self._profile: tuple[_Layout, Array] | None = None

    def _decode(self, data: bytes) -> tuple[list[Profiles], int, int]:
        groups: list[_Group] = []
        used = messages = 0
        while len(data) - used >= HEAD.size:
            size, control = HEAD.unpack_from(data, used)
            if not HEAD.size <= size <= MAX_MESSAGE_BYTES:
                self.health.bad_lengths += 1
                raise LinkError(f"a message claims to be {size} bytes long")
            if size > len(data) - used:
                break
            try:
                self._take(control & ~LAST_IN_GROUP, memoryview(data)[used + HEAD.size : used + size])
            except (struct.error, ValueError):
                self.health.corrupt += 1
                self._stamps = self._profile = None
            if control & LAST_IN_GROUP:
                groups += self._end_group()
            used += size
            messages += 1
        alike = groupby(groups, lambda group: group.layout)
        return [_profiles(layout, list(same)) for layout, same in alike], used, messages

    def _take(self, kind: int, body: memoryview) -> None:
        if kind == STAMP:
            count, stride, source = STAMPS.unpack_from(body)
            if stride < STAMP_FIELDS.size or not 0 < count * stride <= len(body) - STAMPS.size:
                raise ValueError
            if source == 0:
                if self._stamps:  # The last group never ended, and its profile must not get this stamp.
                    self.health.corrupt += 1
                    self._profile = None
                self._stamps = [STAMP_FIELDS.unpack_from(body, STAMPS.size + k * stride) for k in range(count)]
        elif kind in (UNIFORM, POINT_CLOUD):
            size, arrays, points, *scales, source = ATTRIBUTES.unpack_from(body)
            if size < 32 or not arrays or not 0 < points <= MAX_POINTS or 0 in scales[:2]:
                raise ValueError
            values = points * (2 if kind == POINT_CLOUD else 1)
            counts = np.frombuffer(body, "<i2", arrays * values, 2 + size).reshape(arrays, values)
            from_tool = size >= 40 and struct.unpack_from("<i", body, 34)[0] == _TOOL_OUTPUT
            if source == 0 and not from_tool and not self._profile:
                self._profile = _Layout(kind, points, *scales), counts
        elif kind != INTENSITY:
            self.health.unknown += 1

    def _end_group(self) -> list[_Group]:
        stamps, profile = self._stamps, self._profile
        self._stamps = self._profile = None
        if not profile:
            return []
        if not stamps or len(stamps) != len(profile[1]):
            self.health.corrupt += 1
            return []
        return [_Group(profile[0], stamps, profile[1])]


def _profiles(layout: _Layout, groups: list[_Group]) -> Profiles:
    frames, ticks, encoder = zip(*(stamp for group in groups for stamp in group.stamps), strict=True)
    counts = np.concatenate([group.counts for group in groups])
    if layout.kind == UNIFORM:
        x_mm = (layout.x_offset_um / 1e3 + np.arange(layout.points) * layout.x_scale_nm / 1e6).astype(np.float32)
        invalid = counts == INVALID
    else:
        x_counts, counts = counts[:, 0::2], counts[:, 1::2]
        invalid = (counts == INVALID) | (x_counts == INVALID)
        x_mm = scaled(x_counts, layout.x_scale_nm / 1e6, layout.x_offset_um / 1e3, invalid)
    z_mm = scaled(counts, layout.z_scale_nm / 1e6, layout.z_offset_um / 1e3, invalid)
    return Profiles(
        x_mm, z_mm, np.array(frames, np.int64), np.array(encoder, np.int64), np.array(ticks, float) / CLOCK_HZ
    )


class Gocator(TcpScanner):
    default_port = 3190
    data_port_step = 6
    uncounted_bytes = 0
    stop_request = HEAD.pack(HEAD.size, STOP)
    stop_s = 15.0

    def start(self) -> None:
        self._decoder = GocatorDecoder(self.health)
        self._connect_control()
        major, _ = self._command(VERSION, "<BB")
        if major != PROTOCOL_MAJOR:
            raise LinkError(f"the scanner speaks protocol {major}, not {PROTOCOL_MAJOR} (firmware 4 to 6)")
        _, state = self._command(STATES, "<Ii")
        if state < 0:
            raise LinkError("the scanner reports a conflict; open its web page")
        self._connect_data()
        self._needs_stop = True
        if state == 0:
            self._command(START, "", self.stop_s)

    def _command(self, command: int, results: str, timeout_s: float | None = None) -> tuple[int, ...]:
        return _results(self._ask(HEAD.pack(HEAD.size, command), timeout_s), command, results)

    def _check_stop(self, reply: bytes) -> None:
        _results(reply, STOP, "")


def _results(reply: bytes, command: int, results: str) -> tuple[int, ...]:
    try:
        _, answered, status = REPLY.unpack_from(reply)
        if answered != command:
            raise LinkError(f"the scanner answered command {command:#06x} as if it were {answered:#06x}")
        if status != SUCCESS:
            raise LinkError(f"the scanner refused command {command:#06x}: {_STATUS_WORDS.get(status, status)}")
        return struct.unpack_from(results, reply, REPLY.size)
    except struct.error:
        raise LinkError(f"the reply to command {command:#06x} is too short") from None
