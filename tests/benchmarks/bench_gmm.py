"""An EM iteration and a Gibbs sweep, each against an iteration of scikit-learn's EM."""

import warnings
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from course_lib.samplers import gmm
from tests.benchmarks.harness import footprint, race

# points, dimensions, components, iterations
SIZES = [
    (300, 2, 3, 200),
    (3_000, 2, 3, 200),
    (100_000, 2, 3, 50),
    (300, 10, 3, 200),
    (100_000, 10, 5, 20),
]


def clusters(n, d, k):
    """Overlapping clusters, and a start near their centres."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(k, d))
    centres *= 4 / np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(k, 1)].min()
    x = centres[rng.integers(k, size=n)] + rng.normal(size=(n, d))
    return x, gmm.Mixture(np.ones(k) / k, centres + 0.3, np.tile(np.eye(d), (k, 1, 1)))


def scikit_learn(x, start, iterations):
    model = GaussianMixture(
        len(start.weights),
        tol=0,
        reg_covar=0,
        max_iter=iterations,
        init_params="random_from_data",  # the cheapest; the given start replaces it
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=np.linalg.inv(start.covariances),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(x)


def same_peak(x, fit, model):
    return np.isclose(fit.log_likelihood, model.score(x) * len(x), rtol=1e-9)


def just_below_the_peak(x, draws, model):
    """Posterior draws lie below the peak by about half the number of free parameters."""
    k, d = model.means_.shape
    free = k * (1 + d + d * (d + 1) / 2) - 1
    return free / 4 < model.score(x) * len(x) - draws.log_likelihood[10:].mean() < free


def run():
    for n, d, k, iterations in SIZES:
        x, start = clusters(n, d, k)
        peer = "scikit-learn's EM", partial(scikit_learn, x, start, iterations)
        size = f"n = {n:,}, d = {d}, K = {k}"
        em = partial(gmm.em, x, k, start, iterations=iterations, tolerance=0)
        prior = gmm.default_prior(x, k)  # its pilot fit is set-up, like the start
        gibbs = partial(gmm.gibbs, x, k, iterations, start, prior, burn_in=0, rng=0)
        agree = partial(same_peak, x)
        yield race(f"{iterations} EM iterations, {size}", em, *peer, agree=agree)
        agree = partial(just_below_the_peak, x)
        yield race(f"{iterations} Gibbs sweeps, {size}", gibbs, *peer, agree=agree)


def scale():
    for n in (100_000, 1_000_000):
        setup = (
            "from course_lib.samplers import gmm\n"
            "from tests.benchmarks.bench_gmm import clusters\n"
            f"x, _ = clusters({n}, 2, 3)\n"
            "gmm.gibbs(x[:100], 3, 1, rng=0)"
        )
        yield footprint(f"EM from ten starts, {n:,} points", setup, "gmm.em(x, 3, rng=0).labels")
        statement = "gmm.gibbs(x, 3, 1000, rng=0).labels"
        yield footprint(f"1,000 Gibbs sweeps and labels, {n:,} points", setup, statement)
