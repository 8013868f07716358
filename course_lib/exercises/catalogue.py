"""Finding an exercise by its number, and remembering the latest answer to each."""

from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from course_lib.exercises.checker import Exercise, as_judged, judge
from course_lib.exercises.verdict import Verdict

LESSONS = {
    "1": "dice",
    "2": "independent",
    "3": "markov",
    "4": "metropolis",
    "5": "gmm",
    "6": "lda",
}
OWN_FILE = "my_exercises.py"  # a lecturer's own exercises, beside the notebook

LATEST: dict[str, tuple[Any, Verdict]] = {}  # by number: the last answer checked, and its verdict
HOMEWORK: list[str] = []  # the numbers that were set, if this notebook is homework


def of_lesson(lesson: str, folder: Path | None = Path()) -> dict[str, Exercise]:
    """A lesson's exercises, project steps and checked problems, with any of `folder`, by number."""
    found: dict[str, Exercise] = {}
    if lesson in LESSONS:
        for part in ["", "projects.", "problems."]:
            found |= import_module(f"course_lib.exercises.{part}{LESSONS[lesson]}").EXERCISES
    own = own_exercises(folder) if folder else {}
    return found | {number: own[number] for number in own if number.startswith(f"{lesson}.")}


def own_exercises(folder: Path) -> dict[str, Exercise]:
    path = (folder / OWN_FILE).resolve()
    return _load(path, path.read_bytes()) if path.is_file() else {}


def find(number: str) -> Exercise:
    exercises = of_lesson(number.partition(".")[0])
    if number not in exercises:
        there_are = ", ".join(exercises) or f"lessons {', '.join(LESSONS)}"
        raise ValueError(
            f"There is no exercise {number}. There are {there_are}. "
            f"A lecturer's own exercise needs the file {OWN_FILE} beside the notebook."
        )
    return exercises[number]


def check(number: str, answer: Any) -> Verdict:
    """Judge an answer, a value or a function. The verdict shows the hints and solution, folded."""
    number = str(number)
    verdict = replace(judge(number, find(number), answer), shows_solution=not HOMEWORK)
    if verdict and verdict.exercise.is_code:
        answer = as_judged(answer, verdict.exercise)
    LATEST[number] = (answer, verdict)
    return verdict


def start_homework(*numbers: str) -> None:
    """From now on `check` shows no solution, and `homework_score` counts these exercises."""
    HOMEWORK[:] = numbers


def homework_score() -> None:
    """Print how many answers were right when they were last checked."""
    right = [number for number in HOMEWORK if number in LATEST and LATEST[number][1]]
    print(f"{len(right)} of {len(HOMEWORK)} answers are right.")
    if to_do := [number for number in HOMEWORK if number not in right]:
        print(f"Still to do: {', '.join(to_do)}.")


@cache
def _load(path: Path, source: bytes) -> dict[str, Exercise]:
    """Run a lecturer's file, once for each version of it."""
    names: dict[str, Any] = {"__name__": path.stem, "__file__": str(path)}
    try:
        exec(compile(source, path, "exec"), names)
    except Exception as error:
        raise ValueError(f"{path} cannot be run: {error!r}") from error
    exercises = names.get("EXERCISES")
    if not isinstance(exercises, dict) or not all(isinstance(key, str) for key in exercises):
        raise ValueError(f'{path} must define EXERCISES = {{"4.20": Exercise(...), ...}}.')
    return exercises
