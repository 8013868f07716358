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

from course_lib.samplers._checks import count, fits_in_memory, log_function, positive
from course_lib.samplers._common import Result, Seed, Weighted

LogDensity = Callable[[np.ndarray], Any]
Function = Callable[[np.ndarray], Any]

ROUNDING = 1e-9  # an envelope may touch the target
FEWEST_DRAWS = 2  # SciPy drops an axis from a single draw
PROBES = 1024  # for each stretch
STRETCHES = (1, 2, 4, 16, 64)
NEGLIGIBLE = 1e-6  # a density, relative to the peak, that no run would notice
FEWEST_EFFECTIVE = 15
LARGEST_K = 0.7
LARGEST_BIAS = 1.5  # standard errors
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
    n = _checked_budget(proposal, n)
    m = float(positive("m", m))
    log_p, rng = _checked_density(log_density), np.random.default_rng(rng)
    if check:
        probes = _probe(log_density, proposal)
        _refuse_gaps(probes)
        matter = probes.dense(NEGLIGIBLE)
        _refuse_low_envelope(probes.x[matter], probes.log_w[matter], m)
    x, u, log_w, accepted = accept_reject(log_p, proposal, m, max(n, FEWEST_DRAWS), rng)
    if check:
        _refuse_low_envelope(x, log_w, m)
    return Rejection(x[:n], u[:n], accepted[:n])


def importance(
    log_density: LogDensity,
    proposal: Proposal,
    n: int,
    *,
    normalized: bool = False,
    rng: Seed = None,
) -> Importance:
    """Draw n times from q and weight by p/q. Pass normalized=True only if both integrate to 1."""
    n = _checked_budget(proposal, n)
    log_p, rng = _checked_density(log_density), np.random.default_rng(rng)
    x, log_w = weigh(log_p, proposal, max(n, FEWEST_DRAWS), rng)
    probes = _probe(log_density, proposal)
    if not normalized:
        _refuse_gaps(probes)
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
        value, error = f"{self.value:#.{digits}g}", f"{self.std_error:#.2g}"
        return f"{value.rstrip('.')} ± {error.rstrip('.')}"


@dataclass(frozen=True, eq=False, repr=False)
class Rejection(Result):
    """Every proposal, its uniform number u, and whether it was accepted."""

    proposals: np.ndarray
    u: np.ndarray
    accepted: np.ndarray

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
        values = _values(f, self.draws)
        note = _doubt(np.ones(len(values)), varies=values != np.median(values))
        return _estimate(*_mean_and_error(values), note)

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
        inside = self.log_weights > -np.inf
        if not inside.any():
            raise ValueError(f"log_density is -inf at all {len(inside):,} draws. Make q cover p.")
        values = np.zeros(len(inside))
        values[inside] = _values(f, self.draws[inside])
        return self._plain(f, values) if self.normalized else self._self_normalised(f, values)

    def _self_normalised(self, f: Function, values: np.ndarray) -> Estimate:
        """Σ W f with variance Σ W² (f - mean)², where the weights W sum to 1."""
        W = self.weights
        mean = W @ values
        terms = W * (values - mean)
        note = _doubt(W, varies=values != np.median(values[W > 0]))
        note = note or self._probes.missed(self.log_weights.max())
        if not note and self._bias(lambda x: f(x) - mean, terms) > LARGEST_BIAS * norm(terms):
            note = MISSED
        return _estimate(mean, norm(terms), note)

    def _bias(self, g: Function, terms: np.ndarray) -> float:
        """What terms W |g| above all those drawn would add. 0 if g fails at the probes."""
        with suppress(ValueError, LookupError, ArithmeticError), np.errstate(all="ignore"):
            probes, log_total = self._probes.times(g), logsumexp(self.log_weights)
            larger = probes.log_w_wide[probes.log_w - log_total > math.log(np.abs(terms).max())]
            return len(terms) * np.exp(logsumexp(larger) - log_total) / (PROBES * len(STRETCHES))
        return 0.0

    def _plain(self, f: Function, values: np.ndarray) -> Estimate:
        """The mean of the terms w f. Here q has to cover p |f|, and not all of p."""
        probes = self._probes.times(f)
        _refuse_gaps(probes)
        if abs(largest := self.log_weights.max()) > 700:  # beyond the range of a float
            raise ValueError(
                f"The largest weight p/q is exp({largest:,.0f}). Either log_density is not "
                "normalised (then leave out normalized=True), or the proposal misses the target."
            )
        terms = np.exp(self.log_weights) * values
        note = (
            _doubt(np.abs(terms), varies=terms != 0)
            or _not_normalised(self.log_weights, self._probes)
            or probes.missed(math.log(np.abs(terms).max()))
        )
        return _estimate(*_mean_and_error(terms), note)

    def headline(self) -> str:
        return f"Importance sampling from {len(self.draws):,} draws."

    def summary(self) -> pd.DataFrame:
        row = {"ess": self.ess, "largest_weight": self.weights.max(), "pareto_k": self.pareto_k}
        return pd.DataFrame([row])


def _mean_and_error(terms: np.ndarray) -> tuple[float, float]:
    """The mean, and sd / √n. SciPy's norm does not underflow where the squares would."""
    mean = terms.mean()
    return mean, norm(terms - mean) / len(terms)


def _estimate(value: float, error: float, note: str) -> Estimate:
    return Estimate(float(value), math.nan if note else float(error), note)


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


def _not_normalised(log_w: np.ndarray, probes: _Probes) -> str:
    """A mean weight estimates the mass of p that the proposal covers, which is at most 1."""
    w = np.exp(log_w)
    mean, error = _mean_and_error(w)
    wide_mean, wide_error = _mean_and_error(np.exp(probes.log_w_wide.clip(max=100)))
    too_high = max(mean - 5 * error, wide_mean - 5 * wide_error) > 1.01
    # A proposal for a rare event leaves out most of p on purpose, so its mean weight may be low.
    covers_p = _levels_off(w) and not probes.missed(log_w.max())
    too_low = covers_p and mean + 5 * error < 0.99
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
    log_p: np.ndarray
    log_w: np.ndarray  # log p/q
    log_w_wide: np.ndarray  # the same, with the stretched q that x came from

    def dense(self, fraction: float) -> np.ndarray:
        """Which probes have at least this fraction of the highest p among them."""
        return self.log_p > self.log_p.max(initial=-np.inf) + math.log(fraction)

    def missed(self, heaviest_draw: float) -> str:
        """A note if, where p is high, a probe weighs twice as much as any draw."""
        heavier = self.dense(0.03) & (self.log_w > heaviest_draw + math.log(2))
        return MISSED if heavier.any() else ""

    def times(self, f: Function) -> _Probes:
        """The same probes for the target p |f|."""
        near = self.dense(1e-300)  # further out, f might overflow
        x, log_p, log_w, log_w_wide = (column[near] for column in self)
        with np.errstate(all="ignore"):
            log_f = np.log(np.abs(np.nan_to_num(_one_each("f", f, x), posinf=0, neginf=0)))
            return _Probes(x, log_p + log_f, log_w + log_f, log_w_wide + log_f)


def _probe(log_density: LogDensity, q: Proposal) -> _Probes:
    """The seed is fixed, because a verdict on a proposal should not depend on luck."""
    draws = q.rvs(size=PROBES, random_state=np.random.default_rng(0))
    centre, dim = np.median(draws, axis=0), draws[0].size
    found = [_Probes(draws[:0], np.empty(0), np.empty(0), np.empty(0))]
    for stretch in STRETCHES:
        x = centre + stretch * (draws - centre)
        log_wide = q.logpdf(draws) - dim * math.log(stretch)
        # So far outside its support, a density may fail or give NaN.
        with suppress(ValueError, ArithmeticError), np.errstate(all="ignore"):
            log_p = _one_each("log_density", log_density, x)
            log_p = np.where(np.isfinite(log_p), log_p, -np.inf)
            found.append(_Probes(x, log_p, log_p - q.logpdf(x), log_p - log_wide))
    return _Probes(*map(np.concatenate, zip(*found, strict=True)))


def _refuse_gaps(probes: _Probes) -> None:
    if len(gaps := probes.x[probes.dense(NEGLIGIBLE) & (probes.log_w == np.inf)]):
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


def _point(x: np.ndarray) -> str:
    return np.array2string(np.asarray(x), threshold=8, formatter={"all": lambda v: f"{v:.6g}"})
