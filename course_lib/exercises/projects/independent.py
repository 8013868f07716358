"""Lesson 2's project: likelihood weighting, its estimate and error, and a posterior by weights."""

import itertools
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies


def weighted_run(
    nodes: list, p_true: Callable, evidence: dict, query: str, n: int, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    f = np.empty(n)
    w = np.ones(n)
    for i in range(n):
        x: dict = {}
        for node in nodes:
            p = p_true(node, x)
            if node in evidence:
                x[node] = evidence[node]
                w[i] *= p if x[node] else 1 - p
            else:
                x[node] = rng.random() < p
        f[i] = x[query]
    return f, w


def summarise(f: np.ndarray, w: np.ndarray) -> tuple[float, float, float]:
    W = w / w.sum()
    mean = np.sum(W * f)
    error = np.sqrt(np.sum(W**2 * (f - mean) ** 2))
    ess = 1 / np.sum(W**2)
    return mean, error, ess


def posterior_weights(theta: np.ndarray, wet: int, dry: int) -> np.ndarray:
    log_w = wet * np.log(theta) + dry * np.log(1 - theta)
    w = np.exp(log_w - log_w.max())
    return w / w.sum()


# For each node: its parents, and P(true) when none, one or both of them are true.
_CHAIN = {"A": ("", [0.3]), "B": ("A", [0.4, 0.8]), "C": ("B", [0.1, 0.9]), "D": ("C", [0.25, 0.7])}
_COLLIDER = {"R": ("", [0.3]), "S": ("", [0.6]), "G": ("RS", [0.15, 0.45, 0.8])}


def _run_on(shape: str, tables: dict, evidence: dict, query: str, n: int) -> Frequencies:
    """Count each pair (f, w). The rows of a run are independent, so each is an outcome."""

    def p_true(node: str, x: dict) -> float:
        parents, table = tables[node]
        return table[sum(bool(x[parent]) for parent in parents)]

    def label(f: float, w: float) -> str:
        return f"f={float(f):g}, w={float(w):.4g}"

    def observe(answer: Callable, rng: Generator) -> list[str]:
        f, w = answer(list(tables), p_true, evidence, query, n, rng)
        if np.size(f) != n or np.size(w) != n:
            return ["not n samples"] * n
        return list(map(label, np.ravel(f), np.ravel(w)))

    def exact() -> dict[str, float]:
        free = [node for node in tables if node not in evidence]
        totals: Any = Counter()
        for values in itertools.product([False, True], repeat=len(free)):
            x = evidence | dict(zip(free, values, strict=True))
            entry = {k: p_true(k, x) if x[k] else 1 - p_true(k, x) for k in tables}
            w = math.prod(entry[k] for k in evidence)
            totals[label(x[query], w)] += math.prod(entry[k] for k in free)
        return totals

    setting = f"{shape}, with evidence {evidence}, query {query} and n = {n}"
    return Frequencies(setting, observe, exact, n=2000)


def _faulty_run(fault: str) -> Callable:
    """The sampler with one common mistake in it."""

    def run(
        nodes: list, p_true: Callable, evidence: dict, query: str, n: int, rng: Generator
    ) -> tuple[list, list]:
        values, weights, w = [], [], 1.0
        for _ in range(n):
            x: dict = {}
            w = w if fault == "never reset" else 1.0
            for node in nodes:
                p = p_true(node, x)
                x[node] = evidence[node] if node in evidence else rng.random() < p
                factor = p if x[node] or fault == "always p" else 1 - p
                if node in evidence or fault == "every node":
                    w = factor if fault == "last factor" else w * factor
            values.append(x[query])
            weights.append(w)
            if fault == "early return":
                break
        return values, weights

    return run


def _reweighted(change: Callable[[np.ndarray], np.ndarray]) -> Callable:
    def run(*arguments: Any) -> tuple[np.ndarray, np.ndarray]:
        f, w = weighted_run(*arguments)
        return f, change(w)

    return run


def _summary_with(place: int, wrong: Callable) -> Callable:
    """The summary, with one of its three numbers replaced by wrong(f, W, mean)."""

    def summary(f: np.ndarray, w: np.ndarray) -> list[float]:
        numbers = list(summarise(f, w))
        numbers[place] = wrong(f, w / w.sum(), numbers[0])
        return numbers

    return summary


def _without_logs(theta: np.ndarray, wet: int, dry: int) -> np.ndarray:
    w = theta**wet * (1 - theta) ** dry
    return w / w.sum()


def _largest_is_one(theta: np.ndarray, wet: int, dry: int) -> np.ndarray:
    W = posterior_weights(theta, wet, dry)
    return W / W.max()


_THETA = np.array([0.1, 0.35, 0.5, 0.8])

EXERCISES = {
    "2.A": Exercise(
        task="a pair (f, w) of arrays of length n: the query's indicator, and the weights",
        solution=weighted_run,
        probes=[
            _run_on("A → B → C → D", _CHAIN, {"B": False, "D": True}, "C", 5),
            _run_on("R → G ← S", _COLLIDER, {"G": False}, "R", 400),
            _run_on("R → G ← S", _COLLIDER, {}, "G", 2000),
        ],
        mistakes=[
            Mistake(
                _faulty_run("never reset"),
                "Each weight includes the weights of the samples before it. Start again from 1 "
                "for every sample.",
            ),
            Mistake(
                _faulty_run("always p"),
                "You multiply by P(true) even when the observed value is False. That needs 1 - p.",
            ),
            Mistake(
                _faulty_run("every node"),
                "Your weight includes the drawn nodes. Only observed nodes have a factor in it.",
            ),
            Mistake(
                _faulty_run("last factor"),
                "Your weight holds only the last observed node. Multiply the factors together.",
            ),
            Mistake(
                _faulty_run("early return"),
                "Your arrays do not have n entries. Record one value and one weight for each "
                "sample, and return after the loop has finished.",
            ),
            Mistake(
                _reweighted(np.ones_like),
                "All your weights are 1. Multiply by the probability of each observed value.",
            ),
            Mistake(
                _reweighted(lambda w: w / w.sum()),
                "Your weights are divided by their sum. Return them as they are.",
            ),
            Mistake(
                lambda *arguments: weighted_run(*arguments)[::-1],
                "You return the weights first. Return the indicator f first, and then w.",
            ),
            Mistake(
                _reweighted(np.floor),
                "Your weights are rounded down to 0. An array of integers cannot hold them, so "
                "start with `np.ones(n)`, which holds floats.",
            ),
        ],
        hints=[
            "Use two loops: an outer loop over the samples, and an inner loop over `nodes`.",
            "With `p = p_true(node, x)`, a drawn node is `rng.random() < p`. An observed value "
            "has probability `p` if it is True, and `1 - p` if it is False.",
            "After the inner loop, record `x[query]` and the weight.",
        ],
        reasoning="Each sample starts with a new `x` and the weight 1, so the samples are "
        "independent. The estimate needs only the query's value and the weight of each.",
    ),
    "2.B": Exercise(
        task="three numbers: the estimate, its standard error, and the ESS",
        solution=summarise,
        probes=[
            Case(np.array([1.0, 0, 0, 1, 0]), np.array([0.7, 0.01, 0.7, 0.2, 0.05])),
            Case(np.array([-2.0, 0.5, 7]), np.array([3.0, 12, 5])),
        ],
        mistakes=[
            Mistake(
                _summary_with(1, lambda f, W, mean: np.sqrt(W @ (f - mean) ** 2)),
                "Your second number is the standard deviation of f. The standard error has W², "
                "not W.",
            ),
            Mistake(
                _summary_with(1, lambda f, W, mean: W**2 @ (f - mean) ** 2),
                "Your second number is the variance of the estimate. Take its square root.",
            ),
            Mistake(
                _summary_with(1, lambda f, W, mean: np.sqrt(W**2 @ (f - f.mean()) ** 2)),
                "You measure distances from the unweighted mean of f. Use the weighted estimate.",
            ),
            Mistake(
                _summary_with(2, lambda f, W, mean: W @ W),
                "Your third number is the sum of the W². The ESS is 1 divided by that sum.",
            ),
            Mistake(
                lambda f, w: (*summarise(f, w)[:2], 1 / (w @ w)),
                "Your first two numbers are right. The ESS needs the normalised weights W too.",
            ),
            Mistake(
                _summary_with(2, lambda f, W, mean: int(1 / (W @ W))),
                "Your first two numbers are right. Do not round the ESS to a whole number.",
            ),
            Mistake(
                lambda f, w: (w @ f, np.sqrt(w**2 @ (f - w @ f) ** 2), 1 / (w @ w)),
                "You use the weights as they are. Divide them by their sum first.",
            ),
        ],
        hints=["Start with `W = w / w.sum()`. Then each formula is one `np.sum`."],
        reasoning="For an indicator, the estimate is the sum of the weights of the samples in "
        "which the query is true, divided by the sum of all the weights.",
    ),
    "2.C": Exercise(
        task="an array with one weight for each draw, which sums to 1",
        solution=posterior_weights,
        probes=[
            Case(_THETA, 3, 1),
            Case(_THETA[:3], 0, 0),
            Case(np.array([0.001, 0.39, 0.4, 0.405, 0.97]), 2000, 3000),
        ],
        mistakes=[
            Mistake(
                _without_logs,
                "Your formula is right, but with thousands of days every likelihood rounds to 0. "
                "Use logarithms, and subtract the largest before `np.exp`.",
            ),
            Mistake(
                lambda theta, wet, dry: posterior_weights(theta, dry, wet),
                "You have swapped the counts. θ is the probability of a wet day.",
            ),
            Mistake(
                lambda theta, wet, dry: posterior_weights(theta, wet + 1, dry + 1),
                "Your weights have an extra factor θ(1 - θ), which is the Beta(2, 2) prior. The "
                "draws already come from the prior, so weight by the likelihood alone.",
            ),
            Mistake(
                lambda theta, wet, dry: posterior_weights(theta, wet, 0),
                "The dry days are missing. Each gives a factor 1 - θ.",
            ),
            Mistake(_largest_is_one, "Your largest weight is 1. Divide the weights by their sum."),
        ],
        hints=[
            "The logarithm of $\\theta^{n_1}$ is $n_1 \\log \\theta$.",
            "`np.exp(log_w - log_w.max())` gives weights whose largest value is 1.",
        ],
        reasoning="The target is prior × likelihood, and the proposal is the prior. So the prior "
        "cancels in the weight, and only the likelihood remains.",
    ),
}
