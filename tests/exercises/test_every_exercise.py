"""What holds for every exercise. Other ways of being right or wrong are in the lessons' files."""

import ast
import re

import pytest
from IPython.core.inputtransformer2 import TransformerManager

from course_lib.exercises import LESSONS, check, of_lesson
from course_lib.exercises.listing import as_typed
from course_lib.publish.running import lessons, read, run

each_lesson = pytest.mark.parametrize("lesson", LESSONS)


def meanings(nodes):
    """Yield each global name that is bound, with the module's name if it is an import."""
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                yield alias.asname or alias.name, f"{getattr(node, 'module', '')} {alias.name}"
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, None
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id, None
        elif not isinstance(node, ast.comprehension):
            yield from meanings(ast.iter_child_nodes(node))


@each_lesson
def test_there_are_five_exercises_and_three_are_code(lesson):
    exercises = of_lesson(lesson).values()
    assert len(exercises) >= 5
    assert sum(exercise.is_code for exercise in exercises) >= 3
    assert all(
        exercise.hints and exercise.mistakes and exercise.reasoning for exercise in exercises
    )


@each_lesson
def test_the_solutions_pass(lesson):
    for number, exercise in of_lesson(lesson).items():
        verdict = check(number, exercise.solution if exercise.is_code else exercise.solution())
        assert verdict.status == "correct", verdict


@each_lesson
def test_a_pasted_solution_needs_nothing_and_binds_only_its_own_name(lesson):
    for number, exercise in of_lesson(lesson).items():
        name, pasted = exercise.solution.__name__, {}
        exec(as_typed(exercise.solution), pasted)
        verdict = check(number, pasted[name])
        assert verdict.status == "correct", verdict
        bound = meanings(ast.parse(as_typed(exercise.solution)).body)
        assert {other for other, module in bound if not module} <= {name, "work_it_out"}


@each_lesson
def test_the_solutions_pass_when_pasted_into_the_real_notebook(lesson, tmp_path):
    (path,) = (path for path in lessons() if path.name[1] == lesson)
    notebook, exercises = read(path), of_lesson(lesson)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    checks = {i: re.search(r'^check\("(.+?)".*', cell.source, re.M) for i, cell in enumerate(cells)}
    checks = {i: call for i, call in checks.items() if call}
    assert {call[1] for call in checks.values()} == set(exercises)

    trees = [ast.parse(TransformerManager().transform_cell(cell.source)) for cell in cells]
    for i, call in checks.items():
        listing = as_typed(exercises[call[1]].solution)
        elsewhere = [s for tree in trees[:i] + trees[i + 1 :] for s in tree.body]
        for name, meaning in meanings(ast.parse(listing).body):
            others = {other for its_name, other in meanings(elsewhere) if its_name == name}
            is_same_import = meaning and others == {meaning}
            assert not others or is_same_import, f"The solution of {call[1]} rebinds {name}."
        cells[i].source = f"{listing}\n\n_verdict = {call[0]}\nassert _verdict, _verdict.headline"

    run(notebook, tmp_path / path.name, "still")


@each_lesson
def test_each_known_mistake_gets_its_own_diagnosis(lesson):
    for number, exercise in of_lesson(lesson).items():
        for mistake in exercise.mistakes:
            verdict = check(number, mistake.code if exercise.is_code else mistake.code())
            message = (
                mistake.message(mistake.code) if callable(mistake.message) else mistake.message
            )
            assert (verdict.status, verdict.message) == ("mistake", message), number


@each_lesson
def test_nonsense_is_refused_without_an_exception(lesson):
    for number, exercise in of_lesson(lesson).items():
        for nonsense in ["text", -7.25, [], [[1, 2], [3]], {"a": 1}, float("nan"), None]:
            answer = (lambda *_, result=nonsense: result) if exercise.is_code else nonsense
            assert check(number, answer).status in ("wrong", "mistake", "error"), (number, nonsense)
