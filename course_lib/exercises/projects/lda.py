"""Lesson 6's project: the counts, a sweep that Numba can compile, θ and φ, and the top words."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.lda import SWEEP_FAULTS, faulty_sweep, one_sweep
from course_lib.exercises.probes import Case


def count_tokens(docs: Array, words: Array, z: Array, D: int, V: int, K: int) -> tuple:
    n_dk = np.zeros((D, K), dtype=int)
    n_kv = np.zeros((K, V), dtype=int)
    for i in range(len(z)):
        n_dk[docs[i], z[i]] += 1
        n_kv[z[i], words[i]] += 1
    return n_dk, n_kv


def fast_sweep(
    docs: Array,
    words: Array,
    z: Array,
    n_dk: Array,
    n_kv: Array,
    n_k: Array,
    alpha: float,
    beta: float,
    rng: Generator,
) -> Array:
    V = n_kv.shape[1]
    for i in range(len(z)):
        d, v, old = docs[i], words[i], z[i]
        n_dk[d, old] -= 1
        n_kv[old, v] -= 1
        n_k[old] -= 1

        weights = (n_dk[d] + alpha) * (n_kv[:, v] + beta) / (n_k + V * beta)
        ends = np.cumsum(weights)
        new = np.searchsorted(ends, rng.random() * ends[-1])

        z[i] = new
        n_dk[d, new] += 1
        n_kv[new, v] += 1
        n_k[new] += 1
    return z


def estimate_tables(n_dk: Array, n_kv: Array, alpha: float, beta: float) -> tuple:
    K, V = n_kv.shape
    lengths = n_dk.sum(axis=1, keepdims=True)  # (D, 1)
    sizes = n_kv.sum(axis=1, keepdims=True)  # (K, 1)
    theta = (n_dk + alpha) / (lengths + K * alpha)
    phi = (n_kv + beta) / (sizes + V * beta)
    return theta, phi


def top_words(topic: Array, vocabulary: list[str], n: int) -> list[str]:
    order = np.argsort(-topic)  # the largest probability first
    return [vocabulary[v] for v in order[:n]]


def _counted_once(docs: Array, words: Array, z: Array, D: int, V: int, K: int) -> tuple:
    n_dk, n_kv = np.zeros((D, K)), np.zeros((K, V))
    n_dk[docs, z] += 1
    n_kv[z, words] += 1
    return n_dk, n_kv


def _transposed(*arguments: Any) -> tuple:
    n_dk, n_kv = count_tokens(*arguments)
    return n_dk, n_kv.T


def _on_copies(docs: Array, words: Array, z: Array, *rest: Any) -> Array:
    return fast_sweep(docs, words, z.copy(), *rest)


def _without_the_new_topic(docs: Array, words: Array, z: Array, *rest: Any) -> Array:
    fast_sweep(docs, words, z.copy(), *rest)
    return z


def _with_phi(phi: Callable[[Array, float], Array]) -> Callable:
    """The right θ, with another formula for φ."""

    def estimate(n_dk: Array, n_kv: Array, alpha: float, beta: float) -> tuple:
        theta, _ = estimate_tables(n_dk, n_kv, alpha, beta)
        return theta, phi(n_kv, beta)

    return estimate


def _totals(table: Array) -> Array:
    return table.sum(axis=1, keepdims=True)


_DOCS, _WORDS, _Z = np.array([[0, 0, 0, 1, 1, 2], [3, 3, 0, 1, 3, 2], [1, 1, 0, 0, 1, 1]])
_N_DK = np.array([[3, 0, 1], [1, 4, 2]])
_N_KV = np.array([[2, 0, 1, 1], [0, 3, 0, 1], [1, 1, 1, 0]])
_VOCABULARY = ["bank", "loan", "money", "river", "water"]

EXERCISES = {
    "6.A": Exercise(
        task="two arrays of counts: n_dk of shape (D, K), and then n_kv of shape (K, V)",
        solution=count_tokens,
        probes=[Case(_DOCS, _WORDS, _Z, 3, 4, 2), Case(_DOCS[::-1], _WORDS, _Z, 5, 6, 3)],
        mistakes=[
            Mistake(
                _counted_once,
                "No count is above 1. With arrays as indices, `n_dk[docs, z] += 1` adds only once "
                "to a repeated position. Use a loop, or `np.add.at`.",
            ),
            Mistake(_transposed, "Your n_kv has a row for each word. It needs one for each topic."),
            Mistake(
                lambda docs, words, z, *sizes: count_tokens(
                    docs, words, z, docs.max() + 1, words.max() + 1, z.max() + 1
                ),
                "Your tables are too small when the last document, word or topic has no token. "
                "Take their sizes from D, V and K.",
            ),
        ],
        hints=[
            "Start with two tables of zeros, such as `np.zeros((D, K), dtype=int)`.",
            "Each token adds 1 to one entry of each table.",
        ],
        reasoning="Each table counts every token exactly once, so both sum to $N$. We count only "
        "at the start. After that, the sweep keeps the tables up to date.",
    ),
    "6.B": Exercise(
        task="z after one sweep, with z and all three tables updated in place",
        solution=fast_sweep,
        updates=["z", "n_dk", "n_kv", "n_k"],
        probes=[
            one_sweep([0, 0, 0, 1], [1, 1, 1, 0], [1, 0, 1, 1], 0.4, 0.3, (2, 9), in_place=True),
            one_sweep([1, 0, 1], [3, 0, 3], [2, 1, 0], 0.2, 0.1, (3, 4), in_place=True),
            one_sweep([0, 0, 1], [0, 1, 1], [0, 0, 0], 1.5, 0.4, (2, 8), in_place=True),
        ],
        mistakes=[
            *(Mistake(faulty_sweep(fault), message) for fault, message in SWEEP_FAULTS.items()),
            Mistake(
                _on_copies,
                "You return the new topics, but the array `z` that was passed in keeps the old "
                "ones. Store each new topic in `z[i]`, and do not copy `z`.",
            ),
            Mistake(
                _without_the_new_topic,
                "Your counts change, but `z` does not. Store each new topic in `z[i]`.",
            ),
        ],
        hints=[
            "Before the loop, find V from `n_kv.shape`. In the loop, give names to the token's "
            "document, word and old topic.",
            "`n_dk[d]`, `n_kv[:, v]` and `n_k` each hold one number per topic. So one line of "
            "NumPy gives all K weights.",
        ],
        reasoning="The weights do not need to sum to 1, because the uniform point is scaled by "
        "their total, `ends[-1]`. One update reads only $3K$ counts, so its cost does not depend "
        "on the size of the corpus.",
    ),
    "6.C": Exercise(
        task="two arrays whose rows sum to 1: theta of shape (D, K), and then phi of shape (K, V)",
        solution=estimate_tables,
        probes=[
            Case(_N_DK, _N_KV, 0.5, 0.25),
            Case(np.array([[0, 0], [4, 1], [2, 0]]), np.array([[5, 0, 1], [0, 1, 0]]), 0.1, 2.0),
        ],
        mistakes=[
            Mistake(
                _with_phi(lambda n, beta: (n + beta) / (n + beta).sum(axis=0)),
                "The columns of your φ sum to 1. A topic is a distribution over words, so its row "
                "must sum to 1.",
            ),
            Mistake(
                _with_phi(lambda n, beta: (n + beta) / (_totals(n) + len(n) * beta)),
                "The denominator of your φ adds Kβ. There is one β for each word, so add Vβ.",
            ),
            Mistake(
                lambda n_dk, n_kv, alpha, beta: estimate_tables(n_dk, n_kv, 0, 0),
                "You divide the counts by their sums, without the priors. Add α and β.",
            ),
            Mistake(
                lambda n_dk, n_kv, alpha, beta: (
                    (n_dk + alpha) / (_totals(n_dk) + alpha),
                    (n_kv + beta) / (_totals(n_kv) + beta),
                ),
                "Your denominators add the prior only once. They need Kα and Vβ.",
            ),
        ],
        hints=[
            "`n_dk.sum(axis=1, keepdims=True)` gives the row sums as a column. NumPy can divide "
            "a table by such a column."
        ],
        reasoning="In both tables, we add the prior to the counts, and divide each row by its "
        "total. An empty document gets the mean of the prior, $1/K$ for every topic.",
    ),
    "6.D": Exercise(
        task="a list of n words, with the most probable first",
        solution=top_words,
        probes=[
            Case(np.array([0.2, 0.05, 0.1, 0.4, 0.25]), _VOCABULARY, 3),
            Case(np.array([0.1, 0.6, 0.27, 0.03]), _VOCABULARY[:4], 2),
        ],
        mistakes=[
            Mistake(
                lambda topic, vocabulary, n: top_words(-topic, vocabulary, n),
                "These are the least probable words. `np.argsort` puts the smallest first.",
            ),
            Mistake(
                lambda *given: top_words(*given)[::-1],
                "These are the right words, in reverse order. Put the most probable first.",
            ),
            Mistake(
                lambda topic, vocabulary, n: np.argsort(-topic)[:n],
                "These are the positions of the words. Look each one up in `vocabulary`.",
            ),
        ],
        hints=[
            "`np.argsort(-topic)` puts the position of the largest probability first.",
            "`vocabulary` is a list, so it takes one position at a time. Use a loop.",
        ],
        reasoning="We sort the positions instead of the probabilities, because the positions tell "
        "us which words they belong to.",
    ),
}
