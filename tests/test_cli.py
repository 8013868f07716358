import os
import subprocess
import sys

import nbformat
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image

from course_lib import cli
from course_lib.publish.running import lessons, read

EXPLORER = """
import sys
import matplotlib.pyplot as plt
from course_lib.display import Explorer, use_style
use_style()
print("noise", file=sys.stderr)
Explorer(lambda a: plt.plot([0, a])[0].axes, a=[1, 2])
"""


def write(path, source):
    nbformat.write(new_notebook(cells=[new_code_cell(source, metadata={"alt": "A line."})]), path)
    return path


def test_refresh_stores_a_still_and_gives_the_same_bytes_twice(tmp_path, capsys):
    path = write(tmp_path / "내 lesson.ipynb", EXPLORER)
    assert cli.main(["refresh", str(path), str(path)]) == 0
    assert [line.split()[-1] for line in capsys.readouterr().out.splitlines()] == [
        "refreshed",
        "unchanged",
    ]
    (output,) = read(path).cells[0].outputs
    assert set(output.data) == {"image/png", "text/plain"}
    assert output.metadata["image/png"]["alt"] == "A line."


def test_a_failed_refresh_names_the_cell_and_changes_nothing(tmp_path, capsys):
    path = write(tmp_path / "broken.ipynb", "1 / 0")
    before = path.read_bytes()
    assert cli.main(["refresh", str(path)]) == 1
    assert "broken.ipynb, cell 1 (`1 / 0`): ZeroDivisionError" in capsys.readouterr().err
    assert path.read_bytes() == before


def test_a_handout_is_chosen_by_its_lessons_number(tmp_path, capsys):
    assert cli.main(["handouts", "7", "--out", str(tmp_path)]) == 1
    assert "There is no lesson 7" in capsys.readouterr().err
    assert cli.main(["handouts", "3", "--out", str(tmp_path)]) == 0
    assert {page.stem for page in tmp_path.glob("*.html")} == {"index", lessons()[2].stem}


def test_figures_are_written_for_every_lesson(tmp_path):
    assert cli.main(["figures", "--out", str(tmp_path)]) == 0
    assert {p.name[:2] for p in tmp_path.glob("*.png")} == {p.name[:2] for p in lessons()}
    with Image.open(tmp_path / "explorer.gif") as animation:
        assert animation.n_frames > 5


def test_a_korean_folder_can_be_named_on_a_western_stream(tmp_path):
    course = [sys.executable, "-c", "from course_lib.cli import main; raise SystemExit(main())"]
    printed = subprocess.check_output(
        [*course, "homework", "1", "--out", tmp_path / "숙제"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert rb"\uc219\uc81c" in printed
    assert len(list(tmp_path.glob("숙제/*.ipynb"))) == 1
