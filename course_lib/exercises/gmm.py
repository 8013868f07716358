"""The exercises of lesson 5."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special, stats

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
    joint = weights * stats.norm.pdf(x[:, None], means)  # a row per point, with σ = 1
    z = np.array([rng.choice(K, p=row / row.sum()) for row in joint])

    counts = np.bincount(z, minlength=K)
    new_weights = rng.dirichlet(1 + counts)

    kappa = 0.25 + counts
    sums = np.array([x[z == k].sum() for k in range(K)])
    new_means = rng.normal(sums / kappa, 1 / np.sqrt(kappa))
    return new_weights, new_means


def coassignment(z: np.ndarray) -> np.ndarray:
    same = z[:, :, None] == z[:, None, :]  # (sweep, i, j)
    return same.mean(axis=0)


def _normal(x: Any, mean: Any, sd: Any) -> Any:
    return np.exp(-(((x - mean) / sd) ** 2) / 2) / sd


def _normalised(joint: np.ndarray) -> np.ndarray:
    return joint / joint.sum(axis=-1, keepdims=True)


def _assigned(points: list, weights: list, means: list, sds: list, n: int) -> Frequencies:
    mixture = np.array(weights), np.array(means), np.array(sds)
    x = np.tile(points, 20)
    r = _normalised(mixture[0] * _normal(np.c_[points], *mixture[1:]))

    def observe(answer: Callable, rng: Generator) -> list[str]:
        z = answer(x, *mixture, rng)
        if np.shape(z) == (len(x), len(weights)):
            return ["a row of numbers, not one component"] * len(x)
        return [f"x = {x_i}: z = {float(z_i):g}" for x_i, z_i in zip(x, z, strict=True)]

    exact = {f"x = {points[i]}: z = {k}": p / len(r) for (i, k), p in np.ndenumerate(r)}
    return Frequencies(f"Weights {weights}, means {means}, sds {sds}", observe, lambda: exact, n)


def _two_equal_points(answer: Callable, rng: Generator) -> list[str]:
    z = answer(np.zeros(2), np.full(2, 0.5), np.array([-1.0, 1.0]), np.ones(2), rng)
    if np.ndim(z) > 1:
        return ["rows of numbers, not components"]
    return ["z = " + ", ".join(f"{float(z_i):g}" for z_i in z)]


def _assigning(joint: Callable, one_u: bool = False) -> Callable:
    """Draws in proportion to another table, joint(x, weights, means, sds)."""

    def assign(x: Any, weights: Any, means: Any, sds: Any, rng: Generator) -> np.ndarray:
        totals = _normalised(joint(x[:, None], weights, means, sds)).cumsum(axis=1)
        u = rng.random() if one_u else rng.random((len(x), 1))
        return (u > totals).sum(axis=1)

    return assign


def _likeliest(x: Any, weights: Any, means: Any, sds: Any) -> np.ndarray:
    return np.argmax(weights * _normal(x[:, None], means, sds), axis=1)


def _mean_of(members: list[float], sigma: float, m0: float, kappa0: float) -> Frequencies:
    kappa = kappa0 + len(members)
    exact = stats.norm((kappa0 * m0 + sum(members)) / kappa, sigma / math.sqrt(kappa))
    name, in_each = in_bins(exact.ppf([0.03, 0.15, 0.5, 0.85, 0.97]), exact.cdf)
    return Frequencies(
        f"members = {members}, σ = {sigma}, m0 = {m0}, κ0 = {kappa0}",
        lambda answer, rng: name(float(answer(np.array(members), sigma, m0, kappa0, rng))),
        lambda: in_each,
        n=3000,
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


def _swept(points: list, weights: list, means: list) -> Frequencies:
    """Each new weight and mean, and whether the last component's two are above their medians.

    The exact answer sums over all assignments. Given one, the weights and means are independent.
    A call gives one outcome of each kind, so their counts vary less than the test allows for.
    """
    x, K = np.array(points), len(weights)
    r = _normalised(weights * _normal(x[:, None], means, 1))
    z = np.array(list(itertools.product(range(K), repeat=len(x))))
    p_of_z = r[range(len(x)), z].prod(axis=1)

    cdfs = {}  # a row for each assignment
    for k in range(K):
        n, total = np.c_[(z == k).sum(axis=1)], np.c_[(z == k) @ x]
        cdfs[f"weights[{k}]"] = partial(special.betainc, 1 + n, K - 1 + len(x) - n)
        cdfs[f"means[{k}]"] = partial(_normal_cdf, total / (0.25 + n), (0.25 + n) ** -0.5)

    exact: dict[str, float] = {}
    names, medians = {}, {}
    for label, cdf in cdfs.items():
        grid = np.linspace(0, 1, 201) if label.startswith("weights") else np.linspace(-8, 8, 321)
        edges = np.interp([0.1, 0.5, 0.9], p_of_z @ cdf(grid), grid)
        names[label], in_each = in_bins(edges, partial(_mixed, p_of_z, cdf))
        exact |= {f"{label} {where}": p for where, p in in_each.items()}
        medians[label] = edges[1]

    pair = f"weights[{K - 1}]", f"means[{K - 1}]"
    a, b = (cdfs[label](medians[label]).ravel() for label in pair)
    together = {True: "both high or both low", False: "one high and one low"}
    p_together = p_of_z @ (a * b + (1 - a) * (1 - b))
    exact |= {together[True]: p_together, together[False]: 1 - p_together}
    kinds = 2 * K + 1

    def observe(answer: Callable, rng: Generator) -> list[str]:
        new_weights, new_means = answer(x, np.array(weights), np.array(means), rng)
        if fault := _impossible(new_weights, new_means, K):
            return [fault] * kinds
        values = dict(zip(cdfs, np.c_[new_weights, new_means].flat, strict=True))
        is_low = [values[label] < medians[label] for label in pair]
        alone = [f"{label} {names[label](value)[0]}" for label, value in values.items()]
        return [*alone, together[is_low[0] == is_low[1]]]

    return Frequencies(
        f"One sweep on x = {points}, from weights {weights} and means {means}",
        observe,
        lambda: {outcome: p / kinds for outcome, p in exact.items()},
        n=1200 * kinds,
    )


def _mixed(p: np.ndarray, cdfs: Callable, x: np.ndarray) -> np.ndarray:
    return p @ cdfs(x)


def _normal_cdf(mean: Any, sd: Any, x: Any) -> Any:
    return special.ndtr((x - mean) / sd)


def _impossible(weights: Any, means: Any, K: int) -> str:
    if len(weights) < K or len(means) < K:
        return "a component is missing"
    if not np.isfinite(means).all():
        return "a mean is NaN"
    if abs(sum(weights) - 1) > 1e-6:
        return "the weights do not sum to 1"
    return "a weight is 0" if min(weights) == 0 else ""


def _sweeping(x: Any, weights: Any, means: Any, rng: Generator, *, slip: str) -> tuple[Any, Any]:
    K = len(weights)
    z = _assigning(lambda x, w, m, s: w * _normal(x, m, s))(x, weights, means, 1, rng)
    z = _likeliest(x, weights, means, 1) if slip == "likeliest" else z
    n = np.bincount(z, minlength=K)
    kappa = 0.25 + n
    sds = 1 / kappa if slip == "variance" else kappa**-0.5
    new_means = rng.normal(np.bincount(z, x, minlength=K) / kappa, sds)
    match slip:
        case "old weights":
            return weights, new_means
        case "proportions":
            return n / n.sum(), new_means
        case "no alpha":
            return rng.dirichlet(n), new_means
        case "short":
            return rng.dirichlet(1 + np.bincount(z)), new_means
        case "no members":
            new_means = rng.normal(0, 2, size=K)
        case "skip":
            new_means = np.where(n > 0, new_means, means)
    return rng.dirichlet(1 + n), new_means


_EMPTY = "An empty component is drawn from the prior."

EXERCISES = {
    "5.1": Exercise(
        task="the autocorrelation time τ, in sweeps",
        solution=tau,
        probes=[Case(rtol=0.006)],
        mistakes=[
            Mistake(
                lambda: 199,
                "You used ρ for the correlation between sweeps. A sweep is two updates, so it is "
                "ρ².",
            ),
            Mistake(
                lambda: tau() + 2,
                "Your sum starts at 1. It should start at ρ², the value at lag 1.",
            ),
            Mistake(
                lambda: 1 + 2 * sum(0.99 ** (2 * t) for t in range(1, 100)),
                "You stop after about 100 terms, but the later terms are not yet small. Use the "
                "formula for a geometric series.",
            ),
            Mistake(lambda: tau() - 1, "That is twice the sum of the autocorrelations. Add the 1."),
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
        "Every update is accepted, but about a hundred sweeps give only as much information as one "
        "independent draw.",
    ),
    "5.2": Exercise(
        task="the probability that B is yes, given A = yes and E = no",
        solution=probability,
        probes=[Case(rtol=0.012)],
        mistakes=[
            Mistake(lambda: 0.001, "That uses only B's own table. Multiply by its child A's."),
            Mistake(
                lambda: 0.00094,
                "That is the product for B = yes. Divide it by the sum of the products for yes and "
                "no.",
            ),
            Mistake(
                lambda: 0.94,
                "That is the probability of the alarm given a burglary, and not the reverse.",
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
        "0.000999. The two are almost equally rare, so the answer is near a half: 0.485. The "
        "factors for E, J and M are the same in both cases, and cancel.",
    ),
    "5.3": Exercise(
        task="a list or array with one component number, from 0 to K - 1, for each point",
        solution=draw_assignments,
        probes=[
            Frequencies(
                "Two points, each halfway between two equal components",
                _two_equal_points,
                lambda: {f"z = {i}, {j}": 1 / 4 for i in (0, 1) for j in (0, 1)},
                n=200,
            ),
            _assigned([-0.6, 1.2, 3.4], [0.2, 0.5, 0.3], [-1.0, 1.0, 3.0], [0.4, 2.0, 0.7], 3000),
            _assigned([2.5], [0.1, 0.2, 0.3, 0.4], [2.0, 0.0, 4.0, 6.0], [0.5, 3.0, 1.0, 2.0], 800),
        ],
        mistakes=[
            Mistake(
                lambda x, weights, means, sds, rng: _likeliest(x, weights, means, sds),
                "You give each point its most probable component, so nothing is random. Gibbs "
                "draws the component at random, with those probabilities.",
            ),
            Mistake(
                _assigning(lambda x, w, m, s: w * _normal(x, m, s) * s),
                "Wide components are chosen too often. You dropped the factor 1/σ of the normal "
                "density, which cancels only when all the σ are equal.",
            ),
            Mistake(
                _assigning(lambda x, w, m, s: _normal(x, m, s)),
                "You leave out the weights. A component with a small weight should get fewer "
                "points.",
            ),
            Mistake(
                _assigning(lambda x, w, m, s: w + 0 * x),
                "You draw from the weights alone, so a point's position has no effect.",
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
                _assigning(lambda x, w, m, s: w * _normal(x, m, s), one_u=True),
                "Your points are not assigned independently. Are you using one random number for "
                "all of them? Each point needs its own.",
            ),
            Mistake(
                lambda x, w, m, s, rng: _normalised(w * _normal(x[:, None], m, s)),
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
        probes=[
            _mean_of([2.0, 3.5, 6.5], 0.5, -2.0, 2.0),
            _mean_of([], 3.0, 1.0, 0.25),
            _mean_of([-4.0], 2.0, 3.0, 0.5),
        ],
        mistakes=[
            Mistake(
                _drawing(sd=lambda sigma, kappa: 0),
                "You return m, the centre of the conditional. Gibbs draws from the normal "
                "distribution with that centre.",
            ),
            Mistake(
                _drawing(sd=lambda sigma, kappa: sigma**2 / kappa),
                "You pass the variance σ²/κ to `rng.normal`, which takes a standard deviation.",
            ),
            Mistake(
                _drawing(sd=lambda sigma, kappa: sigma),
                "Your draws have standard deviation σ, like the points. The mean's is different: "
                "divide σ by √κ.",
            ),
            Mistake(
                _drawing(sd=lambda sigma, kappa: sigma / kappa),
                "You divide σ by κ. The variance is σ²/κ, so divide σ by √κ.",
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
                "Your centre is right only when m0 is 0. Add κ0 × m0 to the members' sum.",
            ),
            Mistake(
                _drawing(lambda x, m0, k0: _average(x)),
                "You centre on the members' average. The prior counts as κ0 more points at m0.",
            ),
        ],
        hints=[
            "Compute $\\kappa$ first, and then $m$. The sum of the members is `members.sum()`.",
            "`rng.normal` takes a standard deviation: the square root of $\\sigma^2/\\kappa$.",
        ],
        reasoning="With no members, $\\kappa = \\kappa_0$ and $m = m_0$, so the same three lines "
        "draw an empty component from the prior. It needs no special case.",
    ),
    "5.5": Exercise(
        task="a pair: the K new weights, then the K new means",
        solution=sweep,
        may_change=["weights", "means"],
        probes=[
            _swept([-1.5, 0.2, 2.5], [0.8, 0.2], [-0.5, 0.5]),
            _swept([-3.0, -2.0, 3.0], [0.2, 0.3, 0.5], [-2.5, 3.0, 9.0]),
        ],
        mistakes=[
            Mistake(
                partial(_sweeping, slip="old weights"),
                "Your weights never change. Draw new ones from Dir(1 + counts).",
            ),
            Mistake(
                partial(_sweeping, slip="proportions"),
                "Your weights are the proportions of the points, as in EM. Draw them from Dir(1 + "
                "counts).",
            ),
            Mistake(
                partial(_sweeping, slip="no alpha"),
                "An empty component gets weight 0, so no point can ever join it again. Add α = 1 "
                "to the counts.",
            ),
            Mistake(
                partial(_sweeping, slip="short"),
                "You lose the last component when it is empty. Pass `minlength=K` to "
                "`np.bincount`.",
            ),
            Mistake(
                partial(_sweeping, slip="likeliest"),
                "You give each point its most probable component. Draw each assignment at random.",
            ),
            Mistake(
                partial(_sweeping, slip="variance"),
                "You pass the variance 1/κ to `rng.normal`, which takes a standard deviation.",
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
                "The first array that you return does not sum to 1. It must be the weights, and "
                "the second must be the means.",
            ),
        ],
        hints=[
            "Draw $z$ first. Both of the other updates use that same new $z$.",
            "`np.bincount(z, minlength=K)` gives the counts, and `rng.dirichlet` draws the "
            "weights.",
            "If `z` is an array, the members of component $k$ are `x[z == k]`.",
        ],
        reasoning="The sweep needs no old assignments, because the conditional of $z$ depends only "
        "on the parameters. Call it in a loop, and you have a complete sampler.",
    ),
    "5.6": Exercise(
        task="an n by n array: the proportion of sweeps in which points i and j have the same "
        "label",
        solution=coassignment,
        probes=[
            Case(np.array([[0, 0, 1], [1, 1, 0], [0, 1, 1], [1, 1, 0]])),
            Case(np.array([[2, 2, 0, 1], [0, 1, 1, 2], [1, 1, 2, 2]])),
            Case(np.array([[5, 3, 4, 3, 5], [0, 4, 4, 1, 1]])),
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
                lambda z: (p := np.eye(z.max() + 1)[z].mean(axis=0)) @ p.T,
                "You average each point's label over the sweeps, and then compare. That goes wrong "
                "when labels switch. Compare within each sweep first.",
            ),
        ],
        hints=[
            "For one pair, the answer is `np.mean(z[:, i] == z[:, j])`.",
            "You can use two loops. Or compare `z[:, :, None]` with `z[:, None, :]`.",
        ],
        reasoning="Renaming the components within a sweep changes no comparison within that sweep, "
        "so the result is the same however often the labels switch.",
    ),
}
