"""The mixture's formulas and samplers, against SciPy, scikit-learn and enumeration."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp
from sklearn.mixture import GaussianMixture

from course_lib.samplers import diagnostics, gmm
from course_lib.samplers.gmm import _numerics, steps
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
    ours = _numerics.draw_inverse_wishart(np.full(n, 4.5), np.tile(psi, (n, 1, 1)), rng)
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
    return lambda x, mu, sigma: real(x, mu, sigma) + np.linalg.slogdet(sigma)[1] / 2


WRONG = {
    "drops 1/σ": ("log_normal", without_the_determinant),
    "assigns the likeliest": ("draw_categories", lambda real: lambda r, rng: r.argmax(axis=1)),
    "uses soft counts": ("draw_categories", lambda real: lambda r, rng: r),
    "draws no means": ("draw_normal", lambda real: lambda means, covariances, rng: means),
    "forgets Σ / κ": (
        "draw",
        lambda real: lambda b, rng: real(replace(b, kappa=np.ones_like(b.kappa)), rng),
    ),
    "drops the last term of Ψ": (
        "posterior",
        lambda real: lambda p, n, x_bar, S: replace(real(p, n, x_bar, S), psi=p.psi + S),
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
