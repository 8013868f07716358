"""Homework notebooks, and handouts without solutions."""

import ast
import inspect
import re
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell, new_output

from course_lib.cli import main
from course_lib.display.source import source_of
from course_lib.exercises import of_lesson
from course_lib.exercises.checker import judge
from course_lib.publish.handouts.chapter import as_chapter
from course_lib.publish.handouts.markup import parse
from course_lib.publish.homework import checked_in, homework, restore_stubs
from course_lib.publish.running import lessons, read, run
from tests.publish.answering import answered
from tests.publish.handouts.made import code, save

each_lesson = pytest.mark.parametrize("path", lessons(), ids=lambda path: path.name[:2])


def shown(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "\n".join(o.get("text") or o.get("data", {}).get("text/markdown", "") for o in outputs)


@pytest.fixture
def lecture(tmp_path):
    """A lecturer's notebook, in which all that must not get out is called SECRET."""
    typed = code('def walk_step(z, log_p, s, rng):\n    """Mine."""\n    return z  # SECRET')
    typed.source += '\n\ncheck("4.2", walk_step)'
    typed.outputs = [new_output("stream", name="stdout", text="SECRET")]
    return save(
        tmp_path / "강의.ipynb",
        "# Week 4",
        code("from course_lib.exercises import check"),
        "Lecture text.\n\n### Exercise 4.1: a value",
        code("print('a picture')"),
        code("alphas = 0.4, 1  # SECRET"),
        code('# SECRET\ncheck("4.1", alphas)', tags=["solution"]),
        "### Exercise 4.2: a function",
        typed,
        code("SECRET = walk_step\nverdict = check('4.2', SECRET)"),
        code("def walk_step(*SECRET): pass"),
        "### Exercise 4.5: its check line is gone",
        code("error = 0.052  # SECRET"),
        code("needed = 6\nprint('SECRET')", tags=["solution"]),
        code("print(needed * 7)"),
        '### Problem 4.99: a proof\n\n<details class="solution">\n\nSECRET\n\n</details>',
        new_markdown_cell("SECRET", metadata={"tags": ["solution"]}),
        '<details class="answer">\n\nAs predicted.\n\n</details>',
    )


def test_no_typed_answer_reaches_the_homework(lecture, tmp_path):
    before = lecture.read_bytes()
    assert main(["homework", str(lecture), "--out", str(tmp_path / "out")]) == 0
    (path,) = (tmp_path / "out").iterdir()
    assert not re.search("SECRET|Lecture text|needed", path.read_text("utf-8"))
    sources = [cell.source for cell in read(path).cells]
    *_, picture, value, _, function, _, unchecked, _, written, empty, _ = sources
    assert picture == "print('a picture')"
    assert value == 'alphas = ...\n\ncheck("4.1", alphas)'
    assert '"""Mine."""\n    return ...\n' in function
    assert unchecked == 'error = ...\n\ncheck("4.5", error)'
    assert "lecturer marks it" in written and empty == ""
    assert lecture.read_bytes() == before


def test_no_typed_answer_reaches_a_handout_without_solutions(lecture, tmp_path):
    assert main(["handouts", str(lecture), "--out", str(tmp_path), "--no-solutions"]) == 0
    page = (tmp_path / "강의.html").read_text("utf-8")
    assert "SECRET" not in page and "is correct" not in page
    body = parse(page).main
    assert [printed.text for printed in body.select(".printed")] == ["a picture\n", "42\n"]
    assert "alphas = ..." in body.text and "As predicted." in body.text and body.select(".hint")


def test_homework_gives_hints_and_a_score_but_no_solution(lecture):
    notebook = homework(lecture)
    (cell,) = (cell for cell in notebook.cells if checked_in(cell) == ["4.1"])
    cell.source = cell.source.replace("...", "0.4, 1")
    text = shown(run(notebook, lecture, "still"))
    assert 'class="hint"' in text and "olution" not in text
    assert text.endswith("1 of 3 answers are right.\nStill to do: 4.2, 4.5.\n")


def test_exercises_can_be_chosen_and_work_is_never_overwritten(tmp_path, capsys):
    command = ["homework", "4", "--out", str(tmp_path), "--only", "4.6", "4.2"]
    assert main(command) == main(command) == 0
    (path,) = tmp_path.iterdir()
    assert [number for cell in read(path).cells for number in checked_in(cell)] == ["4.2", "4.6"]
    path.write_text("my work")
    assert main(command) == 1
    assert path.read_text() == "my work" and "left as it is" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["0"], "no lesson 0"), (["4", "--only", "3.1"], "has no 3.1"), (["x.ipynb"], "No such")],
)
def test_a_bad_request_is_explained(tmp_path, capsys, arguments, message):
    assert main(["homework", *arguments, "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_the_command_starts_without_the_heavy_modules():
    program = "import sys, course_lib.cli; print(*{'nbformat', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []


@each_lesson
def test_restored_stubs_are_the_lessons_own(path):
    restored = read(path)
    restore_stubs(restored, path.parent)
    for cell, original in zip(restored.cells, read(path).cells, strict=True):
        if "..." in original.source or not checked_in(original):  # not a student's answer
            assert cell.source == original.source


@each_lesson
def test_each_lessons_homework_stands_alone(path, tmp_path):
    nbformat.write(answered(read(path)), tmp_path / path.name)
    notebook = homework(tmp_path / path.name)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    assert all("..." in cell.source for cell in cells if checked_in(cell))
    count = len(of_lesson(path.name[1]))
    text = shown(run(answered(notebook), tmp_path / path.name, "still"))
    assert text.endswith(f"{count} of {count} answers are right.\n")


def functions_in(listings):
    """Each function that is listed, with the listed imports. Nothing else is run."""
    names = {}
    for listing in listings:
        try:
            nodes = ast.parse(listing).body
        except SyntaxError:  # printed text
            continue
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                exec(ast.unparse(node), names)
            elif isinstance(node, ast.FunctionDef):
                node.decorator_list = []
                exec(f"from __future__ import annotations\n{ast.unparse(node)}", names)
                yield names[node.name]
                yield from package_functions(node)


def package_functions(node):
    """What `show_source` listed, with the helpers that a student could import for it."""
    for name, module in list(sys.modules.items()):
        function = getattr(module, node.name, None) if name.startswith("course_lib.sam") else None
        function = getattr(function, "py_func", function)
        if inspect.isfunction(function) and function.__module__ == name:
            (source,) = ast.parse(source_of(function)).body
            if list(map(ast.dump, source.body)) == list(map(ast.dump, node.body)):
                yield function


@each_lesson
def test_no_listing_in_a_handout_without_solutions_passes_a_check(path):
    """The lesson's stored outputs stand in for a run. With solutions, every check must pass."""
    notebook = read(path)
    exercises = {n: each for n, each in of_lesson(path.name[1]).items() if each.is_code}

    def solved(solutions):
        body = as_chapter(notebook, path, solutions).body
        functions = list(functions_in(pre.get_text() for pre in body.select("pre")))
        return {
            number: function.__name__
            for number, exercise in exercises.items()
            for function in functions
            if not inspect.isgeneratorfunction(function) and judge(number, exercise, function)
        }

    assert solved(solutions=False) == {}
    assert solved(solutions=True).keys() == exercises.keys()
