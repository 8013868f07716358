"""A discrete Bayesian network, p(x) = Π_k P(x_k | parents of k), and exact inference on it.

Inside the package a state is its position in the node's list of states, called its code.
A factor is a pair: some nodes, and an array of logarithms with an axis for each of them.
Logarithms keep an answer right when the evidence has a probability too small for a float.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from course_lib.samplers._checks import fits_in_memory, positions, probabilities

Node = Hashable
Assignment = Mapping[Any, Any]  # node -> state
Factor = tuple[list[Node], np.ndarray]

# The algorithm


def log_marginal(
    net: BayesNet, keep: list[Node], observed: dict[Node, int], budget: float = math.inf
) -> np.ndarray:
    """log P(keep, observed), with an axis for each node in `keep`, by variable elimination.

    For each other node, multiply the factors that mention it, and sum it out.
    The answer is NaN if those products would hold more than `budget` numbers.
    """
    factors = factors_given(net, keep, observed)
    plan, cost = elimination_plan(net, factors, keep)
    if cost > budget:
        return np.full([len(net.states[k]) for k in keep], np.nan)
    fits_in_memory("Exact inference", cost, "The network has too many links for that. Sample it.")
    for node, others in plan.items():
        involved = [factor for factor in factors if node in factor[0]]
        factors = [factor for factor in factors if node not in factor[0]]
        product = multiply(involved, [node, *others])
        factors.append((others, np.logaddexp.reduce(product, axis=0)))
    return multiply(factors, keep)


def multiply(factors: list[Factor], axes: list[Node]) -> np.ndarray:
    """The logarithm of the factors' product, with an axis for each node in `axes`."""
    product = np.zeros(())
    for nodes, log_values in factors:
        in_order = np.transpose(log_values, [nodes.index(k) for k in axes if k in nodes])
        absent = [i for i, k in enumerate(axes) if k not in nodes]
        product = product + np.expand_dims(in_order, absent)
    return product


def factors_given(net: BayesNet, keep: list[Node], observed: dict[Node, int]) -> list[Factor]:
    """The tables that matter, cut down to the entries that agree with the evidence."""
    factors: list[Factor] = []
    needed = {*keep, *observed}  # and their ancestors: every other table sums out to 1
    for node in reversed(net.nodes):
        if node in needed:
            needed.update(net.parents[node])
            family = [*net.parents[node], node]
            hidden = [k for k in family if k not in observed]
            entries = tuple(observed.get(k, slice(None)) for k in family)
            factors.append((hidden, net.log_tables[node][entries]))
    return factors


def elimination_plan(net: BayesNet, factors: list[Factor], keep: list[Node]) -> tuple[dict, int]:
    """{node: the other nodes in its product}, smallest product first, and their total size."""
    linked: dict[Node, set[Node]] = {}
    for nodes, _ in factors:
        for k in nodes:
            linked.setdefault(k, set()).update(nodes)

    def size(node: Node) -> int:
        return math.prod(len(net.states[k]) for k in linked[node])

    sizes = {node: size(node) for node in linked if node not in keep}
    plan, cost = {}, 0
    while sizes:
        node = min(sizes, key=sizes.__getitem__)
        cost += sizes.pop(node)
        plan[node] = list(linked[node] - {node})
        for other in plan[node]:
            linked[other] = (linked[other] | linked[node]) - {node}
            if other in sizes:
                sizes[other] = size(other)
    return plan, cost


# Public calls


class BayesNet:
    """A network made from {node: {"states": ..., "parents": ..., "table": ...}}.

    Nodes may come in any order. A table is indexed as table[parent 1]...[own state].
    """

    def __init__(self, spec: Mapping[Any, Mapping[str, Any]]) -> None:
        _check_keys(spec)
        self.states = {k: _names(k, "states", spec[k]["states"]) for k in spec}
        self.parents = {k: _names(k, "parents", spec[k].get("parents", ())) for k in spec}
        self.nodes = _parents_first(self.parents)
        self.children: dict[Node, tuple[Node, ...]] = dict.fromkeys(self.nodes, ())
        for node in self.nodes:
            for parent in self.parents[node]:
                self.children[parent] += (node,)
        self.tables = {k: _checked_table(self, k, spec[k]["table"]) for k in self.nodes}
        with np.errstate(divide="ignore"):
            self.log_tables = {k: np.log(table) for k, table in self.tables.items()}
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
        rows = self.combinations(self.parents[node]) if self.parents[node] else [""]
        return pd.DataFrame(self.tables[node].reshape(-1, len(columns)), rows, columns)

    def joint(self) -> pd.Series:
        """The probability of every whole assignment, for a network small enough to list."""
        rows = math.prod(map(len, self.states.values()))
        cure = "Ask about one node, with bayesnet.exact."
        fits_in_memory("The joint table", rows * len(self.nodes), cure)
        p = np.exp(log_marginal(self, list(self.nodes), {}))
        return pd.Series(p.ravel(), self.combinations(self.nodes), name="probability")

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

    def combinations(self, nodes: Iterable[Node]) -> pd.MultiIndex:
        """Every way to give these nodes a state each."""
        return pd.MultiIndex.from_product([self.labels(node) for node in nodes])

    def encode(self, assignment: Assignment | None) -> dict[Node, int]:
        """Turn {node: state} into {node: code}, matching states by name."""
        assignment = {} if assignment is None else assignment
        if not isinstance(assignment, Mapping | pd.Series):
            raise ValueError(f"Give states as a dict, {{node: state}}, not {assignment!r}.")
        for node, state in assignment.items():
            self.require(node)
            if not isinstance(state, Hashable) or state not in self.states[node]:
                states = _listed(self.states[node])
                raise ValueError(f"Node {node!r} has no state {state!r}. Its states are {states}.")
        return {node: self.states[node].index(state) for node, state in assignment.items()}

    def require(self, node: Node) -> None:
        """Refuse a name that is not a node."""
        if not isinstance(node, Hashable) or node not in self.states:
            raise ValueError(f"There is no node {node!r}. The nodes are {_listed(self.nodes)}.")

    @cached_property
    def arrays(self) -> Arrays:
        """The network in the form that the compiled Gibbs sweep reads."""
        number = {node: k for k, node in enumerate(self.nodes)}
        families = [[number[j] for j in (*self.parents[k], k)] for k in self.nodes]
        children = [[number[j] for j in self.children[k]] for k in self.nodes]
        return Arrays(
            np.array([len(self.states[k]) for k in self.nodes]),
            *_end_to_end(families, np.uint32),
            *_end_to_end(children, np.uint32),
            *_end_to_end([self.log_tables[k].ravel() for k in self.nodes], float),
        )

    def __repr__(self) -> str:
        return f"BayesNet({_listed(self.nodes)})"

    def _repr_html_(self) -> str:
        rows = [(_listed(self.states[k]), _listed(self.parents[k])) for k in self.nodes]
        table = pd.DataFrame(rows, list(self.nodes), ["states", "parents"])
        return table.to_html(border=0, max_rows=60)


def exact(net: BayesNet, query: Node, evidence: Assignment | None = None) -> pd.Series:
    """P(query | evidence), by state."""
    states = net.labels(query)
    observed = net.encode(evidence)
    seen = observed.pop(query, None)
    log_p = log_marginal(net, [query], observed)
    if seen is not None:
        log_p = np.where(np.arange(len(states)) == seen, log_p, -np.inf)
    if np.all(log_p == -np.inf):
        raise ValueError(f"The evidence {evidence} is impossible: its probability is 0.")
    return pd.Series(softmax(log_p), states, name="probability")


def evidence_probability(net: BayesNet, evidence: Assignment) -> float:
    """P(evidence): the proportion of samples that rejection keeps, and the mean weight."""
    return math.exp(log_marginal(net, [], net.encode(evidence)))


# Results


class Arrays(NamedTuple):
    """A network with numbered nodes. Node k's part of an array is start[k] to start[k + 1]."""

    states: np.ndarray  # how many each node has
    family: np.ndarray  # a node's parents, and then the node itself
    family_start: np.ndarray
    children: np.ndarray
    children_start: np.ndarray
    log_tables: np.ndarray
    table_start: np.ndarray


def _end_to_end(parts: list, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    """The parts joined into one array, and the place at which each begins."""
    starts = np.cumsum([0, *map(len, parts)], dtype=np.uint32)
    return np.concatenate(parts).astype(dtype), starts


# Checks


def _check_keys(spec: Any) -> None:
    if not isinstance(spec, Mapping) or not spec:
        raise ValueError("A network is a dict of nodes, each with states, parents and a table.")
    for node, entry in spec.items():
        keys = list(entry) if isinstance(entry, Mapping) else []
        if set(keys) - {"parents"} != {"states", "table"}:
            raise ValueError(
                f"Node {node!r} must be a dict with the keys 'states', 'parents' and 'table', "
                f"but its keys are: {_listed(keys) or 'none'}."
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
    arrows = [(parent, node) for node in parents for parent in parents[node]]
    for parent, node in arrows:
        if parent not in parents:
            raise ValueError(
                f"Node {node!r} has the parent {parent!r}, which is not a node. "
                f"The nodes are {_listed(parents)}."
            )
    if all(position[parent] < position[node] for parent, node in arrows):
        return tuple(parents)
    try:
        return tuple(TopologicalSorter(parents).static_order())
    except CycleError as error:
        cycle = " → ".join(map(repr, error.args[1]))
        raise ValueError(f"The network has a cycle: {cycle}. Remove one of its arrows.") from None


def _checked_table(net: BayesNet, node: Node, given: Any) -> np.ndarray:
    name = f"The table of node {node!r}"
    axes = [*net.parents[node], node]
    shape = tuple(len(net.states[k]) for k in axes)
    indices = "".join(f"[{k}]" for k in axes)
    wanted = f"{name} must be nested lists of numbers with shape {shape}, as table{indices}"
    numbers = _in_order(net, node, given, axes)
    try:
        table = np.array(numbers, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{wanted}. It is ragged, or holds something else.") from None
    if table.shape != shape:
        raise ValueError(f"{wanted}, but its shape is {table.shape}.")

    def row_name(*codes: int) -> str:
        states = [f"{k}={net.states[k][i]!r}" for k, i in zip(axes[:-1], codes, strict=True)]
        return f"{name} given {', '.join(states)}" if states else name

    cure = f"Each innermost list runs over the node's own states: {_listed(net.states[node])}."
    table = probabilities(table, row_name, cure, rounding=1e-5)
    table.flags.writeable = False  # an edit would leave log_tables behind
    return table


def _in_order(net: BayesNet, node: Node, table: Any, axes: list[Node]) -> Any:
    """Put each labelled part of a table in the order of the states, one axis after another."""
    axis, *rest = axes
    if isinstance(table, list | tuple) and rest:
        return [_in_order(net, node, part, rest) for part in table]
    if isinstance(table, pd.DataFrame) and not rest:
        table = table.squeeze(axis=0)  # a node without parents has one row
    if not isinstance(table, pd.Series | pd.DataFrame):
        return table
    name, levels = f"The table of node {node!r}", table.index.names
    if axis not in levels and set(levels) & {node, *net.parents[node]}:
        raise ValueError(f"{name} needs its parents in the rows and its own states in the columns.")
    level = axis if axis in levels else 0
    if len(levels) > 1 and rest:
        labels = table.index.unique(level)
        parts = [table.xs(label, level=level) for label in labels]
    else:
        labels = table.index.get_level_values(level)
        parts = [table.iloc[i] for i in range(len(table))]
    order = positions(name, labels, net.labels(axis))
    return [_in_order(net, node, parts[i], rest) if rest else parts[i] for i in order]


def _listed(names: Iterable[Any], most: int = 50) -> str:
    shown = [repr(name) for name in names]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")
