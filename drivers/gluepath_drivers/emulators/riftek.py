"""Acts as an RF627. With the option `control`, as a Smart model that waits to be switched on."""

import json
import math
import select
import socket
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import numpy as np

from gluepath_drivers import riftek as wire
from gluepath_drivers.address import Address
from gluepath_drivers.emulators.conveyor import Conveyor, Shots
from gluepath_drivers.emulators.emulator import TICK_S, PushingEmulator, counts, extent_mm, on_this_machine
from gluepath_drivers.errors import SetupError
from gluepath_drivers.profiles import COUNTER_SPAN

_DIVISOR = 16_384
_SERIAL = 180_000


class RiftekEmulator(PushingEmulator):
    max_points = 1296
    impossible_faults = ("split", "join", "drop")

    def __init__(self, address: Address, conveyor: Conveyor) -> None:
        super().__init__(address, conveyor)
        x_mm, z_mm = conveyor.lap.x_mm, conveyor.lap.z_mm
        # A few stray points below zero are out of range, as on the real scanner. A belt there needs moving.
        if (lowest_mm := np.nanquantile(z_mm[::4, ::4], 0.005)) < 0.5:
            lift_mm = 10 * math.ceil(1 - lowest_mm / 10)
            self.notes.append(f"an RF627 cannot send z <= 0, so every z is sent {lift_mm} mm higher")
            z_mm = z_mm + np.float32(lift_mm)
        x_range_mm, z_range_mm = math.ceil(extent_mm(x_mm) / 1.99), math.ceil(extent_mm(z_mm) / 3.99)
        if max(x_range_mm, z_range_mm) > 2000:
            raise SetupError("the scan lies too far from the origin for an RF627")
        kind, points = (wire.TABLE_648, 648) if len(x_mm) <= 648 else (wire.TABLE_1296, 1296)
        z_counts = counts(z_mm, z_range_mm / _DIVISOR, 0).clip(min=0)
        x_counts = np.where(z_counts, counts(x_mm, x_range_mm / _DIVISOR, 0), 0)
        self._points = np.zeros((len(z_mm), points, 2), "<u2")
        self._points[:, : len(x_mm)] = np.dstack([x_counts, z_counts])
        serial = int(address.number("serial", _SERIAL))
        identity = kind, 0, wire.DEVICE, serial, 0, 1, 0, 48, wire.HEADER.size
        scale = z_range_mm, x_range_mm, _DIVISOR.to_bytes(4, "little")
        self._header = wire.Header(*identity, 0, 0, *scale, 100_000, 42, 0, 0, 4 * points, 4)
        self._encoder_span = int(address.number("encoder_max", COUNTER_SPAN - 1)) + 1
        self._web: HTTPServer | None = None

    def _open(self) -> None:
        self._target = on_this_machine(self.address.endpoint(wire.DEFAULT_PORT))
        self._socket = self._resources.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        self._socket.bind(("127.0.0.1", 0))
        if "control" in self.address.options:
            control = on_this_machine(self.address.endpoint(80, "control"))
            self._web = self._resources.enter_context(HTTPServer(control, self._settings_page()))
        else:
            self._start()

    def _step(self) -> None:
        if not self._web:
            time.sleep(TICK_S)
        elif select.select([self._web], [], [], TICK_S)[0]:
            self._web.handle_request()
        for datagram, _ in self._due() if self.running else ():
            with suppress(ConnectionError):  # Windows reports it when nobody listens.
                self._socket.sendto(datagram, self._target)

    def _encode(self, shots: Shots) -> list[bytes]:
        datagrams = []
        for row, frame, time_s, ticks in zip(shots.rows, shots.frame, shots.time_s, shots.encoder, strict=True):
            packet, encoder = frame % COUNTER_SPAN, ticks % self._encoder_span
            header = self._header._replace(
                time_ns=round(time_s * 1e9), packet=packet, measurement=packet, encoder=encoder
            )
            datagrams.append(wire.HEADER.pack(*header) + self._points[row].tobytes())
        return datagrams

    def _damage(self, message: bytes, fault: str) -> list[bytes]:
        if fault == "unknown":
            return [b"\x7e" + message[1:], message]
        # The checksum is UDP's own, so the damage is to the divisor.
        return [
            message[:61] + b"\xfc\xff" + message[63:] if fault == "length" else message[:32] + bytes(4) + message[36:]
        ]

    def _settings_page(self) -> type[BaseHTTPRequestHandler]:
        emulator, switches = self, dict.fromkeys(wire.SWITCHES, "0")

        class SettingsPage(BaseHTTPRequestHandler):
            timeout = 1

            def do_PUT(self) -> None:
                url = urlsplit(self.path)
                if url.path != wire.SETTINGS_PATH:
                    self.send_error(404)
                    return
                changes = {name: value for name, value in parse_qsl(url.query) if name in switches}
                switches.update(changes)
                if set(switches.values()) != {"1"}:
                    emulator.running = False
                elif not emulator.running:
                    emulator._start()
                self.send_response_only(200)
                self.end_headers()
                self.wfile.write(json.dumps(dict.fromkeys(changes, "RF_OK")).encode())

        return SettingsPage
