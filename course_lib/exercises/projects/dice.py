"""Lesson 1's project: the whole sampler for two dice, and one for many dice with a high total."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Frequencies
from course_lib.samplers import dice


def gibbs_draws(start: tuple[int, int], sweeps: int, n: int, rng: Generator) -> pd.DataFrame:
    rows = []
    for _ in range(n):
        x, y = start
        for _ in range(sweeps):
            low = max(1, y - 6)
            high = min(6, y - 1)
            x = int(rng.integers(low, high + 1))
            y = x + int(rng.integers(1, 7))
        rows.append((x, y))
    return pd.DataFrame(rows, columns=["X", "Y"])


def redraw_die(faces: np.ndarray, i: int, least: int, rng: Generator) -> int:
    others = faces.sum() - faces[i]
    lowest = max(1, least - others)
    return int(rng.integers(lowest, 7))


def dice_chain(
    redraw_die: Callable, start: np.ndarray, least: int, sweeps: int, rng: Generator
) -> np.ndarray:
    faces = start.copy()
    states = []
    for _ in range(sweeps):
        for i in range(len(faces)):
            faces[i] = redraw_die(faces, i, least, rng)
        states.append(faces.copy())
    return np.array(states)


def _restarting(start: tuple[int, int], sweeps: int, n: int) -> Frequencies:
    def observe(answer: Callable, rng: Generator) -> list:
        draws = answer(start, sweeps, n, rng)
        if len(draws) != n:
            return ["fewer than n rows" if len(draws) < n else "more than n rows"] * n
        return list(zip(draws["X"].tolist(), draws["Y"].tolist(), strict=True))

    def exact() -> dict:
        return dice.law_after(sweeps, start=start).stack().to_dict()

    return Frequencies(f"Draws (x, y) with {start = } and {sweeps = }", observe, exact, n=3000)


def _faulty_draws(fault: str) -> Callable:
    """The sampler for two dice, with one common mistake in it."""

    def draws(start: tuple[int, int], sweeps: int, n: int, rng: Generator) -> pd.DataFrame:
        rows = []
        x, y = start
        for _ in range(n):
            if fault != "no restart":
                x, y = start
            for _ in range(sweeps):
                old_x = x
                if fault == "y first":
                    y = dice.y_given_x(x, rng)
                x = dice.x_given_y(y, rng)
                if fault == "no highest x":
                    x = int(rng.integers(max(1, y - 6), min(6, y - 1)))
                if fault == "no six":
                    y = x + int(rng.integers(1, 6))
                elif fault != "y first":
                    y = dice.y_given_x(old_x if fault == "old x" else x, rng)
                if fault == "every sweep":
                    rows.append((x, y))
            if fault != "every sweep":
                rows.append((x, y))
        return pd.DataFrame(rows, columns=["X", "Y"])

    return draws


def _redrawing(faces: list[int], i: int, least: int, allowed: range) -> Frequencies:
    return Frequencies(
        f"Die {i} of {faces}, with {least = }",
        lambda answer, rng: [answer(np.array(faces), i, least, rng)],
        lambda: dict.fromkeys(allowed, 1 / len(allowed)),
        n=1200,
    )


def _one_try(faces: np.ndarray, i: int, least: int, rng: Generator) -> int:
    roll = int(rng.integers(1, 7))
    others = faces.sum() - faces[i]
    return roll if others + roll >= least else faces[i]


def _lent_redraw_die(faces: Any, i: int, least: int, rng: Generator) -> int:
    # The project will pass the student's own `redraw_die`, which was checked only on such arrays.
    if not isinstance(faces, np.ndarray) or faces.dtype.kind != "i":
        raise TypeError("redraw_die needs a NumPy array of whole numbers, such as start.copy().")
    if faces.sum() < least:
        raise ValueError(f"You gave redraw_die the faces {faces}, whose total is below {least}.")
    return redraw_die(faces, i, least, rng)


def _chain_from(start: list[int], least: int, sweeps: int, outcome: Callable) -> Callable:
    """Observe outcome(states), if the states have the right shape."""

    def observe(answer: Callable, rng: Generator) -> list:
        states = np.asarray(answer(_lent_redraw_die, np.array(start), least, sweeps, rng))
        if states.shape != (sweeps, len(start)):
            return [f"the shape {states.shape}, not {(sweeps, len(start))}"]
        return [outcome(states)]

    return observe


def _after(start: tuple, least: int, sweeps: int) -> dict[tuple, float]:
    """The exact distribution of the faces after so many sweeps."""
    shape = (6,) * len(start)
    totals = (np.indices(shape) + 1).sum(axis=0)
    p = np.zeros(shape)
    p[tuple(face - 1 for face in start)] = 1
    for _ in range(sweeps):
        p = dice.exact_sweep(p, 1.0 * (totals >= least))
    return {tuple((cell + 1).tolist()): p[tuple(cell)] for cell in np.argwhere(p)}


def _first_and_third() -> dict[tuple, float]:
    return {
        (first, third): p_first * p_third
        for first, p_first in _after((4, 6), 10, 1).items()
        for third, p_third in _after(first, 10, 2).items()
    }


def _row(states: np.ndarray, t: int) -> tuple:
    return tuple(states[t].tolist())


def _faulty_chain(fault: str) -> Callable:
    """The long chain, with one common mistake in it."""

    def chain(redraw: Callable, start: np.ndarray, least: int, sweeps: int, rng: Generator) -> Any:
        faces, states = start.copy(), []
        for _ in range(sweeps):
            if fault == "restarts":
                faces = start.copy()
            given = {"old faces": faces.copy(), "start": start}.get(fault, faces)
            for i in range(len(faces)):
                faces[i] = redraw(given, i, least, rng)
                if fault == "every die":
                    states.append(faces.copy())
            if fault != "every die":
                states.append(faces if fault == "no copy" else faces.copy())
        return np.array(states)

    return chain


EXERCISES = {
    "1.A": Exercise(
        task="the last states of n Gibbs chains, as a DataFrame with the columns X and Y",
        solution=gibbs_draws,
        probes=[
            _restarting((6, 9), sweeps=1, n=300),
            _restarting((1, 2), sweeps=2, n=500),
            _restarting((6, 12), sweeps=3, n=750),
        ],
        mistakes=[
            Mistake(
                _faulty_draws("no restart"),
                "Each chain continues from the end of the one before. Set (x, y) to `start` "
                "inside the outer loop.",
            ),
            Mistake(
                _faulty_draws("old x"),
                "You draw y from the old x, so some pairs are impossible. Use the new x.",
            ),
            Mistake(
                _faulty_draws("y first"),
                "You redraw y first. That is valid too, but this step asks for x first.",
            ),
            Mistake(
                _faulty_draws("no highest x"),
                "You never draw the highest possible x. `rng.integers(low, high)` leaves out "
                "`high`, so add 1 to it.",
            ),
            Mistake(
                _faulty_draws("no six"),
                "Your second die never shows a 6. One roll is `rng.integers(1, 7)`.",
            ),
            Mistake(
                _faulty_draws("every sweep"),
                "You return more than n rows. Keep a state only after the last sweep of its chain.",
            ),
            Mistake(
                lambda start, sweeps, n, rng: gibbs_draws(start, sweeps, 1, rng),
                "You return fewer than n rows. Keep one state for each chain, and return only "
                "after the outer loop has finished.",
            ),
            Mistake(
                lambda start, sweeps, n, rng: gibbs_draws((1, 2), sweeps, n, rng),
                "Your chains always start at (1, 2). Use the argument `start`.",
            ),
            Mistake(
                lambda start, sweeps, n, rng: gibbs_draws(start, sweeps - 1, n, rng),
                "You make one sweep too few. `range(sweeps)` repeats a loop `sweeps` times.",
            ),
        ],
        hints=[
            "You need two loops. The outer loop makes one draw in each turn, and the inner loop "
            "makes one sweep in each turn.",
            "`x, y = start` goes before the inner loop, and `rows.append((x, y))` goes after it.",
            "`rng.integers(low, high)` leaves out `high`. To include it, write `high + 1`.",
        ],
        reasoning="Every chain begins at `start` and uses new random numbers, so the draws are "
        "independent.",
    ),
    "1.B": Exercise(
        task="one random face for die i",
        solution=redraw_die,
        probes=[
            _redrawing([6, 5, 4, 6, 5, 6, 3, 6, 5, 5], 1, 50, allowed=range(4, 7)),
            _redrawing([6, 6, 3], 2, 10, allowed=range(1, 7)),
            _redrawing([6, 2, 5, 1], 0, 14, allowed=range(6, 7)),
            _redrawing([4, 5], 0, 7, allowed=range(2, 7)),
        ],
        mistakes=[
            Mistake(
                lambda faces, i, least, rng: rng.integers(max(1, least - faces.sum()), 7),
                "Your sum includes the old face of die i. Add only the other dice.",
            ),
            Mistake(
                lambda faces, i, least, rng: rng.integers(least - faces.sum() + faces[i], 7),
                "When the other dice are high, you can return a face below 1. Use `max(1, ...)`.",
            ),
            Mistake(
                lambda faces, i, least, rng: rng.integers(
                    max(1, least - faces.sum() + faces[i]), 6
                ),
                "You never return a 6. `rng.integers(low, high)` leaves out `high`.",
            ),
            Mistake(
                lambda faces, i, least, rng: max(
                    rng.integers(1, 7), least - faces.sum() + faces[i]
                ),
                "You return the lowest allowed face too often. All the allowed faces are equally "
                "probable.",
            ),
            Mistake(
                _one_try,
                "You keep the old face too often. If a roll is too low, roll again. In the full "
                "conditional, all the allowed faces are equally probable.",
            ),
            Mistake(
                lambda faces, i, least, rng: redraw_die(faces, i, least + 1, rng),
                "You never return the lowest allowed face. A total equal to `least` is allowed.",
            ),
        ],
        hints=[
            "The other dice add up to `faces.sum() - faces[i]`. How much is still needed?",
            "The lowest allowed face is the amount that is still needed, but never less than 1. "
            "Draw uniformly from that face to 6.",
        ],
        reasoning="With the other dice fixed, each allowed face gives one roll, and these rolls "
        "are equally probable. The current face is always allowed, so there is always a choice.",
    ),
    "1.C": Exercise(
        task="the state after each sweep, as an array of shape (sweeps, d)",
        solution=dice_chain,
        probes=[
            Frequencies(
                "One sweep from [6, 6, 6], with least = 16",
                _chain_from([6, 6, 6], 16, 1, lambda states: _row(states, 0)),
                lambda: _after((6, 6, 6), 16, 1),
                n=1500,
            ),
            Frequencies(
                "Sweeps 1 and 3 from [4, 6], with least = 10",
                _chain_from([4, 6], 10, 3, lambda states: (_row(states, 0), _row(states, 2))),
                _first_and_third,
                n=3000,
            ),
            Frequencies(
                "The second sweep from [4, 6, 6], with least = 16",
                _chain_from([4, 6, 6], 16, 2, lambda states: _row(states, 1)),
                lambda: _after((4, 6, 6), 16, 2),
                n=2000,
            ),
        ],
        mistakes=[
            Mistake(
                _faulty_chain("no copy"),
                "All your rows are the last state. If you append the same array each time, later "
                "sweeps change the earlier rows. Append `faces.copy()`.",
            ),
            Mistake(
                _faulty_chain("old faces"),
                "You redraw every die from the old state, so the total can become too low. Store "
                "each new face before you redraw the next die.",
            ),
            Mistake(
                _faulty_chain("start"),
                "You give `start` to `redraw_die`. Give it your copy, which has the newest faces.",
            ),
            Mistake(
                lambda redraw, start, least, sweeps, rng: np.tile(start, (sweeps, 1)),
                "Your dice never change. `redraw_die` only returns a face, so store it in the "
                "state, at position i.",
            ),
            Mistake(
                lambda redraw, start, *rest: np.vstack(
                    [start, dice_chain(redraw, start, *rest)[:-1]]
                ),
                "Your first row is `start`. Record the state after each sweep, not before it.",
            ),
            Mistake(
                _faulty_chain("restarts"),
                "Every sweep begins at `start` again. In one long chain, a sweep continues from "
                "the state before it.",
            ),
            Mistake(
                _faulty_chain("every die"),
                "You record a row after every die. Record one row after each whole sweep.",
            ),
            Mistake(
                lambda redraw, start, *rest: np.vstack([start, dice_chain(redraw, start, *rest)]),
                "You return one row too many. Leave out `start`.",
            ),
        ],
        hints=[
            "The outer loop is over the sweeps, and the inner loop is over the positions `i`.",
            "Store each result at once, with `faces[i] = redraw_die(faces, i, least, rng)`.",
            "After the inner loop, append `faces.copy()` to a list. At the end, `np.array` turns "
            "the list into rows.",
        ],
        reasoning="Each new face is stored at once, so the next draw uses it. We record a copy, "
        "because the next sweep changes `faces`.",
    ),
}
