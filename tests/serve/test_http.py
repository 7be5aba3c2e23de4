"""Uploads, `gluepath run --server`, and who is let in."""

import asyncio
import json
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import numpy as np
import pytest
from drivers.rig import eventually
from serve.rig import CELL, SLOW, served, three_soles, write_cell

from gluepath import Scan, UsageError, result
from gluepath.cli import summary
from gluepath.cli.main import main
from gluepath.scan.formats import cloud_bytes
from gluepath.simulate.mishaps import side_by_side
from gluepath.simulate.scene import true_sole

listening = pytest.importorskip("gluepath.serve.listening")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uploads")
    good, bad, _ = three_soles()
    for name, scan in {"good": good, "bad": bad, "two": side_by_side([true_sole(3), true_sole(4)], 30)}.items():
        (folder / f"{name}.pcd").write_bytes(cloud_bytes(Scan(scan.to_points()), ".pcd"))
    (folder / "short.pcd").write_bytes((folder / "good.pcd").read_bytes()[:5000])
    (folder / "notes.doc").write_text("no scan")
    (folder / "mine.yaml").write_text(SLOW.replace("30", "36"))
    (folder / "wrong.yaml").write_text("passes: [{inset: 5}]")
    np.save(folder / "grid.npy", good.z_mm)
    write_cell(folder, max_upload_mb=20, host_names=["Cell-PC"])
    return folder


@pytest.fixture(scope="module")
def service(folder):
    with served(folder, "-c", folder / "cell.yaml") as service:
        yield service


def run(capsys, *words):
    """The exit status, stdout, stderr and files of one run, without the timings."""
    for old in Path("out").glob("*"):
        old.unlink()
    Path("out").mkdir(exist_ok=True)
    status, printed = main(["run", *words]), capsys.readouterr()
    texts = {"out": printed.out.encode(), "err": printed.err.encode()}
    texts |= {path.name: path.read_bytes() for path in Path("out").iterdir()}
    return status, {name: re.sub(rb'"timings_ms": ?\{.*?\}', b"", text) for name, text in texts.items()}


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("good.pcd --json -o out/GLUE.src -o out/a.csv -o out/a.json -o out/a.png", 0),
        ("good.pcd bad.pcd short.pcd gone.pcd notes.doc --json -o out/{scan}.csv -o out/{scan}.json", 4),
        ("two.pcd -o out/{sole}.csv -o out/all.json", None),
        ("two.pcd -o out/one.csv", None),
        ("good.pcd --recipe slow --json", 0),
        ("good.pcd --recipe mine.yaml --json", 0),
        ("good.pcd --recipe wrong.yaml --json", 2),
        ("good.pcd bad.pcd --recipe slw --json", 2),
        ("good.pcd -o out/a.mod", 2),
        ("good.pcd --z-down", 2),
        ("grid.npy --json", 2),
        ("grid.npy --x-pitch 0.5 --y-pitch 0.5 --json", None),
    ],
)
def test_a_run_through_the_server_equals_a_local_one(service, folder, capsys, monkeypatch, words, status):
    monkeypatch.chdir(folder)
    local = run(capsys, *words.split(), "-c", "cell.yaml")
    assert run(capsys, *words.split(), "-c", "cell.yaml", "--server", service.url) == local
    assert status in (None, local[0])


def test_the_client_imports_nothing_heavy(service, folder):
    code = (
        "import sys; from gluepath.cli.main import main; assert main(sys.argv[1:]) == 3\n"
        "assert not {'numpy', 'cv2', 'onnxruntime', 'yaml', 'pydantic', 'fastapi'} & sys.modules.keys()"
    )
    words = "run", "good.pcd", "short.pcd", "--json", "-o", "{scan}.csv", "--server", service.url
    subprocess.run([sys.executable, "-c", code, *words], cwd=folder, check=True, capture_output=True)
    assert summary.FORMAT == result.FORMAT


def test_without_an_answer_the_status_is_5_and_the_old_path_is_gone(folder, tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as mute, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for server in (mute, closed):
            (old := tmp_path / "path.csv").write_text("the sole before")
            url = f"http://127.0.0.1:{server.getsockname()[1]}"
            assert main(["run", str(folder / "good.pcd"), "--server", url, "--timeout", "0.2", "-o", str(old)]) == 5
            assert not old.exists()
            assert f"no answer from {url}" in capsys.readouterr().err


def test_a_cell_file_that_the_server_does_not_run_on_is_refused(service, folder, tmp_path, capsys):
    words = ["run", str(folder / "good.pcd"), "--server", service.url, "-c"]
    assert main([*words, str(write_cell(tmp_path, CELL.replace("-300", "-310")))]) == 2
    (folder / "slow.yaml").write_text(SLOW.replace("80", "90"))
    assert main([*words, str(folder / "cell.yaml")]) == 2
    (folder / "slow.yaml").write_text(SLOW)
    assert capsys.readouterr().err.count("restart it") == 2


def test_a_retry_starts_no_second_job_and_a_kept_upload_runs_again_alike(service, folder):
    scan = (folder / "good.pcd").read_bytes()
    first, retry = (service.http("POST", "/jobs?name=a.pcd&key=k1&recipe=slow", scan)[1]["job"] for _ in range(2))
    assert first == retry == service.get("/jobs")[0]["job"]
    assert service.http("POST", "/jobs?name=a.pcd&key=k1", (folder / "bad.pcd").read_bytes())[0] == 409
    assert eventually(lambda: service.get(f"/jobs/{first['id']}")["kept"])
    assert service.get(f"/jobs/{first['id']}/scan") == scan
    assert service.http("POST", f"/jobs/{first['id']}/rerun")[1]["same"]
    assert eventually(lambda: not list((service.data / "incoming").iterdir()))


def test_an_upload_is_never_offered_to_a_robot(service):
    assert service.ports.keys() == {"http"}
    assert service.http("POST", "/queue/trigger?request=1")[1]["status_name"] == "NO_HANDOVER"


def test_names_in_a_request_are_not_files_on_the_server(service, folder):
    assert service.http("POST", f"/jobs?name={folder}/good.pcd", b"")[0] == 422
    assert service.http("POST", f"/jobs?name=a.pcd&recipe={folder}/mine.yaml", b"")[0] == 400
    scan = (folder / "good.pcd").read_bytes()
    assert service.http("POST", f"/jobs?name=a.pcd&output={folder}/sent.csv", scan)[1]["files"]
    assert not (folder / "sent.csv").exists()


def test_sizes_are_capped_whether_announced_or_not(service, tmp_path, capsys):
    assert service.http("POST", "/jobs?name=a.pcd", iter([bytes(1_000_000)] * 21))[0] == 413
    (tmp_path / "huge.pcd").write_bytes(bytes(21_000_000))
    assert main(["run", str(tmp_path / "huge.pcd"), "--server", service.url]) == 5
    assert "at most 20 MB" in capsys.readouterr().err
    assert service.http("GET", "/jobs?limit=100000")[0] == service.http("GET", f"/jobs/{10**30}")[0] == 400
    assert eventually(lambda: not list((service.data / "incoming").iterdir()))


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec_Fetch_Site": "same-site"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Host": "cell-pc:8750", "Origin": "http://cell-pc:8750", "Sec_Fetch_Site": "same-origin"}, 200),
        ({"Host": "[::1]:8750"}, 200),
    ],
)
def test_only_the_services_own_page_may_use_it(service, headers, status):
    assert service.http("POST", "/queue/reset", **headers)[0] == service.http("GET", "/jobs", **headers)[0] == status


def test_abandoned_connections_and_uploads_leave_nothing_behind(service, folder):
    scan, before = (folder / "good.pcd").read_bytes(), service.get("/status")["pace"]["accepted"]
    head = f"POST /jobs?name=a.pcd HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(scan)}\r\n\r\n".encode()
    with ExitStack() as links:
        opened = [socket.create_connection(("127.0.0.1", service.ports["http"]), 60) for _ in range(205)]
        oldest, *_, half, whole = map(links.enter_context, opened)
        half.sendall(head + scan[: len(scan) // 2])
        whole.sendall(head + scan)
        assert oldest.recv(1) == b""
        service.wait_for(lambda now: now["pace"]["accepted"] == before + 1)
    assert eventually(lambda: not list((service.data / "incoming").iterdir()))


def test_other_machines_must_be_listed():
    with pytest.raises(UsageError, match="allowed_clients"):
        listening.listen("0.0.0.0:0", listening.Access())
    with listening.listen("0", listening.Access(("192.0.2.7",))) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"
    access = listening.Access(("192.0.2.7", "198.51.100.0/24"))
    clients = "127.0.0.1", "::1", "192.0.2.7", "198.51.100.9", "192.0.2.8"
    assert [access.admits(client) for client in clients] == [True, True, True, True, False]


def test_a_client_that_is_not_allowed_gets_nothing_from_any_front():
    from gluepath.serve.tcp import TcpFront

    class NoOne(listening.Access):
        def admits(self, client):
            return False

    async def answer(*_):
        return b"a path"

    async def first_line(listener):
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        writer.write(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        with closing(writer), suppress(ConnectionError):
            return await reader.readline()

    async def knock(tcp, http):
        front, server = TcpFront(answer, NoOne(), lambda: None), listening.http_server(answer, NoOne())
        await front.start(tcp)
        serving = asyncio.create_task(server.serve([http]))
        lines = await first_line(tcp), await first_line(http)
        front.stop()
        server.should_exit = True
        await serving
        return lines

    from_tcp, from_http = asyncio.run(knock(listening.listen("0", NoOne()), listening.listen("0", NoOne())))
    assert not from_tcp
    assert from_http.startswith(b"HTTP/1.1 403")


def test_the_api_is_described_and_documented(service):
    paths = service.get("/openapi.json")["paths"]
    manual = (Path(__file__).parents[2] / "docs" / "protocols.md").read_text()
    assert "requestBody" in paths["/jobs"]["post"]
    for path, methods in paths.items():
        assert all(f"{method.upper()} {path.replace('{job_id}', 'ID')}" in manual for method in methods)
    assert json.dumps(paths).count("$ref") > len(paths)
