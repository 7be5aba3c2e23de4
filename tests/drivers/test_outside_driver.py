"""The driver that the manual shows, installed as the manual says."""

import re
import socket
import struct
import tomllib
from pathlib import Path

import numpy as np

from gluepath_drivers.address import Address
from gluepath_drivers.scanner import driver_for
from gluepath_drivers.stream import Stream


def test_the_manual_s_driver_works(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "drivers.md").read_text()
    code, project = (re.search(f"```{kind}\n(.*?)```", page, re.DOTALL)[1] for kind in ("python", "toml"))
    ((group, entries),) = tomllib.loads(project)["project"]["entry-points"].items()
    (tmp_path / "acme_scanner.py").write_text(code)
    (info := tmp_path / "acme_scanner-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme-scanner\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\nacme = {entries['acme']}\n")
    monkeypatch.syspath_prepend(tmp_path)

    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        with socket.socket(type=socket.SOCK_DGRAM) as probe:
            probe.bind(("127.0.0.1", 0))
            host, port = probe.getsockname()
        with Stream(driver_for(Address.parse(f"acme://{host}:{port}"))) as stream:
            sender.sendto(struct.pack("<Ii640h", 7, -3, 0, *[250] * 639), (host, port))
            (profiles,) = stream.read(30)
    assert (profiles.frame[0], profiles.encoder[0]) == (7, -3)
    np.testing.assert_allclose(profiles.z_mm[0, :2], [np.nan, 2.5])
