"""Lesson 5's problems: a planted bug, four runs to judge, and a conditional to derive."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies, in_bins


def em_step(x: np.ndarray, weights: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    joint = weights * stats.norm.pdf(x[:, None] - means)
    r = joint / joint.sum(axis=1, keepdims=True)
    counts = r.sum(axis=0)  # each point counts partly in every component
    sums = x @ r
    return counts / len(x), sums / counts


def run_letters() -> tuple[str, ...]:
    return ("C", "A", "D", "B")


def draw_rate(members: np.ndarray, a: float, b: float, rng: Generator) -> float:
    new_a = a + members.sum()
    new_b = b + len(members)
    return rng.gamma(new_a, 1 / new_b)


def _em_with(for_weights: Callable, for_means: Callable) -> Callable:
    """An iteration in which each update first changes the table of π N(x; μ, 1) in its own way."""

    def step(x: np.ndarray, weights: np.ndarray, means: np.ndarray) -> tuple[Any, Any]:
        joint = weights * stats.norm.pdf(x[:, None] - means)
        r = for_means(joint)
        return for_weights(joint).mean(axis=0), x @ r / r.sum(axis=0)

    return step


def _soft(joint: np.ndarray) -> np.ndarray:
    return joint / joint.sum(axis=1, keepdims=True)


def _hard(joint: np.ndarray) -> np.ndarray:
    return joint == joint.max(axis=1, keepdims=True)


def _rate_of(members: list[int], a: float, b: float) -> Frequencies:
    exact = stats.gamma(a + sum(members), scale=1 / (b + len(members)))
    name, in_each = in_bins(exact.ppf([0.05, 0.25, 0.5, 0.75, 0.95]), exact.cdf)
    return Frequencies(
        f"members = {members}, a = {a}, b = {b}",
        lambda answer, rng: name(float(answer(np.array(members, dtype=int), a, b, rng))),
        lambda: in_each,
        n=3000,
    )


EXERCISES = {
    "5.7": Exercise(
        task="a pair: the K new weights, then the K new means",
        solution=em_step,
        probes=[
            Case(np.array([-1.0, 0.2, 0.9, 2.5]), np.array([0.7, 0.3]), np.array([-0.5, 1.0])),
            Case(np.arange(-2.0, 5), np.array([0.2, 0.5, 0.3]), np.array([3.5, -1.0, 1.5])),
        ],
        mistakes=[
            Mistake(
                _em_with(_hard, _hard),
                "Each point still counts in only one component. What does the E-step keep?",
            ),
            Mistake(
                _em_with(_soft, _hard),
                "Your weights are right. In the means, each point still counts in only one "
                "component.",
            ),
            Mistake(
                _em_with(_hard, _soft),
                "Your means are right. In the weights, each point still counts in only one "
                "component.",
            ),
            Mistake(
                _em_with(np.asarray, np.asarray),
                "Your responsibilities do not sum to 1. Divide each row by its sum.",
            ),
        ],
        hints=[
            "A point has responsibilities 0.51 and 0.49. How much should it count in each "
            "component? How much does it count in this code?",
            "The count of component k is `r[:, k].sum()`. Its mean is the average of all the "
            "points, weighted by `r[:, k]`.",
        ],
        reasoning="The line with `argmax` assigns each point to one component, but the E-step "
        "assigns nothing. Where components overlap, that line cuts off the inner tail of each, so "
        "the means move apart. The faulty code is close to another algorithm, called k-means.",
    ),
    "5.8": Exercise(
        task="four letters, in the order of the four descriptions",
        solution=run_letters,
        probes=[Case()],
        mistakes=[
            Mistake(
                lambda: ("C", "D", "A", "B"),
                "When labels switch, two components exchange their values. An empty component is "
                "drawn from the wide prior, while the other component stays near the data.",
            ),
            Mistake(
                lambda: ("B", "A", "D", "C"),
                "Which method uses random numbers? A Gibbs chain never stops moving.",
            ),
        ],
        hints=["Which method stops moving? Where is the mean of an empty component drawn from?"],
        reasoning="C is smooth and then constant, so it is EM. In A there is always a low mean and "
        "a high mean, but the colours exchange places. In D, one mean stays near the data, and the "
        "other jumps over the whole range of its prior. In B, each mean varies within one band.",
    ),
    "5.9": Exercise(
        task="one number, a draw of the component's rate",
        solution=draw_rate,
        probes=[_rate_of([3, 0, 5], 2.0, 0.5), _rate_of([], 1.5, 4.0), _rate_of([1], 0.5, 2.0)],
        mistakes=[
            Mistake(
                lambda members, a, b, rng: rng.gamma(a + members.sum(), b + len(members)),
                "Your parameters are right, but `rng.gamma` takes 1 divided by the second one.",
            ),
            Mistake(
                lambda members, a, b, rng: rng.gamma(a + len(members), 1 / (b + members.sum())),
                "You have exchanged the members' sum and their number. Which is the power of λ?",
            ),
            Mistake(
                lambda members, a, b, rng: rng.gamma(a + members.sum() - 1, 1 / (b + len(members))),
                "Your first parameter is too small by 1. In Gamma(a, b), the power of λ is a - 1.",
            ),
            Mistake(
                lambda members, a, b, rng: (a + members.sum()) / (b + len(members)),
                "You return the mean of the conditional. Gibbs draws from the conditional.",
            ),
        ],
        hints=[
            "Keep the factors that contain $\\lambda$: the prior, and one factor for each member.",
            "Collect the powers of $\\lambda$, and then the powers of $e$. Compare with the prior.",
        ],
        reasoning="For $n$ members with sum $C$, the conditional is proportional to "
        "$\\lambda^{a - 1}e^{-b\\lambda} \\times \\lambda^C e^{-n\\lambda}$. This is "
        "Gamma$(a + C,\\ b + n)$. So the Gamma prior is conjugate to the Poisson likelihood.",
    ),
}
