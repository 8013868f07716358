"""Each lesson, filled in as a student would, from a fresh kernel."""

import re
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell

from course_lib import exercises
from course_lib.publish.running import lessons, read, run
from tests.lessons.pages import checked_number, section

each_lesson = pytest.mark.parametrize("path", lessons(), ids=lambda path: path.name[:2])

# The checker needs the reference solutions. In every other cell, calling one is an error.
GUARD = """
from course_lib.exercises import of_lesson as _of_lesson

_references = {{
    exercise.solution: exercise.solution.__code__
    for number, exercise in _of_lesson("{lesson}").items()
    if number[-1].isalpha()
}}

def _refuse(*arguments, **options):
    raise AssertionError("The reference solution ran.")

def _guard(cell):
    for function, code in _references.items():
        function.__code__ = code if 'check("' in cell.raw_cell else _refuse.__code__

get_ipython().events.register("pre_run_cell", _guard)
"""


def filled_in(path, quality):
    """The lesson with the answers of answers/right_N.py or wrong_N.py typed into its cells."""
    text = (Path(__file__).parent / f"answers/{quality}_{path.name[1]}.py").read_text("utf-8")
    _, *parts = re.split(r"^# (\d\.\w+)$", text, flags=re.M)
    answers = dict(zip(parts[::2], parts[1::2], strict=True))
    notebook = read(path)
    for cell in notebook.cells:
        if (number := checked_number(cell)) in answers:
            cell.source = answers[number] + cell.source[cell.source.index('check("') :]
    return notebook


def verdicts(notebook):
    return {
        checked_number(cell): re.search(
            r'class="verdict (\w+)"', cell.outputs[0].data["text/html"]
        )[1]
        for cell in notebook.cells
        if checked_number(cell)
    }


def steps(path):
    return [number for number in exercises.of_lesson(path.name[1]) if number[-1].isalpha()]


def whose_ran(notebook):
    printed = "".join(o.get("text", "") for c in notebook.cells for o in c.get("outputs", []))
    return set(re.findall(r"Running (?:the )?(YOUR|REFERENCE) .*step (\d\.[A-Z])", printed))


def results(notebook):
    """The pictures and tables of the project."""
    cells = [cell for cell in section(notebook, "Project") if not checked_number(cell)]
    shown = [o.data for cell in cells for o in cell.get("outputs", []) if "data" in o]
    return [data.get("image/png", data.get("text/plain")) for data in shown]


@each_lesson
def test_right_answers_pass_and_make_the_projects_results(path):
    notebook = filled_in(path, "right")
    notebook.cells.insert(0, new_code_cell(GUARD.format(lesson=path.name[1])))
    run(notebook, path, "still")
    assert verdicts(notebook) == dict.fromkeys(exercises.of_lesson(path.name[1]), "correct")
    assert whose_ran(notebook) == {("YOUR", number) for number in steps(path)}
    # The student's code uses its random numbers in another order, so its draws are its own.
    assert results(notebook) != results(read(path))


@each_lesson
def test_with_wrong_answers_the_reference_stands_in(path):
    notebook = run(filled_in(path, "wrong"), path, "still")
    assert {verdicts(notebook)[number] for number in steps(path)} <= {"mistake", "wrong", "error"}
    assert whose_ran(notebook) == {("REFERENCE", number) for number in steps(path)}
    assert len(results(notebook)) == len(results(read(path)))
