"""The Gaussian mixture with full covariances: EM, Gibbs sampling, and the exact answer.

π ~ Dir(α),  Σ_k ~ InvWishart(ν0, Ψ0),  μ_k | Σ_k ~ N(m0, Σ_k / κ0),
z_i ~ Categorical(π),  x_i | z_i = k ~ N(μ_k, Σ_k).

There are n points in d dimensions. The formulas are in `steps`; this file starts and stops them.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import gammaln, multigammaln

from course_lib.samplers._checks import count, fits_in_memory, positions, positive
from course_lib.samplers._common import Exact, Seed, each
from course_lib.samplers.gmm import steps
from course_lib.samplers.gmm.results import SMALLEST_SD, Draws, Fit, Points, as_table
from course_lib.samplers.gmm.steps import Mixture, Prior

__all__ = ["Draws", "Exact", "Fit", "Mixture", "Prior", "default_prior", "em", "exact", "gibbs"]

STARTS = 10
PILOT_ITERATIONS = 12
PILOT_ROWS = 1_000  # or more, if the components have many parameters

# Public calls


def em(
    x: Any,
    k: int,
    start: Any = None,
    prior: Prior | None = None,
    *,
    iterations: int = 2_000,
    tolerance: float = 1e-9,
    rng: Seed = None,
) -> Fit:
    """Climb to a maximum of the likelihood or, given a prior, of the posterior.

    `x` has a row per point. `start` is a `Mixture` or the k means; without one, the best of ten
    starts is used. EM stops when an iteration gains less than `tolerance` per point.
    """
    points = _read_points(x, k)
    iterations = count("iterations", iterations)
    tolerance = 0 if tolerance == 0 else float(positive("tolerance", tolerance))
    _check_record(points, iterations, "iterations")
    if prior is not None:
        prior = _read_prior(prior, points)
        if np.min(prior.alpha) < 1:
            raise ValueError(
                "With alpha below 1 the posterior is infinite where a weight is 0, so EM has no "
                "peak to find. Use alpha of 1 or more, or gmm.gibbs."
            )
    if start is None:
        rng = np.random.default_rng(rng)
        start = _best_fit(points, prior, STARTS, rng, lambda fit: fit.history[-1]).path[0]
    else:
        start = _read_start(start, points)
    return _climb(points, start, prior, each(iterations + 1, "iterations"), tolerance)


def gibbs(
    x: Any,
    k: int,
    sweeps: int,
    start: Any = None,
    prior: Prior | None = None,
    *,
    chains: int = 1,
    burn_in: int = 200,
    rng: Seed = None,
) -> Draws:
    """Draw `sweeps` mixtures from the posterior in each chain, after `burn_in` that are dropped.

    `x` has a row per point. `start`, a `Mixture` or the k means, is where the first chain begins.
    Without a prior, `default_prior(x, k)` is used. Several chains are given one numbering.
    """
    points, rng = _read_points(x, k), np.random.default_rng(rng)
    sweeps, chains = count("sweeps", sweeps), count("chains", chains)
    burn_in = count("burn_in", burn_in, least=0)
    _check_record(points, chains * sweeps, "sweeps")
    prior = _read_prior(prior, points)
    starts = [] if start is None else [_read_start(start, points)]
    while len(starts) < chains:
        starts.append(_chain_start(points, prior, chains, rng))

    runs = [steps.gibbs_sweeps(points.x, s, prior, rng, points.rounding) for s in starts]
    for run in runs:
        next(run)  # the start is not a draw
    total, k, d = chains * sweeps, points.k, len(points.columns)
    weights, means = np.empty((total, k)), np.empty((total, k, d))
    covariances, log_likelihood = np.empty((total, k, d, d)), np.empty(total)
    for done in each(burn_in + sweeps, "sweeps"):
        for chain, run in enumerate(runs):
            t = chain * sweeps + max(0, done - burn_in)  # the first draw overwrites the burn-in
            state, log_likelihood[t] = next(run)
            weights[t], means[t], covariances[t] = state.weights, state.means, state.covariances
    draws = Draws(
        weights, means, covariances, points, log_likelihood, chains, prior, columns=points.columns
    )
    return draws if chains == 1 else draws.relabelled


def exact(x: Any, k: int, prior: Prior | None = None) -> Exact:
    """Enumerate p(z | x) ∝ p(z) ∏_k p(the points of component k), with π, μ, Σ integrated out."""
    points = _read_points(x, k)
    k = points.k
    n, d = points.x.shape
    numbers: Any = 4 * (n + d * d) * max(k, 2) ** n if n < 200 else math.inf
    fits_in_memory(f"Listing {k}^{n} assignments", numbers, "Use fewer points, or gmm.gibbs.")
    prior = _read_prior(prior, points)

    # A component holds one of 2^n subsets of the points: subset s has point i if its bit i is set.
    bits = 2 ** np.arange(n)
    members = (bits[:, None] & np.arange(2**n)) > 0
    size, x_bar, S = steps.statistics(points.x, members, points.rounding)
    _, _, kappa, nu, psi = steps.posterior(replace(prior, alpha=0), size, x_bar, S)
    log_det = np.linalg.slogdet(psi).logabsdet
    log_constant = multigammaln(nu / 2, d) - nu / 2 * log_det - d / 2 * np.log(kappa)
    # Subset 0 is empty, so its normalising constant is the prior's.
    log_subset = log_constant - log_constant[0] - size * d / 2 * np.log(np.pi)

    z = np.indices((k,) * n, dtype=np.min_scalar_type(-k)).reshape(n, -1).T
    total = np.sum(prior.alpha)
    log_joint = np.full(len(z), gammaln(total) - gammaln(total + n))
    for component, alpha in enumerate(np.broadcast_to(prior.alpha, k)):
        subset = (z == component) @ bits
        log_joint += gammaln(alpha + size[subset]) - gammaln(alpha) + log_subset[subset]
    return Exact(z, log_joint, points.describe(), points.table.dropna().index)


def default_prior(x: Any, k: int) -> Prior:
    """A prior in the units of the data, worth about 2d points per component.

    Ψ0 is the scatter of 2d points from a typical cluster, whose width and tilt come from a short
    pilot fit. The means are centred on the median, and may fall as far from it as the farthest
    point. The same table and k always give the same prior.
    """
    return _pilot_prior(_read_points(x, k))


def _pilot_prior(points: Points) -> Prior:
    # A Ψ0 of the wrong shape penalises every occupied component, and with many columns that is
    # enough to merge real clusters. So the shape is learnt from the data.
    n, d = points.x.shape
    rng = np.random.default_rng(0)  # every run gets the same target
    rows = rng.choice(n, min(n, max(PILOT_ROWS, 10 * points.k * d)), replace=False)
    pilot = replace(points, x=np.asfortranarray(points.x[rows]))  # EM does not use `table`
    prior = _upright(points)
    starts = [_random_start(pilot, prior, rng) for _ in range(STARTS)]
    unit, eye = np.outer(points.spread, points.spread), np.eye(d)
    for _ in range(2):  # the first round's fit is still bent towards upright clusters
        fits = [_climb(pilot, start, prior, range(PILOT_ITERATIONS + 1), 0) for start in starts]
        best = max(fits, key=lambda fit: fit.log_likelihood)
        r, _ = steps.responsibilities(pilot.x, best, pilot.rounding)
        size, _, S = steps.statistics(pilot.x, r, pilot.rounding)
        # One upright point keeps a flat cluster invertible; the factor does so beside an outlier.
        covariances = (S / unit + eye) * (1 + 1e-9 * eye) / (size + 1)[:, None, None]
        # One wide component cannot inflate the harmonic mean.
        typical = np.linalg.inv(np.average(np.linalg.inv(covariances), axis=0, weights=size))
        prior = replace(prior, nu=2 * d + 2.0, psi=d * (typical + typical.T) * unit)
    return prior


def _upright(points: Points) -> Prior:
    """A first guess at a prior, from each column alone: clusters with no correlation."""
    d, middle = len(points.columns), np.median(points.x, axis=0)
    reach = np.max(np.abs(points.x - middle) / points.spread)
    psi = d * np.diag(points.spread**2)
    return Prior(1.0, middle, float(reach**-2), d + 2.0, psi, columns=points.columns)


def _random_start(points: Points, upright: Prior, rng: Generator) -> Mixture:
    """Group the points round k-means++ centres, and start from those groups."""
    from sklearn.cluster import kmeans_plusplus  # slow to import, so only when needed

    scaled = (points.x - upright.mean) / points.spread
    centres, _ = kmeans_plusplus(scaled, points.k, random_state=int(rng.integers(2**32)))
    z = np.argmin([((scaled - centre) ** 2).sum(axis=1) for centre in centres], axis=0)
    n, x_bar, S = steps.statistics(points.x, steps.one_hot(z, points.k), points.rounding)
    return steps.mode(steps.posterior(upright, n, x_bar, S))


def _chain_start(points: Points, prior: Prior, chains: int, rng: Generator) -> Mixture:
    """A lone chain begins at the best of ten EM fits. Several divide the ten starts among them."""
    flat = replace(prior, alpha=1.0)  # below 1, EM has no peak
    # By likelihood: the prior's density peaks at empty components, which are slow to refill.
    best = _best_fit(points, flat, math.ceil(STARTS / chains), rng, lambda fit: fit.log_likelihood)
    # R-hat needs chains that begin apart, so they begin where EM began, and not at its peak.
    return best if chains == 1 else best.path[0]


def _best_fit(
    points: Points, prior: Prior | None, number: int, rng: Generator, height: Callable[[Fit], float]
) -> Fit:
    """The highest of several rough fits. A collapsed fit is high, but it means little."""
    upright = _upright(points)
    starts = (_random_start(points, upright, rng) for _ in each(number, "starts"))
    fits = (_climb(points, start, prior, range(200), tolerance=1e-5) for start in starts)
    best = next(fits)
    for fit in fits:
        higher = height(fit) > height(best) + 1e-3  # so that rounding errors cannot decide a tie
        more_collapsed = len(fit.collapsed) - len(best.collapsed)
        if more_collapsed < 0 or (more_collapsed == 0 and higher):
            best = fit
    return best


def _climb(
    points: Points, start: Mixture, prior: Prior | None, rounds: Iterable[int], tolerance: float
) -> Fit:
    path: list[Mixture] = []
    history: list[float] = []
    states = steps.em_steps(points.x, start, prior, SMALLEST_SD * points.spread, points.rounding)
    for t in rounds:
        state, log_likelihood = next(states)
        path.append(Mixture(state.weights, state.means, state.covariances, columns=points.columns))
        history.append(log_likelihood + (steps.log_prior(state, prior) if prior else 0))
        converged = t > 0 and abs(history[t] - history[t - 1]) < tolerance * len(points.x)
        if converged:
            break
    return Fit(
        **vars(path[-1]),
        log_likelihood=float(log_likelihood),
        history=np.array(history),
        path=path,
        converged=bool(converged),
        points=points,
    )


# Checks


def _read_points(x: Any, k: int) -> Points:
    k, table = count("k", k), as_table(x)
    values = table.to_numpy()
    x = np.asfortranarray(values[~np.isnan(values).any(axis=1)])  # fastest for the steps
    n, d = x.shape
    if n < max(k, 2):
        raise ValueError(
            f"k = {k:,} needs at least {max(k, 2):,} points, and the table has only {n:,} "
            "without missing values. Lower k, or add points."
        )
    fits_in_memory("Fitting", 3 * n * (k + d), "Lower k, or use fewer rows.")
    rounding = np.array([_rounding(name, x[:, a]) for a, name in enumerate(table)])
    if rounding.any() and len(pd.DataFrame(x).drop_duplicates()) <= k:
        rounding[:] = 0  # each different point is a cluster of its own
    spread = np.array([_spread(column, k) for column in x.T])
    return Points(table, x, k, spread, rounding)


def _rounding(name: Any, column: np.ndarray) -> float:
    """For a column of a few repeated values, the variance within one step; for any other, 0."""
    values, counts = np.unique(column, return_counts=True)
    gaps = np.diff(values)
    gaps = gaps[gaps > 1e-14 * np.abs(values[1:])]  # smaller ones are floating-point errors
    if not len(gaps):
        raise ValueError(f"Column {name!r} is constant, so no Gaussian fits it. Leave it out.")
    if counts.mean() < 3 or counts.max() < len(column) / 10:
        return 0.0
    step = np.quantile(gaps, 0.5, method="lower")
    return step**2 / 12


def _spread(column: np.ndarray, k: int) -> float:
    """The width of a dense stretch of the column that holds half of one component's points.

    The standard deviation would not do: one outlier, or a wide gap between clusters, inflates it.
    """
    ordered, half = np.sort(column), max(1, len(column) // (2 * k))
    widths = ordered[half:] - ordered[:-half]
    widths = widths[widths > 1e-14 * np.abs(ordered[half:])]  # ties have no width
    return np.partition(widths, len(widths) // 4)[len(widths) // 4]


def _read_prior(prior: Prior | None, points: Points) -> Prior:
    if prior is None:
        return _pilot_prior(points)
    d, nu = len(points.columns), float(positive("The prior's nu", prior.nu))
    if nu <= d - 1:
        raise ValueError(f"The prior's nu must be above {d - 1} for {d} columns, not {nu:g}.")
    mean = np.repeat(prior.mean, d) if np.ndim(prior.mean) == 0 else prior.mean
    psi = prior.psi if np.ndim(prior.psi) else positive("The prior's psi", prior.psi) * np.eye(d)
    return Prior(
        positive("The prior's alpha", prior.alpha, pd.RangeIndex(points.k)),
        _array("The prior's mean", mean, (d,), prior.columns, points),
        float(positive("The prior's kappa", prior.kappa)),
        nu,
        _covariance("The prior's psi", psi, (d, d), prior.columns, points),
        columns=points.columns,
    )


def _read_start(start: Any, points: Points) -> Mixture:
    """A start is a mixture, such as an earlier fit, or just the k means."""
    k, d = points.k, len(points.columns)
    if not isinstance(start, Mixture):
        start = Mixture(np.ones(k), start, np.tile(np.diag(points.spread**2), (k, 1, 1)))
    weights = np.asarray(start.weights, dtype=float)
    if weights.shape != (k,) or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise ValueError(f"The start's weights must be {k} probabilities, as one mixture has.")
    return Mixture(
        weights / weights.sum(),
        _array("The start's means", start.means, (k, d), start.columns, points),
        _covariance("The start's covariances", start.covariances, (k, d, d), start.columns, points),
    )


def _array(name: str, value: Any, shape: tuple, names: Any, points: Points) -> np.ndarray:
    """Finite numbers of this shape, with the last axis in the order of the points' columns."""
    numbers = np.asarray(value)
    if numbers.squeeze().shape != tuple(size for size in shape if size != 1):
        raise ValueError(f"{name} must have shape {shape}, not {numbers.shape}.")
    if numbers.dtype.kind not in "iuf" or not np.isfinite(numbers).all():
        raise ValueError(f"{name} must hold only finite numbers.")
    return numbers.reshape(shape).astype(float).take(_order(name, value, names, points), axis=-1)


def _covariance(name: str, value: Any, shape: tuple, names: Any, points: Points) -> np.ndarray:
    """An `_array` that is symmetric and positive definite, with its rows put in order too."""
    numbers = _array(name, value, shape, names, points)
    numbers = numbers.take(_order(name, value, names, points), axis=-2)
    sd = np.sqrt(np.abs(numbers.diagonal(axis1=-2, axis2=-1)) + steps.TINY)
    correlations = numbers / sd[..., None] / sd[..., None, :]
    symmetric = np.allclose(correlations, correlations.mT)
    if not symmetric or np.linalg.eigvalsh(correlations).min() <= 1e-15:
        raise ValueError(f"{name} must be symmetric and positive definite, like a covariance.")
    return numbers


def _order(name: str, value: Any, names: pd.Index | None, points: Points) -> np.ndarray:
    """Where the points' columns are, by the value's own labels or else by `names`."""
    if isinstance(value, pd.Series | pd.DataFrame) and value.shape[-1] == len(points.columns):
        names = value.axes[-1]  # a Series of another length is k means in 1-D
    return positions(name, points.columns if names is None else names, points.columns, "columns")


def _check_record(points: Points, length: int, unit: str) -> None:
    d = len(points.columns)
    numbers = length * points.k * (1 + d + d * d)
    fits_in_memory(f"Keeping {length:,} {unit}", numbers, f"Use fewer {unit}, or fewer columns.")
