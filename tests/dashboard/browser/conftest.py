import os
import re
import sys

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from benchmarks.serving import DRAWN, chromium_path, finish, server

expect.set_options(timeout=30_000)

# No test reads a time, so the server neither waits for a quiet machine nor repeats a short fit.
HASTY_SERVER = """
import psutil
from fda_dashboard import timing
from fda_dashboard.command import main

psutil.cpu_percent, timing._SHORT_SECONDS = lambda interval: 0, 0
main()
"""
OFFLINE = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """With one profile for all tests, whose cache keeps Streamlit's and Plotly's scripts compiled."""
    profile = tmp_path_factory.getbasetemp() / "chromium"
    with sync_playwright() as playwright:
        try:
            context = playwright.chromium.launch_persistent_context(
                profile, executable_path=chromium_path(playwright), args=OFFLINE
            )
        except Error:
            if os.environ.get("CI"):
                raise
            pytest.skip("Chromium is not installed. Run `playwright install chromium` to get it.")
        with context:
            yield context


@pytest.fixture(scope="session")
def site():
    """The address of a real server, and its process id."""
    with server([sys.executable, "-c", HASTY_SERVER, "--server.disconnectedSessionTTL", "1"]) as running:
        yield running


@pytest.fixture
def visit(browser, site):
    """The first visit of a test takes the tab that is open already, which loads a page in half the time."""
    pages, sessions, requests, faults, (address, _) = [], [], [], [], site
    listeners = {
        "request": lambda request: requests.append(request.url),
        "weberror": lambda e: faults.append(e.error),
    }
    for event, listener in listeners.items():
        browser.on(event, listener)

    def visit(path="", width=1366, theme="light", script="", touch=False, waits=True):
        pages.append(page := browser.new_page() if pages else browser.pages[0])
        page.set_viewport_size({"width": width, "height": 768})
        page.emulate_media(color_scheme=theme)
        sessions.append(session := browser.new_cdp_session(page))  # What it sets ends with it.
        session.send("Page.enable")
        session.send("Page.addScriptToEvaluateOnNewDocument", {"source": script})
        session.send("Emulation.setTouchEmulationEnabled", {"enabled": touch})
        page.goto(address + path, wait_until="commit")
        if waits:
            page.wait_for_function(f"document.querySelector({DRAWN!r})", timeout=120_000)
            finish(page)
        return page

    yield visit
    exceptions = sum(page.get_by_test_id("stException").count() for page in pages)
    for event, listener in listeners.items():
        browser.remove_listener(event, listener)
    for session in sessions:
        session.detach()
    for page in pages[1:]:
        page.close()
    pages[0].goto(f"{address}_stcore/health")
    elsewhere = [url for url in requests if re.match(r"https?://(?!127\.0\.0\.1)", url)]
    assert (exceptions, faults, elsewhere) == (0, [], [])
