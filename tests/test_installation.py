"""The wheel, unpacked away from the checkout, and the command that it provides."""

import os
import socket
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from benchmarks.serving import server
from fda_dashboard import command

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site-packages")
    return folder / "site-packages"


def test_the_wheel_adds_only_our_two_packages(installed):
    assert {path.name for path in installed.iterdir() if path.suffix != ".dist-info"} == {
        "fda_core",
        "fda_dashboard",
    }
    assert not list(installed.rglob("*.pyc"))


def test_the_installed_dashboard_has_its_pages_and_samples(installed, tmp_path):
    code = """
import fda_dashboard
from streamlit.testing.v1 import AppTest
app = AppTest.from_string("from fda_dashboard.navigation import main; main()", default_timeout=60)
app.query_params["data"] = "Spoken vowels"
print(fda_dashboard.SITE, app.run().metric[0].label)
"""
    environment = os.environ | {"PYTHONPATH": str(installed)}
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert run.stdout.strip() == f"{installed / 'fda_dashboard' / 'site'} Held-out accuracy"


def test_the_command_serves_on_loopback_from_any_folder(installed, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(installed))
    with server(folder=tmp_path) as (address, pid):
        assert build_opener(ProxyHandler({})).open(f"{address}_stcore/health").read() == b"ok"
        assert {c.laddr.ip for c in psutil.Process(pid).net_connections() if c.status == "LISTEN"} == {
            "127.0.0.1"
        }


@pytest.mark.parametrize("is_headless", [False, True])
def test_the_browser_opens_on_the_port_in_use_unless_headless(monkeypatch, is_headless):
    options = {"server.headless": is_headless, "server.address": "127.0.0.1", "server.baseUrlPath": ""}
    opened = []
    monkeypatch.setattr(command.st, "get_option", options.get)
    monkeypatch.setattr(command.webbrowser, "open", opened.append)
    with socket.create_server(("127.0.0.1", 0)) as listening:
        command.open_browser_when_listening()
        assert opened == ([] if is_headless else [f"http://127.0.0.1:{listening.getsockname()[1]}/"])
