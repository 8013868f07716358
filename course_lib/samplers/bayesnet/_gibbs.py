"""Gibbs sampling: redraw each unobserved node in turn, given all the others.

Here nodes are numbered as in `net.nodes`, and x[k] is the code of node k in one whole assignment.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit
from numpy.random import Generator

from course_lib.samplers._checks import Seed, count
from course_lib.samplers._progress import blocks
from course_lib.samplers.bayesnet._ancestral import checked_budget, draw_weighted
from course_lib.samplers.bayesnet._network import Assignment, BayesNet, Node
from course_lib.samplers.bayesnet._samples import Chain

SCOUTS = 16
CANDIDATES = 1_024  # weighted samples drawn at a time in the search for a start


class Flat(NamedTuple):
    """A network as arrays, for Numba. All its log tables lie end to end in `log_p`."""

    log_p: np.ndarray
    states: np.ndarray  # how many each node has
    first: np.ndarray  # node k's links are first[k] to first[k + 1]: itself, then its children
    table: np.ndarray  # for each link, the table in which the node appears ...
    stride: np.ndarray  # ... and how far one step in the node's code moves through that table
    offset: np.ndarray  # where each table begins


@njit(cache=True, inline="always")
def full_conditional(net: Flat, k: int, x: np.ndarray, entry: np.ndarray, p: np.ndarray) -> float:
    """Set p[s] ∝ P(x_k = s | its parents) Π_children P(child | its parents). Return Σp.

    entry[j] is the place in log_p of log P(x_j | its parents) under the current assignment.
    """
    largest = -np.inf
    for s in range(net.states[k]):
        log_p = 0.0
        for link in range(net.first[k], net.first[k + 1]):  # k's own table, and its children's
            log_p += net.log_p[entry[net.table[link]] + (s - x[k]) * net.stride[link]]
        p[s], largest = log_p, max(largest, log_p)
    total = 0.0
    for s in range(net.states[k]):
        p[s] = np.exp(p[s] - largest)
        total += p[s]
    return total


@njit(cache=True, inline="always")
def sweep(
    net: Flat, free: np.ndarray, x: np.ndarray, entry: np.ndarray, p: np.ndarray, u: np.ndarray
) -> None:
    """Redraw each unobserved node from its full conditional, using one uniform number u[i] each."""
    for i, k in enumerate(free):
        threshold = u[i] * full_conditional(net, k, x, entry, p)
        s, passed = 0, p[0]
        while passed <= threshold:
            s += 1
            passed += p[s]
        _set(net, k, s, x, entry)  # the next node sees the new value


@njit(cache=True, inline="always")
def _set(net: Flat, k: int, s: int, x: np.ndarray, entry: np.ndarray) -> None:
    if s != x[k]:
        for link in range(net.first[k], net.first[k + 1]):
            entry[net.table[link]] += (s - x[k]) * net.stride[link]
        x[k] = s


@njit(cache=True)
def _entries(net: Flat, x: np.ndarray) -> np.ndarray:
    entry = net.offset.copy()
    for k in range(len(x)):
        for link in range(net.first[k], net.first[k + 1]):
            entry[net.table[link]] += x[k] * net.stride[link]
    return entry


@njit(cache=True)
def _run(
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
    entry, p = _entries(net, x), np.empty(net.states.max())
    for t in range(len(u)):
        if len(bids):
            log_w = 0.0
            for k in clamped:
                log_w += net.log_p[entry[k]]
            if bids[t] > log_w:
                for k in free:
                    _set(net, k, offers[k, t], x, entry)
        sweep(net, free, x, entry, p, u[t])
        for k in range(len(x)):
            out[k, t] = x[k]


def conditional(net: BayesNet, node: Node, assignment: Assignment) -> pd.Series:
    """P(node | all other nodes), by state. The assignment must cover the node's Markov blanket."""
    codes = net.encode(assignment)
    if missing := [other for other in net.blanket(node) if other not in codes]:
        raise ValueError(f"The conditional of {node!r} depends on {missing}: give their states.")
    flat, x = _flatten(net), np.array([codes.get(k, 0) for k in net.nodes])
    p = np.empty(len(net.states[node]))
    total = full_conditional(flat, net.nodes.index(node), x, _entries(flat, x), p)
    if np.isnan(total):
        raise ValueError(f"The other nodes' states are impossible, whatever the state of {node!r}.")
    return pd.Series(p / total, net.labels(node), name="probability")


def gibbs(
    net: BayesNet,
    evidence: Assignment,
    n: int,
    *,
    burn_in: int = 500,
    start: Assignment | None = None,
    rng: Seed = None,
) -> Chain:
    """One chain of n sweeps, after `burn_in` more, from `start` or from a weighted sample."""
    observed, n, rng = net.encode(evidence), checked_budget(net, n), np.random.default_rng(rng)
    burn_in = count("burn_in", burn_in, least=0)
    given = None if start is None else _checked_start(net, observed, start)
    candidates, log_w = _possible_states(net, observed, n + burn_in, rng)
    if given is not None and not len(log_w):
        candidates, log_w = given[None], np.zeros(1)
    if not len(log_w):
        nothing = np.empty((len(net.nodes), 0), net.code_type)
        return Chain("Gibbs", net, observed, n, nothing, nothing[None])

    # Adding Gumbel noise and taking the largest picks a candidate in proportion to its weight.
    x = candidates[np.argmax(log_w + rng.gumbel(size=len(log_w)))] if given is None else given
    flat, length = _flatten(net), max(50, n // (16 * SCOUTS))
    codes = _chains(net, flat, observed, x[None], burn_in, n, rng)[0]
    scouts = _chains(net, flat, observed, rng.choice(candidates, SCOUTS), length, length, rng)
    return Chain("Gibbs", net, observed, n, codes, scouts)


def _chains(
    net: BayesNet, flat: Flat, observed: dict, starts: np.ndarray, skip: int, n: int, rng: Generator
) -> np.ndarray:
    """Codes of shape (start, node, sweep): n sweeps from each start, after `skip` more."""
    is_free = np.array([node not in observed for node in net.nodes])
    free, clamped = np.flatnonzero(is_free), np.flatnonzero(~is_free)
    x, has_zero = starts.astype(np.intp), np.isinf(flat.log_p).any()
    codes = np.empty((*x.shape, n), net.code_type)
    size = max(1, 2**22 // (len(x) * int(flat.states @ np.diff(flat.first))))
    for block in blocks(skip + n, "sweeps", first=size, most=size):
        steps = block.stop - block.start
        out = np.empty((*x.shape, steps), net.code_type)
        # Zeros can wall off states that no single change reaches. So each sweep is also offered
        # a whole weighted sample, and takes it with probability min(1, its weight / x's weight).
        offers, bids = np.empty((len(x), x.shape[1], 0), net.code_type), np.empty((len(x), 0))
        if has_zero:
            drawn, log_w = draw_weighted(net, observed, len(x) * steps, rng)
            offers = np.stack([column.reshape(-1, steps) for column in drawn.values()], axis=1)
            bids = (log_w + rng.exponential(size=len(log_w))).reshape(-1, steps)
        for c, u in enumerate(rng.random((len(x), steps, len(free)))):
            _run(flat, free, clamped, x[c], u, offers[c], bids[c], out[c])
        if (done := block.stop - skip) > 0:
            codes[..., max(0, done - steps) : done] = out[..., -done:]
    return codes


def _possible_states(
    net: BayesNet, observed: dict, budget: int, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Some whole assignments that fit the evidence, (sample, node), and their log weights."""
    for _ in blocks(budget, "samples", first=CANDIDATES, most=CANDIDATES):
        x, log_w = draw_weighted(net, observed, CANDIDATES, rng)
        if (fitted := log_w > -np.inf).any():
            break
    return np.transpose(list(x.values()))[fitted], log_w[fitted]


def _checked_start(net: BayesNet, observed: dict, start: Assignment) -> np.ndarray:
    codes = observed | net.encode(start)
    for node in net.nodes:
        if node not in codes:
            raise ValueError(f"start must give every unobserved node a state, but lacks {node!r}.")
        if codes[node] != observed.get(node, codes[node]):
            raise ValueError(f"start contradicts the evidence at node {node!r}.")
        if net.tables[node][*(codes[k] for k in net.parents[node]), codes[node]] == 0:
            raise ValueError(f"start is impossible: node {node!r} has probability 0 there.")
    return np.array([codes[node] for node in net.nodes])


def _flatten(net: BayesNet) -> Flat:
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
        first=np.cumsum([0, *map(len, links.values())]),
        table=table,
        stride=strides,
        offset=np.cumsum([0, *map(len, tables[:-1])]),
    )
