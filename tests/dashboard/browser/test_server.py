"""What only a real server shows: uploads that outlast their tab, and heavy work in several tabs at once."""

import os
import re

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.serving import DRAWN, settle
from tests.dashboard.browser.steps import accuracy, finish, go

ROUNDS = int(os.environ.get("ROUNDS", "1"))
UNRELIABLE = """window.WebSocket = class extends WebSocket {
  constructor(address, ...rest) {
    super(window.isDown ? address.replace("stream", "nowhere") : address, ...rest);
    window.socket = this;
  }
}"""


def test_an_upload_survives_a_reload_back_and_a_dropped_connection_in_its_own_browser(visit, flowers):
    page = visit("explore?seed=2", script=UNRELIABLE)
    file = {"name": "mine.csv", "mimeType": "text/csv", "buffer": flowers.encode()}
    page.locator("input[type=file]").set_input_files(file)
    heading = page.get_by_role("heading", name="mine.csv")
    expect(heading).to_be_visible()
    page.get_by_role("radio", name="Curved").click()
    expect(page).to_have_url(re.compile("Kernel"))
    settle(page)
    address, figure = page.url, accuracy(page).inner_text()

    def assert_nothing_is_lost():
        expect(heading).to_be_visible()
        expect(accuracy(page)).to_have_text(figure)
        finish(page)
        assert sorted(page.url.split("?")[1].split("&")) == sorted(address.split("?")[1].split("&"))

    # For longer than this server keeps a session. The page was loaded with another query than it now has.
    page.evaluate("window.isDown = true; window.socket.close()")
    page.wait_for_timeout(1500)
    with page.expect_navigation():
        page.evaluate("window.isDown = false")
    assert_nothing_is_lost()
    go(page, "Data")
    page.reload()
    expect(page.get_by_text("and 2 unlabelled")).to_be_visible()
    page.go_back()
    assert_nothing_is_lost()

    page.context.clear_cookies()
    page.reload()
    expect(page.get_by_text("Upload your file to go on")).to_be_visible()
    assert "mine.csv" not in page.content() and not page.locator(DRAWN).count()


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_the_server_lives_through_compare_a_permutation_test_and_a_kernel_fit_at_once(visit, site, seed):
    """A new seed makes all of it new work. Set ROUNDS=20 to repeat it."""
    data = f"data=Handwritten+digits&seed={seed}"
    work = {
        f"compare?{data}&seeds=1&methods=Exact+FDA&methods=Sketch:+CountSketch": ".chart [data-drawings]",
        f"validate?{data}&validate_tab=Permutation+test&permutations=199&folds=2": ".chart [data-drawings]",
        f"?{data}&method=Kernel+FDA": "[data-testid=stMetric]",
    }
    server = psutil.Process(site[1])
    tabs = [visit(path, waits=False) for path in work]
    for tab, result in zip(tabs, work.values(), strict=True):
        tab.bring_to_front()
        expect(tab.get_by_role("heading", name="Handwritten digits")).to_be_visible(timeout=120_000)
        expect(tab.locator(result).first).to_be_visible(timeout=120_000)
        finish(tab)
    assert server.status() != psutil.STATUS_ZOMBIE
