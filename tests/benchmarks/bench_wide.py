"""The public functions that have no peer, at a usual size and at a hundred times it."""

import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import signal, stats

from course_lib import data
from course_lib.samplers import bayesnet, diagnostics, dice, gmm, independent, lda, metropolis
from course_lib.samplers.examples import MIXTURE, Q1
from course_lib.samplers.markov import MarkovChain
from tests.benchmarks.harness import timed
from tests.samplers.lda_corpora import synthetic_corpus
from tests.samplers.networks import random_network


def calls(n, folder):
    """Each job has about n draws, rows or tokens."""
    rng = np.random.default_rng(0)
    yield "dice.direct", partial(dice.direct, n)
    yield "dice.gibbs", partial(dice.gibbs, n)
    yield "independent.rejection", partial(independent.rejection, MIXTURE.logpdf, Q1, n, m=4.5)
    yield (
        "independent.importance, with an expectation",
        lambda: independent.importance(MIXTURE.logpdf, stats.t(3), n).expectation(abs),
    )
    net = random_network(int(n**0.3), seed=1)
    yield (
        "bayesnet.exact, 15 and 63 nodes",
        partial(bayesnet.exact, net, "n3", {net.nodes[-1]: "s0"}),
    )
    yield "MarkovChain.fit", partial(MarkovChain.fit, rng.choice(list("abcdef"), n).tolist())
    yield (
        "metropolis.sample, plain density, 10 dimensions",
        partial(metropolis.sample, lambda z: -z @ z / 2, np.zeros(10), n),
    )
    slow = signal.lfilter([1], [1, -0.999], rng.normal(size=(4, n // 4)))
    yield "diagnostics.summary, slow chains", partial(diagnostics.summary, slow)
    points = rng.normal(size=(n, 2)) + 4 * rng.integers(3, size=(n, 1))
    yield "gmm.default_prior", partial(gmm.default_prior, points, 3)
    draws = gmm.gibbs(points[:1000], 3, 100, rng=0)
    yield "Draws.predict_proba, 100 sweeps", partial(draws.predict_proba, points)
    texts = data.load("sotu").sample(n // 130, replace=True, random_state=0)
    texts.to_csv(folder / "texts.csv", index=False)
    yield "data.read_texts", partial(data.read_texts, folder / "texts.csv")
    yield "Corpus.from_texts", partial(data.Corpus.from_texts, texts["text"].tolist())
    topics = lda.fit(data.Corpus.from_texts(texts["text"][:200]), 20, 20, rng=0)
    yield "transform, K = 20", partial(topics.transform, texts["text"])
    training, held_out = synthetic_corpus(n // 100, 100).split(0.1, rng=0)
    model = lda.fit(training, 200, 20, rng=0)
    yield "perplexity, K = 200", partial(model.perplexity, held_out)


def median_ms(call):
    return 1000 * statistics.median(timed(call)[0] for _ in range(3))


def run():
    with tempfile.TemporaryDirectory() as folder:
        small, large = (
            {work: median_ms(call) for work, call in calls(n, Path(folder))}
            for n in (10_000, 1_000_000)
        )
        for work in small:
            yield {"work": work, "10,000 (ms)": small[work], "1,000,000 (ms)": large[work]}
        course = Path(sys.executable).with_name("course")
        for name, arguments in {"--help": [], "figures": ["--out", folder]}.items():
            command = partial(subprocess.check_output, [course, name, *arguments])
            yield {"command": f"course {name}", "time (ms)": median_ms(command)}
