"""What EM and Gibbs return. Tables carry the names and the index of the data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_complex_dtype, is_list_like, is_numeric_dtype
from scipy.optimize import linear_sum_assignment
from scipy.special import logsumexp, softmax

from course_lib.samplers import diagnostics
from course_lib.samplers._checks import fits_in_memory, positions, unlabelled
from course_lib.samplers._common import Result, blocks, tidy
from course_lib.samplers.gmm import steps
from course_lib.samplers.gmm.steps import Mixture, Prior

SMALLEST_SD = 1e-5  # of a component without a prior, in units of each column's spread

# Results


@dataclass(frozen=True, eq=False)
class Points:
    """A table, ready to be fitted with k components."""

    table: pd.DataFrame  # every row, as floats, with NaN for a missing value
    x: np.ndarray  # (n, d): the rows that have no missing value
    k: int
    spread: np.ndarray  # per column: roughly the standard deviation of one component
    rounding: np.ndarray  # per column: the variance within one step, or 0; see `steps`

    @property
    def columns(self) -> pd.Index:
        return self.table.columns

    def describe(self) -> str:
        text = f"k = {self.k}, on {len(self.x):,} points in {len(self.columns)}-D"
        if missing := len(self.table) - len(self.x):
            text += f" (rows left out for missing values: {missing:,})"
        if self.rounding.any():
            text += f" (columns treated as rounded: {self.columns[self.rounding > 0].tolist()})"
        return text


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Result, Mixture):
    """What a Fit and Draws both offer: labels for the fitted rows, and predictions for new ones.

    A Fit counts as one sweep. A missing value is NaN, so every result for its row is NaN too.
    """

    points: Points

    @cached_property
    def responsibilities(self) -> pd.DataFrame:
        """P(z_i = k | x) for each row of the data, averaged over the relabelled sweeps if any."""
        table = self.points.table
        total = sum(r.sum(axis=1) for r in self.relabelled._responsibilities(table))
        return pd.DataFrame(total / self.weights[..., 0].size, table.index, self._components)

    @property
    def labels(self) -> pd.Series:
        """The most probable component of each row."""
        r = self.responsibilities.to_numpy()
        labels = pd.Series(r.argmax(axis=1), self.points.table.index, "Int64", name="component")
        return labels.mask(np.isnan(r[:, 0]))

    def predict_proba(self, table: Any) -> pd.DataFrame:
        """The probability of each component, for each new row. Columns are matched by name."""
        table = as_table(table, self.columns)
        probabilities = softmax(self._log_predictive(table), axis=1)
        return pd.DataFrame(probabilities, table.index, self._components)

    def score(self, table: Any) -> float:
        """The mean log predictive density of the new rows that have no missing value."""
        table = as_table(table, self.columns)
        return float(np.nanmean(logsumexp(self._log_predictive(table), axis=1)))

    @property
    def relabelled(self) -> Clustering:
        return self  # one mixture has one numbering

    @np.errstate(invalid="ignore")  # a row may be NaN
    def _log_predictive(self, rows: ArrayLike) -> np.ndarray:
        """log p(x_i, z_i = k) for new points: average π_k N(x_i; μ_k, Σ_k), then take the log."""
        x = np.array(rows, order="F")
        total = np.full((len(x), self.points.k), -np.inf)
        for stack in self.relabelled._stacks(x):
            log_joint = steps.log_joint(x, stack, self.points.rounding)
            total = np.logaddexp(total, logsumexp(log_joint, axis=1))
        return total - np.log(self.weights[..., 0].size)

    def _responsibilities(self, rows: ArrayLike) -> Iterator[np.ndarray]:
        """r[point, sweep, component], a few sweeps at a time."""
        x = np.array(rows, order="F")
        for stack in self._stacks(x):
            yield steps.responsibilities(x, stack, self.points.rounding)[0]

    def _stacks(self, x: np.ndarray) -> Iterator[Mixture]:
        """The sweeps, in stacks small enough to compare with x at once."""
        weights = np.array(self.weights, ndmin=2, copy=None)
        means = np.array(self.means, ndmin=3, copy=None)
        covariances = np.array(self.covariances, ndmin=4, copy=None)
        size = 1 + 10**6 // (len(x) * self.points.k)
        for part in blocks(len(weights), "sweeps", size):
            yield Mixture(weights[part], means[part], covariances[part])

    @property
    def _components(self) -> pd.Index:
        return pd.RangeIndex(self.points.k, name="component")

    def _parameters(self) -> list[str]:
        return ["weight", *(f"mean of {name}" for name in self.points.columns)]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Clustering):
    """The mixture at which EM stopped, and the way there."""

    log_likelihood: float
    history: np.ndarray  # per state of the path: the log-likelihood, plus any log prior
    path: list[Mixture]  # the start, and then the state after each iteration
    converged: bool

    @property
    def collapsed(self) -> list[int]:
        """The components that have shrunk onto a point, a line or a plane."""
        scaled = self.covariances / np.outer(self.points.spread, self.points.spread)
        thinnest = np.linalg.eigvalsh(scaled)[:, 0]
        return np.flatnonzero(thinnest < 2 * SMALLEST_SD**2).tolist()

    def headline(self) -> str:
        text = (
            f"EM with {self.points.describe()}: "
            f"log-likelihood {self.log_likelihood:,.2f} at iteration {len(self.path) - 1:,}."
        )
        if not self.converged:
            text += " It has not converged: allow more iterations."
        if self.collapsed:
            text += (
                f" Components {self.collapsed} have collapsed onto a point, line or plane, where "
                "the likelihood has no upper limit. Lower k, or pass prior=gmm.default_prior(x, k)."
            )
        return text

    def summary(self) -> pd.DataFrame:
        """A row per component: its weight, and its mean in each column."""
        return pd.DataFrame(np.c_[self.weights, self.means], self._components, self._parameters())


@dataclass(frozen=True, eq=False, repr=False)
class Draws(Clustering):
    """Gibbs chains. The first axis is the sweep: all of chain 0, then all of chain 1, and so on.

    The assignments are not kept, so memory does not grow with points × sweeps. The summaries use
    their probabilities given each sweep's parameters, which has the same mean and less noise.
    """

    log_likelihood: np.ndarray
    chains: int
    prior: Prior

    def mixture(self, sweep: int | slice) -> Mixture:
        """The parameters drawn in one sweep."""
        parameters = self.weights[sweep], self.means[sweep], self.covariances[sweep]
        return Mixture(*parameters, columns=self.columns)

    @cached_property
    def relabelled(self) -> Draws:
        """The same draws, with each sweep's components numbered to match the likeliest sweep's.

        Points are simulated from each component of that sweep. The numbering chosen is the one
        that gives most of them back to their own component.
        """
        k, d = self.means.shape[1:]
        pivot = self.mixture(int(self.log_likelihood.argmax()))
        noise = np.random.default_rng(0).standard_normal((20, d))
        noise = np.vstack([noise, -noise])
        simulated = pivot.means[:, None] + noise @ steps.cholesky(pivot.covariances).mT
        order = []
        for r in self._responsibilities(simulated.reshape(-1, d)):
            # claimed[j, sweep, k]: how much of the pivot's component j goes to component k
            claimed = r.reshape(k, len(noise), -1, k).mean(axis=1) * pivot.weights[:, None, None]
            order += [linear_sum_assignment(-table)[1] for table in claimed.swapaxes(0, 1)]
        at = np.arange(len(order))[:, None], np.array(order)
        return replace(
            self, weights=self.weights[at], means=self.means[at], covariances=self.covariances[at]
        )

    def coassignment(self, rows: Any = None) -> pd.DataFrame:
        """P(z_i = z_j | x) for every pair of complete rows, or of those with the given labels."""
        x = self.points.table.dropna() if rows is None else _rows(self.points.table, rows)
        cure = "Choose some rows, as in coassignment(table.index[:1000])."
        fits_in_memory(f"The co-assignment matrix of {len(x):,} points", 2 * len(x) ** 2, cure)
        total = np.zeros((len(x), len(x)))
        for r in self._responsibilities(x):
            side_by_side = r.reshape(len(x), -1)
            total += side_by_side @ side_by_side.T
        total /= len(self.weights)
        np.fill_diagonal(total, 1)
        return pd.DataFrame(total, x.index, x.index, copy=False)

    def together(self, i: Any, j: Any) -> np.ndarray:
        """P(z_i = z_j) in each sweep, for two row labels. `diagnostics.mcse` gives its error."""
        x = _rows(self.points.table, [i, j])
        if len(x) != 2:
            raise ValueError(f"{i!r} and {j!r} must label two different rows, one each.")
        return np.concatenate([(r[0] * r[1]).sum(axis=1) for r in self._responsibilities(x)])

    def table(self) -> pd.DataFrame:
        """A row per sweep: its chain, its draw, and each relabelled weight and mean."""
        names = [f"{name}[{k}]" for k in range(self.points.k) for name in self._parameters()]
        return tidy(self._by_chain(), names)

    def headline(self) -> str:
        chains = f"{self.chains} chains of " if self.chains > 1 else ""
        sweeps = len(self.weights) // self.chains
        return f"{chains}{sweeps:,} Gibbs sweeps with {self.points.describe()}."

    def summary(self) -> pd.DataFrame:
        """The posterior of each relabelled component's weight and mean, with its diagnostics."""
        levels = range(self.points.k), self._parameters()
        rows = pd.MultiIndex.from_product(levels, names=["component", "parameter"])
        return diagnostics.summary(self._by_chain()).set_axis(rows)

    def _by_chain(self) -> np.ndarray:
        """The relabelled weights and means, of shape (chain, draw, parameter)."""
        values = np.dstack([self.relabelled.weights, self.relabelled.means])
        return values.reshape(self.chains, len(values) // self.chains, -1)


# Checks


def as_table(x: Any, columns: pd.Index | None = None) -> pd.DataFrame:
    """A table of floats with a row per point. Given `columns`, it has just those, in order."""
    if not isinstance(x, dict) and np.ndim(x) not in (1, 2):
        raise ValueError(
            "The points must be a table with a row for each, or a sequence of numbers. "
            "To read a file, use data.read_table(path)."
        )
    if columns is not None and isinstance(x, dict | pd.Series) and _is_one_row(x, columns):
        x = [x]
    table = pd.DataFrame(x, copy=False).infer_objects()
    if table.empty:
        raise ValueError(f"The table is empty: its number of rows and columns is {table.shape}.")
    if columns is not None:
        if not (unlabelled(table.columns) or unlabelled(columns)):
            table = table.loc[:, table.columns.isin(columns)]
        table = table.iloc[:, positions("The table", table.columns, columns, "columns")]
    for name, column in table.items():
        if column.isna().all():
            raise ValueError(f"Column {name!r} is empty. Fill it, or leave it out.")
        if not is_numeric_dtype(column) or is_complex_dtype(column):
            odd = column[pd.to_numeric(column, errors="coerce").isna() & column.notna()]
            example = (odd if len(odd) else column.dropna()).iloc[0]
            raise ValueError(
                f"Column {name!r} holds {example!r}, which is not a real number. "
                "Convert the column to numbers, or leave it out."
            )
    values = table.to_numpy(dtype=float, na_value=np.nan)
    if infinite := table.columns[np.isinf(values).any(axis=0)].tolist():
        raise ValueError(f"Column {infinite[0]!r} reaches infinity. Leave those rows out.")
    if np.isnan(values).any(axis=1).all():
        raise ValueError("Every row has a missing value. Leave out the columns with most gaps.")
    return pd.DataFrame(values, table.index, table.columns, copy=True)


def _is_one_row(x: dict | pd.Series, columns: pd.Index) -> bool:
    """Whether x gives each column one value, by name."""
    return not unlabelled(columns) and all(k in x and np.ndim(x[k]) == 0 for k in columns)


def _rows(table: pd.DataFrame, labels: Any) -> pd.DataFrame:
    """The rows with these labels that have no missing value."""
    if not is_list_like(labels) or pd.Index(labels).inferred_type == "boolean":
        raise ValueError("rows must be a list of labels, such as table.index[mask].")
    wanted = pd.Index(labels).unique()
    if unknown := wanted[~wanted.isin(table.index)].tolist():
        raise ValueError(f"{unknown[0]!r} is not in the table's index.")
    chosen = table.loc[wanted].dropna()
    if chosen.empty:
        raise ValueError("Choose at least one row that has no missing values.")
    return chosen
