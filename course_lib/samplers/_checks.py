"""Checks made at the door, so that the code which the lessons display stays clean."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

Seed = int | np.random.Generator | None

MAX_NUMBERS = 500_000_000  # 4 GB of float64


def count(name: str, value: Any, *, least: int = 1, most: int = MAX_NUMBERS) -> int:
    """Return `value` as an int, refusing anything but a whole number within the limits."""
    if isinstance(value, bool) or not isinstance(value, Real) or value % 1 != 0:
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    whole = int(float(value))
    if not least <= whole <= most:
        raise ValueError(f"{name} must be at least {least:,} and at most {most:,}, not {whole:,}.")
    return whole


def positive(name: str, value: Any, size: int | None = None) -> np.ndarray:
    """Return finite positive floats: one number, or `size` of them (a single one is repeated)."""
    wanted = "a positive number" + (f", or {size:,} of them" if size and size > 1 else "")
    numbers = np.asarray(value)
    if numbers.shape not in [(), (size,)]:
        raise ValueError(f"{name} must be {wanted}, but it has shape {numbers.shape}.")
    if numbers.dtype.kind not in "iuf" or not np.all(np.isfinite(numbers) & (numbers > 0)):
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")
    return np.full(() if size is None else size, numbers, dtype=float)


def by_name(name: str, value: Any, labels: Collection | None) -> Any:
    """Put a labelled Series in the order of `labels`. Anything else is in that order already."""
    if labels is None or not isinstance(value, pd.Series) or list(value.index) == list(labels):
        return value
    if value.index.is_unique and set(value.index) == set(labels):
        return value.reindex(list(labels))
    if set(value.index).isdisjoint(labels):
        return value
    odd = sorted(set(value.index) ^ set(labels), key=str)[:5]
    raise ValueError(f"{name} is matched by label, and needs each once. These do not match: {odd}.")


def log_function(log_density: Any) -> None:
    """Refuse a distribution, or its density, in place of its log density."""
    if not callable(log_density) or getattr(log_density, "__name__", "") == "pdf":
        raise ValueError("log_density must be a function for the logarithm, such as dist.logpdf.")


def fits_in_memory(what: str, numbers: int, cure: str) -> None:
    """Refuse a job before it takes the memory for more than `MAX_NUMBERS` numbers."""
    if numbers > MAX_NUMBERS:
        raise ValueError(f"{what} needs {numbers:,} numbers; the limit is {MAX_NUMBERS:,}. {cure}")
