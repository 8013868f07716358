"""Network sampling beside pyAgrum and pgmpy, on the alarm network and on a random one."""

import itertools
import logging

import numpy as np

from course_lib.samplers import bayesnet
from course_lib.samplers.examples import ALARM
from tests.benchmarks.harness import footprint, race
from tests.samplers.networks import random_network

N = 100_000


def to_pyagrum(net):
    import pyagrum as gum

    peer = gum.BayesNet()
    for node in net.nodes:
        peer.add(gum.LabelizedVariable(node, node, list(net.states[node])))
        for parent in reversed(net.parents[node]):  # pyAgrum's first parent varies fastest
            peer.addArc(parent, node)
        peer.cpt(node).fillWith(net.tables[node].ravel().tolist())
    return peer


def to_pgmpy(net):
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.sampling import BayesianModelSampling

    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    peer = DiscreteBayesianNetwork()
    peer.add_nodes_from(net.nodes)
    for node in net.nodes:
        parents, table = list(net.parents[node]), net.tables[node]
        peer.add_edges_from((parent, node) for parent in parents)
        names = {k: list(net.states[k]) for k in [node, *parents]}
        columns = table.reshape(-1, table.shape[-1]).T
        peer.add_cpds(TabularCPD(node, len(columns), columns, parents, table.shape[:-1], names))
    return BayesianModelSampling(peer)


def run_pyagrum(engine, evidence, query, n):
    engine.setEvidence(evidence)
    engine.setMaxIter(n)
    engine.setMaxTime(1e6)
    engine.setEpsilon(1e-300)
    engine.setMinEpsilonRate(1e-300)
    engine.setPeriodSize(n)  # no convergence tests on the way
    engine.makeInference()
    assert engine.nbrIterations() >= n
    return engine.posterior(query).toarray()[1]


def races(net, query, evidence):
    """Each side returns its estimate of the probability of the query's second state."""
    import pyagrum as gum
    from pgmpy.factors.discrete import State

    agrum, pgmpy, state = to_pyagrum(net), to_pgmpy(net), net.states[query][1]
    size = f"{len(net.nodes)} nodes"

    def close_to(exact, tolerance):
        return lambda *estimates: np.allclose(estimates, exact[state], rtol=0, atol=tolerance)

    def ours(sampler):
        return lambda: sampler(net, evidence, N, rng=0).posterior(query).probability[state]

    def our_forward():
        return (bayesnet.forward(net, N, rng=0)[query] == state).mean()

    def agrum_forward():
        generator = gum.BNDatabaseGenerator(agrum)
        generator.drawSamples(N)
        column = list(generator.varOrderNames()).index(query)
        return np.mean([generator.samplesAt(i, column) == 1 for i in range(2_000)])

    def pgmpy_forward():
        return (pgmpy.forward_sample(N, seed=0, show_progress=False)[query] == state).mean()

    def agrum_weighting():
        return run_pyagrum(gum.WeightedSampling(agrum), evidence, query, N)

    def pgmpy_weighting():
        given = list(itertools.starmap(State, evidence.items()))
        draws = pgmpy.likelihood_weighted_sample(given, N, seed=0, show_progress=False)
        return np.average(draws[query] == state, weights=draws["_weight"])

    def agrum_gibbs():
        engine = gum.GibbsSampling(agrum)
        engine.setNbrDrawnVar(len(net.nodes) - len(evidence))  # an iteration is a whole sweep
        engine.setDrawnAtRandom(False)
        engine.setBurnIn(50)
        return run_pyagrum(engine, evidence, query, N // 10)

    prior, posterior = bayesnet.exact(net, query), bayesnet.exact(net, query, evidence)
    for name, peer in [("pyAgrum", agrum_forward), ("pgmpy", pgmpy_forward)]:
        agree = close_to(prior, 0.05)
        yield race(f"forward, {size}", our_forward, name, peer, agree=agree, repeats=3)
    weighting, agree = ours(bayesnet.likelihood_weighting), close_to(posterior, 0.1)
    for name, peer in [("pyAgrum", agrum_weighting), ("pgmpy", pgmpy_weighting)]:
        yield race(f"weighting, {size}", weighting, name, peer, agree=agree, repeats=3)
    # pgmpy's Gibbs sampler takes no evidence, and tabulates every assignment of the network.
    gibbs, agree = ours(bayesnet.gibbs), close_to(posterior, 0.05)
    yield race(f"Gibbs, {size}", gibbs, "pyAgrum", agrum_gibbs, agree=agree, repeats=3, scale=10)


def run():
    yield from races(ALARM, "B", {"J": "yes", "M": "yes"})
    evidence = {"n25": "s0", "n32": "s1", "n39": "s0"}
    yield from races(random_network(40, seed=0), "n3", evidence)


def scale():
    setup = (
        "from course_lib.samplers import bayesnet\n"
        "from tests.samplers.networks import random_network\n"
        "net, evidence = random_network(40, seed=0), {'n25': 's0', 'n32': 's1', 'n39': 's0'}\n"
        "bayesnet.gibbs(net, evidence, 100).posterior('n3')"
    )
    for sampler in ["forward", "rejection", "likelihood_weighting", "gibbs"]:
        for n in [100_000, 1_000_000]:
            call = (
                f"(net, {n})" if sampler == "forward" else f"(net, evidence, {n}).posterior('n3')"
            )
            yield footprint(
                f"{sampler}, 40 nodes, {n:,} samples", setup, f"bayesnet.{sampler}{call}"
            )
