"""Checks on a host that has Colab's versions and lacks the course. `.ci/colab` runs this.

Arguments: the host's Python, and a folder of notebooks that were made with `--install`.
"""

import os
import socket
import subprocess
import sys
from multiprocessing.pool import ThreadPool
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from course_lib.display.live import WIDGET_TYPE
from tests.browser import lab
from tests.browser.chromium import chromium

HOST, FOLDER = sys.argv[1], Path(sys.argv[2])
SOON = {"timeout": 60_000}

MOVE_EVERY_CONTROL = """
import ipywidgets
everything = list(ipywidgets.Widget.widgets.values())
for control in everything:
    if hasattr(control, "index"):
        control.index = abs(control.index - 1) % len(control.options)
for text in everything:
    assert not (isinstance(text, ipywidgets.HTML) and "Error:</b>" in text.value), text.value
"""
EXPLORER = """
import matplotlib.pyplot as plt
from course_lib.display import Explorer, Slider
Explorer(lambda a: plt.subplots()[1].plot([0, a])[0].axes, a=Slider([1, 2, 3], 2, play=True))
"""


def packages():
    listed = subprocess.check_output([HOST, "-m", "pip", "list", "--format=freeze"], cwd=FOLDER)
    return set(listed.decode().split())


def faults(path):
    """Run a notebook with live explorers, and list its errors, warnings and dead explorers."""
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(new_code_cell(MOVE_EVERY_CONTROL))
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, path.name)
        nbformat.write(notebook, copy)
        execute = [Path(HOST).with_name("jupyter-execute"), "--inplace", "--allow-errors", copy]
        subprocess.run(execute, cwd=scratch, check=True)
        cells = nbformat.read(copy, as_version=4).cells
    found = []
    for number, cell in enumerate(cells, 1):
        outputs = cell.get("outputs", [])
        texts = [f"{o.ename}: {o.evalue}" for o in outputs if o.output_type == "error"]
        texts += [o.text for o in outputs if o.get("name") == "stderr"]
        is_live = any(WIDGET_TYPE in output.get("data", {}) for output in outputs)
        if cell.cell_type == "code" and "Explorer(" in cell.source and not is_live:
            texts.append("The explorer has no controls.")
        found += [f"{path.name}, cell {number}: {text}" for text in texts]
    return found


def move_a_slider_in_a_browser(scratch):
    """Notebook 6 has the front end of ipywidgets 7."""
    nbformat.write(new_notebook(cells=[new_code_cell(EXPLORER)]), Path(scratch, "slider.ipynb"))
    classic = [Path(HOST).with_name("jupyter-notebook"), "--notebook-dir"]
    with socket.create_server(("127.0.0.1", 0)) as probe:  # Notebook 6 cannot take --port=0
        options = ["--ip=127.0.0.1", f"--port={probe.getsockname()[1]}"]
    with lab.serve(classic, scratch, scratch, options) as server, chromium() as browser:
        page = browser.new_page()
        page.goto(f"{server['url']}notebooks/slider.ipynb?token={server['token']}")
        page.wait_for_function("window.Jupyter?.notebook?.kernel?.info_reply?.status", **SOON)
        page.evaluate("Jupyter.notebook.execute_all_cells()")
        picture, readout = page.locator("img.widget-image"), page.locator(".widget-readout")
        before = picture.screenshot(**SOON)
        source = picture.get_attribute("src")
        page.locator(".ui-slider-handle").press("ArrowRight")
        expect(readout).to_have_text("3", **SOON)
        expect(picture).not_to_have_attribute("src", source, **SOON)
        assert picture.screenshot() != before
        page.locator(".widget-play button").first.click()  # at the end, play starts again
        expect(readout).to_have_text("1", **SOON)


os.environ.pop("PYTHONPATH", None)  # the host must not see the checkout
os.environ |= dict.fromkeys(
    ["TQDM_DISABLE", "OMP_NUM_THREADS", "PYDEVD_DISABLE_FILE_VALIDATION"], "1"
)
first, *others = sorted(FOLDER.glob("*.ipynb"))

before = packages()
found = faults(first)  # alone, because it installs the course
after = packages()
assert before < after, f"The host's packages changed: {before ^ after}"
print("Installed:", *sorted(after - before))
with ThreadPool(2) as pool:
    found += [fault for each in pool.map(faults, reversed(others), 1) for fault in each]
assert not found, "\n".join(found)
with TemporaryDirectory() as scratch:
    move_a_slider_in_a_browser(scratch)
print(f"{1 + len(others)} notebooks run on Colab's versions, and a slider moves.")
