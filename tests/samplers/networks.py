"""Networks for the tests and benchmarks."""

import itertools

import numpy as np

from course_lib.samplers.bayesnet import BayesNet
from tests.exact import REFERENCE

# (query, evidence, exact values)
ALARM_QUERIES = [
    (entry["query"], {k: ["no", "yes"][code] for k, code in entry["evidence"].items()}, entry)
    for entry in REFERENCE["alarm"]["queries"].values()
]


def node(table, *parents):
    return {"states": [0, 1], "parents": list(parents), "table": table}


COPY = BayesNet({"A": node([0.5, 0.5]), "B": node(np.eye(2), "A")})


def witnesses():
    """600 witnesses for a cause and then 599 against: a network, its evidence, P(cause | that)."""
    children = {k: node([[0.9, 0.1], [0.1, 0.9]], "cause") for k in range(1_199)}
    evidence = {k: int(k < 600) for k in children}
    return BayesNet({"cause": node([0.5, 0.5])} | children), evidence, 0.9


def tangle():
    """30 fair coins, and evidence on every pair of them that is too much for exact inference.

    The evidence says nothing, so a network's posteriors stay as they are when this is added.
    """
    coins = [f"coin {i}" for i in range(30)]
    pairs = itertools.combinations(coins, 2)
    clues = {f"{a} & {b}": node(np.full((2, 2, 2), 0.5), a, b) for a, b in pairs}
    return dict.fromkeys(coins, node([0.5, 0.5])) | clues, dict.fromkeys(clues, 1)


def random_spec(nodes, seed, zeros=0.0, most_states=3):
    """Up to three parents each. A proportion `zeros` of the table entries is set to 0."""
    rng, spec = np.random.default_rng(seed), {}
    for k in range(nodes):
        parents = [f"n{j}" for j in rng.permutation(k)[: rng.integers(1, 4)]]
        states = [f"s{i}" for i in range(rng.integers(2, most_states + 1))]
        rows = [len(spec[parent]["states"]) for parent in parents]
        table = rng.dirichlet(np.ones(len(states)), rows)
        table[(rng.random(table.shape) < zeros) & (table < table.max(-1, keepdims=True))] = 0
        table /= table.sum(-1, keepdims=True)
        spec[f"n{k}"] = {"states": states, "parents": parents, "table": table}
    return spec


def random_network(nodes, seed, **options):
    return BayesNet(random_spec(nodes, seed, **options))
