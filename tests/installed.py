"""Checks of an installed course. `.ci/wheel` runs this in an empty folder, outside the checkout.

Its argument is the wheel. It leaves notebooks in `handouts/` that install it, for `.ci/colab`.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import course_lib
from course_lib import data

COURSE = Path(sys.executable).with_name("course")

assert Path(course_lib.__file__).is_relative_to(sys.prefix)
assert len(data.load("sotu")) == 2988 and len(data.load("penguins")) == 344

mine = Path("from-dice-to-topics/03_markov_chain_stationarity.ipynb")
mine.parent.mkdir()
mine.write_text("my work")
runtime = Path("runtime").resolve()
lab = [COURSE, "lab", "--no-browser", "--allow-root", "--port=0", "--log-level=ERROR"]
with subprocess.Popen(lab, env=os.environ | {"JUPYTER_RUNTIME_DIR": str(runtime)}) as server:
    try:
        for _ in range(1200):
            time.sleep(0.1)
            if server.poll() is not None or list(runtime.glob("jpserver-*-open.html")):
                break
        (info,) = (json.loads(path.read_text()) for path in runtime.glob("jpserver-*.json"))
    finally:
        server.terminate()
assert info["token"] and info["hostname"] == "127.0.0.1"
assert Path(info["root_dir"]) == mine.parent.resolve()
assert len(list(mine.parent.glob("*.ipynb"))) == 6 and mine.read_text() == "my work"

install = ["--install", sys.argv[1], "--out", "handouts"]
subprocess.run([COURSE, "handouts", *install], check=True)
subprocess.run([COURSE, "homework", "4", *install], check=True)
assert len(list(Path("handouts").glob("*.ipynb"))) == 7
assert len(list(Path("handouts").glob("*.html"))) == 7
print("The installed course works.")
