"""The compiled sweep and `fit`, against enumeration, with wrong sweeps as controls."""

import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal

from course_lib.data import Corpus
from course_lib.samplers import diagnostics, lda
from course_lib.samplers.lda import sampler
from tests.exact import within_error
from tests.samplers.lda_corpora import CASES, TINY, synthetic_corpus

SWEEPS = 60_000
DOCUMENTS = st.lists(st.lists(st.sampled_from("abcdef"), max_size=12), max_size=5).filter(any)


def agrees_with_enumeration(draws, exact):
    """Every pair of tokens shares a topic as often as it should, within its Monte Carlo error."""
    i, j = np.triu_indices(draws.shape[1], 1)
    shared = draws[:, i] == draws[:, j]
    error = diagnostics.mcse(shared[None])
    return within_error(shared.mean(axis=0), np.asarray(exact)[i, j], error)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_fit_samples_the_exact_posterior(case):
    model = lda.fit(TINY, 2, SWEEPS, case["alpha"], case["beta"], keep=range(100, SWEEPS), rng=1)
    assert agrees_with_enumeration(model.draws, case["coassignment"])
    first = model.draws == 0
    assert within_error(first.mean(axis=0), case["p_topic0"], diagnostics.mcse(first[None]))


@njit
def textbook_chain(docs, words, alpha, beta, bug, u):
    z, draws = np.zeros(9, np.int64), np.empty(u.shape, np.int64)
    for s in range(len(u)):
        for i in range(9):
            p = np.empty(2)
            for k in range(2):
                n_dk = n_kv = n_k = 0
                for j in range(9):
                    if z[j] == k and (j != i or bug == 1):
                        n_dk += docs[j] == docs[i]
                        n_kv += words[j] == words[i]
                    n_k += z[j] == k and (j != i or bug == 1 or bug == 2)
                beta_v = beta[words[i]]
                beta_sum = beta_v if bug == 4 else 2 * beta_v if bug == 5 else beta.sum()
                p[k] = (n_dk + alpha[0 if bug == 6 else k]) * (n_kv + beta_v)
                p[k] /= 1 if bug == 3 else n_k + beta_sum
            draws[s, i] = z[i] = u[s, i] * (p[0] + p[1]) >= p[0]
    return draws


BUGS = [
    "none",
    "token left in the counts",
    "token left in the topic total",
    "no denominator",
    "β_v for Σβ",
    "Kβ for Vβ",
    "α_0 for every topic",
]


@pytest.mark.parametrize("bug", BUGS)
def test_each_wrong_sweep_fails_the_same_comparison(bug):
    case, u = CASES["asymmetric"], np.random.default_rng(1).random((SWEEPS, 9))
    priors = np.array(case["alpha"]), np.array(case["beta"])
    draws = textbook_chain(lda.token_documents(TINY), TINY.words, *priors, BUGS.index(bug), u)
    assert agrees_with_enumeration(draws[100:], case["coassignment"]) == (bug == "none")


def redraw(corpus, z, k, alpha, beta, tokens, u):
    """Run the compiled sweep on a slice of the tokens; return z, the counts and the rise."""
    z = z.astype(np.uint32)
    n_dk, n_kv, n_k = lda.count_tables(corpus, z, k)
    tables = [np.array(n, np.int32, order="C") for n in (n_dk, n_kv.T, n_k)]
    docs, words = lda.token_documents(corpus).astype(np.uint32), corpus.words.astype(np.uint32)
    rise = lda.sweep(docs[tokens], words[tokens], z[tokens], u, *tables, alpha, beta, beta.sum())
    return z, tables, rise


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    DOCUMENTS,
    st.sampled_from([1, 2, 3, 8, 13, 40, 100]),
    st.sampled_from([1e-12, 1e-4, 0.1, 1e3]),
    st.integers(0, 2**32),
)
def test_the_fast_sweep_makes_the_textbook_choices_and_keeps_its_counts(documents, k, size, seed):
    corpus, rng = Corpus.from_tokens(documents), np.random.default_rng(seed)
    alpha, beta = (size * rng.uniform(1, 5, n) for n in (k, len(corpus.vocabulary)))
    start, u = rng.integers(k, size=corpus.n_tokens), rng.random(corpus.n_tokens)
    got, tables, rise = redraw(corpus, start, k, alpha, beta, slice(None), u)

    z = start.copy()
    n_dk, n_kv, n_k = lda.count_tables(corpus, z, k)
    before = lda.log_joint(n_dk, n_kv, alpha, beta)
    for i, (d, v) in enumerate(zip(lda.token_documents(corpus), corpus.words, strict=True)):
        n_dk[d, z[i]] -= 1
        n_kv[z[i], v] -= 1
        p = lda.conditional(d, v, n_dk, n_kv, n_kv.sum(axis=1), alpha, beta)
        order = np.append(np.delete(np.arange(k), z[i]), z[i])  # the old topic is laid last
        z[i] = order[np.searchsorted(p[order].cumsum(), u[i])]
        n_dk[d, z[i]] += 1
        n_kv[z[i], v] += 1

    assert_array_equal(got, z)
    n_dk, n_kv, n_k = lda.count_tables(corpus, got, k)
    for table, recount in zip(tables, (n_dk, n_kv.T, n_k), strict=True):
        assert_array_equal(table, recount)
    assert_allclose(rise, lda.log_joint(n_dk, n_kv, alpha, beta) - before, atol=1e-5)


@pytest.mark.parametrize("prior", [1e-4, 1e-12])
def test_a_tiny_chance_of_moving_is_not_lost_to_rounding(prior):
    corpus, z = Corpus.from_tokens([["a"] * 50, ["b"] * 50]), np.repeat([0, 1], 50)
    priors = np.full(2, prior), np.full(2, prior)
    n_dk, n_kv = np.array([[49, 0], [0, 50]]), np.array([[49, 0], [0, 50]])
    chance = lda.conditional(0, 0, n_dk, n_kv, n_kv.sum(axis=1), *priors)[1]
    for u, topic in [(0.9999 * chance, 1), (1.0001 * chance, 0)]:
        assert redraw(corpus, z, 2, *priors, slice(1), np.array([u]))[0][0] == topic


def test_counts_past_two_to_the_24_stay_exact():
    n_dk, n_vk = np.full((2, 1, 2), 2**24 + 2, np.int32)
    n_k, (docs, words, z) = n_vk[0].copy(), np.zeros((3, 1), np.uint32)
    lda.sweep(docs, words, z, np.zeros(1), n_dk, n_vk, n_k, np.ones(2), np.ones(1), 1.0)
    assert n_dk[0].tolist() == n_vk[0].tolist() == n_k.tolist() == [2**24 + 1, 2**24 + 3]


@pytest.mark.parametrize("k", [1, 3, 37])
def test_the_trace_is_the_log_joint_of_every_draw(k):
    corpus = synthetic_corpus(4, 10_000, n_words=50)  # so a sweep's pieces cut a document in two
    model = lda.fit(corpus, k, 12, 0.3, 0.02, keep=range(1, 13), rng=0)
    scores = [lda.log_joint(*lda.count_tables(corpus, z, k)[:2], 0.3, 0.02) for z in model.draws]
    assert_allclose(model.log_joint, scores, rtol=1e-7)


def test_tables_too_large_to_score_at_once_get_the_same_score():
    corpus = synthetic_corpus(2, 50, n_words=3000)
    model = lda.fit(corpus, 1000, 1, rng=0)
    n_dk, n_kv, _ = lda.count_tables(corpus, model.assignments, 1000)
    assert_allclose(model.log_joint, [lda.log_joint(n_dk, n_kv, 0.1, 0.01)], rtol=1e-8)


@njit
def allocate(n):
    return np.empty(n, np.float32)


def test_the_sweep_rounds_alike_wherever_its_arrays_lie_in_memory():
    """Find by bisection the last u at which a token moves. It shows the sum to the last bit."""
    corpus, rng, clutter = synthetic_corpus(2, 200, n_words=6), np.random.default_rng(0), []
    for k in [8, 16, 24] * 4:
        state = corpus, rng.integers(k, size=400), k, rng.random(k), rng.random(6), slice(1)

        def moves(u, state=state):
            return redraw(*state, np.array([u]))[0][0] != state[1][0]

        low, high = 0.0, 1.0
        for _ in range(40):
            u = (low + high) / 2
            low, high = (u, high) if moves(u) else (low, u)
        for _ in range(40):
            clutter += [allocate(n) for n in rng.integers(4, 70, 30)][::2]
            assert moves(low) and not moves(high)


def test_a_seed_fixes_the_chain_whatever_is_kept_and_on_any_thread():
    corpus = synthetic_corpus(50, 40)
    alone = [lda.fit(corpus, 5, 30, rng=seed).assignments for seed in (0, 1)]
    with ThreadPoolExecutor(2) as pool:
        longer = pool.map(
            lambda seed: lda.fit(corpus, 5, 40, keep=[30], rng=np.random.default_rng(seed)), (0, 1)
        )
    assert_array_equal([model.after(30).assignments for model in longer], alone)
    assert (alone[0] != alone[1]).any()


@pytest.mark.parametrize(
    ("sweeps", "kept"), [(1, [1]), (5, [3, 4, 5]), (200, list(range(110, 201, 10)))]
)
def test_by_default_draws_come_from_the_second_half(sweeps, kept):
    assert lda.fit(TINY, 2, sweeps, rng=0).kept.tolist() == kept


def test_an_interrupt_is_heard_in_the_middle_of_a_sweep_of_one_long_document(monkeypatch):
    visited = []

    def interrupted(docs, *rest):
        visited.append(len(docs))
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(sampler, "sweep", interrupted)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            lda.fit(synthetic_corpus(1, 100_000, n_words=50), 10_000, 1, rng=0)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert sum(visited) * 10_000 <= 2**24  # weights computed: some hundredths of a second


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"corpus": ["a b", "c d"]}, "must be a Corpus, not a list"),
        ({"corpus": replace(TINY, words=TINY.words[:0])}, "has no tokens"),
        ({"k": 10**6}, "k must be at least 1 and at most 10,000"),
        ({"k": 0}, "k must be at least 1"),
        ({"k": 2.5}, "k must be a whole number"),
        ({"sweeps": 0}, "sweeps must be at least 1"),
        ({"sweeps": 10**12}, "at most 10,000,000"),
        ({"alpha": 0}, "alpha must be a positive number"),
        ({"alpha": [1, 1, 1]}, "alpha must be a positive number, or 2 of them"),
        ({"beta": [1, 1]}, "beta must be a positive number, or 4 of them"),
        ({"beta": np.nan}, "beta must be a positive number"),
        ({"alpha": 1e-20, "beta": 1e-20}, "would round to zero"),
        ({"alpha": 1e40}, "at most 1e12"),
        ({"keep": [6]}, "A sweep in keep must be at least 0 and at most 5"),
        ({"keep": 3}, "keep must list sweep numbers"),
        ({"corpus": synthetic_corpus(60_000, 1), "k": 10_000}, "Use fewer topics"),
        ({"corpus": synthetic_corpus(1, 10**5), "sweeps": 6000, "keep": range(6000)}, "List fewer"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lda.fit(**{"corpus": TINY, "k": 2, "sweeps": 5} | arguments)
