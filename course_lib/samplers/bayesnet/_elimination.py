"""Exact inference by variable elimination: sum out one node at a time, cheapest first.

A factor is a pair: some nodes, and an array of logarithms with an axis for each. Logarithms keep
the answer right when the evidence has a probability too small for a float.
"""

import math

import numpy as np
import pandas as pd

from course_lib.samplers._common import blocks
from course_lib.samplers._estimate import shares
from course_lib.samplers.bayesnet._network import Assignment, BayesNet, Node

Factor = tuple[list[Node], np.ndarray]

MAX_FACTOR = 2**26


def exact(net: BayesNet, query: Node, evidence: Assignment | None = None) -> pd.Series:
    """P(query | evidence), by state."""
    states, observed = net.labels(query), net.encode(evidence)
    if query in observed:
        is_observed = np.arange(len(states)) == observed[query]
        log_p = np.where(is_observed, _log_marginal(net, [], observed), -np.inf)
    else:
        log_p = _log_marginal(net, [query], observed)
    if np.all(log_p == -np.inf):
        raise ValueError(
            f"The evidence {evidence} is impossible: the tables give it probability 0."
        )
    return pd.Series(shares(log_p), states, name="probability")


def evidence_probability(net: BayesNet, evidence: Assignment) -> float:
    """P(evidence): the share of its samples that rejection keeps, and the mean weight."""
    return math.exp(_log_marginal(net, [], net.encode(evidence)))


def _log_marginal(net: BayesNet, keep: list[Node], observed: dict[Node, int]) -> np.ndarray:
    """log P(keep, observed), with an axis for each node in `keep`."""
    needed = {*keep, *observed}  # and their ancestors: every other table sums out to 1
    factors: list[Factor] = []
    for node in reversed(net.nodes):
        if node in needed:
            needed.update(net.parents[node])
            family = [*net.parents[node], node]
            log_table = net.log_tables[node][*(observed.get(k, slice(None)) for k in family)]
            factors.append(([k for k in family if k not in observed], log_table))

    order = _cheapest_order(net, factors, keep)
    for step in blocks(len(order), "nodes", first=1, most=1):
        node = order[step.start]
        involved = [factor for factor in factors if node in factor[0]]
        factors = [factor for factor in factors if node not in factor[0]]
        axes = list(dict.fromkeys([node, *(k for nodes, _ in involved for k in nodes)]))
        factors.append((axes[1:], np.logaddexp.reduce(_product(involved, axes), axis=0)))
    return _product(factors, keep)


def _product(factors: list[Factor], axes: list[Node]) -> np.ndarray:
    total = np.zeros(())
    for nodes, log_values in sorted(factors, key=lambda factor: factor[1].size):
        in_order = np.transpose(log_values, [nodes.index(k) for k in axes if k in nodes])
        total = total + np.expand_dims(
            in_order, tuple(i for i, k in enumerate(axes) if k not in nodes)
        )
    return total


def _cheapest_order(net: BayesNet, factors: list[Factor], keep: list[Node]) -> list[Node]:
    """Plan the whole elimination greedily, so that a hopeless one is refused before it starts."""
    linked: dict[Node, set[Node]] = {}
    for nodes, _ in factors:
        for node in nodes:
            linked.setdefault(node, set()).update(nodes)

    def size(node: Node) -> int:
        return math.prod(len(net.states[k]) for k in linked[node])

    sizes = {node: size(node) for node in linked if node not in keep}
    order = []
    while sizes:
        node = min(sizes, key=sizes.__getitem__)
        if (cells := sizes.pop(node)) > MAX_FACTOR:
            raise ValueError(
                f"Summing out node {node!r} needs a table of {cells:,} numbers; the limit is "
                f"{MAX_FACTOR:,}. The network is too tightly linked for exact inference: sample it."
            )
        order.append(node)
        neighbours = linked.pop(node) - {node}
        for other in neighbours:
            linked[other] = (linked[other] | neighbours) - {node}
            if other in sizes:
                sizes[other] = size(other)
    return order
