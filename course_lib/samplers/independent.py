"""Rejection and importance sampling: draw from a proposal q, then correct towards the target p.

A log density takes an array of draws, of shape (draw,) or (draw, dim), and returns one number for
each. `n` is always the budget: the number of draws made from q.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from course_lib.samplers import _densities
from course_lib.samplers._common import Seed, Weighted, blocks, count, fits_in_memory, positive
from course_lib.samplers._densities import LogDensity, Probes, Proposal, point
from course_lib.samplers._estimate import Estimate, shares, std_error, summary_html

Function = Callable[[np.ndarray], Any]

ROUNDING = 1e-9  # an envelope may touch the target


def weigh(log_p: LogDensity, q: Proposal, n: int, rng: Generator) -> tuple:
    """n draws from q, and for each the log of its weight w = p(x) / q(x)."""
    x = q.rvs(size=n, random_state=rng)
    log_w = log_p(x) - q.logpdf(x)
    return x, log_w


def accept_reject(log_p: LogDensity, q: Proposal, m: float, n: int, rng: Generator) -> tuple:
    """n draws from q, each accepted with probability p(x) / (M q(x))."""
    x = q.rvs(size=n, random_state=rng)
    u = rng.random(n)
    log_ratio = log_p(x) - q.logpdf(x)
    accepted = np.log(u) < log_ratio - np.log(m)  # u < p(x) / (M q(x))
    return x, u, log_ratio, accepted


@dataclass(frozen=True, eq=False, repr=False)
class Rejection:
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
        """The share of the proposals that was accepted."""
        return float(self.accepted.mean())

    def expectation(self, f: Function) -> Estimate:
        """E_p[f]: the mean of f over the accepted draws."""
        if not len(self.draws):
            raise ValueError(
                f"None of the {len(self.u):,} proposals was accepted. Raise n, lower m, or choose "
                "a proposal closer to the target."
            )
        return _self_normalised(_values(f, self.draws), np.zeros(len(self.draws)))

    def __repr__(self) -> str:
        return f"<rejection: kept {len(self.draws):,} of {len(self.u):,} proposals>"

    def _repr_html_(self) -> str:
        counts = {"proposals": f"{len(self.u):,}", "kept": f"{len(self.draws):,}"}
        return summary_html(counts | {"acceptance": f"{self.acceptance:.3g}"})


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Weighted):
    """Draws from q with log p/q at each. `missed` are probes far heavier than any of the draws."""

    draws: np.ndarray
    log_weights: np.ndarray
    normalized: bool
    missed: Probes

    def expectation(self, f: Function) -> Estimate:
        """E_p[f]: Σ w f / Σ w, or Σ w f / n when p and q are normalised.

        The spread of the draws says nothing of places that no draw reached. So the error also
        counts how far the estimate would move if the mass at the missed probes were included.
        """
        n, inside = len(self.draws), self.log_weights > -np.inf
        if not inside.any():
            raise ValueError(
                f"log_density is -inf at all {n:,} draws. Choose a proposal that covers the target."
            )
        values, log_w = _values(f, self.draws[inside]), self.log_weights[inside]
        far_values, far_log_w = _values(f, self.missed.x), self.missed.log_mass + math.log(n)
        both = np.append(values, far_values), np.append(log_w, far_log_w)
        if self.normalized:
            _refuse_gaps(self.missed, far_values != 0)
            seen, completed = _plain(values, log_w, n), _plain(*both, n).value
        else:
            seen, completed = _self_normalised(values, log_w), shares(both[1]) @ both[0]
        return Estimate(seen.value, math.hypot(seen.std_error, completed - seen.value))

    def __repr__(self) -> str:
        return f"<importance: {len(self.draws):,} draws, effective sample size {self.ess:,.0f}>"

    def _repr_html_(self) -> str:
        sizes = {"draws": f"{len(self.draws):,}", "effective sample size": f"{self.ess:,.0f}"}
        return summary_html(sizes | {"heaviest draw's share": f"{self.weights.max():.2g}"})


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
    n, size = _checked_budget(proposal, n)
    m, rng = float(positive("m", m)), np.random.default_rng(rng)
    log_p, level = _densities.checked(log_density), math.log(m) + ROUNDING
    if check:
        probes = _densities.probe(log_density, proposal, min(size, 4_096))
        far = probes.beyond(level, np.logaddexp.reduce(probes.log_mass))
        _refuse_gaps(far, True)
        _refuse_low_envelope(far.x, far.log_ratio, m)
    x, u, log_ratio, accepted = _in_blocks(
        lambda k: accept_reject(log_p, proposal, m, k, rng), n, size
    )
    if check:
        _refuse_low_envelope(x, log_ratio, m)
    return Rejection(x, u, accepted)


def importance(
    log_density: LogDensity,
    proposal: Proposal,
    n: int,
    *,
    normalized: bool = False,
    rng: Seed = None,
) -> Importance:
    """Draw n times from q and weight by p/q. Pass normalized=True only if both integrate to 1."""
    n, size = _checked_budget(proposal, n)
    log_p, rng = _densities.checked(log_density), np.random.default_rng(rng)
    x, log_w = _in_blocks(lambda k: weigh(log_p, proposal, k, rng), n, size)
    probes = _densities.probe(log_density, proposal, min(size, 512))
    missed = probes.beyond(log_w.max() + math.log(2), log_w.max() - math.log(n))
    if not normalized:
        _refuse_gaps(missed, True)
    return Importance(x, log_w, normalized, missed)


def _self_normalised(values: np.ndarray, log_w: np.ndarray) -> Estimate:
    """Σ w f with variance Σ w² (f - mean)², for weights that sum to 1."""
    w = shares(log_w)
    mean = w @ values
    # When one draw holds all the weight the variance is 0, so ask how its nearest rivals differ.
    rivals = values[np.argpartition(w, -min(10, len(w)))[-10:]]
    step = np.ptp(rivals) or np.ptp(values) or max(1, abs(mean))
    error = std_error(np.sum((w * (values - mean)) ** 2), w.max() * step)
    return Estimate(float(mean), float(error))


def _plain(values: np.ndarray, log_w: np.ndarray, n: int) -> Estimate:
    """The mean of n terms w f, of which those not listed are 0."""
    if abs(log_w.max()) > 700:
        raise ValueError(
            f"The largest weight p/q is exp({log_w.max():,.0f}). Either log_density is not "
            "normalised (then leave out normalized=True), or the proposal misses the target."
        )
    scale = math.exp(log_w.max())  # taken out so that the squares stay within a float's range
    terms = np.pad(np.exp(log_w - log_w.max()) * values, (0, max(0, n - len(values))))
    error = std_error(terms.var() / n, (np.abs(terms).max() or 1) / n)
    return Estimate(scale * float(terms.sum() / n), scale * float(error))


def _values(f: Function, x: np.ndarray) -> np.ndarray:
    values = _densities.one_each("f", f, x) if len(x) else np.empty(0)
    for i in np.flatnonzero(~np.isfinite(values))[:1]:
        raise ValueError(f"f is {values[i]} at x = {point(x[i])}, where the target is not 0.")
    return values


def _checked_budget(proposal: Proposal, n: int) -> tuple[int, int]:
    """n as an int, and how many draws to make at a time."""
    n, d = count("n", n), _densities.dimension(proposal)
    fits_in_memory(f"Drawing {n:,} proposals", n * (2 * d + 6), "Lower n.")
    return n, max(64, 2**16 // d)


def _in_blocks(draw: Callable[[int], tuple], n: int, size: int) -> list[np.ndarray]:
    """Join the arrays from repeated draws. SciPy drops an axis from a single draw, so make two."""
    parts = [draw(max(2, b.stop - b.start)) for b in blocks(n, "draws", first=size, most=size)]
    return [np.concatenate(arrays)[:n] for arrays in zip(*parts, strict=True)]


def _refuse_low_envelope(x: np.ndarray, log_ratio: np.ndarray, m: float) -> None:
    if len(x) and (worst := log_ratio.max()) > math.log(m) + ROUNDING:
        ratio = f"{math.exp(worst):.6g}" if worst < 700 else f"exp({worst:,.0f})"
        raise ValueError(
            f"The envelope is below the target: p > Mq at x = {point(x[log_ratio.argmax()])}, "
            f"where p/q = {ratio} but m = {m:g}. Raise m, or choose a proposal with wider tails."
        )


def _refuse_gaps(probes: Probes, matters: np.ndarray | bool) -> None:
    gaps = np.flatnonzero((probes.log_ratio == np.inf) & matters)
    if len(gaps):
        x = probes.x[gaps[probes.log_mass[gaps].argmax()]]
        raise ValueError(
            f"The proposal never draws x = {point(x)}, where the target is not 0. Choose a "
            "proposal that covers the target, or return -inf from log_density outside its support."
        )
