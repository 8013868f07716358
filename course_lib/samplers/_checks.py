"""The checks that several samplers share. Each returns a clean value, or says what is wrong."""

from collections.abc import Callable
from numbers import Real
from reprlib import repr as brief
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

MAX_NUMBERS = 500_000_000  # 4 GB of float64


def count(name: str, value: Any, *, least: int = 1, most: int = MAX_NUMBERS) -> int:
    """Return `value` as an int, refusing anything but a whole number within the limits."""
    if isinstance(value, bool) or not isinstance(value, Real) or value % 1 != 0:
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    whole = int(float(value))
    if not least <= whole <= most:
        raise ValueError(f"{name} must be at least {least:,} and at most {most:,}, not {whole:,}.")
    return whole


def positive(name: str, value: Any, labels: pd.Index | None = None) -> np.ndarray:
    """Return one finite positive float, or one for each label. A single number is repeated."""
    shape = () if labels is None else labels.shape
    wanted = "a positive number" + (f", or {shape[0]:,} of them" if shape else "")
    numbers = np.asarray(value)
    if numbers.shape not in [(), shape]:
        raise ValueError(f"{name} must be {wanted}, but it has shape {numbers.shape}.")
    if numbers.dtype.kind not in "iuf" or not np.all(np.isfinite(numbers) & (numbers > 0)):
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")
    if isinstance(value, pd.Series):
        numbers = numbers[positions(name, value.index, labels)]
    return np.full(shape, numbers, dtype=float)


def probabilities(
    p: np.ndarray, where: Callable[..., str], cure: str, rounding: float = 1e-6
) -> np.ndarray:
    """Return p with each row summing to exactly 1. `where(*index)` names a row that is refused."""
    sums = p.sum(axis=-1, keepdims=True)
    if not np.all(p >= 0):
        *row, column = np.argwhere(~(p >= 0))[0]
        raise ValueError(f"{where(*row)} holds {p[*row, column]:g}, which is not a probability.")
    if np.any(abs(sums - 1) > rounding):
        *row, _ = np.argwhere(abs(sums - 1) > rounding)[0]
        raise ValueError(f"{where(*row)} sums to {sums[*row, 0]:.7g}, not 1. {cure}")
    return p / sums


def positions(name: str, given: pd.Index, wanted: pd.Index, kind: str = "labels") -> np.ndarray:
    """Where each wanted label is among those given. If one side has no labels, order decides."""
    no_labels = (unlabelled(given) or unlabelled(wanted)) and set(given) != set(wanted)
    in_order = no_labels or given.equals(wanted)
    at = np.arange(len(wanted)) if in_order else given.get_indexer_for(wanted)
    if np.array_equal(np.sort(at), np.arange(len(given))):
        return at
    odd = sorted(set(given) ^ set(wanted) or set(wanted), key=str)
    found = f"It has {len(given):,}" if in_order else f"These do not match: {brief(odd)}"
    raise ValueError(f"{name} needs the {kind} {brief(wanted.tolist())}, once each. {found}.")


def unlabelled(index: pd.Index) -> bool:
    """Whether this is the 0, 1, 2, ... that pandas gives to what has no labels."""
    return isinstance(index, pd.RangeIndex) and index.equals(pd.RangeIndex(len(index)))


def log_function(log_density: Any) -> None:
    """Refuse a distribution, or its density, in place of its log density."""
    if not callable(log_density) or getattr(log_density, "__name__", "") == "pdf":
        raise ValueError("log_density must be a function for the logarithm, such as dist.logpdf.")


def missing_logarithm(values: ArrayLike, long_tails: bool = False) -> str:
    """A note if these values of a log density look like those of a density, or else "".

    A density comes down to 0, and stops there. To a logarithm, 0 is nothing special.
    """
    values = np.unique(values)
    values = values[np.isfinite(values)]
    if len(values) < 3 or not 0 < values[-1] <= 1:
        return ""
    lowest, highest, positive = values[0], values[-1], values[values > 0]
    small_bump = highest < 0.3 and 0 <= lowest < 0.05 * highest  # such as z(1 - z)
    piled_up = np.sum(positive < 0.01 * highest) > max(5, 0.1 * len(positive))
    if small_bump or (long_tails and piled_up):
        return "This looks like a density, not its logarithm. If it is the logarithm, subtract 1."
    return ""


def fits_in_memory(what: str, numbers: int, cure: str) -> None:
    """Refuse a job before it takes the memory for more than `MAX_NUMBERS` numbers."""
    if numbers > MAX_NUMBERS:
        raise ValueError(f"{what} needs {numbers:,} numbers; the limit is {MAX_NUMBERS:,}. {cure}")
