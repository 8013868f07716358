"""Every notebook runs from a fresh kernel, and is committed in a state fit to read."""

import re
import subprocess
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell

from course_lib import exercises
from course_lib.publish.refresh import write_figures
from course_lib.publish.running import lessons, read, run
from tests.lessons.pages import checked_number, code_cells

each_lesson = pytest.mark.parametrize("path", lessons(), ids=lambda path: path.name[:2])

STRICT = """
import sys, warnings
warnings.simplefilter("error")
sys.path.append({root!r})
from tests.lessons.explorer_checks import check_explorer as _check_explorer
"""


@pytest.fixture
def committed(path, tmp_path):
    """The lesson as git has it staged. The working file may hold a student's answers by now."""
    if not (path.parents[1] / ".git").exists():
        return path
    staged = subprocess.check_output(["git", "show", f":./{path.name}"], cwd=path.parent)
    (tmp_path / path.name).write_bytes(staged)
    return tmp_path / path.name


def test_there_are_exactly_six():
    assert [path.stem for path in lessons()] == [
        "01_dice_direct_vs_gibbs",
        "02_rejection_and_importance",
        "03_markov_chain_stationarity",
        "04_metropolis_hastings_step_sizes",
        "05_gibbs_gaussian_mixture",
        "06_lda_collapsed_gibbs",
    ]


@each_lesson
def test_runs_without_warnings_and_every_explorer_works(path):
    """Each explorer's cell is run twice, to compare a much-used explorer with a fresh one."""
    notebook = read(path)
    cells = [new_code_cell(STRICT.format(root=str(Path(__file__).parents[2])))]
    for cell in code_cells(notebook):
        if checked_number(cell):
            continue  # no later cell may need an answer; the stubs are tested on their own
        cells.append(cell)
        if "Explorer(" in cell.source:
            again = [cell.source, "_check_explorer(*list(Out.values())[-2:])"]
            cells.extend(map(new_code_cell, again))
    notebook.cells = [*cells, new_code_cell("warnings.resetwarnings()")]  # before the shutdown
    run(notebook, path, "still")
    assert not [o.text for cell in cells for o in cell.outputs if o.get("name") == "stderr"]
    assert sum("Explorer(" in cell.source for cell in cells) >= 2 * 3


@each_lesson
def test_committed_outputs_are_clean(committed):
    notebook = read(committed)
    assert "widgets" not in notebook.metadata
    assert not re.search(
        r"widget-view|site-packages|/tmp/|/home/| at 0x", committed.read_text("utf-8")
    )
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    for cell in code_cells(notebook):
        assert not [
            o for o in cell.outputs if o.output_type == "error" or o.get("name") == "stderr"
        ]
        kinds = {kind for output in cell.outputs for kind in output.get("data", {})}
        if "Explorer(" in cell.source:
            assert kinds & {"image/png", "text/html"}
        if "image/png" in kinds:
            assert len(cell.metadata.get("alt", "")) > 40, f"No alt text: {cell.source}"


@each_lesson
def test_the_saved_figures_are_current(path, committed, tmp_path):
    saved = (path.parents[1] / "figures").glob(f"{path.name[:2]}_*.png")
    written = write_figures(committed, tmp_path)
    assert written
    assert {p.name: p.read_bytes() for p in written} == {p.name: p.read_bytes() for p in saved}


@each_lesson
def test_each_exercise_has_a_stub_that_is_not_attempted(path, committed):
    notebook = read(committed)
    declared = list(exercises.of_lesson(path.name[1]))
    verdicts = []
    for cell in code_cells(notebook):
        if checked_number(cell):
            exec(cell.source, {"check": lambda *given: verdicts.append(exercises.check(*given))})
    assert {v.number: v.status for v in verdicts} == dict.fromkeys(declared, "unattempted")

    stored = [
        o.data.get("text/markdown") for c in code_cells(notebook) for o in c.outputs if "data" in o
    ]
    assert all(verdict.help() in stored for verdict in verdicts), "Run `course refresh`."
