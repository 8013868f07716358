"""Lesson 3's project: estimate a transition matrix, simulate it, and measure what it produces."""

from collections.abc import Callable
from itertools import groupby, product
from typing import Any

import numpy as np
from numpy.random import Generator

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies
from course_lib.samplers.examples import T1


def estimate_matrix(x: np.ndarray, k: int) -> np.ndarray:
    counts = np.zeros((k, k))
    for t in range(len(x) - 1):
        counts[x[t], x[t + 1]] += 1
    row_totals = counts.sum(axis=1, keepdims=True)
    return counts / row_totals


def simulate_path(T: np.ndarray, start: int, n: int, rng: Generator) -> np.ndarray:
    running_totals = np.cumsum(T, axis=1)
    path = [start]
    for _ in range(n - 1):
        u = rng.random()
        is_above = running_totals[path[-1]] > u
        path.append(int(is_above.argmax()))  # the position of the first True
    return np.array(path)


def dry_spells(x: np.ndarray) -> np.ndarray:
    lengths = []
    yesterday = 1  # as if it rained before the record began
    for today in x:
        if today == 0 and yesterday == 1:
            lengths.append(1)
        elif today == 0:
            lengths[-1] += 1
        yesterday = today
    return np.array(lengths)


def _counts(x: np.ndarray, k: int) -> np.ndarray:
    counts = np.zeros((k, k))
    np.add.at(counts, (x[:-1], x[1:]), 1)
    return counts


def _by_rows(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=1, keepdims=True)


def _paths(T: np.ndarray, start: int, n: int, draws: int) -> Frequencies:
    """Every path of n states has a known probability."""

    def observe(answer: Callable, rng: Generator) -> list[str]:
        path = np.asarray(answer(T.copy(), start, n, rng))
        if len(path) != n:
            return ["fewer than n states" if len(path) < n else "more than n states"]
        if path.dtype.kind not in "iu":
            return ["states that are not integers"]
        return [" ".join(map(str, path.ravel()))]

    def exact() -> dict[str, float]:
        paths = [(start, *later) for later in product(range(len(T)), repeat=n - 1)]
        chances = {" ".join(map(str, path)): T[path[:-1], path[1:]].prod() for path in paths}
        return {path: chance for path, chance in chances.items() if chance > 0}

    return Frequencies(f"Paths of {n} from state {start} of {len(T)}", observe, exact, draws)


def _faulty_path(fault: str) -> Callable:
    """The simulator with one common mistake in it."""

    def simulate(T: np.ndarray, start: int, n: int, rng: Generator) -> Any:
        path, first_u = [start], rng.random()
        for _ in range(n - 1):
            row = T[start if fault == "one row" else path[-1]]
            u = first_u if fault == "one u" else rng.random()
            cuts = row if fault == "no totals" else row.cumsum()
            is_above = cuts > (rng.random(len(T)) if fault == "many u" else u)
            path.append(int(is_above.argmax()))
        return np.array(path)

    return simulate


def _with_zeros(x: np.ndarray) -> list[int]:
    """The number of dry days before each wet day, and after the last."""
    return [len(spell) for spell in "".join(map(str, x)).split("1")]


_FIVE = np.array(
    [[0, 0, 1, 0, 3], [2, 0, 0, 2, 0], [0, 4, 0, 0, 0], [0, 0, 0, 1, 3], [3, 0, 1, 0, 0]]
)

EXERCISES = {
    "3.A": Exercise(
        task="the estimated transition matrix, as an array of shape (k, k)",
        solution=estimate_matrix,
        probes=[
            Case(np.array([0, 0, 1, 2, 0, 1, 1, 2, 0, 0, 2, 2, 0, 1]), 3),
            Case(np.array([1, 1, 1, 0, 1, 0, 0]), 2),
            Case(np.array([4, 2, 0, 3, 1, 4, 2, 2, 3, 0, 4, 1]), 5),
        ],
        mistakes=[
            Mistake(_counts, "These are the counts. Divide each row by its total."),
            Mistake(
                lambda x, k: _counts(x, k) / (len(x) - 1),
                "You divide by the number of all the steps. Divide each row by its own total.",
            ),
            Mistake(
                lambda x, k: _counts(x, k) / _counts(x, k).sum(axis=1),
                "You divide column j by the total of row j. With `keepdims=True`, the totals "
                "form a column, and NumPy divides each row by its own total.",
            ),
            Mistake(
                lambda x, k: _counts(x, k) / _counts(x, k).sum(axis=0),
                "Your columns sum to 1. It is the rows that must sum to 1.",
            ),
            Mistake(
                lambda x, k: _counts(x, k) / np.bincount(x)[:, None],
                "You divide by the number of times that each state occurs. Nothing follows the "
                "last entry of x, so one row sums to less than 1. Divide by the row's total.",
            ),
            Mistake(
                lambda x, k: estimate_matrix(x[::-1], k),
                "You count the steps backwards. The row is the earlier state, and the column is "
                "the later state.",
            ),
            Mistake(
                lambda x, k: estimate_matrix(np.append(x, x[0]), k),
                "You also count a step from the last state to the first. Does your loop use "
                "`x[t - 1]` when t is 0?",
            ),
            Mistake(
                lambda x, k: _by_rows(np.minimum(_counts(x, k), 1)),
                "You count each kind of step only once. With arrays as indices, `counts[i, j] += "
                "1` ignores repeated pairs. Add 1 for each step in a loop.",
            ),
        ],
        hints=[
            "Start with `counts = np.zeros((k, k))`. Each pair `x[t]`, `x[t + 1]` adds 1 to one "
            "entry.",
            "`counts.sum(axis=1, keepdims=True)` gives the rows' totals as a column.",
        ],
        reasoning="A sequence has one step fewer than it has states. Row $i$ uses only the steps "
        "that start at $i$, so we divide it by the number of those steps.",
    ),
    "3.B": Exercise(
        task="a path of n integers that begins at start, and moves with the probabilities in T",
        solution=simulate_path,
        probes=[_paths(T1, 1, 3, 4000), _paths(_FIVE / 4, 3, 5, 2000), _paths(T1, 2, 1, 20)],
        mistakes=[
            Mistake(
                lambda T, start, n, rng: simulate_path(T, start, n + 1, rng),
                "You return more than n states. `start` is one of them, so take n - 1 steps.",
            ),
            Mistake(
                lambda T, start, n, rng: simulate_path(T, start, n, rng)[1:],
                "You return fewer than n states. The path holds `start`, and then the state "
                "after every step, even when the chain does not move.",
            ),
            Mistake(
                lambda T, start, n, rng: simulate_path(T, start, n + 1, rng)[1:],
                "Your path begins after the first step. It should begin with `start`.",
            ),
            Mistake(
                lambda T, start, n, rng: simulate_path(T, start, n, rng).astype(float),
                "Your states are floats, which cannot be used as indices. Make the array with "
                "`dtype=int`.",
            ),
            Mistake(
                _faulty_path("one row"),
                "You draw every state from the row of `start`. Use the row of the current state.",
            ),
            Mistake(
                _faulty_path("one u"),
                "You use the same u for every step. Draw a new one inside the loop.",
            ),
            Mistake(
                _faulty_path("many u"),
                "You draw a new u for each comparison. Draw one u for each step, and compare it "
                "with all the running totals.",
            ),
            Mistake(
                _faulty_path("no totals"),
                "You compare u with the probabilities themselves. Compare it with their running "
                "totals, from `np.cumsum`.",
            ),
        ],
        hints=[
            "Start with the list `[start]`, and append one state in each turn of a loop. The "
            "current state is the last entry of the list.",
            "`np.cumsum(row) > u` is an array of True and False. `np.argmax` gives the position "
            "of its first True.",
        ],
        reasoning="The piece for state $j$ has length $T_{ij}$, so $u$ falls in it with that "
        "probability. `rng.choice(len(T), p=row)` makes the same kind of draw, and is also right.",
    ),
    "3.C": Exercise(
        task="the length of each dry spell, in order",
        solution=dry_spells,
        probes=[
            Case(np.array([0, 0, 0, 1, 1, 0, 1, 0, 0, 1, 0, 0, 0, 0])),
            Case(np.array([1, 0, 0, 1, 0, 1, 1, 1, 0, 0, 1])),
            Case(np.array([0, 0, 0])),
        ],
        mistakes=[
            Mistake(
                lambda x: [length for length in _with_zeros(x)[:-1] if length],
                "You lose a spell that lasts until the last day. No wet day ends it, so record "
                "it after the loop.",
            ),
            *(
                Mistake(wrong, "You record spells of length 0. Record a spell only if it has days.")
                for wrong in (
                    _with_zeros,
                    lambda x: _with_zeros(x)[:-1],
                    lambda x: _with_zeros(x)[: -1 if x[-1] else None],
                    lambda x: [*dry_spells(x), 0] if x[-1] else dry_spells(x),
                )
            ),
            Mistake(lambda x: dry_spells(1 - x), "These are the wet spells. A dry day is 0."),
            Mistake(
                lambda x: [len(list(spell)) for _, spell in groupby(x)],
                "You include the wet spells too. Keep only the series of zeros.",
            ),
        ],
        hints=[
            "Go through the days in order. A dry day either begins a new spell, or makes the "
            "current spell one day longer.",
            "Test your function on a record that ends with a dry day, and on one that has two wet "
            "days together.",
        ],
        reasoning="A spell begins on a dry day that follows a wet day. We record it at once, and "
        "then lengthen it, so a spell at the end of the record needs no special care.",
    ),
}
