"""Every small change to a solution must fail its check, unless the change is harmless.

The harmless ones are listed in equivalent/lesson_N.toml, each with the reason. To run one
lesson and see the counts: pytest tests/exercises/test_mutants.py -k lesson_4 -rP
"""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from course_lib.exercises import LESSONS, calling, of_lesson
from course_lib.exercises.checker import judge
from course_lib.exercises.listing import as_typed
from tests.exercises.mutants import mutants

CODE_EXERCISES = [
    pytest.param(lesson, number, id=f"lesson_{lesson}-{number}")
    for lesson in LESSONS
    for number, exercise in of_lesson(lesson).items()
    if exercise.is_code
]


def equivalent(lesson):
    path = Path(__file__).parent / "equivalent" / f"lesson_{lesson}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize(("lesson", "number"), CODE_EXERCISES)
def test_only_the_equivalent_mutants_pass(lesson, number, monkeypatch):
    exercise = replace(of_lesson(lesson)[number], mistakes=[])  # a diagnosis would only take time
    name = exercise.solution.__name__
    other_solutions = {other.solution.__name__ for other in of_lesson(lesson).values()} - {name}
    assert judge(number, exercise, exercise.solution)
    monkeypatch.setattr(calling, "PATIENCE_S", 0.5)

    made = list(mutants(as_typed(exercise.solution), leave=other_solutions))
    passed = []
    for line, program in made:
        names = {}
        exec(program, names)
        if judge(number, exercise, names[name]):
            passed.append(line)

    print(f"{number}: {len(made)} mutants, {len(made) - len(passed)} fail, {len(passed)} pass")
    listed = equivalent(lesson).get(number, {})
    assert made
    unlisted = "\n".join(line for line in passed if line not in listed)
    assert not unlisted, f"Add a probe, or list each of these with its reason:\n{unlisted}"
    assert set(listed) <= set(passed), "A listed mutant fails, or is no longer made."
    assert all(listed.values())
