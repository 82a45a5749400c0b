import base64
import json
import sys
from urllib.parse import parse_qsl

import numpy as np
import plotly.graph_objects as go
import pytest
from streamlit.testing.v1 import AppTest

from fda_dashboard import server
from fda_dashboard.navigation import PAGES

# AppTest.from_file("app.py") would run nothing, since that file only defines an st.App.
SCRIPT = """
from unittest.mock import patch
import streamlit as st
from fda_dashboard import server
from fda_dashboard.navigation import main

real = st.navigation
with patch("streamlit.navigation", lambda pages, **options: real([pages[st.session_state.page]])):
    main()
"""


def decoded(part):
    """Plotly's base 64 arrays as lists."""
    if isinstance(part, list):
        return [decoded(item) for item in part]
    if not isinstance(part, dict):
        return part
    if "bdata" not in part:
        return {name: decoded(value) for name, value in part.items()}
    shape = [int(side) for side in part.get("shape", "-1").split(",")]
    return np.frombuffer(base64.b64decode(part["bdata"]), part["dtype"]).reshape(shape).tolist()


class App:
    """A page of the dashboard, without a browser."""

    def __init__(self, page="explore", **url):
        self.test = AppTest.from_string(SCRIPT, default_timeout=120)
        self.test.session_state.page = PAGES.index(page)
        self.test.query_params.update({key: str(value) for key, value in url.items()})
        self.tabs = {}
        self.run()

    def run(self):
        for key, name in self.tabs.items():  # AppTest cannot open a tab, and reports none as open.
            self.test.session_state[key] = name
        self.test.run()
        assert not (failed := self.test.exception), "\n".join(
            [*failed[0].stack_trace[-4:], failed[0].message]
        )
        return self

    def set(self, kind, key, value):
        getattr(self.test, kind)(key=key).set_value(value)
        return self.run()

    def override(self, label, value, kind="selectbox"):
        next(widget for widget in getattr(self.test, kind) if widget.label == label).set_value(value)
        return self.run()

    def click(self, label):
        next(button for button in self.test.button if button.label.startswith(label)).click()
        return self.run()

    def go(self, page):
        self.test.session_state.page = PAGES.index(page)
        return self.run()

    def tab(self, name):
        self.tabs[f"{PAGES[self.test.session_state.page]}_tab"] = name
        return self.run()

    def upload(self, name, text, slot="sidebar_file"):
        picker = next(picker for picker in self.test.file_uploader if picker.key.startswith(slot))
        picker.set_value((name, text if isinstance(text, bytes) else text.encode(), "text/csv"))
        return self.run()

    @property
    def charts(self):
        """Passed through Plotly's validation, which the dashboard skips."""
        figures = [json.loads(chart.proto.bytes) for chart in self._components("chart")]
        return [go.Figure(decoded(figure["data"]), decoded(figure["layout"])) for figure in figures]

    @property
    def url(self):
        """The query that the browser is told to show."""
        (address,) = self._components("address")
        return dict(parse_qsl(json.loads(address.proto.json)["query"]))

    def _components(self, name):
        return [part for part in self.test.get("bidi_component") if part.proto.component_name == name]

    @property
    def metrics(self):
        return {metric.label: metric.value for metric in self.test.metric}

    @property
    def errors(self):
        return [error.value.replace("\\", "") for error in self.test.error]

    @property
    def text(self):
        kinds = ("subheader", "markdown", "caption", "info", "warning", "success")
        return " ".join(part.value for kind in kinds for part in getattr(self.test, kind)).replace("\\", "")

    def remembered(self, slot):
        return list(self.test.session_state.tab.memory._slots[slot].values())[-1].value


@pytest.fixture
def app(monkeypatch):
    # Every AppTest would search all installed packages for components, and ours are not declared there.
    monkeypatch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", lambda: [])
    monkeypatch.setattr("psutil.cpu_percent", lambda interval: 0)  # Timings need not wait for quiet here.
    monkeypatch.setattr("fda_dashboard.timing._SHORT_SECONDS", 0)  # Nor be repeated.
    monkeypatch.setattr("fda_core.study.panel._FOLDS", 2)
    monkeypatch.setattr(server, "browser_name", lambda: "one browser")
    monkeypatch.setattr(server, "_tabs", set())
    # AppTest leaves its script as the main module, which a process that is spawned later would run.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    return App


@pytest.fixture
def flowers(iris):
    """Iris as a user's file, with awkward names and two rows to classify."""
    names = {"setosa": "=1+1", "versicolor": "<b>bold</b>", "virginica": "**x** [a](b) :smile:"}
    rows = [
        f"s{i},{','.join(map(str, x))},{names[label]}" for i, (x, label) in enumerate(zip(*iris, strict=True))
    ]
    return "\n".join(["id,@a,<i>b</i>,c'\"),d,species", *rows, "new1,5,3.4,1.5,0.2,", "new2,7,3,6,,"])
