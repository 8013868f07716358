"""Running the student's own code in a lesson's project."""

from collections.abc import Callable
from typing import Any

from IPython.core.getipython import get_ipython

from course_lib.exercises.catalogue import LATEST, of_lesson


class Project:
    """The functions of a lesson's project, by name: `Project(4).run_chain`.

    Each is the student's own if its step passed when it was last checked, and otherwise the
    reference solution. Every cell that uses one says which of the two it is.
    """

    def __init__(self, lesson: int) -> None:
        self._steps = {
            exercise.solution.__name__: (number, exercise.solution)
            for number, exercise in of_lesson(str(lesson)).items()
            if number[-1].isalpha()
        }
        self._said: set[tuple[int | None, str]] = set()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._steps:
            raise AttributeError(f"This project has no {name}. It has {', '.join(self._steps)}.")
        number, reference = self._steps[name]
        answer, passed = LATEST.get(number, (reference, False))
        if passed:
            self._say(f"Running YOUR {name} (step {number}).")
            return answer
        self._say(f"Running the REFERENCE {name}, until your step {number} passes.")
        return reference

    def __dir__(self) -> list[str]:
        return list(self._steps)

    def __repr__(self) -> str:
        return f"Project({', '.join(self._steps)})"

    def _say(self, line: str) -> None:
        """Print a line once in each run of a cell."""
        cell = getattr(get_ipython(), "execution_count", None)
        if (cell, line) not in self._said:
            self._said.add((cell, line))
            print(line)
