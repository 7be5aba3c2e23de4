import shutil
from dataclasses import replace

import pytest
from report import results

from gluepath.report import page
from gluepath.report.subject import BOND_LINE, REFUSED

MARKUP = "</title></script><img src=x onerror=\"document.title='ran'\"><b>'&amp; $source <!--"
RESULTS = results.every_kind()
COUNT_PIXELS = """async (canvas, colour) => {
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((alpha, i) => i % 4 === 3 && alpha && colour.every((c, k) => data[i - 3 + k] === c)).length;
}"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's page. Afterwards, the page must have logged nothing and asked for nothing."""
    tab = browser.new_page(viewport={"width": 1400, "height": 900}, offline=True)
    tab.set_default_timeout(120_000)
    path, events = tmp_path / "report.html", []
    tab.on("console", lambda message: events.append(message.text))
    tab.on("pageerror", lambda error: events.append(str(error)))
    tab.on("request", lambda request: events.append(request.url))

    def open_page(result):
        path.write_bytes(page.render(result))
        tab.goto(path.as_uri())
        return tab

    yield open_page
    tab.close()
    assert set(events) == {path.as_uri()}


def pixels(canvas, colour=()):
    return canvas.evaluate(COUNT_PIXELS, list(colour))


def test_every_result_opens(show):
    for kind, result in RESULTS.items():
        tab = show(result)
        assert tab.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert all(pixels(view) > 100 for view in tab.locator(".view").all()), kind
        assert "31.5 ms" in tab.inner_text("table")


def test_markup_in_names_stays_text(show):
    heights = results.belt_with_trays((0, 0), (10, 120))
    soles = results.with_open_pass(results.glued(heights), MARKUP), results.refused(heights, (10, 120), MARKUP)
    result = results.result_of(heights, *soles, source=f"{MARKUP}.pcd")
    tab = show(replace(result, model=MARKUP, recipe=MARKUP, notes=(MARKUP,), timings_ms={MARKUP: 1.0}))
    tab.locator("input").first.fill("40")
    assert tab.title() == f"gluepath: {MARKUP}.pcd"
    assert tab.inner_text("body").count(MARKUP) == 7
    assert tab.locator("b, img[src=x]").count() == 0


def test_the_view_turns_and_the_section_follows_the_slider(show):
    tab = show(RESULTS["ok"])
    view, section = tab.locator(".view"), tab.locator(".section")
    assert pixels(view) > 80_000
    assert pixels(view, BOND_LINE) > 500
    assert "rim, waypoint 1\n" in tab.inner_text("output")

    before = pixels(view), pixels(section)
    tab.locator("input").fill("10")
    assert "rim, waypoint 11\n" in tab.inner_text("output")
    assert f"{RESULTS['ok'].soles[0].passes[0].tips_mm[10, 1]:.2f}" in tab.inner_text("output")
    assert abs(pixels(section) - before[1]) > 2000
    view.drag_to(view, source_position={"x": 300, "y": 200}, target_position={"x": 300, "y": 100})
    assert abs(pixels(view) - before[0]) > 10_000


def test_a_refusal_opens_at_its_place(show):
    tab = show(RESULTS["refused"])
    assert "35 mm of the rim were not seen" in tab.inner_text("section")
    assert pixels(tab.locator(".view"), REFUSED) > 500
    x, y, _ = map(float, tab.inner_text("output").split()[-3:])
    assert (x, y) == pytest.approx(results.TROUBLE, abs=3)
