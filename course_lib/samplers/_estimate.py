"""A weighted average with a standard error that never claims more than the sample can show."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, repr=False)
class Estimate:
    """A Monte Carlo estimate and its standard error."""

    value: float
    std_error: float

    def __repr__(self) -> str:
        if self.value == 0 or not 0 < self.std_error < math.inf:
            return f"{self.value:g} ± {self.std_error:.2g}"
        scale = max(abs(self.value), self.std_error)
        digits = 2 + math.floor(math.log10(scale)) - math.floor(math.log10(self.std_error))
        return f"{self.value:#.{digits}g}".rstrip(".") + f" ± {self.std_error:#.2g}".rstrip(".")


def shares(log_weights: np.ndarray) -> np.ndarray:
    """Weights that sum to 1. Subtracting the largest logarithm first prevents overflow."""
    if np.all(log_weights == -np.inf):
        return np.zeros(len(log_weights))
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def std_error(variance: np.ndarray | float, surprise: np.ndarray | float) -> np.ndarray:
    """√variance, allowing for two more draws that would each move the estimate by `surprise`.

    The allowance fades as 1/n, faster than the error itself. Its purpose is the event that was
    never hit: that gets 0 ± 1.4/n, so that two errors reach 3/n, the classical 95% bound.
    """
    return np.hypot(np.sqrt(variance), math.sqrt(2) * surprise)


def summary_html(rows: dict[str, str]) -> str:
    """A result's facts as a one-row table."""
    return pd.DataFrame([rows]).to_html(index=False, border=0)
