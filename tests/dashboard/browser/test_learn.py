import re

from playwright.sync_api import expect

from tests.dashboard.browser.steps import CHART, accuracy, finish


def test_a_student_with_a_phone_follows_a_link_to_a_lesson_and_on_to_explore(visit):
    page = visit("?lesson=4", width=390, theme="dark")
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
    page.go_back()
    expect(page.get_by_text("Memorizing: islands")).to_be_visible()
    expect(page).to_have_url(address)
