"""Exercises that say what went wrong: `check("4.2", my_answer)`."""

from importlib import import_module
from typing import Any

from course_lib.exercises.checker import Exercise, judge
from course_lib.exercises.verdict import Verdict

__all__ = ["check"]

LESSONS = {
    "1": "dice",
    "2": "independent",
    "3": "markov",
    "4": "metropolis",
    "5": "gmm",
    "6": "lda",
}


def of_lesson(lesson: str) -> dict[str, Exercise]:
    return import_module(f"{__name__}.{LESSONS[lesson]}").EXERCISES if lesson in LESSONS else {}


def check(number: str, answer: Any) -> Verdict:
    """Judge an answer, a value or a function. The verdict shows the hints and solution, folded."""
    exercises = of_lesson(str(number).partition(".")[0])
    if str(number) not in exercises:
        there_are = ", ".join(exercises) or f"lessons {', '.join(LESSONS)}"
        raise ValueError(f"There is no exercise {number}. There are {there_are}.")
    return judge(str(number), exercises[str(number)], answer)
