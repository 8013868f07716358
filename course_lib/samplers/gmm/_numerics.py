"""Densities, sums over points and standard draws, for all the components at once.

SciPy has each of these for one component, but its checks cost more than a whole sweep.
"""

import math
from functools import cache

import numpy as np
from numba import njit
from numpy.random import Generator

BLOCK = 512  # points worked on at a time, so that they stay in the processor's cache
REORDER = {"reassoc", "contract"}  # lets the compiler add several points at once


def log_normal(x: np.ndarray, means: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """log N(x_i; μ_k, Σ_k), of shape (n, k), or (n, sweep, k) for a stack of mixtures."""
    columns, (n, d) = np.ascontiguousarray(x.T, dtype=float), x.shape
    flat, roots = means.reshape(-1, d), cholesky(covariances).reshape(-1, d, d)
    out = np.empty((len(flat), n))
    for part in _parts(len(flat), n * d * d):
        _log_normal(columns, flat[part], roots[part], out[part])
    return out.T.reshape(n, *means.shape[:-1])


def statistics(x: np.ndarray, r: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """n_k = Σ_i r_ik,  x̄_k = Σ_i r_ik x_i / n_k  and  S_k = Σ_i r_ik (x_i - x̄_k)(x_i - x̄_k)ᵀ."""
    columns, shares = np.ascontiguousarray(x.T, dtype=float), np.ascontiguousarray(r.T, dtype=float)
    d, n = len(columns), shares.sum(axis=1)
    x_bar = shares @ columns.T / np.maximum(n, 1e-300)[:, None]
    S = np.zeros((len(n), d, d))
    for part in _parts(len(n), len(x) * d * d):
        _scatter(columns, shares[part], x_bar[part], S[part])
    return n, x_bar, S


def one_hot(z: np.ndarray, k: int) -> np.ndarray:
    """An (n, k) table with a 1 where z_i = k, and 0 elsewhere."""
    return (np.arange(k)[:, None] == z).astype(float).T


def draw_categories(r: np.ndarray, rng: Generator) -> np.ndarray:
    """Draw z_i = k with probability r[i, k]."""
    return _invert_cdf(np.ascontiguousarray(r.T), rng.random(len(r)))


def draw_normal(means: np.ndarray, covariances: np.ndarray, rng: Generator) -> np.ndarray:
    """One draw from N(μ_k, Σ_k) for each k."""
    return means + (cholesky(covariances) @ rng.standard_normal((*means.shape, 1)))[..., 0]


def draw_inverse_wishart(nu: np.ndarray, psi: np.ndarray, rng: Generator) -> np.ndarray:
    """One draw from InvWishart(ν_k, Ψ_k) for each k, by Bartlett's decomposition.

    If A is lower triangular with A_jj² ~ χ²(ν - j) and N(0, 1) below, then AAᵀ ~ Wishart(ν, I).
    """
    k, d = psi.shape[:2]
    A = rng.standard_normal(psi.shape) * _below_diagonal(d)
    chi_squared = rng.chisquare(nu[:, None] - np.arange(d))
    A.reshape(k, -1)[:, :: d + 1] = np.sqrt(chi_squared) + 1e-30  # a vague prior can draw 0
    root = np.linalg.solve(A, cholesky(psi).mT)
    return root.mT @ root


def cholesky(covariances: np.ndarray) -> np.ndarray:
    """The lower triangular L with LLᵀ = Σ."""
    try:
        return np.linalg.cholesky(covariances)
    except np.linalg.LinAlgError:  # a far outlier can leave Σ singular to rounding
        return np.linalg.cholesky(covariances * (1 + 1e-12 * np.eye(covariances.shape[-1])))


@cache
def _below_diagonal(d: int) -> np.ndarray:
    return np.tri(d, k=-1)


def _parts(k: int, work_each: int) -> list[slice]:
    """Groups of components small enough for a compiled loop to return, and heed Ctrl-C, soon."""
    size = 1 + 10**9 // work_each
    return [slice(first, first + size) for first in range(0, k, size)]


@njit(cache=True, nogil=True, fastmath=REORDER)
def _log_normal(x: np.ndarray, means: np.ndarray, L: np.ndarray, out: np.ndarray) -> None:
    """Solve L y = x - μ by substitution; then log N = -|y|²/2 - log det L - (d/2) log 2π."""
    d, n = x.shape
    y = np.empty((d, BLOCK))
    for k in range(len(means)):
        constant = -d / 2 * math.log(2 * math.pi)
        for a in range(d):
            constant -= math.log(L[k, a, a])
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


@njit(cache=True, nogil=True, fastmath=REORDER)
def _scatter(x: np.ndarray, r: np.ndarray, x_bar: np.ndarray, S: np.ndarray) -> None:
    d, n = x.shape
    centred = np.empty((d, BLOCK))
    for first in range(0, n, BLOCK):
        for k in range(len(r)):
            share = r[k, first : first + BLOCK]
            for a in range(d):
                column, mean = x[a, first:], x_bar[k, a]
                for i in range(len(share)):
                    centred[a, i] = column[i] - mean
                for b in range(a + 1):
                    total = 0.0
                    for i in range(len(share)):
                        total += share[i] * centred[a, i] * centred[b, i]
                    S[k, a, b] = S[k, b, a] = S[k, a, b] + total


@njit(cache=True, nogil=True)
def _invert_cdf(r: np.ndarray, u: np.ndarray) -> np.ndarray:
    z = np.zeros(len(u), np.int64)
    for k in range(len(r) - 1):
        for i in range(len(u)):
            u[i] -= r[k, i]
            z[i] += u[i] >= 0
    return z
