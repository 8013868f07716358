"""What all the samplers share: how a result shows itself, how long work runs, and input checks."""

import html
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from numbers import Real
from time import perf_counter
from typing import Any

import numba
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from course_lib.data.progress import progress

Seed = int | np.random.Generator | None

MAX_NUMBERS = 500_000_000  # 4 GB of float64


class Result:
    """Every result shows itself in the same way: one line on what was run, then its summary."""

    def headline(self) -> str:
        raise NotImplementedError

    def summary(self) -> pd.DataFrame:
        raise NotImplementedError

    def _displayed(self) -> pd.DataFrame:
        return self.summary()

    def __repr__(self) -> str:
        return f"{self.headline()}\n{self._displayed().to_string(max_rows=20, max_cols=20)}"

    def _repr_html_(self) -> str:
        table = self._displayed().to_html(max_rows=20, max_cols=20, border=0)
        return f'<div class="tex2jax_ignore"><p>{html.escape(self.headline())}</p>{table}</div>'


class Weighted:
    """What any sample with `log_weights` can say about them."""

    log_weights: np.ndarray

    @cached_property
    def weights(self) -> np.ndarray:
        """The weights divided by their sum, or all 0 if no draw has any weight."""
        if np.all(self.log_weights == -np.inf):
            return np.zeros(len(self.log_weights))
        return softmax(self.log_weights)

    @property
    def ess(self) -> float:
        """Kish's effective sample size, (Σw)² / Σw²."""
        w = self.weights
        return float(w.sum() ** 2 / (w @ w)) if w.any() else 0.0


def withhold(table: pd.DataFrame, reasons: Sequence[str]) -> pd.DataFrame:
    """Where a row has a reason for doubt, its `std_error` becomes NaN and its `note` says why."""
    if not any(reasons):
        return table
    trusted = [reason == "" for reason in reasons]
    return table.assign(std_error=table["std_error"].where(trusted), note=list(reasons))


def tidy(draws: np.ndarray, names: Collection) -> pd.DataFrame:
    """Draws of shape (chain, draw, dim) as a table: chain, draw, and a column for each name."""
    rows = pd.MultiIndex.from_product(map(range, draws.shape[:2]), names=["chain", "draw"])
    return pd.DataFrame(np.concatenate(draws), rows, names).reset_index()


def coassignment(draws: ArrayLike, weights: np.ndarray | None = None) -> np.ndarray:
    """How often items i and j share a label, shape (N, N), among draws of shape (draw, N)."""
    z = np.atleast_2d(draws)
    fits_in_memory("The co-assignment matrix", z.shape[1] ** 2, "Pass only some of the tokens.")
    return np.array([np.average(z == z_i[:, None], axis=0, weights=weights) for z_i in z.T])


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Turn a function into machine code with Numba, and keep that code on disk for next time."""
    try:
        return numba.njit(function, cache=True, nogil=True, **options)
    except RuntimeError:  # no folder is writable, so it is compiled again in each process
        return numba.njit(function, nogil=True, **options)


def compiled_inline(function: Callable[..., Any]) -> Any:
    """`compiled`, for a function so short that calling it would cost more than its work."""
    return compiled(function, forceinline=True)


def blocks(total: int, unit: str, *, first: int = 1, most: int = 65_536) -> Iterator[slice]:
    """Cut range(total) into slices of about 0.1 s of work; show a bar once a second has passed.

    The cuts depend on the clock, so the caller's results must not depend on where they fall.
    With `first` equal to `most`, every block has that size.
    """
    began, done, size, bar = perf_counter(), 0, first, None
    try:
        while done < total:
            block, before = slice(done, min(done + size, total)), perf_counter()
            yield block
            done, now = block.stop, perf_counter()
            if now - before < 0.05:
                size = min(4 * size, most)
            if block.start == 0:
                began = now  # the first block may have been spent compiling
            if bar is not None:
                bar.update(block.stop - block.start)
            elif now - began > 1 and done < total:
                bar = progress(None, unit, delay=0, total=total, initial=done)
    finally:
        if bar is not None:
            bar.close()


def each(total: int, unit: str) -> Iterator[int]:
    """range(total), with a progress bar once a second has passed."""
    for block in blocks(total, unit):
        yield from range(block.start, block.stop)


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


def positions(name: str, given: pd.Index, labels: Collection) -> np.ndarray:
    """Where each of `labels` is in `given`. What was never given labels is in order already."""
    unlabelled = isinstance(given, pd.RangeIndex) and set(given).isdisjoint(labels)
    if unlabelled or given.equals(labels):
        return np.arange(len(given))
    at = given.get_indexer_for(pd.Index(list(labels), tupleize_cols=False))
    if not np.array_equal(np.sort(at), np.arange(len(given))):
        odd = sorted(set(given) ^ set(labels) or set(labels), key=str)[:5]
        raise ValueError(f"{name} needs each label once, and these do not match: {odd}.")
    return at


def by_name(name: str, value: Any, labels: Collection | None) -> Any:
    """Put a Series in the order of `labels`. Anything else is in that order already."""
    if labels is None or not isinstance(value, pd.Series):
        return value
    return value.iloc[positions(name, value.index, labels)]


def log_function(log_density: Any) -> None:
    """Refuse a distribution, or its density, in place of its log density."""
    if not callable(log_density) or getattr(log_density, "__name__", "") == "pdf":
        raise ValueError("log_density must be a function for the logarithm, such as dist.logpdf.")


def fits_in_memory(what: str, numbers: int, cure: str) -> None:
    """Refuse a job before it takes the memory for more than `MAX_NUMBERS` numbers."""
    if numbers > MAX_NUMBERS:
        raise ValueError(f"{what} needs {numbers:,} numbers; the limit is {MAX_NUMBERS:,}. {cure}")
