"""Metropolis-Hastings: draws from any density p that can be evaluated up to a constant.

From the state z, the proposal q suggests z*. The chain moves there with probability min(1, r),
where r = p(z*) q(z | z*) / (p(z) q(z* | z)), and otherwise stays at z. A point is a number or a
vector. Results have shape (chain, draw), and points add (dim,) when they are vectors.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
import pandas as pd
from numba.extending import is_jitted, overload_method
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import softmax

from course_lib.samplers import diagnostics
from course_lib.samplers._checks import (
    count,
    fits_in_memory,
    log_function,
    missing_logarithm,
    positions,
    positive,
    probabilities,
    unlabelled,
)
from course_lib.samplers._common import Result, Seed, blocks, compiled, tidy, withhold

Point = float | np.ndarray
LogDensity = Callable[[Any], float]

CURE = "Outside the support, a log density should return -inf."

# The algorithm


@dataclass(frozen=True)
class Proposal:
    """`draw(z, rng)` proposes a point, and `log_density(to, given)` is log q(to | given)."""

    draw: Callable[[Any, Generator], Point]
    log_density: Callable[[Any, Any], float]


class RandomWalk(NamedTuple):
    """The proposal z* = z + σ ε, where ε is standard normal."""

    sigma: Point
    dim: int | None  # None when a point is one number

    def draw(self, z: Point, rng: Generator) -> Point:
        return z + self.sigma * rng.standard_normal(self.dim)

    def log_density(self, to: Point, given: Point) -> float:
        return 0.0  # q is the same in both directions, so it cancels from r


def walk(
    log_p: LogDensity, q: Proposal | RandomWalk, z: Point, log_u: np.ndarray, rng: Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From z, take a step for each uniform number u. Return the draws, proposals and log r."""
    draws, proposals = np.empty((2, len(log_u), *np.shape(z)))
    log_ratios = np.empty(len(log_u))
    log_p_z = log_p(z)
    for t in range(len(log_u)):
        z_star = q.draw(z, rng)
        log_p_star = log_p(z_star)
        log_r = log_p_star - log_p_z  # r = p(z*) q(z | z*) / (p(z) q(z* | z))
        if log_r > -math.inf:  # where p is 0, q need not be defined
            log_r += q.log_density(z, z_star) - q.log_density(z_star, z)
        if log_u[t] < log_r:  # true with probability min(1, r)
            z, log_p_z = z_star, log_p_star
        draws[t] = z  # after a rejection, the old z is recorded again
        proposals[t], log_ratios[t] = z_star, log_r
    return draws, proposals, log_ratios


# Numba can call the methods of a RandomWalk only once it has been told about them.
@overload_method(numba.types.BaseNamedTuple, "draw", strict=False)  # type: ignore[call-arg]
def _draw(self: Any, z: Any, rng: Any) -> Callable | None:
    return RandomWalk.draw if self.instance_class is RandomWalk else None


@overload_method(numba.types.BaseNamedTuple, "log_density", strict=False)  # type: ignore[call-arg]
def _log_density(self: Any, to: Any, given: Any) -> Callable | None:
    return RandomWalk.log_density if self.instance_class is RandomWalk else None


@cache
def _compiled_walk(q: Any) -> Callable:
    """The same `walk`, compiled. Numba can cache it only if the density's type is spelled out."""
    point = q[0]  # σ has the type of a point
    log_p = numba.types.FunctionType(numba.float64(point))
    loop = compiled(walk)
    loop.compile((log_p, q, point, numba.float64[::1], numba.types.npy_rng))
    loop.disable_compile()
    return loop


# Public calls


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
    points, names = _starting_points(start, starts, chains)
    dim = None if names is None else len(names)
    sigmas = positive("sigma", sigma, names)
    random_walk = RandomWalk(sigmas if dim else float(sigmas), dim)
    q = random_walk if proposal is None else _checked_proposal(proposal)
    size = (len(points), burn_in + n)
    fits_in_memory("This run", math.prod(size) * (2 * points[0].size + 2), "Lower n or chains.")
    log_p = _checked_density(log_density, points)
    loop = _compiled_walk(numba.typeof(q)) if is_jitted(log_p) and proposal is None else walk

    draws, proposals = np.empty((2, *size, *points.shape[1:]))
    log_r, log_u = np.empty((2, *size))
    for c, seed in enumerate(np.random.default_rng(rng).integers(2**63, size=len(points))):
        # With a stream for each purpose, a longer run extends the same chain.
        for_q, for_u = np.random.default_rng(seed).spawn(2)
        log_u[c] = -for_u.standard_exponential(burn_in + n)  # the log of a uniform number
        z = points[c]
        for b in blocks(burn_in + n, "steps", size=2_048 if loop is walk else 16_384):
            with np.errstate(all="ignore"):  # log(0) is a fine answer, and NaN is refused below
                draws[c, b], proposals[c, b], log_r[c, b] = loop(log_p, q, z, log_u[c, b], for_q)
            _refuse_undefined(proposals[c, b], log_r[c, b])
            z = draws[c, b.stop - 1]
    visited = [points[0], *draws[0, :20], *draws[0, 20:3000:10]]  # it may leave p's support early
    with np.errstate(all="ignore"):
        note = missing_logarithm([log_p(z) for z in visited], long_tails=True)
    kept = np.s_[:, burn_in:]
    return Chains(draws[kept], proposals[kept], log_r[kept], log_u[kept], burn_in, names, note)


def kernel(target: ArrayLike, proposal: ArrayLike) -> np.ndarray:
    """The exact transition matrix on a finite set of states, in the order of the proposal's rows.

    `target` holds p up to a constant, and proposal[i, j] is q(j | i).
    """
    p, q = _checked_states(target, proposal)
    proposed = p[:, None] * q  # the flow from i to j, if every proposal were accepted
    flow = np.minimum(proposed, proposed.T)  # of two opposite flows, the larger is cut to match
    T = flow / p[:, None]
    rejected = np.maximum(1 - T.sum(axis=1), 0)
    return T + np.diag(rejected)


def efficiency(log_density: LogDensity, grid: ArrayLike, sigma: float) -> pd.Series:
    """A one-dimensional random walk's acceptance rate and autocorrelation time, with no sampling.

    The evenly spaced `grid` stands in for the line: it must cover p, in steps well below σ.
    """
    log_function(log_density)
    z, sigma = np.asarray(grid, dtype=float), float(positive("sigma", sigma))
    gaps = np.diff(z)
    if not (len(z) > 1 and 0 < gaps[0] <= sigma / 2 and np.allclose(gaps, gaps[0])):
        raise ValueError("The grid needs even, increasing steps of at most sigma / 2.")
    fits_in_memory("The grid's kernel", 5 * len(z) ** 2, "Use fewer grid points.")
    p = softmax([log_density(point) for point in z])
    z, p = z[p > 0], p[p > 0]
    q = np.exp(-0.5 * ((z - z[:, None]) / sigma) ** 2) * gaps[0] / (sigma * math.sqrt(2 * math.pi))
    off_grid = np.maximum(1 - q.sum(axis=1), 0)  # such proposals are rejected
    T = kernel(p, q + np.diag(off_grid))
    f = z - p @ z
    summed = np.linalg.solve(np.eye(len(z)) - T + p, f)  # f + Tf + T²f + ...
    tau = 2 * (p * f) @ summed / (p @ f**2) - 1
    return pd.Series({"acceptance": p @ (1 - T.diagonal() + q.diagonal()), "tau": tau})


# Results


@dataclass(frozen=True, eq=False, repr=False)
class Chains(Result):
    """What happened at each step that was kept."""

    draws: np.ndarray
    proposals: np.ndarray
    log_r: np.ndarray
    log_u: np.ndarray
    burn_in: int
    names: pd.Index | None  # of the coordinates, when a point is a vector
    note: str  # a doubt about the log density itself, or ""

    @property
    def accepted(self) -> np.ndarray:
        return self.log_u < self.log_r

    def headline(self) -> str:
        chains, n = self.log_r.shape
        run = "1 chain" if chains == 1 else f"{chains:,} chains"
        return f"Metropolis-Hastings: {run} of {n:,} draws, after {self.burn_in:,} of burn-in."

    def summary(self) -> pd.DataFrame:
        """A row per coordinate: `diagnostics.summary`, and the acceptance rate."""
        table = diagnostics.summary(self.draws)
        table.insert(table.columns.get_loc("rhat") + 1, "acceptance", self.accepted.mean())
        table = withhold(table, [self.note] * len(table))
        return table if self.names is None else table.set_axis(self.names)

    def table(self) -> pd.DataFrame:
        """A row per draw, with the columns chain, draw, and one for each coordinate."""
        if self.names is None:
            return tidy(self.draws[:, :, None], ["z"])
        names = [f"z[{i}]" for i in self.names] if unlabelled(self.names) else self.names
        return tidy(self.draws, names)


# Checks


def _starting_points(start: Any, starts: Any, chains: int | None) -> tuple[np.ndarray, Any]:
    """A row of floats per chain, and for vectors the labels of the coordinates."""
    if (start is None) == (starts is None):
        raise ValueError("Give either start, one point, or starts, a point for each chain.")
    if starts is None:
        starts = [start] * count("chains", 1 if chains is None else chains)
    if isinstance(starts, list | tuple):
        starts = [pd.Series(start) if isinstance(start, dict) else start for start in starts]
    points = np.array(starts, dtype=float, order="C")
    if points.ndim not in (1, 2) or points.size == 0 or not np.isfinite(points).all():
        raise ValueError("Each chain's start must be one finite number or one flat vector of them.")
    if chains not in (None, 1, len(points)):
        raise ValueError(f"chains is {chains}, but starts holds {len(points)} points.")
    if points.ndim == 1:
        return points, None
    if isinstance(starts, pd.DataFrame):
        return points, starts.columns
    labels = [pd.Series(start).index for start in starts]
    for point, given in zip(points, labels, strict=True):
        point[:] = point[positions("A start", given, labels[0])]
    return points, labels[0]


def _checked_density(log_density: Any, points: np.ndarray) -> LogDensity:
    """Try the density at every start, and return it in a form that `walk` can trust."""
    log_function(log_density)
    copies = points.copy()
    for point, copy in zip(points, copies, strict=True):
        try:
            with np.errstate(all="ignore"):
                value = np.asarray(log_density(copy))
        except (ArithmeticError, IndexError, ValueError) as error:
            raise ValueError(
                f"log_density raised {error!r} at the start, {point}. It is given a number or a "
                "plain array, shaped like the start. Index an array by position, as in z[0]."
            ) from error
        if value.size != 1 or value.dtype.kind not in "iuf":
            raise ValueError(
                f"log_density must return one number, but at {point} it returned "
                f"{value.tolist()!r}. For a vector, add up the terms."
            )
        if not np.isfinite(value):
            raise ValueError(
                f"log_density is {value.item()} at the start, {point}. "
                "Start where the density is positive."
            )
    signatures = getattr(log_density, "nopython_signatures", ())
    if numba.float64(numba.typeof(points[0])) in signatures and np.array_equal(points, copies):
        return log_density
    scalar = points.ndim == 1 and value.ndim == 0

    def log_p(z: Any) -> float:
        try:  # the copy protects the chain from a density that works in place
            return log_density(z) if scalar else np.asarray(log_density(z.copy())).item()
        except (ArithmeticError, ValueError) as error:
            raise ValueError(f"The log density raised {error!r} at x = {z}. {CURE}") from error

    return log_p


def _checked_proposal(proposal: Proposal) -> Proposal:
    """The same proposal, given copies so that it cannot spoil the state."""
    if not (hasattr(proposal, "draw") and hasattr(proposal, "log_density")):
        raise ValueError("proposal must be a Proposal(draw(x, rng), log_density(to, given)).")

    def draw(z: Any, rng: Generator) -> Point:
        proposed = proposal.draw(z.copy(), rng)
        z_star = np.array(proposed, dtype=float)
        if z_star.shape != z.shape or not np.isfinite(z_star).all():
            raise ValueError(f"From {z}, the proposal drew {proposed!r}: not a point like it.")
        return z_star[()]

    def log_density(to: Any, given: Any) -> float:
        terms = proposal.log_density(to.copy(), given.copy())
        return np.add.reduce(terms, axis=None)  # the terms of independent coordinates add

    return Proposal(draw, log_density)


def _checked_states(target: Any, proposal: Any) -> tuple[np.ndarray, np.ndarray]:
    """p and q as arrays. Labels, where the proposal has them, are put in the order of its rows."""
    q = np.asarray(proposal, dtype=float)
    if q.ndim != 2 or len(q) != q.shape[1]:
        raise ValueError(f"The proposal must be a square matrix, not of shape {q.shape}.")
    cure = "proposal[i, j] is the probability of proposing j from i."
    q = probabilities(q, lambda i: f"Row {i} of the proposal", cure, rounding=1e-5)
    rows, columns = pd.DataFrame(proposal).axes
    return positive("target", target, rows), q[:, positions("The proposal", columns, rows)]


def _refuse_undefined(proposals: np.ndarray, log_r: np.ndarray) -> None:
    defined = log_r < np.inf  # false for NaN too
    if not defined.all():
        t = defined.argmin()
        raise ValueError(f"The log density gave {log_r[t]} at x = {proposals[t]}. {CURE}")
