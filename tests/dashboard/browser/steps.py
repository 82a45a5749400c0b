"""What a visitor does to a Playwright page."""

from benchmarks.serving import DRAWN, finish, settle

CHART = DRAWN
_PIXEL = """(chart, [x, y]) => {
  const [box, {xaxis, yaxis}] = [chart.getBoundingClientRect(), chart._fullLayout];
  return [box.x + xaxis._offset + xaxis.l2p(x), box.y + yaxis._offset + yaxis.l2p(y)];
}"""


def click_and_settle(page, control):
    """However late the server answers. Every run writes the address, even if it stays the same."""
    with page.expect_event("framenavigated"):
        control.click()
    settle(page)


def go(page, name):
    page.get_by_role("link", name=name).first.click()
    page.wait_for_function("name => document.title === `${name} · Fisher Lab`", arg=name)
    finish(page)


def open_tab(page, name):
    """Any but the first, which the URL does not name."""
    page.get_by_role("tab", name=name).click()
    page.wait_for_function(
        "name => [...new URLSearchParams(location.search).values()].includes(name)", arg=name
    )
    finish(page)


def assert_on_first_screen(page, *selectors):
    page.wait_for_function(
        "all => all.every(one => document.querySelector(one)?.getBoundingClientRect().bottom < innerHeight)",
        arg=selectors,
    )


def accuracy(page):
    return page.get_by_test_id("stMetricValue").first


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()


def pixel(page, point):
    """Where a point on the chart's axes is in the window."""
    return page.locator(CHART).evaluate(_PIXEL, point)


def drag(page, start, end):
    page.mouse.move(*pixel(page, start))
    page.mouse.down()
    page.mouse.move(*pixel(page, end), steps=5)
    page.mouse.up()
