"""The network itself: its graph, its tables, and the checks on both.

Inside the package a state is its position in the node's list of states, called its code.
"""

import math
from collections.abc import Hashable, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import pandas as pd

from course_lib.samplers._common import by_name, count

Node = Hashable
Assignment = Mapping[Any, Any]  # node -> state

ROW_TOLERANCE = 1e-5
MAX_JOINT = 2**24


class BayesNet:
    """p(x) = Π_k P(x_k | parents of k), from {node: {"states":, "parents":, "table":}}.

    Nodes may come in any order. A table is indexed as table[parent 1]...[own state].
    """

    def __init__(self, spec: Mapping[Any, Mapping[str, Any]]) -> None:
        if not isinstance(spec, Mapping) or not spec:
            raise ValueError("A network is a dict of nodes, each with states, parents and a table.")
        for node, entry in spec.items():
            _check_keys(node, entry)
        self.states = {node: _names(node, "states", spec[node]["states"]) for node in spec}
        self.parents = {
            node: _names(node, "parents", spec[node].get("parents", ())) for node in spec
        }
        self.nodes = _parents_first(self.parents)
        self.tables = {node: self._checked_table(node, spec[node]["table"]) for node in self.nodes}
        self.children: dict[Node, tuple[Node, ...]] = dict.fromkeys(self.nodes, ())
        for node in self.nodes:
            for parent in self.parents[node]:
                self.children[parent] += (node,)
        with np.errstate(divide="ignore"):
            self.log_tables = {node: np.log(table) for node, table in self.tables.items()}
        self.code_type = np.min_scalar_type(-max(map(len, self.states.values())))

    def blanket(self, node: Node) -> list[Node]:
        """The Markov blanket: the node's parents, its children, and their other parents."""
        self.require(node)
        near = {*self.parents[node], *self.children[node]}
        near.update(*(self.parents[child] for child in self.children[node]))
        return [other for other in self.nodes if other in near and other != node]

    def table(self, node: Node) -> pd.DataFrame:
        """P(node | parents): a row per combination of the parents, a column per state."""
        columns = self.labels(node)
        rows = self._combinations(self.parents[node]) if self.parents[node] else [""]
        return pd.DataFrame(self.tables[node].reshape(-1, len(columns)), rows, columns)

    def joint(self) -> pd.Series:
        """The probability of every whole assignment, for a network small enough to list."""
        shape = [len(self.states[node]) for node in self.nodes]
        count("The number of whole assignments", math.prod(shape), most=MAX_JOINT)
        x = dict(zip(self.nodes, np.indices(shape, sparse=True), strict=True))
        p = math.prod(self.tables[k][*(x[j] for j in self.parents[k]), x[k]] for k in self.nodes)
        return pd.Series(np.ravel(p), self._combinations(self.nodes), name="probability")

    def row(self, node: Node, x: Mapping[Node, Any]) -> Any:
        """The row of the node's table that its parents' codes pick out, for each sample in x."""
        row: Any = np.intp(0)
        for parent in self.parents[node]:
            row = row * len(self.states[parent]) + x[parent]
        return row

    def labels(self, node: Node) -> pd.Index:
        """The node's states, as an index."""
        self.require(node)
        return pd.Index(self.states[node], name=node, tupleize_cols=False)

    def encode(self, assignment: Assignment | None) -> dict[Node, int]:
        """Turn {node: state} into {node: code}, matching states by name."""
        if assignment is not None and not isinstance(assignment, Mapping | pd.Series):
            raise ValueError(f"Give states as a dict, {{node: state}}, not {assignment!r}.")
        codes = {}
        for node, state in ({} if assignment is None else assignment).items():
            self.require(node)
            if not isinstance(state, Hashable) or state not in self.states[node]:
                raise ValueError(
                    f"Node {node!r} has no state {state!r}. "
                    f"Its states are {_listed(self.states[node])}."
                )
            codes[node] = self.states[node].index(state)
        return codes

    def decode(self, codes: np.ndarray) -> pd.DataFrame:
        """Turn codes of shape (node, sample) into a table with a row per sample."""
        columns = {
            node: pd.Categorical.from_codes(column, self.labels(node).rename(None), validate=False)
            for node, column in zip(self.nodes, codes, strict=True)
        }
        return pd.DataFrame(columns, copy=False)

    def require(self, node: Node) -> None:
        """Refuse a name that is not a node."""
        if not isinstance(node, Hashable) or node not in self.states:
            raise ValueError(f"There is no node {node!r}. The nodes are {_listed(self.nodes)}.")

    def __repr__(self) -> str:
        return f"BayesNet({_listed(self.nodes)})"

    def _repr_html_(self) -> str:
        rows = [(_listed(self.states[k]), _listed(self.parents[k])) for k in self.nodes]
        table = pd.DataFrame(rows, list(self.nodes), ["states", "parents"])
        return table.to_html(border=0, max_rows=60)

    def _combinations(self, nodes: Iterable[Node]) -> pd.Index:
        return pd.MultiIndex.from_product([self.labels(node) for node in nodes])

    def _checked_table(self, node: Node, numbers: Any) -> np.ndarray:
        axes = (*self.parents[node], node)
        shape = tuple(len(self.states[axis]) for axis in axes)
        wanted = (
            f"The table of node {node!r} must be nested lists of numbers with shape {shape}, "
            f"indexed as table{''.join(f'[{axis}]' for axis in axes)}"
        )
        name = f"The table of node {node!r}"
        if isinstance(numbers, pd.DataFrame) and len(axes) == 2:
            rows = by_name(
                name, pd.Series(range(len(numbers)), numbers.index), self.states[axes[0]]
            )
            numbers = [by_name(name, numbers.iloc[i], self.states[node]) for i in rows]
        numbers = by_name(name, numbers, self.states[node])
        try:
            table = np.array(numbers, dtype=float)
        except (TypeError, ValueError):
            raise ValueError(f"{wanted}. It is ragged, or holds something else.") from None
        if table.shape != shape:
            raise ValueError(f"{wanted}, but its shape is {table.shape}.")
        if not np.all(table >= 0):
            raise ValueError(f"The table of node {node!r} holds a negative or missing probability.")
        sums = table.sum(axis=-1, keepdims=True)
        for row in np.argwhere(np.abs(sums - 1) > ROW_TOLERANCE)[:1]:
            given = [f"{k}={self.states[k][i]!r}" for k, i in zip(axes[:-1], row, strict=False)]
            raise ValueError(
                f"The probabilities of node {node!r}{' given ' * bool(given)}{', '.join(given)} "
                f"sum to {sums[*row]:.7g}, not 1. Each innermost list runs over the node's own "
                f"states: {_listed(self.states[node])}."
            )
        table /= sums
        table.flags.writeable = False  # an edit would leave log_tables behind
        return table


def _check_keys(node: Node, entry: Any) -> None:
    keys = set(entry) if isinstance(entry, Mapping) else set()
    if keys - {"parents"} != {"states", "table"}:
        raise ValueError(
            f"Node {node!r} must be a dict with the keys 'states', 'parents' and 'table', "
            f"but its keys are: {_listed(sorted(keys, key=str)) or 'none'}."
        )


def _names(node: Node, what: str, names: Any) -> tuple[Any, ...]:
    """A set is refused, because the table depends on the order."""
    if isinstance(names, Iterable) and not isinstance(names, str | set | frozenset):
        names = tuple(name.item() if isinstance(name, np.generic) else name for name in names)
        valid = all(isinstance(name, Hashable) and pd.isna(name) is not True for name in names)
        if valid and len(set(names)) == len(names) and (names or what == "parents"):
            return names
    raise ValueError(f"The {what} of node {node!r} must be a list of distinct names: {names!r}.")


def _parents_first(parents: dict[Node, tuple[Node, ...]]) -> tuple[Node, ...]:
    """The nodes in the order given if that puts parents first, otherwise in one that does."""
    position = {node: i for i, node in enumerate(parents)}
    for node in parents:
        for parent in parents[node]:
            if parent not in parents:
                raise ValueError(
                    f"Node {node!r} has the parent {parent!r}, which is not a node. "
                    f"The nodes are {_listed(parents)}."
                )
    if all(position[parent] < position[node] for node in parents for parent in parents[node]):
        return tuple(parents)
    try:
        return tuple(TopologicalSorter(parents).static_order())
    except CycleError as error:
        cycle = " → ".join(map(repr, error.args[1]))
        raise ValueError(f"The network has a cycle: {cycle}. Remove one of its arrows.") from None


def _listed(names: Iterable[Any], most: int = 50) -> str:
    shown = [repr(name) for name in names]
    return ", ".join(shown[:most]) + ", ..." * (len(shown) > most)
