"""Chain simulation and stationary distributions against quantecon."""

import numpy as np
import quantecon

from course_lib.samplers.examples import T1
from course_lib.samplers.markov import MarkovChain
from tests.benchmarks.harness import footprint, race


def dense(states):
    return np.random.default_rng(0).dirichlet(np.ones(states), size=states)


def simulation(label, matrix, n, states=None):
    ours, peer = MarkovChain(matrix, states), quantecon.MarkovChain(matrix, states)
    start = ours.states[0]
    return race(
        f"Chain simulation, {label}, {n:,} steps",
        lambda: ours.simulate(n, start=start, rng=np.random.default_rng(1)),
        "quantecon",
        lambda: peer.simulate(n, init=start, random_state=np.random.default_rng(1)),
        # Both invert the rows' cumulative sums, so the same uniforms give the very same path.
        agree=np.array_equal,
        repeats=9,
    )


def run():
    yield simulation("3 states", T1, 1_000_000)
    yield simulation("2 sticky states", [[0.99, 0.01], [0.02, 0.98]], 1_000_000)
    yield simulation("3 named states", T1, 1_000_000, ["sun", "cloud", "rain"])
    yield simulation("100 states", dense(100), 1_000_000)
    yield simulation("1,000 states", dense(1000), 1_000_000)
    yield simulation("3 states", T1, 10_000)
    yield simulation("3 states", T1, 100)
    matrix = dense(1000)
    yield race(
        "Stationary distribution, 1,000 states",
        lambda: MarkovChain(matrix).stationary,
        "quantecon",
        lambda: quantecon.MarkovChain(matrix).stationary_distributions,
        agree=lambda ours, peer: np.allclose(ours, peer, rtol=1e-10, atol=0),
    )


def scale():
    for states in (100, 1000):
        yield footprint(
            f"Chain with {states:,} states: summary, second eigenvalue and 1M steps",
            "import numpy as np\n"
            "from course_lib.samplers.markov import MarkovChain\n"
            "warm = MarkovChain([[0.5, 0.5], [0.1, 0.9]])\n"
            "warm.summary(), warm.simulate(2)\n"
            f"T = np.random.default_rng(0).dirichlet(np.ones({states}), size={states})",
            "chain = MarkovChain(T)\n"
            "chain.summary(), chain.second_eigenvalue, chain.simulate(1_000_000, rng=0)",
        )
