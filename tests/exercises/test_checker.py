import random
import re
import time
from dataclasses import replace

import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from course_lib.exercises import calling, check, probes
from course_lib.exercises.checker import Exercise, Mistake, judge
from course_lib.exercises.listing import as_typed
from course_lib.exercises.probes import Case, Frequencies


def test_an_exception_points_to_the_line():
    def answer(z, log_p, sigma, rng):
        step = rng.normal()
        return step / 0

    verdict = check("4.2", answer)
    assert "ZeroDivisionError" in verdict.message
    assert verdict.evidence.endswith("return step / 0")


def test_a_missing_return_is_not_taken_for_no_attempt():
    def answer(z, log_p, sigma, rng):
        z += rng.normal()

    verdict = check("4.2", answer)
    assert "`return` missing" in verdict.message and "sigma = " in verdict.evidence


def test_a_wrong_signature_and_a_wrong_form_are_explained():
    assert "(z, log_p, sigma, rng)" in check("4.2", lambda z: z).evidence
    assert "wrong form" in check("4.2", lambda z, *_: (z, True)).message
    assert (
        "single value, and yours is an array of shape (2,)"
        in check("4.6", lambda x: x.mean(axis=1)).evidence
    )
    assert "no brackets" in check("4.2", 0.3).message


def test_an_unknown_mistake_gets_expected_beside_got():
    fixed = check("4.6", lambda draws: 1.0)
    assert (
        fixed.status == "wrong"
        and "expected = " in fixed.evidence
        and fixed.evidence.endswith("got = 1")
    )
    random = check("4.2", lambda z, log_p, sigma, rng: z + rng.uniform())
    assert random.status == "wrong" and "expected" in random.evidence and random.picture is not None


def test_an_answer_cannot_spoil_the_next_check():
    def vandal(draws):
        draws[:] = 0
        return 1

    check("4.6", vandal)
    assert check("4.6", lambda x: np.sqrt(1 + x.mean(1).var(ddof=1) / x.var(1, ddof=1).mean()))


def test_an_endless_loop_is_stopped(monkeypatch):
    def answer(*_):
        while True:
            pass

    monkeypatch.setattr(calling, "PATIENCE_S", 0.1)
    assert "run for ever" in check("4.2", answer).message


def test_a_students_text_stays_text():
    def answer(*_):
        raise ValueError("<script>")

    assert "<script>" not in check("4.2", answer).html()


def test_an_unknown_number_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"4\.1, 4\.2"):
        check("4.99", 1)


def test_false_alarms_stay_below_the_stated_rate(monkeypatch):
    """At a rate high enough to measure, since the bound is the same at any rate."""
    monkeypatch.setattr(probes, "FALSE_ALARM", 0.05)
    law = {"a": 0.6, "b": 0.399, "c": 0.001}
    probe = probes.Frequencies("", lambda *_: [], lambda: law)
    counts = np.random.default_rng(0).multinomial(2000, list(law.values()), size=1000)
    passed = [probe.passes(probes.Counter(dict(zip(law, row, strict=True)))) for row in counts]
    assert 0.95 <= np.mean(passed) < 1


def exercise(solution, *probes, mistakes=(), **options):
    return Exercise("the result", solution, probes, mistakes, ["A hint."], "A reason.", **options)


def status(task, answer):
    return judge("9.1", task, answer).status


def test_a_step_is_called_a_step():
    def answer():
        return 1

    task = exercise(answer, Case())
    assert judge("4.A", task, 1).headline == "Step 4.A is correct."
    assert judge("4.7", task, 2).headline == "Question 4.7 is not right yet."


def test_the_hints_can_be_shown_without_the_solution():
    verdict = check("4.1", ...)
    assert verdict.help() == verdict.hints() + verdict.solution()
    assert replace(verdict, shows_solution=False).help() == verdict.hints()


TABLE = pd.DataFrame({"a": [0.5, 0.25], "b": [0.5, 0.75]}, index=["a", "b"])
DRAWS = pd.DataFrame({"x": [1, 2, 3], "word": ["u", "v", "w"]})


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (2.0, [2, np.array([[2.0]]), [2.0], 2 + 0j], [2.1, "two", [2, 2], 2 + 1j, {"a": 2}]),
        (np.arange(3), [[0, 1, 2], np.c_[0:3], pd.Series(range(3))], [[2, 1, 0], [0, 1]]),
        (np.ones((2, 3)), [[[1] * 3] * 2], [np.ones((3, 2)), np.ones(6), 1]),
        (
            (np.eye(2), np.arange(3), 0.5),
            [[np.eye(2), [0, 1, 2], 0.5]],
            [(np.eye(2), np.arange(3), 0.6), (np.arange(3), np.eye(2), 0.5), np.eye(2)],
        ),
        ((1, 2), [np.array([[1, 2]]), np.array([[1], [2]])], [(2, 1), "12", {1: 0, 2: 0}]),
        (
            {"a": 1, "b": np.arange(2)},
            [{"b": [0, 1], "a": 1.0}],
            [{"a": 1}, {"a": 2, "b": [0, 1]}, {"a": 1, "b": [0, 1], "c": 0}, [1, [0, 1]]],
        ),
        (TABLE, [TABLE.iloc[::-1, ::-1]], [TABLE.T, TABLE.to_numpy(), TABLE.iloc[:1]]),
        (DRAWS, [DRAWS[["word", "x"]]], [DRAWS.assign(word="u"), DRAWS[:2], DRAWS[["x"]]]),
        (TABLE["a"], [{"b": 0.25, "a": 0.5}], [TABLE["b"], [0.5, 0.25]]),
        (
            [["u", "v"], ["w", "x"]],
            [np.array([["u", "v"], ["w", "x"]])],
            [[["v", "u"], ["w", "x"]]],
        ),
        ("Text", ["Text"], ["text", 1]),
    ],
)
def test_results_of_every_form_are_compared(expected, right, wrong):
    task = exercise(lambda x: expected, Case(0))
    assert [status(task, lambda x, r=r: r) for r in right] == ["correct"] * len(right)
    assert [status(task, lambda x, r=r: r) for r in wrong] == ["wrong"] * len(wrong)


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ("Q", ["q", " Q ", ["Q"]], ["A", "", 3, ["A", "C"]]),
        (["Q", "A"], [("q", "a"), "QA", "q, a"], [["A", "C"], ["A"], "A"]),
        ({"Q", "A"}, [["a", "q"], "AQ"], [["A"], ["A", "C"], 3, [["A"], ["B", "C"]]]),
        ({"stuck": "Q", "fine": "A"}, [{"Fine": "a", "stuck": "q"}], [{"stuck": "A"}, "A"]),
    ],
)
def test_a_choice_of_letters_ignores_case_and_is_not_given_away(expected, right, wrong):
    task = exercise(lambda: expected, Case())
    assert all(judge("9.1", task, answer) for answer in right)
    for answer in wrong:
        verdict = judge("9.1", task, answer)
        assert verdict.status == "wrong"
        assert not re.search(r"\bq\b", verdict.evidence, re.IGNORECASE)


@pytest.mark.parametrize("answer", [..., (..., ...), {"a": ...}])
def test_dots_anywhere_are_no_attempt(answer):
    assert check("4.1", answer).status == "unattempted"


@pytest.mark.parametrize("argument", [np.ones(2), [1, 1], {0: 1, 1: 1}, pd.Series([1, 1])])
def test_an_argument_must_be_left_unchanged(argument):
    def answer(mine):
        mine[0] = 5
        return 1

    verdict = judge("9.1", exercise(lambda x: 1, Case(argument)), answer)
    assert not verdict and "changes its argument `mine`" in verdict.message
    assert judge("9.1", exercise(lambda x: 1, Case(argument), may_change=["x"]), answer)
    assert argument[0] == 1


def tally(counts, k) -> None:
    counts[k] += 1


def test_an_update_in_place_is_judged():
    task = exercise(tally, Case(np.zeros(3), 1), updates=["counts"])
    assert status(task, lambda counts, k: np.add.at(counts, k, 1)) == "correct"
    assert status(task, lambda counts, k: counts + np.eye(3)[k]) == "wrong"
    assert status(task, lambda counts, k: ...) == "unattempted"
    with pytest.raises(ValueError, match="has no 'count'"):
        exercise(tally, updates=["count"])


def test_frequencies_see_an_update_in_place():
    def flip(coins, rng) -> None:
        coins[0] = rng.integers(2)

    def observe(answer, rng):
        coins = np.array([7])
        answer(coins, rng)
        return coins.tolist()

    probe = Frequencies("A coin", observe, lambda: {0: 0.5, 1: 0.5}, n=200)
    task = exercise(flip, probe, updates=["coins"])
    assert status(task, flip) == "correct"
    assert status(task, lambda coins, rng: rng.integers(2)) == "wrong"


def test_a_compiled_answer_is_judged():
    @numba.njit
    def right(x, rng):
        return x + rng.integers(1, 7)

    @numba.njit
    def out_of_bounds(x, rng):
        return np.arange(1, 7)[x + 100]

    @numba.njit
    def cannot_compile(x, rng):
        return x + rng.choice([1, 2, 3, 4, 5, 6], p=None)

    assert check("1.2", right)
    assert "IndexError" in check("1.2", out_of_bounds).message
    assert "TypingError" in check("1.2", cannot_compile).message


def test_the_limit_is_for_one_call_and_not_for_the_check(monkeypatch):
    def slow(x):
        began = time.process_time()
        while time.process_time() - began < 0.03:
            pass
        return x

    monkeypatch.setattr(calling, "PATIENCE_S", 0.3)
    assert status(exercise(lambda x: x, *map(Case, range(20))), slow) == "correct"


def test_the_global_generators_give_one_verdict_and_are_left_as_they_were():
    def answer(x, rng):
        return x + random.randint(1, 3) + np.random.randint(3)  # noqa: NPY002

    random.seed(1)
    state = random.getstate()
    assert check("1.2", answer).evidence == check("1.2", answer).evidence
    assert random.getstate() == state


def test_where_two_mistakes_fit_neither_is_named():
    mistakes = [Mistake(lambda x: x + x, "You add."), Mistake(lambda x: x * x, "You multiply.")]
    task = exercise(lambda x: x, Case(2), mistakes=mistakes)
    assert status(task, lambda x: 2 * x) == "wrong"
    assert judge("9.1", replace(task, clues=[Case(3)]), lambda x: 2 * x).message == "You add."


@settings(derandomize=True, deadline=None, max_examples=40)
@given(arrays(float, array_shapes(min_dims=0), elements=st.floats(-100, 100)), st.data())
def test_an_axis_of_length_one_is_harmless_and_one_wrong_entry_is_not(expected, data):
    task = exercise(lambda x: expected, Case(0))
    padded = np.expand_dims(expected, data.draw(st.integers(0, expected.ndim))).copy()
    assert status(task, lambda x: padded) == "correct"
    padded.flat[data.draw(st.integers(0, padded.size - 1))] += 0.01
    assert status(task, lambda x: padded) == "wrong"


SCALE = np.sqrt(4)


def scaled(x: float) -> float:
    return SCALE * x


def shown(
    x: float,
    shift: float = 1,
) -> float:
    """A docstring."""
    # A comment.
    total: float = scaled(x) + shift
    return total


def test_a_listing_has_its_helpers_inside_and_no_annotations():
    assert as_typed(shown).splitlines() == [
        "import numpy as np",
        "",
        "",
        "def shown(x, shift=1):",
        '    """A docstring."""',
        "    SCALE = np.sqrt(4)",
        "",
        "    def scaled(x):",
        "        return SCALE * x",
        "",
        "    # A comment.",
        "    total = scaled(x) + shift",
        "    return total",
    ]
