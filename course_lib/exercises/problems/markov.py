"""Lesson 3's problems: a planted bug, four chains to recognise, and a chain to model."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies
from course_lib.samplers.examples import T1


def return_time(T: np.ndarray, i: int, rng: Generator) -> int:
    z = rng.choice(len(T), p=T[i])
    steps = 1
    while z != i:
        z = rng.choice(len(T), p=T[z])
        steps += 1
    return steps


def chain_letters() -> tuple[str, ...]:
    return ("B", "D", "A", "C")


def umbrella_matrix(n: int, rain: float) -> np.ndarray:
    T = np.zeros((n + 1, n + 1))
    T[0, n] = 1  # she has none to take, and all of them are at the other place
    for here in range(1, n + 1):
        there = n - here
        T[here, there] = 1 - rain
        T[here, there + 1] = rain
    return T


def _trips(T: np.ndarray, i: int, longest: int = 6) -> Frequencies:
    def name(steps: float) -> str:
        return f"{steps:g} steps" if steps <= longest else "longer"

    def observe(answer: Callable, rng: Generator) -> list[str]:
        return [name(float(answer(T.copy(), i, rng)))]

    def exact() -> dict[str, float]:
        chances, away = {}, np.eye(len(T))[i]  # `away` holds the trips that have not yet ended
        for steps in range(1, longest + 1):
            away = away @ T
            chances[name(steps)] = away[i]
            away[i] = 0
        return chances | {"longer": away.sum()}

    return Frequencies(f"The time to return to state {i} of {len(T)}", observe, exact, n=2000)


def _after_leaving(T: np.ndarray, i: int, rng: Generator) -> int:
    """The return time of a trip whose first step is not allowed to stay."""
    steps = 1
    while steps == 1:
        steps = return_time(T, i, rng)
    return steps


def _with_first_row(T: np.ndarray, first: float, last: float) -> np.ndarray:
    T[0, 0], T[0, -1] = first, last
    return T


def _never_arriving(n: int, rain: float) -> np.ndarray:
    """The next state counts the umbrellas that she leaves behind, except in row 0."""
    T = (1 - rain) * np.eye(n + 1) + rain * np.eye(n + 1, k=-1)
    return _with_first_row(T, 0, 1)


_RING = np.array([[1, 4, 0, 0], [0, 0, 5, 0], [0, 0, 1, 4], [5, 0, 0, 0]]) / 5

EXERCISES = {
    "3.7": Exercise(
        task="the number of steps until the chain is at i again",
        solution=return_time,
        probes=[_trips(_RING, 2), _trips(T1, 1)],
        mistakes=[
            Mistake(
                lambda T, i, rng: rng.geometric(T[i, i]),
                "Every step is still drawn from the same row. Which row belongs to the state "
                "where the chain is now?",
            ),
            Mistake(
                lambda T, i, rng: return_time(T, i, rng) - 1,
                "You count one step too few. A chain that stays at i returns after 1 step.",
            ),
            Mistake(
                lambda T, i, rng: return_time(T, i, rng) + 1,
                "You count one step too many. A chain that stays at i returns after 1 step.",
            ),
            Mistake(
                _after_leaving,
                "You never return 1. Staying at i counts as a return after one step.",
            ),
        ],
        hints=["Follow the code by hand. After the chain has left `i`, which row does it use?"],
        reasoning="The loop drew every step from row `i`, as if the chain had never left. The "
        "draws were then independent, and the mean was $1/T_{ii}$ instead of $1/\\pi_i$. Each step "
        "must use the row of the current state, `T[z]`.",
    ),
    "3.8": Exercise(
        task="four letters, in the order of the four descriptions",
        solution=chain_letters,
        probes=[Case()],
        mistakes=[
            Mistake(
                lambda: ("D", "B", "A", "C"),
                "Two pictures go up and down. In a periodic chain, this never stops.",
            ),
            Mistake(
                lambda: ("C", "D", "A", "B"),
                "In two pictures, the lines meet. An ergodic chain keeps returning to state 0, so "
                "that state's probability cannot tend to zero.",
            ),
            Mistake(
                lambda: ("B", "D", "C", "A"),
                "The probability of a transient state tends to zero from every start. With two "
                "closed classes, the limit can depend on the start.",
            ),
        ],
        hints=["For each picture, ask: do the lines converge? To one value? Is that value zero?"],
        reasoning="In B, all starts give the same positive limit, as in an ergodic chain. Its "
        "lines go up and down at first, but only those in D do so for ever, which shows a period. "
        "In A, the limit depends on the start, so there are two closed classes. In C, the "
        "probability tends to zero from every start, so state 0 is transient.",
    ),
    "3.9": Exercise(
        task="the transition matrix, as an array of shape (n + 1, n + 1)",
        solution=umbrella_matrix,
        probes=[Case(2, 0.3), Case(1, 0.6), Case(5, 0.1)],
        mistakes=[
            Mistake(
                lambda n, rain: umbrella_matrix(n, 1 - rain),
                "You have swapped rain and no rain. She carries an umbrella only when it rains.",
            ),
            *(
                Mistake(
                    wrong,
                    "Your next state counts the umbrellas at the place that she has left. Count "
                    "those at the place where she arrives.",
                )
                for wrong in (lambda n, rain: umbrella_matrix(n, rain)[:, ::-1], _never_arriving)
            ),
            Mistake(
                lambda n, rain: _with_first_row(umbrella_matrix(n, rain), 0, 1 - rain),
                "Row 0 does not sum to 1. With no umbrella, she walks even when it rains.",
            ),
            Mistake(
                lambda n, rain: _with_first_row(umbrella_matrix(n, rain), rain, 1 - rain),
                "In row 0, she stays when it rains. But she walks in any weather, to the place "
                "that has all the umbrellas.",
            ),
        ],
        hints=[
            "If there are `i` umbrellas where she is, how many are at the other place?",
            "She arrives at the other place with one more umbrella, or with none. State 0 needs "
            "its own rule.",
        ],
        reasoning="With $i$ umbrellas here, there are $n - i$ at the other place. So the next "
        "state is $n - i$, or $n - i + 1$ if she carries one. Now `MarkovChain(T).stationary` "
        "tells you how often she gets wet: multiply $\\pi_0$ by the probability of rain.",
    ),
}
