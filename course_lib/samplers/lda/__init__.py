"""Latent Dirichlet allocation by collapsed Gibbs sampling.

Document d has topic proportions θ_d ~ Dirichlet(α), and topic k has word probabilities
φ_k ~ Dirichlet(β). Each token draws a topic z from its document's θ, and then a word from φ_z.
There are D documents, N tokens, V distinct words and K topics. `alpha` is a number or K of them,
and `beta` a number or V of them, in the order of the vocabulary. The fast sweep is in `sparse`.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy import ndarray as Array
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import gammaln

from course_lib.data import Corpus
from course_lib.samplers._checks import count, fits_in_memory, positive
from course_lib.samplers._common import Exact, Result, Seed, compiled, each
from course_lib.samplers._common import coassignment as coassignment
from course_lib.samplers.lda.sparse import sweep, sweep_tables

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
    z, k = np.asarray(z), _checked_topics(corpus, k)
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


def fit(
    corpus: Corpus,
    k: int,
    sweeps: int = 200,
    alpha: ArrayLike = 0.1,
    beta: ArrayLike = 0.01,
    *,
    keep: Iterable[int] | None = None,
    rng: Seed = None,
) -> Fit:
    """Give every token a random topic, then run so many sweeps of collapsed Gibbs sampling.

    The assignment is stored after each sweep in `keep` (0 is the random start) and after the last.
    By default ten are stored, spread over the second half of the run.
    """
    k, alpha, beta = _checked_model(corpus, k, alpha, beta)
    kept = _sweeps_to_keep(keep, count("sweeps", sweeps), corpus.n_tokens)
    rng = np.random.default_rng(rng)
    docs, words = token_documents(corpus).astype(np.uint32), corpus.words.astype(np.uint32)
    z = rng.integers(k, size=len(words), dtype=np.uint32)
    n_dk, n_kv, n_k = count_tables(corpus, z, k)
    start = log_joint(n_dk, n_kv, alpha, beta)
    tables = sweep_tables(n_dk, n_kv, n_k)

    row_of = {number: row for row, number in enumerate(kept)}
    draws = np.empty((len(kept), len(z)), np.min_scalar_type(-k))
    draws[0] = z  # overwritten unless sweep 0 is kept
    changes = np.empty(kept[-1])  # scoring each state afresh would cost more than the sweep
    for s in each(len(changes), "sweeps"):
        changes[s] = sweep(docs, words, z, rng.random(len(z)), *tables, alpha, beta)
        if s + 1 in row_of:
            draws[row_of[s + 1]] = z
    return Fit(corpus, alpha, beta, np.array(kept), draws, start + changes.cumsum())


def exact(corpus: Corpus, k: int, alpha: ArrayLike = 0.1, beta: ArrayLike = 0.01) -> Exact:
    """The posterior of a tiny corpus, by scoring every assignment with `log_joint`."""
    k, alpha, beta = _checked_model(corpus, k, alpha, beta)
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
    return Exact(assignments, scores, f"K = {k:,}, on {n} tokens")


def match_topics(
    phi: pd.DataFrame, other: pd.DataFrame, *, one_to_one: bool = True
) -> pd.DataFrame:
    """Pair the rows of two topics × words tables, for the greatest total overlap.

    The overlap of two topics is Σ_v min(φ_v, φ'_v): 1 if they are equal, 0 if they have no word
    in common. Words are matched by name, and spare topics are left out. With `one_to_one=False`
    each topic takes its closest, so two topics that `other` has merged get the same match.
    """
    phi, other = _aligned(pd.DataFrame(phi), pd.DataFrame(other))
    overlap = 1 - cdist(phi, other, "cityblock") / 2
    if one_to_one:
        rows, columns = linear_sum_assignment(overlap, maximize=True)
    else:
        rows, columns = np.arange(len(phi)), overlap.argmax(axis=1)
    pairs = {"match": other.index[columns], "overlap": overlap[rows, columns]}
    return pd.DataFrame(pairs, index=phi.index[rows])


# Results


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """One run of the sampler.

    Topics may swap numbers during a run, and an average across a swap would blend them. So
    `theta` and `phi` are the posterior means given the last draw alone. A prediction sums over
    topics and so ignores their numbers: `perplexity` averages over draws.
    """

    corpus: Corpus
    alpha: Array  # (K,)
    beta: Array  # (V,)
    kept: Array  # (draw,) the sweep after which each draw was stored
    draws: Array  # (draw, N)
    log_joint: Array  # (sweeps,) log p(w, z) after each sweep

    @property
    def k(self) -> int:
        return len(self.alpha)

    @property
    def assignments(self) -> Array:
        """The last z: a topic for each token, in reading order."""
        return self.draws[-1].astype(int)

    @cached_property
    def theta(self) -> pd.DataFrame:
        """Documents × topics: θ_dk = (n_dk + α_k)/(N_d + Σα)."""
        n_dk, _, _ = self._counts
        return pd.DataFrame(posterior_mean(n_dk, self.alpha), self.corpus.index, self._topics)

    @cached_property
    def phi(self) -> pd.DataFrame:
        """Topics × words: φ_kv = (n_kv + β_v)/(n_k + Σβ), the probability of a word in a topic."""
        _, n_kv, _ = self._counts
        words = pd.Index(self.corpus.vocabulary, name="word")
        return pd.DataFrame(posterior_mean(n_kv, self.beta), self._topics, words)

    def top_words(self, n: int = 10) -> pd.DataFrame:
        """A row per topic: the n most probable words of which it has a token, and then blanks."""
        _, n_kv, _ = self._counts
        weights = np.where(n_kv > 0, n_kv + self.beta, 0)
        best = np.argsort(-weights, axis=1, kind="stable")[:, : count("n", n)]
        words = np.array(self.corpus.vocabulary, dtype=object)[best]
        words[np.take_along_axis(n_kv, best, axis=1) == 0] = ""
        return pd.DataFrame(words, self._topics, pd.RangeIndex(1, best.shape[1] + 1, name="rank"))

    def names(self, n: int = 3) -> list[str]:
        """Name each topic by its n top words."""
        return [", ".join(filter(None, row)) or "(empty)" for row in self.top_words(n).to_numpy()]

    def perplexity(self, held_out: Corpus) -> float:
        """exp(−mean log p) over held-out tokens, where p = Σ_k θ_dk φ_kv.

        p is averaged over the draws that were kept in the second half of the run.
        """
        _check_held_out(held_out, self.corpus)
        docs, words = token_documents(held_out), held_out.words
        draws = self.draws[self.kept >= self.kept[-1] / 2]
        p = np.zeros(held_out.n_tokens)
        for s in each(len(draws), "draws"):
            n_dk, n_kv, _ = count_tables(self.corpus, draws[s], self.k)
            theta, phi = posterior_mean(n_dk, self.alpha), posterior_mean(n_kv, self.beta)
            for k in range(self.k):
                p += theta[docs, k] * phi[k, words]
        return float(np.exp(-np.log(p / len(draws)).mean()))

    def transform(self, texts: Iterable, rng: Seed = None, *, sweeps: int = 500) -> pd.DataFrame:
        """Texts × topics: the posterior mean of θ for unseen texts, with `phi` held fixed.

        Unknown words are dropped. A text with no known word gets the prior mean, and a warning.
        The topics of the new tokens are sampled, and the first fifth of the sweeps is burn-in.
        """
        sweeps, rng = count("sweeps", sweeps), np.random.default_rng(rng)
        new = _encoded(texts, self.corpus)
        docs, phi_vk = token_documents(new), self.phi.to_numpy().T.copy()
        z = rng.integers(self.k, size=new.n_tokens)
        n_dk, _, _ = count_tables(new, z, self.k)
        burn_in, total = sweeps // 5, np.zeros(n_dk.shape)
        for s in each(sweeps, "sweeps"):
            sweep_given_phi(docs, new.words, z, rng.random(len(z)), n_dk, phi_vk, self.alpha)
            if s >= burn_in:
                total += n_dk
        theta = posterior_mean(total / (sweeps - burn_in), self.alpha)
        return pd.DataFrame(theta, new.index, self._topics)

    def after(self, sweep: int) -> Fit:
        """The fit as it stood after one of the `kept` sweeps, holding that one draw."""
        (rows,) = np.nonzero(self.kept == sweep)
        if len(rows) == 0:
            raise ValueError(
                f"Sweep {sweep!r} was not kept; these were: {self.kept}. "
                f"Pass keep=[{sweep!r}] to lda.fit."
            )
        trace = self.log_joint[: int(sweep)]
        return replace(self, kept=self.kept[rows], draws=self.draws[rows], log_joint=trace)

    def headline(self) -> str:
        sweeps, tokens = self.kept[-1], self.corpus.n_tokens
        return f"LDA with K = {self.k:,} after sweep {sweeps:,}, on {tokens:,} tokens."

    def summary(self) -> pd.DataFrame:
        """A row per topic: its proportion of the tokens in the last draw, and its top words."""
        _, _, n_k = self._counts
        columns = {"proportion": n_k / n_k.sum(), "top words": self.names(8)}
        return pd.DataFrame(columns, self._topics)

    @property
    def _topics(self) -> pd.Index:
        return pd.RangeIndex(self.k, name="topic")

    @cached_property
    def _counts(self) -> tuple[Array, Array, Array]:
        return count_tables(self.corpus, self.draws[-1], self.k)


# Checks


def _checked_topics(corpus: Corpus, k: int) -> int:
    if not isinstance(corpus, Corpus):
        raise TypeError(
            f"corpus must be a Corpus, not a {type(corpus).__name__}. "
            "Make one with data.Corpus.from_texts or data.Corpus.from_tokens."
        )
    k = count("k", k)
    cells = k * (len(corpus) + len(corpus.vocabulary))
    fits_in_memory(f"Counting {k:,} topics in each document and word", cells, "Use fewer topics.")
    return k


def _checked_model(
    corpus: Corpus, k: int, alpha: ArrayLike, beta: ArrayLike
) -> tuple[int, Array, Array]:
    """Refuse a model that cannot be fitted; otherwise return K, and both priors as vectors."""
    k = _checked_topics(corpus, k)
    alpha = positive("alpha", alpha, pd.RangeIndex(k))
    beta = positive("beta", beta, pd.Index(corpus.vocabulary))
    if min(alpha.min(), beta.min()) < 1e-12 or max(alpha.max(), beta.max()) > 1e12:
        raise ValueError("Keep alpha and beta from 1e-12 to 1e12, or rounding spoils the result.")
    return k, alpha, beta


def _sweeps_to_keep(keep: Iterable[int] | None, sweeps: int, n_tokens: int) -> list[int]:
    if keep is None:
        gap = max(1, sweeps // 20)
        keep = range(sweeps, sweeps // 2, -gap)[:10]
    if not isinstance(keep, Iterable):
        raise TypeError(f"keep must list sweep numbers, such as [0, 10, 100], not {keep!r}.")
    kept = sorted({count("A sweep in keep", s, least=0, most=sweeps) for s in keep} | {sweeps})
    fits_in_memory(f"Keeping {len(kept):,} draws", len(kept) * n_tokens, "List fewer in keep.")
    return kept


def _check_held_out(held_out: Corpus, training: Corpus) -> None:
    if not (
        isinstance(held_out, Corpus)
        and held_out.vocabulary == training.vocabulary
        and held_out.index.equals(training.index)
    ):
        raise ValueError(
            "held_out must be a Corpus with the documents and vocabulary that were fitted. "
            "Make both parts with `training, held_out = corpus.split()`, and fit the first."
        )


def _encoded(texts: Iterable, training: Corpus) -> Corpus:
    new = training.encode(texts)
    empty = new.index[np.diff(new.offsets) == 0]
    if len(empty):
        warnings.warn(
            f"The model knows no word in {len(empty):,} of the {len(new):,} texts, such as text "
            f"{empty[0]}. Their rows are only the prior mean. Check their language and spelling.",
            stacklevel=3,
        )
    return new


def _aligned(phi: pd.DataFrame, other: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    if phi.columns.intersection(other.columns).empty:
        raise ValueError("The tables have no word in common. Label their columns with the words.")
    phi, other = phi.align(other, axis=1, fill_value=0)
    if not np.allclose(np.vstack([phi, other]).sum(axis=1), 1):
        raise ValueError("Every row must be a topic, whose probabilities sum to 1, as in fit.phi.")
    return phi, other
