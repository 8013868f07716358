"""Rejection and importance sampling: draw from a proposal q, then correct towards the target p.

A log density takes an array of draws, of shape (draw,) or (draw, dim), and returns one number for
each. A draw's weight is w = p(x) / q(x). `n` is always the budget: the number of draws from q.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from numpy.random import Generator
from scipy.linalg import norm
from scipy.special import logsumexp

from course_lib.samplers._checks import (
    count,
    fits_in_memory,
    log_function,
    missing_logarithm,
    positive,
)
from course_lib.samplers._common import Result, Seed, Weighted

LogDensity = Callable[[np.ndarray], Any]
Function = Callable[[np.ndarray], Any]

ROUNDING = 1e-9  # an envelope may touch the target
FEWEST_DRAWS = 2  # SciPy drops an axis from a single draw
PROBES = 1024  # for each stretch
STRETCHES = (1, 2, 4, 16, 64)
NEGLIGIBLE = 1e-6  # a density, relative to the peak, that no run would notice
BULK = 0.1  # one that every run should reach
FEWEST_EFFECTIVE = 15
LARGEST_K = 0.7
LARGEST_BIAS = 1.1  # standard errors
MISSED = "The draws missed a part of the target."

# The algorithm


class Proposal(Protocol):
    """Anything with these two methods of a scipy.stats distribution."""

    def rvs(self, size: int, random_state: Any) -> np.ndarray: ...

    def logpdf(self, x: np.ndarray) -> np.ndarray: ...


def accept_reject(
    log_p: LogDensity, q: Proposal, m: float, n: int, rng: Generator
) -> tuple[np.ndarray, ...]:
    """n draws from q, each accepted with probability p(x) / (m q(x))."""
    x = q.rvs(size=n, random_state=rng)
    u = rng.random(n)
    log_ratio = log_p(x) - q.logpdf(x)
    accepted = np.log(u) < log_ratio - np.log(m)  # u < p(x) / (m q(x))
    return x, u, log_ratio, accepted


def weigh(log_p: LogDensity, q: Proposal, n: int, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """n draws from q, and for each the log of its weight w = p(x) / q(x)."""
    x = q.rvs(size=n, random_state=rng)
    log_w = log_p(x) - q.logpdf(x)
    return x, log_w


# Public calls


def rejection(
    log_density: LogDensity,
    proposal: Proposal,
    n: int,
    m: float = 4.5,
    *,
    check: bool = True,
    rng: Seed = None,
) -> Rejection:
    """Propose n times under the envelope m·q. Refuse one that dips below p, unless told not to."""
    log_p, n = _checked_density(log_density), _checked_budget(proposal, n)
    m, rng = float(positive("m", m)), np.random.default_rng(rng)
    probes = _probe(log_density, proposal, STRETCHES if check else ())
    matter = probes.dense(NEGLIGIBLE)
    _refuse_gaps(matter)
    _refuse_low_envelope(matter.x, matter.log_w, m)
    x, u, log_w, accepted = accept_reject(log_p, proposal, m, max(n, FEWEST_DRAWS), rng)
    if check:
        _refuse_low_envelope(x, log_w, m)
    return Rejection(x[:n], u[:n], accepted[:n], probes.after_rejection(m))


def importance(
    log_density: LogDensity,
    proposal: Proposal,
    n: int,
    *,
    normalized: bool = False,
    rng: Seed = None,
) -> Importance:
    """Draw n times from q and weight by p/q. Pass normalized=True only if both integrate to 1."""
    log_p, n = _checked_density(log_density), _checked_budget(proposal, n)
    x, log_w = weigh(log_p, proposal, max(n, FEWEST_DRAWS), np.random.default_rng(rng))
    probes = _probe(log_density, proposal, STRETCHES)
    if not normalized:
        _refuse_gaps(probes.dense(NEGLIGIBLE))
    return Importance(x[:n], log_w[:n], normalized, probes)


# Results


@dataclass(frozen=True, repr=False)
class Estimate:
    """An estimate and its standard error. An error that cannot be trusted is NaN, with a note."""

    value: float
    std_error: float
    note: str = ""

    def __repr__(self) -> str:
        if self.note:
            return f"{self.value:.4g}, with no error bar. {self.note}"
        if self.value == 0 or not 0 < self.std_error < math.inf:
            return f"{self.value:g} ± {self.std_error:.2g}"
        # The error gets two digits, and the value ends at the same decimal place.
        scale = max(abs(self.value), self.std_error)
        digits = 2 + math.floor(math.log10(scale)) - math.floor(math.log10(self.std_error))
        value, error = f"{self.value:#.{min(digits, 12)}g}", f"{self.std_error:#.2g}"
        return f"{value.rstrip('.')} ± {error.rstrip('.')}"


@dataclass(frozen=True, eq=False, repr=False)
class Rejection(Result):
    """Every proposal, its uniform number u, and whether it was accepted."""

    proposals: np.ndarray
    u: np.ndarray
    accepted: np.ndarray
    _probes: _Probes

    @cached_property
    def draws(self) -> np.ndarray:
        """The accepted proposals: independent draws from p."""
        return self.proposals[self.accepted]

    @property
    def acceptance(self) -> float:
        """The proportion of the proposals that was accepted."""
        return float(self.accepted.mean())

    def expectation(self, f: Function) -> Estimate:
        """E_p[f]: the mean of f over the accepted draws, with standard error sd / √kept."""
        if not len(self.draws):
            cure = "Raise n, lower m, or choose a proposal closer to the target."
            raise ValueError(f"None of the {len(self.u):,} proposals was accepted. {cure}")
        log_w = np.where(self.accepted, 0, -np.inf)  # it is a mean with the weights 1 and 0
        return Importance(self.proposals, log_w, False, self._probes).expectation(f)

    def headline(self) -> str:
        return f"Rejection sampling from {len(self.u):,} proposals."

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame([{"kept": len(self.draws), "acceptance": self.acceptance}])


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Weighted, Result):
    """Draws from q, with log p/q at each."""

    draws: np.ndarray
    log_weights: np.ndarray
    normalized: bool
    _probes: _Probes

    @cached_property
    def pareto_k(self) -> float:
        """Pareto k-hat of the weights. Above 0.7 is a warning, unless the largest level off."""
        return _pareto_k(self.weights)

    def expectation(self, f: Function) -> Estimate:
        """E_p[f]: Σ w f / Σ w, or Σ w f / n when p and q are normalised."""
        log_unit = _log_unit(self.log_weights, self.normalized)
        w, values = np.exp(self.log_weights - log_unit), np.zeros(len(self.draws))
        values[w > 0] = _values(f, self.draws[w > 0])
        total = len(w) if self.normalized else w.sum()
        mean = w @ values / total
        centre = 0 if self.normalized else mean  # dividing by Σ w cancels the noise of w × mean
        terms = w * (values - centre)
        error = norm(terms - terms.mean()) / total

        probes, usual = self._probes, np.abs(terms).sum() / w.sum()
        note = missing_logarithm(probes.log_p)
        if self.normalized:  # q has to cover p |f|, and not all of p
            with_f = probes.times(f, usual)
            _refuse_gaps(with_f.dense(NEGLIGIBLE))
            note = note or _doubt(np.abs(terms), varies=terms != 0) or _not_normalised(w, probes)
            note = note or with_f.missed_bulk(terms, log_unit)
            note = note or with_f.missed_tail(terms, log_unit)
        else:
            note = note or _doubt(w, varies=values != np.median(values[w > 0]))
            note = note or probes.missed_bulk(w, log_unit)
            note = note or probes.times(lambda x: f(x) - mean, usual).missed_tail(terms, log_unit)
        return Estimate(float(mean), math.nan if note else float(error), note)

    def headline(self) -> str:
        return f"Importance sampling from {len(self.draws):,} draws."

    def summary(self) -> pd.DataFrame:
        row = {"ess": self.ess, "largest_weight": self.weights.max(), "pareto_k": self.pareto_k}
        return pd.DataFrame([row])


# Checks


def _doubt(w: np.ndarray, varies: np.ndarray) -> str:
    """Why weights w give no error bar, or "". Only draws where f leaves its usual value count."""
    useful = w[varies & (w > 0)]
    if not len(useful):
        return "f is the same in every draw."
    size = round((useful.sum() / norm(useful)) ** 2)  # Kish's effective sample size
    if size < FEWEST_EFFECTIVE:
        return f"The error rests on too few draws ({size})."
    # Bounded weights can have a large k-hat too, and they do no harm.
    if not _levels_off(w) and (k := _pareto_k(w)) > LARGEST_K:
        return f"The weights have a heavy tail (k-hat = {k:.2f})."
    return ""


def _not_normalised(w: np.ndarray, probes: _Probes) -> str:
    """The mean weight estimates ∫p where q covers it, which is at most 1. So do the probes."""
    margin, mass = 5 * norm(w - w.mean()) / len(w), np.exp(probes.log_mass.clip(max=100))
    too_high = max(w.mean() - margin, mass.sum() - 5 * norm(mass)) > 1.01
    # A proposal for a rare event leaves out most of p on purpose, so its mean weight may be low.
    too_low = w.mean() + margin < 0.99 and _levels_off(w) and not probes.missed_bulk(w, 0)
    return "The target does not seem to be normalised." if too_high or too_low else ""


def _levels_off(w: np.ndarray) -> bool:
    """Whether ten weights are near the largest, which is rare unless the weights are bounded."""
    return bool(np.sum(w > w.max() / 2) >= 10)


def _pareto_k(w: np.ndarray) -> float:
    """ArviZ's estimate, or NaN when the largest weights are too few or too equal to fit a tail."""
    if np.isclose(w, w.max(), rtol=ROUNDING, atol=0).sum() >= 10:
        return math.nan
    with suppress(ValueError), np.errstate(all="ignore"):
        return float(array_stats.pareto_khat(w[None] / w.max(), r_eff=1, tail="right"))
    return math.nan


class _Probes(NamedTuple):
    """Draws from q, stretched away from their centre to look where draws seldom go."""

    x: np.ndarray
    log_w: np.ndarray  # log p/q
    log_p: np.ndarray
    log_mass: np.ndarray  # the part of ∫p that each probe stands for

    def dense(self, fraction: float) -> _Probes:
        """The probes that have at least this fraction of the highest p among them."""
        high = self.log_p > self.log_p.max(initial=-np.inf) + math.log(fraction)
        return _Probes(*(column[high] for column in self))

    def after_rejection(self, m: float) -> _Probes:
        """An accepted draw has weight 1, and a probe's mass is cut to what would be accepted."""
        log_mass = self.log_mass - np.fmax(self.log_w, math.log(m))
        return self._replace(log_w=np.zeros(len(self.x)), log_mass=log_mass)

    def missed_bulk(self, terms: np.ndarray, log_unit: float) -> str:
        """A note if, where the target is high, a probe weighs twice as much as any draw."""
        heavier = self.dense(BULK).log_w - log_unit > math.log(2 * np.abs(terms).max())
        return MISSED if heavier.any() else ""

    def missed_tail(self, terms: np.ndarray, log_unit: float) -> str:
        """A note if much of the mean lies where one draw would outweigh the standard error."""
        in_the_tail = self.log_w - log_unit > math.log(norm(terms))
        log_bias = logsumexp(self.log_mass[in_the_tail]) + math.log(len(terms)) - log_unit
        return MISSED if log_bias > math.log(LARGEST_BIAS * norm(terms)) else ""

    def times(self, g: Function, usual: float) -> _Probes:
        """The same probes for the target p |g|. Where g cannot be known, it has its usual size."""
        x, *logs = self.dense(1e-300)  # further out, g might overflow
        size = np.full(len(x), usual)
        with suppress(ValueError, LookupError, ArithmeticError):
            values = _one_each("f", g, x)
            # A g that uses all its points, as x.mean() does, means something else at the probes.
            if np.allclose(values[::2], _one_each("f", g, x[::2]), equal_nan=True):
                size = np.nan_to_num(np.abs(values), posinf=0)
        with np.errstate(all="ignore"):
            return _Probes(x, *(column + np.log(size) for column in logs))


def _probe(log_density: LogDensity, q: Proposal, stretches: tuple) -> _Probes:
    """The seed is fixed, because a verdict on a proposal should not depend on luck."""
    draws = q.rvs(size=PROBES, random_state=np.random.default_rng(0))
    centre, dim = np.median(draws, axis=0), draws[0].size
    found = [(draws[:0], np.empty(0), np.empty(0), np.empty(0))]
    for stretch in stretches:
        x = centre + stretch * (draws - centre)
        # So far outside its support, a density may fail or give NaN.
        with suppress(ValueError, ArithmeticError), np.errstate(all="ignore"):
            log_p = _one_each("log_density", log_density, x)
            log_p = np.where(np.isfinite(log_p), log_p, -np.inf)
            stretched = [q.logpdf(centre + (x - centre) / s) - dim * np.log(s) for s in stretches]
            log_crowding = np.log(PROBES) + np.logaddexp.reduce(stretched)  # probes per volume
            found.append((x, log_p - q.logpdf(x), log_p, log_p - log_crowding))
    return _Probes(*map(np.concatenate, zip(*found, strict=True)))


def _refuse_gaps(probes: _Probes) -> None:
    if len(gaps := probes.x[probes.log_w == np.inf]):
        raise ValueError(
            f"The proposal never draws x = {_point(gaps[0])}, where the target is not 0. Choose a "
            "proposal that covers the target, or return -inf from log_density outside its support."
        )


def _refuse_low_envelope(x: np.ndarray, log_w: np.ndarray, m: float) -> None:
    if len(x) and (worst := log_w.max()) > math.log(m) + ROUNDING:
        ratio = f"{math.exp(worst):.6g}" if worst < 700 else f"exp({worst:,.0f})"
        raise ValueError(
            f"The envelope is below the target: p > mq at x = {_point(x[log_w.argmax()])}, "
            f"where p/q = {ratio} but m = {m:g}. Raise m, or choose a q that is higher there."
        )


def _log_unit(log_w: np.ndarray, normalized: bool) -> float:
    """The log of a unit for the weights. If their scale cancels, the largest is the safest."""
    if (largest := log_w.max()) == -np.inf:
        raise ValueError(f"log_density is -inf at all {len(log_w):,} draws. Make q cover p.")
    if normalized and abs(largest) > 700:  # beyond the range of a float
        raise ValueError(
            f"The largest weight p/q is exp({largest:,.0f}). Either log_density is not "
            "normalised (then leave out normalized=True), or the proposal misses the target."
        )
    return 0 if normalized else largest


def _checked_budget(q: Proposal, n: int) -> int:
    if not (hasattr(q, "rvs") and hasattr(q, "logpdf")):
        raise ValueError("The proposal needs .rvs and .logpdf, as scipy.stats.norm(0, 3) has.")
    x = np.asarray(q.rvs(size=2, random_state=np.random.default_rng(0)))
    if np.shape(log_q := q.logpdf(x)) != (2,) or not np.isfinite(log_q).all():
        raise ValueError("The proposal's logpdf must give one finite number for each of its draws.")
    n, dim = count("n", n), x[0].size
    fits_in_memory(f"Drawing {n:,} proposals", n * (2 * dim + 6), "Lower n.")
    return n


def _checked_density(log_density: LogDensity) -> LogDensity:
    """The same log density, refusing NaN and +inf."""
    log_function(log_density)

    def log_p(x: np.ndarray) -> np.ndarray:
        values = _one_each("log_density", log_density, x)
        if (bad := ~(values < np.inf)).any():
            raise ValueError(
                f"log_density is {values[bad][0]} at x = {_point(x[bad][0])}. Outside the "
                "support, return -inf: for example, np.where(x > 0, ..., -np.inf)."
            )
        return values

    return log_p


def _values(f: Function, x: np.ndarray) -> np.ndarray:
    values = _one_each("f", f, x)
    if (bad := ~np.isfinite(values)).any():
        raise ValueError(f"f is {values[bad][0]} at x = {_point(x[bad][0])}, where p is not 0.")
    return values


def _one_each(name: str, function: Function, x: np.ndarray) -> np.ndarray:
    """function(x) as floats, one per draw. The function cannot change x."""
    wanted = f"{name} must take an array of draws, of shape {x.shape}, and return a number for each"
    signature = ', signature="(d)->()"' if x.ndim > 1 else ""
    cure = f"If it takes one draw, pass np.vectorize({name}{signature})."
    try:
        with np.errstate(all="ignore"):  # log(0) is a fine answer, and callers look for NaN
            values = np.asarray(function(x.copy()), dtype=float)
    except (TypeError, ValueError, IndexError) as error:
        raise ValueError(f"{wanted}, but it failed: {error}. {cure}") from error
    if values.shape[:1] not in [(len(x),), ()] or values.size != len(x):
        raise ValueError(f"{wanted}, but it returned shape {values.shape}. {cure}")
    return values.reshape(len(x))


def _point(x: np.ndarray) -> str:
    return np.array2string(np.asarray(x), threshold=8, formatter={"all": lambda v: f"{v:.6g}"})
