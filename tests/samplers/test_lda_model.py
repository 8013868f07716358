"""LDA's formulas, against exact fractions and against each other."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from course_lib.data import Corpus
from course_lib.samplers import lda
from tests.exact import REFERENCE
from tests.samplers.lda_corpora import CASES, TINY, without_token

DOCUMENTS = st.lists(st.lists(st.sampled_from("abcde"), max_size=6), max_size=4).filter(any)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_joint_and_conditionals_equal_the_exact_fractions(case):
    state, priors = case["test_state"], (case["alpha"], case["beta"])
    n_dk, n_kv, _ = lda.count_tables(TINY, state["z"], 2)
    assert_allclose(lda.log_joint(n_dk, n_kv, *priors), state["log_joint"], rtol=1e-11)
    got = [lda.conditional(*without_token(TINY, state["z"], 2, i), *priors) for i in range(9)]
    assert_allclose(got, state["full_conditionals"], atol=1e-12, rtol=0)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_enumeration_gives_the_exact_posterior(case):
    posterior = lda.exact(TINY, 2, case["alpha"], case["beta"])
    assert posterior.assignments.shape == (512, 9)
    assert_allclose(posterior.log_evidence, case["log_evidence"], rtol=1e-11)
    assert_allclose(posterior.coassignment(), case["coassignment"], atol=1e-11)
    assert_allclose(posterior.probabilities @ (posterior.assignments == 0), case["p_topic0"])
    assert "512 assignments" in repr(posterior) and "<table" in posterior._repr_html_()


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_kernel_of_a_sweep_keeps_the_posterior_and_converges_to_it(case):
    priors = case["alpha"], case["beta"]
    posterior = lda.exact(TINY, 2, *priors)
    kernel = np.eye(512)
    for i in range(9):
        step, bit = np.zeros((512, 512)), 2 ** (8 - i)
        for s, z in enumerate(posterior.assignments):
            step[s, [s & ~bit, s | bit]] = lda.conditional(*without_token(TINY, z, 2, i), *priors)
        kernel = kernel @ step
    p = posterior.probabilities
    assert_allclose(p @ kernel, p, atol=1e-12, rtol=0)
    assert_allclose(np.linalg.matrix_power(kernel, 256)[0], p, atol=1e-12, rtol=0)
    flow = p[:, None] * kernel
    assert_allclose(np.abs(flow - flow.T).max(), case["sweep_detailed_balance_violation"])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(DOCUMENTS, st.integers(1, 5), st.integers(0, 2**32))
def test_the_conditional_is_a_ratio_of_joints(documents, k, seed):
    corpus, rng = Corpus.from_tokens(documents), np.random.default_rng(seed)
    priors = rng.gamma(1, size=k) + 0.01, rng.gamma(1, size=len(corpus.vocabulary)) + 0.01
    z, i = rng.integers(k, size=corpus.n_tokens), rng.integers(corpus.n_tokens)
    got = lda.conditional(*without_token(corpus, z, k, i), *priors)
    joints = []
    for z[i] in range(k):
        joints.append(np.exp(lda.log_joint(*lda.count_tables(corpus, z, k)[:2], *priors)))
    assert_allclose(got, joints / np.sum(joints), rtol=1e-10)


def test_a_single_number_stands_for_a_whole_prior():
    state = REFERENCE["lda"]["symmetric"]["test_state"]
    n_dk, n_kv, _ = lda.count_tables(TINY, state["z"], 2)
    assert_allclose(lda.log_joint(n_dk, n_kv, 0.5, 0.25), state["log_joint"])
    got = lda.conditional(*without_token(TINY, state["z"], 2, 3), 0.5, 0.25)
    assert_allclose(got, [50 / 59, 9 / 59])


@pytest.mark.parametrize("z", [[0] * 8, [0] * 8 + [2], [0] * 8 + [-1], [0.5] * 9])
def test_a_malformed_assignment_is_refused(z):
    with pytest.raises(ValueError, match="each of the 9 tokens a topic from 0 to 1"):
        lda.count_tables(TINY, z, 2)


def test_too_much_to_enumerate_or_to_store_is_refused():
    with pytest.raises(ValueError, match="1,048,576 assignments. Use lda.fit"):
        lda.exact(TINY, 5)
    with pytest.raises(ValueError, match="co-assignment matrix needs"):
        lda.coassignment(np.zeros((1, 10**6), np.int8))
