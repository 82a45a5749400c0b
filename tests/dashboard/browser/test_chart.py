"""What only a browser can show of the chart."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.serving import settle
from fda_core import Study, load_sample
from tests.dashboard.browser.steps import CHART, downloaded, drag, open_tab, pixel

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
    figure = page.get_by_role("button", name="Figure (HTML)")
    assert b"Sample %{text}" not in downloaded(page, figure)
    page.get_by_text("Include sample ids").click()
    settle(page)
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


def test_on_a_phone_a_swipe_scrolls_the_page_and_a_choice_closes_the_drawer(visit):
    page = visit("?data=Handwritten+digits", width=390, touch=True)
    toolbar, chart = (page.locator(name).bounding_box() for name in (".modebar", CHART))
    assert toolbar["y"] + toolbar["height"] <= chart["y"] + 1
    touch, (x, y) = page.context.new_cdp_session(page), (200, chart["y"] + 150)
    for step in range(9):
        points = [{"x": x, "y": y - 25 * step}]
        touch.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points}
        )
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_function("document.querySelector('[data-testid=stMain]').scrollTop > 100")

    page.get_by_test_id("stExpandSidebarButton").click()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "false")
    page.get_by_role("radio", name="Manual").click()
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")
    page.evaluate("localStorage.clear()")  # Or it would stay closed for later tests.
