"""Visitors' journeys, on the real server in Chromium. Loading a page is dear, so each goes a long way."""

import os
import re

import numpy as np
import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.serving import finish, pick, settle
from fda_core import Study, load_sample
from tests.dashboard.browser.steps import (
    CHART,
    accuracy,
    assert_on_first_screen,
    click_and_settle,
    downloaded,
    drag,
    go,
    open_tab,
    pixel,
)

ROUNDS = int(os.environ.get("ROUNDS", "1"))
UNRELIABLE = """window.WebSocket = class extends WebSocket {
  constructor(address, ...rest) {
    super(window.isDown ? address.replace("stream", "nowhere") : address, ...rest);
    window.socket = this;
  }
}"""
STATE = """chart => ({
  range: chart.layout.xaxis.range,
  hidden: [...new Set(chart.data.filter(t => t.visible === "legendonly").map(t => t.legendgroup))],
  centroids: chart.data.find(t => t.meta?.classes).x.filter?.(x => x !== null).length,
  initials: chart.layout.annotations.map(note => note.text).join(""),
  marked: chart._fullData.filter(t => t.hovertemplate?.includes("selected")).flatMap(t => [...t.customdata]),
})"""
SPAN = """chart => {
  const x = chart._fullData.filter(t => t.customdata).flatMap(t => [...t.x]);
  return Math.max(...x) - Math.min(...x);
}"""
CAPTION = "[data-testid=stElementContainer]:has(.chart) + * [data-testid=stCaptionContainer] p"


def assert_plotly_was_preloaded_once(page):
    entries = page.evaluate("performance.getEntriesByType('resource').map(e => e.toJSON())")
    (plotly,) = [entry for entry in entries if "/plotly-" in entry["name"]]
    assert plotly["startTime"] < min(entry["startTime"] for entry in entries if "_stcore" in entry["name"])
    assert plotly["responseStatus"] == 200


def test_an_upload_is_drawn_and_survives_a_dropped_connection_in_its_own_browser(visit, flowers):
    page = visit("explore?seed=2", script=UNRELIABLE)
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

    page.get_by_role("radio", name="Curved").click()
    expect(page).to_have_url(re.compile("Kernel"))
    settle(page)
    address, figure = page.url, accuracy(page).inner_text()

    # For longer than this server keeps a session. The page was loaded with another query than it now has.
    page.evaluate("window.isDown = true; window.socket.close()")
    page.wait_for_timeout(1500)
    with page.expect_navigation():
        page.evaluate("window.isDown = false")
    expect(accuracy(page)).to_have_text(figure)
    finish(page)
    go(page, "Data")
    expect(page.get_by_text("and 2 unlabelled")).to_be_visible()
    page.go_back()
    expect(accuracy(page)).to_have_text(figure)
    finish(page)
    assert sorted(page.url.split("?")[1].split("&")) == sorted(address.split("?")[1].split("&"))

    page.context.clear_cookies()
    page.reload()
    expect(page.get_by_text("Upload your file to go on")).to_be_visible()
    assert "data.csv" not in page.content() and not page.locator(CHART).count()


def test_choices_from_a_link_a_list_or_a_button_survive_the_very_next_change_of_page(visit):
    page = visit("validate?data=Wine&seed=3")
    assert_on_first_screen(page, ".xtitle")
    pick(page, "Data set", "Iris")
    expect(page.get_by_role("heading", name="Iris")).to_be_visible()
    open_tab(page, "Curve over δ")
    adopt = page.get_by_role("button", name="Use δ")
    delta = adopt.inner_text().split()[-1]
    click_and_settle(page, adopt)
    go(page, "Explore")
    expect(page).to_have_url(re.compile("seed=3"))
    expect(page.get_by_test_id("stMetricValue").last).to_have_text(delta)


def test_stop_ends_a_running_comparison_and_keeps_its_fits(visit):
    page = visit(
        "compare?data=Handwritten+digits&methods=Random+Fourier+features&dimensions=2&dimensions=2&seeds=5"
    )
    expect(page.get_by_text("The most accurate is")).to_be_visible()
    assert_on_first_screen(page, ".xtitle")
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


def test_a_cell_leads_to_its_samples_and_the_view_survives_a_move_and_an_export(visit):
    study = Study(load_sample("digits"), delta=1.0, preprocessing={"scaling": None})
    wrong = study.split.test[(study.split.y_test == "8") & (study.model.predict(study.split.X_test) == "1")]
    page = visit("?data=Handwritten+digits&scaling=None&regularization=Manual&delta=1&explore_tab=Confusion")
    page.mouse.move(*pixel(page, (1.3, 8)))
    expect(page.locator(".hovertext")).to_have_text(f"{len(wrong)} of 8 predicted as 1")
    page.mouse.click(*pixel(page, (1.3, 8)))
    expect(page.locator(".gallery figure")).to_have_text(["8→ 1"] * len(wrong))
    page.get_by_role("button", name="See in the embedding").click()
    expect(page.get_by_text("Class means")).to_be_visible()
    chart = page.locator(CHART)
    assert chart.evaluate(STATE)["marked"] == wrong.tolist()

    drag(page, (-4, -3), (0, -6))
    expect(page.get_by_text(re.compile(r"^1\d\d selected"))).to_be_visible()
    page.locator(".legend .legendtoggle").nth(2).click()
    expect(page.locator(".annotation-text")).to_have_text(list("013456789"))
    page.get_by_label("Zoom in").click()
    expect(page.locator(".annotation-text")).not_to_have_count(9)
    before, mounted, title = (
        chart.evaluate(STATE),
        chart.element_handle(),
        page.locator(".xtitle").text_content(),
    )
    page.get_by_role("slider", name="δ").press("ArrowRight")
    expect(page.locator(".xtitle")).not_to_have_text(title)
    after = mounted.evaluate(STATE)
    assert after | {"range": None} == before | {"range": None}
    assert after["range"] == pytest.approx(before["range"], rel=0.3)
    page.get_by_role("slider", name="δ").press("End")  # The points shrink to a speck of the old range.
    expect(page).to_have_url(re.compile(r"delta=\d\d"))
    settle(page)
    before = chart.evaluate(STATE)
    assert 0.3 < np.ptp(before["range"]) / chart.evaluate(SPAN) < 0.9
    assert (before["hidden"], before["centroids"], before["initials"]) == (["2"], 9, "013456789")

    open_tab(page, "Export")
    expect(page.get_by_role("button", name="Download SVG")).to_be_visible()
    assert chart.evaluate(STATE) == before
    settle(page)
    svg = downloaded(page, page.get_by_role("button", name="Download SVG")).decode()
    assert ("<image" in svg, "held out" in svg) == (False, True)
    assert svg.count("plotly-customdata") == sum(study.data.y != "2")
    assert svg.count('class="annotation-text"') == page.locator(".annotation-text").count()
    assert b"<h2>Methods</h2>" in downloaded(page, page.get_by_role("button", name="Report (HTML)"))
    figure = page.get_by_role("button", name="Figure (HTML)")
    assert b"Sample %{text}" not in downloaded(page, figure)
    click_and_settle(page, page.get_by_text("Include sample ids"))
    page.set_content(downloaded(page, figure).decode())
    assert page.locator(".js-plotly-plot").evaluate(STATE) == before
    page.locator(".legend .legendtoggle").nth(2).click()
    page.wait_for_function("document.querySelector('#figure').layout.annotations.length === 10")


def test_without_webgl_a_stated_sample_is_drawn(visit):
    without = """const real = HTMLCanvasElement.prototype.getContext;
      HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
        return kind.includes("webgl") ? null : real.call(this, kind, ...rest);
      }"""
    page = visit("?data=Moons&rows=4000&method=Exact+FDA", script=without)
    stated = re.search(r"sample of ([\d,]+) of the 4,000 points", page.locator(".chart-note").inner_text())
    assert page.locator(".point.plotly-customdata").count() == int(stated[1].replace(",", "")) > 1000


def test_a_student_with_a_phone_follows_a_link_to_a_lesson_and_on_to_explore(visit):
    page = visit("?lesson=4", width=390, theme="dark", touch=True)
    slider, reading = page.get_by_role("slider"), page.get_by_text("The background is the class")
    slider.press("End")
    expect(page.get_by_text("Memorizing: islands")).to_be_visible()
    expect(page).to_have_url(re.compile(r"/learn\?lesson=4\+Kernels&lesson_gamma=200$"))
    finish(page)
    for chart in page.locator(CHART).all():
        chart.evaluate("chart => chart.scrollIntoView({block: 'end'})")
        expect(page.get_by_test_id("stSlider")).to_be_in_viewport(ratio=1)
    assert page.evaluate(
        """[...document.querySelectorAll(".katex-display, [data-testid=stMain]")]
            .every((box) => box.scrollWidth <= box.clientWidth + 3)"""
    )
    shown, address = re.search(r"(\S+) of the held-out", reading.inner_text())[1], page.url
    page.get_by_role("button", name="Open this case in Explore").click()
    expect(accuracy(page)).to_have_text(shown)
    expect(page).to_have_url(re.compile("data=Rings"))
    finish(page)
    assert_a_swipe_on_the_chart_scrolls(page)

    page.get_by_test_id("stExpandSidebarButton").click()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "false")
    page.get_by_role("radio", name="Straight").click()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    page.evaluate("localStorage.clear()")  # Or it would stay closed for later tests.
    finish(page)
    page.go_back()
    expect(page.get_by_text("Memorizing: islands")).to_be_visible()
    expect(page).to_have_url(address)


def assert_a_swipe_on_the_chart_scrolls(page):
    page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")
    toolbar, chart = (page.locator(name).bounding_box() for name in (".modebar", CHART))
    assert toolbar["y"] + toolbar["height"] <= chart["y"] + 1
    touch = page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 8, "touchEnd"]):
        points = [] if kind == "touchEnd" else [{"x": 200, "y": chart["y"] + 150 - 25 * step}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_function("document.querySelector('[data-testid=stMain]').scrollTop > 100")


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
