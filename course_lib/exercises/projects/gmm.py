"""Lesson 5's project: a whole Gibbs sampler for a mixture in one dimension."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special, stats

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies, in_bins
from course_lib.samplers.gmm import Prior


def responsibilities(
    x: np.ndarray, weights: np.ndarray, means: np.ndarray, sds: np.ndarray
) -> np.ndarray:
    distances = (x[:, None] - means) / sds  # a row per point, a column per component
    log_joint = np.log(weights) - np.log(sds) - distances**2 / 2
    return special.softmax(log_joint, axis=1)


def draw_component(
    members: np.ndarray, sd: float, prior: Prior, rng: Generator
) -> tuple[float, float]:
    kappa = prior.kappa + len(members)
    m = (prior.kappa * prior.mean + members.sum()) / kappa
    mean = rng.normal(m, sd / np.sqrt(kappa))

    nu = prior.nu + len(members) + 1
    scatter = np.sum((members - mean) ** 2)
    psi = prior.psi + scatter + prior.kappa * (mean - prior.mean) ** 2
    variance = psi / rng.chisquare(nu)
    return mean, np.sqrt(variance)


def run_gibbs(
    x: np.ndarray,
    start: np.ndarray,
    prior: Prior,
    sweeps: int,
    responsibilities: Callable,
    draw_component: Callable,
    rng: Generator,
) -> np.ndarray:
    weights, means, sds = start.copy()
    K = len(weights)
    states = np.empty((sweeps, 3, K))
    for t in range(sweeps):
        r = responsibilities(x, weights, means, sds)
        chosen = rng.multinomial(1, r)  # each row has a single 1
        weights = rng.dirichlet(prior.alpha + chosen.sum(axis=0))
        z = chosen.argmax(axis=1)
        for k in range(K):
            means[k], sds[k] = draw_component(x[z == k], sds[k], prior, rng)
        states[t] = weights, means, sds
    return states


def _without_logs(x: Any, weights: Any, means: Any, sds: Any) -> np.ndarray:
    joint = weights * stats.norm.pdf(x[:, None], means, sds)
    return joint / joint.sum(axis=1, keepdims=True)


def _log_joint(x: Any, weights: Any, means: Any, sds: Any) -> np.ndarray:
    return np.log(weights) + stats.norm.logpdf(x[:, None], means, sds)


def _psi(members: np.ndarray, mean: float, prior: Prior) -> Any:
    return prior.psi + np.sum((members - mean) ** 2) + prior.kappa * (mean - prior.mean) ** 2


def _component(points: list[float], sd: float, prior: Prior) -> Frequencies:
    """The new mean is normal, and ψ / σ² is chi-squared whatever that mean is."""
    members, levels = np.array(points), [0.05, 0.25, 0.5, 0.75, 0.95]
    kappa = prior.kappa + len(members)
    normal = stats.norm((prior.kappa * prior.mean + members.sum()) / kappa, sd / kappa**0.5)
    chi2 = stats.chi2(prior.nu + len(members) + 1)
    name_mean, of_mean = in_bins(normal.ppf(levels), normal.cdf)
    name_ratio, of_ratio = in_bins(chi2.ppf(levels), chi2.cdf)

    def observe(answer: Callable, rng: Generator) -> list[str]:
        mean, new_sd = np.ravel(answer(members, sd, prior, rng))
        ratio = _psi(members, mean, prior) / (new_sd * abs(new_sd))  # negative if the sd is
        return [f"mean {name_mean(mean)[0]}", f"ψ/σ² {name_ratio(ratio)[0]}"]

    exact = {f"mean {where}": p / 2 for where, p in of_mean.items()}
    exact |= {f"ψ/σ² {where}": p / 2 for where, p in of_ratio.items()}
    return Frequencies(f"members = {points}, sd = {sd}", observe, lambda: exact, n=8000)


def _faulty_component(members: Any, sd: float, prior: Prior, rng: Generator, *, fault: str) -> Any:
    n = np.float64(len(members))
    kappa = prior.kappa + n
    total = n * (members.sum() / n) if fault == "average" else members.sum()
    m = (prior.kappa * prior.mean + total) / kappa
    mean = rng.normal(m, sd**2 / kappa if fault == "variance in" else sd / kappa**0.5)
    psi = _psi(members, m if fault == "centre" else mean, prior)
    if fault == "no third term":
        psi = _psi(members, mean, replace(prior, kappa=0))
    if fault == "new kappa":
        psi = _psi(members, mean, replace(prior, kappa=kappa))
    variance = psi / rng.chisquare(prior.nu + n + (fault != "no 1"))
    return mean, variance if fault == "variance out" else variance**0.5


# Step C is tried with two simple functions in place of steps A and B. Each point is a power of 2,
# so the sum of a component's members tells which they are.

_PRIOR = Prior(alpha=0.5, mean=0, kappa=1, nu=3, psi=1)


def _add_up(members: np.ndarray, sd: float, prior: Prior, rng: Generator) -> tuple[float, float]:
    """a test function, which returns (the sum of the members, sd + 1)"""
    return np.sum(members), sd + prior.psi


def _trial(answer: Callable, r: np.ndarray, sweeps: int, rng: Generator) -> tuple[Any, list]:
    """The recorded states, and the states that were given to `responsibilities`."""
    given = []

    def fixed_table(x: np.ndarray, weights: Any, means: Any, sds: Any) -> np.ndarray:
        """a test function, which always returns the same table"""
        given.append(np.array([weights, means, sds], dtype=float))
        return r[np.log2(x).astype(int)]

    x = 2.0 ** np.arange(len(r))
    states = answer(x, _start(r.shape[1]), _PRIOR, sweeps, fixed_table, _add_up, rng)
    return np.asarray(states, dtype=float), given


def _start(K: int) -> np.ndarray:
    return np.array([np.full(K, 1 / K), -1 - np.arange(K), 10 + 10 * np.arange(K)])


_IN_ORDER = "each sweep follows the one before"


def _bookkeeping(labels: list[int], K: int, sweeps: int) -> Frequencies:
    r = np.eye(K)[labels]
    sums = 2.0 ** np.arange(len(r)) @ r

    def observe(answer: Callable, rng: Generator) -> list[str]:
        states, given = _trial(answer, r, sweeps, rng)
        if states.shape != (sweeps, 3, K):
            return [f"shape {states.shape}, and not {(sweeps, 3, K)}"]
        if not np.allclose(states[:, 0].sum(axis=1), 1):
            return ["the weights do not sum to 1"]
        if np.allclose(states[:, 1], len(r) + r.sum(axis=0)):  # x[0] is 1, and x[1] is 2
            return ["the members are copies of x[0] and x[1]"]
        if not np.allclose(states[:, 1], sums):
            is_empty = not states[:, 1].any()
            return ["no component gets a member" if is_empty else "some means are not the new ones"]
        growth = states[:, 2] - _start(K)[2]
        if not np.allclose(growth.T, np.arange(1, sweeps + 1)):
            return [f"component 0 has the sds {states[:, 2, 0].tolist()}"]
        before = [_start(K), *states[:-1]]
        if not all(any(np.allclose(state, seen) for seen in given) for state in before):
            return ["responsibilities is not given the current state"]
        return [_IN_ORDER]

    setting = f"{sweeps} sweeps with K = {K}, where z is always {labels}"
    return Frequencies(setting, observe, lambda: {_IN_ORDER: 1}, n=20)


_R = np.array([[0.3, 0.7], [0.6, 0.4]])
_MEMBERS = ["neither point", "the first point", "the second point", "both points"]


def _members_of_0(answer: Callable, rng: Generator) -> list[str]:
    states, _ = _trial(answer, _R, 20, rng)
    return [_MEMBERS[int(total)] for total in states[:20, 1, 0].clip(0, 3)]


def _weight(k: int, count: int) -> Frequencies:
    """One weight of a Dirichlet has a Beta distribution."""
    beta = stats.beta(0.5 + count, 1 + 3 - count)
    name, exact = in_bins(beta.ppf([0.1, 0.5, 0.9]), beta.cdf)

    def observe(answer: Callable, rng: Generator) -> list[str]:
        states, _ = _trial(answer, np.eye(3)[[0, 1, 0]], 20, rng)
        return name(states[:, 0, k])

    return Frequencies(f"weights[{k}], with counts 2, 1, 0 and α = 0.5", observe, lambda: exact)


def _faulty_gibbs(*arguments: Any, fault: str) -> np.ndarray:
    x, start, prior, sweeps, find_r, draw, rng = arguments
    weights, means, sds = start.copy()
    states = [start] if fault == "start" else []
    for _ in range(sweeps):
        r = find_r(x, *(start if fault == "stale" else (weights, means, sds)))
        z = (r if fault == "likeliest" else rng.multinomial(1, r)).argmax(axis=1)
        counts = np.bincount(z, minlength=len(means))
        weights = rng.dirichlet(counts + (1 if fault == "alpha" else prior.alpha))
        for k in np.unique(z) if fault == "skip" else range(len(means)):
            is_member = (z == k).astype(int if fault == "positions" else bool)
            members = x[:0] if fault == "list" else x[is_member]
            means[k], sds[k] = draw(members, sds[k], prior, rng)
        state = [weights, means, sds]
        states.append(state if fault == "no copy" else np.array(state))
    return np.array(states)


_MIXTURE = np.array([[0.2, 0.5, 0.3], [-1.0, 1.0, 3.0], [0.4, 2.0, 0.7]])

EXERCISES = {
    "5.A": Exercise(
        task="an array of shape (n, K), in which each row sums to 1",
        solution=responsibilities,
        probes=[
            Case(np.array([-0.6, 1.2, 3.4, 2.0]), *_MIXTURE),
            Case(np.array([0.5, 400, -300]), *np.array([[0.9, 0.1], [0, 0.02], [1.5, 1.5]])),
        ],
        mistakes=[
            Mistake(
                _without_logs,
                "For a point far from every component, all the densities are stored as 0, and 0/0 "
                "is NaN. Work with logarithms, and then use `special.softmax`.",
            ),
            Mistake(
                lambda x, w, m, s: responsibilities(x, w * s, m, s),
                "The term -log σ is missing, so wide components get too much probability.",
            ),
            Mistake(
                lambda x, w, m, s: responsibilities(x, w / w, m, s),
                "The weights are missing. Add their logarithms.",
            ),
            Mistake(
                lambda x, w, m, s: responsibilities(x, np.exp(w), m, s),
                "You add the weights to a log density. Add their logarithms.",
            ),
            Mistake(
                lambda x, w, m, s: responsibilities(x, w / s**2, m, 1 / s),
                "You multiply by σ² where you should divide. Write `/ (2 * sds**2)`, with the "
                "brackets.",
            ),
            Mistake(
                lambda *given: special.softmax(_log_joint(*given)),
                "Your whole table sums to 1. Each row should, so pass `axis=1`.",
            ),
            Mistake(
                lambda *given: special.softmax(_log_joint(*given), axis=0),
                "Your columns sum to 1. Each row should, so pass `axis=1`.",
            ),
        ],
        hints=[
            "`(x[:, None] - means) / sds` has shape (n, K). You can add an array of length K to "
            "it, and NumPy adds that array to every row.",
            "Build the (n, K) table of logarithms, with its three terms. Then call "
            "`special.softmax(table, axis=1)`.",
        ],
        reasoning="`softmax` subtracts each row's largest value before it takes exponentials. So "
        "at least one entry of each row is 1 before the division, and the sum is never 0.",
    ),
    "5.B": Exercise(
        task="a pair: the new mean, then the new standard deviation",
        solution=draw_component,
        probes=[
            _component([2.0, 3.5, 6.5], 5.0, Prior(1, mean=-2, kappa=0.5, nu=2, psi=3)),
            _component([], 3.0, Prior(1, mean=4, kappa=0.25, nu=1, psi=6)),
            _component([-4.0], 0.5, Prior(1, mean=-3, kappa=3, nu=4, psi=0.5)),
        ],
        mistakes=[
            Mistake(
                partial(_faulty_component, fault="variance out"),
                "Your second number is the variance. Return its square root.",
            ),
            Mistake(
                partial(_faulty_component, fault="variance in"),
                "You pass the variance σ²/κ to `rng.normal`, which takes a standard deviation.",
            ),
            Mistake(
                partial(_faulty_component, fault="no 1"),
                "Your variances are a little too large, as if ν were ν0 + n. It is ν0 + n + 1.",
            ),
            Mistake(
                partial(_faulty_component, fault="no third term"),
                "Your variances are too small, as if ψ lacked the term κ0 (μ - m0)².",
            ),
            Mistake(
                partial(_faulty_component, fault="new kappa"),
                "Your variances are too large, as if ψ used κ. It uses κ0, which is `prior.kappa`.",
            ),
            Mistake(
                partial(_faulty_component, fault="centre"),
                "You compute ψ with m, the centre of the conditional. Use the mean that you drew.",
            ),
            Mistake(
                partial(_faulty_component, fault="average"),
                "With no members, their average is NaN. Use their sum, which is 0.",
            ),
        ],
        hints=[
            "Compute $\\kappa$ and $m$, and draw the mean. `rng.normal` takes the standard "
            "deviation $\\sigma/\\sqrt\\kappa$.",
            "`np.sum((members - mean) ** 2)` is the sum in $\\psi$. It is 0 when there are no "
            "members, so an empty component needs no special case.",
        ],
        reasoning="These are two Gibbs updates. The mean is drawn given the old variance, and the "
        "variance is drawn given the new mean. Each update uses the latest value of the other.",
    ),
    "5.C": Exercise(
        task="an array of shape (sweeps, 3, K): the weights, means and sds after each sweep",
        solution=run_gibbs,
        probes=[
            _bookkeeping([1, 0, 0, 1, 0], K=2, sweeps=4),
            _bookkeeping([2, 0, 2], K=4, sweeps=2),
            Frequencies(
                f"The members of component 0, with responsibilities {_R.tolist()}",
                _members_of_0,
                lambda: dict(zip(_MEMBERS, np.outer(_R[1, ::-1], _R[0, ::-1]).flat, strict=True)),
            ),
            _weight(0, count=2),
            _weight(2, count=0),
        ],
        mistakes=[
            Mistake(
                partial(_faulty_gibbs, fault="start"),
                "You return one state too many. Leave out `start`.",
            ),
            Mistake(
                partial(_faulty_gibbs, fault="no copy"),
                "Every recorded state has the last sweep's means and sds. Your list holds the same "
                "arrays many times, and later sweeps change them. Record a copy.",
            ),
            Mistake(
                partial(_faulty_gibbs, fault="stale"),
                "Your responsibilities do not come from the latest weights, means and sds. Compute "
                "them again in every sweep.",
            ),
            Mistake(
                partial(_faulty_gibbs, fault="likeliest"),
                "You give each point its most probable component. Draw each assignment at random.",
            ),
            Mistake(
                partial(_faulty_gibbs, fault="skip"),
                "You do not update a component that has no members. Call `draw_component` for it "
                "too, with an empty array.",
            ),
            Mistake(
                partial(_faulty_gibbs, fault="list"),
                "No component gets any members. If `z` is a list, `z == k` is just False. Use "
                "`np.array(z)`.",
            ),
            Mistake(
                partial(_faulty_gibbs, fault="positions"),
                "You index `x` with 0s and 1s, which NumPy reads as positions. To select the "
                "members, use True and False, as in `x[z == k]`.",
            ),
            Mistake(
                partial(_faulty_gibbs, fault="alpha"),
                "You add 1 to the counts, whatever the prior is. Add `prior.alpha`.",
            ),
        ],
        hints=[
            "Begin with `weights, means, sds = start.copy()`, and make the result with "
            "`np.empty((sweeps, 3, K))`.",
            "If `chosen` is the table of 0s and 1s, then `chosen.sum(axis=0)` holds the counts, "
            "and `chosen.argmax(axis=1)` is `z`. The members of component k are `x[z == k]`.",
            "`states[t] = weights, means, sds` copies the three arrays into the result.",
        ],
        reasoning="The assignments need not be recorded, because the next sweep draws new ones "
        "from the parameters alone.",
    ),
}
