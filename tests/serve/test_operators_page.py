"""The page in a real browser, on a service without a cell file and on one that hands paths over."""

import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

import pytest
from drivers.rig import free_port
from report.test_page_in_browser import MARKUP, browser  # noqa: F401
from serve.rig import PATIENCE_S, Gocator, Robot, served, three_soles, write_cell

from gluepath import Scan
from gluepath.scan.formats import cloud_bytes


@pytest.fixture
def tab(browser):  # noqa: F811
    tab = browser.new_page(viewport={"width": 1400, "height": 900})
    tab.set_default_timeout(PATIENCE_S * 1000)
    yield tab
    tab.close()


def shows(tab, selector, text):
    tab.locator(selector, has_text=text).first.wait_for()


def test_one_command_shows_a_working_cell_with_nothing_from_the_internet(tab, tmp_path):
    asked, errors = [], []
    tab.on("request", lambda request: asked.append(request.url))
    tab.on("console", lambda message: errors.append(message.text))
    tab.on("pageerror", lambda error: errors.append(str(error)))
    with served(tmp_path, "--scanner", "sim://?seed=3") as service:
        assert service.ports.keys() == {"http"}
        tab.goto(service.url)
        shows(tab, "#latest .verdict", "mm long")
        picture = tab.locator("#latest img[src]").last
        assert picture.evaluate("async (image) => { await image.decode(); return image.naturalWidth }") > 0
        assert service.get(f"/{picture.get_attribute('src')}").count(b"<circle") == 44
        assert service.get(f"/{tab.locator('#latest .picture').last.get_attribute('href')}").startswith(b"\x89PNG")
        for selector, text in (
            ("#state", "Running"),
            ("#scanner", "Streaming"),
            ("#handover", "Off"),
            ("#latency", "ms"),
        ):
            shows(tab, selector, text)

        refused = cloud_bytes(Scan(three_soles()[1].to_points()), ".pcd")
        job = service.http("POST", f"/jobs?name={quote(MARKUP)}.pcd", refused)[1]["job"]
        shows(tab, "#refusals .verdict", job["reason"])
        assert MARKUP in tab.locator("#refusals .facts").first.text_content()
        assert errors == []
        assert all(url.startswith((service.url, "data:")) for url in asked)
        service.stop()
        shows(tab, "#state", "No connection")


def test_the_operator_sees_faults_and_resets_and_no_other_page_can(tab, tmp_path):
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    scanner, other = Gocator(f"gocator://127.0.0.1:{free_port()}"), HTTPServer(("127.0.0.1", 0), Blank)
    other.timeout = PATIENCE_S
    threading.Thread(target=other.handle_request, daemon=True).start()
    with (
        other,
        closing(scanner),
        served(tmp_path, "-c", write_cell(tmp_path, scanner=scanner.url, line=0, work_window_mm=1500)) as service,
    ):
        service.wait_for(lambda now: now["state"] == 201)
        tab.goto(f"http://127.0.0.1:{other.server_port}")
        attempts = """async ([url, line]) => {
            const post = (to, body) => fetch(to, {method: "POST", mode: "no-cors", body}).catch(() => {});
            await Promise.all([post(`${url}/queue/reset`), post(`http://127.0.0.1:${line}`, "\\nRESET\\n")]);
            return fetch(`${url}/jobs`).then(() => "read", () => "refused");
        }"""
        assert tab.evaluate(attempts, [service.url, service.ports["line"]]) == "refused"
        assert Robot(service).ask("HELLO")[0] == 201

        tab.goto(service.url)
        shows(tab, "#faults", "clear the belt")
        tab.on("dialog", lambda dialog: dialog.accept())
        tab.click("#reset")
        shows(tab, "#state", "Running")
        scanner.belt.carry(2)
        tab.locator("#queue .refused").wait_for()
        assert tab.locator("#queue .ok").count() == 1
        scanner.close()
        shows(tab, "#scanner", "Lost")
        assert (tab.text_content("#state"), tab.text_content("#handover")) == ("Fault", "0 in transit")
