"""What a student passes to `MarkovChain`, checked and turned into arrays."""

import reprlib
from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

MAX_STATES = 5_000
ROUNDING = 1e-6


def transition_matrix(matrix: Any, states: Iterable | None) -> tuple[np.ndarray, pd.Index]:
    """A copy of the matrix whose rows sum to 1, and the names of its states."""
    if isinstance(matrix, Mapping):
        raise ValueError("Turn a dict of rows into a table first: pd.DataFrame(rows).T.fillna(0).")
    if isinstance(matrix, pd.DataFrame):
        matrix, states = _labelled(matrix, states)
    try:
        T = np.asarray(matrix, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The matrix must be rows of numbers, all of one length ({error}). "
            "For an observed sequence of states, use MarkovChain.fit."
        ) from None
    if T.ndim != 2 or T.shape[0] != T.shape[1] or T.size == 0:
        raise ValueError(
            f"The matrix must be square, with a row and a column per state, not of shape {T.shape}."
            " For an observed sequence of states, use MarkovChain.fit."
        )
    _few_enough(len(T))
    index = _names(range(len(T)) if states is None else states)
    if len(index) != len(T):
        raise ValueError(f"The matrix has {len(T)} rows, but {len(index)} states are named.")
    names = index.tolist()
    if not (valid := np.isfinite(T) & (T >= 0)).all():
        i, j = np.argwhere(~valid)[0]
        raise ValueError(
            f"Row {names[i]!r}, column {names[j]!r} holds {T[i, j]:g}, which is not a probability. "
            "Write 0 for a step that cannot happen."
        )
    sums = T.sum(axis=1)
    if (wrong := np.flatnonzero(abs(sums - 1) > ROUNDING)).size:
        cure = "If the entries are counts or rounded, divide each row by its sum."
        if np.allclose(T.sum(axis=0), 1, rtol=0, atol=ROUNDING):
            cure = "The columns do sum to 1, so the matrix looks transposed: pass its transpose."
        raise ValueError(f"Row {names[wrong[0]]!r} sums to {sums[wrong[0]]:.7g}, not 1. {cure}")
    return np.ascontiguousarray(T / sums[:, None]), index


def transition_counts(sequence: Any) -> tuple[np.ndarray, pd.Index]:
    """How often each state follows each other one, and the states in sorted order."""
    if isinstance(sequence, str):
        raise ValueError("Pass a list of states: list(text) for letters, text.split() for words.")
    if isinstance(sequence, Mapping | Set) or getattr(sequence, "ndim", 1) != 1:
        raise ValueError("Pass one sequence of states in order, such as a list or table['state'].")
    try:
        codes, states = pd.factorize(pd.Series(sequence), sort=True)
    except TypeError:
        raise ValueError(
            "Pass one flat sequence of names or numbers. To join several, put None between them."
        ) from None
    n = _few_enough(len(states))
    now, then = codes[:-1], codes[1:]
    steps = (now * n + then)[(now >= 0) & (then >= 0)]  # a missing value has the code -1
    if steps.size == 0:
        raise ValueError("The sequence holds no step: it needs two observed states in a row.")
    return np.bincount(steps, minlength=n * n).reshape(n, n), _names(states.tolist())


def position(state: Any, states: pd.Index) -> int:
    if not isinstance(state, Hashable) or state not in states:
        raise ValueError(f"{state!r} is not one of the states {reprlib.repr(states.tolist())}.")
    return states.get_loc(state)


def starting_law(start: Any, states: pd.Index) -> np.ndarray:
    """p_0, from a state, from probabilities by name, or from probabilities in order."""
    if not is_list_like(start) or (isinstance(start, tuple) and start in states):
        start = {start: 1}
    if isinstance(start, Mapping | pd.Series):
        p = np.zeros(len(states))
        for state, probability in start.items():
            p[position(state, states)] += probability
    else:
        p = np.asarray(start)
    is_law = p.shape == states.shape and p.dtype.kind in "iuf" and (p >= 0).all()
    if not (is_law and abs(p.sum() - 1) <= ROUNDING):
        raise ValueError(
            f"start must be a state, or {len(states)} probabilities that sum to 1, "
            f"not {reprlib.repr(start)}."
        )
    return p / p.sum()


def _labelled(table: pd.DataFrame, states: Iterable | None) -> tuple[pd.DataFrame, Iterable | None]:
    """Put a table's columns in the order of its rows, and take its names for the states."""
    if table.shape[1] == len(table) + 1 and _unnamed(table.index):
        first = table.columns[0]  # a table read from a file has the row names in a column
        if set(map(str, table[first])) == set(map(str, table.columns[1:])):
            table = table.set_index(first)
    rows, columns = [str(r) for r in table.index], [str(c) for c in table.columns]
    names = table.columns if _unnamed(table.index) else table.index
    if sorted(rows) == sorted(columns):
        _names(rows)  # a repeated name would pick its columns twice
        table, names = table.set_axis(columns, axis=1)[rows], table.index
    elif not (_unnamed(table.index) or _unnamed(table.columns)) or (set(rows) & set(columns)):
        odd = reprlib.repr(sorted(set(rows) ^ set(columns)))
        raise ValueError(
            f"The rows and the columns must name the same states, but only one of them has {odd}. "
            "Correct the table's index or its columns."
        )
    if states is not None and not _unnamed(names):
        raise ValueError("The table already names its states, so leave out `states`.")
    return table, names.tolist() if states is None else states


def _unnamed(labels: pd.Index) -> bool:
    return labels.equals(pd.RangeIndex(len(labels)))


def _names(states: Iterable) -> pd.Index:
    if isinstance(states, Set):
        raise ValueError("states must be a list, in the order of the rows: a set has no order.")
    index = pd.Index(list(states), tupleize_cols=False)
    if index.hasnans:
        raise ValueError("A state has a missing name. Give every state one.")
    if not index.is_unique:
        twice = index[index.duplicated()].tolist()[0]
        raise ValueError(f"The state {twice!r} is named twice. Give each state its own name.")
    return index


def _few_enough(states: int) -> int:
    if states > MAX_STATES:
        raise ValueError(
            f"There are {states:,} states; the limit is {MAX_STATES:,}. "
            "Merge rare states, or put measurements into bins with pandas.cut."
        )
    return states
