"""Four ways to sample a Bayesian network: forward, rejection, likelihood weighting and Gibbs.

The first three draw n samples at once: x[node] holds that node's code in each sample.
Gibbs changes one sample: nodes are numbered as in `net.nodes`, and x[k] is the code of node k.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import softmax

from course_lib.samplers import diagnostics
from course_lib.samplers._checks import count, fits_in_memory
from course_lib.samplers._common import Result, Seed, Weighted, blocks, compiled_inline, withhold
from course_lib.samplers.network import Arrays, Assignment, BayesNet, Node, log_marginal
from course_lib.samplers.network import evidence_probability as evidence_probability
from course_lib.samplers.network import exact as exact

Codes = dict[Node, np.ndarray]

BLOCK = 16_384  # samples at a time: few enough to stay in the processor's cache
BATCHES = 2_000  # a longer chain is averaged in batches before its autocorrelation is measured
CHEAP = 1_000_000  # the most numbers to spend on an exact answer, as a check on a sampler
SUMMARISED = 10  # the most nodes in a summary

# The algorithm


def draw_forward(net: BayesNet, n: int, rng: Generator) -> Codes:
    """n samples from the joint distribution, Π P(node | its parents)."""
    x: Codes = {}
    for node in net.nodes:  # parents come before their children
        x[node] = draw_given_parents(net, node, x, n, rng)
    return x


def draw_weighted(
    net: BayesNet, observed: dict[Node, int], n: int, rng: Generator
) -> tuple[Codes, np.ndarray]:
    """n samples with the observed nodes clamped, and log w = Σ log P(observed | its parents)."""
    x: Codes = {}
    log_w = np.zeros(n)
    for node in net.nodes:
        if node in observed:
            x[node] = np.full(n, observed[node], net.code_type)
            log_w += log_given_parents(net, node, observed[node], x)
        else:
            x[node] = draw_given_parents(net, node, x, n, rng)
    return x, log_w


def draw_given_parents(net: BayesNet, node: Node, x: Codes, n: int, rng: Generator) -> np.ndarray:
    """Draw from P(node | its parents in x). The code is the number of running totals below u."""
    totals = net.tables[node].reshape(-1, len(net.states[node])).cumsum(axis=1).T
    row = net.row(node, x)
    u = rng.random(n)
    code = np.zeros(n, net.code_type)
    for total in totals[:-1] / totals[-1]:  # so that rounding leaves no room for a state of p = 0
        code += u >= total.take(row)
    return code


def log_given_parents(net: BayesNet, node: Node, code: int, x: Codes) -> np.ndarray:
    """log P(node = code | its parents in x), for each sample."""
    return net.log_tables[node][..., code].take(net.row(node, x))


@compiled_inline
def full_conditional(net: Arrays, k: int, s: int, x: np.ndarray) -> float:
    """Set x[k] to s, and return log P(x_k = s | all other nodes), up to a constant.

    P(x_k | all other nodes) ∝ P(x_k | its parents) Π_children P(child | its parents).
    """
    x[k] = s
    log_p = log_factor(net, k, x)
    for child in children(net, k):
        log_p += log_factor(net, child, x)
    return log_p


@compiled_inline
def sweep(net: Arrays, free: np.ndarray, x: np.ndarray, rng: Generator) -> None:
    """Redraw each unobserved node in turn from its full conditional p.

    Each state s waits for an exponential time with rate p(s). It comes first with probability p(s).
    """
    for k in free:
        first, shortest = 0, np.inf
        for s in range(net.states[k]):
            log_wait = np.log(rng.standard_exponential()) - full_conditional(net, k, s, x)
            if log_wait < shortest:
                first, shortest = s, log_wait
        x[k] = first  # at once, so that the next node sees it


@compiled_inline
def children(net: Arrays, k: int) -> np.ndarray:
    return net.children[net.children_start[k] : net.children_start[k + 1]]


@compiled_inline
def log_factor(net: Arrays, k: int, x: np.ndarray) -> float:
    """log P(x_k | its parents in x)."""
    entry = 0
    for i in range(net.family_start[k], net.family_start[k + 1]):
        j = net.family[i]
        entry = entry * net.states[j] + x[j]
    return net.log_tables[np.uintp(net.table_start[k] + entry)]  # unsigned: no test for < 0


@compiled_inline
def run_chain(
    net: Arrays,
    is_free: np.ndarray,
    x: np.ndarray,
    proposals: np.ndarray,
    proposal_log_w: np.ndarray,
    out: np.ndarray,
    rng: Generator,
) -> None:
    """Put x in a column of `out` after each sweep.

    If there are proposals, which are weighted samples, then a Metropolis-Hastings step comes
    before each sweep: a proposal replaces x with probability min(1, its weight / x's weight).
    """
    free = np.flatnonzero(is_free).astype(np.uint32)
    observed = np.flatnonzero(~is_free).astype(np.uint32)
    for t in range(out.shape[1]):
        if len(proposal_log_w):
            log_w = 0.0
            for k in observed:
                log_w += log_factor(net, k, x)
            if np.log(rng.random()) < proposal_log_w[t] - log_w:
                for k in free:
                    x[k] = proposals[k, t]
        sweep(net, free, x, rng)
        for j in range(len(x)):
            out[j, t] = x[j]


# Public calls


def forward(net: BayesNet, n: int, *, rng: Seed = None) -> pd.DataFrame:
    """n independent samples from the network: a row per sample, a column per node."""
    return rejection(net, {}, n, rng=rng).draws  # with no evidence, every sample is kept


def rejection(net: BayesNet, evidence: Assignment, n: int, *, rng: Seed = None) -> WeightedSamples:
    """Draw n forward samples, and keep those that agree with the evidence."""
    observed, n, rng = net.encode(evidence), _checked_n(net, n), np.random.default_rng(rng)
    codes = np.empty((len(net.nodes), n), net.code_type)
    for block in blocks(n, "samples", BLOCK):
        x = draw_forward(net, block.stop - block.start, rng)
        codes[:, block] = list(x.values())
    if observed:
        agrees = np.full(n, True)
        for node, code in observed.items():
            agrees &= codes[net.nodes.index(node)] == code
        codes = codes.compress(agrees, axis=1)
    return WeightedSamples("rejection", net, observed, n, codes, np.zeros(codes.shape[1]))


def likelihood_weighting(
    net: BayesNet, evidence: Assignment, n: int, *, rng: Seed = None
) -> WeightedSamples:
    """Draw n samples with the evidence clamped, each weighted by the evidence's likelihood."""
    observed, n, rng = net.encode(evidence), _checked_n(net, n), np.random.default_rng(rng)
    codes = np.empty((len(net.nodes), n), net.code_type)
    log_w = np.empty(n)
    for block in blocks(n, "samples", BLOCK):
        x, log_w[block] = draw_weighted(net, observed, block.stop - block.start, rng)
        codes[:, block] = list(x.values())
    return WeightedSamples("likelihood weighting", net, observed, n, codes, log_w)


def conditional(net: BayesNet, node: Node, assignment: Assignment) -> pd.Series:
    """P(node | all other nodes), by state. The assignment must cover the node's Markov blanket."""
    codes = net.encode(assignment)
    if missing := [other for other in net.blanket(node) if other not in codes]:
        raise ValueError(f"The conditional of {node!r} depends on {missing}: give their states.")
    x = np.array([codes.get(k, 0) for k in net.nodes])
    k = net.nodes.index(node)
    log_p = [full_conditional(net.arrays, k, s, x) for s in range(len(net.states[node]))]
    if max(log_p) == -np.inf:
        raise ValueError(f"The other nodes' states are impossible, whatever the state of {node!r}.")
    return pd.Series(softmax(log_p), net.labels(node), name="probability")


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
    observed, rng = net.encode(evidence), np.random.default_rng(rng)
    n, burn_in = count("n", n), count("burn_in", burn_in, least=0)
    sweeps = _checked_n(net, burn_in + n)
    codes = np.empty((len(net.nodes), sweeps), net.code_type)
    if start is None:
        x = _find_start(net, evidence, sweeps, rng)
    else:
        x = _checked_start(net, observed, start)
    if x is None:
        return Chain("Gibbs", net, observed, n, codes[:, :0])

    is_free = np.array([node not in observed for node in net.nodes])
    # A zero in a table can cut off states that no change of one node reaches. Proposals can.
    has_zero = np.isinf(net.arrays.log_tables).any()
    proposals, log_w = np.empty((0, 0), int), np.empty(0)
    for block in blocks(sweeps, "sweeps", size=1 + 2**20 // len(net.nodes)):
        out = np.empty_like(codes[:, block])
        if has_zero:
            drawn, log_w = draw_weighted(net, observed, out.shape[1], rng)
            proposals = np.array(list(drawn.values()), int)
        run_chain(net.arrays, is_free, x, proposals, log_w, out, rng)
        codes[:, block] = out
    return Chain("Gibbs", net, observed, n, codes[:, burn_in:])


def _find_start(
    net: BayesNet, evidence: Assignment, tries: int, rng: Generator
) -> np.ndarray | None:
    """One weighted sample, chosen by its weight, or None if no sample fits the evidence."""
    for _ in blocks(tries, "samples", 1_000):
        samples = likelihood_weighting(net, evidence, 1_000, rng=rng)
        if samples.kept:
            return rng.choice(samples.codes.T, p=samples.weights).astype(int)
    return None


# Results


@dataclass(frozen=True, eq=False, repr=False)
class Samples(Result):
    """Samples of a network given evidence. `n` is the budget; `codes` has shape (node, sample)."""

    method: str
    net: BayesNet
    observed: dict[Node, int]
    n: int
    codes: np.ndarray

    @cached_property
    def draws(self) -> pd.DataFrame:
        """A row per sample, a column per node."""
        columns = {}
        for node, column in zip(self.net.nodes, self.codes, strict=True):
            states = self.net.labels(node).rename(None)
            columns[node] = pd.Categorical.from_codes(column, states, validate=False)
        return pd.DataFrame(columns, copy=False)

    @property
    def kept(self) -> int:
        """The number of samples that fit the evidence."""
        return self.codes.shape[1]

    def posterior(self, node: Node) -> pd.DataFrame:
        """The estimate of P(node | evidence) and its standard error, by state."""
        states = self.net.labels(node)
        if self.kept == 0:
            raise ValueError(
                f"No sample fitted the evidence within the budget of {self.n:,}. The evidence is "
                "impossible, or too rare for this budget: bayesnet.exact can tell you which."
            )
        if node in self.observed:
            truths = np.arange(len(states)) == self.observed[node]
        else:
            truths = softmax(log_marginal(self.net, [node], self.observed, budget=CHEAP))
        column = self.codes[self.net.nodes.index(node)]
        rows, reasons = [], []
        for code, truth in enumerate(truths):
            p, error, note = self._estimate(column == code)
            certain = p in (0, 1) and p == truth
            rows.append((p, 0.0 if certain else error))
            reasons.append("" if certain else self._doubt(p, error, truth, note))
        return withhold(pd.DataFrame(rows, states, ["probability", "std_error"]), reasons)

    def headline(self) -> str:
        given = [f"{k} = {self.net.states[k][code]}" for k, code in self.observed.items()]
        evidence = ", ".join(given) if len(given) <= 8 else f"{len(given):,} observed nodes"
        text = f"{self.kept:,} of {self.n:,} samples kept by {self.method}"
        text += f", given {evidence or 'no evidence'}."
        if self.kept and len(self.net.nodes) - len(given) > SUMMARISED:
            text += f" The first {SUMMARISED} unobserved nodes follow; .posterior(node) gives any."
        return text

    def summary(self) -> pd.DataFrame:
        """The posteriors of the first few unobserved nodes, one below another."""
        nodes = [node for node in self.net.nodes if node not in self.observed][:SUMMARISED]
        if not (nodes and self.kept):
            return pd.DataFrame(columns=["probability", "std_error"])
        tables = {str(k): self.posterior(k).rename(index=str) for k in nodes}  # True is not 1
        return pd.concat(tables, names=["node", "state"]).fillna({"note": ""})

    def _estimate(self, hits: np.ndarray) -> tuple[float, float, str]:
        """The probability of the marked samples, its standard error, and any note on that."""
        raise NotImplementedError

    def _doubt(self, p: float, error: float, truth: float, note: str) -> str:
        """Why the standard error cannot be trusted, or "" if there is no sign of that."""
        all_or_none = p in (0, 1)
        if abs(p - truth) > 4 * (1 / self.kept if all_or_none else error):
            return f"This contradicts the exact answer, {truth:.4g}."
        if all_or_none:
            return "Every sample has this state." if p else "No sample has this state."
        if note:
            return note
        # For independent samples, this is the rule of thumb that n p (1 - p) should reach 5.
        if p * (1 - p) < np.sqrt(5) * error:
            return "Too few effective samples of the rarer outcome."
        if np.isnan(truth) and np.sum(np.ptp(self.codes, axis=1) == 0) > len(self.observed):
            return "An unobserved node never changed its state."  # a mode may have been missed
        return ""


@dataclass(frozen=True, eq=False, repr=False)
class WeightedSamples(Samples, Weighted):
    """Independent samples, each with a weight. After rejection the weights are equal."""

    log_weights: np.ndarray

    @cached_property
    def kept(self) -> int:
        return int(np.count_nonzero(self.log_weights > -np.inf))

    def headline(self) -> str:
        return f"{super().headline()} The effective sample size is {self.ess:,.0f}."

    def _estimate(self, hits: np.ndarray) -> tuple[float, float, str]:
        """p = Σ w_i f_i, with variance Σ w_i² (f_i - p)², where f marks the hits and Σw = 1."""
        p = np.average(hits, weights=self.weights)
        terms = self.weights * (hits - p)
        return p, np.sqrt(terms @ terms), ""


@dataclass(frozen=True, eq=False, repr=False)
class Chain(Samples):
    """One Markov chain: a sample after each sweep."""

    def _estimate(self, hits: np.ndarray) -> tuple[float, float, str]:
        """The proportion of hits. Its error is sd / √ESS, which batch averages leave unchanged."""
        width = max(1, len(hits) // BATCHES)
        batches = hits[len(hits) % width :].reshape(-1, width).mean(axis=1)
        row = diagnostics.summary(batches).iloc[0]
        return np.count_nonzero(hits) / len(hits), row["std_error"], row.get("note", "")


# Checks


def _checked_n(net: BayesNet, n: int) -> int:
    n = count("n", n)
    numbers = n * (4 + len(net.nodes) // 4)  # a code is much smaller than a float
    fits_in_memory(f"Sampling {len(net.nodes):,} nodes {n:,} times", numbers, "Lower n.")
    return n


def _checked_start(net: BayesNet, observed: dict[Node, int], start: Assignment) -> np.ndarray:
    x = observed | net.encode(start)
    for node in net.nodes:
        if node not in x:
            raise ValueError(f"start must give every unobserved node a state, but lacks {node!r}.")
        if node in observed and x[node] != observed[node]:
            raise ValueError(f"start contradicts the evidence at node {node!r}.")
        if net.tables[node][*(x[k] for k in net.parents[node]), x[node]] == 0:
            raise ValueError(f"start is impossible: node {node!r} has probability 0 there.")
    return np.array([x[node] for node in net.nodes])
