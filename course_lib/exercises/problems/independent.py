"""Lesson 2's problems: a planted bug, four histograms to judge, and an envelope to derive."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import stats

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies, in_bins


def exponential_draws(
    p: Callable, rate: float, n: int, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    x = rng.exponential(1 / rate, size=n)  # NumPy takes the mean, which is 1 / rate
    q = rate * np.exp(-rate * x)
    return x, p(x) / q


def histogram_letters() -> tuple[str, ...]:
    return ("C", "D", "A", "B")


def smallest_m(rate: float) -> float:
    return np.sqrt(2 / np.pi) * np.exp(rate**2 / 2) / rate


def _draws_at(rate: float, p: Callable, n: int) -> Frequencies:
    """The draws must follow q, and each must have its own weight p / q."""
    q = stats.expon(scale=1 / rate)
    name, exact = in_bins(q.ppf([0.2, 0.4, 0.6, 0.8, 0.95]), q.cdf)

    def observe(answer: Callable, rng: Generator) -> list[str]:
        x, w = map(np.ravel, answer(p, rate, n, rng))
        if len(x) != n or len(w) != n:
            return ["not n draws"] * n
        is_right = np.isclose(w * q.pdf(x), p(x), rtol=1e-6, atol=0)
        return [
            place if right else f"{place}, with a wrong weight"
            for place, right in zip(name(x), is_right, strict=True)
        ]

    return Frequencies(f"Draws with {rate = } and {n = }", observe, lambda: exact)


def _unchanged(p: Callable, rate: float, n: int, rng: Generator) -> tuple:
    x = rng.exponential(rate, size=n)
    return x, p(x) / (rate * np.exp(-rate * x))


def _without_the_factor(p: Callable, rate: float, n: int, rng: Generator) -> tuple:
    x, w = exponential_draws(p, rate, n, rng)
    return x, rate * w


EXERCISES = {
    "2.7": Exercise(
        task="a pair (x, w): n draws from q, and their weights p / q",
        solution=exponential_draws,
        probes=[
            _draws_at(0.5, lambda x: x * np.exp(-x), 1000),
            _draws_at(3, lambda x: 1 / (1 + x) ** 2, 250),
        ],
        mistakes=[
            Mistake(
                _unchanged,
                "Your weights use q, but your draws do not come from q. Compare their mean with "
                "1 / rate.",
            ),
            Mistake(
                lambda p, rate, n, rng: exponential_draws(p, 1 / rate, n, rng),
                "Your draws and weights agree with each other, but their proposal has the rate "
                "1 / λ. Keep q as it is given, and change the draws.",
            ),
            Mistake(
                _without_the_factor,
                "Your draws are right, but your weights are λ times p / q. The density q has a "
                "factor λ.",
            ),
        ],
        hints=[
            "The weights are right only if the draws really come from $q$. The mean of $q$ is "
            "$1/\\lambda$.",
            "Read the help for `rng.exponential`. What is its first argument?",
        ],
        reasoning="`rng.exponential` takes the mean $1/\\lambda$, and not the rate $\\lambda$. So "
        "the draws came from one density, and the weights divided by another. At $\\lambda = 1$ "
        "the two are the same. Test with values other than 1.",
    ),
    "2.8": Exercise(
        task="four letters, in the order of the four descriptions",
        solution=histogram_letters,
        probes=[Case()],
        mistakes=[
            Mistake(
                lambda: ("C", "A", "D", "B"),
                "A low envelope cuts off the top of the tallest peak. Without q in the test, the "
                "points follow p × q. Where is q largest?",
            ),
            Mistake(
                lambda: ("A", "D", "C", "B"),
                "Few points make a histogram rough. A smooth histogram with the wrong shape comes "
                "from a wrong sampler.",
            ),
        ],
        hints=["For each sampler, multiply $q(x)$ by the probability of keeping $x$."],
        reasoning="C is rough, but it has the right shape. D follows $\\min(p, m\\,q)$, so its "
        "tallest peak is cut off. A follows $p \\times q$, which is too high near the centre of "
        "$q$. B is $q$ itself. More draws would correct only C.",
    ),
    "2.9": Exercise(
        task="one number: the largest value of p / q",
        solution=smallest_m,
        probes=[Case(0.4, rtol=1e-3), Case(1.0, rtol=1e-3), Case(2.5, rtol=1e-3)],
        mistakes=[
            Mistake(
                lambda rate: np.sqrt(2 / np.pi) / rate,
                "That is p / q at x = 0. The ratio is larger at some x > 0.",
            ),
            Mistake(lambda rate: smallest_m(rate) * rate, "The factor λ in front of q is missing."),
            Mistake(
                lambda rate: smallest_m(rate) / np.sqrt(2 / np.pi),
                "The factor √(2/π) in front of p is missing.",
            ),
            Mistake(
                lambda rate: 1 / smallest_m(rate),
                "That is 1 / m, the proportion of the points that is kept.",
            ),
        ],
        hints=[
            "The smallest valid $m$ is the largest value of $p/q$. Write $\\log(p/q)$.",
            "The part that depends on $x$ is $\\lambda x - x^2/2$. Where is its derivative zero?",
        ],
        reasoning="The ratio is $\\sqrt{2/\\pi}\\,e^{\\lambda x - x^2/2}/\\lambda$. Its exponent "
        "is largest at $x = \\lambda$, where it equals $\\lambda^2/2$. The derivative of "
        "$\\log m$ is $\\lambda - 1/\\lambda$, so the best rate is 1. Then $m = 1.32$, and 76% of "
        "the points are kept.",
    ),
}
