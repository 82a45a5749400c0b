"""All that is used of Streamlit and Starlette beyond their public interfaces. Each has a test."""

from __future__ import annotations

from starlette.formparsers import MultiPartParser
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx


def is_history_navigation() -> bool:
    """Whether Back or Forward started this run."""
    return bool((context := get_script_run_ctx()) and context.is_history_navigation)


class Session:
    """Streamlit's side of the tab that is running. Its methods are for the server's event loop."""

    def __init__(self) -> None:
        context = get_script_run_ctx()
        self._id = context.session_id if context else ""
        self._state = context.session_state._state if context else None

    def is_connected(self) -> bool:
        return Runtime.instance().is_active_session(self._id)

    def close(self) -> None:
        """Streamlit would keep a closed tab's session, and its files, until some later visitor comes."""
        Runtime.instance().close_session(self._id)
        if self._state:
            self._state.clear()  # Its loop also holds the last session that it served.


def keep_uploads_off_the_disk() -> None:
    MultiPartParser.spool_max_size = 0  # No limit. Above it, an upload passes through a temporary file.


def run_streamlit(arguments: list[str], name: str) -> None:
    """As the `streamlit` command, in this process."""
    from streamlit.web import cli

    cli.main(arguments, prog_name=name)
