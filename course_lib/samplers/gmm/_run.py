"""Run the steps: choose a start, decide when to stop, and keep the record."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from course_lib.samplers._common import Seed, blocks, count, fits_in_memory, positive
from course_lib.samplers.gmm import steps
from course_lib.samplers.gmm._defaults import STARTS, choose_prior, random_starts
from course_lib.samplers.gmm._inputs import Points, read_points, read_prior, read_start
from course_lib.samplers.gmm._results import Draws, Fit
from course_lib.samplers.gmm.steps import Mixture, Prior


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
    points = read_points(x, k)
    iterations = count("iterations", iterations, most=1_000_000)
    tolerance = 0 if tolerance == 0 else float(positive("tolerance", tolerance))
    _check_record(points, iterations, "iterations")
    if prior is not None:
        prior = read_prior(prior, points)
        if prior.alpha.min() < 1:
            raise ValueError(
                "With alpha below 1 the posterior is infinite where a weight is 0, so EM has no "
                "peak to find. Use alpha of 1 or more, or gmm.gibbs."
            )
    if start is None:
        fits = _rough_fits(points, prior, np.random.default_rng(rng))
        start = _best(fits, [fit.history[-1] for fit in fits]).path[0]
    else:
        start = read_start(start, points)
    return _climb(points, start, prior, _with_progress(iterations + 1, "iterations"), tolerance)


def gibbs(
    x: Any,
    k: int,
    sweeps: int,
    start: Any = None,
    prior: Prior | None = None,
    *,
    burn_in: int = 200,
    rng: Seed = None,
) -> Draws:
    """Draw `sweeps` mixtures from the posterior, after `burn_in` more that are dropped.

    `x` has a row per point. `start` is a `Mixture` or the k means; without one, the chain starts
    from the best of ten EM fits. Without a prior, `default_prior(x, k)` is used.
    """
    points, rng = read_points(x, k), np.random.default_rng(rng)
    sweeps, burn_in = count("sweeps", sweeps), count("burn_in", burn_in, least=0)
    _check_record(points, sweeps, "sweeps")
    prior = choose_prior(prior, points)
    if start is None:
        fits = _rough_fits(points, replace(prior, alpha=1.0), rng)  # below 1, EM has no peak
        # By likelihood: the prior's density peaks at empty components, which are slow to refill.
        start = _best(fits, [fit.log_likelihood for fit in fits])
    else:
        start = read_start(start, points)

    chain = islice(steps.gibbs_sweeps(points.x, start, prior, rng), 1, None)
    shapes = [start.weights.shape, start.means.shape, start.covariances.shape, ()]
    weights, means, covariances, log_likelihood = (np.empty((sweeps, *s)) for s in shapes)
    for done in _with_progress(burn_in + sweeps, "sweeps"):
        t = max(0, done - burn_in)  # the burn-in is written to row 0, and overwritten
        state, log_likelihood[t] = next(chain)
        weights[t], means[t], covariances[t] = state.weights, state.means, state.covariances
    return Draws(weights, means, covariances, log_likelihood, prior, points)


def _climb(
    points: Points,
    start: Mixture,
    prior: Prior | None,
    rounds: Iterable[int],
    tolerance: float,
    keep_path: bool = True,
) -> Fit:
    path: list[Mixture] = []
    history: list[float] = []
    states = steps.em_steps(points.x, start, prior, points.spread)
    for t in rounds:
        state, log_likelihood = next(states)
        if keep_path or t == 0:
            path.append(state)
        history.append(log_likelihood + (steps.log_prior(state, prior) if prior else 0))
        converged = t > 0 and abs(history[t] - history[t - 1]) < tolerance * len(points.x)
        if converged:
            break
    parameters = state.weights, state.means, state.covariances
    return Fit(*parameters, float(log_likelihood), np.array(history), path, bool(converged), points)


def _rough_fits(points: Points, prior: Prior | None, rng: np.random.Generator) -> list[Fit]:
    starts = random_starts(points, rng)
    return [
        _climb(points, next(starts), prior, range(200), tolerance=1e-5, keep_path=False)
        for _ in _with_progress(STARTS, "starts")
    ]


def _best(fits: list[Fit], scores: list[float]) -> Fit:
    """A collapsed fit scores high but means little. Near ties go to the first, in any units."""
    collapsed = np.array([len(fit.collapsed) for fit in fits])
    sound = np.where(collapsed == collapsed.min(), scores, -np.inf)
    return fits[np.argmax(sound >= sound.max() - 1e-3)]


def _check_record(points: Points, length: int, unit: str) -> None:
    d = len(points.columns)
    numbers = length * points.k * (1 + d + d * d)
    fits_in_memory(f"Keeping {length:,} {unit}", numbers, f"Use fewer {unit}, or fewer columns.")


def _with_progress(total: int, unit: str) -> Iterator[int]:
    for block in blocks(total, unit):
        yield from range(block.start, block.stop)
