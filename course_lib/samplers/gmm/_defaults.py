"""The starts and the prior that are used when none is given. Neither depends on the units."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

import numpy as np

from course_lib.samplers._common import blocks
from course_lib.samplers.gmm import steps
from course_lib.samplers.gmm._inputs import Points, read_points, read_prior
from course_lib.samplers.gmm._numerics import one_hot, statistics
from course_lib.samplers.gmm.steps import Mixture, Prior

STARTS = 10
PILOT_ITERATIONS = 12
PILOT_ROWS = 1_000  # or more, if the components have many parameters


def random_starts(
    points: Points, rng: np.random.Generator, rows: Any = slice(None)
) -> Iterator[Mixture]:
    """Group the given rows round k-means++ centres, and start from those groups."""
    from sklearn.cluster import kmeans_plusplus  # slow to import, so only when needed

    prior, x = _upright_prior(points), points.x[rows]
    # Two kinds of start fail on different data: careful ones in units of a cluster's width, and
    # more scattered ones in units of the whole column's.
    for unit, trials in cycle([(points.spread, None), (points.x.std(axis=0), 1)]):
        scaled, seed = (x - prior.mean) / unit, int(rng.integers(2**32))
        centres, _ = kmeans_plusplus(scaled, points.k, random_state=seed, n_local_trials=trials)
        z = np.argmin([((scaled - centre) ** 2).sum(axis=1) for centre in centres], axis=0)
        yield steps.mode(steps.posterior(prior, *statistics(x, one_hot(z, points.k))))


def default_prior(x: Any, k: int) -> Prior:
    """A prior in the units of the data, worth about 2d points per component.

    Ψ0 is the scatter of 2d points from a typical cluster, whose width and tilt come from a short
    pilot fit. The means are centred on the median, and may fall as far from it as the farthest
    point. The same table and k always give the same prior.
    """
    return choose_prior(None, read_points(x, k))


def choose_prior(given: Prior | None, points: Points) -> Prior:
    """The given prior, checked, or else the default one."""
    if given is not None:
        return read_prior(given, points)
    # A Ψ0 of the wrong shape charges every occupied component for d(d + 1)/2 surprises, and with
    # many columns that is enough to merge real clusters. So the shape is learnt from the data.
    (n, d), rng = points.x.shape, np.random.default_rng(0)  # every chain gets the same target
    rows = rng.choice(n, min(n, max(PILOT_ROWS, 10 * points.k * d)), replace=False)
    x, prior = np.asfortranarray(points.x[rows]), _upright_prior(points)
    starts = list(islice(random_starts(points, rng, rows), STARTS))
    for _ in range(2):  # the first round's fit is still bent towards upright clusters
        fits = []
        for block in blocks(STARTS, "pilot fits", first=1, most=1):
            climb = steps.em_steps(x, starts[block.start], prior, points.spread)
            fits.append(next(islice(climb, PILOT_ITERATIONS, None)))
        best, _ = max(fits, key=lambda fit: fit[1])
        typical = _typical_covariance(x, best, points.spread)
        prior = replace(prior, nu=2 * d + 2.0, psi=2 * d * typical)
    return prior


def _upright_prior(points: Points) -> Prior:
    """A first guess, from each column alone: clusters of typical width, with no correlation."""
    d, middle = len(points.columns), np.median(points.x, axis=0)
    reach = np.max(np.abs(points.x - middle) / points.spread)
    return Prior(1.0, middle, float(reach**-2), d + 2.0, d * np.diag(points.spread**2))


def _typical_covariance(x: np.ndarray, mixture: Mixture, spread: np.ndarray) -> np.ndarray:
    """The harmonic mean of the components' covariances, which one wide component cannot inflate."""
    n, _, S = statistics(x, steps.responsibilities(x, mixture)[0])
    unit, eye = np.outer(spread, spread), np.eye(len(spread))
    # One upright point keeps a flat cluster invertible, and the factor does so beside an outlier.
    covariances = (S / unit + eye) * (1 + 1e-9 * eye) / (n + 1)[:, None, None]
    typical = np.linalg.inv(np.average(np.linalg.inv(covariances), axis=0, weights=n))
    return (typical + typical.T) / 2 * unit
