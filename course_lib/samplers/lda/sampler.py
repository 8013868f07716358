"""The collapsed Gibbs sampler."""

from collections.abc import Iterable, Iterator

import numpy as np
from numba import njit
from numpy import float32, uint32
from numpy import ndarray as Array
from numpy.typing import ArrayLike

from course_lib.data import Corpus
from course_lib.samplers._common import Seed, blocks, count, fits_in_memory
from course_lib.samplers.lda.model import checked, count_tables, log_joint, token_documents
from course_lib.samplers.lda.topics import Fit

MOST_SWEEPS = 10_000_000
DRAWS_KEPT = 10


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def sweep(
    docs: Array, words: Array, z: Array, u: Array,
    n_dk: Array, n_vk: Array, n_k: Array, alpha: Array, beta: Array, beta_sum: float,
) -> float:  # fmt: skip
    """Redraw each z[i] from p(k) ∝ (n_dk + α_k)/(n_k + Σβ) · (n_kv + β_v), using u[i].

    Returns the rise in log p(w, z): each move multiplies the joint by p(new)/p(old).
    """
    K, rise, ratio = len(n_k), 0.0, 1.0
    front, p = _scratch(K), _scratch(K)
    for i in range(len(z)):
        d, v, old = docs[i], words[i], z[i]
        if i == 0 or d != docs[i - 1]:  # the first factor serves a whole document
            for k in range(K):
                front[k] = (n_dk[d, k] + alpha[k]) / (n_k[k] + beta_sum)

        # Only the old topic's counts include token i, so only they lose one.
        front_old = (n_dk[d, old] - 1 + alpha[old]) / (n_k[old] - 1 + beta_sum)
        stay = front_old * (n_vk[v, old] - 1 + beta[v])
        move, beta_v = float32(0), float32(beta[v])
        for k in range(K):
            p[k] = front[k] * (float32(n_vk[v, k]) + beta_v) * float32(uint32(k) != old)
            move += p[k]

        dart = u[i] * (move + stay)
        if dart >= move:  # the usual case: the token stays, and no count changes
            continue
        new = _landing(float32(dart), p)
        if p[new] == 0:  # rounding carried the dart past the end of `move`
            continue

        for topic, change in ((old, -1), (new, 1)):
            n_dk[d, topic] += change
            n_vk[v, topic] += change
            n_k[topic] += change
        z[i], front[old] = new, front_old
        front[new] = (n_dk[d, new] + alpha[new]) / (n_k[new] + beta_sum)
        ratio *= p[new] / stay
        if not 1e-200 < ratio < 1e200:  # a logarithm is slow, so wait until one is needed
            rise, ratio = rise + np.log(ratio), 1.0
    return rise + np.log(ratio)


@njit(inline="always")
def _scratch(n: int) -> Array:
    """Room for n weights, set apart in memory from every other array.

    A compiled loop that writes just beyond an array that it reads falls back on slower code, which
    rounds its sums differently. The same seed would then not always give the same chain.
    """
    return np.empty(256 + n, float32)[256:]


@njit(inline="always")
def _landing(dart: float32, p: Array) -> uint32:
    """Lay the lengths p end to end, and find the one in which the dart lands."""
    k = uint32(0)
    if len(p) > 32:  # a long walk is quicker in strides of four
        while k + 4 < len(p) and dart >= p[k] + p[k + 1] + p[k + 2] + p[k + 3]:
            dart -= p[k] + p[k + 1] + p[k + 2] + p[k + 3]
            k = uint32(k + 4)
    while k + 1 < len(p) and dart >= p[k]:
        dart -= p[k]
        k = uint32(k + 1)
    return k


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
    k, alpha, beta = checked(corpus, k, alpha, beta)
    _check_float32_range(alpha, beta, corpus.n_tokens)
    sweeps = count("sweeps", sweeps, most=MOST_SWEEPS)
    kept = _sweeps_to_keep(keep, sweeps, corpus.n_tokens)
    row_of = {number: row for row, number in enumerate(kept)}
    draws = np.empty((len(kept), corpus.n_tokens), np.min_scalar_type(-k))
    rises = np.empty(sweeps + 1)

    chain = _chain(corpus, k, alpha, beta, np.random.default_rng(rng))
    for block in blocks(sweeps + 1, "sweeps"):
        for number in range(block.start, block.stop):
            z, rises[number] = next(chain)
            if number in row_of:
                draws[row_of[number]] = z
    del chain  # frees the sampler's tables before the last state is counted afresh

    # Scoring every state would cost more than sampling it, so score the last and work backwards.
    last = _score(corpus, draws[-1], alpha, beta)
    climb = np.cumsum(rises[1:])
    return Fit(corpus, alpha, beta, np.array(kept), draws, last + (climb - climb[-1]))


def _chain(
    corpus: Corpus, k: int, alpha: Array, beta: Array, rng: np.random.Generator
) -> Iterator[tuple[Array, float]]:
    """Yield z at the start and after every sweep, with the rise in log p(w, z) since the last."""
    # Unsigned indices spare Numba its test for negative ones.
    docs, words = token_documents(corpus).view(uint32), corpus.words.astype(uint32)
    z = rng.integers(k, size=len(words), dtype=uint32)

    # The processor takes topics eight at a time. The spare ones have α = 0, so they stay empty.
    spare = -k % 8
    n_dk, n_kv, n_k = count_tables(corpus, z, k + spare)
    n_dk, n_vk, n_k = (np.asarray(n, np.int32, order="C") for n in (n_dk, n_kv.T, n_k))
    del n_kv
    priors = np.pad(alpha, (0, spare)), beta, beta.sum()

    # Compiled code ignores Ctrl-C, so a long sweep is made in pieces.
    size = min(32_768, 2**24 // k)
    pieces = [slice(start, start + size) for start in range(0, len(z), size)]
    yield z, 0.0
    while True:
        rise = 0.0
        for i in pieces:
            u = rng.random(len(z[i]))
            rise += sweep(docs[i], words[i], z[i], u, n_dk, n_vk, n_k, *priors)
        yield z, rise


def _score(corpus: Corpus, z: Array, alpha: Array, beta: Array) -> float:
    """log p(w, z) is a sum over rows, so large tables can be scored in interruptible parts."""
    n_dk, n_kv, _ = count_tables(corpus, z, len(alpha))
    n = 1 + (n_dk.size + n_kv.size) // 2**20
    parts = zip(np.array_split(n_dk, n), np.array_split(n_kv, n), strict=True)
    return sum(log_joint(documents, topics, alpha, beta) for documents, topics in parts)


def _sweeps_to_keep(keep: Iterable[int] | None, sweeps: int, n_tokens: int) -> list[int]:
    if keep is None:
        keep = range(sweeps, sweeps // 2, -max(1, sweeps // (2 * DRAWS_KEPT)))[:DRAWS_KEPT]
    if not isinstance(keep, Iterable):
        raise TypeError(f"keep must list sweep numbers, such as [0, 10, 100], not {keep!r}.")
    kept = sorted({count("A sweep in keep", s, least=0, most=sweeps) for s in keep} | {sweeps})
    fits_in_memory(f"Keeping {len(kept):,} draws", len(kept) * n_tokens, "List fewer in keep.")
    return kept


def _check_float32_range(alpha: Array, beta: Array, n_tokens: int) -> None:
    """The sweep's weights are float32, which reaches only from 1e-38 to 1e38."""
    if max(alpha.max(), beta.max()) > 1e12:
        raise ValueError("alpha and beta must be at most 1e12, which already swamps any data.")
    if min(alpha.min(), beta.min(), alpha.min() * beta.min() / (n_tokens + beta.sum())) < 1e-33:
        raise ValueError(
            "alpha and beta are so small that a topic's weight would round to zero. "
            "Raise them: 1e-12 each is safe."
        )
