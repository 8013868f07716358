"""An exercise whose answer is a value, as plain data from which a handout can judge answers."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from course_lib.exercises.checker import judge
from course_lib.exercises.exercise import Exercise
from course_lib.exercises.probes import Case, roundings
from course_lib.exercises.results import as_choices
from course_lib.exercises.verdict import Verdict


def exported(number: str, exercise: Exercise) -> dict[str, Any] | None:
    """The right answer and the known mistakes, each with the HTML of its verdict.

    An answer is a list of entries. An entry is a word, or the intervals in which a number may lie.
    The result is None unless the answer is a number, a word, or a flat collection of these.
    """
    case, *others = exercise.probes
    if exercise.is_code or type(case) is not Case or others or exercise.clues:
        return None
    solution = exercise.solution()
    right = _entries(solution)
    if not right or not all(isinstance(entry, str | Real) for entry in right):
        return None
    is_set = isinstance(solution, set | frozenset)
    if is_set and not all(isinstance(entry, str) for entry in right):
        return None

    def accepted(entry: Any, also: Callable[[float], list[float]]) -> Any:
        if not isinstance(entry, Real):
            return str(entry)
        value = float(entry)
        margin = case.margin(value)
        return [[value - margin, value + margin], *([near, near] for near in also(value))]

    def verdict(status: str, message: str = "") -> str:
        return Verdict(number, exercise, status, message).html()

    mistakes = []
    for mistake in exercise.mistakes:
        message = mistake.message(mistake.code) if callable(mistake.message) else mistake.message
        entries = [accepted(entry, roundings) for entry in _entries(mistake.code())]
        mistakes.append({"entries": entries, "verdict": verdict("mistake", message)})
    unrecognised = judge(number, exercise, object())
    how_to_write = f"The task asks for {exercise.task}. Write a number as `0.25` or `1/4`."
    return {
        "entries": [accepted(entry, lambda _: []) for entry in right],
        "is_set": is_set,
        "mistakes": mistakes,
        "correct": verdict("correct"),
        "wrong": verdict("wrong", unrecognised.message),
        "unreadable": verdict("error", how_to_write),
    }


def _entries(answer: Any) -> list[Any]:
    if isinstance(answer, np.ndarray | np.generic):
        answer = answer.tolist()
    is_collection = isinstance(answer, tuple | list | set | frozenset)
    return [as_choices(entry, None) for entry in (answer if is_collection else [answer])]
