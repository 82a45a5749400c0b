"""What the server adds to Streamlit's own responses."""

import gzip
import secrets
from functools import cache

from plotly.offline import get_plotlyjs, get_plotlyjs_version
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PLOTLY = f"plotly-{get_plotlyjs_version()}.js"
"""The copy that comes with Plotly's package, so charts work offline. Relative, so any base path will do."""
COOKIE = "fisher_lab_browser"
_COOKIE_SECONDS = 7 * 24 * 3600
_PLOTLY_HEADERS = {"Cache-Control": "public, immutable, max-age=31536000", "Content-Encoding": "gzip"}


@cache
def compressed_plotly() -> bytes:
    # The comment asks V8 to compile the whole file in the background.
    return gzip.compress(f"//# allFunctionsCalledOnLoad\n{get_plotlyjs()}".encode(), 6)


class SiteMiddleware:
    """Serves plotly.js, redirects typed URLs, and sends each page with a cookie that names the browser."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self.app
        if scope["type"] == "http":
            request = Request(scope)
            if scope["path"].endswith(f"/{PLOTLY}"):
                app = Response(compressed_plotly(), headers=_PLOTLY_HEADERS, media_type="text/javascript")
            elif scope["path"].endswith("/explore"):  # Streamlit gives its first page no name.
                app = RedirectResponse(f"./?{request.url.query}".removesuffix("?"))
            elif scope["path"].endswith("/") and _is_about_a_lesson(request):
                app = RedirectResponse(f"./learn?{request.url.query}")
            elif "text/html" in request.headers.get("accept", ""):
                send = _with_page_headers(request, send)
        await app(scope, receive, send)


def _is_about_a_lesson(request: Request) -> bool:
    return "lesson" in request.query_params and all(key.startswith("lesson") for key in request.query_params)


def _with_page_headers(request: Request, send: Send) -> Send:
    name = request.cookies.get(COOKIE, "")
    if not (name.isascii() and name.isalnum()):
        name = secrets.token_hex(16)
    secure = "; Secure" if request.url.scheme == "https" else ""

    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers.append("Link", f"<./{PLOTLY}>; rel=modulepreload")  # Ready by the time Streamlit is.
            headers.append(
                "Set-Cookie", f"{COOKIE}={name}; Max-Age={_COOKIE_SECONDS}; HttpOnly; SameSite=Lax{secure}"
            )
        await send(message)

    return send_with_headers
