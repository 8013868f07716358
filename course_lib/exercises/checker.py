"""Judging an answer. A known mistake is a wrong solution, recognised by how it behaves."""

import _thread
import linecache
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cache
from io import StringIO
from typing import Any

import numpy as np

from course_lib.exercises.probes import Case, Frequencies
from course_lib.exercises.verdict import Verdict

Probe = Any  # a Case or a Frequencies
PATIENCE_S = 10


@dataclass(frozen=True)
class Mistake:
    """A wrong solution, and what to tell its author: text, or a function from answer to text."""

    code: Callable[..., Any]
    message: str | Callable[[Any], str]


@dataclass(frozen=True)
class Exercise:
    """`solution` is a function; for an answer that is a value, a function without arguments.

    `task` completes "The task asks for ...". Hints and reasoning are Markdown.
    """

    task: str
    solution: Callable[..., Any]
    probes: Sequence[Case | Frequencies]
    mistakes: Sequence[Mistake]
    hints: Sequence[str]
    reasoning: str

    @property
    def is_code(self) -> bool:
        return self.solution.__code__.co_argcount > 0


class _Stop(BaseException):
    """Ends the check early, with a status and a message."""


def judge(number: str, exercise: Exercise, answer: Any) -> Verdict:
    def verdict(status: str, message: str, evidence: str = "", picture: Any = None) -> Verdict:
        return Verdict(number, exercise, status, message, evidence, picture)

    if exercise.is_code and answer is not ... and not callable(answer):
        return verdict("error", "Pass the function itself: its name, with no brackets after it.")
    student = _Watched(answer if callable(answer) else lambda *_: answer, exercise)
    try:
        # A stray print would be repeated thousands of times.
        with _time_limit(), redirect_stdout(StringIO()), np.errstate(all="ignore"):
            results = [(probe, student.measured_by(probe)) for probe in exercise.probes]
            failed = [(p, got) for p, got in results if not p.passes(got, exercise.solution)]
            if not failed:
                return verdict("correct", "Open the solution to compare it with yours.")
            probe, got = failed[0]
            evidence = probe.evidence(got, exercise.solution)
            for mistake in exercise.mistakes:
                # The failed probes come first, as they rule out other mistakes soonest.
                if all(p.alike(got, _signature(p, mistake.code)) for p, got in failed + results):
                    text = mistake.message
                    return verdict("mistake", text(student) if callable(text) else text, *evidence)
            message = f"It is not a mistake that we recognise. The task asks for {exercise.task}."
            return verdict("wrong", message, *evidence)
    except _Stop as stop:
        return verdict(*stop.args)


@cache
def _signature(probe: Probe, code: Callable[..., Any]) -> Any:
    return probe.measure(code)


class _Watched:
    """The student's function, whose failures become plain messages."""

    def __init__(self, function: Callable[..., Any], exercise: Exercise) -> None:
        self.function, self.exercise = function, exercise
        self.last: Any = None

    def __call__(self, *arguments: Any) -> Any:
        try:
            self.last = self.function(*arguments)
        except Exception as error:
            raise _Stop("error", f"Your code raised {error!r}.", self.place(error)) from None
        if self.last is ...:
            raise _Stop("unattempted", "Put your answer in place of the three dots, and run again.")
        if self.last is None:
            message = (
                f"The result is None. Is a `return` missing? It should be {self.exercise.task}."
            )
            raise _Stop("error", message, self.place())
        return self.last

    def measured_by(self, probe: Probe) -> Any:
        try:
            return probe.measure(self)
        except (TypeError, ValueError, LookupError, AttributeError):
            message = f"The result has the wrong form. It should be {self.exercise.task}."
            raise _Stop("error", message, f"got = {self.last!r:.300}\n{self.place()}") from None

    def place(self, error: Exception | None = None) -> str:
        """The student's line: where the error arose, or else where their function ends."""
        code = getattr(getattr(self.function, "py_func", self.function), "__code__", None)
        if code is None or code.co_filename == __file__:
            return ""
        frames = traceback.extract_tb(error.__traceback__) if error else []
        lines = [frame.lineno for frame in frames if frame.filename == code.co_filename]
        if error and not lines:  # the call itself failed
            wanted = self.exercise.solution.__code__
            return f"It is called with ({', '.join(wanted.co_varnames[: wanted.co_argcount])})."
        line = lines[-1] if lines else max(n for *_, n in code.co_lines() if n)
        return f"Line {line} of your cell: {linecache.getline(code.co_filename, line or 0).strip()}"


@contextmanager
def _time_limit() -> Iterator[None]:
    expired = threading.Event()

    def interrupt() -> None:
        expired.set()
        _thread.interrupt_main()

    timer = threading.Timer(PATIENCE_S, interrupt)
    timer.start()
    try:
        yield
    except KeyboardInterrupt:
        if not expired.is_set():
            raise
        message = (
            f"Your code was stopped after {PATIENCE_S} seconds. Can one of its loops run for ever?"
        )
        raise _Stop("error", message) from None
    finally:
        timer.cancel()
