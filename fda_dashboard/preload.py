"""Has the browser fetch and compile Plotly while Streamlit is still starting.

Left alone, it asks for those 5 MB only once it meets a chart, and then compiles them on its main thread.
"""

from pathlib import Path

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_STATIC = Path(st.__file__).parent / "static"
# V8's hint to compile the whole file in the background. To other browsers it is only a comment.
_HINT = b"//# allFunctionsCalledOnLoad\n"
_CACHED = {"Cache-Control": "public, immutable, max-age=31536000"}  # The file's name holds its hash.


class PreloadPlotly:
    """Middleware, which does nothing if a release of Streamlit names the script otherwise."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.scripts = {
            script.relative_to(_STATIC).as_posix(): _HINT + script.read_bytes()
            for script in _STATIC.glob("static/js/PlotlyChart.*.js")
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_link(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    for name in self.scripts:
                        headers.append("Link", f"<./{name}>; rel=modulepreload")
            await send(message)

        app = self.app
        for name, body in self.scripts.items():
            if scope["type"] == "http" and scope["path"].endswith(f"/{name}"):
                app = Response(body, headers=_CACHED, media_type="text/javascript")
        await app(scope, receive, send_with_link)
