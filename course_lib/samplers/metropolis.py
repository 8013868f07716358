"""Metropolis-Hastings: draws from any density that can be evaluated up to a constant."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numba
import numpy as np
import pandas as pd
from numba.extending import is_jitted
from numpy.typing import ArrayLike
from scipy.special import softmax

from course_lib.samplers import _metropolis_door as door
from course_lib.samplers import diagnostics
from course_lib.samplers._common import Seed, blocks, by_name, count, fits_in_memory, positive

LogDensity = Callable[[Any], Any]


@dataclass(frozen=True)
class Proposal:
    """`draw(x, rng)` proposes a point, and `log_density(to, given)` is log q(to | given)."""

    draw: Callable[[Any, np.random.Generator], Any]
    log_density: Callable[[Any, Any], float]


@dataclass(frozen=True, eq=False, repr=False)
class Chains:
    """What happened at each step. Arrays are (chain, draw); points add (dim,) for a vector."""

    draws: np.ndarray
    proposals: np.ndarray
    log_r: np.ndarray
    log_u: np.ndarray
    names: Any = None  # of the dimensions, when the start was a Series

    @property
    def accepted(self) -> np.ndarray:
        return self.log_u < self.log_r

    def summary(self) -> pd.DataFrame:
        """Each coordinate's mean, with its standard error, ESS and R-hat."""
        table = diagnostics.summary(self.draws)
        table.insert(7, "acceptance", self.accepted.mean())
        return table if self.names is None else table.set_axis(self.names)

    def __repr__(self) -> str:
        return f"Chains(draws of shape {self.draws.shape}, {self.accepted.mean():.1%} accepted)"

    def _repr_html_(self) -> str | None:
        return self.summary()._repr_html_()


def walk(
    log_p: LogDensity, z: Any, steps: Any, log_u: Any, q: Any, rng: Any, record: tuple
) -> None:
    """Take one step for each log_u. With no proposal q, it is the random walk z + steps[t]."""
    draws, proposals, log_ratios = record
    log_p_z = log_p(z)
    for t in range(len(log_u)):
        z_star = z + steps[t] if q is None else q.draw(z, rng)
        proposals[t] = z_star
        log_p_star = log_p(z_star)
        log_r = log_p_star - log_p_z
        if q is not None and log_r > -math.inf:  # the Hastings term: back over forth
            log_r += q.log_density(z, z_star) - q.log_density(z_star, z)
        if log_u[t] < log_r:  # true with probability min(1, r)
            z, log_p_z = z_star, log_p_star
        draws[t], log_ratios[t] = z, log_r  # after a rejection, z is recorded again


def kernel(target: ArrayLike, proposal: ArrayLike) -> np.ndarray:
    """The exact transition matrix of the sampler on a finite set of states.

    `target` holds p up to a constant, and proposal[i, j] is q(j | i).
    """
    q = np.asarray(proposal, dtype=float)
    if q.ndim != 2 or len(q) != q.shape[1] or (q < 0).any() or not np.allclose(q.sum(axis=1), 1):
        raise ValueError("The proposal must be a square matrix whose rows are probabilities.")
    p = positive("target", target, len(q))[:, None]
    flow = np.minimum(p * q, (p * q).T)  # of two opposite flows, the larger is trimmed to match
    T = flow / p
    return T + np.diag(np.maximum(1 - T.sum(axis=1), 0))  # rejected mass stays where it is


def efficiency(log_density: LogDensity, grid: ArrayLike, sigma: float) -> pd.Series:
    """A one-dimensional random walk's acceptance rate and autocorrelation time, with no sampling.

    The evenly spaced `grid` stands in for the line: it must cover p, in steps well below σ.
    """
    z, sigma = np.asarray(grid, dtype=float), float(positive("sigma", sigma))
    gaps = np.diff(z)
    if not (1 < len(z) <= 10_000 and 0 < gaps[0] <= sigma / 2 and np.allclose(gaps, gaps[0])):
        raise ValueError("The grid needs even steps of at most sigma / 2, and up to 10,000 points.")
    p = softmax([log_density(point) for point in z])
    z, p = z[p > 0], p[p > 0]
    q = np.exp(-0.5 * ((z - z[:, None]) / sigma) ** 2) * gaps[0] / (sigma * math.sqrt(2 * math.pi))
    off_grid = np.maximum(1 - q.sum(axis=1), 0)  # such proposals are rejected
    T = kernel(p, q + np.diag(off_grid))
    f = z - p @ z
    summed = np.linalg.solve(np.eye(len(z)) - T + p, f)  # f + Tf + T²f + ...
    tau = 2 * (p * f) @ summed / (p @ f**2) - 1
    return pd.Series({"acceptance": p @ (1 - T.diagonal() + q.diagonal()), "tau": tau})


def sample(
    log_density: LogDensity,
    start: Any = None,
    n: int = 10_000,
    sigma: ArrayLike = 1.0,
    chains: int | None = None,
    *,
    starts: Sequence[Any] | None = None,
    proposal: Proposal | None = None,
    burn_in: int = 1000,
    rng: Seed = None,
) -> Chains:
    """Keep `n` draws from each chain, after `burn_in` steps that are dropped.

    `log_density` takes one point, a number or a vector. Under `numba.njit`, it makes the whole
    random walk run compiled. `sigma` is the walk's standard deviation, or one per coordinate.
    There is one chain from `start`, or `chains` of them, or one from each of `starts`.
    """
    n, burn_in = count("n", n), count("burn_in", burn_in, least=0)
    points, names = door.starting_points(start, starts, chains)
    size, shape = (len(points), burn_in + n), points.shape[1:]
    sigma = positive("sigma", by_name("sigma", sigma, names), *shape)
    fits_in_memory("This run", math.prod(size) * (2 * points[0].size + 2), "Lower n or chains.")
    log_p = door.checked_density(log_density, points)
    q = proposal and Proposal(*door.checked_proposal(proposal))
    loop = _compiled_walk(len(shape)) if is_jitted(log_p) and q is None else walk

    draws, proposals = np.empty(size + shape), np.empty(size + shape)
    log_r, log_u = np.empty(size), np.empty(size)
    for c, seed in enumerate(np.random.default_rng(rng).integers(2**63, size=len(points))):
        # With a stream each, the chain depends neither on n nor on where the blocks end.
        for_steps, for_u, for_q = np.random.default_rng(seed).spawn(3)
        for b in blocks(size[1], "steps", first=16 if loop is walk else 512):
            z = draws[c, b.start - 1] if b.start else points[c]
            steps = sigma * for_steps.standard_normal(draws[c, b].shape)
            log_u[c, b] = -for_u.standard_exponential(len(steps))  # the log of a uniform
            with door.watching(proposals[c, b], log_r[c, b]):
                record = (draws[c, b], proposals[c, b], log_r[c, b])
                loop(log_p, z, steps, log_u[c, b], q, q and for_q, record)
    kept = np.s_[:, burn_in:]
    return Chains(draws[kept], proposals[kept], log_r[kept], log_u[kept], names)


@cache
def _compiled_walk(ndim: int) -> Callable[..., None]:
    """The same `walk`, compiled. Only with the density's type spelled out can Numba cache it."""
    real, none = numba.float64, numba.types.none
    point, points = (real[::1], real[:, ::1]) if ndim else (real, real[::1])
    density = numba.types.FunctionType(real(point))
    record = numba.types.Tuple((points, points, real[::1]))
    signature = (density, point, points, real[::1], none, none, record)
    return numba.njit(signature, cache=True, nogil=True)(walk)
