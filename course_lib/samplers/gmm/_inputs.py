"""The student's points, prior and start: checked, and put in the form that the steps expect."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_complex_dtype, is_numeric_dtype

from course_lib.samplers._common import count, fits_in_memory, positive
from course_lib.samplers.gmm.steps import Mixture, Prior

MOST_COMPONENTS = MOST_COLUMNS = 1_000


@dataclass(frozen=True, eq=False)
class Points:
    """The complete rows of a table, and what is needed to give results its names and index."""

    x: np.ndarray  # (n, d)
    k: int
    columns: pd.Index
    index: pd.Index  # of every row, complete or not
    complete: np.ndarray  # a boolean per row
    spread: np.ndarray  # per column: roughly the standard deviation of one component

    def aligned(self, values: np.ndarray) -> pd.DataFrame:
        """Give a row of values per point the table's index, with NaN for the rows left out."""
        table = np.full((len(self.index), values.shape[1]), np.nan)
        table[self.complete] = values
        return pd.DataFrame(table, self.index, copy=False).rename_axis(columns="component")

    def describe(self) -> str:
        missing = len(self.index) - len(self.x)
        left_out = f" (rows left out for missing values: {missing:,})" if missing else ""
        return f"k = {self.k}, on {len(self.x):,} points in {len(self.columns)}-D{left_out}"


def read_points(x: Any, k: int) -> Points:
    k = count("k", k, most=MOST_COMPONENTS)
    if not isinstance(x, dict) and np.ndim(x) not in (1, 2):
        raise ValueError(
            "x must be a table with a row per point, or a sequence of numbers. "
            "To read a file, use data.read_table(path)."
        )
    table = pd.DataFrame(x, copy=False).infer_objects()
    count("The number of rows", len(table))
    count("The number of columns", table.shape[1], most=MOST_COLUMNS)
    fits_in_memory("Fitting", len(table) * 3 * (k + table.shape[1]), "Lower k, or use fewer rows.")
    for name, column in table.items():
        if column.isna().all():
            raise ValueError(f"Column {name!r} is empty. Leave it out.")
        if not is_numeric_dtype(column) or is_complex_dtype(column):
            odd = column[pd.to_numeric(column, errors="coerce").isna() & column.notna()]
            example = (odd if len(odd) else column.dropna()).iloc[0]
            raise ValueError(
                f"Column {name!r} holds {example!r}, which is not a real number. "
                "Convert it, or keep only the numeric columns: table.select_dtypes('number')."
            )
    values = table.to_numpy(dtype=float, na_value=np.nan)
    complete = ~np.isnan(values).any(axis=1)
    points = values.T.compress(complete, axis=1).T  # a copy, stored column by column
    if len(points) < max(k, 2):
        raise ValueError(
            f"k = {k} needs at least {max(k, 2)} points, and the table has only {len(points)} "
            "without missing values. Lower k, or add points."
        )
    spread = [_spread(name, c, k) for name, c in zip(table.columns, points.T, strict=True)]
    return Points(points, k, table.columns, table.index, complete, np.array(spread))


def _spread(name: Any, column: np.ndarray, k: int) -> float:
    """The width of a dense stretch of the column that holds half of one component's points.

    The standard deviation would not do: one outlier, or a wide gap between clusters, inflates it.
    """
    ordered, half = np.sort(column), max(1, len(column) // (2 * k))
    largest = max(-ordered[0], ordered[-1])
    if largest > 1e60 or 0 < largest < 1e-60:
        raise ValueError(
            f"Column {name!r} reaches {largest:.3g} in size, outside 1e-60 to 1e60. "
            "Remove any infinite values, or change its unit."
        )
    widths = ordered[half:] - ordered[:-half]
    widths = widths[widths > 1e-14 * np.abs(ordered[half:])]  # ties have no width
    if not len(widths):
        raise ValueError(f"Column {name!r} is constant, so no Gaussian fits it. Leave it out.")
    return np.partition(widths, len(widths) // 4)[len(widths) // 4]


def read_prior(prior: Prior, points: Points) -> Prior:
    d = len(points.columns)
    if not isinstance(prior, Prior):
        raise ValueError("prior must be a gmm.Prior, such as gmm.default_prior(x, k).")
    nu = float(positive("The prior's nu", prior.nu))
    if nu <= d - 1:
        raise ValueError(f"The prior's nu must be above {d - 1} for {d} columns, not {nu:g}.")
    mean = np.repeat(prior.mean, d) if np.ndim(prior.mean) == 0 else prior.mean
    psi = prior.psi
    if np.ndim(psi) == 0:
        psi = positive("The prior's psi", psi) * np.eye(d)
    elif _is_labelled(psi, points):
        psi = psi.loc[points.columns]
    return Prior(
        positive("The prior's alpha", prior.alpha, points.k),
        _array("The prior's mean", mean, (d,), points),
        float(positive("The prior's kappa", prior.kappa)),
        nu,
        _covariances("The prior's psi", psi, (d, d), points),
    )


def read_start(start: Any, points: Points) -> Mixture:
    """A start is a mixture, such as an earlier fit, or just the k means."""
    k, d = points.k, len(points.columns)
    if not isinstance(start, Mixture):
        start = Mixture(np.ones(k), start, np.tile(np.diag(points.spread**2), (k, 1, 1)))
    weights = _array("The start's weights", start.weights, (k,), points)
    if weights.min() < 0 or not weights.any():
        raise ValueError(f"The start's weights must be probabilities, not {weights}.")
    return Mixture(
        weights / weights.sum(),
        _array("The start's means", start.means, (k, d), points),
        _covariances("The start's covariances", start.covariances, (k, d, d), points),
    )


def _is_labelled(value: Any, points: Points) -> bool:
    """Whether this is a pandas object that names the table's columns, perhaps in another order."""
    is_pandas = isinstance(value, pd.Series | pd.DataFrame)
    return is_pandas and points.columns.is_unique and set(value.keys()) == set(points.columns)


def _array(name: str, value: Any, shape: tuple[int, ...], points: Points) -> np.ndarray:
    numbers = np.asarray(value[points.columns] if _is_labelled(value, points) else value)
    if numbers.squeeze().shape != tuple(size for size in shape if size != 1):
        raise ValueError(f"{name} must have shape {shape}, not {numbers.shape}.")
    if numbers.dtype.kind not in "iuf" or not np.all(np.abs(numbers) < 1e200):
        raise ValueError(f"{name} must hold only finite numbers.")
    return np.array(numbers.reshape(shape), dtype=float, order="C")


def _covariances(name: str, value: Any, shape: tuple[int, ...], points: Points) -> np.ndarray:
    matrices = _array(name, value, shape, points)
    sd = np.sqrt(np.abs(matrices.diagonal(axis1=-2, axis2=-1))) + 1e-150
    correlations = matrices / sd[..., None] / sd[..., None, :]
    symmetric = np.allclose(correlations, correlations.mT)
    if not symmetric or np.linalg.eigvalsh(correlations).min() <= 1e-15:
        raise ValueError(f"{name} must be symmetric and positive definite, like a covariance.")
    return matrices
