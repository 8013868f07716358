"""A student's target and proposal, called with checks, and a search of the proposal's far tails."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import logsumexp

from course_lib.samplers._common import log_function

LogDensity = Callable[[np.ndarray], Any]

STRETCHES = (1, 2, 4, 16, 64)
NEGLIGIBLE = 1e-9  # a share of the target's mass that no run within the limits would notice


class Proposal(Protocol):
    """Anything with the two methods of a scipy.stats distribution."""

    def rvs(self, size: int, random_state: Any) -> np.ndarray: ...

    def logpdf(self, x: np.ndarray) -> np.ndarray: ...


class Probes(NamedTuple):
    """Points, log p/q at each, and the log of the target's mass that each one stands for."""

    x: np.ndarray
    log_ratio: np.ndarray
    log_mass: np.ndarray

    def beyond(self, log_ratio: float, log_total: float) -> "Probes":
        """The probes where p/q is above a level, but for those negligible beside a total mass."""
        chosen = (self.log_ratio > log_ratio) & (self.log_mass > log_total + math.log(NEGLIGIBLE))
        return Probes(self.x[chosen], self.log_ratio[chosen], self.log_mass[chosen])


def dimension(proposal: Proposal) -> int:
    """Check the proposal, and return how many numbers make one of its draws."""
    if not (hasattr(proposal, "rvs") and hasattr(proposal, "logpdf")):
        raise ValueError("The proposal needs .rvs and .logpdf, as scipy.stats.norm(0, 3) has.")
    x = np.asarray(proposal.rvs(size=2, random_state=np.random.default_rng(0)))
    if not np.isfinite(one_each("The proposal's logpdf", proposal.logpdf, x)).all():
        raise ValueError("The proposal's logpdf is not finite at its own draws.")
    return x[0].size


def one_each(name: str, function: Callable[[np.ndarray], Any], x: np.ndarray) -> np.ndarray:
    """function(x) as floats, one per draw. The function cannot change x."""
    cure = f"{name} must take an array of draws, of shape {x.shape}, and return a number for each"
    try:
        with np.errstate(all="ignore"):  # log(0) is a fine answer, and callers look for NaN
            values = np.asarray(function(x.copy()), dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{cure}, but it failed: {error}. Write it with NumPy (np.exp for math.exp, np.where "
            "for if), or wrap it in np.vectorize."
        ) from error
    if values.shape[:1] not in [(len(x),), ()] or values.size != len(x):
        raise ValueError(f"{cure}, but it returned shape {values.shape}.")
    return values.reshape(len(x))


def checked(log_density: LogDensity) -> LogDensity:
    """The same log density, refusing NaN and +inf."""
    log_function(log_density)

    def log_p(x: np.ndarray) -> np.ndarray:
        values = one_each("log_density", log_density, x)
        for i in np.flatnonzero(~(values < np.inf))[:1]:
            raise ValueError(
                f"log_density is {values[i]} at x = {point(x[i])}. Outside the support, return "
                "-inf: for example, np.where(x > 0, ..., -np.inf)."
            )
        return values

    return log_p


def probe(log_density: LogDensity, proposal: Proposal, size: int) -> Probes:
    """Look where draws seldom go, by stretching `size` of them away from their centre.

    The stretched points are an importance sample from a mixture of ever wider copies of q, so
    they also estimate how much of p lies out there. Their seed is fixed: a verdict on a proposal
    should not depend on luck.
    """
    draws = np.asarray(proposal.rvs(size=size, random_state=np.random.default_rng(0)), dtype=float)
    centre, d = np.median(draws, axis=0), draws[0].size
    found = [Probes(draws[:0], np.empty(0), np.empty(0))]
    for stretch in STRETCHES:
        x = centre + stretch * (draws - centre)
        with suppress(ValueError):  # a density may refuse points so far outside its support
            log_p = one_each("log_density", log_density, x)
            log_q = [
                one_each("logpdf", proposal.logpdf, centre + (x - centre) / s) - d * math.log(s)
                for s in STRETCHES
            ]
            log_wide = logsumexp(log_q, axis=0) + math.log(size)
            ok = np.isfinite(log_p) & np.isfinite(log_wide)
            found.append(Probes(x[ok], log_p[ok] - log_q[0][ok], log_p[ok] - log_wide[ok]))
    return Probes(*map(np.concatenate, zip(*found, strict=True)))


def point(x: np.ndarray) -> str:
    """One draw, for a message."""
    return np.array2string(np.asarray(x), threshold=8, formatter={"all": lambda v: f"{v:.6g}"})
