"""An emulator on a thread, at a free loopback address."""

import socket
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from gluepath_drivers.address import Address
from gluepath_drivers.emulators import emulator_for
from gluepath_drivers.emulators.conveyor import Conveyor

SCHEMES = (
    "gocator",
    "keyence",
    "riftek",
    pytest.param("serial", marks=pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")),
)


def free_port():
    """One whose data ports are free too."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as first:
            port = first.getsockname()[1]
            try:
                for step in (1, 6):
                    socket.create_server(("127.0.0.1", port + step)).close()
            except (OSError, OverflowError):
                continue
            return port


def url_for(scheme, folder, options=""):
    """Of a scanner whose belt waits until it is started."""
    if scheme == "serial":
        return f"serial://{folder}/tty?mm_per_count=0.01&{options}"
    control = f"control=127.0.0.1:{free_port()}&" if scheme == "riftek" else ""
    return f"{scheme}://127.0.0.1:{free_port()}?{control}{options}"


@contextmanager
def emulated(url, lap, speed_mm_s, faults=(), mm_per_tick=0.01):
    address, stop = Address.parse(url), threading.Event()
    with emulator_for(address)(address, Conveyor(lap, speed_mm_s, mm_per_tick, faults)) as emulator:
        thread = threading.Thread(target=emulator.serve, args=(stop,))
        thread.start()
        try:
            yield emulator
        finally:
            stop.set()
            thread.join()


def eventually(condition, timeout_s=30):
    deadline = time.monotonic() + timeout_s
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()
