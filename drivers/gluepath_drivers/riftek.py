"""RIFTEK RF627, which pushes one UDP datagram per profile."""

import json
import select
import socket
import struct
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from itertools import groupby
from typing import NamedTuple

import numpy as np

from gluepath_drivers.address import Address
from gluepath_drivers.errors import LinkError
from gluepath_drivers.health import Health
from gluepath_drivers.profiles import COUNTER_SPAN, Profiles, scaled
from gluepath_drivers.scanner import GATHER_S, POLL_S, Scanner

DEFAULT_PORT = 50001
DEVICE = 627
TABLE_648, TABLE_1296, POLYNOMIAL = 0x11, 0x13, 0x20
_UNCALIBRATED = (0x10, 0x12)
SETTINGS_PATH = "/api/v1/config/params/values"
SWITCHES = ("user_laser_enabled", "user_streams_udpEnabled")
HEADER = struct.Struct("<BBHIQBBBBIIHH4s12xIIIBHB")


class Header(NamedTuple):
    kind: int
    flags: int
    device: int
    serial: int
    time_ns: int
    major: int
    minor: int
    exposure_offset: int
    points_offset: int
    packet: int
    measurement: int
    z_range_mm: int
    x_range_mm: int
    scale: bytes
    exposure_ns: int
    laser: int
    encoder: int
    direction: int
    point_bytes: int
    bytes_per_point: int

    @property
    def mm_per_count(self) -> tuple[float, float]:
        """For x, then for z; zero if the header gives none."""
        if self.kind == POLYNOMIAL:
            return 2 * struct.unpack("<f", self.scale)
        divisor = int.from_bytes(self.scale if self.minor >= 3 else self.scale[:2], "little") or np.inf
        return self.x_range_mm / divisor, self.z_range_mm / divisor


class RiftekDecoder:
    """Listens to the scanner with this serial number or, if none is given, to the first one heard."""

    def __init__(self, health: Health, serial: int | None = None, encoder_span: int = COUNTER_SPAN) -> None:
        self._health = health
        self._serial, self._chosen = serial, serial is not None
        self._encoder_span = encoder_span
        self._strangers = 0

    def decode(self, datagrams: Iterable[bytes]) -> list[Profiles]:
        parsed = [profile for datagram in datagrams if (profile := self._parse(datagram))]
        alike = groupby(parsed, lambda profile: (len(profile[1]), profile[0].mm_per_count))
        return [self._profiles(*zip(*same, strict=True)) for _, same in alike]

    def _parse(self, datagram: bytes) -> tuple[Header, bytes] | None:
        header = Header(*HEADER.unpack_from(datagram)) if len(datagram) >= HEADER.size else None
        if header and header.device == DEVICE and header.kind in _UNCALIBRATED and self._is_ours(header):
            raise LinkError("the scanner sends uncalibrated profiles; set its stream format to profile")
        known = header and (header.device, header.major) == (DEVICE, 1)
        if not (header and known and header.kind in (TABLE_648, TABLE_1296, POLYNOMIAL) and self._is_ours(header)):
            self._health.unknown += 1
            return None
        # The older model leaves the size fields empty.
        size = header.point_bytes or 4 * (1296 if header.kind == TABLE_1296 else 648)
        if size % 4 or header.points_offset < HEADER.size or header.points_offset + size > len(datagram):
            self._health.bad_lengths += 1
            return None
        if header.bytes_per_point not in (0, 4) or not all(0 < mm < 1 for mm in header.mm_per_count):
            self._health.corrupt += 1
            return None
        return header, datagram[header.points_offset : header.points_offset + size]

    def _is_ours(self, header: Header) -> bool:
        if self._serial is None:
            self._serial = header.serial
        self._strangers = max(self._strangers + (4 if header.serial != self._serial else -1), 0)
        if self._strangers > 200 and not self._chosen:
            raise LinkError(f"scanners {self._serial} and {header.serial} both send here; choose one with ?serial=")
        return header.serial == self._serial

    def _profiles(self, headers: tuple[Header, ...], points: tuple[bytes, ...]) -> Profiles:
        counts = np.frombuffer(b"".join(points), "<u2").reshape(len(points), -1)
        x_counts, z_counts = counts.view("<i2")[:, 0::2], counts[:, 1::2]
        (x_scale, z_scale), invalid = headers[0].mm_per_count, z_counts == 0
        return Profiles(
            scaled(x_counts, x_scale, 0, invalid),
            scaled(z_counts, z_scale, 0, invalid),
            np.array([header.packet for header in headers], np.int64),
            np.array([header.encoder for header in headers], np.int64),
            np.array([header.time_ns / 1e9 for header in headers]),
            self._encoder_span,
        )


class Riftek(Scanner):
    """Only listens, unless `control` names the scanner's web server: then it also switches the laser and stream."""

    options = ("serial", "encoder_max", "control")

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._endpoint = address.endpoint(DEFAULT_PORT)
        self._control = address.endpoint(80, "control") if "control" in address.options else None
        serial = int(address.number("serial", 0, least=1)) or None
        encoder_span = int(address.number("encoder_max", COUNTER_SPAN - 1, least=255)) + 1
        self._decoder = RiftekDecoder(self.health, serial, encoder_span)
        self._on_stop = ExitStack()

    def start(self) -> None:
        self._socket = self._on_stop.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        # Linux quietly caps the size; other systems refuse one that is too large.
        for megabytes in (1, 4, 16):
            with suppress(OSError):
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, megabytes << 20)
        self._socket.bind(self._endpoint)
        self._socket.setblocking(False)
        if self._control:
            self._on_stop.callback(_switch, self._control, 0)
            _switch(self._control, 1)

    def read(self) -> list[Profiles]:
        time.sleep(GATHER_S)
        datagrams: list[bytes] = []
        if select.select([self._socket], [], [], POLL_S)[0]:
            with suppress(BlockingIOError):
                while len(datagrams) < 256:
                    datagrams.append(self._socket.recv(65_536))
        return self._decoder.decode(datagrams)

    def stop(self) -> None:
        self._on_stop.close()


def _switch(control: tuple[str, int], on: int) -> None:
    from http.client import HTTPConnection, HTTPException

    try:
        with closing(HTTPConnection(*control, timeout=3)) as connection:
            connection.request("PUT", f"{SETTINGS_PATH}?" + "&".join(f"{name}={on}" for name in SWITCHES))
            reply = json.loads(connection.getresponse().read(4096))
    except (HTTPException, ValueError, RecursionError) as error:
        raise LinkError("the control address does not answer like an RF627 Smart") from error
    if not isinstance(reply, dict) or any(reply.get(name) != "RF_OK" for name in SWITCHES):
        raise LinkError(f"the scanner refused to switch its laser and stream: {reply!r:.100}")
