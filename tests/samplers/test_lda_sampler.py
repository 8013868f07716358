"""The compiled sweep and `fit`, against enumeration, with wrong sweeps as controls."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal

from course_lib.data import Corpus
from course_lib.samplers import diagnostics, lda
from course_lib.samplers.lda import sparse
from tests.exact import within_error
from tests.samplers.lda_corpora import CASES, TINY, synthetic_corpus, without_token

SWEEPS = 60_000
PRIOR_SIZES = st.sampled_from([1e-12, 1e-4, 0.1, 1e3])
DOCUMENTS = st.lists(st.lists(st.sampled_from("abcdef"), max_size=12), max_size=5).filter(any)


def agrees_with_enumeration(draws, exact):
    """Each pair of tokens has one topic as often as it should, within its Monte Carlo error."""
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


def test_fit_samples_the_exact_posterior_of_three_topics():
    """With two topics, a token that moves has no choice to make."""
    corpus = Corpus.from_tokens([list("aaab"), list("abc")])
    priors = [0.2, 0.5, 1.5], [0.1, 0.4, 0.9]
    exact = lda.exact(corpus, 3, *priors)
    draws = lda.fit(corpus, 3, SWEEPS, *priors, keep=range(100, SWEEPS), rng=1).draws
    assert agrees_with_enumeration(draws, exact.coassignment())
    for k in range(3):
        p = exact.probabilities @ (exact.assignments == k)
        assert within_error((draws == k).mean(axis=0), p, diagnostics.mcse((draws == k)[None]))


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


def redraw(corpus, z, k, alpha, beta, u):
    """Run the compiled sweep over the first len(u) tokens; return z, its tables and its result."""
    z, n = z.astype(np.uint32), len(u)
    tables = sparse.sweep_tables(*lda.count_tables(corpus, z, k))
    docs, words = lda.token_documents(corpus).astype(np.uint32), corpus.words.astype(np.uint32)
    return z, tables, lda.sweep(docs[:n], words[:n], z[:n], u, *tables, alpha, beta)


def random_state(documents, k, size, seed):
    corpus, rng = Corpus.from_tokens(documents), np.random.default_rng(seed)
    alpha, beta = (size * rng.uniform(1, 5, n) for n in (k, len(corpus.vocabulary)))
    return corpus, rng.integers(k, size=corpus.n_tokens), alpha, beta, rng.random(corpus.n_tokens)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(DOCUMENTS, st.sampled_from([1, 2, 3, 8, 40]), PRIOR_SIZES, st.integers(0, 2**32))
def test_a_sweep_keeps_its_tables_and_its_score_right(documents, k, size, seed):
    corpus, start, alpha, beta, u = random_state(documents, k, size, seed)
    z, (*counts, occupied, n_occupied), change = redraw(corpus, start, k, alpha, beta, u)
    n_dk, n_kv, n_k = lda.count_tables(corpus, z, k)
    for table, recount in zip(counts, (n_dk, n_kv.T, n_k), strict=True):
        assert_array_equal(table, recount)
    for topics, n, column in zip(occupied, n_occupied, n_kv.T, strict=True):
        assert_array_equal(np.sort(topics[:n]), np.flatnonzero(column))
    before = lda.log_joint(*lda.count_tables(corpus, start, k)[:2], alpha, beta)
    assert_allclose(change, lda.log_joint(n_dk, n_kv, alpha, beta) - before, atol=1e-7)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(DOCUMENTS, st.sampled_from([2, 3, 8]), PRIOR_SIZES, st.integers(0, 2**32))
def test_the_last_token_of_a_sweep_is_drawn_from_the_textbook_conditional(documents, k, size, seed):
    """A topic owns at most two intervals of u, so an even grid finds it within two grid steps."""
    corpus, start, alpha, beta, u = random_state(documents, k, size, seed)
    landed = np.zeros(k)
    for u[-1] in (np.arange(400) + 0.5) / 400:
        z, _, _ = redraw(corpus, start, k, alpha, beta, u)
        landed[z[-1]] += 1
    p = lda.conditional(*without_token(corpus, z, k, -1), alpha, beta)
    assert_allclose(landed, 400 * p, atol=2)


@pytest.mark.parametrize(("prior", "precision"), [(1e-4, 1e-8), (1e-12, 1e-3)])
def test_a_tiny_chance_of_moving_is_not_lost_to_rounding(prior, precision):
    corpus, z = Corpus.from_tokens([["a"] * 50, ["b"] * 50]), np.repeat([0, 1], 50)
    priors = np.full(2, prior), np.full(2, prior)
    chance = lda.conditional(*without_token(corpus, z, 2, 0), *priors)[1]
    for u, topic in [((1 - precision) * chance, 1), ((1 + precision) * chance, 0)]:
        assert redraw(corpus, z, 2, *priors, np.array([u]))[0][0] == topic


@pytest.mark.parametrize("k", [1, 3, 37])
def test_the_trace_is_the_log_joint_of_every_draw(k):
    corpus = synthetic_corpus(4, 10_000, n_words=50)
    model = lda.fit(corpus, k, 12, 0.3, 0.02, keep=range(1, 13), rng=0)
    scores = [lda.log_joint(*lda.count_tables(corpus, z, k)[:2], 0.3, 0.02) for z in model.draws]
    assert_allclose(model.log_joint, scores, rtol=1e-11)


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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"corpus": ["a b", "c d"]}, "must be a Corpus, not a list"),
        ({"k": 10**8}, "Use fewer topics"),
        ({"k": 0}, "k must be at least 1"),
        ({"k": 2.5}, "k must be a whole number"),
        ({"sweeps": 0}, "sweeps must be at least 1"),
        ({"sweeps": 10**12}, "sweeps must be at least 1 and at most"),
        ({"alpha": 0}, "alpha must be a positive number"),
        ({"alpha": [1, 1, 1]}, "alpha must be a positive number, or 2 of them"),
        ({"beta": [1, 1]}, "beta must be a positive number, or 4 of them"),
        ({"beta": np.nan}, "beta must be a positive number"),
        ({"alpha": 1e-20, "beta": 1e-20}, "from 1e-12 to 1e12"),
        ({"alpha": 1e40}, "from 1e-12 to 1e12"),
        ({"keep": [6]}, "A sweep in keep must be at least 0 and at most 5"),
        ({"keep": 3}, "keep must list sweep numbers"),
        ({"corpus": synthetic_corpus(60_000, 1), "k": 10_000}, "Use fewer topics"),
        ({"corpus": synthetic_corpus(1, 10**5), "sweeps": 6000, "keep": range(6000)}, "List fewer"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lda.fit(**{"corpus": TINY, "k": 2, "sweeps": 5} | arguments)
