"""Lesson 1's problems: a planted bug, four tables to judge, and a full conditional to derive."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies
from course_lib.samplers import dice


def three_dice_sweep(a: int, b: int, c: int, rng: Generator) -> tuple[int, int, int]:
    c = b + int(rng.integers(1, 7))
    low = max(a + 1, c - 6)
    high = min(a + 6, c - 1)
    b = int(rng.integers(low, high + 1))
    a = dice.x_given_y(b, rng)
    return a, b, c


def table_letters() -> tuple[str, ...]:
    return ("C", "D", "A", "B")


def unfair_conditional(y: int, p_first: np.ndarray, p_second: np.ndarray) -> np.ndarray:
    joint = np.zeros(6)
    for x in range(1, 7):
        second = y - x
        if 1 <= second <= 6:
            joint[x - 1] = p_first[x - 1] * p_second[second - 1]
    return joint / joint.sum()


def _sweep_from(a: int, b: int, c: int) -> Frequencies:
    def exact() -> dict[tuple, float]:
        target = np.zeros((19, 13, 7))  # the axes are in the order of the draws: c, b, a
        for roll in np.ndindex(6, 6, 6):
            sums = np.cumsum(np.add(roll, 1))
            target[tuple(sums[::-1])] = 1 / 216
        before = np.zeros(target.shape)
        before[c, b, a] = 1
        after = dice.exact_sweep(before, target).T
        return {cell: p for cell, p in np.ndenumerate(after) if p > 0}

    return Frequencies(
        f"One sweep from (a, b, c) = {(a, b, c)}",
        lambda answer, rng: [tuple(answer(a, b, c, rng))],
        exact,
    )


def _with_b_between(ends: Callable[[int, int], tuple[int, int]]) -> Callable:
    """The sweep, with b drawn from the lowest to the highest value in ends(a, c)."""

    def sweep(a: int, b: int, c: int, rng: Generator) -> tuple[int, int, int]:
        c = dice.y_given_x(b, rng)
        b = dice.pick(*ends(a, c), rng)
        return dice.x_given_y(b, rng), b, c

    return sweep


def _wrapping(y: int, p_first: np.ndarray, p_second: np.ndarray) -> np.ndarray:
    """The conditional, with no test that the second die is at least 1."""
    joint = np.array(
        [p_first[x - 1] * p_second[y - x - 1] if y - x <= 6 else 0 for x in range(1, 7)]
    )
    return joint / joint.sum()


_FAIR = np.full(6, 1 / 6)
_FIRST = np.array([0.3, 0.05, 0.1, 0.15, 0.18, 0.22])
_SECOND = np.array([0.08, 0.12, 0.4, 0.2, 0.06, 0.14])

EXERCISES = {
    "1.8": Exercise(
        task="the state (a, b, c) after one Gibbs sweep, in the order c, b, a",
        solution=three_dice_sweep,
        probes=[_sweep_from(1, 2, 5), _sweep_from(6, 12, 14), _sweep_from(3, 7, 9)],
        mistakes=[
            Mistake(
                _with_b_between(lambda a, c: (a + 1, a + 6)),
                "Your new b depends only on a, so c − b can be an impossible face. A full "
                "conditional is given all the other variables.",
            ),
            Mistake(
                _with_b_between(lambda a, c: (max(2, c - 6), min(12, c - 1))),
                "Your new b depends only on c. It must also fit the current a.",
            ),
        ],
        hints=[
            "For each line, ask which of the other two variables limit the new value.",
            "The second die is $b - a$, and the third die is $c - b$. Both lie between 1 and 6.",
        ],
        reasoning="The student draws $b$ from $p(b \\mid a)$, but its full conditional is "
        "$p(b \\mid a, c)$. Both $b - a$ and $c - b$ must be faces of a die, and the values of $b$ "
        "that meet both conditions are equally probable. The other two lines are right: once $b$ "
        "is known, $a$ and $c$ say nothing more about each other.",
    ),
    "1.9": Exercise(
        task="four letters, in the order of the four descriptions",
        solution=table_letters,
        probes=[Case()],
        mistakes=[
            Mistake(
                lambda: ("A", "D", "C", "B"),
                "The chains start at (6, 12). After too few sweeps, could they have too many "
                "draws in the row that is farthest from the start?",
            ),
            Mistake(
                lambda: ("D", "C", "A", "B"),
                "You have swapped bias and noise. Which of the two has no pattern?",
            ),
            Mistake(
                lambda: ("C", "A", "D", "B"),
                "Too few draws give random errors. Could those make whole rows darker, while the "
                "cells within each row are equal?",
            ),
        ],
        hints=["Which errors have a pattern? Which pattern can the start explain?"],
        reasoning="C has too many draws near the start, so it needs more sweeps. D has errors "
        "with no pattern, which is noise. A has a pattern that the start cannot explain: both "
        "ends have too many draws. Its code subtracts a roll from $y$, and moves an impossible $x$ "
        "to the nearest face. More sweeps or draws would not correct it. B shows no problem.",
    ),
    "1.11": Exercise(
        task="six probabilities, for x = 1 to 6",
        solution=unfair_conditional,
        probes=[Case(y, _FIRST, _SECOND) for y in [5, 9, 7, 2, 12]],
        mistakes=[
            Mistake(
                lambda y, p_first, p_second: unfair_conditional(y, p_first, _FAIR),
                "You use only the first die's probabilities. The second die must also show y − x.",
            ),
            Mistake(
                lambda y, p_first, p_second: unfair_conditional(y, _FAIR, p_second),
                "You use only the second die's probabilities. Multiply by those of the first.",
            ),
            Mistake(
                lambda y, p_first, p_second: (
                    unfair_conditional(y, p_first, p_second) * np.convolve(p_first, p_second)[y - 2]
                ),
                "Those are the joint probabilities p(x, y). Divide by their sum.",
            ),
            Mistake(
                _wrapping,
                "If y − x is below 1, the probability must be 0. Your position is then negative, "
                "and NumPy counts it from the end of the array.",
            ),
        ],
        hints=[
            "First find $p(x, y)$. What must each of the two dice show?",
            "The face $k$ is at position `k - 1`. If $y - x$ is not a face, the probability is 0. "
            "Take care: NumPy accepts a negative position without an error.",
        ],
        reasoning="The pair $(x, y)$ needs $x$ on the first die and $y - x$ on the second. The "
        "dice are independent, so we multiply these two probabilities. This gives one column of "
        "the joint table, and we divide it by its sum.",
    ),
}
