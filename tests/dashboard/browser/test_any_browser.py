"""The main path, links, quick keys and small screens.

In Chromium, unless FIREFOX names that program, or WEBKIT names WebKit's driver:
WEBKIT=WebKitWebDriver xvfb-run -s "-screen 0 1400x1000x24" pytest tests/dashboard/browser/test_any_browser.py
"""

import json
import os
import struct
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

import psutil
import pytest

from benchmarks.serving import IDLE
from tests.dashboard.browser.windows import Chromium, firefox, webkit

ALL = "[...document.querySelectorAll({!r})]".format
DRAWN = f"{ALL('.chart')}.length && {ALL('.chart')}.every(chart => chart.querySelector('[data-drawings]'))"
OPEN_TAB = "document.querySelector('[role=tab][aria-selected=true]')?.innerText.trim()"


@pytest.fixture(scope="module")
def window(request, tmp_path_factory):
    if program := os.environ.get("FIREFOX"):
        with firefox(program, tmp_path_factory.mktemp("profile")) as window:
            yield window
    elif driver := os.environ.get("WEBKIT"):
        with webkit(driver) as window:
            yield window
    else:
        yield Chromium(request.getfixturevalue("browser").pages[0])


def arrive(window, address, width=1366):
    window.resize(width)
    window.open(address)
    window.wait(f"{DRAWN} && {IDLE}")


def click(window, selector, text):
    found = f"{ALL(selector)}.find(part => part.textContent.includes({text!r}))"
    window.wait(found)
    window.run(f"{found}.click()")


def query(window):
    return dict(parse_qsl(urlsplit(window.run("location.href")).query))


def open_tab(window, name):
    """Any but the first, which the URL does not name."""
    click(window, "[role=tab]", name)
    window.wait(f"[...new URLSearchParams(location.search).values()].includes({name!r}) && {IDLE}")


UPLOAD = """(text => {
  const [input, files] = [document.querySelector("input[type=file]"), new DataTransfer()];
  files.items.add(new File([text], "mine.csv"));
  input.files = files.files;
  input.dispatchEvent(new Event("change", {bubbles: true}));
})"""
CATCH_DOWNLOADS = """void (HTMLAnchorElement.prototype.click = function () {
  fetch(this.href).then(reply => reply.arrayBuffer())
    .then(bytes => (window.saved = String.fromCharCode(...new Uint8Array(bytes.slice(0, 100)))));
})"""


def test_the_main_path_from_a_file_to_a_download(window, site, flowers):
    heading = "document.querySelector('h3')?.textContent"
    arrive(window, f"{site[0]}?regularization=Manual&delta=0.02")
    assert_slider_url_and_result_agree_after_quick_keys(window, psutil.Process(site[1]))
    window.run(f"{UPLOAD}({json.dumps(flowers)})")
    window.wait(f"{heading} === 'mine.csv' && {DRAWN} && {IDLE}")
    click(window, "button", "Manual")
    window.wait(f"location.search.includes('Manual') && {IDLE}")
    open_tab(window, "Export")
    figures = f"{ALL('[data-testid=stMetricValue]')}.map(part => part.innerText)"
    before = window.run(figures)
    arrive(window, window.run("location.href"))
    assert (window.run(heading), window.run(OPEN_TAB), window.run(figures)) == ("mine.csv", "Export", before)

    window.run(CATCH_DOWNLOADS)
    size = struct.pack(">4sII", b"IHDR", 3600, 2480).decode("latin-1")
    for button, content in ("SVG", "<svg"), ("PNG", size), ("Scores (CSV)", "LD1"):
        click(window, "button", button)
        window.wait(f"window.saved?.includes({json.dumps(content)})")


def assert_slider_url_and_result_agree_after_quick_keys(window, process):
    slider = "document.querySelector('[data-testid=stSlider] input')"
    window.run(f"{slider}.focus()")
    for pause, key in zip(
        [0.3, 0, 0.25, 0.05, 0.3, 0.02, 0.25, 0], ["Right"] * 6 + ["Left", "Right"], strict=True
    ):
        process.suspend()  # So that the answer to each press arrives after the next.
        try:
            window.press(f"Arrow{key}")
            time.sleep(pause)
        finally:
            process.resume()
        time.sleep(0.03)
    result = (
        f"{ALL('[data-testid=stMetric]')}.find(metric => metric.innerText.startsWith('δ')).innerText.trim()"
    )
    window.wait(f"{result}.endsWith('0.2') && {IDLE}")  # Six steps are a decade.
    time.sleep(0.5)
    assert window.run(result).split()[-1] == query(window)["delta"] == "0.2"
    assert window.run(f"{slider}.getAttribute('aria-valuetext')") == "0.2"


def assert_plots_have_room(window):
    areas = f"{ALL('.chart .nsewdrag')}.map(area => area.getBoundingClientRect().width)"
    main = "document.querySelector('[data-testid=stMain]')"
    fits = f"{ALL('.chart:not(.chart-wide) .main-svg')}.every(svg => svg.clientWidth < innerWidth)"
    for width in 820, window.narrowest:
        window.resize(width)
        window.wait(f"innerWidth === {width} && {DRAWN} && {fits} && Math.min(...{areas}) >= 270")
        window.wait(f"{main}.scrollWidth <= {main}.clientWidth")  # Tables shrink a moment after charts.
    window.resize(1366)


def test_plots_have_room_on_small_screens_and_back_brings_back_the_view(window, site):
    view = {
        "data": "Childhood tumours (SRBCT)",
        "y": "LD3",
        "folds": "2",
        "seeds": "1",
        "methods": "QR + FDA",
    }
    view |= {"validate_tab": "ROC curves"}
    arrive(window, f"{site[0]}?{urlencode(view)}")
    assert window.run("document.querySelector('.ytitle').textContent").startswith("LD3")
    assert_plots_have_room(window)
    open_tab(window, "Confusion")
    assert_plots_have_room(window)
    left = window.run("location.href")
    for page, words in ("Validate", "Members found"), ("Compare", "Best for its time"):
        click(window, "[data-testid=stTopNavLink]", page)
        window.wait(f"document.body.textContent.includes({words!r}) && {IDLE}")
        assert_plots_have_room(window)
    window.run("history.go(-2)")
    window.wait(f"{OPEN_TAB} === 'Confusion' && {DRAWN} && {IDLE}")
    assert (window.run("location.href"), query(window)) == (left, view | {"explore_tab": "Confusion"})
