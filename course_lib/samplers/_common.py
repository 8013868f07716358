"""What all the samplers share: how a result shows itself, and how long work runs."""

import html
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numba
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logsumexp, softmax

from course_lib.data.progress import progress
from course_lib.samplers._checks import fits_in_memory

Seed = int | np.random.Generator | None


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


@dataclass(frozen=True, eq=False, repr=False)
class Exact(Result):
    """The posterior of every way z to give each of N items one of K labels."""

    assignments: np.ndarray  # (K^N, N), in counting order
    log_joint: np.ndarray  # (K^N,) log p(data, z)
    about: str
    index: pd.Index | None = None  # the items' own labels, if they have any

    @cached_property
    def probabilities(self) -> np.ndarray:
        return softmax(self.log_joint)

    @property
    def log_evidence(self) -> float:
        return float(logsumexp(self.log_joint))

    def coassignment(self) -> Any:
        """P(z_i = z_j | data), of shape (N, N)."""
        table = coassignment(self.assignments, self.probabilities)
        return table if self.index is None else pd.DataFrame(table, self.index, self.index)

    def headline(self) -> str:
        return f"The most probable of {len(self.assignments):,} assignments with {self.about}."

    def summary(self) -> pd.DataFrame:
        best = np.argsort(-self.probabilities.round(12), kind="stable")[:6]
        labels = pd.Index([" ".join(map(str, z)) for z in self.assignments[best]], name="z")
        return pd.DataFrame({"probability": self.probabilities[best]}, labels)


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


def blocks(total: int, unit: str, size: int) -> Iterator[slice]:
    """Cut range(total) into slices, and show a bar if they take more than a second."""
    parts = (slice(start, min(start + size, total)) for start in range(0, total, size))
    yield from islice(parts, 1)  # this one may be spent compiling, so the clock starts after it
    if total > size:
        with progress(None, unit, total=total, initial=size) as bar:
            for part in parts:
                yield part
                bar.update(part.stop - part.start)


def each(total: int, unit: str) -> Iterator[int]:
    """range(total), with the same bar."""
    return (part.start for part in blocks(total, unit, 1))
