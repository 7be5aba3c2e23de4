"""Who may reach a server: loopback unless clients are listed, no web page of another origin, no endless request."""

import asyncio
import socket
import time
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from gluepath.errors import UsageError

STALL_S = 30.0
MAX_CONNECTIONS = 200
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    """This machine is always let in. `clients` are further addresses or networks; `host_names` are its DNS names."""

    clients: tuple[str, ...] = ()
    host_names: tuple[str, ...] = ()
    max_body_bytes: int = 256_000_000

    def __post_init__(self) -> None:
        for client in self.clients:
            try:
                ip_network(client)
            except ValueError as error:
                raise UsageError(f"the allowed client {client!r} is not like 192.168.0.7 or 192.168.0.0/24") from error

    def admits(self, client: str) -> bool:
        address = ip_address(client)
        return address.is_loopback or any(address in ip_network(allowed) for allowed in self.clients)

    def answers_to(self, host_header: str) -> bool:
        """Whoever owns a name can point it at this machine, so a name must be listed. A bare address need not."""
        with suppress(ValueError):
            name = urlsplit(f"//{host_header}").hostname or ""
            return name in ("localhost", *map(str.lower, self.host_names)) or bool(ip_address(name))
        return False


def listen(
    address: str, access: Access, where_to_list: str = "service.allowed_clients in the cell file"
) -> socket.socket:
    """Opens HOST:PORT, or a bare PORT on loopback. Raises UsageError."""
    try:
        parts = urlsplit(f"//{address}" if ":" in address else f"//:{address}")
        host = ip_address("127.0.0.1" if parts.hostname in (None, "localhost") else str(parts.hostname))
        if parts.port is None or parts.path:
            raise ValueError
    except ValueError as error:
        raise UsageError(
            f"cannot listen on {address!r}: give a port, or an IP address and port, as in 127.0.0.1:8750"
        ) from error
    if not host.is_loopback and not access.clients:
        raise UsageError(f"other machines could reach {address}: list those that may connect as {where_to_list}")
    try:
        return socket.create_server(
            (str(host), parts.port), family=socket.AF_INET6 if host.version == 6 else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(f"cannot listen on {address}: {str(error.strerror).partition(' (')[0]}") from error


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def http_server(app: ASGIApp, access: Access) -> uvicorn.Server:
    """Start it with `.run([listen(address, access)])`. Scripts and styles of its pages must be files, not inline."""
    config = uvicorn.Config(
        _Guard(app, access),
        proxy_headers=False,  # or a client could claim any address
        http=_Connection,
        ws="none",
        lifespan="off",
        log_level="warning",
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)


class _Connection(H11Protocol):
    """Connections that never finish a request would in time use up the process's files, so the oldest give way."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._opened_at = time.monotonic()
        super().connection_made(transport)
        others = [other for other in self.connections if isinstance(other, _Connection) and other.is_open]
        if len(others) > MAX_CONNECTIONS:
            min(others, key=lambda other: (other.is_working, other._opened_at)).transport.abort()

    @property
    def is_open(self) -> bool:
        return not self.transport.is_closing()

    @property
    def is_working(self) -> bool:
        return bool(self.cycle and not self.cycle.response_complete)


@dataclass(frozen=True)
class _Guard:
    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_capped() -> Message:
            nonlocal received
            try:
                message = await asyncio.wait_for(receive(), STALL_S)
            except TimeoutError:
                raise HTTPException(408, f"the request stalled for {STALL_S:g} s") from None
            received += len(message.get("body", b""))
            self._check_size(received)
            return message

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            self._check(scope)
        except HTTPException as refusal:
            await JSONResponse({"detail": refusal.detail}, refusal.status_code)(scope, receive, send_marked)
        else:
            await self.app(scope, receive_capped, send_marked)

    def _check(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not scope["client"] or not self.access.admits(scope["client"][0]):
            raise HTTPException(403, "this machine is not among the allowed clients")
        if not self.access.answers_to(host):
            raise HTTPException(403, "the server does not answer to this host name; use its IP address")
        foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        follows_link = (scope["method"], scope["path"], headers.get("sec-fetch-dest")) == ("GET", "/", "document")
        if headers.get("origin", f"http://{host}") != f"http://{host}" or (foreign and not follows_link):
            raise HTTPException(403, "web pages of other origins may not use this server")
        self._check_size(int(headers.get("content-length", 0)))

    def _check_size(self, size: int) -> None:
        if size > self.access.max_body_bytes:
            raise HTTPException(413, f"a request may hold at most {self.access.max_body_bytes / 1e6:g} MB")
