"""The compiled Gibbs sweep: redraw each unobserved node in turn, given all the others.

Here nodes are numbered as in `net.nodes`, and x[k] is the code of node k in one whole assignment.
entry[k] is where log P(x_k | its parents), for that assignment, lies among all the tables.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from course_lib.samplers.bayesnet._network import BayesNet, Node


class Flat(NamedTuple):
    """A network as arrays, for Numba. All its log tables lie end to end in `log_p`."""

    log_p: np.ndarray
    states: np.ndarray  # how many each node has
    first: np.ndarray  # node k's links are first[k] to first[k + 1]: itself, then its children
    table: np.ndarray  # for each link, the table in which the node appears ...
    stride: np.ndarray  # ... and how far one step in the node's code moves through that table
    offset: np.ndarray  # where each table begins


# These functions make no arrays, so Numba's reference counting, which would double the time of a
# small network's sweep, is switched off.
compiled = njit(cache=True, forceinline=True, _nrt=False)  # type: ignore[call-overload]


@compiled
def full_conditional(net: Flat, k: int, x: np.ndarray, entry: np.ndarray, p: np.ndarray) -> float:
    """Set p[s] ∝ P(x_k = s | its parents) Π_children P(child | its parents), and return Σp."""
    largest, total = -np.inf, 0.0
    for s in range(net.states[k]):
        log_p = 0.0
        for link in range(net.first[k], net.first[k + 1]):  # k's own table, and each child's
            log_p += log_entry(net, link, s - x[k], entry)  # its entry, if x[k] were s
        p[s], largest = log_p, max(largest, log_p)
    for s in range(net.states[k]):  # leave logarithms, scaled so that nothing underflows
        p[s] = np.exp(p[s] - largest) if p[s] < largest else 1.0
        total += p[s]
    return total if largest > -np.inf else 0.0


@compiled
def sweep(
    net: Flat, free: np.ndarray, x: np.ndarray, entry: np.ndarray, p: np.ndarray, u: np.ndarray
) -> None:
    """Redraw each unobserved node from its full conditional, with one uniform number u[i] each."""
    for i, k in enumerate(free):
        total = full_conditional(net, k, x, entry, p)
        s = pick(p, net.states[k], u[i] * total)  # s with probability p[s] / total
        assign(net, k, s, x, entry)  # x[k] = s at once, so the next node sees it


@compiled
def log_entry(net: Flat, link: int, change: int, entry: np.ndarray) -> float:
    """The linked table's entry after a change of code. An unsigned index skips a test for < 0."""
    return net.log_p[np.uintp(entry[net.table[link]] + change * net.stride[link])]


@compiled
def pick(p: np.ndarray, states: int, threshold: float) -> int:
    """The number of running totals of p that the threshold passes."""
    s, total = 0, 0.0
    for j in range(states - 1):
        total += p[j]
        s += total <= threshold
    return s


@compiled
def assign(net: Flat, k: int, s: int, x: np.ndarray, entry: np.ndarray) -> None:
    """Set x[k] = s, and move `entry` along in each table that mentions node k."""
    for link in range(net.first[k], net.first[k + 1]):
        entry[net.table[link]] += (s - x[k]) * net.stride[link]
    x[k] = s


@njit(cache=True)
def entries(net: Flat, x: np.ndarray) -> np.ndarray:
    """Work out `entry` from scratch."""
    entry = net.offset.copy()
    for k in range(len(x)):
        for link in range(net.first[k], net.first[k + 1]):
            entry[net.table[link]] += x[k] * net.stride[link]
    return entry


@njit(cache=True)
def run(
    net: Flat,
    free: np.ndarray,
    clamped: np.ndarray,
    x: np.ndarray,
    u: np.ndarray,
    offers: np.ndarray,
    bids: np.ndarray,
    out: np.ndarray,
) -> None:
    """A sweep per row of u. Before it, offer t replaces x if its bid beats x's log weight."""
    entry, p = entries(net, x), np.empty(net.states.max())
    for t in range(len(u)):
        if len(bids):
            log_w = 0.0
            for k in clamped:
                log_w += net.log_p[entry[k]]
            if bids[t] > log_w:
                for k in free:
                    assign(net, k, offers[k, t], x, entry)
        sweep(net, free, x, entry, p, u[t])
        for k in range(len(x)):
            out[k, t] = x[k]


def flatten(net: BayesNet) -> Flat:
    """Lay the network out as arrays."""
    links: dict[Node, list[tuple[int, int]]] = {node: [] for node in net.nodes}
    for j, node in enumerate(net.nodes):
        stride = 1
        for member in reversed([*net.parents[node], node]):
            links[member].append((j, stride))
            stride *= len(net.states[member])
    table, strides = np.array([link for node in net.nodes for link in links[node]]).T.copy()
    tables = [net.log_tables[node].ravel() for node in net.nodes]
    return Flat(
        log_p=np.concatenate(tables),
        states=np.array([len(net.states[node]) for node in net.nodes]),
        first=np.cumsum([0, *map(len, links.values())], dtype=np.uint32),
        table=table.astype(np.uint32),
        stride=strides,
        offset=np.cumsum([0, *map(len, tables[:-1])]),
    )
