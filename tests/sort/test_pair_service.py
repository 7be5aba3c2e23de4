import json
import threading
from http.client import HTTPConnection

import pytest
from sort.things import save, save_scan, shoe_photo

from gluepath.serve.listening import Access, http_server, listen
from gluepath.sort.head import Matcher
from gluepath.sort.pairing import Pairer
from gluepath.sort.scans import Gauge
from gluepath.sort.service import pairing_app


@pytest.fixture
def ask(quick_backbone):
    server = http_server(pairing_app(Pairer(Matcher(quick_backbone, quick_backbone.threshold), Gauge())), Access())
    with listen("127.0.0.1:0", Access()) as listener:
        port = listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()

        def ask(method, path, file=None, **headers):
            connection = HTTPConnection("127.0.0.1", port, timeout=120)
            connection.request(method, path, file and file.read_bytes(), headers)
            with connection.getresponse() as response:
                answer = response.status, json.loads(response.read() or "null")
            connection.close()
            return answer

        yield ask
        server.should_exit = True
        thread.join()


def test_shoes_come_and_go(ask, tmp_path):
    assert ask("GET", "/pairs") == (200, {"pairs": [], "singles": [], "distances": []})
    for name, style in {"a": 1, "b": 2, "c": 1}.items():
        assert ask("PUT", f"/shoes/{name}", save(tmp_path / "a.png", shoe_photo(style, ord(name))))[0] == 204
    for take, side in enumerate(("left", "right")):
        assert ask("PUT", f"/shoes/{side}/scan.npy", save_scan(tmp_path / "a.npy", 6, 250, side, take))[0] == 204
    assert ask("GET", "/pairs")[1]["pairs"] == [["a", "c"], ["left", "right"]]
    assert [ask("DELETE", "/shoes/left")[0] for _ in range(2)] == [204, 404]
    for name, style in {"a": 5, "c": 6}.items():
        ask("PUT", f"/shoes/{name}?view=heel", save(tmp_path / "a.png", shoe_photo(style)))
    assert ask("GET", "/pairs")[1]["singles"] == ["a", "b", "c", "right"]
    assert "/pairs" in ask("GET", "/openapi.json")[1]["paths"]


def test_bad_requests_change_nothing(ask, tmp_path, monkeypatch):
    monkeypatch.setattr("gluepath.sort.service.MAX_SHOES", 1)
    (junk := tmp_path / "junk").write_text("not a picture")
    photo = save(tmp_path / "a.png", shoe_photo(1))
    assert ask("PUT", "/shoes/a", photo)[0] == 204
    assert ask("PUT", "/shoes/b", photo)[0] == 409
    assert ask("PUT", "/shoes/a", save(tmp_path / "b.png", 0 * shoe_photo(1)))[1]["code"] == "no_shoe"
    for path in ("/shoes/a", "/shoes/a/scan.pcd", "/shoes/a/scan.doc", "/shoes/a?view=toe", "/shoes/a%20b"):
        status, answer = ask("PUT", path, junk)
        assert (status, "gluepath" in str(answer), "tmp" in str(answer)) == (422, False, False)
    assert ask("DELETE", "/shoes/a", Origin="http://127.0.0.1:1")[0] == 403
    assert ask("GET", "/pairs")[1]["singles"] == ["a"]


def test_other_machines_must_be_listed(gluepath, monkeypatch):
    monkeypatch.setattr("socket.create_server", None)  # so that nothing could be opened
    status, _, messages = gluepath("pair", "--serve", "--http", "0.0.0.0:8751")
    assert (status, "--allow" in messages) == (2, True)
