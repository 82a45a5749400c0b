"""A real server and a real Chromium, for the browser benchmark and the browser tests."""

from __future__ import annotations

import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, Playwright

_COMMAND = (sys.executable, "-c", "from fda_dashboard.command import main; main()")
DRAWN = ".js-plotly-plot[data-drawings]"
# Streamlit fetches a widget's code on first use, so a skeleton can stand in for it after the run has ended.
IDLE = "document.querySelector('[data-test-script-state=notRunning]:not(:has([data-testid=stSkeleton]))')"


@contextmanager
def server(
    command: Sequence[str] = _COMMAND, folder: Path = Path(__file__).parents[1]
) -> Iterator[tuple[str, int]]:
    """Yield the address and the process id."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = ["--server.port", str(port), "--server.headless", "true"]
    process = subprocess.Popen([*command, *flags], cwd=folder, stdout=subprocess.DEVNULL)
    try:
        wait_for_port(port, process)
        yield f"http://127.0.0.1:{port}/", process.pid
    finally:
        process.kill()
        process.wait()


def wait_for_port(port: int, process: subprocess.Popen) -> None:
    while not _is_listening(port):
        if process.poll() is not None:
            raise RuntimeError("The server stopped before it was listening.")
        time.sleep(0.1)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def chromium_path(playwright: Playwright) -> str:
    """The system's, or else the one that `playwright install chromium` fetches."""
    found = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome"))
    return next(filter(None, found), playwright.chromium.executable_path)


def chromium(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(executable_path=chromium_path(playwright))


def finish(page: Page) -> None:
    """Wait for the end of a run that is known to have begun."""
    page.wait_for_function(IDLE, timeout=120_000)


def settle(page: Page) -> None:
    """Wait for the rerun that the last action started, and any that it starts in turn."""
    for _ in range(2):
        page.wait_for_timeout(200)
        finish(page)


def pick(page: Page, label: str, option: str) -> None:
    box = page.get_by_role("combobox", name=label).first
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()


def choose(page: Page, label: str, option: str) -> None:
    pick(page, label, option)
    settle(page)
