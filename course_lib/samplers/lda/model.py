"""The collapsed model: its counts, its joint, one token's conditional, and the exact posterior.

There are D documents, N tokens, V distinct words and K topics. `alpha` is a number or K of them,
and `beta` a number or V of them, in the order of the vocabulary.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy import ndarray as Array
from numpy.typing import ArrayLike
from scipy.special import gammaln, logsumexp

from course_lib.data import Corpus
from course_lib.samplers._common import (
    Result,
    by_name,
    coassignment,
    compiled,
    count,
    each,
    fits_in_memory,
    positive,
)

# The algorithm


def log_b(a: Array) -> Array:
    """log B(a) = Σ_j log Γ(a_j) − log Γ(Σ_j a_j), for a vector or for each row of a table."""
    return gammaln(a).sum(axis=-1) - gammaln(a.sum(axis=-1))


def log_joint(n_dk: Array, n_kv: Array, alpha: ArrayLike, beta: ArrayLike) -> float:
    """log p(w, z), where p(w, z) = ∏_k B(n_k· + β)/B(β) · ∏_d B(n_d· + α)/B(α).

    n_dk has shape (D, K) and n_kv has shape (K, V).
    """
    K, V = n_kv.shape
    alpha, beta = np.full(K, alpha), np.full(V, beta)
    topics = log_b(n_kv + beta) - log_b(beta)
    documents = log_b(n_dk + alpha) - log_b(alpha)
    return float(topics.sum() + documents.sum())


def conditional(
    d: int, v: int, n_dk: Array, n_kv: Array, n_k: Array, alpha: ArrayLike, beta: ArrayLike
) -> Array:
    """p(z_i = k | z_-i, w) ∝ (n_dk + α_k)(n_kv + β_v)/(n_k + Σβ), shape (K,).

    Token i is word v in document d. The counts must already leave it out.
    """
    beta = np.full(n_kv.shape[1], beta)
    weights = (n_dk[d] + alpha) * (n_kv[:, v] + beta[v]) / (n_k + beta.sum())
    return weights / weights.sum()


@compiled
def sweep_given_phi(
    docs: Array, words: Array, z: Array, u: Array, n_dk: Array, phi_vk: Array, alpha: Array
) -> None:
    """Redraw each z[i] from p(k) ∝ (n_dk + α_k) φ_kv, with φ fixed and stored as (V, K)."""
    ends = np.empty(len(alpha))
    for i in range(len(z)):
        d, v = docs[i], words[i]
        n_dk[d, z[i]] -= 1
        total = 0.0
        for k in range(len(alpha)):
            total += (n_dk[d, k] + alpha[k]) * phi_vk[v, k]
            ends[k] = total
        z[i] = np.searchsorted(ends, u[i] * total)
        n_dk[d, z[i]] += 1


def posterior_mean(counts: Array, prior: Array) -> Array:
    """The mean of Dirichlet(counts + prior) for each row: θ from n_dk, or φ from n_kv."""
    weights = counts + prior
    return weights / weights.sum(axis=1, keepdims=True)


# Public calls


def token_documents(corpus: Corpus) -> Array:
    """The position of each token's document, shape (N,): the partner of `corpus.words`."""
    return np.repeat(np.arange(len(corpus), dtype=np.int32), np.diff(corpus.offsets))


def count_tables(corpus: Corpus, z: ArrayLike, k: int) -> tuple[Array, Array, Array]:
    """Count an assignment z of shape (N,): n_dk is (D, K), n_kv is (K, V) and n_k is (K,)."""
    z, k = np.asarray(z), checked_topics(corpus, k)
    if z.shape != corpus.words.shape or z.dtype.kind not in "iu" or np.any((z < 0) | (z >= k)):
        raise ValueError(
            f"z must give each of the {corpus.n_tokens:,} tokens a topic from 0 to {k - 1}, "
            "as one flat list of whole numbers."
        )
    n_dk = np.zeros((len(corpus), k), int)
    n_kv = np.zeros((k, len(corpus.vocabulary)), int)
    np.add.at(n_dk, (token_documents(corpus), z), 1)
    np.add.at(n_kv, (z, corpus.words), 1)
    return n_dk, n_kv, n_kv.sum(axis=1)


def exact(corpus: Corpus, k: int, alpha: ArrayLike = 0.1, beta: ArrayLike = 0.01) -> Posterior:
    """The posterior of a tiny corpus, by scoring every assignment with `log_joint`."""
    k, alpha, beta = checked_model(corpus, k, alpha, beta)
    n = corpus.n_tokens
    if n * np.log2(max(k, 2)) > 20:
        raise ValueError(
            f"{n:,} tokens in {k:,} topics are too many to enumerate: the limit is 20 tokens and "
            f"{2**20:,} assignments. Use lda.fit."
        )
    assignments = np.indices((k,) * n, dtype=np.int32).reshape(n, -1).T
    scores = np.empty(len(assignments))
    for s in each(len(assignments), "assignments"):
        n_dk, n_kv, _ = count_tables(corpus, assignments[s], k)
        scores[s] = log_joint(n_dk, n_kv, alpha, beta)
    log_evidence = float(logsumexp(scores))
    return Posterior(assignments, np.exp(scores - log_evidence), log_evidence)


# Results


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Result):
    """p(z | w) for every one of the K^N assignments."""

    assignments: Array  # (K^N, N), in counting order
    probabilities: Array  # (K^N,)
    log_evidence: float  # log p(w)

    def coassignment(self) -> Array:
        """P(z_i = z_j | w), shape (N, N)."""
        return coassignment(self.assignments, self.probabilities)

    def headline(self) -> str:
        total = len(self.assignments)
        return f"The most probable of {total:,} assignments; log p(w) = {self.log_evidence:.4f}."

    def summary(self) -> pd.DataFrame:
        best = np.argsort(-self.probabilities.round(12), kind="stable")[:6]
        labels = pd.Index([" ".join(map(str, z)) for z in self.assignments[best]], name="z")
        return pd.DataFrame({"p(z | w)": self.probabilities[best]}, labels)


# Checks


def checked_topics(corpus: Corpus, k: int) -> int:
    if not isinstance(corpus, Corpus):
        raise TypeError(
            f"corpus must be a Corpus, not a {type(corpus).__name__}. "
            "Make one with data.Corpus.from_texts or data.Corpus.from_tokens."
        )
    k = count("k", k)
    cells = k * (len(corpus) + len(corpus.vocabulary))
    fits_in_memory(f"Counting {k:,} topics in each document and word", cells, "Use fewer topics.")
    return k


def checked_model(
    corpus: Corpus, k: int, alpha: ArrayLike, beta: ArrayLike
) -> tuple[int, Array, Array]:
    """Refuse a model that cannot be fitted; otherwise return K, and both priors as vectors."""
    k = checked_topics(corpus, k)
    alpha = positive("alpha", alpha, k)
    beta = positive("beta", by_name("beta", beta, corpus.vocabulary), len(corpus.vocabulary))
    if min(alpha.min(), beta.min()) < 1e-12 or max(alpha.max(), beta.max()) > 1e12:
        raise ValueError("Keep alpha and beta from 1e-12 to 1e12, or rounding spoils the result.")
    return k, alpha, beta
