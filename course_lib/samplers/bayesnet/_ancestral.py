"""Samplers that walk the network once, parents first, for many samples at a time.

`x` maps each node to an array with that node's code in every sample.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from course_lib.samplers._common import Seed, blocks, count, fits_in_memory
from course_lib.samplers.bayesnet._network import Assignment, BayesNet, Node
from course_lib.samplers.bayesnet._samples import WeightedSamples

BLOCK = 16_384  # samples at a time: few enough to stay in the processor's cache


def draw_node(net: BayesNet, node: Node, x: dict, n: int, rng: Generator) -> np.ndarray:
    """Draw from P(node | parents): the code is the number of running totals that u passes."""
    totals = net.tables[node].cumsum(axis=-1).reshape(-1, len(net.states[node])).T
    row, u = net.row(node, x), rng.random(n)
    code = np.zeros(n, net.code_type)
    for total in totals[:-1] / totals[-1]:  # so that rounding leaves no room for a state of p = 0
        code += u >= total.take(row)
    return code


def draw_forward(net: BayesNet, n: int, rng: Generator) -> dict:
    """n samples from the joint distribution."""
    x: dict = {}
    for node in net.nodes:  # parents come before their children
        x[node] = draw_node(net, node, x, n, rng)  # from P(node | its parents in x)
    return x


def draw_weighted(net: BayesNet, observed: dict, n: int, rng: Generator) -> tuple[dict, Any]:
    """n samples with the observed nodes clamped, and log w = Σ log P(observed | parents)."""
    x: dict = {}
    log_w = np.zeros(n)
    for node in net.nodes:
        if node in observed:
            x[node] = np.full(n, observed[node], net.code_type)  # clamp it ...
            log_w += log_likelihood(net, node, observed[node], x)  # ... and pay for doing so
        else:
            x[node] = draw_node(net, node, x, n, rng)
    return x, log_w


def log_likelihood(net: BayesNet, node: Node, code: int, x: dict) -> np.ndarray:
    """log P(node = code | its parents in x), for each sample."""
    return net.log_tables[node][..., code].take(net.row(node, x))


def forward(net: BayesNet, n: int, *, rng: Seed = None) -> pd.DataFrame:
    """n independent samples from the network: a row per sample, a column per node."""
    n, rng = checked_budget(net, n), np.random.default_rng(rng)
    codes = np.empty((len(net.nodes), n), net.code_type)
    for block, size in _blocks(n):
        codes[:, block] = list(draw_forward(net, size, rng).values())
    return net.decode(codes)


def rejection(net: BayesNet, evidence: Assignment, n: int, *, rng: Seed = None) -> WeightedSamples:
    """Draw n forward samples, and keep those that agree with the evidence."""
    observed, n, rng = net.encode(evidence), checked_budget(net, n), np.random.default_rng(rng)
    kept = []
    for _, size in _blocks(n):
        x, agrees = draw_forward(net, size, rng), np.full(size, True)
        for node, code in observed.items():
            agrees &= x[node] == code
        kept.append(np.compress(agrees, list(x.values()), axis=1))
    codes = np.hstack(kept)
    return WeightedSamples("rejection", net, observed, n, codes, np.zeros(codes.shape[1]), 0.0)


def likelihood_weighting(
    net: BayesNet, evidence: Assignment, n: int, *, rng: Seed = None
) -> WeightedSamples:
    """Draw n samples with the evidence clamped, each weighted by the evidence's likelihood."""
    observed, n, rng = net.encode(evidence), checked_budget(net, n), np.random.default_rng(rng)
    codes, log_w = np.empty((len(net.nodes), n), net.code_type), np.empty(n)
    for block, size in _blocks(n):
        x, log_w[block] = draw_weighted(net, observed, size, rng)
        codes[:, block] = list(x.values())
    heaviest = log_w.max() + _log_headroom(net, observed, codes, log_w > -np.inf)
    return WeightedSamples("likelihood weighting", net, observed, n, codes, log_w, heaviest)


def checked_budget(net: BayesNet, n: int) -> int:
    """Return n as an int, if that many samples of the network fit in memory."""
    n = count("n", n)
    numbers = n * (4 + len(net.nodes) * net.code_type.itemsize // 4)  # a code is 1 or 2 bytes
    fits_in_memory(f"Sampling {len(net.nodes):,} nodes {n:,} times", numbers, "Lower n.")
    return n


def _log_headroom(net: BayesNet, observed: dict, codes: np.ndarray, fitted: np.ndarray) -> float:
    """How much a weight could still grow through table rows that no sample has reached.

    If the alarm never rang in a run, the weights look equal and the run looks perfect. The
    unused rows of the tables are the only sign that the samples which matter are missing.
    """
    if not fitted.any():
        return 0.0
    x, headroom = dict(zip(net.nodes, codes, strict=True)), 0.0
    for node, code in observed.items():
        possible = net.log_tables[node][
            *(observed.get(k, slice(None)) for k in net.parents[node]), code
        ].max()
        reached = -np.inf
        for start in range(0, len(fitted), BLOCK):
            part = slice(start, start + BLOCK)
            terms = log_likelihood(net, node, code, {k: x[k][part] for k in net.parents[node]})
            reached = max(reached, np.where(fitted[part], terms, -np.inf).max())
            if reached == possible:
                break
        headroom += possible - reached
    return headroom


def _blocks(n: int) -> Iterator[tuple[slice, int]]:
    for block in blocks(n, "samples", first=BLOCK, most=BLOCK):
        yield block, block.stop - block.start
