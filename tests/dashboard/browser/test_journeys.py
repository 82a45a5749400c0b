"""Visitors' journeys, on the real server in Chromium."""

import re
import struct

from playwright.sync_api import expect

from benchmarks.serving import pick, settle
from tests.dashboard.browser.steps import (
    accuracy,
    assert_on_first_screen,
    downloaded,
    drag,
    finish,
    go,
    open_tab,
)

CAPTION = "[data-testid=stElementContainer]:has(.chart) + * [data-testid=stCaptionContainer] p"


def assert_plotly_was_preloaded_once(page):
    entries = page.evaluate("performance.getEntriesByType('resource').map(e => e.toJSON())")
    (plotly,) = [entry for entry in entries if "/plotly-" in entry["name"]]
    assert plotly["startTime"] < min(entry["startTime"] for entry in entries if "_stcore" in entry["name"])
    assert plotly["responseStatus"] == 200


def test_an_analyst_goes_from_a_file_to_a_figure(visit, flowers):
    page = visit()
    assert_plotly_was_preloaded_once(page)
    assert_on_first_screen(page, ".xtitle", CAPTION)
    page.locator("input[type=file]").set_input_files(
        {"name": "*my* data.csv", "mimeType": "text/csv", "buffer": flowers.encode()}
    )
    expect(page.get_by_role("heading", name="*my* data.csv")).to_be_visible()
    expect(page.locator(".legendtext").filter(has_text="<b>bold</b>")).to_be_visible()

    name = page.locator(".textpoint").filter(has_text="<b>bold</b>")
    for count in 1, 0:
        expect(name).to_have_count(count)
        page.locator(".legend .legendtoggle").nth(1).click()
    expect(name).to_have_count(1)

    go(page, "Data")
    expect(page.get_by_text("and 2 unlabelled")).to_be_visible()
    page.get_by_role("radio", name="Pareto").click()
    expect(page).to_have_url(re.compile("Pareto"))
    go(page, "Explore")
    expect(page.get_by_text("pareto scaling")).to_be_visible()

    expect(page).to_have_url(re.compile("Pareto"))

    drag(page, (-9, 3), (-4, -2.6))
    expect(page.get_by_text(re.compile(r"^\d\d selected"))).to_be_visible()

    open_tab(page, "Export")
    svg = downloaded(page, page.get_by_role("button", name="Download SVG")).decode()
    assert svg.count('class="point') >= 150
    assert "<image" not in svg
    png = downloaded(page, page.get_by_role("button", name="Download PNG"))
    assert struct.unpack(">II", png[16:24]) == (3600, 2480)
    assert b"<h2>Methods</h2>" in downloaded(page, page.get_by_role("button", name="Report (HTML)"))


def test_choices_from_a_link_or_a_button_survive_the_very_next_change_of_page(visit):
    page = visit("?data=Wine&seed=3&method=Kernel+FDA")
    go(page, "Validate")
    expect(page.get_by_text("Kernel FDA, tested on")).to_be_visible()
    assert_on_first_screen(page, ".xtitle")
    open_tab(page, "Curve over δ")
    adopt = page.get_by_role("button", name="Use δ")
    delta = adopt.inner_text().split()[-1]
    adopt.click()
    settle(page)
    go(page, "Explore")
    expect(page).to_have_url(re.compile("seed=3"))
    for shown in (page, visit(page.url)):
        expect(shown.get_by_role("heading", name="Wine")).to_be_visible()
        expect(shown.get_by_test_id("stMetricValue").last).to_have_text(delta)


def test_a_researcher_chooses_a_method(visit):
    page = visit("?seeds=1&methods=Sketch:+CountSketch")
    pick(page, "Data set", "Breast cancer")
    expect(page.get_by_role("heading", name="Breast cancer")).to_be_visible()
    finish(page)
    page.get_by_text("All methods and settings").click()
    settle(page)  # A list that opens while its box still moves is closed again.
    pick(page, "Method", "Sketch: CountSketch")
    for key in "End", "ArrowLeft", "ArrowLeft":
        page.get_by_role("slider", name="Sketch size").press(key)
    settle(page)
    expect(page.get_by_text("Against Exact FDA")).to_be_visible()
    before = accuracy(page).inner_text()

    go(page, "Validate")
    expect(page.get_by_text("Balanced accuracy")).to_be_visible()
    expect(page).to_have_url(re.compile(r"dimension=\d+"))
    page.get_by_role("link", name="Compare").click()
    expect(page.locator(".legendtext").filter(has_text="Best for its time")).to_be_visible()
    expect(page.get_by_text("The most accurate is")).to_be_visible()
    assert_on_first_screen(page, ".xtitle")
    open_tab(page, "Table")
    assert b"predict_seconds,memory_mb" in downloaded(page, page.get_by_role("button", name="Table (CSV)"))

    go(page, "Explore")
    expect(accuracy(page)).to_have_text(before)
    expect(page).to_have_url(re.compile(r"dimension=\d+"))
    expect(accuracy(visit(page.url))).to_have_text(before)


def test_stop_ends_a_running_comparison_and_keeps_its_fits(visit):
    page = visit(
        "compare?data=Handwritten+digits&methods=Random+Fourier+features&dimensions=2&dimensions=2&seeds=5"
    )
    page.get_by_role("slider", name="Sizes").last.press("End")  # More than the budget can hold.
    stop = page.get_by_test_id("stMain").get_by_role("button", name="Stop")
    expect(page.get_by_text(re.compile(r"Timing \d+ fits"))).to_be_visible()
    stop.click()
    stopped = page.get_by_text(re.compile(r"Stopped after \d+ of \d+ fits"))
    expect(stopped).to_be_visible()
    settle(page)
    said = stopped.inner_text()
    done, planned = map(int, re.findall(r"\d+", said))
    assert 8 <= done < planned
    open_tab(page, "Table")
    assert downloaded(page, page.get_by_role("button", name="Table (CSV)")).count(b"\n") == 1 + done
    page.get_by_role("button", name="Continue").click()
    expect(stop).to_be_visible()
