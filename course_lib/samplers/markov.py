"""Finite Markov chains. T[i, j] = P(next = j | now = i), so each row of T sums to 1.

p_t is the distribution of the state at step t. A stationary distribution π has πT = π.
"""

import reprlib
from collections.abc import Hashable, Iterable, Mapping, Set
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from pandas.api.types import is_list_like
from scipy.sparse import csgraph, csr_array

from course_lib.samplers._checks import count, fits_in_memory, probabilities
from course_lib.samplers._common import Result, Seed, blocks, compiled, each

ROUNDING = 1e-6
ENOUGH = 10  # successes, and as many failures, before √(p(1 - p)/n) can be trusted

# The algorithm


@compiled
def next_state(cdf: np.ndarray, i: int, u: float) -> int:
    """The state after i, for u uniform on [0, 1). cdf[i, j] is T[i, 0] + ... + T[i, j]."""
    j = 0
    while cdf[i, j] <= u:
        j += 1
    return j


@compiled
def _walk(
    i: Any, cdf: np.ndarray, skips: np.ndarray, labels: np.ndarray, path: np.ndarray, rng: Generator
) -> int:
    """Fill the path with the labels of the states that follow i, and return the last state."""
    i = np.uint16(i)  # unsigned, so that Numba does not test for an index below 0
    for t in range(len(path)):
        u = rng.random()
        j = skips[i, int(u * skips.shape[1])]  # never too far, and nearly always the answer
        i = j if u < cdf[i, j] else np.uint16(j + next_state(cdf[:, j:], i, u))
        path[t] = labels[i]
    return i


def _log_stationary(T: np.ndarray) -> np.ndarray:
    """log π of an irreducible T, by Grassmann, Taksar and Heyman's elimination.

    It never subtracts, so even the smallest probabilities keep all their digits.
    """
    # In this order each state has an arrow to an earlier one, so nothing is divided by 0.
    order, _ = csgraph.breadth_first_order(csr_array(T.T > 0), 0)
    T, log_pi = T[np.ix_(order, order)], np.zeros(len(T))
    for removed in each(len(T) - 1, "states"):
        _bypass(T, len(T) - 1 - removed)
    with np.errstate(divide="ignore"):
        for k in range(1, len(T)):  # among states 0..k, what flows into k equals what flows out
            inflow = np.logaddexp.reduce(log_pi[:k] + np.log(T[:k, k]))
            log_pi[k] = inflow - np.log(T[k, :k].sum())
    return log_pi[order.argsort()] - np.logaddexp.reduce(log_pi)


@compiled
def _bypass(T: np.ndarray, k: int) -> None:
    """Remove state k from states 0..k: a step into it goes straight on to where it would lead."""
    onward = T[k, :k] / T[k, :k].sum()
    for i in np.flatnonzero(T[:k, k]):
        into = T[i, k]
        for j in range(k):
            T[i, j] += into * onward[j]


def _period(T: np.ndarray) -> int:
    """The period of one class. Any two routes to a state differ in length by a multiple of it."""
    arrows = csr_array(T > 0)  # given T itself, SciPy would drop its tiny entries
    depth = csgraph.dijkstra(arrows, indices=0, unweighted=True).astype(int)
    i, j = arrows.nonzero()
    return np.gcd.reduce(depth[i] + 1 - depth[j])


# Public calls


class MarkovChain(Result):
    """A transition matrix with named states. A DataFrame brings its own names."""

    counts: pd.DataFrame | None = None  # these three are set by `fit`
    std_error: pd.DataFrame | None = None
    _fitted = ""

    def __init__(self, matrix: Any, states: Iterable[Hashable] | None = None) -> None:
        self._T, self._states = _transition_matrix(matrix, states)

    @classmethod
    def fit(
        cls, sequence: Iterable[Hashable], *, pseudocount: float = 0, absorbing: Iterable = ()
    ) -> "MarkovChain":
        """T_ij = n_ij / n_i, where n_ij counts the steps from i to j, plus `pseudocount`.

        No step is counted across a missing value, or out of a state listed in `absorbing`.
        """
        if not 0 <= pseudocount < np.inf:
            raise ValueError(f"pseudocount must be 0 or a positive number, not {pseudocount!r}.")
        counts, states = _transition_counts(sequence)
        absorbing = absorbing if is_list_like(absorbing) else [absorbing]
        ends = [_position(state, states) for state in absorbing]
        counts[ends] = 0
        n_ij = counts + pseudocount
        n_ij[ends] = np.eye(len(states))[ends]
        n_i = n_ij.sum(axis=1, keepdims=True)
        if last := states[n_i.ravel() == 0].tolist():
            raise ValueError(
                f"Nothing ever follows the states {reprlib.repr(last)}, so their rows of T are "
                "unknown. If the process ends there, list them in absorbing=[...]. If only the "
                "record ends there, remove them, or pass a small pseudocount, such as 0.01."
            )
        T = n_ij / n_i

        doubtful = (np.minimum(counts, n_i - counts) < ENOUGH) | (pseudocount > 0)
        doubtful[ends] = False  # these rows are given, not estimated
        chain = cls(T, states)
        chain.counts = chain._square(counts)
        chain.std_error = chain._square(np.sqrt(T * (1 - T) / n_i)).mask(doubtful)
        chain._fitted = f" Fitted to {counts.sum():,} steps."
        if doubtful.any():
            few = f"the step was taken, or not taken, fewer than {ENOUGH} times"
            reason = "a pseudocount biases the estimate" if pseudocount else few
            chain._fitted += f" No std_error for {doubtful.sum():,} of the entries: {reason}."
        return chain

    def lazy(self, stay: float = 0.5) -> "MarkovChain":
        """stay·I + (1 - stay)·T, which has the same π and, for stay > 0, period 1."""
        if not 0 <= stay < 1:
            raise ValueError(f"stay must be at least 0 and below 1, not {stay!r}.")
        return MarkovChain(stay * np.eye(len(self._T)) + (1 - stay) * self._T, self._states)

    def evolve(self, steps: int, *, start: Hashable | Mapping | Iterable[float]) -> pd.DataFrame:
        """The exact p_0, ..., p_steps, one per row, from a state or a distribution."""
        steps = count("steps", steps, least=0)
        fits_in_memory("Keeping every p_t", (steps + 1) * len(self._T), "Take fewer steps.")
        p = np.empty((steps + 1, len(self._T)))
        p[0] = _starting_distribution(start, self._states)
        for t in each(steps, "steps"):
            p[t + 1] = p[t] @ self._T
        return pd.DataFrame(p, columns=self._states, copy=False).rename_axis("t")

    def simulate(self, n: int, *, start: Hashable = None, rng: Seed = None) -> pd.Series:
        """One path of n states, of which the first is `start` (by default, the first state)."""
        n, rng = count("n", n), np.random.default_rng(rng)
        i = 0 if start is None else _position(start, self._states)
        numeric = self._states.dtype.kind in "biuf"
        labels = np.array(self._states) if numeric else np.arange(len(self._T), dtype=np.int16)
        path = np.empty(n, dtype=labels.dtype)
        path[0] = labels[i]
        for block in blocks(n - 1, "steps", size=2**20):
            i = _walk(i, *self._lookup, labels, path[1:][block], rng)
        values = path if numeric else pd.Categorical.from_codes(path, self._states, validate=False)
        return pd.Series(values, name="state", copy=False)

    @property
    def states(self) -> list:
        return self._states.tolist()

    @property
    def matrix(self) -> pd.DataFrame:
        return self._square(self._T)

    @property
    def classes(self) -> list[list]:
        """The communicating classes: within one, every state can reach every other."""
        return [self._states[members].tolist() for members in self._classes]

    @property
    def closed_classes(self) -> list[list]:
        """The classes that cannot be left."""
        return [self._states[members].tolist() for members in self._closed]

    @property
    def recurrent(self) -> pd.Series:
        """For each state, whether a return to it is certain. The others are transient."""
        certain = np.isin(np.arange(len(self._T)), np.concatenate(self._closed))
        return pd.Series(certain, self._states, name="recurrent")

    @property
    def periods(self) -> pd.Series:
        """For each state, the gcd of the lengths of its round trips, or 0 if it has none."""
        of_class = np.array([_period(self._T[np.ix_(c, c)]) for c in self._classes])
        return pd.Series(of_class[self._class], self._states, name="period")

    @property
    def irreducible(self) -> bool:
        return len(self._classes) == 1

    @cached_property
    def converges(self) -> bool:
        """Whether p_t tends to the same distribution from every start."""
        return len(self._closed) == 1 and bool(self.periods.iloc[self._closed[0][0]] == 1)

    @property
    def ergodic(self) -> bool:
        """Irreducible and aperiodic. A finite irreducible chain is always positive recurrent."""
        return self.irreducible and self.converges

    @property
    def stationary(self) -> pd.DataFrame:
        """One row π per closed class. Every stationary distribution is a mixture of the rows."""
        rows = np.zeros((len(self._closed), len(self._T)))
        for row, members in zip(rows, self._closed, strict=True):
            row[members] = np.exp(self._log_pi[members])
        return pd.DataFrame(rows, columns=self._states).rename_axis("closed class")

    @property
    def flows(self) -> pd.DataFrame:
        """π_i T_ij: the proportion of all steps, in the long run, that go from i to j."""
        if len(self._closed) > 1:
            raise ValueError(
                f"This chain has {len(self._closed)} closed classes, so π and its flows depend on "
                "the start. Choose one π: chain.matrix.mul(chain.stationary.iloc[0], axis=0)."
            )
        return self._square(np.exp(self._log_pi)[:, None] * self._T)

    @property
    def reversible(self) -> bool:
        """Detailed balance: π_i T_ij = π_j T_ji, to six digits, for every stationary π."""
        with np.errstate(divide="ignore"):
            log_flows = self._log_pi[:, None] + np.log(self._T)
        return bool(np.allclose(log_flows, log_flows.T, rtol=0, atol=ROUNDING))

    @cached_property
    def second_eigenvalue(self) -> float:
        """|λ₂|, the second largest modulus. The distance from p_t to π shrinks like |λ₂|^t."""
        if not self.converges:
            return 1.0
        if self.irreducible and self.reversible:
            # This symmetric matrix has T's eigenvalues, and keeps them accurate under any drift.
            values = np.linalg.eigvalsh(np.sqrt(self._T) * np.sqrt(self._T.T))
        else:
            values = np.linalg.eigvals(self._T)
        moduli = np.sort(np.abs(values))
        return min(float(moduli[-2]), 1.0) if len(moduli) > 1 else 0.0

    def headline(self) -> str:
        return f"A Markov chain on the states {reprlib.repr(self.states)}.{self._fitted}"

    def summary(self) -> pd.DataFrame:
        """A row per state. Where π is not unique, `stationary` is NaN and `note` says so."""
        columns = {"class": self._class, "recurrent": self.recurrent, "period": self.periods}
        table = pd.DataFrame(columns | {"stationary": np.exp(self._log_pi)}, self._states)
        if len(self._closed) > 1:
            table.loc[table["recurrent"], "stationary"] = np.nan
            table["note"] = np.where(table["recurrent"], "Depends on the start.", "")
        return table

    def _displayed(self) -> pd.DataFrame:
        return self.matrix

    def _square(self, values: np.ndarray) -> pd.DataFrame:
        names = self._states
        return pd.DataFrame(values, names.rename("from"), names.rename("to"), copy=True)

    @cached_property
    def _class(self) -> np.ndarray:
        """The number of each state's class, in order of first appearance."""
        _, labels = csgraph.connected_components(csr_array(self._T > 0), connection="strong")
        return pd.factorize(labels)[0]

    @cached_property
    def _classes(self) -> list[np.ndarray]:
        return [np.flatnonzero(self._class == c) for c in np.unique(self._class)]

    @cached_property
    def _closed(self) -> list[np.ndarray]:
        return [c for c in self._classes if not np.delete(self._T[c], c, axis=1).any()]

    @cached_property
    def _log_pi(self) -> np.ndarray:
        """log π of all the closed classes, side by side in one vector."""
        log_pi = np.full(len(self._T), -np.inf)
        for c in self._closed:
            log_pi[c] = _log_stationary(self._T[np.ix_(c, c)])
        return log_pi

    @cached_property
    def _lookup(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cdf, and for each slice of [0, 1) how many states a search can skip."""
        cdf = self._T.cumsum(axis=1)
        cdf /= cdf[:, -1:]  # exactly 1 at the end, so that every u < 1 finds a state
        slices = max(256, 1 << len(cdf).bit_length())  # a power of two: u * slices is exact
        edges = np.arange(slices) / slices
        return cdf, np.array([row.searchsorted(edges, "right") for row in cdf], dtype=np.uint16)


# Checks


def _transition_matrix(matrix: Any, states: Iterable | None) -> tuple[np.ndarray, pd.Index]:
    """A copy of the matrix whose rows sum to 1, and the names of its states."""
    if isinstance(matrix, Mapping):
        raise ValueError("Turn a dict of rows into a table first: pd.DataFrame(rows).T.fillna(0).")
    if isinstance(matrix, pd.DataFrame):
        matrix, states = _labelled(matrix, states)
    T = np.asarray(matrix)
    if T.ndim != 2 or T.shape[0] != T.shape[1] or T.size == 0:
        cure = "For an observed sequence of states, use MarkovChain.fit."
        raise ValueError(f"T must be square, not of shape {T.shape}. {cure}")
    T = T.astype(float)
    index = _names(range(len(T)) if states is None else states)
    if len(index) != len(T):
        raise ValueError(f"T has {len(T)} rows, but {len(index)} states are named.")
    cure = "If the entries are counts or rounded, divide each row by its sum."
    if np.allclose(T.sum(axis=0), 1, rtol=0, atol=ROUNDING):
        cure = "The columns do sum to 1, so the matrix looks transposed: pass its transpose."
    T = probabilities(T, lambda i: f"Row {index.tolist()[i]!r}", cure)
    return np.ascontiguousarray(T), index


def _labelled(table: pd.DataFrame, states: Iterable | None) -> tuple[pd.DataFrame, Iterable | None]:
    """Put a table's columns in the order of its rows, and take its names for the states."""
    if table.shape[1] == len(table) + 1 and _unnamed(table.index):
        first = table.columns[0]  # a table read from a file has the row names in a column
        if set(map(str, table[first])) == set(map(str, table.columns[1:])):
            table = table.set_index(first)
    rows, columns = [str(r) for r in table.index], [str(c) for c in table.columns]
    names = table.columns if _unnamed(table.index) else table.index
    if sorted(rows) == sorted(columns):
        table, names = table.set_axis(columns, axis=1)[_names(rows)], table.index
    elif not (_unnamed(table.index) or _unnamed(table.columns)) or (set(rows) & set(columns)):
        odd = reprlib.repr(sorted(set(rows) ^ set(columns)))
        raise ValueError(f"The rows and the columns must name the same states. Correct {odd}.")
    if states is not None and not _unnamed(names):
        raise ValueError("The table already names its states, so leave out `states`.")
    return table, names.tolist() if states is None else states


def _unnamed(labels: pd.Index) -> bool:
    return labels.equals(pd.RangeIndex(len(labels)))


def _names(states: Iterable) -> pd.Index:
    if isinstance(states, Set):
        raise ValueError("states must be a list, in the order of the rows: a set has no order.")
    index = pd.Index(list(states), tupleize_cols=False)
    if twice := index[index.duplicated()].tolist():
        raise ValueError(f"The state {twice[0]!r} is named twice. Give each state its own name.")
    cure = "Merge rare states, or put measurements into bins with pandas.cut."
    fits_in_memory(f"A chain of {len(index):,} states", 10 * len(index) ** 2, cure)  # ten tables
    return index


def _transition_counts(sequence: Any) -> tuple[np.ndarray, pd.Index]:
    """How often each state follows each other one, and the states in sorted order."""
    if isinstance(sequence, str):
        raise ValueError("Pass a list of states: list(text) for letters, text.split() for words.")
    if isinstance(sequence, Mapping | Set) or getattr(sequence, "ndim", 1) != 1:
        raise ValueError("Pass one sequence of states in order, such as a list or table['state'].")
    try:
        codes, seen = pd.factorize(pd.Series(sequence), sort=True)
    except TypeError:
        raise ValueError("Pass one flat sequence. Join several with None between them.") from None
    states, n = _names(seen.tolist()), len(seen)
    now, then = codes[:-1], codes[1:]
    steps = (now * n + then)[(now >= 0) & (then >= 0)]  # a missing value has the code -1
    if steps.size == 0:
        raise ValueError("The sequence holds no step: it needs two observed states in a row.")
    return np.bincount(steps, minlength=n * n).reshape(n, n), states


def _position(state: Any, states: pd.Index) -> int:
    if not isinstance(state, Hashable) or state not in states:
        raise ValueError(f"{state!r} is not one of the states {reprlib.repr(states.tolist())}.")
    return states.get_loc(state)


def _starting_distribution(start: Any, states: pd.Index) -> np.ndarray:
    """p_0, from a state, from probabilities by name, or from probabilities in order."""
    if not is_list_like(start) or (isinstance(start, tuple) and start in states):
        start = {start: 1}
    if isinstance(start, Mapping | pd.Series):
        p = np.zeros(len(states))
        for state, probability in start.items():
            p[_position(state, states)] += probability
    else:
        p = np.asarray(start, dtype=float)
    cure = f"start must be a state, or {len(states)} probabilities that sum to 1."
    if p.shape != states.shape:
        raise ValueError(cure)
    return probabilities(p, lambda: "start", cure)
