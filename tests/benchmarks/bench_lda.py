"""`lda.fit` beside tomotopy on two real corpora, on two threads, and at ten times the size."""

from concurrent.futures import ThreadPoolExecutor
from statistics import geometric_mean

import numpy as np
import tomotopy
from lda.datasets import load_reuters, load_reuters_vocab

from course_lib import data
from course_lib.samplers import lda
from tests.benchmarks.harness import footprint, race
from tests.samplers.lda_corpora import synthetic_corpus

SWEEPS = 200


def reuters():
    """395 news stories, as word counts, from the `lda` package."""
    vocabulary = np.array(load_reuters_vocab())
    return data.Corpus.from_tokens(vocabulary.repeat(counts).tolist() for counts in load_reuters())


def against_tomotopy(name, corpus, k, alpha=0.1, beta=0.01, repeats=3, rtol=0.01, workers=1):
    documents = [tokens for d in range(len(corpus)) if (tokens := corpus.tokens(d))]
    corpus = data.Corpus.from_tokens(documents)  # tomotopy knows only the words that occur
    # tomotopy's documents are loaded before the clock starts, as our Corpus is.
    models = [tomotopy.LDAModel(k=k, alpha=alpha, eta=beta, seed=1) for _ in range(repeats + 1)]
    for model in models:
        model.optim_interval = 0
        for tokens in documents:
            model.add_doc(tokens)

    def peer():
        model = models.pop()
        model.train(SWEEPS, workers=workers)
        return model

    def agree(ours, theirs):
        """Both end at the same log p(w, z) per token, but for the amount by which seeds differ."""
        return np.isclose(ours.log_joint[-1] / corpus.n_tokens, theirs.ll_per_word, rtol=rtol)

    return race(
        f"{name}, K = {k}",
        lambda: lda.fit(corpus, k, SWEEPS, alpha, beta, rng=1),
        f"tomotopy, workers={workers}",
        peer,
        agree=agree,
        repeats=repeats,
    )


def on_two_threads(corpus):
    def one(seed):
        return lda.fit(corpus, 20, SWEEPS, rng=seed).assignments

    def threaded():
        with ThreadPoolExecutor(2) as pool:
            return list(pool.map(one, range(4)))

    return race(
        "four fits on two threads, K = 20",
        threaded,
        "our own, one after another",
        lambda: [one(seed) for seed in range(4)],
        agree=np.array_equal,
        repeats=3,
    )


def run():
    speeches = data.Corpus.from_texts(data.load("sotu")["text"])
    means = {}
    for name, corpus in {"State of the Union": speeches, "Reuters": reuters()}.items():
        rows = [against_tomotopy(name, corpus, k) for k in (10, 20, 50, 100)]
        means[name] = geometric_mean(row["lead"] for row in rows)
        yield from rows
    yield on_two_threads(speeches)

    # Flat priors are the worst case: most tokens move, and each word occupies many topics.
    for k in (20, 100):
        yield against_tomotopy("speeches, α = β = 1", speeches, k, alpha=1, beta=1, repeats=1)
    # Runs merge different planted topics, so our own seeds end up to 1.5% apart.
    yield against_tomotopy("synthetic text", synthetic_corpus(1000, 100), 20, rtol=0.02, repeats=1)
    yield against_tomotopy("ten long documents", synthetic_corpus(10, 10_000), 20, repeats=1)
    yield against_tomotopy("State of the Union", speeches, 2, repeats=1)
    yield against_tomotopy("State of the Union", speeches, 200, repeats=1)
    for k in (20, 100):
        yield against_tomotopy("State of the Union", speeches, k, workers=2, repeats=1)
    for name, mean in means.items():
        yield {"work": f"{name}, K = 10 to 100", "lead (geometric mean)": mean}


def scale():
    for documents in (10_000, 100_000):
        yield footprint(
            f"LDA, {100 * documents:,} tokens, 20,000 words, K = 100, 20 sweeps, θ and φ",
            "from course_lib.samplers import lda\n"
            "from tests.samplers.lda_corpora import synthetic_corpus\n"
            "lda.fit(synthetic_corpus(2, 2), 2, 1)\n"
            f"corpus = synthetic_corpus({documents}, 100, n_words=20_000)",
            "model = lda.fit(corpus, 100, 20, rng=0); model.theta, model.phi",
        )
