"""The collapsed model: its counts, its joint, one token's conditional, and the exact posterior.

There are D documents, N tokens, V distinct words and K topics. `alpha` is a number or K of them,
and `beta` a number or V of them, in the order of the vocabulary.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy import ndarray as Array
from numpy.typing import ArrayLike
from scipy.special import gammaln, logsumexp

from course_lib.data import Corpus
from course_lib.samplers._common import (
    blocks,
    by_name,
    coassignment,
    count,
    fits_in_memory,
    positive,
)

MOST_TOPICS = 10_000
MOST_ASSIGNMENTS = 2**20


def token_documents(corpus: Corpus) -> Array:
    """The position of each token's document, shape (N,): the partner of `corpus.words`."""
    return np.repeat(np.arange(len(corpus), dtype=np.int32), np.diff(corpus.offsets))


def count_tables(corpus: Corpus, z: ArrayLike, k: int) -> tuple[Array, Array, Array]:
    """Count an assignment z of shape (N,): n_dk is (D, K), n_kv is (K, V) and n_k is (K,)."""
    z, k = np.asarray(z), count("k", k, most=MOST_TOPICS)
    if z.shape != corpus.words.shape or z.dtype.kind not in "iu" or np.any((z < 0) | (z >= k)):
        raise ValueError(
            f"z must give each of the {corpus.n_tokens:,} tokens a topic from 0 to {k - 1}, "
            "as one flat list of whole numbers."
        )
    n_dk = _cross_count(token_documents(corpus), z, (len(corpus), k))
    n_kv = _cross_count(z, corpus.words, (k, len(corpus.vocabulary)))
    return n_dk, n_kv, n_kv.sum(axis=1)


def log_b(a: Array) -> Array:
    """log B(a) = Σ_j log Γ(a_j) − log Γ(Σ_j a_j), for a vector or for each row of a table."""
    return gammaln(a).sum(axis=-1) - gammaln(a.sum(axis=-1))


def log_joint(n_dk: Array, n_kv: Array, alpha: ArrayLike, beta: ArrayLike) -> float:
    """log p(w, z), where p(w, z) = ∏_k B(n_k· + β)/B(β) · ∏_d B(n_d· + α)/B(α)."""
    alpha, beta = np.full(n_dk.shape[1], alpha), np.full(n_kv.shape[1], beta)
    topics = log_b(n_kv + beta) - log_b(beta)
    documents = log_b(n_dk + alpha) - log_b(alpha)
    return float(topics.sum() + documents.sum())


def conditional(
    d: int, v: int, n_dk: Array, n_kv: Array, n_k: Array, alpha: ArrayLike, beta: ArrayLike
) -> Array:
    """p(z_i = k | z_-i, w) for every k, where token i is word v in document d.

    The counts must already leave token i out.
    """
    beta = np.full(n_kv.shape[1], beta)
    weights = (n_dk[d] + alpha) * (n_kv[:, v] + beta[v]) / (n_k + beta.sum())
    return weights / weights.sum()


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """p(z | w) for every one of the K^N assignments."""

    assignments: Array  # (K^N, N), in counting order
    probabilities: Array  # (K^N,)
    log_evidence: float  # log p(w)

    def coassignment(self) -> Array:
        """P(z_i = z_j | w), shape (N, N)."""
        return coassignment(self.assignments, self.probabilities)

    def __repr__(self) -> str:
        return f"Posterior({len(self.assignments):,} assignments, log p(w) {self.log_evidence:.4f})"

    def _repr_html_(self) -> str:
        best = np.argsort(-self.probabilities.round(12), kind="stable")[:6]
        rows = [" ".join(map(str, z)) for z in self.assignments[best]]
        table = pd.DataFrame({"most probable z": rows, "p(z | w)": self.probabilities[best]})
        return table.to_html(index=False, border=0)


def exact(corpus: Corpus, k: int, alpha: ArrayLike = 0.1, beta: ArrayLike = 0.01) -> Posterior:
    """The posterior of a tiny corpus, by scoring every assignment with `log_joint`."""
    k, alpha, beta = checked(corpus, k, alpha, beta)
    n = corpus.n_tokens
    if n * math.log2(max(k, 2)) > math.log2(MOST_ASSIGNMENTS):
        raise ValueError(
            f"{n:,} tokens in {k:,} topics are too many to enumerate: the limit is 20 tokens and "
            f"{MOST_ASSIGNMENTS:,} assignments. Use lda.fit."
        )
    assignments = np.indices((k,) * n, dtype=np.int16).reshape(n, -1).T
    scores = np.array(
        [
            log_joint(*count_tables(corpus, z, k)[:2], alpha, beta)
            for block in blocks(len(assignments), "assignments")
            for z in assignments[block]
        ]
    )
    log_evidence = float(logsumexp(scores))
    return Posterior(assignments, np.exp(scores - log_evidence), log_evidence)


def checked(corpus: Corpus, k: int, alpha: ArrayLike, beta: ArrayLike) -> tuple[int, Array, Array]:
    """Refuse a model that cannot be fitted; otherwise return K, and both priors as vectors."""
    if not isinstance(corpus, Corpus):
        raise TypeError(
            f"corpus must be a Corpus, not a {type(corpus).__name__}. "
            "Make one with data.Corpus.from_texts or data.Corpus.from_tokens."
        )
    if corpus.n_tokens == 0:
        raise ValueError("The corpus has no tokens. Give it at least one document with a word.")
    k, n_words = count("k", k, most=MOST_TOPICS), len(corpus.vocabulary)
    fits_in_memory(
        f"Counting {k:,} topics in {len(corpus):,} documents and {n_words:,} words",
        k * (len(corpus) + n_words),
        "Use fewer topics.",
    )
    beta = by_name("beta", beta, corpus.vocabulary)
    return k, positive("alpha", alpha, k), positive("beta", beta, n_words)


def _cross_count(rows: Array, columns: Array, shape: tuple[int, int]) -> Array:
    cells = np.ravel_multi_index((rows, columns), shape)
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)
