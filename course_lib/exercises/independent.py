"""The exercises of lesson 2."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies, in_bins
from course_lib.samplers.examples import NormalMixture


def estimate() -> float:
    return 41 / 1180


def draw_mixture(shares: Any, means: Any, variances: Any, rng: Generator) -> float:
    k = rng.choice(len(shares), p=shares)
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


def _from_mixture(shares: tuple, means: tuple, variances: tuple, edges: list) -> Frequencies:
    name, law = in_bins(edges, NormalMixture(shares, means, tuple(np.sqrt(variances))).cdf)
    return Frequencies(
        f"Shares {shares}, means {means} and variances {variances}",
        lambda answer, rng: name(float(answer(*map(np.array, (shares, means, variances)), rng))),
        lambda: law,
    )


# Densities of three flat steps on (0, 3), on which each wrong rule has a law of its own.
_P, _Q = np.array([0.1, 0.3, 0.6]), np.array([0.5, 0.2, 0.3])
_STEP, _STEP_LAW = in_bins([0, 1, 2, 3], lambda x: np.interp(x, range(4), [0, *_P.cumsum()]))


def _kept_draw(answer: Callable, rng: Generator) -> list[str]:
    proposals = itertools.count()

    def draw_q(rng: Generator) -> float:
        if next(proposals) == 50_000:
            raise RuntimeError("50,000 proposals, and none was kept. Can your test ever succeed?")
        u = rng.random()
        return (0 if u < _Q[0] else 1 if u < 1 - _Q[2] else 2) + rng.random()

    return _STEP(float(answer(lambda x: _P[np.intp(x)], lambda x: _Q[np.intp(x)], draw_q, 2, rng)))


def _keeping(rule: Callable[[float, float, float, float], bool], fresh_u: bool = True) -> Callable:
    """A rejection sampler with another rule(u, p(x), q(x), M)."""

    def draw(p: Callable, q: Callable, draw_q: Callable, m: float, rng: Generator) -> float:
        u = rng.random()
        while not rule(u, p(x := draw_q(rng)), q(x), m):
            u = rng.random() if fresh_u else u
        return x

    return draw


_F, _LOG_P, _LOG_Q = np.array(
    [[1.0, 2, 4, 7, 3, 9], [-1, -2, -0.5, -3, -1.5, -1], [-1.2, -1, -2, -2.5, -1, -5]]
)


def _without_heaviest(f: np.ndarray, log_p: np.ndarray, log_q: np.ndarray) -> float:
    keep = log_p - log_q < np.max(log_p - log_q)
    return weighted_mean(f[keep], log_p[keep], log_q[keep])


# A → B → C and A → D, with B and D observed: each has a drawn parent, and B has a drawn child.
_NODES, _EVIDENCE = ["A", "B", "C", "D"], {"B": False, "D": True}
_TABLES = {"B": ("A", 0.4, 0.8), "C": ("B", 0.1, 0.9), "D": ("A", 0.25, 0.7)}


def _p_true(node: str, x: dict) -> float:
    if node == "A":
        return 0.35
    parent, if_false, if_true = _TABLES[node]
    return if_true if x[parent] else if_false


def _chance(node: str, x: dict) -> float:
    return _p_true(node, x) if x[node] else 1 - _p_true(node, x)


def _label(x: dict, w: float) -> str:
    return " ".join(f"{node}={'FT'[bool(x[node])]}" for node in _NODES) + f", w={float(w):.4g}"


def _one_weighted(answer: Callable, rng: Generator) -> list[str]:
    x, w = answer(list(_NODES), _p_true, dict(_EVIDENCE), rng)
    return [_label(x, w)]


def _weighted_law() -> dict[str, float]:
    states = (_EVIDENCE | {"A": a, "C": c} for a, c in itertools.product([False, True], repeat=2))
    return {
        _label(x, _chance("B", x) * _chance("D", x)): _chance("A", x) * _chance("C", x)
        for x in states
    }


def _weighing(rule: Callable[[dict], float], clamp: bool = True, in_time: bool = True) -> Callable:
    """A weighted sample with the weight rule(x), which may clamp too late, or never."""

    def sample(nodes: list, p_true: Callable, evidence: dict, rng: Generator) -> tuple:
        x, _ = weighted_sample(nodes, p_true, evidence if clamp and in_time else {}, rng)
        return (x | evidence if clamp else x), rule(x | evidence)

    return sample


def _product(nodes: Any, x: dict) -> float:
    return math.prod(_chance(node, x) for node in nodes)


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
            Mistake(lambda: 1180 / 100_000, "That is P(M), the share of the days that are kept."),
            Mistake(lambda: 0.0359, "That is the exact answer. Use this run's own counts."),
            Mistake(lambda: 205 / 100_000, "That is P(E) before anyone has called."),
            Mistake(
                lambda: 205 / 1180,
                "Most of those 205 earthquakes came with no call. Count only the kept samples.",
            ),
        ],
        hints=["Throw away the days on which Mary did not call. How many are left?"],
        reasoning="Only the 1,180 days with a call fit the evidence, and 41 of them had an "
        "earthquake: $41/1180 = 0.035$. The total of 100,000 plays no part.",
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
                lambda s, m, v, rng: draw_mixture(s, m, v**2, rng),
                "You pass a variance to `rng.normal`, which takes a standard deviation. Take the "
                "square root first.",
            ),
            Mistake(
                lambda s, m, v, rng: s @ rng.normal(m, np.sqrt(v)),
                "You average one draw from every component, which gives a single bell in the "
                "middle. A mixture picks one component, and draws from that alone.",
            ),
            Mistake(
                lambda s, m, v, rng: draw_mixture(np.ones(len(s)) / len(s), m, v, rng),
                "You pick the components equally often. Pick component k with probability "
                "`shares[k]`.",
            ),
            Mistake(
                lambda s, m, v, rng: draw_mixture(s, m, v**0, rng),
                "All your components have standard deviation 1. Use the `variances`.",
            ),
        ],
        hints=[
            "`rng.choice(len(shares), p=shares)` picks a component.",
            "The second argument of `rng.normal` is $\\sigma$, and you were given $\\sigma^2$.",
        ],
        reasoning="The parent $k$ is drawn first, and then $x$ given $k$. We write "
        "$N(\\mu, \\sigma^2)$ with a variance, but NumPy and SciPy both take $\\sigma$.",
    ),
    "2.3": Exercise(
        task="one accepted draw, as one number; after a rejection, propose again",
        solution=draw_by_rejection,
        probes=[
            Frequencies(
                "Steps p = (0.1, 0.3, 0.6) and q = (0.5, 0.2, 0.3), with M = 2",
                _kept_draw,
                lambda: _STEP_LAW,
                n=4000,
            )
        ],
        mistakes=[
            Mistake(
                _keeping(lambda u, p, q, m: u < p / q),
                "You leave out M. Then the envelope dips below the target, and your draws follow "
                "min(p, q).",
            ),
            Mistake(
                _keeping(lambda u, p, q, m: u < p / m),
                "You do not divide by q(x), so your draws follow p × q. The test is u < p / (M q).",
            ),
            Mistake(
                _keeping(lambda u, p, q, m: u < p / m * q),
                "You multiply by q(x). `p / m * q` needs brackets: `p / (m * q)`.",
            ),
            Mistake(
                _keeping(lambda u, p, q, m: u > p / (m * q)),
                "You keep the points above the target's curve. Keep those below it.",
            ),
            Mistake(
                _keeping(lambda u, p, q, m: u < p / (m * q), fresh_u=False),
                "Are you drawing u once, outside the loop? Each proposal needs a fresh u.",
            ),
            Mistake(
                _keeping(lambda *_: True),
                "Your draws follow q, so every proposal is coming back. Check the test, and "
                "propose again when it fails.",
            ),
        ],
        hints=[
            "Use `while True:`, and `return` from inside the loop.",
            "Each time round, draw a new `x = draw_q(rng)` and a new `u = rng.random()`.",
        ],
        reasoning="A rejected proposal leaves no trace: we start again, with a new $x$ and a new "
        "$u$. For a normalised $p$, the loop goes round $M$ times on average.",
    ),
    "2.4": Exercise(
        task="the self-normalised estimate, as one number",
        solution=weighted_mean,
        probes=[Case(_F, _LOG_P, _LOG_Q), Case(_F[:3], _LOG_P[:3] + 1000, _LOG_Q[:3])],
        mistakes=[
            Mistake(
                lambda f, p, q: np.exp(p - q) @ f / np.exp(p - q).sum(),
                "Your formula is right, but to a computer exp(1000) is infinite and exp(-1000) is "
                "0. Subtract the largest log weight from all of them before you exponentiate.",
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
                "Your weights are upside down. The target goes on top: w = p / q.",
            ),
            Mistake(
                lambda f, p, q: weighted_mean(f, p, 0 * q),
                "You weight by p alone. The draws already favour the places where q is high, so "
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
                "You drop the heaviest draw. It is no outlier: it stands for a region that q "
                "seldom visits, and without it that region is missing from the estimate.",
            ),
        ],
        hints=[
            "The log weights are `log_p - log_q`.",
            "Multiplying every weight by one constant changes nothing. Which constant makes the "
            "largest weight exactly 1?",
        ],
        reasoning="Subtracting the largest log weight divides the top and the bottom by the same "
        "number. The largest weight becomes 1, so nothing overflows and the sum is never 0.",
    ),
    "2.5": Exercise(
        task="the sample's weight, as one number",
        solution=weight,
        probes=[Case(rtol=0.01)],
        mistakes=[
            Mistake(
                lambda: 0.999 * 0.002 * 0.29 * 0.9 * 0.3,
                "That is the probability of the whole sample. The drawn nodes have already paid, "
                "by being drawn so seldom. Only the clamped nodes enter the weight.",
            ),
            Mistake(lambda: 0.9 * 0.7, "Mary did not call, so use P(M = no | A = yes)."),
            Mistake(lambda: 0.05 * 0.99, "Those are the rows for A = no. Here the alarm rang."),
            Mistake(lambda: 0.9, "M is clamped too. An observed 'no' is evidence like any other."),
            Mistake(lambda: 0.3, "J is clamped too, so it also brings a factor."),
            Mistake(lambda: 0.9 + 0.3, "Multiply the two factors: both things must happen."),
            Mistake(
                lambda: 0.29 * 0.9 * 0.3, "A was drawn and not clamped, so it brings no factor."
            ),
        ],
        hints=["Which nodes are clamped? Look up one entry for each, in the row for A = yes."],
        reasoning="Only J and M are clamped. Given that the alarm rang, John calls with "
        "probability 0.9 and Mary stays silent with probability 0.3, so $w = 0.27$.",
    ),
    "2.6": Exercise(
        task="a pair (x, w): a dict with True or False for every node, and the sample's weight",
        solution=weighted_sample,
        probes=[
            Frequencies(
                "A → B → C and A → D, given B false and D true",
                _one_weighted,
                _weighted_law,
                n=2000,
            )
        ],
        mistakes=[
            Mistake(
                _weighing(lambda x: 1),
                "You clamp without weighting. Then the parents of an observed node never learn "
                "of it. Multiply w by the probability of each observed value.",
            ),
            Mistake(
                _weighing(partial(_product, _NODES)),
                "Your weight includes the drawn nodes, which counts their probability twice. "
                "Only observed nodes enter it.",
            ),
            Mistake(
                _weighing(lambda x: _p_true("B", x) * _p_true("D", x)),
                "You multiply by P(true) even when the observed value is False. That needs 1 - p.",
            ),
            Mistake(
                _weighing(partial(_chance, "D")),
                "Your weight holds only the last observed node. Write `w *= ...`, not `w = ...`.",
            ),
            Mistake(
                _weighing(lambda x: 1 + _chance("B", x) + _chance("D", x)),
                "You add the probabilities to the weight. Multiply by them.",
            ),
            Mistake(
                _weighing(partial(_product, _EVIDENCE), in_time=False),
                "You clamp too late: a child of an observed node saw a random value in its place. "
                "Put the observed value in x before you go on.",
            ),
            Mistake(
                _weighing(partial(_product, _EVIDENCE), clamp=False),
                "You draw the observed nodes too. Set them to their observed values.",
            ),
        ],
        hints=[
            "Start with `x = {}` and `w = 1`, and loop over `nodes`. Each node is either in "
            "`evidence` or not.",
            "With `p = p_true(node, x)`, a free node is `rng.random() < p`. An observed value has "
            "probability `p` if it is True, and `1 - p` if it is False.",
        ],
        reasoning="Each node uses its table exactly once: a free node to make a draw, an observed "
        "node to multiply the weight. Its value goes into `x` at once, for its children to see.",
    ),
}
