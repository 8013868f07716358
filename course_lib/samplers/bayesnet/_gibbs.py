"""Gibbs sampling on a network: where a chain starts, how it is run, and its scouts."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from course_lib.samplers._common import Seed, blocks, count
from course_lib.samplers.bayesnet._ancestral import checked_budget, draw_weighted
from course_lib.samplers.bayesnet._network import Assignment, BayesNet, Node
from course_lib.samplers.bayesnet._samples import Chain
from course_lib.samplers.bayesnet._sweep import Flat, entries, flatten, full_conditional, run

SCOUTS = 16
RARE_STATES = 32  # the most that get scouts of their own
CANDIDATES = 1_024  # weighted samples drawn at a time in the search for a start


def conditional(net: BayesNet, node: Node, assignment: Assignment) -> pd.Series:
    """P(node | all other nodes), by state. The assignment must cover the node's Markov blanket."""
    codes = net.encode(assignment)
    if missing := [other for other in net.blanket(node) if other not in codes]:
        raise ValueError(f"The conditional of {node!r} depends on {missing}: give their states.")
    flat, x = flatten(net), np.array([codes.get(k, 0) for k in net.nodes])
    p = np.empty(len(net.states[node]))
    total = full_conditional(flat, net.nodes.index(node), x, entries(flat, x), p)
    if total == 0:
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

    x = _by_weight(candidates, log_w, rng) if given is None else given
    flat, length = flatten(net), max(50, n // (16 * SCOUTS))
    codes = _chains(net, flat, observed, x[None], burn_in, n, rng)[0]
    starts = np.vstack([rng.choice(candidates, SCOUTS), *_rare_starts(net, observed, codes, rng)])
    scouts = _chains(net, flat, observed, starts, 0, 2 * length, rng)
    return Chain("Gibbs", net, observed, n, codes, scouts)


def _rare_starts(net: BayesNet, observed: dict, codes: np.ndarray, rng: Generator) -> list:
    """Four starts inside each state that the chain has hardly seen, to learn if it is sticky."""
    glimpses = codes[:, :: 1 + codes.shape[1] // 2_000]
    rare = [
        (seen, node, code)
        for node, row in zip(net.nodes, glimpses, strict=True)
        for code, seen in enumerate(np.bincount(row, minlength=len(net.states[node])))
        if node not in observed and seen < len(row) / 200
    ]
    starts = []
    for _, node, code in sorted(rare, key=lambda state: state[0])[:RARE_STATES]:
        candidates, log_w = _possible_states(net, observed | {node: code}, CANDIDATES, rng)
        if len(log_w):
            starts += [_by_weight(candidates, log_w, rng) for _ in range(4)]
    return starts


def _by_weight(candidates: np.ndarray, log_w: np.ndarray, rng: Generator) -> np.ndarray:
    """Adding Gumbel noise and taking the largest picks a candidate in proportion to its weight."""
    return candidates[np.argmax(log_w + rng.gumbel(size=len(log_w)))]


def _chains(
    net: BayesNet, flat: Flat, observed: dict, starts: np.ndarray, skip: int, n: int, rng: Generator
) -> np.ndarray:
    """Codes of shape (start, node, sweep): n sweeps from each start, after `skip` more."""
    is_free = np.array([node not in observed for node in net.nodes])
    free, clamped = np.flatnonzero(is_free).astype(np.uint32), np.flatnonzero(~is_free)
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
            run(flat, free, clamped, x[c], u, offers[c], bids[c], out[c])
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
