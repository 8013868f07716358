"""Finding an exercise by its number, and remembering the latest answer to each."""

from importlib import import_module
from typing import Any

from course_lib.exercises.checker import Exercise, judge
from course_lib.exercises.verdict import Verdict

LESSONS = {
    "1": "dice",
    "2": "independent",
    "3": "markov",
    "4": "metropolis",
    "5": "gmm",
    "6": "lda",
}

LATEST: dict[str, tuple[Any, Verdict]] = {}  # by number: the last answer checked, and its verdict


def of_lesson(lesson: str) -> dict[str, Exercise]:
    """A lesson's exercises, the steps of its project and its checked problems, by number."""
    if lesson not in LESSONS:
        return {}
    found: dict[str, Exercise] = {}
    for folder in ["", "projects.", "problems."]:
        found |= import_module(f"course_lib.exercises.{folder}{LESSONS[lesson]}").EXERCISES
    return found


def check(number: str, answer: Any) -> Verdict:
    """Judge an answer, a value or a function. The verdict shows the hints and solution, folded."""
    number = str(number)
    exercises = of_lesson(number.partition(".")[0])
    if number not in exercises:
        there_are = ", ".join(exercises) or f"lessons {', '.join(LESSONS)}"
        raise ValueError(f"There is no exercise {number}. There are {there_are}.")
    verdict = judge(number, exercises[number], answer)
    LATEST[number] = (answer, verdict)
    return verdict
