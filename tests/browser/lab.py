"""Driving a real JupyterLab, with settings and a workspace of its own."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

COURSE_LAB = [sys.executable, "-c", "from course_lib.cli import main; main()", "lab", "--dir"]
PLAIN_LAB = [sys.executable, "-m", "jupyterlab"]
PATIENCE_MS = 240_000
LAB_OPTIONS = (
    "--port=0",
    "--expose-app-in-browser",
    "--LabApp.extension_manager=readonly",  # or it would ask PyPI for extensions
)

SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},  # keep every cell on the page
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


@contextmanager
def serve(command, folder, scratch, options=LAB_OPTIONS):
    """Start a server on loopback, and yield what it says of itself: url, token, hostname."""
    home = {name: Path(scratch, name) for name in ["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"]}
    for plugin, values in SETTINGS.items():
        path = (
            home["JUPYTER_CONFIG_DIR"]
            / f"lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    options = ["--no-browser", "--allow-root", *options]
    env = os.environ | {name: str(path) for name, path in home.items()}
    with Path(scratch, "lab.log").open("w") as log:
        server = subprocess.Popen(
            [*command, str(folder), *options], env=env, stdout=log, stderr=log
        )
    try:
        for _ in range(1200):
            time.sleep(0.1)
            assert server.poll() is None, Path(scratch, "lab.log").read_text()
            if list(home["JUPYTER_RUNTIME_DIR"].glob("*server-*-open.html")):
                break
        (info,) = home["JUPYTER_RUNTIME_DIR"].glob("*server-*.json")
        yield json.loads(info.read_text())
    finally:
        server.terminate()
        server.wait(60)


def command(page, name, **arguments):
    script = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }"
    page.evaluate(script, [name, arguments])


def visit(page, server, path=""):
    page.set_default_timeout(PATIENCE_MS)
    page.goto(f"{server['url']}{path}?token={server['token']}")
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
    )


def run_all(page):
    command(page, "notebook:run-all-cells")
    expect(page.locator(".jp-InputPrompt:has-text('*')")).to_have_count(0, timeout=PATIENCE_MS)
