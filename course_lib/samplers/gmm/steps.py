"""The formulas of EM and Gibbs. Points x have shape (n, d); results have a row per component.

The loops over points run fastest when x is stored column by column (`np.asfortranarray`).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.special import xlogy

from course_lib.samplers.gmm._numerics import (
    cholesky,
    draw_categories,
    draw_inverse_wishart,
    draw_normal,
    log_normal,
    one_hot,
    statistics,
)

TINY = 1e-300
SMALLEST_VARIANCE = 1e-10


@dataclass(frozen=True, eq=False)
class Mixture:
    """The parameters π, μ and Σ, of shapes (k,), (k, d) and (k, d, d)."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray


@dataclass(frozen=True, eq=False)
class Prior:
    """π ~ Dir(alpha), Σ_k ~ InvWishart(nu, psi) and μ_k | Σ_k ~ N(mean, Σ_k / kappa).

    Given the assignments, the posterior has the same form, with a row for each component.
    """

    alpha: Any
    mean: Any
    kappa: Any
    nu: Any
    psi: Any


@np.errstate(divide="ignore")  # a weight may be 0
def responsibilities(x: np.ndarray, mixture: Mixture) -> tuple[np.ndarray, float]:
    """r[i, k] ∝ π_k N(x_i; μ_k, Σ_k), and the log-likelihood Σ_i log p(x_i)."""
    log_joint = np.log(mixture.weights) + log_normal(x, mixture.means, mixture.covariances)
    largest = log_joint.max(axis=-1, keepdims=True)
    log_joint -= largest  # or exp would round a far point's whole row to 0
    r = np.exp(log_joint, out=log_joint)
    total = r.sum(axis=-1, keepdims=True)
    r /= total
    return r, largest.sum() + np.log(total).sum()


def posterior(prior: Prior, n: np.ndarray, x_bar: np.ndarray, S: np.ndarray) -> Prior:
    """Update the prior with each component's count n, mean x̄ and centred scatter S."""
    alpha = prior.alpha + n
    kappa = prior.kappa + n
    nu = prior.nu + n
    m = (prior.kappa * prior.mean + n[:, None] * x_bar) / kappa[:, None]
    gap = x_bar - prior.mean
    psi = prior.psi + S + np.einsum("k,ka,kb->kab", prior.kappa * n / kappa, gap, gap)
    return Prior(alpha, m, kappa, nu, psi)


def draw(belief: Prior, rng: Generator) -> Mixture:
    """π ~ Dir(α), Σ_k ~ InvWishart(ν, Ψ), and then μ_k ~ N(m, Σ_k / κ)."""
    weights = rng.dirichlet(belief.alpha)
    covariances = draw_inverse_wishart(belief.nu, belief.psi, rng)
    means = draw_normal(belief.mean, covariances / belief.kappa[:, None, None], rng)
    return Mixture(weights, means, covariances)


def gibbs_sweeps(
    x: np.ndarray, mixture: Mixture, prior: Prior, rng: Generator
) -> Iterator[tuple[Mixture, float]]:
    """Yield the start and then the state after each sweep, with its log-likelihood."""
    while True:
        r, log_likelihood = responsibilities(x, mixture)
        yield mixture, log_likelihood
        z = draw_categories(r, rng)
        n, x_bar, S = statistics(x, one_hot(z, len(mixture.weights)))
        mixture = draw(posterior(prior, n, x_bar, S), rng)


def em_steps(
    x: np.ndarray, mixture: Mixture, prior: Prior | None, spread: np.ndarray
) -> Iterator[tuple[Mixture, float]]:
    """Yield the start and then the state after each iteration, with its log-likelihood."""
    while True:
        r, log_likelihood = responsibilities(x, mixture)  # the E-step
        yield mixture, log_likelihood
        n, x_bar, S = statistics(x, r)  # the M-step: every point counts in part
        mixture = mode(posterior(prior, n, x_bar, S)) if prior else most_likely(n, x_bar, S, spread)


def mode(belief: Prior) -> Mixture:
    """The most probable parameters: π ∝ α - 1, μ_k = m and Σ_k = Ψ / (ν + d + 2)."""
    d = belief.mean.shape[1]
    weights = (belief.alpha - 1) / (belief.alpha - 1).sum()
    return Mixture(weights, belief.mean, belief.psi / (belief.nu + d + 2)[:, None, None])


def most_likely(n: np.ndarray, x_bar: np.ndarray, S: np.ndarray, spread: np.ndarray) -> Mixture:
    """Maximum likelihood: π ∝ n, μ_k = x̄ and Σ_k = S / n.

    The likelihood is unbounded when a component shrinks onto a point or a line, so no variance
    may fall below SMALLEST_VARIANCE, in units of each column's spread. Raising the eigenvalues to
    that floor is the exact maximum under the constraint, and so EM still never descends.
    """
    unit = np.outer(spread, spread)
    variances, axes = np.linalg.eigh(S / np.maximum(n, TINY)[:, None, None] / unit)
    floored = axes * np.maximum(variances, SMALLEST_VARIANCE)[:, None, :]
    return Mixture(n / n.sum(), x_bar, floored @ axes.mT * unit)


def log_prior(mixture: Mixture, prior: Prior) -> float:
    """log p(π, μ, Σ), up to a constant."""
    d = mixture.means.shape[1]
    whiten = np.linalg.inv(cholesky(mixture.covariances))
    log_det = -2 * np.log(whiten.diagonal(axis1=1, axis2=2)).sum()
    trace = (whiten @ prior.psi * whiten).sum()
    distance = ((whiten @ (mixture.means - prior.mean)[:, :, None]) ** 2).sum()
    dirichlet = xlogy(prior.alpha - 1, mixture.weights).sum()
    return dirichlet - ((prior.nu + d + 2) * log_det + trace + prior.kappa * distance) / 2
