"""What an author writes: an exercise, and the mistakes that it recognises."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from course_lib.exercises.probes import Probe


@dataclass(frozen=True)
class Mistake:
    """A wrong solution, and what to tell its author: text, or a function from answer to text."""

    code: Callable[..., Any]
    message: str | Callable[[Any], str]


@dataclass(frozen=True)
class Exercise:
    """`solution` is a function with the name that the student's answer has in the notebook.

    For an answer that is a value, it takes no arguments. `task` completes "The task asks for ...".
    Hints and reasoning are Markdown.

    An answer must leave its arguments unchanged, except those named in `updates`, which it must
    update in place, and in `may_change`, whose new contents do not matter. `clues` are further
    probes that only help to tell mistakes apart: an answer need not pass them.
    """

    task: str
    solution: Callable[..., Any]
    probes: Sequence[Probe]
    mistakes: Sequence[Mistake]
    hints: Sequence[str]
    reasoning: str
    updates: Sequence[str] = ()
    may_change: Sequence[str] = ()
    clues: Sequence[Probe] = ()

    def __post_init__(self) -> None:
        for name in [*self.updates, *self.may_change]:
            if name not in self.parameters:
                raise ValueError(
                    f"`updates` and `may_change` list arguments of {self.solution.__name__}, which "
                    f"has no {name!r}. Choose from {self.parameters}."
                )

    @property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.solution).parameters)

    @property
    def is_code(self) -> bool:
        return bool(self.parameters)

    @property
    def returns_nothing(self) -> bool:
        return inspect.signature(self.solution).return_annotation in (None, "None")
