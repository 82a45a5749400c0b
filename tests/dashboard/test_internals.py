"""If one of these fails after an upgrade, mend the function of fda_dashboard/internals.py that it names."""

import inspect
import re
from dataclasses import fields
from pathlib import Path

from starlette.formparsers import MultiPartParser
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import ScriptRunContext
from streamlit.web import cli

import fda_dashboard


def test_is_history_navigation_is_told_of_back_and_forward():
    assert "is_history_navigation" in [field.name for field in fields(ScriptRunContext)]


def test_session_can_be_watched_closed_and_emptied(app):
    for method in Runtime.is_active_session, Runtime.close_session:
        assert list(inspect.signature(method).parameters) == ["self", "session_id"]
    state = app().test.session_state
    state.tab.session._state.clear()
    assert "tab" not in state


def test_keep_uploads_off_the_disk_sets_the_limit_that_starlette_reads():
    assert "SpooledTemporaryFile(max_size=self.spool_max_size)" in inspect.getsource(MultiPartParser)


def test_run_streamlit_finds_its_command():
    assert "run" in cli.main.commands


def test_no_other_module_reaches_inside_streamlit():
    files = [*Path(fda_dashboard.__file__).parent.rglob("*.py"), *fda_dashboard.SITE.glob("pages/*.py")]
    reaching = [
        file.name for file in files if re.search(r"(from|import) streamlit\.", file.read_text("utf-8"))
    ]
    assert reaching == ["internals.py"]
