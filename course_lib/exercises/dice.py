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
        n=1500,
    )


def _every_sum(answer: Callable, rng: Generator) -> list[tuple[float, int]]:
    # An answer that omits its top face would raise at y = 2 or 12, and so go undiagnosed.
    if all(_number(answer(3, rng)) != 2 for _ in range(60)):
        return [(_number(answer(3, rng)), 3) for _ in range(500)]
    sums = rng.integers(1, 7, size=(500, 2)).sum(axis=1).tolist()
    return [(_number(answer(y, rng)), y) for y in sums]


def _number(value: Any) -> float:
    number = float(np.asarray(value).item())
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


_TABLE = np.array([[6, 1, 0], [1, 2, 3], [3, 0, 4]]) / 20


def _table_from(a: int, b: int) -> Frequencies:
    start = np.zeros_like(_TABLE)
    start[a, b] = 1
    law = {cell: p for cell, p in np.ndenumerate(dice.exact_sweep(start, _TABLE)) if p > 0}
    return Frequencies(
        f"One sweep from ({a}, {b}) on {(20 * _TABLE).astype(int).tolist()} / 20",
        lambda answer, rng: [_pair(answer(_TABLE.copy(), a, b, rng))],
        lambda: law,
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


_UPPER_END = "`rng.integers(low, high)` leaves out `high`, so go one further."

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
            Mistake(lambda: 5 / 36 / 0.001, "You squared s, but not 0.001. Square both sides."),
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
        reasoning="About 139,000. An error 4.45 times smaller costs 20 times the draws.",
    ),
    "1.2": Exercise(
        task="one random value of the sum y, for the given first die x",
        solution=draw_y,
        probes=[_given("x", 2, range(3, 9)), _given("x", 6, range(7, 13))],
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
        hints=["The first die is already on the table. What is left to chance?"],
        reasoning="The second die is independent of the first, so knowing $x$ does not change it.",
    ),
    "1.3": Exercise(
        task="one random value of the first die x, for the given sum y",
        solution=draw_x,
        probes=[
            _given("y", 4, range(1, 4)),
            _given("y", 10, range(4, 7)),
            _given("y", 7, range(1, 7)),
            Frequencies(
                "Pairs (x, y), with y the sum of two fair dice",
                _every_sum,
                lambda: dice.joint().stack().to_dict(),
                n=1500,
            ),
        ],
        mistakes=[
            Mistake(
                lambda y, rng: rng.integers(max(1, y - 6), min(6, y - 1)),
                f"You never draw the highest possible face. {_UPPER_END}",
            ),
            Mistake(
                lambda y, rng: rng.integers(1, 7),
                "You ignore y, and draw from p(x). If the sum is 4, can the first die be 5?",
            ),
            Mistake(
                lambda y, rng: y - rng.integers(1, 7),
                "You subtract a fresh roll from y. But once the sum is known, the second die is no "
                "longer free: if y is 4, it cannot be 5.",
            ),
            Mistake(
                lambda y, rng: np.clip(y - rng.integers(1, 7), 1, 6),
                "You push impossible values to the nearest face, which then comes up too often. "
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
                "You allow x = y, which leaves 0 for the second die. The top face is y − 1.",
            ),
        ],
        hints=[
            "Find the lowest and the highest possible face first, with `max` and `min`.",
            f"{_UPPER_END} Otherwise $y = 2$ leaves it nothing to choose from.",
        ],
        reasoning="Every possible cell in a column has the same probability, so all that we need "
        "from the column is where it starts and where it ends.",
    ),
    "1.4": Exercise(
        task="the pair (x, y) after one sweep",
        solution=gibbs_sweep,
        probes=[_sweep_from(1, 4), _sweep_from(6, 9)],
        mistakes=[
            Mistake(
                _at_once,
                "You draw y from the old x, so some of your pairs are impossible: in a long run, "
                "32% of them. Python works out all of `draw_x(...), draw_y(...)` before it assigns "
                "anything. Give the new x to `draw_y`.",
            ),
            Mistake(
                _y_first,
                "You redraw y first. That is a valid Gibbs sampler too, but this exercise and the "
                "exact answers below redraw x first.",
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
            "Which $x$ should the second line see?",
        ],
        reasoning="The second draw is conditioned on the result of the first. The old $x$ is never "
        "used: it is thrown away and drawn afresh.",
    ),
    "1.5": Exercise(
        task="the smallest whole number of sweeps that brings the bias below one in a million",
        solution=sweeps_needed,
        probes=[Case()],
        mistakes=[
            Mistake(lambda: 20, "One short: after 20 sweeps the bias is still 1.2 in a million."),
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
        "eleven more sweeps, 21 in all. Shrinking the noise as much would take 1.6 million times "
        "the draws.",
    ),
    "1.6": Exercise(
        task="the pair of positions (a, b) after one sweep",
        solution=table_sweep,
        probes=[_table_from(0, 0), _table_from(1, 2)],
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
                "You have swapped rows and columns. With b fixed, a runs down `table[:, b]`.",
            ),
            Mistake(
                lambda table, *rest: table_sweep(table > 0, *rest),
                "You choose evenly among the possible cells. That suited the dice, whose cells are "
                "all equal. Here, choose in proportion to the entries.",
            ),
            Mistake(
                lambda table, a, b, rng: (
                    rng.choice(3, p=table.sum(axis=1)),
                    rng.choice(3, p=table.sum(axis=0)),
                ),
                "You draw from the two marginals, which ignores how a and b depend on each other. "
                "Use one column, and then one row.",
            ),
        ],
        hints=[
            "The conditional of $a$ given $b$ is the column `table[:, b]`, divided by its sum.",
            "Redraw `a` from that column. Then do the same for `b` with the row of the new `a`.",
        ],
        reasoning="Dividing by the sum is all that conditioning takes. It also means that the code "
        "would work unchanged if the whole table were multiplied by an unknown constant.",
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
                "The order is reversed. A first die of 1 leaves 4 for the others, the most ways.",
            ),
        ],
        hints=["List the rolls of three dice that total 5. There are six, all equally likely."],
        reasoning="The rolls are 113, 122, 131, 212, 221 and 311, which gives 1/2, 1/3 and 1/6. "
        "Counting the ways is summing over $B$.",
    ),
}
