"""Finite Markov chains. T[i, j] = P(next = j | now = i), so each row of T sums to 1."""

import reprlib
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numba import njit
from numpy.random import Generator
from scipy.sparse import csgraph, csr_array

from course_lib.samplers import _chain_input
from course_lib.samplers._common import Seed, blocks, count, fits_in_memory, positive


class MarkovChain:
    """A transition matrix with named states. A DataFrame brings its own names."""

    def __init__(self, matrix: Any, states: Iterable[Hashable] | None = None) -> None:
        self._T, self._states = _chain_input.transition_matrix(matrix, states)
        self.counts: pd.DataFrame | None = None
        self.std_error: pd.DataFrame | None = None

    @classmethod
    def fit(cls, sequence: Iterable[Hashable], *, pseudocount: float = 0) -> "MarkovChain":
        """T_ij = n_ij / n_i, where n_ij counts the steps from i to j, plus `pseudocount`.

        A missing value breaks the sequence: no step is counted into it, out of it or across it.
        """
        seen, states = _chain_input.transition_counts(sequence)
        n_ij = seen + (0 if pseudocount == 0 else positive("pseudocount", pseudocount))
        n_i = n_ij.sum(axis=1, keepdims=True)
        if not n_i.all():
            raise ValueError(
                f"Nothing ever follows the state {states.tolist()[n_i.argmin()]!r}: it is seen "
                "only last or before a gap, so its row of T is unknown. Remove it from the "
                "sequence, or pass a small pseudocount, such as 0.01, to add to every count."
            )
        chain = cls(n_ij / n_i, states)
        chain.counts = chain._square(seen)
        # Adding a success and a failure keeps a step that was never seen from looking impossible.
        trials = seen.sum(axis=1, keepdims=True) + 2
        p = (seen + 1) / trials
        chain.std_error = chain._square(np.sqrt(p * (1 - p) / trials))
        return chain

    def lazy(self, stay: float = 0.5) -> "MarkovChain":
        """stay·I + (1 - stay)·T, which has the same stationary laws and, for stay > 0, period 1."""
        if not 0 <= stay < 1:
            raise ValueError(f"stay must be at least 0 and below 1, not {stay!r}.")
        return MarkovChain(stay * np.eye(len(self._T)) + (1 - stay) * self._T, self._states)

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
        return pd.Series(self._periods, self._states, name="period", copy=True)

    @property
    def irreducible(self) -> bool:
        return len(self._classes) == 1

    @property
    def converges(self) -> bool:
        """Whether p_t tends to one and the same law from every start."""
        return len(self._closed) == 1 and bool(self._periods[self._closed[0][0]] == 1)

    @property
    def ergodic(self) -> bool:
        """Irreducible and aperiodic. A finite irreducible chain is always positive recurrent."""
        return self.irreducible and self.converges

    @property
    def stationary(self) -> pd.DataFrame:
        """A row π, with πT = π, per closed class. Every stationary law is a mixture of the rows."""
        laws = np.zeros((len(self._closed), len(self._T)))
        for law, members in zip(laws, self._closed, strict=True):
            law[members] = np.exp(self._log_pi[members])
        return pd.DataFrame(laws, columns=self._states).rename_axis("closed class")

    @property
    def flows(self) -> pd.DataFrame:
        """π_i T_ij: the share of all steps, in the long run, that go from i to j."""
        if len(self._closed) > 1:
            raise ValueError(
                f"This chain has {len(self._closed)} closed classes, so π and its flows depend on "
                "the start. Choose a law: chain.matrix.mul(chain.stationary.iloc[0], axis=0)."
            )
        return self._square(np.exp(self._log_pi)[:, None] * self._T)

    @property
    def reversible(self) -> bool:
        """Detailed balance: π_i T_ij = π_j T_ji, to six digits, for every stationary law."""
        with np.errstate(divide="ignore"):
            log_flows = self._log_pi[:, None] + np.log(self._T)
        return bool(np.allclose(log_flows, log_flows.T, rtol=0, atol=_chain_input.ROUNDING))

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
        return float(np.sort([0, *np.abs(values)])[-2].clip(max=1))

    def evolve(self, steps: int, *, start: Hashable | Mapping | Iterable[float]) -> pd.DataFrame:
        """The exact laws p_0, ..., p_steps, one per row, from a state or a law over the states."""
        steps = count("steps", steps, least=0)
        fits_in_memory("Keeping every law", (steps + 1) * len(self._T), "Take fewer steps.")
        p = np.empty((steps + 1, len(self._T)))
        p[0] = _chain_input.starting_law(start, self._states)
        for block in blocks(steps, "steps"):
            for t in range(block.start, block.stop):
                p[t + 1] = p[t] @ self._T
        return pd.DataFrame(p, columns=self._states, copy=False).rename_axis("t")

    def simulate(self, n: int, *, start: Hashable = None, rng: Seed = None) -> pd.Series:
        """One path of n states, of which the first is `start` (by default, the first state)."""
        n, rng = count("n", n), np.random.default_rng(rng)
        i = 0 if start is None else _chain_input.position(start, self._states)
        numeric = self._states.dtype.kind in "biuf"
        labels = np.array(self._states) if numeric else np.arange(len(self._T), dtype=np.int16)
        path = np.empty(n, dtype=labels.dtype)
        path[0] = labels[i]
        for block in blocks(n - 1, "steps", first=2**20, most=2**20):
            i = walk(i, *self._lookup, labels, path[1:][block], rng)
        values = path if numeric else pd.Categorical.from_codes(path, self._states, validate=False)
        return pd.Series(values, name="state", copy=False)

    def summary(self) -> pd.DataFrame:
        """A row per state. `stationary` is its long-run share of time within its closed class."""
        number = np.empty(len(self._T), dtype=int)
        for c, members in enumerate(self._classes):
            number[members] = c
        columns = {"class": number, "recurrent": self.recurrent, "period": self.periods}
        return pd.DataFrame(columns | {"stationary": np.exp(self._log_pi)}, self._states)

    def __repr__(self) -> str:
        return f"MarkovChain(states={reprlib.repr(self.states)})"

    def _repr_html_(self) -> str:
        return self.matrix.to_html(max_rows=12, max_cols=12, float_format="{:.4g}".format)

    def _square(self, values: np.ndarray) -> pd.DataFrame:
        names = self._states
        return pd.DataFrame(values, names.rename("from"), names.rename("to"), copy=True)

    @cached_property
    def _arrows(self) -> csr_array:
        return csr_array(self._T > 0)  # given T itself, SciPy would drop its tiny entries

    @cached_property
    def _classes(self) -> list[np.ndarray]:
        _, labels = csgraph.connected_components(self._arrows, connection="strong")
        return [np.flatnonzero(labels == label) for label in pd.unique(labels)]

    @cached_property
    def _closed(self) -> list[np.ndarray]:
        return [c for c in self._classes if not np.delete(self._T[c], c, axis=1).any()]

    @cached_property
    def _periods(self) -> np.ndarray:
        periods = np.empty(len(self._T), dtype=int)
        for members in self._classes:
            arrows = csr_array(self._T[np.ix_(members, members)] > 0)
            depth = csgraph.dijkstra(arrows, indices=0, unweighted=True).astype(int)
            i, j = arrows.nonzero()
            # Any two routes to j differ in length by a multiple of the period.
            periods[members] = np.gcd.reduce(depth[i] + 1 - depth[j])
        return periods

    @cached_property
    def _log_pi(self) -> np.ndarray:
        """The stationary laws of all the closed classes, side by side in one vector."""
        log_pi = np.full(len(self._T), -np.inf)
        for members in self._closed:
            # In this order each state has an arrow to an earlier one, so GTH never divides by 0.
            order, _ = csgraph.breadth_first_order(self._arrows[members][:, members].T, 0)
            log_pi[members[order]] = _gth(self._T[np.ix_(members[order], members[order])])
        return log_pi

    @cached_property
    def _lookup(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cumulative sums, and for each slice of [0, 1) the first state it can pick."""
        cdf = self._T.cumsum(axis=1)
        cdf /= cdf[:, -1:]  # exactly 1 at the end, so that every u < 1 finds a state
        slices = max(256, 1 << len(cdf).bit_length())  # a power of two: u * slices is exact
        edges = np.arange(slices) / slices
        return cdf, np.array([row.searchsorted(edges, "right") for row in cdf], dtype=np.uint16)


def _gth(T: np.ndarray) -> np.ndarray:
    """log π of an irreducible T, by Grassmann, Taksar and Heyman's elimination. Overwrites T.

    It never subtracts, so even the tiniest probabilities keep all their digits.
    """
    n = len(T)
    for block in blocks(n - 1, "states", first=10**8 // n**2):  # a small chain is one block
        for k in range(n - 1 - block.start, n - 1 - block.stop, -1):
            _bypass(T, k)
    log_pi = np.zeros(n)
    with np.errstate(divide="ignore"):
        for k in range(1, n):  # among states 0..k, what flows into k equals what flows out
            inflow = np.logaddexp.reduce(log_pi[:k] + np.log(T[:k, k]))
            log_pi[k] = inflow - np.log(T[k, :k].sum())
    return log_pi - np.logaddexp.reduce(log_pi)


@njit(cache=True)
def _bypass(T: np.ndarray, k: int) -> None:
    """Remove state k from states 0..k: a step into it goes straight on to where it would lead."""
    onward = T[k, :k] / T[k, :k].sum()
    for i in range(k):
        into = T[i, k]
        if into > 0:
            for j in range(k):
                T[i, j] += into * onward[j]


@njit(cache=True)
def next_state(cdf: np.ndarray, i: int, u: float, j: int = 0) -> int:
    """Where u sends the chain from state i: the first j with cdf[i, j] > u."""
    while cdf[i, j] <= u:
        j += 1
    return j


@njit(cache=True)
def walk(
    i: Any, cdf: np.ndarray, guide: np.ndarray, labels: np.ndarray, path: np.ndarray, rng: Generator
) -> int:
    """Fill the path with the labels of the states that follow i, and return the last state."""
    i = np.uint16(i)  # an unsigned index needs no test for counting from the end
    for t in range(len(path)):
        u = rng.random()
        guess = guide[i, int(u * guide.shape[1])]  # never too far, and nearly always the answer
        i = np.uint16(next_state(cdf, i, u, guess))
        path[t] = labels[i]
    return i
