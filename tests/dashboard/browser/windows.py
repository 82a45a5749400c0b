"""The few things that Chromium, Firefox and WebKit are all asked to do.

Playwright drives only its own builds of the last two, so installed ones are driven by WebDriver.
"""

import json
import socket
import subprocess
import time
from contextlib import contextmanager
from http.client import HTTPConnection

from websockets.sync.client import connect

from benchmarks.serving import wait_for_port

_KEYS = {"ArrowLeft": "\ue012", "ArrowRight": "\ue014"}


def _stroke(key):
    strokes = [{"type": kind, "value": _KEYS[key]} for kind in ("keyDown", "keyUp")]
    return [{"type": "key", "id": "keyboard", "actions": strokes}]


class Window:
    narrowest = 390

    def wait(self, condition):
        deadline = time.monotonic() + 60
        while not self.run(f"Boolean({condition})"):
            assert time.monotonic() < deadline, f"Still not true at {self.run('location.href')}: {condition}"
            time.sleep(0.05)


class Chromium(Window):
    def __init__(self, page):
        self.page, self.open, self.run, self.press = page, page.goto, page.evaluate, page.keyboard.press

    def resize(self, width):
        self.page.set_viewport_size({"width": width, "height": 800})


class Firefox(Window):
    def __init__(self, socket):
        self.socket = socket
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": 0, "method": method, "params": params}))
        reply = json.loads(self.socket.recv(timeout=120))
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, address):
        self.call("browsingContext.navigate", context=self.context, url=address, wait="interactive")

    def run(self, expression):
        script, target = f"JSON.stringify(({expression}) ?? null)", {"context": self.context}
        reply = self.call(
            "script.evaluate", expression=script, target=target, awaitPromise=False, userActivation=True
        )
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def press(self, key):
        self.call("input.performActions", context=self.context, actions=_stroke(key))

    def resize(self, width):
        self.call(
            "browsingContext.setViewport", context=self.context, viewport={"width": width, "height": 800}
        )


class WebKit(Window):
    narrowest = 500  # Its toolbar does not fit a phone's width.

    def __init__(self, port):
        self.port, self.session = port, "/session"
        self.session += "/" + self.call("", capabilities={})["sessionId"]

    def call(self, path, method="POST", **body):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, self.session + path, json.dumps(body))
        reply = connection.getresponse()
        value = json.load(reply)["value"]
        assert reply.status == 200, value
        return value

    def open(self, address):
        self.call("/url", url=address)

    def run(self, expression):
        return self.call("/execute/sync", script=f"return {expression}", args=[])

    def press(self, key):
        self.call("/actions", actions=_stroke(key))

    def resize(self, width):
        self.call("/window/rect", width=width, height=900)


@contextmanager
def webkit(driver):
    """It needs a display, such as the one that `xvfb-run` gives."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([driver, f"--port={port}"]) as process:
        try:
            wait_for_port(port, process)
            window = WebKit(port)
            yield window
            window.call("", "DELETE")
        finally:
            process.terminate()


@contextmanager
def firefox(program, profile):
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')  # No calls home.
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "BiDi listening" in line)
            with connect(f"{address}/session", proxy=None) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()
