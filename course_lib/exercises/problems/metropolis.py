"""Lesson 4's problems: a planted bug, four traces to judge, and a posterior to derive."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies, UpToAConstant


def island_step(i: int, weights: np.ndarray, rng: Generator) -> int:
    j = i - 1 if rng.random() < 0.5 else i + 1
    if j < 0 or j >= len(weights):  # no island is there, so the proposal is rejected
        return i
    return j if rng.random() < weights[j] / weights[i] else i


def trace_letters() -> tuple[str, ...]:
    return ("D", "B", "A", "C")


def log_rate_posterior(z: float, counts: np.ndarray) -> float:
    rate = np.exp(z)
    log_likelihood = counts.sum() * z - len(counts) * rate
    log_prior = -rate
    log_stretch = z  # the logarithm of dλ/dz
    return log_likelihood + log_prior + log_stretch


def _visits(*weights: float) -> Frequencies:
    """Any correct step leaves the target unchanged, so no particular one is demanded."""
    p = np.array(weights) / sum(weights)

    def observe(answer: Callable, rng: Generator) -> list[str]:
        i = rng.choice(len(p), p=p)
        for _ in range(4):
            before, i = i, int(answer(int(i), np.array(weights, dtype=float), rng))
            if abs(i - before) > 1 or i not in range(len(p)):
                return ["a move to no neighbour"]
        return [f"island {i}"]

    exact = {f"island {i}": p_i for i, p_i in enumerate(p)}
    return Frequencies(f"Four steps from an exact draw, with {weights = }", observe, lambda: exact)


def _crosses(answer: Callable, rng: Generator) -> list[str]:
    i, seen = 0, {0}
    for _ in range(1000):
        i = int(answer(i, np.array([1.0, 2, 3, 2]), rng))
        seen.add(i)
        if not 0 <= i < 4:
            break
    return ["visited all four islands" if seen == {0, 1, 2, 3} else f"visited {sorted(seen)}"]


def _inwards(correction: Callable[[bool, bool], float]) -> Callable:
    """The traveller's step, with r multiplied by correction(from an end, to an end)."""

    def step(i: int, weights: np.ndarray, rng: Generator) -> int:
        inward = {0: 1, len(weights) - 1: len(weights) - 2}
        j = inward.get(i, i - 1 if rng.random() < 0.5 else i + 1)
        r = weights[j] / weights[i] * correction(i in inward, j in inward)
        return j if rng.random() < r else i

    return step


_LOG_RATES = [0.0, 1.5, -2.0]

EXERCISES = {
    "4.7": Exercise(
        task="the next island, so that visits are in proportion to the weights",
        solution=island_step,
        probes=[
            _visits(3, 1, 2),
            _visits(1, 4, 2, 3, 0.5),
            Frequencies(
                "1,000 steps from island 0", _crosses, lambda: {"visited all four islands": 1}, n=5
            ),
        ],
        mistakes=[
            Mistake(
                _inwards(lambda leaves, arrives: 1),
                "The first and last islands still get too few visits. Compare q(1 | 0) with "
                "q(0 | 1).",
            ),
            Mistake(
                _inwards(lambda leaves, arrives: 2**leaves / 2**arrives),
                "The first and last islands now get even fewer visits. If you added a Hastings "
                "term, put the probability of the move back on top.",
            ),
            Mistake(
                _inwards(lambda leaves, arrives: 1 / 2**leaves),
                "You correct the move away from an end. The move onto an end needs its own "
                "Hastings term.",
            ),
        ],
        hints=[
            "The code accepts with $p(j)/p(i)$. For which proposals is that ratio correct?",
            "From island 0, the move to 1 is proposed with probability 1. What is the probability "
            "of proposing the move back?",
        ],
        reasoning="The proposal is not symmetric at the ends: $q(1 \\mid 0) = 1$, but "
        "$q(0 \\mid 1) = 1/2$. One correction is to include the Hastings term. The one below makes "
        "the proposal symmetric: always propose left or right, and reject a step off the end.",
    ),
    "4.8": Exercise(
        task="four letters, in the order of the four descriptions",
        solution=trace_letters,
        probes=[Case()],
        mistakes=[
            Mistake(
                lambda: ("B", "D", "A", "C"),
                "A flat part of a trace is a series of rejections. Are large or small steps "
                "rejected more often?",
            ),
            Mistake(
                lambda: ("D", "B", "C", "A"),
                "Look at the vertical axes. One chain starts far from where it settles.",
            ),
        ],
        hints=["What does a rejection look like in a trace? And a very small step?"],
        reasoning="D moves at almost every step, but slowly, so its steps are too small. B is flat "
        "for long periods, because its large proposals are rejected. A starts far from the target, "
        "and its first steps must be dropped. C shows no problem, although one trace cannot prove "
        "that there is none.",
    ),
    "4.9": Exercise(
        task="one number: the log posterior density of z",
        solution=log_rate_posterior,
        probes=[
            UpToAConstant(_LOG_RATES, np.array([3, 0, 5])),
            UpToAConstant(_LOG_RATES, np.arange(150, 250)),
        ],
        mistakes=[
            Mistake(
                lambda z, counts: log_rate_posterior(z, counts) - z,
                "This is the density of λ, evaluated at λ = exp(z). The density of z also has the "
                "factor dλ/dz.",
            ),
            Mistake(
                lambda z, counts: log_rate_posterior(z, counts) - 2 * z,
                "You divide by dλ/dz. Multiply by it.",
            ),
            Mistake(
                lambda z, counts: log_rate_posterior(z, counts) + np.exp(z),
                "The prior is missing. Its logarithm is -λ.",
            ),
        ],
        hints=[
            "First write the log posterior of $\\lambda$. The terms $\\log c!$ are constants.",
            "Substitute $\\lambda = e^z$. Then add $\\log(d\\lambda/dz)$.",
        ],
        reasoning="For $n$ days with total count $C$, the likelihood is proportional to "
        "$\\lambda^C e^{-n\\lambda}$. The prior is $e^{-\\lambda}$, and $d\\lambda/dz = e^z$. So "
        "$\\log p(z) = (C + 1)z - (n + 1)e^z$, plus a constant. Without the last factor, the chain "
        "would run normally, but it would sample the wrong distribution.",
    ),
}
