"""Checks of what a student hands to `metropolis.sample`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numba
import numpy as np
import pandas as pd
from numba.extending import is_jitted

from course_lib.samplers._common import by_name, count, log_function

CURE = "Outside the support, a log density should return -inf."


def starting_points(start: Any, starts: Any, chains: int | None) -> tuple[np.ndarray, Any]:
    """A row of floats per chain, and the names of the coordinates if they have any."""
    if (start is None) == (starts is None):
        raise ValueError("Give either start, one point, or starts, a point for each chain.")
    if starts is None:
        starts = [start] * count("chains", 1 if chains is None else chains, most=100_000)
    try:
        points = np.array(starts, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Every start must be a number, or a vector of one size: {error}"
        ) from None
    if points.ndim not in (1, 2) or points.size == 0 or not np.isfinite(points).all():
        raise ValueError("Each chain's start must be one finite number or one flat vector of them.")
    if chains not in (None, 1, len(points)):
        raise ValueError(f"chains is {chains}, but starts holds {len(points)} points.")
    if isinstance(starts, pd.DataFrame):
        return points, starts.columns
    first = next(iter(starts))
    if not isinstance(first, pd.Series):
        return points, None
    return np.array([by_name("A start", s, first.index) for s in starts], float), first.index


def checked_density(log_p: Any, points: np.ndarray) -> Callable[[Any], Any]:
    """Try the density at every start, and return it in a form that the loop can trust."""
    log_function(log_p)
    copies = points.copy()
    with np.errstate(all="ignore"):
        for point, copy in zip(points, copies, strict=True):
            try:
                value = np.asarray(log_p(copy))
            except (ArithmeticError, ValueError) as error:
                raise ValueError(f"log_density raised {error!r} at the start, {point}.") from error
            except IndexError as error:
                raise ValueError(
                    f"log_density asked for a coordinate that the start, {point}, lacks. A point "
                    "is a number or a plain array: index it by position, as in z[0]."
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
    wanted = numba.float64(numba.typeof(points[0]))
    if wanted in getattr(log_p, "nopython_signatures", ()) and np.array_equal(points, copies):
        return log_p
    if value.ndim or points.ndim == 2 or is_jitted(log_p):
        # The copy protects the chain from a density that works in place.
        return lambda z: np.asarray(log_p(z.copy())).item()
    return log_p


def checked_proposal(proposal: Any) -> tuple[Any, Any]:
    """Wrap a proposal's two functions, so that neither can spoil the state unnoticed."""
    if not (hasattr(proposal, "draw") and hasattr(proposal, "log_density")):
        raise ValueError("proposal must be a Proposal(draw(x, rng), log_density(to, given)).")
    draw, log_q = proposal.draw, proposal.log_density

    def safe_draw(z: Any, rng: np.random.Generator) -> Any:
        proposed = draw(z.copy(), rng)
        z_star = np.array(proposed, dtype=float)
        if z_star.shape != z.shape or not np.isfinite(z_star).all():
            raise ValueError(f"From {z}, the proposal drew {proposed!r}: not a point like it.")
        return z_star[()]

    def safe_log_q(to: Any, given: Any) -> float:
        return np.add.reduce(log_q(to.copy(), given.copy()), axis=None)  # independent terms add

    return safe_draw, safe_log_q


@contextmanager
def watching(proposals: np.ndarray, log_r: np.ndarray) -> Iterator[None]:
    """Around a block of steps: name the point at which the density failed, if it did."""
    proposals[:], log_r[:] = np.nan, np.nan
    try:
        with np.errstate(all="ignore"):
            yield
    except (ArithmeticError, ValueError) as error:
        x = proposals[np.isnan(log_r).argmax()]
        if np.isnan(x).any():  # nothing was proposed, so the density is not at fault
            raise
        raise ValueError(f"The log density raised {error!r} at x = {x}. {CURE}") from error
    if not (log_r < np.inf).all():
        t = (log_r < np.inf).argmin()
        raise ValueError(f"The log density gave {log_r[t]} at x = {proposals[t]}. {CURE}")
