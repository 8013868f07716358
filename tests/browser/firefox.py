"""Driving an installed Firefox by WebDriver BiDi, which needs no driver program."""

import json
import os
import re
import shutil
import subprocess
from contextlib import closing, contextmanager

from websocket import create_connection

NAMES = [os.environ.get("FIREFOX", "firefox-esr"), "firefox"]
FIREFOX = next(filter(None, map(shutil.which, NAMES)), None)
ARROW_RIGHT = "\ue014"


class Tab:
    def __init__(self, socket):
        self.socket = socket
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 0, "method": method, "params": params}))
        reply = json.loads(self.socket.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, path):
        size = {"width": 1280, "height": 720}
        self.send("browsingContext.setViewport", context=self.context, viewport=size)
        url = path.as_uri()
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")
        self.evaluate("window.MathJax?.startup.promise")

    def evaluate(self, expression):
        as_json = f"(async () => JSON.stringify(await ({expression}) ?? null))()"
        target = {"context": self.context}
        reply = self.send("script.evaluate", expression=as_json, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def press(self, key):
        strokes = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": strokes}
        self.send("input.performActions", context=self.context, actions=[keyboard])


@contextmanager
def firefox_tab(profile):
    command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = (re.search(r"ws://\S+", line) for line in process.stderr)
            address = next(filter(None, said))[0]
            socket = create_connection(f"{address}/session", timeout=60, suppress_origin=True)
            with closing(socket):
                yield Tab(socket)
        finally:
            process.terminate()
