"""Calling a student's function safely, so that each way of failing becomes a plain message."""

import copy
import ctypes
import inspect
import linecache
import random
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from typing import Any

import numpy as np
import pandas as pd
from numba.core import event

from course_lib.exercises.exercise import Exercise
from course_lib.exercises.results import brief, listed

PATIENCE_S = 10.0  # of processor time, for one call
MUTABLE = (np.ndarray, list, tuple, dict, set, pd.Series, pd.DataFrame)  # a tuple, by its contents


class Failure(BaseException):
    """A call gave nothing to judge. The arguments are a status, a message and the evidence.

    It is no `Exception`, so that it passes through the `except` clauses of the code under test.
    """


class Endless(BaseException):
    """One call has used up its processor time."""


class Watchdog(event.Listener):
    """Raises `Endless` in the checking thread when one call takes too long.

    Each call starts the count again, and so does each step of Numba's compiler.
    """

    def __init__(self) -> None:
        self.steps = 0

    def on_start(self, _: Any = None) -> None:
        self.steps += 1

    on_end = on_start

    def watch(self, thread: int, finished: threading.Event) -> None:
        steps, since = self.steps, time.process_time()
        while not finished.wait(0.05):
            if self.steps != steps:
                steps, since = self.steps, time.process_time()
            elif time.process_time() - since > PATIENCE_S:
                raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
                raise_in(ctypes.c_ulong(thread), ctypes.py_object(Endless))
                since = time.process_time()  # so that cleaning up is not interrupted too


WATCHDOG = Watchdog()


@contextmanager
def supervised() -> Iterator[None]:
    """Stop endless loops, and hide prints and warnings, which would repeat thousands of times."""
    finished = threading.Event()
    watcher = threading.Thread(target=WATCHDOG.watch, args=(threading.get_ident(), finished))
    watcher.start()
    try:
        with (
            event.install_listener("numba:run_pass", WATCHDOG),
            redirect_stdout(StringIO()),
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            _global_generators_seeded(),
        ):
            yield
    finally:
        finished.set()
        watcher.join()


@contextmanager
def _global_generators_seeded() -> Iterator[None]:
    """An answer that draws from `random` or `np.random` gets the same verdict every time, too."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002


class Watched:
    """An answer to an exercise, which raises `Failure` when a call goes wrong."""

    def __init__(self, function: Callable[..., Any], exercise: Exercise) -> None:
        self.function, self.exercise = function, exercise
        changeable = {*exercise.updates, *exercise.may_change}
        self.changeable = {i for i, name in enumerate(exercise.parameters) if name in changeable}
        self.returns_nothing = exercise.returns_nothing
        self.arguments: list[Any] = []  # of the last call, as they were before it
        self.result: Any = None

    def __call__(self, *arguments: Any) -> Any:
        WATCHDOG.on_start()
        self.arguments = list(arguments)
        given = [copied(argument) for argument in arguments]
        for i in self.changeable:  # the caller sees the changes, and we keep the copy
            given[i], self.arguments[i] = self.arguments[i], given[i]
        try:
            self.result = self.function(*given)
        except (Exception, SystemExit) as error:
            raise self._raised(error) from None

        if _has_dots(self.result):
            message = "Put your answer in place of the three dots, and run again."
            raise Failure("unattempted", message, "")
        if self.result is None and not self.returns_nothing:
            message = f"The result is None. It should be {self.exercise.task}."
            question = " Is a `return` missing?" if arguments else ""
            raise Failure("error", message + question, self.evidence())
        for i, before in enumerate(self.arguments):
            if given[i] is not before and i not in self.changeable and _differ(before, given[i]):
                raise self._changed(i, given[i])
        return self.result

    def names(self) -> list[str]:
        """The arguments' names: the student's own, where their function has one for each."""
        code = getattr(self.function, "__code__", None)
        ours = self.exercise.parameters
        if inspect.isfunction(self.function) and code and code.co_argcount >= len(ours):
            return list(code.co_varnames[: len(ours)])
        return ours

    def evidence(self, error: BaseException | None = None) -> str:
        """The input of the last call, and the student's line on which an error arose."""
        lines = [listed(dict(zip(self.names(), self.arguments, strict=False)))]
        file = getattr(getattr(self.function, "__code__", None), "co_filename", None)
        frames = traceback.extract_tb(error.__traceback__) if error else []
        numbers = [frame.lineno for frame in frames if frame.filename == file]
        if file and numbers:
            text = linecache.getline(file, numbers[-1] or 0).strip()
            lines.append(f"Line {numbers[-1]} of your cell: {text}")
        elif len(frames) == 1:  # the function was never entered
            lines = [f"It is called with ({', '.join(self.exercise.parameters)})."]
        return "\n".join(lines).strip()

    def _raised(self, error: BaseException) -> Failure:
        text = f"{type(error).__name__}: {error}".strip(": ")
        for name, argument in zip(self.names(), self.arguments, strict=False):
            if inspect.isfunction(argument):  # the student knows it only by the argument's name
                text = text.replace(f"{argument.__qualname__}()", f"{name}()")
        return Failure("error", f"Your code raised {text}", self.evidence(error))

    def _changed(self, i: int, after: Any) -> Failure:
        name = self.names()[i]
        message = (
            f"Your function changes its argument `{name}`, which the caller may need again. "
            "Work on a copy, or build a new object."
        )
        return Failure("mistake", message, f"{self.evidence()}\n{name} afterwards = {brief(after)}")


def copied(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument.copy()
    return copy.deepcopy(argument) if isinstance(argument, MUTABLE) else argument


def _differ(before: Any, after: Any) -> bool:
    if type(before) is not type(after):
        return True
    if isinstance(before, np.ndarray):
        return before.shape != after.shape or before.tobytes() != after.tobytes()
    if isinstance(before, pd.Series | pd.DataFrame):
        return not before.equals(after)
    if isinstance(before, dict):
        return _differ(list(before.items()), list(after.items()))
    if isinstance(before, list | tuple):
        return len(before) != len(after) or any(map(_differ, before, after))
    can_compare = isinstance(before, set) or np.isscalar(before)
    return before is not after and can_compare and before != after and before == before


def _has_dots(result: Any) -> bool:
    parts = list(result.values()) if isinstance(result, dict) else result
    return result is ... or isinstance(parts, tuple | list) and any(p is ... for p in parts)
