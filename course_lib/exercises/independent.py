"""The exercises of lesson 2."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.random import Generator

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies, in_bins
from course_lib.samplers.examples import NormalMixture


def estimate() -> float:
    return 41 / 1180


def draw_mixture(weights: Any, means: Any, variances: Any, rng: Generator) -> float:
    k = rng.choice(len(weights), p=weights)
    return rng.normal(means[k], math.sqrt(variances[k]))


def draw_by_rejection(
    p: Callable, q: Callable, draw_q: Callable, m: float, rng: Generator
) -> float:
    while True:
        x = draw_q(rng)
        if rng.random() < p(x) / (m * q(x)):
            return x


def weighted_mean(f: np.ndarray, log_p: np.ndarray, log_q: np.ndarray) -> float:
    log_w = log_p - log_q
    w = np.exp(log_w - log_w.max())
    return np.sum(w * f) / np.sum(w)


def weight() -> float:
    return 0.9 * 0.3  # P(J = yes | A = yes) × P(M = no | A = yes)


def weighted_sample(nodes: list, p_true: Callable, evidence: dict, rng: Generator) -> tuple:
    x: dict = {}
    w = 1.0
    for node in nodes:
        p = p_true(node, x)
        if node in evidence:
            x[node] = evidence[node]
            w *= p if x[node] else 1 - p
        else:
            x[node] = rng.random() < p
    return x, w


def _from_mixture(weights: tuple, means: tuple, variances: tuple, edges: list) -> Frequencies:
    name, exact = in_bins(edges, NormalMixture(weights, means, tuple(np.sqrt(variances))).cdf)
    return Frequencies(
        f"Weights {weights}, means {means} and variances {variances}",
        lambda answer, rng: name(float(answer(*map(np.array, (weights, means, variances)), rng))),
        lambda: exact,
        n=3000,
    )


def _rejecting(p: list[float], q: list[float], m: float, width: float) -> Frequencies:
    """Densities that are constant on intervals of this width, with the probabilities p and q."""
    edges = width * np.arange(len(p) + 1)
    name, exact = in_bins(edges, lambda x: np.interp(x, edges, np.cumsum([0, *p])))
    q_totals = np.cumsum(q).tolist()

    def density(probabilities: list[float]) -> Callable:
        heights = np.array(probabilities) / width
        return lambda x: heights[np.intp(x / width)]

    densities = density(p), density(q)

    def observe(answer: Callable, rng: Generator) -> list[str]:
        proposals = itertools.count()

        def draw_q(rng: Generator) -> float:
            if next(proposals) == 50_000:
                raise RuntimeError("50,000 proposals, and none was kept. Can your test succeed?")
            return width * (bisect.bisect(q_totals, rng.random()) + rng.random())

        return name(float(answer(*densities, draw_q, m, rng)))

    setting = f"Steps of width {width}, with probabilities p = {p} and q = {q}, and m = {m}"
    return Frequencies(setting, observe, lambda: exact)


def _keeping(rule: Callable[[float, float, float, float], bool], fresh_u: bool = True) -> Callable:
    """A rejection sampler with another rule(u, p(x), q(x), m)."""

    def draw(p: Callable, q: Callable, draw_q: Callable, m: float, rng: Generator) -> float:
        u = rng.random()
        while not rule(u, p(x := draw_q(rng)), q(x), m):
            u = rng.random() if fresh_u else u
        return x

    return draw


_F, _LOG_P, _LOG_Q = np.array(
    [[1.0, 2, 4, 7, 3, 9], [-1, -2, -0.5, -3, -1.5, -1], [-1.2, -1, -2, -2.5, -1, -5]]
)


def _shifted_by(shift: Callable[[np.ndarray], float]) -> Callable:
    def mean(f: np.ndarray, log_p: np.ndarray, log_q: np.ndarray) -> float:
        w = np.exp(log_p - log_q - shift(log_p - log_q))
        return w @ f / w.sum()

    return mean


def _without_heaviest(f: np.ndarray, log_p: np.ndarray, log_q: np.ndarray) -> float:
    keep = log_p - log_q < np.max(log_p - log_q)
    return weighted_mean(f[keep], log_p[keep], log_q[keep])


# For each node: its parents, and P(true) when none, one or both of them are true.
_FORK = {"A": ("", [0.35]), "B": ("A", [0.4, 0.8]), "C": ("B", [0.1, 0.9]), "D": ("A", [0.25, 0.7])}
_COLLIDER = {"R": ("", [0.3]), "S": ("", [0.6]), "G": ("RS", [0.15, 0.45, 0.8])}


def _chance(p_true: Callable, nodes: Iterable[str], x: dict) -> float:
    """The product of these nodes' table entries."""
    return math.prod(p_true(node, x) if x[node] else 1 - p_true(node, x) for node in nodes)


def _weighted_on(shape: str, tables: dict, evidence: dict) -> Frequencies:
    def p_true(node: str, x: dict) -> float:
        parents, table = tables[node]
        return table[sum(bool(x[parent]) for parent in parents)]

    def label(x: dict, w: float) -> str:
        return " ".join(f"{node}={'FT'[bool(x[node])]}" for node in tables) + f", w={float(w):.4g}"

    def exact() -> dict[str, float]:
        free = [node for node in tables if node not in evidence]
        choices = itertools.product([False, True], repeat=len(free))
        states = [evidence | dict(zip(free, values, strict=True)) for values in choices]
        return {label(x, _chance(p_true, evidence, x)): _chance(p_true, free, x) for x in states}

    return Frequencies(
        f"{shape}, with evidence {evidence}",
        lambda answer, rng: [label(*answer(list(tables), p_true, evidence, rng))],
        exact,
        n=1500,
    )


def _weighing(rule: Callable[[list, list, list], float]) -> Callable:
    """A sample with the weight rule(observed entries, all entries, observed nodes' P(true))."""

    def sample(nodes: list, p_true: Callable, evidence: dict, rng: Generator) -> tuple:
        x, _ = weighted_sample(nodes, p_true, evidence, rng)
        observed = [_chance(p_true, [node], x) for node in nodes if node in evidence]
        every = [_chance(p_true, [node], x) for node in nodes]
        return x, rule(observed, every, [p_true(node, x) for node in evidence])

    return sample


def _unclamped(nodes: list, p_true: Callable, evidence: dict, rng: Generator) -> tuple:
    x, _ = weighted_sample(nodes, p_true, {}, rng)
    return x, math.prod(_chance(p_true, [node], x | {node: evidence[node]}) for node in evidence)


def _clamped_late(nodes: list, p_true: Callable, evidence: dict, rng: Generator) -> tuple:
    x, w = _unclamped(nodes, p_true, evidence, rng)
    return x | evidence, w


def _clamped_then_weighed(nodes: list, p_true: Callable, evidence: dict, rng: Generator) -> tuple:
    x, _ = _clamped_late(nodes, p_true, evidence, rng)
    return x, _chance(p_true, evidence, x)


EXERCISES = {
    "2.1": Exercise(
        task="the estimate of P(earthquake | Mary calls), as one number",
        solution=estimate,
        probes=[Case(rtol=0.015)],
        mistakes=[
            Mistake(
                lambda: 41 / 100_000,
                "You divided by all the samples, which estimates P(E and M). Divide by the number "
                "that fit the evidence.",
            ),
            Mistake(lambda: 41 / 205, "That is P(M | E). The condition is that Mary called."),
            Mistake(lambda: 1180 / 100_000, "That is P(M), the proportion of days that are kept."),
            Mistake(lambda: 0.0359, "That is the exact answer. Use this run's own counts."),
            Mistake(lambda: 205 / 100_000, "That is P(E) before anyone has called."),
            Mistake(
                lambda: 205 / 1180,
                "Most of those 205 earthquakes came with no call. Count only the kept samples.",
            ),
        ],
        hints=["Discard the days on which Mary did not call. How many are left?"],
        reasoning="Only the 1,180 days with a call fit the evidence, and 41 of them had an "
        "earthquake: $41/1180 = 0.035$. The total of 100,000 is not used.",
    ),
    "2.2": Exercise(
        task="one draw from the mixture, as one number",
        solution=draw_mixture,
        probes=[
            _from_mixture((0.7, 0.3), (-3, 4), (0.25, 4), [-4, -3.3, -3, -2.7, -2, 1, 4, 7]),
            _from_mixture((0.1, 0.3, 0.6), (0, 10, 30), (9, 4, 16), [0, 5, 10, 15, 26, 30, 34]),
        ],
        mistakes=[
            Mistake(
                lambda w, m, v, rng: draw_mixture(w, m, v**2, rng),
                "You pass a variance to `rng.normal`, which takes a standard deviation. Take the "
                "square root first.",
            ),
            Mistake(
                lambda w, m, v, rng: w @ rng.normal(m, np.sqrt(v)),
                "You average one draw from every component, which gives one normal distribution in "
                "the middle. A mixture picks one component, and draws from that alone.",
            ),
            Mistake(
                lambda w, m, v, rng: draw_mixture(np.ones(len(w)) / len(w), m, v, rng),
                "You pick the components equally often. Pick component k with probability "
                "`weights[k]`.",
            ),
            Mistake(
                lambda w, m, v, rng: draw_mixture(w, m, v**0, rng),
                "All your components have standard deviation 1. Use the `variances`.",
            ),
        ],
        hints=[
            "`rng.choice(len(weights), p=weights)` picks a component.",
            "The second argument of `rng.normal` is $\\sigma$, and you were given $\\sigma^2$.",
        ],
        reasoning="The parent $k$ is drawn first, and then $x$ given $k$. We write $N(\\mu, "
        "\\sigma^2)$ with a variance, but NumPy and SciPy both take $\\sigma$.",
    ),
    "2.3": Exercise(
        task="one accepted draw, as one number; after a rejection, propose again",
        solution=draw_by_rejection,
        probes=[
            _rejecting([0.1, 0.3, 0.6], [0.5, 0.2, 0.3], m=2, width=1),
            _rejecting([0.6, 0.1, 0.05, 0.25], [0.15, 0.2, 0.4, 0.25], m=4, width=0.0625),
        ],
        mistakes=[
            Mistake(
                _keeping(lambda u, p, q, m: u < p / q),
                "You leave out m. Then the envelope is below the target in some places, and your "
                "draws follow min(p, q).",
            ),
            Mistake(
                _keeping(lambda u, p, q, m: u < p / m),
                "You do not divide by q(x). The test is u < p / (m q).",
            ),
            Mistake(
                _keeping(lambda u, p, q, m: u < p / m * q),
                "You multiply by q(x), as `p / m * q` does. Write `p / (m * q)`.",
            ),
            Mistake(
                _keeping(lambda u, p, q, m: u > p / (m * q)),
                "You keep the points above the target's curve. Keep those below it.",
            ),
            Mistake(
                _keeping(lambda u, p, q, m: u < p / (m * q), fresh_u=False),
                "Are you drawing u once, outside the loop? Each proposal needs a new u.",
            ),
            Mistake(
                _keeping(lambda *_: True),
                "Your draws follow q, so you return every proposal. Check the test, and propose "
                "again when it fails.",
            ),
        ],
        hints=[
            "Use `while True:`, and `return` from inside the loop.",
            "In each pass of the loop, draw a new `x = draw_q(rng)` and a new `u = rng.random()`.",
        ],
        reasoning="After a rejection we start again, with a new $x$ and a new $u$. Nothing from "
        "the rejected proposal is kept. For a normalised $p$, the loop runs $m$ times on average.",
    ),
    "2.4": Exercise(
        task="the self-normalised estimate, as one number",
        solution=weighted_mean,
        probes=[
            Case(_F, _LOG_P, _LOG_Q),
            Case(_F[:3], _LOG_P[:3] + 1000, _LOG_Q[:3]),
            Case(_F[:4] - 5, _LOG_P[:4] - 1000, _LOG_Q[:4]),
            Case(_F[:4], _LOG_P[:4] + [-4000, 1000, 1000, 1000], _LOG_Q[:4]),
        ],
        mistakes=[
            Mistake(
                _shifted_by(lambda log_w: 0),
                "Your formula is right, but to a computer exp(1000) is infinite and exp(-1000) is "
                "0. Subtract the largest log weight from all of them before you exponentiate.",
            ),
            *(
                Mistake(
                    _shifted_by(shift),
                    "Your formula is right, but the constant that you subtract can still leave "
                    "weights infinite, or all 0. Subtract the largest log weight, with its sign.",
                )
                for shift in (lambda log_w: abs(log_w).max(), np.mean)
            ),
            *(
                Mistake(
                    lambda f, p, q, shift=shift: np.mean(np.exp(p - q - shift * max(p - q)) * f),
                    "You divide by n, which needs p and q to be normalised. Divide by the sum of "
                    "the weights.",
                )
                for shift in (0, 1)
            ),
            Mistake(lambda f, p, q: f.mean(), "That is the mean under q. The weights are missing."),
            Mistake(
                lambda f, p, q: weighted_mean(f, q, p),
                "Your weights are q / p. The target is the numerator: w = p / q.",
            ),
            Mistake(
                lambda f, p, q: weighted_mean(f, p, 0 * q),
                "You weight by p alone. The draws are already more frequent where q is high, so "
                "divide by q.",
            ),
            Mistake(
                lambda f, p, q: (p - q) @ f / (p - q).sum(),
                "You use log w as the weight. Exponentiate it.",
            ),
            *(
                Mistake(wrong, "You divide the logarithms. The log of p / q is `log_p - log_q`.")
                for wrong in (
                    lambda f, p, q: (p / q) @ f / (p / q).sum(),
                    lambda f, p, q: weighted_mean(f, p / q, 0 * q),
                )
            ),
            Mistake(
                _without_heaviest,
                "You drop the draw with the largest weight. It is not an outlier. It represents a "
                "region that q rarely visits, and without it that region is missing from the "
                "estimate.",
            ),
        ],
        hints=[
            "The log weights are `log_p - log_q`.",
            "Multiplying every weight by one constant changes nothing. Which constant makes the "
            "largest weight exactly 1?",
        ],
        reasoning="Subtracting the largest log weight divides the numerator and the denominator by "
        "the same number. The largest weight becomes 1, so nothing overflows and the sum is never "
        "0.",
    ),
    "2.5": Exercise(
        task="the sample's weight, as one number",
        solution=weight,
        probes=[Case(rtol=0.01)],
        mistakes=[
            Mistake(
                lambda: 0.999 * 0.002 * 0.29 * 0.9 * 0.3,
                "That is the probability of the whole sample. The probabilities of the drawn nodes "
                "were already used to draw them. The weight has factors only for the clamped "
                "nodes.",
            ),
            Mistake(lambda: 0.9 * 0.7, "Mary did not call, so use P(M = no | A = yes)."),
            Mistake(lambda: 0.05 * 0.99, "Those are the rows for A = no. Here the alarm rang."),
            Mistake(lambda: 0.9, "M is clamped too. An observed 'no' is evidence like any other."),
            Mistake(lambda: 0.3, "J is clamped too, so the weight has a factor for it."),
            Mistake(lambda: 0.9 + 0.3, "Multiply the two factors: both things must happen."),
            Mistake(
                lambda: 0.29 * 0.9 * 0.3,
                "A was drawn and not clamped, so the weight has no factor for it.",
            ),
        ],
        hints=["Which nodes are clamped? Look up one entry for each, in the row for A = yes."],
        reasoning="Only J and M are clamped. Given that the alarm rang, John calls with "
        "probability 0.9 and Mary does not call with probability 0.3, so $w = 0.27$.",
    ),
    "2.6": Exercise(
        task="a pair (x, w): a dict with True or False for every node, and the sample's weight",
        solution=weighted_sample,
        probes=[
            _weighted_on("A → B → C and A → D", _FORK, {"B": False, "D": True}),
            _weighted_on("R → G ← S", _COLLIDER, {"G": False, "R": True}),
            _weighted_on("R → G ← S", _COLLIDER, {}),
        ],
        mistakes=[
            Mistake(
                _weighing(lambda *_: 1),
                "You clamp without weighting. Then the evidence has no effect on the parents of an "
                "observed node. Multiply w by the probability of each observed value.",
            ),
            Mistake(
                _weighing(lambda observed, every, p_true: math.prod(every)),
                "Your weight includes the drawn nodes, which counts their probability twice. Only "
                "observed nodes enter it.",
            ),
            Mistake(
                _weighing(lambda observed, every, p_true: math.prod(p_true)),
                "You multiply by P(true) even when the observed value is False. That needs 1 - p.",
            ),
            Mistake(
                _weighing(lambda observed, every, p_true: math.prod(observed[-1:])),
                "Your weight holds only the last observed node. Write `w *= ...`, not `w = ...`.",
            ),
            Mistake(
                _weighing(lambda observed, every, p_true: 1 + sum(observed)),
                "You add the probabilities to the weight. Multiply by them.",
            ),
            *(
                Mistake(
                    wrong,
                    "You clamp too late: a child of an observed node is drawn given a random "
                    "value, not the observed one. Put the observed value in x before you go on.",
                )
                for wrong in (_clamped_late, _clamped_then_weighed)
            ),
            Mistake(
                _unclamped,
                "You draw the observed nodes too. Set them to their observed values.",
            ),
        ],
        hints=[
            "Start with `x = {}` and `w = 1`, and loop over `nodes`. Each node is either in "
            "`evidence` or not.",
            "With `p = p_true(node, x)`, an unobserved node is `rng.random() < p`. An observed "
            "value has probability `p` if it is True, and `1 - p` if it is False.",
        ],
        reasoning="Each node uses its table exactly once. An unobserved node uses it to make a "
        "draw, and an observed node uses it to multiply the weight. Each value goes into `x` at "
        "once, because the node's children depend on it.",
    ),
}
