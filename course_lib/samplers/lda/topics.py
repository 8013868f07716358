"""What is read off the sampler's draws: topics, shares, predictions, and likeness between runs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from course_lib.data import Corpus
from course_lib.samplers._common import blocks, count
from course_lib.samplers.lda.model import count_tables, token_documents


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """One run of the sampler.

    Topics may trade numbers during a run, and an average across a trade would blend them. So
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
        theta, _ = self._estimates(self.draws[-1])
        return pd.DataFrame(theta, self.corpus.index, self._topics, copy=False)

    @cached_property
    def phi(self) -> pd.DataFrame:
        """Topics × words: φ_kv = (n_kv + β_v)/(n_k + Σβ), the probability of a word in a topic."""
        _, phi = self._estimates(self.draws[-1])
        words = pd.Index(self.corpus.vocabulary, name="word")
        return pd.DataFrame(phi, self._topics, words, copy=False)

    def top_words(self, n: int = 10) -> pd.DataFrame:
        """A row per topic, holding its n most probable words."""
        best = np.argsort(-self.phi.to_numpy(), axis=1, kind="stable")[:, : count("n", n)]
        ranks = pd.RangeIndex(1, best.shape[1] + 1, name="rank")
        return pd.DataFrame(self.phi.columns.to_numpy()[best], self._topics, ranks)

    def names(self, n: int = 3) -> list[str]:
        """Name each topic by its n most probable words, less any of which it holds no token."""
        _, n_kv, _ = count_tables(self.corpus, self.draws[-1], self.k)
        best = self.top_words(n).to_numpy()
        return [
            ", ".join(words[counts[self.phi.columns.get_indexer(words)] > 0]) or "(empty)"
            for words, counts in zip(best, n_kv, strict=True)
        ]

    def perplexity(self, held_out: Corpus) -> float:
        """exp(−mean log p) over held-out tokens, where p = Σ_k θ_dk φ_kv.

        p is averaged over the draws that were kept in the second half of the run.
        """
        self._check_partner(held_out)
        docs, words = token_documents(held_out), held_out.words
        draws = self.draws[self.kept >= self.kept[-1] / 2]
        p = np.zeros(held_out.n_tokens)
        for block in blocks(len(draws), "draws", most=1):
            theta, phi = self._estimates(draws[block.start])
            phi = phi.T.copy()  # a row per word, to be picked out by token
            size = 2**17 // self.k
            for i in (slice(start, start + size) for start in range(0, len(p), size)):
                p[i] += np.vecdot(theta[docs[i]], phi[words[i]])
        return float(np.exp(-np.log(p / len(draws)).mean()))

    def after(self, sweep: int) -> "Fit":
        """The fit as it stood after one of the `kept` sweeps, holding that one draw."""
        (rows,) = np.nonzero(self.kept == sweep)
        if len(rows) == 0:
            raise ValueError(
                f"Sweep {sweep!r} was not kept; these were: {self.kept}. "
                f"Pass keep=[{sweep!r}] to lda.fit."
            )
        trace = self.log_joint[: int(sweep)]
        return replace(self, kept=self.kept[rows], draws=self.draws[rows], log_joint=trace)

    def __repr__(self) -> str:
        return f"Fit({self.k:,} topics after {self.kept[-1]:,} sweeps of {self.corpus!r})"

    def _repr_html_(self) -> str:
        shares = np.bincount(self.draws[-1], minlength=self.k) / self.corpus.n_tokens
        words = pd.Series(self.names(8), self._topics)
        table = pd.DataFrame({"share of tokens": shares, "most probable words": words})
        return table.to_html(float_format="{:.1%}".format, max_rows=60, border=0)

    @property
    def _topics(self) -> pd.Index:
        return pd.RangeIndex(self.k, name="topic")

    def _estimates(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n_dk, n_kv, _ = count_tables(self.corpus, z, self.k)
        theta, phi = n_dk + self.alpha, n_kv + self.beta
        theta /= theta.sum(axis=1, keepdims=True)
        phi /= phi.sum(axis=1, keepdims=True)
        return theta, phi

    def _check_partner(self, held_out: Corpus) -> None:
        if not (
            isinstance(held_out, Corpus)
            and held_out.vocabulary == self.corpus.vocabulary
            and held_out.index.equals(self.corpus.index)
        ):
            raise ValueError(
                "held_out must be a Corpus with the documents and vocabulary that were fitted. "
                "Make both parts with `training, held_out = corpus.split()`, and fit the first."
            )
        if held_out.n_tokens == 0:
            raise ValueError("held_out has no tokens. Hold out a larger fraction in corpus.split.")


def match_topics(phi: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Pair the rows of two topics × words tables, one to one, for the greatest total overlap.

    The overlap of two topics is Σ_v min(φ_v, φ'_v): 1 if they are equal, 0 if they share no word.
    Words are matched by name. Where the tables differ in length, the spare topics are left out.
    """
    phi, other = pd.DataFrame(phi), pd.DataFrame(other)
    if phi.columns.intersection(other.columns).empty:
        raise ValueError("The tables share no word. Label the columns of both with their words.")
    phi, other = phi.align(other, axis=1, fill_value=0)
    if not np.allclose(np.vstack([phi, other]).sum(axis=1), 1):
        raise ValueError("Every row must be a topic, whose probabilities sum to 1, as in fit.phi.")
    overlap = 1 - cdist(phi, other, "cityblock") / 2
    rows, columns = linear_sum_assignment(overlap, maximize=True)
    return pd.DataFrame(
        {"match": other.index[columns], "overlap": overlap[rows, columns]}, index=phi.index[rows]
    )
