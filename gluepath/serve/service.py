"""Puts the service together from a cell file, and runs it until it is told to stop."""

import asyncio
import logging
import os
import socket
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from gluepath.cell.config import Cell
from gluepath.errors import UsageError
from gluepath.planner import Planner, usable_cores
from gluepath.serve.api import make_app
from gluepath.serve.core import Core
from gluepath.serve.jobs import Jobs
from gluepath.serve.line import LineProtocol
from gluepath.serve.listening import Access, address_of, http_server, listen
from gluepath.serve.modbus import ModbusProtocol
from gluepath.serve.settings import ServiceSettings
from gluepath.serve.tcp import TcpFront

logger = logging.getLogger(__name__)


def serve(cell: Cell | None, planner: Planner, scanner: str | None, http: str | None, data: Path | None) -> None:
    """`scanner`, `http` and `data` override the cell file. Ends with KeyboardInterrupt."""
    settings = cell.service if cell else ServiceSettings()
    access = Access(settings.allowed_clients, settings.host_names, int(settings.max_upload_mb * 1e6))
    scanner, http = scanner or settings.scanner, http or settings.http
    fronts = {name: address for name, address in (("modbus", settings.modbus), ("line", settings.line)) if address}
    no_handover = _why_no_handover(cell, scanner)
    if no_handover and fronts:
        raise UsageError(f"the cell file asks for service.{next(iter(fronts))}, but {no_handover}")
    # A trial with made-up or recorded soles must not reach the robot of a real cell.
    if not no_handover and scanner != settings.scanner and str(scanner).lower().startswith(("sim:", "replay:")):
        no_handover, fronts = f"{scanner} is not a real scanner, and the cell file does not name it", {}

    with ExitStack() as running:
        listeners = {name: running.enter_context(listen(at, access)) for name, at in {"http": http, **fronts}.items()}
        if not data:
            named = cell and settings.data and cell.folder / Path(settings.data).expanduser()
            data = named or _state_folder() / f"port-{listeners['http'].getsockname()[1]}"
        jobs = Jobs(planner, data, settings.scan_budget_mb * 1e6)
        core = running.enter_context(closing(Core(jobs, cell, settings, scanner, no_handover)))
        asyncio.run(_run(core, listeners, access))


def _why_no_handover(cell: Cell | None, scanner: str | None) -> str | None:
    if not cell:
        return "there is no cell file"
    if not (cell.calibration and cell.handover):
        return "the cell has no calibration"
    if not scanner:
        return "there is no scanner; set service.scanner"
    if cell.handover.kind == "fixed":
        return "handover kind fixed cannot place a sole from a belt; use indexed or tracked"
    if not cell.scanner.mm_per_tick:
        return "only an encoder tells where a sole is; set scanner.mm_per_tick"
    return None if cell.service.work_window_mm else "service.work_window_mm is not set"


def _state_folder() -> Path:
    base = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_STATE_HOME")
    return (Path(base) if base else Path.home() / ".local" / "state") / "gluepath"


async def _run(core: Core, listeners: dict[str, socket.socket], access: Access) -> None:
    def heard(front: str) -> None:
        core.heard_at[front] = time.monotonic()

    server = http_server(make_app(core, min(usable_cores(), 4)), access)
    with ExitStack() as fronts:
        for name, protocol in (("modbus", ModbusProtocol(core)), ("line", LineProtocol(core))):
            if name in listeners:
                core.heard_at[name] = None
                front = TcpFront(protocol.exchange, access, partial(heard, name))
                await front.start(listeners[name])
                fronts.callback(front.stop)
                logger.info("%s protocol on %s", name, address_of(listeners[name]))
        if core.no_handover:
            logger.info("no robot is given paths: %s", core.no_handover)
        logger.info("job log in %s", core.jobs.log.path)
        logger.info("operator's page on http://%s", address_of(listeners["http"]))
        if core.belt:
            core.belt.start()
        await server.serve([listeners["http"]])
