"""The exercises of lesson 5."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies, in_bins


def tau() -> float:
    a = 0.99**2
    return 1 + 2 * a / (1 - a)


def probability() -> float:
    yes = 0.001 * 0.94
    no = 0.999 * 0.001
    return yes / (yes + no)


def draw_assignments(
    x: np.ndarray, weights: np.ndarray, means: np.ndarray, sds: np.ndarray, rng: Generator
) -> list[int]:
    joint = weights * stats.norm.pdf(x[:, None], means, sds)  # a row per point
    r = joint / joint.sum(axis=1, keepdims=True)
    return [rng.choice(len(weights), p=row) for row in r]


def draw_mean(members: np.ndarray, sigma: float, m0: float, kappa0: float, rng: Generator) -> float:
    kappa = kappa0 + len(members)
    m = (kappa0 * m0 + members.sum()) / kappa  # a sum is safe when there are no members
    return rng.normal(m, sigma / math.sqrt(kappa))


def sweep(
    x: np.ndarray, weights: np.ndarray, means: np.ndarray, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    K = len(weights)
    z = np.array(draw_assignments(x, weights, means, np.ones(K), rng))
    weights = rng.dirichlet(1 + np.bincount(z, minlength=K))
    means = np.array([draw_mean(x[z == k], 1, 0, 0.25, rng) for k in range(K)])
    return weights, means


def coassignment(z: np.ndarray) -> np.ndarray:
    same = z[:, :, None] == z[:, None, :]  # (sweep, i, j)
    return same.mean(axis=0)


def _normal(x: Any, mean: Any, sd: Any) -> Any:
    return np.exp(-(((x - mean) / sd) ** 2) / 2) / sd


def _shares(joint: np.ndarray) -> np.ndarray:
    return joint / joint.sum(axis=-1, keepdims=True)


# Unequal weights and widths, none of them 1, so that no slip can hide.
_POINTS, _MIXTURE = [-0.6, 1.2, 3.4], ([0.2, 0.5, 0.3], [-1.0, 1.0, 3.0], [0.4, 2.0, 0.7])


def _assignments(answer: Callable, rng: Generator) -> list[str]:
    x = np.tile(_POINTS, 40)
    z = answer(x.copy(), *map(np.array, _MIXTURE), rng)
    if np.shape(z) == (len(x), 3):
        return ["a row of numbers, not one component"] * len(x)
    return [f"x = {x_i}: z = {float(z_i):g}" for x_i, z_i in zip(x, z, strict=True)]


def _assignment_law() -> dict[str, float]:
    weights, means, sds = map(np.array, _MIXTURE)
    r = _shares(weights * _normal(np.c_[_POINTS], means, sds))
    return {f"x = {_POINTS[i]}: z = {k}": p / len(r) for (i, k), p in np.ndenumerate(r)}


def _assigning(joint: Callable) -> Callable:
    """Draws in proportion to another table, joint(x, weights, means, sds)."""

    def assign(x: Any, weights: Any, means: Any, sds: Any, rng: Generator) -> np.ndarray:
        totals = _shares(joint(x[:, None], weights, means, sds)).cumsum(axis=1)
        return (rng.random((len(x), 1)) > totals).sum(axis=1)

    return assign


def _likeliest(x: Any, weights: Any, means: Any, sds: Any) -> np.ndarray:
    return np.argmax(weights * _normal(x[:, None], means, sds), axis=1)


def _mean_of(members: list[float], sigma: float, m0: float, kappa0: float) -> Frequencies:
    kappa = kappa0 + len(members)
    exact = stats.norm((kappa0 * m0 + sum(members)) / kappa, sigma / math.sqrt(kappa))
    name, law = in_bins(exact.ppf([0.03, 0.15, 0.5, 0.85, 0.97]), exact.cdf)
    return Frequencies(
        f"members = {members}, σ = {sigma}, m0 = {m0}, κ0 = {kappa0}",
        lambda answer, rng: name(float(answer(np.array(members), sigma, m0, kappa0, rng))),
        lambda: law,
    )


def _drawing(centre: Callable | None = None, sd: Callable | None = None) -> Callable:
    """A mean update with another centre(members, m0, kappa0) or sd(sigma, kappa)."""

    def draw(members: Any, sigma: float, m0: float, kappa0: float, rng: Generator) -> float:
        kappa = kappa0 + len(members)
        m = centre(members, m0, kappa0) if centre else (kappa0 * m0 + members.sum()) / kappa
        return m + rng.normal() * (sd(sigma, kappa) if sd else sigma / math.sqrt(kappa))

    return draw


def _average(members: np.ndarray) -> float:
    return members.sum() / np.float64(len(members))  # NaN for no members, as np.mean gives


_X, _WEIGHTS, _MEANS = np.array([-1.5, 0.2, 2.5]), np.array([0.8, 0.2]), np.array([-0.5, 0.5])


def _one_sweep_law() -> dict[str, float]:
    """Sum over all eight assignments. Given one, the new weight and mean are independent."""
    r, law = _shares(_WEIGHTS * _normal(_X[:, None], _MEANS, 1)), np.zeros((3, 4))
    for z in map(np.array, itertools.product([0, 1], repeat=len(_X))):
        n, kappa = z.sum(), 0.25 + z.sum()
        weight = stats.beta.cdf([0, 0.2, 0.5, 1], 1 + n, 1 + len(_X) - n)
        mean = stats.norm.cdf([-np.inf, 0, 1, 2.5, np.inf], _X @ z / kappa, kappa**-0.5)
        law += r[range(len(z)), z].prod() * np.outer(np.diff(weight), np.diff(mean))
    return dict(zip(_CELLS.flat, law.flat, strict=True))


_CELLS = np.array(
    [
        [f"π₁ {weight}, μ₁ {mean}" for mean in ["< 0", "0 to 1", "1 to 2.5", "> 2.5"]]
        for weight in ["< 0.2", "0.2 to 0.5", "> 0.5"]
    ],
    dtype=object,
)


def _one_sweep(answer: Callable, rng: Generator) -> list[str]:
    weights, means = answer(_X.copy(), _WEIGHTS.copy(), _MEANS.copy(), rng)
    if len(weights) < 2 or len(means) < 2:
        return ["a component is missing"]
    if not np.isfinite(means).all():
        return ["a mean is NaN"]
    if abs(sum(weights) - 1) > 1e-6:
        return ["the weights do not sum to 1"]
    if min(weights) == 0:
        return ["a weight is 0"]
    return [_CELLS[np.searchsorted([0.2, 0.5], weights[1]), np.searchsorted([0, 1, 2.5], means[1])]]


def _sweeping(x: Any, weights: Any, means: Any, rng: Generator, *, slip: str) -> tuple[Any, Any]:
    z = _assigning(lambda x, w, m, s: w * _normal(x, m, s))(x, weights, means, 1, rng)
    z = _likeliest(x, weights, means, 1) if slip == "likeliest" else z
    n = np.bincount(z, minlength=0 if slip == "short" else 2)
    new = {"old weights": weights, "shares": n / n.sum(), "no alpha": rng.dirichlet(n)}
    kappa = 0.25 + np.bincount(z, minlength=2)
    drawn = rng.normal(np.bincount(z, x, minlength=2) / kappa, kappa**-0.5)
    if slip == "no members":
        drawn = rng.normal(0, 2, size=2)
    if slip == "skip":
        drawn = np.where(n > 0, drawn, means)
    return new.get(slip, rng.dirichlet(1 + n)), drawn


_EMPTY = "An empty component is drawn from the prior."

EXERCISES = {
    "5.1": Exercise(
        task="the autocorrelation time τ, in sweeps",
        solution=tau,
        probes=[Case(rtol=0.02)],
        mistakes=[
            Mistake(
                lambda: 199,
                "You used ρ for the correlation between sweeps. A sweep is two updates, so it is "
                "ρ².",
            ),
            Mistake(
                lambda: 50.25,
                "That counts the sum of the autocorrelations once. τ counts it twice.",
            ),
            Mistake(
                lambda: 1, "Every move is accepted, but that does not make the draws independent."
            ),
        ],
        hints=[
            "With $a = \\rho^2$, the autocorrelations at lags 1, 2, 3 are $a$, $a^2$, $a^3$.",
            "A geometric series: $a + a^2 + a^3 + \\dots = a/(1 - a)$.",
        ],
        reasoning="$\\tau = 1 + 2\\rho^2/(1 - \\rho^2) = (1 + \\rho^2)/(1 - \\rho^2) = 99.5$. "
        "About a hundred sweeps, all of them accepted, buy one independent draw.",
    ),
    "5.2": Exercise(
        task="the probability that B is yes, given A = yes and E = no",
        solution=probability,
        probes=[Case(rtol=0.012)],
        mistakes=[
            Mistake(lambda: 0.001, "That is B's own table alone. Its child A has a say too."),
            Mistake(
                lambda: 0.00094,
                "That is the product for B = yes. Divide it by the sum of the products for yes and "
                "no.",
            ),
            Mistake(
                lambda: 0.94,
                "That is the chance of the alarm given a burglary, and not the reverse.",
            ),
            Mistake(lambda: 0.94 / 0.941, "You left out B's own table. Burglaries are rare."),
            Mistake(
                lambda: 0.3736,
                "You averaged over E. A full conditional holds E at its current value.",
            ),
            Mistake(lambda: 0.5152, "That is the probability that B is no."),
        ],
        hints=[
            "Only two tables mention B: its own, and that of A.",
            "Compute $P(B)\\,P(A = \\text{yes} \\mid B, E = \\text{no})$ for both values of B, and "
            "normalise.",
        ],
        reasoning="A burglary that rings the alarm has probability 0.00094, and a false alarm "
        "0.000999. The two are almost equally rare, so the answer is near a half: 0.485. "
        "The factors for E, J and M are the same in both cases, and cancel.",
    ),
    "5.3": Exercise(
        task="a list or array with one component number, from 0 to K - 1, for each point",
        solution=draw_assignments,
        probes=[
            Frequencies(
                "Three points, each assigned many times", _assignments, _assignment_law, n=12_000
            )
        ],
        mistakes=[
            Mistake(
                lambda x, weights, means, sds, rng: _likeliest(x, weights, means, sds),
                "You give each point its likeliest component, so nothing is random. That is an "
                "optimiser's step. Draw the component with those probabilities.",
            ),
            Mistake(
                _assigning(lambda x, w, m, s: w * _normal(x, m, s) * s),
                "Wide components win too often. You dropped the factor 1/σ of the normal density, "
                "which cancels only when all the σ are equal.",
            ),
            Mistake(
                _assigning(lambda x, w, m, s: _normal(x, m, s)),
                "You leave out the weights. A rare component should claim fewer points.",
            ),
            Mistake(
                _assigning(lambda x, w, m, s: w + 0 * x),
                "You draw from the weights alone, so a point's position plays no part.",
            ),
            Mistake(
                _assigning(lambda x, w, m, s: w * _normal(x, m, s**2)),
                "You pass a variance where a standard deviation is wanted. Use `sds` as it is.",
            ),
            Mistake(
                _assigning(lambda x, w, m, s: w * _normal(x, m, s**0.5)),
                "You treat `sds` as variances. They are standard deviations.",
            ),
            Mistake(
                lambda x, w, m, s, rng: _shares(w * _normal(x[:, None], m, s)),
                "You return the probabilities, as EM's E-step would. Gibbs goes on to draw one "
                "component from each row.",
            ),
        ],
        hints=[
            "For one point, `weights * stats.norm.pdf(x_i, means, sds)` has an entry per "
            "component.",
            "Divide those entries by their sum, and pass them to `rng.choice(len(weights), "
            "p=...)`.",
        ],
        reasoning="Each row is Bayes' rule: the weight is the prior of a component, and its "
        "density at the point is the likelihood. No row depends on another point's assignment.",
    ),
    "5.4": Exercise(
        task="one number, a draw of the component's mean",
        solution=draw_mean,
        probes=[_mean_of([2.0, 3.5, 6.5], 0.5, -2.0, 2.0), _mean_of([], 3.0, 1.0, 0.25)],
        mistakes=[
            Mistake(
                _drawing(sd=lambda sigma, kappa: 0),
                "You return m, the centre of the conditional. EM stops there; Gibbs draws around "
                "it.",
            ),
            Mistake(
                _drawing(sd=lambda sigma, kappa: sigma**2 / kappa),
                "You pass the variance σ²/κ to `rng.normal`, which takes a standard deviation.",
            ),
            Mistake(
                _drawing(sd=lambda sigma, kappa: sigma),
                "Your draws are as spread out as the points. A mean is known better: divide σ by "
                "√κ.",
            ),
            Mistake(
                _drawing(sd=lambda sigma, kappa: sigma / kappa),
                "κ divides the variance, so it is √κ that divides σ.",
            ),
            Mistake(
                _drawing(sd=lambda sigma, kappa: kappa**-0.5),
                "Your draws have variance 1/κ, whatever `sigma` is. It should be σ²/κ.",
            ),
            Mistake(
                _drawing(lambda x, m0, k0: (k0 * m0 + len(x) * _average(x)) / (k0 + len(x))),
                f"With no members their average is NaN, and 0 times NaN is NaN. Use their sum. "
                f"{_EMPTY}",
            ),
            Mistake(
                _drawing(lambda x, m0, k0: x.sum() / (k0 + len(x))),
                "You pull the mean towards 0. The prior pulls it towards m0, with weight κ0.",
            ),
            Mistake(
                _drawing(lambda x, m0, k0: _average(x)),
                "You centre on the members' average. The prior adds κ0 imaginary points at m0.",
            ),
        ],
        hints=[
            "Compute $\\kappa$ first, and then $m$. The product $n_k \\bar x_k$ is just "
            "`members.sum()`.",
            "`rng.normal` takes a standard deviation: the square root of $\\sigma^2/\\kappa$.",
        ],
        reasoning="With no members, $\\kappa = \\kappa_0$ and $m = m_0$, so the same three lines "
        "draw an empty component from the prior. It needs no special case.",
    ),
    "5.5": Exercise(
        task="a pair: the K new weights, then the K new means",
        solution=sweep,
        may_change=["weights", "means"],
        probes=[Frequencies("One sweep on three points", _one_sweep, _one_sweep_law, n=2400)],
        mistakes=[
            Mistake(
                partial(_sweeping, slip="old weights"),
                "Your weights never change. Draw new ones from Dir(1 + counts).",
            ),
            Mistake(
                partial(_sweeping, slip="shares"),
                "Your weights are the shares of the points, as in EM. Draw them from Dir(1 + "
                "counts).",
            ),
            Mistake(
                partial(_sweeping, slip="no alpha"),
                "An empty component gets weight 0, and can never return. Add α = 1 to the counts.",
            ),
            Mistake(
                partial(_sweeping, slip="short"),
                "You lose the last component when it is empty. Pass `minlength=K` to "
                "`np.bincount`.",
            ),
            Mistake(
                partial(_sweeping, slip="likeliest"),
                "Your assignments are never in doubt. Draw each one: do not take the likeliest.",
            ),
            Mistake(
                partial(_sweeping, slip="skip"),
                f"You keep the old mean of a component that has no points. {_EMPTY}",
            ),
            Mistake(
                partial(_sweeping, slip="no members"),
                "Your means come from the prior, as if no component had members. If `z` is a list, "
                "`z == k` is just False, and `x[z == k]` is empty. Use `np.array(z)`.",
            ),
            Mistake(
                lambda x, weights, means, rng: sweep(x, weights, means, rng)[::-1],
                "Your weights do not sum to 1. Return the weights first, and then the means.",
            ),
        ],
        hints=[
            "Draw $z$ first, with `sds=np.ones(K)`. Both of the other updates use that same new "
            "$z$.",
            "`np.bincount(z, minlength=K)` gives the counts, and `rng.dirichlet` draws the "
            "weights.",
            "If `z` is an array, the members of component $k$ are `x[z == k]`.",
        ],
        reasoning="The sweep needs no old assignments, because the conditional of $z$ depends only "
        "on the parameters. Call it in a loop, and you have a complete sampler.",
    ),
    "5.6": Exercise(
        task="an n by n array: the share of sweeps in which points i and j have the same label",
        solution=coassignment,
        probes=[
            Case(np.array([[0, 0, 1], [1, 1, 0], [0, 1, 1], [1, 1, 0]])),
            Case(np.array([[2, 2, 0, 1], [0, 1, 1, 2], [1, 1, 2, 2]])),
        ],
        mistakes=[
            Mistake(
                lambda z: coassignment(z.T),
                "You compare sweeps with sweeps. The points are the columns.",
            ),
            Mistake(
                lambda z: coassignment(z) * len(z),
                "Those are counts. Divide by the number of sweeps.",
            ),
            Mistake(
                lambda z: coassignment(z[-1:]),
                "You use only the last sweep, which is one random draw. Average over all of them.",
            ),
            Mistake(
                lambda z: (shares := np.eye(3)[z].mean(axis=0)) @ shares.T,
                "You average each point's label over the sweeps, and then compare. Switched labels "
                "spoil that. Compare within each sweep first.",
            ),
        ],
        hints=[
            "For one pair, the answer is `np.mean(z[:, i] == z[:, j])`.",
            "Two loops will do. Or compare `z[:, :, None]` with `z[:, None, :]`.",
        ],
        reasoning="Renaming the components within a sweep changes no comparison within that sweep, "
        "so the result is the same however often the labels switch.",
    ),
}
