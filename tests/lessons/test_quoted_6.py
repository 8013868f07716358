"""Every exact number in the prose of lesson 6, and what it says of any run on the speeches."""

import inspect
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from course_lib import data
from course_lib.samplers import lda
from course_lib.views import lda as views
from tests.exact import REFERENCE

LESSON = 6
TOY = data.Corpus.from_tokens(
    [["loan", "loan", "money", "bank"], ["bank", "river", "river"], ["loan", "river"]]
)
Z, ALPHA, BETA = np.array([0, 0, 0, 0, 1, 1, 1, 0, 1]), np.full(2, 0.5), np.full(4, 0.25)


@pytest.fixture(scope="module")
def speeches():
    return data.load("sotu")


@pytest.fixture(scope="module")
def corpus(speeches):
    return data.Corpus.from_texts(speeches["text"], max_df=0.15)


def test_the_corpora(quoted, speeches, corpus):
    quoted("2,988 passages", len(corpus))
    quoted("85 years", np.ptp(speeches["year"]))
    quoted("from 1941", speeches["year"].min())
    quoted("to 2026", speeches["year"].max())
    quoted("about 75 million updates", 500 * corpus.n_tokens / 1e6, rel=0.03)
    quoted("about 180,000 digits", corpus.n_tokens * math.log10(15), rel=0.03)
    quoted("the 130 articles", len(data.load("korean_constitution")))
    assert speeches.set_index("id").loc["2002-013", "president"] == "George W. Bush"


def test_the_default_priors(quoted):
    defaults = inspect.signature(lda.fit).parameters
    quoted("α = 0.1 is the default", defaults["alpha"].default)
    quoted(r"takes $\beta = 0.01$ by default", defaults["beta"].default)
    quoted("from 0.01 to 1.01", 1 + defaults["beta"].default)


def test_a_documents_factor(quoted):
    def factor(counts):
        return np.exp(lda.log_b(counts + ALPHA) - lda.log_b(ALPHA))

    quoted("its factor is 0.273", factor([4, 0]))
    quoted("the factor falls to 0.023", factor([2, 2]))


def test_the_update_worked_by_hand(quoted):
    n_dk, n_kv, n_k = lda.count_tables(TOY, Z, 2)
    n_dk[1, 1] -= 1
    n_kv[1, 0] -= 1
    n_k[1] -= 1
    assert [[*n_dk[1]], [*n_kv[:, 0]], [*n_k]] == [[0, 2], [1, 0], [5, 3]]
    weights = (n_dk[1] + 0.5) * (n_kv[:, 0] + 0.25) / (n_k + 1)
    quoted(r"\frac{10}{96}", 96 * weights[0], number=10)
    quoted(r"\frac{15}{96}", 96 * weights[1], number=15)
    quoted("gives 0.4 and 0.6", lda.conditional(1, 0, n_dk, n_kv, n_k, ALPHA, BETA)[1])


def test_the_faulty_sweeps(quoted):
    exact = lda.exact(TOY, 2, ALPHA, BETA).coassignment()
    errors = [np.abs(views.long_run(TOY, 2, ALPHA, BETA, f) - exact).max() for f in views.FAULTS]
    known = REFERENCE["lda"]["symmetric"]["stationary_error_of_bugs"]
    bugs = "no_denominator", "no_decrement", "K_beta_for_V_beta"
    assert_allclose(errors, [known[bug]["max_coassignment_error"] for bug in bugs], rtol=1e-8)
    quoted("the worst error is 0.088", errors[1])
    quoted("it is only 0.027", errors[2])
    quoted("the error of 0.027", errors[2])


def test_history_shows_and_chains_disagree_under_other_seeds(speeches, corpus):
    first, second = (lda.fit(corpus, 15, 500, rng=seed) for seed in (11, 12))
    for model in first, second:
        shares = model.theta.groupby(speeches["year"] // 10 * 10).mean()
        topics = model.phi[["nations", "schools", "iraq", "jobs"]].idxmax()
        nations, schools, iraq, jobs = (shares[k] for k in topics)
        assert nations.loc[:1980].mean() > 1.5 * nations.loc[1990:].mean()
        assert [schools.idxmax(), iraq.idxmax(), jobs.diff().idxmax()] == [1990, 2000, 2010]
        assert model.log_joint[450:].mean() > model.log_joint[200:250].mean()
    within = lda.match_topics(first.phi, first.after(300).phi)["overlap"]
    between = lda.match_topics(first.phi, second.phi)["overlap"]
    assert within.mean() > between.mean() + 0.1
