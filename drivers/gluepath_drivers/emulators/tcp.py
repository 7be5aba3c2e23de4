"""The server side of the scanners with a command port and a data port."""

import select
import socket
import time
from abc import abstractmethod
from typing import ClassVar

from gluepath_drivers.emulators.emulator import TICK_S, PushingEmulator, on_this_machine
from gluepath_drivers.tcp import MAX_REPLY_BYTES, TcpScanner


class TcpEmulator(PushingEmulator):
    driver: ClassVar[type[TcpScanner]]
    _unsent: list[bytes]

    @abstractmethod
    def _answer(self, request: bytes) -> bytes: ...

    def _start(self) -> None:
        super()._start()
        self._unsent = []

    def _open(self) -> None:
        self._control_port, self._data_port = (
            self._resources.enter_context(socket.create_server(on_this_machine(endpoint)))
            for endpoint in self.driver.endpoints(self.address)
        )
        self._requests: dict[socket.socket, bytes] = {}
        self._readers: list[socket.socket] = []
        self._unsent = []
        self._resources.callback(self._drop_all)

    def _step(self) -> None:
        # In this order, a client's data connection is known before the command that relies on it.
        ports = [self._data_port, self._control_port]
        for ready in select.select([*ports, *self._readers, *self._requests], [], [], TICK_S)[0]:
            if ready in ports:
                self._accept(ready)
            else:
                self._listen(ready)
        if self.running:
            self._push()

    def _accept(self, port: socket.socket) -> None:
        client, _ = port.accept()
        client.settimeout(10)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if port is self._data_port:
            self._readers.append(client)
        else:
            self._requests[client] = b""

    def _listen(self, client: socket.socket) -> None:
        try:
            received = client.recv(4096)
            if not received or client not in self._requests:
                raise ConnectionError
            pending = self._requests[client] + received
            while len(pending) >= 4:
                size = int.from_bytes(pending[:4], "little") + self.driver.uncounted_bytes
                if not len(self.driver.stop_request) <= size <= MAX_REPLY_BYTES:
                    raise ConnectionError
                if len(pending) < size:
                    break
                client.sendall(self._answer(pending[:size]))
                pending = pending[size:]
            self._requests[client] = pending
        except OSError:
            self._drop(client)

    def _push(self) -> None:
        for message, fault in self._due():
            if fault == "drop":
                self._flush()
                self._drop_all()
                self.running = False
                return
            if fault == "split":
                for piece in (message[:3], message[3 : len(message) // 2]):
                    self._unsent.append(piece)
                    self._flush()
                    time.sleep(5 * TICK_S)
                message = message[len(message) // 2 :]
            self._unsent.append(message)
        if len(self._unsent) >= 8 or "join" not in self.conveyor.faults:
            self._flush()

    def _flush(self) -> None:
        data, self._unsent = b"".join(self._unsent), []
        for reader in list(self._readers) if data else []:
            try:
                reader.sendall(data)
            except OSError:
                self._drop(reader)

    def _drop(self, client: socket.socket) -> None:
        client.close()
        self._requests.pop(client, None)
        if client in self._readers:
            self._readers.remove(client)

    def _drop_all(self) -> None:
        for client in [*self._readers, *self._requests]:
            self._drop(client)
