"""The mixture's formulas and samplers, against SciPy, scikit-learn and enumeration."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp
from sklearn.mixture import GaussianMixture

from course_lib import data
from course_lib.samplers import diagnostics, gmm
from course_lib.samplers.gmm import steps
from tests.exact import REFERENCE, within_error

quick = settings(derandomize=True, deadline=None, max_examples=25)


def problem(name):
    case = REFERENCE["gmm"][name]
    # As ν grows with Ψ = νσ², the variance becomes known.
    nu = case["nu0"] or 1e7
    psi = case["Psi0"] or nu * case["known_variance"]
    prior = gmm.Prior(case["alpha_each"], case["m0"], case["kappa0"], nu, psi)
    return np.array(case["data"]), case["K"], prior


def clusters(seed, n=90, d=2, k=3, gap=4):
    rng = np.random.default_rng(seed)
    return (
        rng.normal(size=(n, d)) @ rng.normal(size=(d, d))
        + gap * rng.normal(size=(k, d))[np.arange(n) % k]
    )


def random_mixture(rng, k, d):
    roots = rng.normal(size=(k, d, d + 2))
    return gmm.Mixture(rng.dirichlet(np.ones(k)), rng.normal(size=(k, d)), roots @ roots.mT)


def log_density(mixture, belief):
    """log p(π, μ, Σ) by SciPy, where `belief` is a prior or has a row per component."""
    k, d = mixture.means.shape
    total = stats.dirichlet(belief.alpha).logpdf(mixture.weights)
    for mu, sigma, m, kappa, nu, psi in zip(
        mixture.means,
        mixture.covariances,
        np.broadcast_to(belief.mean, (k, d)),
        np.broadcast_to(belief.kappa, k),
        np.broadcast_to(belief.nu, k),
        np.broadcast_to(belief.psi, (k, d, d)),
        strict=True,
    ):
        total += stats.invwishart(nu, psi).logpdf(sigma)
        total += stats.multivariate_normal(m, sigma / kappa).logpdf(mu)
    return total


def log_joint_table(x, mixture):
    components = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    return np.array(
        [np.log(w) + stats.multivariate_normal(m, c).logpdf(x) for w, m, c in components]
    ).T


UNEVEN = gmm.Prior(np.array([1.2, 2.0, 3.5]), np.array([0.5, -1]), 0.3, 5.0, np.eye(2) + 0.5)


@pytest.mark.parametrize(
    ("name", "error"), [("nig_1d", 1e-11), ("niw_2d", 1e-11), ("known_variance_1d", 1e-5)]
)
def test_enumeration_gives_the_reference_values(name, error):
    case, exact = REFERENCE["gmm"][name], gmm.exact(*problem(name))
    assert np.allclose(exact.coassignment(), case["coassignment"], rtol=0, atol=error)
    assert exact.log_evidence == pytest.approx(case["log_evidence"], rel=error)
    occupied = [len(set(z)) - 1 for z in exact.assignments]
    expected = case["p_occupied_components_1_to_K"]
    assert np.allclose(np.bincount(occupied, exact.probabilities), expected, rtol=0, atol=error)


@pytest.mark.parametrize(("n", "d"), [(5, 1), (513, 2), (1100, 10)])
def test_responsibilities_are_bayes_rule(n, d):
    rng = np.random.default_rng(n)
    x, mixture = rng.normal(size=(n, d)), random_mixture(rng, 3, d)
    log_joint = log_joint_table(x, mixture)
    log_total = logsumexp(log_joint, axis=1, keepdims=True)
    r, log_likelihood = steps.responsibilities(x, mixture)
    assert np.allclose(r, np.exp(log_joint - log_total), rtol=0, atol=1e-12)
    assert log_likelihood == pytest.approx(log_total.sum(), rel=1e-12)


def test_the_parameter_conditional_is_proportional_to_the_joint_with_an_empty_component():
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(8, 2)), np.array([0, 2, 2, 0, 2, 2, 2, 0])
    belief = steps.posterior(UNEVEN, *steps.statistics(x, steps.one_hot(z, 3)))
    gaps = [
        log_density(mixture, UNEVEN)
        + log_joint_table(x, mixture)[np.arange(8), z].sum()
        - log_density(mixture, belief)
        for mixture in (random_mixture(rng, 3, 2) for _ in range(5))
    ]
    assert np.allclose(gaps, gaps[0], rtol=1e-12, atol=0)


def test_log_prior_differs_from_scipy_by_a_constant():
    mixtures = [random_mixture(np.random.default_rng(seed), 3, 2) for seed in range(5)]
    assert np.ptp([steps.log_prior(m, UNEVEN) - log_density(m, UNEVEN) for m in mixtures]) < 1e-11


def test_inverse_wishart_draws_follow_scipy():
    psi = np.array([[2.0, 0.9, -0.3], [0.9, 1.0, 0.2], [-0.3, 0.2, 4.0]])
    rng, n = np.random.default_rng(0), 20_000
    ours = steps.draw_inverse_wishart(np.full(n, 4.5), np.tile(psi, (n, 1, 1)), rng)
    theirs = stats.invwishart(4.5, psi).rvs(n, random_state=rng)
    for a, b in itertools.combinations_with_replacement(range(3), 2):
        assert stats.ks_2samp(ours[:, a, b], theirs[:, a, b]).pvalue > 1e-5


def matches_enumeration(x, k, prior, sweeps=6_000):
    """Run the real loop from a fixed, poor start."""
    exact = gmm.exact(x, k, prior).coassignment()
    draws = gmm.gibbs(x, k, sweeps, np.full((k, x.shape[1]), 8.0), prior, rng=1)
    sampled = draws.coassignment()
    for i, j in itertools.combinations(range(len(x)), 2):
        trace = draws.together(i, j)
        assert trace.mean() == pytest.approx(sampled.loc[i, j])
        if not within_error(trace.mean(), exact.loc[i, j], min(diagnostics.mcse(trace), 0.02)):
            return False
    return True


@pytest.mark.parametrize("name", ["nig_1d", "niw_2d", "known_variance_1d"])
def test_gibbs_matches_enumeration(name):
    assert matches_enumeration(*problem(name))


def test_gibbs_gives_each_component_its_own_alpha():
    x = problem("niw_2d")[0]
    exact = gmm.exact(x, 3, UNEVEN)
    counts = exact.probabilities @ steps.one_hot(exact.assignments.ravel(), 3).reshape(
        -1, 6, 3
    ).sum(1)
    expected = (UNEVEN.alpha + counts) / (UNEVEN.alpha.sum() + 6)
    weights = gmm.gibbs(x, 3, 3_000, prior=UNEVEN, rng=0).weights
    assert within_error(weights.mean(axis=0), expected, diagnostics.mcse(weights[None]))


def without_the_determinant(real):
    return lambda x, m, rounding: real(x, m, rounding) + np.linalg.slogdet(m.covariances)[1] / 2


WRONG = {
    "drops 1/σ": ("log_joint", without_the_determinant),
    "assigns the likeliest": ("draw_categories", lambda real: lambda r, rng: r.argmax(axis=1)),
    "uses soft counts": ("draw_categories", lambda real: lambda r, rng: r),
    "draws no means": ("draw_normal", lambda real: lambda means, covariances, rng: means),
    "forgets Σ / κ": (
        "draw",
        lambda real: lambda b, rng: real(b._replace(kappa=np.ones_like(b.kappa)), rng),
    ),
    "drops the last term of Ψ": (
        "posterior",
        lambda real: lambda p, n, x_bar, S: real(p, n, x_bar, S)._replace(psi=p.psi + S),
    ),
}


@pytest.mark.parametrize("mistake", WRONG)
def test_a_wrong_sampler_does_not_match_enumeration(mistake, monkeypatch):
    name, spoil = WRONG[mistake]
    monkeypatch.setattr(steps, name, spoil(getattr(steps, name)))
    if mistake == "uses soft counts":
        monkeypatch.setattr(steps, "one_hot", lambda r, k: r)
    assert not matches_enumeration(*problem("niw_2d"))


def test_with_one_component_gibbs_draws_the_conjugate_posterior():
    x, prior = clusters(0, n=12), replace(UNEVEN, alpha=1)
    draws = gmm.gibbs(x, 1, 2_000, prior=prior, rng=0)
    gap = x.mean(axis=0) - prior.mean
    psi = prior.psi + 11 * np.cov(x.T) + 0.3 * 12 / 12.3 * np.outer(gap, gap)
    sigma = psi / (5 + 12 - 3)
    moved = draws.means[:, 0] - (prior.mean + 12 / 12.3 * gap)
    for values, exact in [
        (moved, 0),
        (draws.covariances[:, 0], sigma),
        (moved[:, :, None] * moved[:, None], sigma / 12.3),
    ]:
        assert within_error(values.mean(axis=0), exact, stats.sem(values))


@pytest.mark.parametrize("d", [1, 2, 10])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_em_takes_the_same_steps_as_scikit_learn(d):
    x = clusters(d, n=600, d=d)
    start = gmm.Mixture(np.array([0.2, 0.3, 0.5]), x[:3], np.tile(4 * np.eye(d), (3, 1, 1)))
    fit = gmm.em(x, 3, start, iterations=5, tolerance=0)
    model = GaussianMixture(3, tol=0, reg_covar=0, max_iter=5).set_params(
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=np.linalg.inv(start.covariances),
    )
    model.fit(x)
    assert np.allclose(fit.weights, model.weights_)
    assert np.allclose(fit.means, model.means_)
    assert np.allclose(fit.covariances, model.covariances_)
    assert fit.log_likelihood == fit.history[-1] == pytest.approx(600 * model.score(x))
    assert len(fit.path) == len(fit.history) == 6
    assert np.array_equal(fit.path[0].means, start.means)
    assert "not converged" in repr(fit)


def test_em_with_a_prior_stops_at_a_peak_of_the_posterior():
    x, rng = clusters(0, n=30), np.random.default_rng(0)
    fit = gmm.em(x, 3, prior=UNEVEN, tolerance=1e-13, rng=0)

    def height(mixture):
        return logsumexp(log_joint_table(x, mixture), axis=1).sum() + log_density(mixture, UNEVEN)

    for _ in range(10):
        other = random_mixture(rng, 3, 2)
        for step, part in itertools.product([-1e-3, 1e-3], ["weights", "means", "covariances"]):
            nudged = (1 - step) * getattr(fit, part) + step * getattr(other, part)
            assert height(replace(fit, **{part: nudged})) < height(fit)


@quick
@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 4), st.integers(6, 80), st.booleans())
def test_em_never_lowers_its_objective(seed, d, k, n, with_prior):
    x = clusters(seed, n, d)
    fit = gmm.em(x, k, x[:k], gmm.default_prior(x, k) if with_prior else None)
    # A collapsed covariance has a condition number near 1e10, and its logarithm that much noise.
    assert np.diff(fit.history).min() > (-1e-3 if fit.collapsed else -1e-9)


@quick
@given(st.integers(0, 999), st.lists(st.integers(-9, 9), min_size=2, max_size=2), st.booleans())
def test_units_and_offsets_do_not_change_the_clusters(seed, powers, use_gibbs):
    x, unit = clusters(seed), 10.0 ** np.array(powers)
    if use_gibbs:
        a, b = (gmm.gibbs(y, 3, 20, burn_in=0, rng=seed) for y in (x, (x + 1e6) * unit))
    else:
        a, b = (gmm.em(y, 3, rng=seed) for y in (x, (x + 1e6) * unit))
    assert a.labels.equals(b.labels)
    assert np.allclose(a.means, b.means / unit - 1e6, atol=1e-4)
    assert np.allclose(a.log_likelihood, b.log_likelihood + len(x) * np.log(unit).sum(), atol=1e-3)


def test_several_starts_beat_a_trapped_one():
    x = np.random.default_rng(0).normal(np.repeat([-10, 0, 10], 50))
    assert gmm.em(x, 3, rng=0).log_likelihood > gmm.em(x, 3, [-11, -9, 5]).log_likelihood + 50


def test_burn_in_is_run_first_and_dropped():
    x = clusters(0)
    whole, tail = (gmm.gibbs(x, 3, 12 - b, x[:3], burn_in=b, rng=0) for b in (0, 5))
    assert tail.covariances.shape == (7, 3, 2, 2)
    assert np.array_equal(tail.means, whole.means[5:])
    assert not np.isin(whole.means, x).any()
    assert tail.log_likelihood[2] == pytest.approx(steps.responsibilities(x, tail.mixture(2))[1])


def test_summaries_survive_label_switching():
    x = np.random.default_rng(0).normal(np.repeat([-6, 0, 6], 40))
    draws = gmm.gibbs(x, 3, 200, rng=0)
    at = np.arange(200)[:, None], np.random.default_rng(0).random((200, 3)).argsort(axis=1)
    switched = replace(
        draws, weights=draws.weights[at], means=draws.means[at], covariances=draws.covariances[at]
    )
    assert np.abs(switched.means.mean(axis=0)).max() < 2
    assert np.allclose(switched.coassignment(), draws.coassignment())
    means = switched.summary().xs("mean of 0", level="parameter")["mean"]
    assert np.allclose(np.sort(means), np.sort(draws.means.mean(axis=0).ravel()))
    assert np.allclose(np.sort(switched.responsibilities), np.sort(draws.responsibilities))


def test_a_rounded_value_has_the_average_log_density_of_its_interval():
    rng = np.random.default_rng(0)
    x, mixture = rng.normal(size=(4, 2)), random_mixture(rng, 3, 2)
    offsets = np.c_[np.zeros(1000), (np.arange(1000) + 0.5) / 500 - 1]  # a step of 2, in column 1
    average = np.mean([log_joint_table(point + offsets, mixture) for point in x], axis=1)
    assert np.allclose(steps.log_joint(x, mixture, np.array([0, 4 / 12])), average, atol=1e-5)


def test_gibbs_matches_enumeration_with_a_rounded_column():
    x = np.c_[problem("niw_2d")[0][:, 0], [0, 1, 1, 0, 1, 0]]
    prior = gmm.Prior(1, 0.5, 0.3, 4, np.diag([2, 0.2]))
    assert "rounded: [1]" in repr(gmm.exact(x, 2, prior))
    assert matches_enumeration(x, 2, prior, sweeps=3_000)


def test_the_score_is_the_exact_posterior_predictive_density():
    x, k, prior = problem("niw_2d")
    new = np.array([[0.0, 0.0], [2.0, -1.0], [-3.0, 2.5]])
    before = gmm.exact(x, k, prior).log_evidence
    exact = [gmm.exact(np.r_[x, [point]], k, prior).log_evidence - before for point in new]
    draws = gmm.gibbs(x, k, 3_000, prior=prior, chains=2, rng=0)
    log_p = logsumexp(steps.log_joint(new, draws.mixture(slice(None))), axis=2)
    errors = np.array([diagnostics.mcse(p) / p.mean() for p in np.exp(log_p).reshape(3, 2, -1)])
    scores = [draws.score([point]) for point in new]
    assert within_error(scores, exact, errors)
    assert not within_error(log_p.mean(axis=1), exact, errors)  # the log inside the average
    assert draws.score(new) == pytest.approx(np.mean(scores))


def test_predict_proba_is_the_exact_probability_of_joining_a_group():
    x = [-3.0, -3.3, -3.1, -2.9, -2.7, 2.0, 2.5, 3.0, 3.5, 4.0]
    prior, new = gmm.Prior(3, 0, 0.02, 8, 5), [-1.0, -0.5, 0.0, 0.5]
    exact = [gmm.exact([*x, point], 2, prior).coassignment().loc[0, 10] for point in new]
    draws = gmm.gibbs(x, 2, 3_000, prior=prior, chains=4, rng=0)
    left = draws.labels[0]
    assert np.allclose(draws.predict_proba(new)[left], exact, atol=0.04)
    # A new point is evidence too, so the plain average of its responsibilities is wrong.
    r, _ = steps.responsibilities(np.c_[new], draws.mixture(slice(None)))
    assert not np.allclose(r.mean(axis=1)[:, left], exact, atol=0.04)


@quick
@given(st.integers(0, 999), st.integers(1, 3), st.integers(1, 3))
def test_a_fit_predicts_by_bayes_rule(seed, d, k):
    x, new = np.split(clusters(seed, d=d), [80])
    fit = gmm.em(x, k, x[:k], gmm.Prior(1, 0, 0.1, d + 2, 1), iterations=5)
    log_joint = log_joint_table(new, fit)
    log_total = logsumexp(log_joint, axis=1, keepdims=True)
    assert np.allclose(fit.predict_proba(new), np.exp(log_joint - log_total))
    assert fit.score(new) == pytest.approx(log_total.mean())
    assert np.allclose(fit.predict_proba(x), fit.responsibilities)


def test_pooled_chains_match_enumeration():
    x, k, prior = problem("nig_1d")
    trace = gmm.gibbs(x, k, 1_000, prior=prior, chains=4, rng=0).together(3, 5).reshape(4, -1)
    exact = gmm.exact(x, k, prior).coassignment().loc[3, 5]
    assert within_error(trace.mean(), exact, diagnostics.mcse(trace))


def test_chains_with_opposite_labels_agree():
    x = np.random.default_rng(0).normal(np.repeat([-4, 4], 50))
    for start in ([-4, 4], [4, -4]):  # one of these is opposite to the second chain
        draws = gmm.gibbs(x, 2, 1_000, start, chains=2, rng=0)
        summary = draws.summary()
        assert summary["rhat"].max() < 1.01 and summary["std_error"].notna().all()
        assert diagnostics.rhat(draws.means[:, 0, 0].reshape(2, -1)) < 1.01


def test_chains_start_far_enough_apart_to_find_different_modes():
    corners = np.tile([[0, 0], [0, 12], [12, 0], [12, 12]], (40, 1))
    x = np.random.default_rng(0).normal(corners)  # two components can pair them up in two ways
    summary = gmm.gibbs(x, 2, 100, chains=8, burn_in=20, rng=0).summary()
    assert summary["rhat"].max() > 1.2
    assert "The chains disagree." in set(summary["note"])


def test_four_chains_converge_on_the_penguins_with_three_components_but_not_with_six():
    birds = data.load("penguins")[["bill_length_mm", "flipper_length_mm"]]
    three, six = (gmm.gibbs(birds, k, 4_000, chains=4, rng=1).summary() for k in (3, 6))
    assert three["std_error"].notna().all()
    assert six["rhat"].max() > 1.03 and six["std_error"].isna().any()


def test_the_table_has_a_row_per_sweep_and_a_column_per_parameter():
    x = pd.DataFrame(clusters(0), columns=["a", "b"])
    draws = gmm.gibbs(x, 2, 30, chains=3, burn_in=5, rng=0)
    table = draws.table()
    assert table.columns[:4].tolist() == ["chain", "draw", "weight[0]", "mean of a[0]"]
    assert table.shape == (90, 8) and table.loc[31, ["chain", "draw"]].tolist() == [1, 1]
    assert np.array_equal(table["mean of a[1]"], draws.means[:, 1, 0])
    assert np.allclose(table.iloc[:, 2:].mean(), draws.summary()["mean"])
    assert np.allclose(table.iloc[:, 2:].quantile(0.95), draws.summary()["95%"])
    assert repr(draws).startswith("3 chains of 30 Gibbs sweeps")
