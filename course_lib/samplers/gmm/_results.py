"""What EM and Gibbs return. Tables carry the names and the index of the student's data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from scipy.optimize import linear_sum_assignment

from course_lib.samplers import diagnostics
from course_lib.samplers._common import blocks, fits_in_memory
from course_lib.samplers.gmm import steps
from course_lib.samplers.gmm._inputs import Points
from course_lib.samplers.gmm._numerics import cholesky
from course_lib.samplers.gmm.steps import Mixture, Prior


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Mixture):
    """The mixture at which EM stopped, and the way there."""

    log_likelihood: float
    history: np.ndarray  # per state of the path: the log-likelihood, plus any log prior
    path: list[Mixture]  # the start, and then the state after each iteration
    converged: bool
    points: Points

    @cached_property
    def responsibilities(self) -> pd.DataFrame:
        """P(z_i = k | x_i) under this mixture, with a row for each row of the data."""
        return self.points.aligned(steps.responsibilities(self.points.x, self)[0])

    @property
    def labels(self) -> pd.Series:
        """The most probable component of each row."""
        return _most_probable(self.responsibilities)

    @property
    def collapsed(self) -> list[int]:
        """The components that have shrunk onto a point, a line or a plane."""
        scaled = self.covariances / np.outer(self.points.spread, self.points.spread)
        thinnest = np.linalg.eigvalsh(scaled)[:, 0]
        return np.flatnonzero(thinnest < 2 * steps.SMALLEST_VARIANCE).tolist()

    def summary(self) -> pd.DataFrame:
        """A row per component: its weight, and its mean in each column."""
        table = pd.DataFrame(np.c_[self.weights, self.means], columns=_parameters(self.points))
        return table.rename_axis("component")

    def __repr__(self) -> str:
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

    def _repr_html_(self) -> str:
        return as_html(self, self.summary())


@dataclass(frozen=True, eq=False, repr=False)
class Draws:
    """A Gibbs chain. The first axis is the sweep, and the labels are as the sampler left them.

    The assignments are not kept, so memory does not grow with points × sweeps. The summaries use
    their probabilities given each sweep's parameters, which has the same mean and less noise.
    """

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    log_likelihood: np.ndarray
    prior: Prior
    points: Points

    def mixture(self, sweep: int | slice) -> Mixture:
        """The parameters drawn in one sweep."""
        return Mixture(self.weights[sweep], self.means[sweep], self.covariances[sweep])

    def coassignment(self, rows: Any = None) -> pd.DataFrame:
        """P(z_i = z_j | x) for every pair of complete rows, or of those with the given labels."""
        x, index = self._select(rows)
        cure = "Choose some rows, as in coassignment(table.index[:1000])."
        fits_in_memory(f"The co-assignment matrix of {len(x):,} points", 2 * len(x) ** 2, cure)
        total = np.zeros((len(x), len(x)))
        for r in self._responsibilities(x, most=max(1, 10**10 // (total.size * self.points.k))):
            side_by_side = r.reshape(len(x), -1)
            total += side_by_side @ side_by_side.T
        total /= len(self.weights)
        np.fill_diagonal(total, 1)
        return pd.DataFrame(total, index, index, copy=False)

    def together(self, i: Any, j: Any) -> np.ndarray:
        """P(z_i = z_j) in each sweep, for two row labels. `diagnostics.mcse` gives its error."""
        x, _ = self._select([i, j])
        if len(x) != 2:
            raise ValueError(f"{i!r} and {j!r} must label two different rows, one each.")
        return np.concatenate([(r[0] * r[1]).sum(axis=1) for r in self._responsibilities(x)])

    @cached_property
    def relabelled(self) -> "Draws":
        """The same chain, with each sweep's components numbered to match the likeliest sweep's.

        Points are simulated from each component of that sweep; the numbering chosen is the one
        that gives most of them back to their own component.
        """
        pivot, (k, d) = self.mixture(int(self.log_likelihood.argmax())), self.means.shape[1:]
        noise = np.random.default_rng(0).standard_normal((20, d))
        probes = pivot.means[:, None] + np.r_[noise, -noise] @ cholesky(pivot.covariances).mT
        order = []
        for r in self._responsibilities(probes.reshape(-1, d)):
            claimed = r.reshape(k, 40, -1, k).mean(axis=1) * pivot.weights[:, None, None]
            order += [linear_sum_assignment(-table)[1] for table in claimed.swapaxes(0, 1)]
        at = np.arange(len(order))[:, None], np.array(order)
        return replace(
            self, weights=self.weights[at], means=self.means[at], covariances=self.covariances[at]
        )

    @cached_property
    def responsibilities(self) -> pd.DataFrame:
        """P(z_i = k | x), averaged over the relabelled sweeps, for each row of the data."""
        total = sum(r.sum(axis=1) for r in self.relabelled._responsibilities(self.points.x))
        return self.points.aligned(np.divide(total, len(self.weights)))

    @property
    def labels(self) -> pd.Series:
        """The most probable component of each row, after relabelling."""
        return _most_probable(self.responsibilities)

    def summary(self) -> pd.DataFrame:
        """The posterior of each relabelled component's weight and mean, with Monte Carlo errors."""
        values = np.dstack([self.relabelled.weights, self.relabelled.means])
        table = diagnostics.summary(values.reshape(1, len(values), -1)).drop(columns="rhat")
        rows = [(k, name) for k in range(self.points.k) for name in _parameters(self.points)]
        return table.set_axis(pd.MultiIndex.from_tuples(rows, names=["component", "parameter"]))

    def __repr__(self) -> str:
        return f"{len(self.weights):,} Gibbs sweeps with {self.points.describe()}."

    def _repr_html_(self) -> str:
        return as_html(self, self.summary())

    def _responsibilities(self, x: np.ndarray, most: int = 10_000) -> Iterator[np.ndarray]:
        """r[point, sweep, component], a few sweeps at a time."""
        most = min(most, 1 + 10**6 // (len(x) * self.points.k))
        for block in blocks(len(self.weights), "sweeps", first=most, most=most):
            yield steps.responsibilities(x, self.mixture(block))[0]

    def _select(self, rows: Any) -> tuple[np.ndarray, pd.Index]:
        index = self.points.index[self.points.complete]
        if rows is None:
            return self.points.x, index
        if not is_list_like(rows) or pd.Index(rows).inferred_type == "boolean":
            raise ValueError("rows must be a list of labels, such as table.index[mask].")
        wanted = pd.Index(rows).unique()
        unknown = wanted[~wanted.isin(self.points.index)]
        if len(unknown):
            raise ValueError(f"{unknown.tolist()[0]!r} is not in the table's index.")
        at = index.get_indexer_for(wanted[wanted.isin(index)])
        if not len(at):
            raise ValueError("Choose at least one row that has no missing values.")
        return self.points.x[at], index[at]


def as_html(result: object, table: pd.DataFrame) -> str:
    return f"<p>{escape(repr(result))}</p>{table._repr_html_()}"


def _parameters(points: Points) -> list[str]:
    return ["weight", *(f"mean of {name}" for name in points.columns)]


def _most_probable(r: pd.DataFrame) -> pd.Series:
    labels = pd.Series(r.to_numpy().argmax(axis=1), r.index, dtype="Int64", name="component")
    return labels.mask(r[0].isna().to_numpy())
