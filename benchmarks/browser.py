"""How the dashboard feels in Chromium, which shares the machine with the server."""

import itertools
import statistics
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urlencode

import numpy as np
import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from fda_core.comparison.verdict import duration
from fda_core.data import SAMPLES, load_sample

from .first_chart import devtools, first_chart
from .measuring import Table, megabytes
from .serving import DRAWN, choose, chromium, chromium_path, server, settle

_MANUAL = {"method": "Exact FDA", "regularization": "Manual"}
# Resolves with the time from the next key press until the frame with the new points has been painted.
_WATCH_REDRAW = """() => {
  const chart = () => document.querySelector(".js-plotly-plot");
  const state = () => [chart()?.dataset.drawings, chart()?.data?.at(-1).x.bdata];
  const before = state();
  window.redraw = new Promise(resolve => addEventListener("keydown", ({timeStamp}) => {
    const look = () => state().every((part, i) => part && part !== before[i])
      ? requestAnimationFrame(() => resolve((performance.now() - timeStamp) / 1000))
      : requestAnimationFrame(look);
    look();
  }, {once: true, capture: true}));
}"""


def browser() -> Table:
    yield ["Measure", "Result"]
    with server() as (address, pid), sync_playwright() as playwright:
        with devtools(chromium_path(playwright)) as call:
            yield ["First chart for the server's first visitor", duration(first_chart(call, address, False))]
            for name, is_debugged in ("later visitors", False), ("the same with script debugging on", True):
                seconds = [first_chart(call, address, is_debugged) for _ in range(5)]
                yield [f"First chart, {name}: median and worst of five", _median_and_worst(seconds)]

        window = chromium(playwright)
        for sample in SAMPLES.values():
            with _open(window, address, data=sample.title, **_MANUAL) as page:
                seconds = _redraws(page)
            yield [f"Moving δ, {sample.title}: median and worst of five", _median_and_worst(seconds)]
        with _open(window, address) as page:
            seconds = _redraws_of_a_large_file(page)
        yield ["Moving δ, a file of 70,000 × 784: median and worst of five", _median_and_worst(seconds)]
        yield from _refits(window)

        yield [
            "From moving a slider during a 16,000-row kernel fit to the next chart",
            duration(_abandon(window, address)),
        ]

        page, sizes = _open(window, address), []
        page.get_by_text("All methods and settings").click()
        settle(page)
        methods = itertools.cycle(
            ["Sketch: CountSketch", "QR + FDA", "Exact FDA", "Random Fourier features", "PCA + FDA"]
        )
        for sample in itertools.islice(itertools.cycle(SAMPLES.values()), 150):
            for label, option in ("Data set", sample.title), ("Method", next(methods)):
                choose(page, label, option)
                sizes.append(psutil.Process(pid).memory_info().rss)
        peaks = ", ".join(megabytes(max(sizes[start : start + 100])) for start in (0, 100, 200))
        yield ["Server's largest size in each hundred of 300 changes of data set and method", peaks]


def _median_and_worst(seconds: list[float]) -> str:
    return f"{duration(statistics.median(seconds))}, {duration(max(seconds))}"


def _open(window: Browser, address: str, **view: str) -> Page:
    page = window.new_page(viewport={"width": 1366, "height": 768})
    page.goto(f"{address}?{urlencode(view)}")
    page.wait_for_selector(DRAWN, timeout=120_000)
    return page


def _redraws(page: Page) -> list[float]:
    return [_redraw(page, key) for key in ["ArrowRight"] * 3 + ["ArrowLeft"] * 2]


def _redraws_of_a_large_file(page: Page) -> list[float]:
    """The Fashion-MNIST sample seven times over with noise, which is the size of the whole data set."""
    sample, rng = load_sample("fashion-mnist"), np.random.default_rng(0)
    X = np.tile(sample.X, (7, 1)).astype(np.int16)
    X = np.clip(X + rng.integers(-20, 21, X.shape, np.int16), 0, 255).astype(np.uint8)
    with NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, X=X, y=np.tile(sample.y, 7))
        page.locator("input[type=file]").set_input_files(file.name)
        page.get_by_text("70,000 samples in").wait_for(timeout=120_000)
    settle(page)
    page.get_by_role("radio", name="Manual").click()
    return _redraws(page)


def _redraw(page: Page, key: str) -> float:
    settle(page)
    page.wait_for_timeout(500)
    return _move(page, "δ", key)


def _move(page: Page, slider: str, key: str) -> float:
    page.get_by_role("slider", name=slider).focus()
    page.evaluate(_WATCH_REDRAW)
    page.keyboard.press(key)
    return page.evaluate("window.redraw")


def _refits(window: Browser) -> Table:
    with NamedTemporaryFile() as file:
        log, command = Path(file.name), [sys.executable, "-m", "benchmarks.counting", file.name]

        def work_since_last() -> str:
            settle(page)
            words = log.read_text().split()
            log.write_text("")
            return f"{words.count('factorization')}, {words.count('solve')}"

        with server(command) as (address, _), _open(window, address, data="Fashion-MNIST", **_MANUAL) as page:
            work_since_last()
            moves = len(_redraws(page))
            yield [f"Factorizations and solves in {moves} moves of δ, on Fashion-MNIST", work_since_last()]
            choose(page, "x axis", "LD3")
            choose(page, "y axis", "LD4")
            for name in "Confusion", "Statistics":
                page.get_by_role("tab", name=name).click()
                settle(page)
            yield ["The same in changing both axes and opening Confusion and Statistics", work_since_last()]


def _abandon(window: Browser, address: str) -> float:
    """The slider cuts the rows to a handful, so the old fit is all that could be slow."""
    page = _open(window, address, data="Rings", rows="20000", held_out="20", method="Exact FDA")
    page.get_by_text("Size", exact=True).click()
    page.get_by_role("radio", name="Curved").click()
    page.get_by_text("Fitting Kernel FDA").wait_for(timeout=60_000)
    page.wait_for_timeout(4000)
    seconds = _move(page, "Rows", "Home")
    page.close()
    return seconds
