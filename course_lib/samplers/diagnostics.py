"""How far to trust a Markov chain: autocorrelation, effective sample size, error and R-hat.

Draws have shape (draw,) or (chain, draw), which gives one number, or (chain, draw, dim), which
gives one number per dimension. The estimators are ArviZ's.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from numpy.typing import ArrayLike

from course_lib.samplers._checks import count
from course_lib.samplers._common import withhold

FEWEST_DRAWS = 20  # in each chain
FEWEST_EFFECTIVE = 400  # this limit and the next are those of Vehtari and colleagues (2021)
LARGEST_RHAT = 1.01

# Public calls


def ess(draws: ArrayLike) -> Any:
    """Effective sample size: the number of independent draws that would give as good a mean."""
    return _each_dimension(draws, lambda x: array_stats.ess(_standardised(x), method="mean"))


def mcse(draws: ArrayLike) -> Any:
    """Monte Carlo standard error of the mean: sd / √ESS."""
    return _each_dimension(draws, lambda x: ess(x) ** -0.5 * x.std(ddof=1))


def rhat(draws: ArrayLike) -> Any:
    """Rank-normalised split R-hat: near 1 when the chains agree, above 1.01 when they do not."""
    if len(_as_chains(draws)) < 2:
        raise NoDiagnosis("R-hat compares chains, and there is only one.", "Run several.")
    with np.errstate(divide="ignore", invalid="ignore"):  # halves that never move give inf
        return _each_dimension(draws, lambda x: array_stats.rhat(_standardised(x)))


def autocorrelation(chain: ArrayLike, lags: int) -> pd.Series:
    """The correlation between draws 0, 1, ..., `lags` steps apart, in one chain of numbers."""
    x = _as_chains(chain)
    if len(x) > 1 or x.ndim > 2:
        raise ValueError(f"Pass one chain of numbers, such as draws[0], not shape {x.shape}.")
    lags = count("lags", lags, least=0, most=x.size - 1)
    rho = array_stats.autocorr(_standardised(x)[0])[: lags + 1]
    return pd.Series(rho, name="autocorrelation").rename_axis("lag")


def summary(draws: ArrayLike) -> pd.DataFrame:
    """A row per dimension. Where `std_error` cannot be trusted it is NaN, and `note` says why."""
    rows, reasons = [], []
    for x in np.moveaxis(np.atleast_3d(_as_chains(draws)), 2, 0):
        size, r, reason = _diagnose(x)
        sd = x.std(ddof=1) if x.size > 1 else np.nan
        low, high = np.quantile(x, [0.05, 0.95])
        rows.append((x.mean(), sd / np.sqrt(size), sd, low, high, round(size, 1), r))
        reasons.append(reason)
    table = pd.DataFrame(rows, columns=["mean", "std_error", "sd", "5%", "95%", "ess", "rhat"])
    return withhold(table, reasons)


# Checks


class NoDiagnosis(ValueError):
    """The draws are valid, but cannot support a diagnostic. It holds the reason, then the cure."""

    def __str__(self) -> str:
        return " ".join(self.args)


def _diagnose(x: np.ndarray) -> tuple[float, float, str]:
    """ESS, R-hat and the reason for doubt, if there is one, for draws of shape (chain, draw)."""
    try:
        size = ess(x)
    except NoDiagnosis as error:
        return np.nan, np.nan, error.args[0]
    r = rhat(x) if len(x) > 1 else np.nan
    if r > LARGEST_RHAT:
        return size, r, "The chains disagree."
    if size < FEWEST_EFFECTIVE:
        return size, r, f"Too few effective draws ({int(size)})."
    return size, r, ""


def _each_dimension(draws: ArrayLike, diagnose: Callable[[np.ndarray], Any]) -> Any:
    x = _as_chains(draws)
    if x.ndim == 2:
        return float(diagnose(x))
    return np.array([diagnose(x[:, :, i]) for i in range(x.shape[2])], dtype=float)


def _as_chains(draws: ArrayLike) -> np.ndarray:
    if isinstance(draws, pd.DataFrame):
        raise ValueError(
            "A table's columns could be variables or chains. Pass one column, or an array of "
            "shape (chain, draw): table.to_numpy().T if each column is a chain."
        )
    try:
        x = np.atleast_2d(np.asarray(draws, dtype=float))
    except (TypeError, ValueError):
        raise ValueError(
            "Draws must be numbers, in chains of one length, such as run.draws. "
            "For named states, pass an indicator, such as path == 'wet'."
        ) from None
    if x.ndim > 3 or x.size == 0:
        raise ValueError(f"Draws must have shape (chain, draw) or (chain, draw, dim): {x.shape}.")
    if not np.isfinite(x).all():
        raise ValueError("The draws contain NaN or infinity.")
    return x


def _standardised(x: np.ndarray) -> np.ndarray:
    """ArviZ gives full ESS to a chain whose range is tiny or zero, so rescale or refuse."""
    chains, length = x.shape
    if chains > length:
        raise NoDiagnosis(
            "More chains than draws. Are the axes swapped?",
            f"The shape was read as {chains:,} chains of length {length:,}. If the draws come "
            "first, as in emcee, pass np.swapaxes(draws, 0, 1). If not, run longer chains.",
        )
    if length < FEWEST_DRAWS:
        raise NoDiagnosis(f"Too few draws ({length} per chain).", f"Make {FEWEST_DRAWS} or more.")
    if not np.ptp(x, axis=1).any():
        raise NoDiagnosis("The draws are constant: no chain ever moved.")
    return (x - x.mean()) / np.ptp(x)
