"""Latent Dirichlet allocation by collapsed Gibbs sampling.

Document d has topic proportions θ_d ~ Dirichlet(α), and topic k has word probabilities
φ_k ~ Dirichlet(β). Each token draws a topic z from its document's θ, and then a word from φ_z.
There are D documents, N tokens, V distinct words and K topics.

`model` holds the formulas and `sparse` the fast sweep. Here are the fit and what is read from it.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from course_lib.data import Corpus
from course_lib.samplers._common import Result, Seed, coassignment, count, each, fits_in_memory
from course_lib.samplers.lda.model import (
    Posterior,
    checked_model,
    conditional,
    count_tables,
    exact,
    log_b,
    log_joint,
    posterior_mean,
    sweep_given_phi,
    token_documents,
)
from course_lib.samplers.lda.sparse import run_chain, sweep

__all__ = [
    "Fit", "Posterior", "coassignment", "conditional", "count_tables", "exact", "fit", "log_b",
    "log_joint", "match_topics", "sweep", "token_documents",
]  # fmt: skip

# Public calls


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
    k, alpha, beta = checked_model(corpus, k, alpha, beta)
    kept = _sweeps_to_keep(keep, count("sweeps", sweeps), corpus.n_tokens)
    draws, trace = run_chain(corpus, alpha, beta, kept, np.random.default_rng(rng))
    return Fit(corpus, alpha, beta, np.array(kept), draws, trace)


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
    alpha: np.ndarray  # (K,)
    beta: np.ndarray  # (V,)
    kept: np.ndarray  # (draw,) the sweep after which each draw was stored
    draws: np.ndarray  # (draw, N)
    log_joint: np.ndarray  # (sweeps,) log p(w, z) after each sweep

    @property
    def k(self) -> int:
        return len(self.alpha)

    @property
    def assignments(self) -> np.ndarray:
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
    def _counts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return count_tables(self.corpus, self.draws[-1], self.k)


# Checks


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
