"""What the scanners with a command port and a data port share."""

import socket
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack
from typing import ClassVar

from gluepath_drivers.address import Address
from gluepath_drivers.errors import LinkError, SetupError
from gluepath_drivers.health import Health
from gluepath_drivers.profiles import Profiles
from gluepath_drivers.scanner import GATHER_S, POLL_S, Scanner

REPLY_S = 3.0
MAX_REPLY_BYTES = 65_536


class Decoder(ABC):
    """Turns a byte stream, cut anywhere, into profiles. Raises LinkError if it loses the message boundaries."""

    def __init__(self, health: Health) -> None:
        self.health = health
        self._rest = b""

    def feed(self, data: bytes | memoryview) -> list[Profiles]:
        pending = self._rest + data
        batches, used, messages = self._decode(pending)
        self._rest = pending[used:]
        self.health.split += bool(self._rest)
        self.health.joined += messages > 1
        return batches

    @abstractmethod
    def _decode(self, data: bytes) -> tuple[list[Profiles], int, int]:
        """The profiles in the whole messages at the start of `data`, and how many bytes and messages those are."""


class TcpScanner(Scanner):
    """Commands and replies start with a 32-bit length."""

    default_port: ClassVar[int]
    data_port_step: ClassVar[int]
    uncounted_bytes: ClassVar[int]  # how much of a message its length field leaves out
    stop_request: ClassVar[bytes]
    stop_s: ClassVar[float]

    _control: socket.socket
    _data: socket.socket
    _decoder: Decoder

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._endpoints = self.endpoints(address)
        self._sockets = ExitStack()
        self._buffer = memoryview(bytearray(1 << 21))
        self._needs_stop = False
        self._replies_due = 0

    @classmethod
    def endpoints(cls, address: Address) -> tuple[tuple[str, int], tuple[str, int]]:
        """Where commands go, and where profiles come from."""
        host, port = address.endpoint(cls.default_port)
        if port + cls.data_port_step > 65_535:
            raise SetupError(f"{address.url}: the data port, {port + cls.data_port_step}, is out of range")
        return (host, port), (host, port + cls.data_port_step)

    def read(self) -> list[Profiles]:
        time.sleep(GATHER_S)
        try:
            size = self._data.recv_into(self._buffer)
        except TimeoutError:
            return []
        if not size:
            raise ConnectionError("the scanner closed the link")
        return self._decoder.feed(self._buffer[:size])

    def stop(self) -> None:
        with self._sockets:
            if self._needs_stop:
                self._send(self.stop_request)
                # Closed before the wait, since a scanner that is held up sending profiles might not answer.
                self._data.close()
                self._check_stop(self._reply(self.stop_s))

    @abstractmethod
    def _check_stop(self, reply: bytes) -> None:
        """Raise LinkError unless the reply says that the scanner has stopped."""

    def _connect_control(self) -> None:
        self._control = self._sockets.enter_context(socket.create_connection(self._endpoints[0], REPLY_S))

    def _connect_data(self) -> None:
        self._data = self._sockets.enter_context(socket.create_connection(self._endpoints[1], REPLY_S))
        self._data.settimeout(POLL_S)

    def _ask(self, request: bytes, timeout_s: float | None = None) -> bytes:
        self._send(request)
        return self._reply(timeout_s or REPLY_S)

    def _send(self, request: bytes) -> None:
        self._control.sendall(request)
        self._replies_due += 1

    def _reply(self, timeout_s: float) -> bytes:
        """The reply to the last request. An interrupt may have left an earlier one unread."""
        deadline = time.monotonic() + timeout_s
        reply = b""
        while self._replies_due:
            reply = self._receive(4, deadline)
            size = int.from_bytes(reply, "little") + self.uncounted_bytes
            if not 4 < size <= MAX_REPLY_BYTES:
                self.health.bad_lengths += 1
                raise LinkError(f"a reply claims to be {size} bytes long; is this the scanner's command port?")
            reply += self._receive(size - 4, deadline)
            self._replies_due -= 1
        return reply

    def _receive(self, size: int, deadline: float) -> bytes:
        data = b""
        while len(data) < size:
            self._control.settimeout(max(deadline - time.monotonic(), 1e-6))
            try:
                piece = self._control.recv(size - len(data))
            except TimeoutError:
                raise LinkError("the scanner did not answer a command") from None
            if not piece:
                raise ConnectionError("the scanner closed the link")
            data += piece
        return data
