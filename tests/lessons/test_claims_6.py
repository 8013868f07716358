"""What lesson 6 claims: its exact numbers, and the conclusions that it draws from experiments."""

import inspect
import math
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from course_lib import data
from course_lib.exercises.projects.lda import fast_sweep
from course_lib.samplers import diagnostics, lda
from course_lib.views import lda as views
from tests.exact import REFERENCE

LESSON = 6
SEEDS = range(10)
ten_seeds = pytest.mark.parametrize("seed", SEEDS)


@pytest.fixture(scope="module")
def speeches():
    return data.load("sotu").set_index("id")


@pytest.fixture(scope="module")
def corpus(speeches):
    return data.Corpus.from_texts(speeches["text"], max_df=0.15)


@pytest.fixture(scope="module")
def fits(corpus):
    """The project's chain on ten seeds. The package's sweep has the same kernel, and is faster."""
    return [lda.fit(corpus, 15, 200, keep=[100], rng=seed) for seed in SEEDS]


def test_the_corpora(quoted, speeches, corpus):
    quoted("We have 74", speeches["year"].astype(str).add(speeches["president"]).nunique())
    quoted("85 years", np.ptp(speeches["year"]))
    quoted("from 1941", speeches["year"].min())
    quoted("to 2026", speeches["year"].max())
    quoted("about 180,000 digits", corpus.n_tokens * math.log10(15), rel=0.03)
    quoted("the 130 articles", len(data.load("korean_constitution")))
    assert speeches.loc["2002-013", "president"] == "George W. Bush"


def test_the_default_priors(quoted):
    defaults = inspect.signature(lda.fit).parameters
    quoted(r"uses $\alpha = 0.1$ by default", defaults["alpha"].default)
    quoted(r"Its default, $\beta = 0.01$", defaults["beta"].default)
    quoted("is 1.01", 1 + defaults["beta"].default)


def test_two_thirds_of_documents_are_near_a_corner():
    assert 3 * stats.beta.sf(0.9, 0.1, 0.2) == pytest.approx(2 / 3, abs=0.02)
    thetas = np.random.default_rng(1).dirichlet([0.1] * 3, size=10_000)
    others = thetas[thetas.max(axis=1) < 0.9]
    assert np.mean(others.min(axis=1) < 0.05) > 0.75


@ten_seeds
def test_the_checks_of_steps_1_to_5(rerun, seed):
    cells = ["toy =", "thetas =", "products =", "views.counts", "def B(", "joint = np.exp"]
    made = rerun(*cells, seed=seed)
    joint, products = made["joint"], made["products"]
    assert made["total"] == pytest.approx(1)
    assert abs(products.mean() - joint) < 4 * stats.sem(products) < 0.25 * joint
    assert np.prod(made["by_topic"] + made["by_document"]) == pytest.approx(joint, rel=0.06, abs=0)
    assert_allclose(made["phi_factors"][0].prod(), (made["phis"][0] ** made["n_kv"]).prod())
    assert_allclose(made["numerical"], made["formula"], rtol=1e-6)


def test_only_a_small_alpha_prefers_one_topic(rerun):
    splits = rerun("toy =", "views.counts", "def B(", "splits =")["splits"]
    assert_allclose(splits.sum(), 1)
    one_topic, even = splits.loc[[0, 4]].sum(), splits.loc[2]
    assert (one_topic > even).to_dict() == {"α = 0.5": True, "α = 10": False}


def test_steps_6_and_7_on_token_4(quoted, rerun):
    made = rerun("toy =", "views.counts", "def B(", "def factors", "joints =")
    n_dk, n_kv, n_k, alpha, beta = (made[name] for name in ["n_dk", "n_kv", "n_k", "alpha", "beta"])
    n_dk[1, 1] -= 1
    n_kv[1, 0] -= 1
    n_k[1] -= 1
    assert [[*n_dk[1]], [*n_kv[:, 0]], [*n_k]] == [[0, 2], [1, 0], [5, 3]]
    ratios = made["compared"]["ratio"]
    assert list(ratios.index[ratios != 1]) == ["document 1", "topic 0"]
    quoted("= 1/6", 1 / ratios["document 1"])

    weights = (n_dk[1] + alpha) * (n_kv[:, 0] + beta[0]) / (n_k + beta.sum())
    quoted(r"\frac{10}{96}", 96 * weights[0], number=10)
    quoted(r"\frac{15}{96}", 96 * weights[1], number=15)
    assert_allclose(made["joints"] / made["joints"].sum(), weights / weights.sum())
    quoted("gives 0.4 and 0.6", weights[1] / weights.sum())


@ten_seeds
def test_the_sampler_matches_the_exact_posterior(rerun, seed):
    made = rerun("toy =", "posterior =", "toy_runs =", "same_topic =", "visits =", seed=seed)
    row = diagnostics.summary(made["same_topic"].astype(float)).iloc[0]
    assert row["rhat"] < 1.01 and row["ess"] > 400
    assert abs(row["mean"] - made["posterior"].coassignment()[3, 4]) < 4 * row["std_error"]
    assert abs(made["visits"] - made["posterior"].probabilities).max() < 0.015


def test_the_wrong_sweeps(rerun):
    made = rerun("toy =", "posterior =")
    model, exact = (made["toy"], 2, made["alpha"], made["beta"]), made["posterior"].coassignment()
    errors = [np.abs(views.long_run(*model, fault) - exact).max() for fault in views.FAULTS]
    known = REFERENCE["lda"]["symmetric"]["stationary_error_of_bugs"]
    bugs = "no_denominator", "no_decrement", "K_beta_for_V_beta"
    assert_allclose(errors, [known[bug]["max_coassignment_error"] for bug in bugs], rtol=1e-8)


def test_the_bars_usually_need_about_50_sweeps(quoted, rerun):
    made = rerun("planted =", "def write_document", "documents = []")
    bars = data.Corpus.from_tokens(made["documents"])
    quoted("makes 30,000 updates", bars.n_tokens)
    found = {5: [], 50: []}
    for seed in SEEDS:
        fit = lda.fit(bars, 10, 50, 0.3, 0.1, keep=found, rng=seed)
        for sweep, counts in found.items():
            overlap = lda.match_topics(made["planted"], fit.after(sweep).phi)["overlap"]
            counts.append(sum(overlap > 0.8))
    assert max(found[5]) <= 2 and np.median(found[50]) == 10


@ten_seeds
def test_perplexity(corpus, seed):
    training, held_out = corpus.split(0.1, rng=seed)
    fit = lda.fit(training, 15, 200, keep=range(0, 201, 10), rng=seed)
    one_topic = lda.fit(training, 1, 1, rng=seed).perplexity(held_out)
    single = {sweep: fit.after(sweep).perplexity(held_out) for sweep in [0, 10, 100, 200]}
    assert single[10] > single[0]
    assert one_topic > single[100] > single[200] > 1.1 * fit.perplexity(held_out)
    assert fit.after(200).perplexity(training) < fit.perplexity(held_out)


@ten_seeds
def test_the_chains_fail_the_checklist_and_find_different_topics(fits, seed):
    first, second = fits[seed], fits[seed - 1]
    late = np.array([first.log_joint[100:], second.log_joint[100:]])
    assert diagnostics.rhat(late) > 1.2
    assert first.log_joint[180:].mean() > first.log_joint[140:160].mean()
    within = lda.match_topics(first.phi, first.after(100).phi, one_to_one=False)
    between = lda.match_topics(first.phi, second.phi, one_to_one=False)
    assert within["overlap"].mean() > between["overlap"].mean() + 0.1


def test_a_long_run_is_level_but_remembers_its_past(corpus, fits):
    def overlap(one, other):
        return lda.match_topics(one.phi, other.phi, one_to_one=False)["overlap"].mean()

    first, second = (lda.fit(corpus, 15, 2000, keep=[1000], rng=seed) for seed in [1, 2])
    for fit in first, second:
        rise = fit.log_joint[1900:].mean() - fit.log_joint[1400:1500].mean()
        assert abs(rise) < 0.015 * corpus.n_tokens
        assert overlap(fit, fit.after(1000)) > overlap(first, second) > overlap(fits[1], fits[2])


def test_a_sweep_that_sums_a_table_for_each_token_gets_the_small_corpus(lesson, rerun):
    made = rerun("speeches =", "def compile_sweep")
    slow = inspect.getsource(fast_sweep).replace("(n_k + V", "(n_kv.sum(axis=1) + V")
    made |= {"Array": np.ndarray, "Generator": np.random.Generator}
    exec(slow, made)
    made["project"] = SimpleNamespace(fast_sweep=made["fast_sweep"])
    (choice,) = (cell.source for cell in lesson.cells if cell.source.startswith("plain_sweep ="))
    exec(choice, made)
    assert made["sweep"] is made["fast_sweep"] and len(made["used"]) < len(made["corpus"]) / 5


def history(speeches, fit, word):
    return fit.theta[fit.phi[word].idxmax()].groupby(speeches["year"] // 10 * 10).mean()


def test_nations_falls_after_1990_unless_it_is_merged(speeches, fits):
    merged = [fit.phi["nations"].idxmax() == fit.phi["terrorists"].idxmax() for fit in fits]
    histories = [history(speeches, fit, "nations") for fit in fits]
    falls = [h.loc[:1980].mean() > 1.3 * h.loc[1990:].mean() for h in histories]
    assert sum(falls) >= 7
    assert np.logical_or(falls, merged).all()


@ten_seeds
def test_the_topics_and_their_history(speeches, fits, seed):
    fit = fits[seed]
    assert {"tax", "children", "health", "war"} <= set(fit.top_words(5).to_numpy().ravel())
    assert fit.theta.loc["2002-013"].nlargest(2).min() > 0.1
    schools, terrorists, jobs = (
        history(speeches, fit, word) for word in ["schools", "terrorists", "jobs"]
    )
    assert schools[1990] > 1.3 * schools[1980]
    assert terrorists.idxmax() == 2000
    assert jobs[2010] > 1.2 * jobs[2000]


@ten_seeds
def test_the_new_text_is_about_schools_and_the_budget(lesson, fits, seed):
    (source,) = (cell.source for cell in lesson.cells if cell.source.startswith("new_text ="))
    theta = fits[seed].transform([source.split('"""')[1]], rng=seed).iloc[0]
    assert theta[fits[seed].phi[["schools", "budget"]].idxmax()].min() > 0.2


@ten_seeds
def test_a_very_common_word_appears_in_several_topics(rerun, seed):
    made = rerun("my_path =", "my_corpus =", seed=seed)
    assert made["my_texts"].str.contains("법률").mean() > 0.5
    assert sum("법률" in name.split(", ") for name in made["my_model"].names(8)) >= 3


@ten_seeds
def test_going_further(rerun, seed):
    cells = ["speeches =", "quarter =", "def uncollapsed", "race[", "by_k =", "short_run ="]
    made = rerun(*cells, seed=seed)
    race, by_k = made["race"], made["by_k"]
    assert race.loc[50, "collapsed"] > race.loc[100, "not collapsed"]
    assert (by_k.diff().dropna() < 0).all(axis=None)
    assert (by_k["400 sweeps"] < by_k["100 sweeps"]).all()
    assert np.mean(made["word_table"] == 0) > 0.5 and np.mean(made["before"] == made["after"]) > 0.5
