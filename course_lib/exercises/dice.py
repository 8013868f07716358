"""The exercises of lesson 1."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies
from course_lib.samplers import dice


def draws_needed() -> float:
    variance = (1 / 6) * (5 / 6)
    return variance / 0.001**2


def draw_y(x: int, rng: Generator) -> int:
    return x + int(rng.integers(1, 7))


def draw_x(y: int, rng: Generator) -> int:
    low, high = max(1, y - 6), min(6, y - 1)
    return int(rng.integers(low, high + 1))


def gibbs_sweep(x: int, y: int, draw_x: Callable, draw_y: Callable, rng: Generator) -> tuple:
    x = draw_x(y, rng)
    y = draw_y(x, rng)
    return x, y


def sweeps_needed() -> int:
    halvings = math.log2(0.00126 / 1e-6)
    return 10 + math.ceil(halvings)


def table_sweep(table: np.ndarray, a: int, b: int, rng: Generator) -> tuple[int, int]:
    column = table[:, b]
    a = rng.choice(len(column), p=column / column.sum())
    row = table[a, :]
    b = rng.choice(len(row), p=row / row.sum())
    return a, b


def first_die() -> np.ndarray:
    ways = np.array([3, 2, 1])  # for the other two dice to make 4, 3 and 2
    return ways / ways.sum()


def _given(name: str, value: int, options: range) -> Frequencies:
    return Frequencies(
        f"Draws given {name} = {value}",
        lambda answer, rng: [_number(answer(value, rng))],
        lambda: dict.fromkeys(options, 1 / len(options)),
        n=1200,
    )


def _number(value: Any) -> float:
    number = float(value)
    return int(number) if number.is_integer() else number


def _pair(state: Any) -> tuple[float, float]:
    first, second = state
    return _number(first), _number(second)


def _lent_draw_x(y: int, rng: Generator) -> int:
    # Given x by mistake, NumPy would say only "low >= high".
    if not 2 <= y <= 12:
        raise ValueError(f"draw_x takes the sum y, from 2 to 12, and you gave it {y}.")
    return draw_x(y, rng)


def _sweep_from(x: int, y: int) -> Frequencies:
    return Frequencies(
        f"One sweep from (x, y) = ({x}, {y})",
        lambda answer, rng: [_pair(answer(x, y, _lent_draw_x, draw_y, rng))],
        lambda: dice.law_after(1, start=(x, y)).stack().loc[lambda p: p > 0].to_dict(),
        n=2000,
    )


def _table_from(counts: list[list[int]], a: int, b: int) -> Frequencies:
    table = np.array(counts) / np.sum(counts)
    a_given_b = table[:, b] / table[:, b].sum()
    b_given_a = table / table.sum(axis=1, keepdims=True)
    return Frequencies(
        f"One sweep from ({a}, {b}) on {counts} / {np.sum(counts)}",
        lambda answer, rng: [_pair(answer(table, a, b, rng))],
        lambda: {cell: p for cell, p in np.ndenumerate(a_given_b[:, None] * b_given_a) if p > 0},
        n=2000,
    )


def _on_table(sweep: Callable, table: np.ndarray, a: int, b: int, rng: Generator) -> tuple:
    """A sweep written for the dice, run on a table."""

    def draw(weights: np.ndarray) -> int:
        return rng.choice(len(weights), p=weights / weights.sum())

    return sweep(a, b, lambda b, _: draw(table[:, b]), lambda a, _: draw(table[a]), rng)


def _at_once(x: int, y: int, draw_x: Callable, draw_y: Callable, rng: Generator) -> tuple:
    return draw_x(y, rng), draw_y(x, rng)


def _y_first(x: int, y: int, draw_x: Callable, draw_y: Callable, rng: Generator) -> tuple:
    y = draw_y(x, rng)
    return draw_x(y, rng), y


_UPPER_END = "`rng.integers(low, high)` leaves out `high`, so add 1 to it."

EXERCISES = {
    "1.1": Exercise(
        task="the number of draws at which the standard error is 0.001",
        solution=draws_needed,
        probes=[Case(rtol=0.03)],
        mistakes=[
            Mistake(
                lambda: 7000 * 4.45,
                "You scaled n by the ratio of the errors. The error falls like 1/√n, so n must "
                "grow by the square of that ratio.",
            ),
            Mistake(lambda: (5 / 36) ** 0.5 / 0.001, "That is √n. Square it."),
            Mistake(
                lambda: 5 / 36 / 0.001,
                "That is P(1 − P) / 0.001. Square both sides, so that 0.001 is squared too.",
            ),
            Mistake(
                lambda: 4 * draws_needed(),
                "That brings two standard errors down to 0.001. The task asks for one.",
            ),
            Mistake(lambda: 1e6 / 6, "The variance of one draw is P(1 − P), and you used P."),
            Mistake(lambda: 1e6, "You left out the variance of one draw, which is P(1 − P)."),
        ],
        hints=[
            "Set $\\sqrt{P(1-P)/n}$ equal to 0.001, with $P = 1/6$.",
            "Square both sides, and solve for $n$.",
        ],
        reasoning="Squaring gives $n = P(1 - P)/0.001^2$, which is about 139,000. That is 20 times "
        "as many as 7,000 draws, for an error that is only 4.5 times smaller.",
    ),
    "1.2": Exercise(
        task="one random value of the sum y, for the given first die x",
        solution=draw_y,
        probes=[_given("x", x, range(x + 1, x + 7)) for x in [2, 6, 1, 3, 4, 5]],
        mistakes=[
            Mistake(
                lambda x, rng: x + rng.integers(1, 6),
                f"Your second die never shows a 6. {_UPPER_END}",
            ),
            Mistake(
                lambda x, rng: x + rng.integers(6), "Your second die shows 0 to 5, not 1 to 6."
            ),
            Mistake(
                lambda x, rng: x + rng.integers(7), "Your second die can show 0. Start it at 1."
            ),
            Mistake(lambda x, rng: rng.integers(1, 7), "That is the second die. Y is the sum."),
            Mistake(
                lambda x, rng: rng.integers(2, 13),
                "You ignore x. If the first die is 2, the sum can only be 3 to 8.",
            ),
            Mistake(
                lambda x, rng: rng.integers(1, 7) + rng.integers(1, 7),
                "You roll both dice, which draws from p(y). Here the first die is known: it is x.",
            ),
        ],
        hints=["The first die is known. Which part of the sum is still random?"],
        reasoning="The second die is independent of the first, so knowing $x$ does not change it.",
    ),
    "1.3": Exercise(
        task="one random value of the first die x, for the given sum y",
        solution=draw_x,
        probes=[
            _given("y", y, range(max(1, y - 6), min(6, y - 1) + 1))
            for y in [4, 10, 7, 3, 5, 6, 8, 9, 11, 2, 12]
        ],
        mistakes=[
            Mistake(
                lambda y, rng: rng.integers(max(1, y - 6), min(6, y - 1)),
                f"You never draw the highest possible face. {_UPPER_END}",
            ),
            Mistake(
                lambda y, rng: rng.integers(max(1, y - 6), min(6, y)),
                f"You never draw a 6. {_UPPER_END}",
            ),
            Mistake(
                lambda y, rng: rng.integers(1, 7),
                "You ignore y, and draw from p(x). If the sum is 4, can the first die be 5?",
            ),
            Mistake(
                lambda y, rng: y - rng.integers(1, 7),
                "You subtract a new roll from y. But once the sum is known, the second die cannot "
                "show every face: if y is 4, it cannot be 5.",
            ),
            Mistake(
                lambda y, rng: np.clip(y - rng.integers(1, 7), 1, 6),
                "You replace impossible values by the nearest face, which then appears too often. "
                "The possible faces are equally likely.",
            ),
            Mistake(
                lambda y, rng: rng.integers(1, min(6, y - 1) + 1),
                "Your lowest face is always 1. If the sum is 10, the first die is at least 4.",
            ),
            Mistake(
                lambda y, rng: rng.integers(max(1, y - 6), 7),
                "Your highest face is always 6. If the sum is 4, the first die is at most 3.",
            ),
            Mistake(
                lambda y, rng: rng.integers(max(1, y - 6), min(6, y) + 1),
                "You allow x = y, which leaves 0 for the second die. The highest face is y − 1.",
            ),
        ],
        hints=[
            "Find the lowest and the highest possible face first, with `max` and `min`.",
            f"{_UPPER_END} Without that, it raises an error when $y = 2$.",
        ],
        reasoning="Given $y$, all the possible values of $x$ have the same probability. So we only "
        "need to find the lowest and the highest of them.",
    ),
    "1.4": Exercise(
        task="the pair (x, y) after one sweep",
        solution=gibbs_sweep,
        probes=[_sweep_from(1, 4), _sweep_from(6, 9)],
        mistakes=[
            Mistake(
                _at_once,
                "You draw y from the old x, so some of your pairs are impossible: in a long run, "
                "32% of them. Store the new x first, and on the next line give it to `draw_y`.",
            ),
            Mistake(
                _y_first,
                "You redraw y first. That is a valid Gibbs sampler too, but this exercise asks for "
                "x first.",
            ),
            Mistake(
                lambda x, y, draw_x, draw_y, rng: (draw_x(y, rng), y),
                "Your y never changes, so the chain stays in one column. A sweep redraws both.",
            ),
            Mistake(
                lambda x, y, draw_x, draw_y, rng: (x, draw_y(x, rng)),
                "Your x never changes, so the chain stays in one row. A sweep redraws both.",
            ),
            Mistake(
                lambda *given: gibbs_sweep(*given)[::-1], "You return (y, x). The order is (x, y)."
            ),
        ],
        hints=[
            "It takes two lines, one for each variable.",
            "Which $x$ should the second line use, the old or the new?",
        ],
        reasoning="The second draw is conditioned on the result of the first. The old $x$ is never "
        "used, because the sweep begins by replacing it.",
    ),
    "1.5": Exercise(
        task="the smallest whole number of sweeps that brings the bias below one in a million",
        solution=sweeps_needed,
        probes=[Case()],
        mistakes=[
            Mistake(
                lambda: 20, "You need one more. After 20 sweeps the bias is still 1.2 in a million."
            ),
            Mistake(lambda: 11, "Those are the extra sweeps. Add the ten that were already made."),
            Mistake(
                lambda: 10,
                "Ten more halvings shrink it 1,024 times, which is not quite enough. And count the "
                "ten sweeps that were already made.",
            ),
            Mistake(
                lambda: 12_600,
                "The bias does not fall like 1/sweeps. It halves with every single sweep.",
            ),
        ],
        hints=["By what factor must the bias shrink? How many halvings is that?"],
        reasoning="The bias must shrink 1,260 times. Ten halvings give only 1,024, so it takes "
        "eleven more sweeps, 21 in all. To shrink the standard error by the same factor, we would "
        "need 1.6 million times as many draws.",
    ),
    "1.6": Exercise(
        task="the pair of positions (a, b) after one sweep",
        solution=table_sweep,
        probes=[
            _table_from([[6, 1, 0], [1, 2, 3], [3, 0, 4]], 0, 0),
            _table_from([[5, 1, 2, 0], [1, 2, 4, 5]], 1, 2),
            _table_from([[1, 4], [2, 2], [5, 1], [1, 4]], 2, 1),
        ],
        mistakes=[
            Mistake(
                lambda *given: _on_table(_at_once, *given),
                "You draw b from the row of the old a. Take the row after a has been redrawn.",
            ),
            Mistake(
                lambda *given: _on_table(_y_first, *given),
                "You redraw b first. That is valid too, but the exercise asks for a first.",
            ),
            Mistake(
                lambda table, *rest: table_sweep(table.T, *rest),
                "You have swapped rows and columns. With b fixed, the weights for a are the column "
                "`table[:, b]`.",
            ),
            Mistake(
                lambda table, *rest: table_sweep(table > 0, *rest),
                "You choose uniformly among the possible cells. That was right for the dice, whose "
                "cells are all equal. Here, choose in proportion to the entries.",
            ),
            Mistake(
                lambda table, a, b, rng: (
                    rng.choice(table.shape[0], p=table.sum(axis=1)),
                    rng.choice(table.shape[1], p=table.sum(axis=0)),
                ),
                "You draw from the two marginals, which ignores how a and b depend on each other. "
                "Use one column, and then one row.",
            ),
        ],
        hints=[
            "The conditional of $a$ given $b$ is the column `table[:, b]`, divided by its sum.",
            "Redraw `a` from that column. Then do the same for `b` with the row of the new `a`.",
        ],
        reasoning="To condition on $b$, we take its column and divide by the column's sum. Because "
        "of that division, the code would work unchanged if the whole table were multiplied by an "
        "unknown constant.",
    ),
    "1.7": Exercise(
        task="three probabilities: that the first die is 1, 2 and 3, given that three dice total 5",
        solution=first_die,
        probes=[Case(rtol=0.03)],
        mistakes=[
            Mistake(
                lambda: [1 / 3] * 3,
                "The faces were equally likely with two dice, but not here. The other two dice can "
                "make 4 in more ways than they can make 2.",
            ),
            Mistake(lambda: [3, 2, 1], "Those are the numbers of ways. Divide by their sum."),
            Mistake(
                lambda: np.array([3, 2, 1]) / 216,
                "Those are the joint probabilities p(a, c). Divide by their sum.",
            ),
            Mistake(
                lambda: np.array([3, 2, 1]) / 36,
                "Those are the probabilities p(c | a). Divide by their sum to get p(a | c).",
            ),
            Mistake(
                lambda: np.array([1, 2, 3]) / 6,
                "The order is reversed. If the first die is 1, the other two must make 4, which "
                "they can do in the most ways.",
            ),
        ],
        hints=["List the rolls of three dice that total 5. There are six, all equally likely."],
        reasoning="The rolls are 113, 122, 131, 212, 221 and 311, which gives 1/2, 1/3 and 1/6. "
        "When we count the ways, we are summing over $B$.",
    ),
}
