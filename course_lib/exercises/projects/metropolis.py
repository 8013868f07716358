"""Lesson 4's project: a posterior, a whole random-walk sampler, and a diagnostic for its chains."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies, UpToAConstant, in_bins


def log_posterior(z: np.ndarray, x: np.ndarray, y: np.ndarray) -> float:
    a, b = z
    eta = a + b * x
    log_likelihood = np.sum(y * eta - np.logaddexp(0, eta))
    log_prior = -(a**2 + b**2) / (2 * 5**2)
    return log_likelihood + log_prior


def run_chain(
    log_p: Callable, start: np.ndarray, sigma: float, n: int, rng: Generator
) -> np.ndarray:
    states = np.empty((n, len(start)))
    z = start
    log_p_z = log_p(z)
    for t in range(n):
        z_star = z + rng.normal(0, sigma, size=len(z))
        log_p_star = log_p(z_star)
        if np.log(rng.random()) < log_p_star - log_p_z:
            z = z_star
            log_p_z = log_p_star
        states[t] = z
    return states


def split_rhat(draws: np.ndarray) -> float:
    middle = draws.shape[1] // 2
    halves = np.vstack([draws[:, :middle], draws[:, middle:]])
    within = halves.var(axis=1, ddof=1).mean()
    between = halves.mean(axis=1).var(ddof=1)
    return np.sqrt((within + between) / within)


def _with_prior(weight: float) -> Callable:
    """The log posterior with the term -weight × (a² + b²) as its log prior."""
    return lambda z, x, y: log_posterior(z, x, y) + (1 / 50 - weight) * (z @ z)


def _overflowing(z: np.ndarray, x: np.ndarray, y: np.ndarray) -> float:
    eta = z[0] + z[1] * x
    return np.sum(y * eta - np.log(1 + np.exp(eta))) - z @ z / 50


def _running(log_p: Callable, start: Callable, sigma: float, n: int, outcome: Callable) -> Callable:
    """Observe outcome(states) of n steps from start(rng), if there are n states."""

    def observe(answer: Callable, rng: Generator) -> list[str]:
        z = np.array(start(rng), dtype=float)
        states = np.asarray(answer(log_p, z, sigma, n, rng), dtype=float)
        if len(states) != n:
            return ["fewer than n rows" if len(states) < n else "more than n rows"]
        return outcome(states.reshape(n, len(z)))

    return observe


def _log_oval(z: np.ndarray) -> Any:
    """a normal with standard deviations 1 and 0.5, plus 900"""
    return 900 - z[0] ** 2 / 2 - 2 * z[1] ** 2


def _log_ball(z: np.ndarray) -> Any:
    """a standard normal, minus 900"""
    return -900 - z @ z / 2


_START = np.array([1.5, -0.5])
_DIRECTIONS = np.array([["left, down", "left, up"], ["right, down", "right, up"]])


def _direction(states: np.ndarray) -> list[str]:
    right, up = states[0] - _START
    if right == 0 or up == 0:
        return ["stayed" if right == up else "moved in one coordinate"]
    return [str(_DIRECTIONS[int(right > 0), int(up > 0)])]


@cache
def _first_step_exactly() -> dict[str, float]:
    """The mean of α over a fine grid of equally probable proposals, by direction."""
    noise = stats.norm(0, 0.8).ppf((np.arange(400) + 0.5) / 400)
    right, up = np.meshgrid(noise, noise)
    log_r = _log_oval(np.array([_START[0] + right, _START[1] + up])) - _log_oval(_START)
    moves = pd.Series(np.exp(np.minimum(log_r, 0)).ravel() / log_r.size)
    moved = moves.groupby(_DIRECTIONS[1 * (right > 0), 1 * (up > 0)].ravel()).sum()
    return {"stayed": 1 - moved.sum()} | moved.to_dict()


_LENGTH, _LENGTH_EXACTLY = in_bins([0.5, 1.2, 2.4, 4.5, 8], stats.chi2(3).cdf)
_DISTANCE, _DISTANCE_EXACTLY = in_bins([-8, -4, 0, 4, 8], stats.norm(0, 3 * 3**0.5).cdf)


def _last_length(states: np.ndarray) -> list[str]:
    return _LENGTH(states[-1] @ states[-1])


def _distance(states: np.ndarray) -> list[str]:
    return _DISTANCE(states[-1] - states[0])


def _faulty_chain(fault: str) -> Callable:
    """The sampler with one common mistake in it."""

    def chain(log_p: Callable, start: np.ndarray, sigma: float, n: int, rng: Generator) -> Any:
        z, states = start, []
        for _ in range(n):
            z_star = z + rng.normal(0, sigma, size=1 if fault == "one noise" else len(z))
            log_r = log_p(z_star) - log_p(start if fault == "stale density" else z)
            accepted = np.log(rng.random()) < log_r
            z = z_star if accepted else z
            if accepted or fault != "drops rejections":
                states.append(z)
        return np.array(states)

    return chain


def _rhat(rows: np.ndarray, ddof: int = 1) -> float:
    return np.sqrt(1 + rows.mean(axis=1).var(ddof=ddof) / rows.var(axis=1, ddof=ddof).mean())


_X, _Y = np.array([-1.5, -0.5, 0.25, 2.0, 3.0]), np.array([1, 1, 0, 1, 0])
_POINTS = np.array([[0.0, 0.0], [1.0, -2.0], [-3.0, 0.5]])

EXERCISES = {
    "4.A": Exercise(
        task="one number: the log likelihood plus the log prior",
        solution=log_posterior,
        probes=[
            UpToAConstant(_POINTS, _X, _Y),
            UpToAConstant(_POINTS, _X[:2], _Y[1:3]),
            UpToAConstant(_POINTS, 500 * _X, _Y),
        ],
        mistakes=[
            Mistake(_with_prior(0), "Your result is the log likelihood alone. Add the log prior."),
            Mistake(
                _with_prior(1 / 10),
                "Your prior has variance 5. Its standard deviation is 5, so its variance is 5².",
            ),
            Mistake(
                _overflowing,
                "Your result is right for small η, but `np.exp(eta)` overflows for large η. Use "
                "`np.logaddexp(0, eta)`.",
            ),
            Mistake(_with_prior(1 / 25), "The 2 in the prior's exponent is missing."),
            Mistake(
                _with_prior(-1 / 50),
                "Your log prior grows with a² + b². It should fall, so it needs a minus sign.",
            ),
            Mistake(
                lambda z, x, y: _with_prior(len(x) / 50)(z, x, y),
                "You count the prior once for every flight. Add it once, outside the sum.",
            ),
            Mistake(
                lambda z, x, y: log_posterior(z[::-1], x, y),
                "You have swapped a and b. `z[0]` is a, and `z[1]` is b, which multiplies x.",
            ),
        ],
        hints=[
            "The logarithm of a product is a sum of logarithms. Start with one flight: what is "
            "the logarithm of its probability?",
            "One flight gives $y_i\\eta_i - \\log(1 + e^{\\eta_i})$. NumPy computes this for all "
            "flights at once, and `np.sum` adds the results. Then add the log prior.",
        ],
        reasoning="The flights are independent, so their log probabilities add. The prior adds "
        "one term for $a$ and one for $b$. We leave out its constant, which would cancel in $r$.",
    ),
    "4.B": Exercise(
        task="the states after steps 1 to n, as an array of shape (n, d)",
        solution=run_chain,
        probes=[
            Frequencies(
                "The first step from (1.5, -0.5)",
                _running(_log_oval, lambda rng: _START, 0.8, 1, _direction),
                _first_step_exactly,
            ),
            Frequencies(
                "|z|² after six steps on a 3-D normal, from an exact draw",
                _running(_log_ball, lambda rng: rng.normal(size=3), 1.2, 6, _last_length),
                lambda: _LENGTH_EXACTLY,
            ),
            Frequencies(
                "The fourth state minus the first, on a constant density with σ = 3",
                _running(lambda z: 0.0, lambda rng: [40], 3, 4, _distance),
                lambda: _DISTANCE_EXACTLY,
            ),
        ],
        mistakes=[
            Mistake(
                lambda log_p, start, sigma, n, rng: np.vstack(
                    [start, run_chain(log_p, start, sigma, n, rng)]
                ),
                "You return n + 1 rows. Leave out `start`.",
            ),
            Mistake(
                lambda log_p, start, sigma, n, rng: np.vstack(
                    [start, run_chain(log_p, start, sigma, n - 1, rng)]
                ),
                "Your first row is always `start`. It should be the state after the first step.",
            ),
            Mistake(
                _faulty_chain("one noise"),
                "You add the same noise to every coordinate, so the chain moves along one line. "
                "Draw d numbers, with `size=len(z)`.",
            ),
            Mistake(
                _faulty_chain("stale density"),
                "You compare every proposal with the density at `start`. When the chain moves, "
                "update the log density of the current state too.",
            ),
            Mistake(
                _faulty_chain("drops rejections"),
                "You record only the accepted moves, so there are fewer than n rows. Record the "
                "state after a rejection too.",
            ),
            Mistake(
                lambda log_p, start, sigma, n, rng: run_chain(log_p, start, sigma**2, n, rng),
                "Your steps have size σ². `rng.normal` takes a standard deviation, not a variance.",
            ),
        ],
        hints=[
            "Make the result first, with `np.empty((n, len(start)))`. Then fill one row in each "
            "turn of a loop.",
            "`rng.normal(0, sigma, size=len(z))` gives the noise. Write `z_star = z + noise`, "
            "which makes a new array. `z += noise` would change the current state.",
            "Accept when `np.log(rng.random()) < log_p(z_star) - log_p(z)`. The line that records "
            "the state belongs outside the `if`.",
        ],
        reasoning="The state is recorded after every step, so a rejection appears as a repeated "
        "row. Remembering `log_p_z` is optional. It halves the number of calls to `log_p`.",
    ),
    "4.C": Exercise(
        task="one number: R-hat of the halves of the chains",
        solution=split_rhat,
        probes=[
            Case(np.array([[0.0, 1, 4, 6], [1, 3, 5, 9]])),
            Case(np.array([[1.0, 3, 2, 7, 8, 6], [2, 3, 0, 1, 5, 4], [9, 5, 6, 2, 2, 3]])),
        ],
        mistakes=[
            Mistake(_rhat, "This is R-hat of the whole chains. Cut each chain in half first."),
            Mistake(
                lambda draws: _rhat(np.vstack([draws[:, ::2], draws[:, 1::2]])),
                "You separate the even steps from the odd steps. Separate early from late.",
            ),
            Mistake(
                lambda draws: _rhat(draws.reshape(2 * len(draws), -1), ddof=0),
                "NumPy's `var` divides by n unless you pass `ddof=1`.",
            ),
            Mistake(
                lambda draws: split_rhat(draws) ** 2,
                "That is the ratio of variances. Take its square root.",
            ),
        ],
        hints=[
            "With `middle = draws.shape[1] // 2`, the first halves are `draws[:, :middle]`.",
            "`np.vstack` puts the first halves above the second halves. Then take each row's mean "
            "and variance, with `axis=1`.",
        ],
        reasoning="If a chain drifts, its two halves have different means. This makes $B$ large, "
        "even when all the chains drift in the same way.",
    ),
}
