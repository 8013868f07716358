"""Corpora whose answers are known: nine tokens to enumerate, and text with planted topics."""

import numpy as np
import pandas as pd

from course_lib.data import Corpus
from course_lib.samplers import lda
from tests.exact import REFERENCE

CASES = {name: REFERENCE["lda"][name] for name in ("symmetric", "asymmetric")}
TINY = Corpus.from_tokens([["abcd"[v] for v in words] for words in CASES["symmetric"]["docs"]])


def without_token(corpus, z, k, i):
    """The arguments of `conditional` for token i, but for the priors."""
    d, v = lda.token_documents(corpus)[i], corpus.words[i]
    n_dk, n_kv, n_k = lda.count_tables(corpus, z, k)
    n_dk[d, z[i]] -= 1
    n_kv[z[i], v] -= 1
    n_k[z[i]] -= 1
    return d, v, n_dk, n_kv, n_k


def corpus_from(phi, documents, length, alpha, rng):
    rng = np.random.default_rng(rng)
    k, n_words = phi.shape
    n_dk = rng.multinomial(length, rng.dirichlet(np.full(k, alpha), documents))
    z = np.tile(np.arange(k, dtype=np.int16), documents).repeat(n_dk.ravel())
    z = rng.permuted(z.reshape(documents, length), axis=1).ravel()
    words = np.empty(len(z), np.int32)
    for topic in range(k):
        words[z == topic] = rng.choice(n_words, size=n_dk[:, topic].sum(), p=phi[topic])
    vocabulary = [f"w{v:05}" for v in range(n_words)]
    return Corpus(words, np.arange(documents + 1) * length, vocabulary, pd.RangeIndex(documents))


def synthetic_corpus(documents, length, n_words=2000):
    rng = np.random.default_rng(0)
    return corpus_from(rng.dirichlet(np.full(n_words, 0.05), 20), documents, length, 0.1, rng)
