"""From a key press to the new picture, in a real JupyterLab, on frames that are not yet cached."""

import re
import statistics
import tempfile
from pathlib import Path

import nbformat

from course_lib.publish.running import lessons, read
from tests.browser import lab
from tests.browser.chromium import chromium

# The same figure and the same drawing code, in the usual way: a new pyplot figure at each move.
PEER = """
from unittest.mock import patch
from ipywidgets import SelectionSlider, interact
from matplotlib_inline.backend_inline import set_matplotlib_formats

set_matplotlib_formats("png")

sizes = [0.05, 0.1, 0.2, 0.5, 1, 2, 3, 6, 10, 20, 40, 100]

@interact(sigma=SelectionSlider(options=sizes, value=0.1))
def peer(sigma):
    with patch.multiple(views, Figure=plt.figure, redrawn=lambda figure: lambda draw: draw):
        views.step_sizes(log_mixture, 1, (-6, 9), (0.02, 2.26))(sigma, 2000, 0)
    plt.show()
"""

# Milliseconds until a picture has loaded or an HTML view has changed; null if neither happens.
MOVE = """(control, step) => new Promise(done => {
    const cell = control.closest(".jp-OutputArea"), began = performance.now();
    const finish = () => done(performance.now() - began);
    cell.addEventListener("load", finish, {capture: true, once: true});
    const text = cell.querySelector(".widget-vbox > .widget-html");
    if (text) new MutationObserver(finish).observe(text, {childList: true, subtree: true});
    setTimeout(() => done(null), 15000);
    if (control.tagName === "SELECT") {
        control.selectedIndex += step;
        control.dispatchEvent(new Event("change", {bubbles: true}));
    } else {
        const key = step > 0 ? "ArrowRight" : "ArrowLeft";
        control.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    }
})"""
PLACE = """c => c.tagName === "SELECT" ? [c.selectedIndex, c.length - 1]
    : ["aria-valuenow", "aria-valuemax"].map(name => Number(c.getAttribute(name)))"""


def move(control, step):
    control.scroll_into_view_if_needed()
    control.page.wait_for_timeout(100)
    return control.evaluate(MOVE, step)


def every_control(cell):
    """Move each control up to eight places towards its farther end, so that no frame recurs."""
    for control in cell.locator(".noUi-handle, .widget-dropdown select").all():
        at, last = control.evaluate(PLACE)
        step, room = (1, last - at) if last - at >= at else (-1, at)
        yield from filter(None, (move(control, step) for _ in range(min(room, 8))))


def flagship(page):
    ours = page.locator(".jp-CodeCell", has_text="views.step_sizes(log_mixture, start")
    peer = page.locator(".jp-CodeCell", has_text="def peer(")
    pairs = []
    for step, moves in [(1, 10), (-1, 11), (1, 11), (-1, 7)]:
        for _ in range(moves):
            pairs.append([move(c.locator(".noUi-handle").first, step) for c in (ours, peer)])
        ours.get_by_role("button", name="New draw").click()  # a new seed: nothing is cached
        page.wait_for_timeout(500)
    mine, theirs = (statistics.median(side) for side in zip(*pairs, strict=True))
    work = "Lesson 4's σ slider"
    times = {"ours (ms)": mine, "peer (ms)": theirs, "lead": theirs / mine}
    return {"work": work, "peer": "interact + pyplot"} | times


def run():
    rows = []
    with (
        tempfile.TemporaryDirectory() as folder,
        chromium() as browser,
        lab.serve(lab.PLAIN_LAB, folder, folder) as server,
    ):
        for path in lessons():
            notebook = read(path)
            if path.name.startswith("04"):
                notebook.cells.append(nbformat.v4.new_code_cell(PEER))
            nbformat.write(notebook, Path(folder, path.name))
            page = browser.new_page(viewport={"width": 1400, "height": 1000})
            lab.visit(page, server, f"lab/workspaces/{path.stem}/tree/{path.name}")
            lab.run_all(page)
            if path.name.startswith("04"):
                yield flagship(page)
            for cell in page.locator(".jp-CodeCell", has_text="Explorer(").all():
                source = cell.locator(".cm-content").text_content()
                name = re.search(r"Explorer\(\s*(?:views\.)?(\w+)", source)[1]
                times = list(every_control(cell))
                figures = {"median (ms)": statistics.median(times), "slowest (ms)": max(times)}
                rows.append({"lesson": path.name[1], "explorer": name} | figures)
            page.evaluate("window.jupyterapp.serviceManager.sessions.shutdownAll()")
            page.close()
    yield from rows
