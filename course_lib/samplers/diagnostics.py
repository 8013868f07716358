"""How far to trust a Markov chain: autocorrelation, effective sample size, error and R-hat.

Draws have shape (draw,) or (chain, draw), which gives one number, or (chain, draw, dim), which
gives one number per dimension. The estimators are ArviZ's.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from numpy.typing import ArrayLike

from course_lib.samplers._common import count

FEWEST_DRAWS = 20


class NoDiagnosis(ValueError):
    """The draws are valid, but they cannot support the diagnostic that was asked for."""


def ess(draws: ArrayLike) -> Any:
    """Effective sample size: the number of independent draws that would give as good a mean."""
    return _each_dimension(draws, lambda x: array_stats.ess(_standardised(x), method="mean"))


def mcse(draws: ArrayLike) -> Any:
    """Monte Carlo standard error of the mean: sd / √ESS."""
    return _each_dimension(draws, lambda x: ess(x) ** -0.5 * x.std(ddof=1))


def rhat(draws: ArrayLike) -> Any:
    """Rank-normalised split R-hat: near 1 when the chains agree, above 1.01 when they do not."""

    def compare(x: np.ndarray) -> float:
        if len(x) < 2:
            raise NoDiagnosis("R-hat compares chains, and there is only one. Run several.")
        with np.errstate(divide="ignore", invalid="ignore"):  # halves that never move give inf
            return array_stats.rhat(_standardised(x))

    return _each_dimension(draws, compare)


def autocorrelation(chain: ArrayLike, lags: int) -> pd.Series:
    """The correlation between draws 0, 1, ..., `lags` steps apart, in one chain of numbers."""
    x = _as_chains(chain)
    if len(x) > 1 or x.ndim > 2:
        raise ValueError(f"Pass one chain of numbers, such as draws[0], not shape {x.shape}.")
    lags = count("lags", lags, least=0, most=x.size - 1)
    rho = array_stats.autocorr(_standardised(x)[0])[: lags + 1]
    return pd.Series(rho, name="autocorrelation").rename_axis("lag")


def summary(draws: ArrayLike) -> pd.DataFrame:
    """A row per dimension: the mean and its diagnostics, with a note where there is doubt."""
    rows = []
    for x in np.moveaxis(np.atleast_3d(_as_chains(draws)), 2, 0):
        size, r, note = np.nan, np.nan, ""
        try:
            size = ess(x)
            with suppress(NoDiagnosis):
                r = rhat(x)
        except NoDiagnosis as reason:
            note = str(reason)
        if r > 1.01:
            note = "The chains disagree."
        elif size < 400:
            note = "Too few effective draws to trust the error."
        sd = x.std(ddof=1) if x.size > 1 else np.nan
        rows.append((x.mean(), sd / np.sqrt(size), sd, np.round(size, 1), r, note))
    table = pd.DataFrame(rows, columns=["mean", "std_error", "sd", "ess", "rhat", "note"])
    return table if any(table["note"]) else table.drop(columns="note")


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
    if x.shape[1] < FEWEST_DRAWS:
        raise NoDiagnosis(
            f"Too few draws to diagnose: {x.shape[1]} per chain, where {FEWEST_DRAWS} are needed. "
            "The layout is (chain, draw)."
        )
    if not np.ptp(x, axis=1).any():
        raise NoDiagnosis("The draws are constant: no chain ever moved, so they show no error.")
    return (x - x.mean()) / np.ptp(x)
