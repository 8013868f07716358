"""Judging an answer. A known mistake is a wrong solution, recognised by how it behaves."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numba
import numpy as np

from course_lib.exercises import calling
from course_lib.exercises.calling import Endless, Failure, Watched
from course_lib.exercises.exercise import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies, Probe
from course_lib.exercises.results import brief, tidied
from course_lib.exercises.verdict import Verdict

__all__ = ["Exercise", "Mistake", "as_judged", "judge"]

# What each solution and known mistake gives on each probe, which is the same in every check.
_KNOWN: dict[Callable[..., Any], dict[Probe, Any]] = {}


def judge(number: str, exercise: Exercise, answer: Any) -> Verdict:
    if exercise.is_code and answer is not ... and not callable(answer):
        message = "Pass the function itself: its name, with no brackets after it."
        return Verdict(number, exercise, "error", message)
    # Compiled code cannot be stopped and does not check its indices, so its Python is judged.
    function = getattr(answer, "py_func", answer) if callable(answer) else lambda *_: answer
    student = _Trial(function, exercise, {})
    try:
        with calling.supervised():
            failed = next((p for p in exercise.probes if not student.passes(p)), None)
            if failed is not None:
                return Verdict(number, exercise, *_explain(student, failed))
            if hasattr(answer, "py_func"):
                _try_compiled(answer, student.watched)
            return Verdict(number, exercise, "correct", "")
    except Failure as failure:
        return Verdict(number, exercise, *failure.args)
    except Endless as error:
        message = (
            f"One call of your function was stopped after {calling.PATIENCE_S:g} seconds of "
            "computing. Can one of its loops run for ever?"
        )
        return Verdict(number, exercise, "error", message, student.watched.evidence(error))


def as_judged(answer: Callable[..., Any], exercise: Exercise) -> Callable[..., Any]:
    """A function as `judge` saw it: plain Python, with its results shaped like the solution's."""
    function = getattr(answer, "py_func", answer)
    model = _example_result(exercise, exercise.probes[0])

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        return tidied(function(*arguments, **named), model)

    return call


class _Trial:
    """One function on an exercise's probes. Each probe is run when first needed, and only once."""

    def __init__(self, function: Callable, exercise: Exercise, results: dict[Probe, Any]) -> None:
        self.exercise, self.results = exercise, results
        self.watched = Watched(function, exercise)

    def known(self, function: Callable[..., Any]) -> "_Trial":
        return _Trial(function, self.exercise, _KNOWN.setdefault(function, {}))

    def result(self, probe: Probe) -> Any:
        """What the probe measured, or the `Failure` that prevented it."""
        if probe not in self.results:
            try:
                self.results[probe] = self._measure(probe)
            except Failure as failure:
                self.results[probe] = failure
        return self.results[probe]

    def expected(self, case: Case) -> Any:
        expected = self.known(self.exercise.solution).result(case)
        if isinstance(expected, Failure):
            _, message, evidence = expected.args
            raise ValueError(f"This exercise's own solution fails. {message}\n{evidence}")
        return expected

    def passes(self, probe: Probe) -> bool:
        got = self.result(probe)
        if isinstance(got, Failure):
            return False
        if isinstance(probe, Case):
            return probe.passes(got, self.expected(probe))
        return probe.passes(got)

    def behaves_like(self, other: "_Trial", probe: Probe) -> bool:
        got, theirs = self.result(probe), other.result(probe)
        if isinstance(got, Failure):  # one fault may raise an error in one form, and NaN in another
            return not other.passes(probe)
        return not isinstance(theirs, Failure) and probe.alike(got, theirs)

    def _measure(self, probe: Probe) -> Any:
        if isinstance(probe, Case):
            return probe.measure(self._with_updates if self.exercise.updates else self.watched)
        try:
            return probe.measure(self._tidied(probe))
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
            message = f"The result has the wrong form. It should be {self.exercise.task}."
            evidence = f"{self.watched.evidence()}\ngot = {brief(self.watched.result)}"
            raise Failure("error", message, evidence.strip()) from None

    def _with_updates(self, *arguments: Any) -> dict[str, Any]:
        """The result, together with the new contents of the arguments that are updated in place."""
        result = self.watched(*arguments)
        given = dict(zip(self.exercise.parameters, arguments, strict=False))
        updated = {name: given[name] for name in self.exercise.updates}
        return updated if self.exercise.returns_nothing else {"returned": result} | updated

    def _tidied(self, probe: Frequencies) -> Callable[..., Any]:
        """The function, with its results shaped like the solution's: a number for `size=1`."""
        model = cache(lambda: _example_result(self.exercise, probe))

        def call(*arguments: Any) -> Any:
            result = self.watched(*arguments)
            return tidied(result, model())  # the model comes last: an empty answer costs no time

        return call


def _example_result(exercise: Exercise, probe: Probe) -> Any:
    """What the solution returns on one call of a probe."""
    solution = Watched(exercise.solution, exercise)
    if isinstance(probe, Case):
        probe.measure(solution)
    else:
        list(probe.observe(solution, np.random.default_rng(0)))
    return solution.result


def _explain(student: _Trial, failed: Probe) -> tuple:
    """The status, message, evidence and picture for an answer that failed this probe."""
    got, exercise = student.result(failed), student.exercise
    if isinstance(got, Failure):
        return got.args
    evidence: tuple
    if isinstance(failed, Case):
        evidence = failed.evidence(got, student.expected(failed), student.watched.names())
    else:
        evidence = failed.evidence(got)

    # The failed probe comes first, as it rules out most mistakes.
    probes = [failed, *exercise.probes, *exercise.clues]
    messages = {
        mistake.message
        for mistake in exercise.mistakes
        if all(student.behaves_like(student.known(mistake.code), probe) for probe in probes)
    }
    if len(messages) != 1:  # where two mistakes fit, naming either might be false
        general = f"Your result is not the expected one. The task asks for {exercise.task}."
        return "wrong", general, *evidence
    (message,) = messages
    return "mistake", message(student.watched) if callable(message) else message, *evidence


def _try_compiled(compiled: Callable[..., Any], plain: Watched) -> None:
    """Call a Numba function once, so that one that does not compile fails here and not later."""
    try:
        for argument in plain.arguments:
            numba.typeof(argument)
    except ValueError:  # Numba cannot be given this argument, such as a Python function
        return
    Watched(compiled, plain.exercise)(*plain.arguments)
