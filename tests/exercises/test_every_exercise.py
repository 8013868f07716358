"""What holds for every exercise. Other ways of being right or wrong are in the lessons' files."""

import pytest

from course_lib.exercises import LESSONS, check, of_lesson
from course_lib.exercises.listing import as_typed

each_lesson = pytest.mark.parametrize("lesson", LESSONS)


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
def test_the_solutions_pass_when_pasted_from_the_page(lesson):
    for number, exercise in of_lesson(lesson).items():
        pasted = {}
        exec(as_typed(exercise.solution), pasted)
        verdict = check(number, pasted[exercise.solution.__name__])
        assert verdict.status == "correct", verdict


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
