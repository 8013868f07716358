"""The formulas of EM and Gibbs, for all K components at once.

The points x have shape (n, d), and the responsibilities r have shape (n, K). Everything else has a
row per component. The loops run fastest when x is stored by column (`np.asfortranarray`).

`rounding` is 0 for continuous data. In a column of a few repeated values, such as 0 and 1, a
component could shrink onto one value, where its density has no upper limit, and that column would
decide every cluster. So each value stands for an interval one step wide, and log N is averaged over
it. `rounding` is the variance within that interval, step² / 12, for each column.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import xlogy

from course_lib.samplers._common import compiled

Rounding = np.ndarray | float

TINY = 1e-300  # stands in for the count of an empty component, to avoid 0 / 0
BLOCK = 512  # points worked on at a time, so that they stay in the processor's cache

# The algorithm


@dataclass(frozen=True, eq=False)
class Mixture:
    """The parameters π, μ and Σ, of shapes (K,), (K, d) and (K, d, d)."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    columns: pd.Index | None = field(default=None, kw_only=True, repr=False)  # names, if known


@dataclass(frozen=True, eq=False)
class Prior:
    """π ~ Dir(alpha), Σ_k ~ InvWishart(nu, psi) and μ_k | Σ_k ~ N(mean, Σ_k / kappa)."""

    alpha: float | np.ndarray
    mean: float | np.ndarray
    kappa: float
    nu: float
    psi: float | np.ndarray
    columns: pd.Index | None = field(default=None, kw_only=True, repr=False)  # names, if known


class Posterior(NamedTuple):
    """Given the assignments, the posterior has the prior's form, with a row per component."""

    alpha: np.ndarray
    mean: np.ndarray
    kappa: np.ndarray
    nu: np.ndarray
    psi: np.ndarray


def gibbs_sweeps(
    x: np.ndarray, mixture: Mixture, prior: Prior, rng: Generator, rounding: Rounding = 0
) -> Iterator[tuple[Mixture, float]]:
    """Yield the start and then the state after each sweep, with its log-likelihood."""
    K = len(mixture.weights)
    while True:
        r, log_likelihood = responsibilities(x, mixture, rounding)
        yield mixture, log_likelihood
        z = draw_categories(r, rng)  # z | π, μ, Σ, x
        n, x_bar, S = statistics(x, one_hot(z, K), rounding)
        mixture = draw(posterior(prior, n, x_bar, S), rng)  # π, μ, Σ | z, x


def em_steps(
    x: np.ndarray, mixture: Mixture, prior: Prior | None, min_sd: np.ndarray, rounding: Rounding = 0
) -> Iterator[tuple[Mixture, float]]:
    """Yield the start and then the state after each iteration, with its log-likelihood."""
    while True:
        r, log_likelihood = responsibilities(x, mixture, rounding)  # the E-step
        yield mixture, log_likelihood
        n, x_bar, S = statistics(x, r, rounding)  # the M-step: each point is weighted by r
        if prior is None:
            mixture = most_likely(n, x_bar, S, min_sd)
        else:
            mixture = mode(posterior(prior, n, x_bar, S))


def posterior(prior: Prior, n: np.ndarray, x_bar: np.ndarray, S: np.ndarray) -> Posterior:
    """Update the prior with each component's count n (K,), mean x̄ (K, d), scatter S (K, d, d)."""
    alpha = prior.alpha + n
    kappa = prior.kappa + n
    nu = prior.nu + n
    mean = (prior.kappa * prior.mean + n[:, None] * x_bar) / kappa[:, None]
    gap = x_bar - prior.mean
    outer = gap[:, :, None] * gap[:, None, :]  # (x̄ - m0)(x̄ - m0)ᵀ
    psi = prior.psi + S + (prior.kappa * n / kappa)[:, None, None] * outer
    return Posterior(alpha, mean, kappa, nu, psi)


def draw(given_z: Posterior, rng: Generator) -> Mixture:
    """π ~ Dir(α), Σ_k ~ InvWishart(ν_k, Ψ_k), and then μ_k ~ N(m_k, Σ_k / κ_k)."""
    alpha, mean, kappa, nu, psi = given_z
    weights = rng.dirichlet(alpha)
    covariances = draw_inverse_wishart(nu, psi, rng)
    means = draw_normal(mean, covariances / kappa[:, None, None], rng)
    return Mixture(weights, means, covariances)


def mode(given_z: Posterior) -> Mixture:
    """The most probable parameters: π ∝ α - 1, μ_k = m_k and Σ_k = Ψ_k / (ν_k + d + 2)."""
    alpha, mean, _, nu, psi = given_z
    d = mean.shape[1]
    return Mixture((alpha - 1) / (alpha - 1).sum(), mean, psi / (nu + d + 2)[:, None, None])


def most_likely(n: np.ndarray, x_bar: np.ndarray, S: np.ndarray, min_sd: np.ndarray) -> Mixture:
    """Maximum likelihood: π ∝ n, μ_k = x̄_k and Σ_k = S_k / n_k.

    The likelihood is unbounded when a component shrinks onto a point or a line, so Σ has a floor.
    Raising its eigenvalues to the floor gives the exact maximum, so EM still never descends.
    """
    unit = np.outer(min_sd, min_sd)
    variances, axes = np.linalg.eigh(S / np.maximum(n, TINY)[:, None, None] / unit)
    floored = axes * np.maximum(variances, 1)[:, None, :]
    return Mixture(n / n.sum(), x_bar, floored @ axes.mT * unit)


def responsibilities(
    x: np.ndarray, mixture: Mixture, rounding: Rounding = 0
) -> tuple[np.ndarray, float]:
    """r[i, k] ∝ π_k N(x_i; μ_k, Σ_k), and the log-likelihood Σ_i log p(x_i)."""
    log_r = log_joint(x, mixture, rounding)
    largest = log_r.max(axis=-1, keepdims=True)
    log_r -= largest  # or exp would round a far point's whole row to 0
    r = np.exp(log_r, out=log_r)
    total = r.sum(axis=-1, keepdims=True)
    r /= total
    return r, largest.sum() + np.log(total).sum()


@np.errstate(divide="ignore")  # a weight may be 0
def log_joint(x: np.ndarray, mixture: Mixture, rounding: Rounding = 0) -> np.ndarray:
    """log π_k + log N(x_i; μ_k, Σ_k), of shape (n, K), or (n, sweep, K) for a stack of mixtures."""
    n, d = x.shape
    log_weights = np.log(mixture.weights).ravel()
    roots = cholesky(mixture.covariances).reshape(-1, d, d)
    if np.count_nonzero(rounding):  # the average of log N is lower by tr(Σ⁻¹ diag(rounding)) / 2
        log_weights -= (np.linalg.inv(roots) ** 2 * rounding).sum(axis=(1, 2)) / 2
    columns, out = np.ascontiguousarray(x.T, float), np.empty((len(roots), n))
    _log_joint(columns, log_weights, mixture.means.reshape(-1, d), roots, out)
    return out.T.reshape(n, *mixture.weights.shape)


def log_prior(mixture: Mixture, prior: Prior) -> float:
    """log p(π, μ, Σ), up to a constant."""
    d = mixture.means.shape[1]
    whiten = np.linalg.inv(cholesky(mixture.covariances))
    log_det = -2 * np.log(whiten.diagonal(axis1=1, axis2=2)).sum()
    trace = (whiten @ prior.psi * whiten).sum()
    distance = ((whiten @ (mixture.means - prior.mean)[:, :, None]) ** 2).sum()
    dirichlet = xlogy(prior.alpha - 1, mixture.weights).sum()
    return dirichlet - ((prior.nu + d + 2) * log_det + trace + prior.kappa * distance) / 2


def statistics(
    x: np.ndarray, r: np.ndarray, rounding: Rounding = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """n_k = Σ_i r_ik,  x̄_k = Σ_i r_ik x_i / n_k  and  S_k = Σ_i r_ik (x_i - x̄_k)(x_i - x̄_k)ᵀ."""
    n = r.sum(axis=0)
    x_bar = r.T @ x / np.maximum(n, TINY)[:, None]
    S = _scatter(np.ascontiguousarray(x.T, float), np.ascontiguousarray(r.T, float), x_bar)
    if np.count_nonzero(rounding):
        S += n[:, None, None] * rounding * np.eye(x.shape[1])
    return n, x_bar, S


def one_hot(z: np.ndarray, K: int) -> np.ndarray:
    """An (n, K) table with a 1 where z_i = k, and 0 elsewhere."""
    return (np.arange(K)[:, None] == z).astype(float).T


def draw_categories(r: np.ndarray, rng: Generator) -> np.ndarray:
    """Draw z_i = k with probability r[i, k]."""
    u, z = rng.random(len(r)), np.zeros(len(r), int)
    for probability in r.T[:-1]:  # z counts the running totals that lie below u
        u -= probability
        z += u >= 0
    return z


def draw_normal(means: np.ndarray, covariances: np.ndarray, rng: Generator) -> np.ndarray:
    """One draw from N(μ_k, Σ_k) for each k."""
    return means + (cholesky(covariances) @ rng.standard_normal((*means.shape, 1)))[..., 0]


def draw_inverse_wishart(nu: np.ndarray, psi: np.ndarray, rng: Generator) -> np.ndarray:
    """One draw from InvWishart(ν_k, Ψ_k) for each k, by Bartlett's decomposition.

    If A is lower triangular with A_jj² ~ χ²(ν - j) and N(0, 1) below, then AAᵀ ~ Wishart(ν, I).
    """
    j = np.arange(psi.shape[-1])
    A = rng.standard_normal(psi.shape) * (j[:, None] > j)
    A[:, j, j] = np.sqrt(rng.chisquare(nu[:, None] - j)) + 1e-30  # a vague prior can draw 0
    root = np.linalg.solve(A, cholesky(psi).mT)
    return root.mT @ root


def cholesky(covariances: np.ndarray) -> np.ndarray:
    """The lower triangular L with LLᵀ = Σ."""
    try:
        return np.linalg.cholesky(covariances)
    except np.linalg.LinAlgError:  # a far outlier can leave Σ singular to rounding
        return np.linalg.cholesky(covariances * (1 + 1e-12 * np.eye(covariances.shape[-1])))


@compiled
def _log_joint(
    x: np.ndarray, log_weights: np.ndarray, means: np.ndarray, L: np.ndarray, out: np.ndarray
) -> None:
    """Solve L y = x - μ by substitution; then log N = -|y|²/2 - log det L - (d/2) log 2π.

    In the compiled loops the points are on the last axis: x is (d, n), and out and r are (K, n).
    """
    d, n = x.shape
    y = np.empty((d, BLOCK))
    for k in range(len(means)):
        constant = log_weights[k] - np.log(np.diag(L[k])).sum() - d / 2 * np.log(2 * np.pi)
        for first in range(0, n, BLOCK):
            total = out[k, first : first + BLOCK]
            total[:] = constant
            for a in range(d):
                column, mean, inverse = x[a, first:], means[k, a], 1 / L[k, a, a]
                for i in range(len(total)):
                    y[a, i] = column[i] - mean
                for b in range(a):
                    slope = L[k, a, b]
                    for i in range(len(total)):
                        y[a, i] -= slope * y[b, i]
                for i in range(len(total)):
                    y[a, i] *= inverse
                    total[i] -= y[a, i] ** 2 / 2


@compiled
def _scatter(x: np.ndarray, r: np.ndarray, x_bar: np.ndarray) -> np.ndarray:
    d, n = x.shape
    S = np.zeros((len(r), d, d))
    centred, weighted = np.empty((d, BLOCK)), np.empty(BLOCK)
    for first in range(0, n, BLOCK):
        size = min(BLOCK, n - first)
        for k in range(len(r)):
            for a in range(d):
                column, mean, weight = x[a, first:], x_bar[k, a], r[k, first:]
                for i in range(size):
                    centred[a, i] = column[i] - mean
                    weighted[i] = weight[i] * centred[a, i]
                for b in range(a + 1):
                    S[k, a, b] += weighted[:size] @ centred[b, :size]
                    S[k, b, a] = S[k, a, b]
    return S
