"""What the fronts for PLCs and robots share: who may connect, and that no client holds up another."""

import asyncio
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeAlias

from gluepath.serve.listening import STALL_S, Access

MAX_CLIENTS = 64

# Reads one request and returns its reply, or None to hang up.
Exchange: TypeAlias = Callable[[asyncio.StreamReader], Awaitable[bytes | None]]


class TcpFront:
    def __init__(self, exchange: Exchange, access: Access, heard: Callable[[], None]) -> None:
        self._exchange, self._access, self._heard = exchange, access, heard
        self._clients: dict[asyncio.StreamWriter, float] = {}  # and when each last asked something; 0 if never

    async def start(self, listener: socket.socket) -> None:
        self._server = await asyncio.start_server(self._talk, sock=listener)

    def stop(self) -> None:
        self._server.close()
        for writer in self._clients:
            writer.transport.abort()

    async def _talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        peer = writer.get_extra_info("peername")
        if not peer or not self._access.admits(peer[0]):
            writer.transport.abort()
            return
        # A controller that is switched off never closes its connection, and must not lock its next life out.
        if len(self._clients) >= MAX_CLIENTS:
            idlest = min(self._clients, key=self._clients.__getitem__)
            del self._clients[idlest]
            idlest.transport.abort()
        self._clients[writer] = 0
        try:
            with suppress(OSError, EOFError, asyncio.CancelledError):
                writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while (reply := await self._exchange(reader)) and writer in self._clients:
                    self._clients[writer] = time.monotonic()
                    self._heard()
                    writer.write(reply)
                    async with asyncio.timeout(STALL_S):
                        await writer.drain()
                    await asyncio.sleep(0)  # or a client that sends without pause would keep the loop to itself
        finally:
            self._clients.pop(writer, None)
            if writer.transport.get_write_buffer_size():
                writer.transport.abort()
            writer.close()
