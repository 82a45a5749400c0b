"""The `fisher-lab` command: one of the core's commands, or else `streamlit run` on our app."""

import sys
import threading
import time
import webbrowser

import psutil
import streamlit as st

from . import SITE
from .internals import run_streamlit


def main() -> None:
    if sys.argv[1:] and (not sys.argv[1].startswith("-") or sys.argv[1] in ("-h", "--help", "--version")):
        from fda_core.commands import cli

        cli(prog_name="fisher-lab")
    else:
        serve()


def serve() -> None:
    threading.Thread(target=open_browser_when_listening, daemon=True).start()
    run_streamlit(["run", str(SITE / "app.py"), *sys.argv[1:]], "fisher-lab")


def open_browser_when_listening() -> None:
    """Streamlit opens no browser for an `st.App`. It moves on from a busy port, so ask which one it took."""
    while not (ports := [c.laddr.port for c in psutil.Process().net_connections() if c.status == "LISTEN"]):
        time.sleep(0.1)
    if st.get_option("server.headless"):
        return
    address = st.get_option("server.address")
    host = "localhost" if address in (None, "0.0.0.0") or ":" in address else address
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    webbrowser.open(f"{scheme}://{host}:{ports[0]}/{st.get_option('server.baseUrlPath').strip('/')}")
