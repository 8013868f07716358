"""Rejection and importance sampling against exact answers."""

import math
import re

import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from course_lib.samplers import independent
from course_lib.samplers.examples import MIXTURE, Q1, Q2, NormalMixture
from course_lib.samplers.independent import Estimate
from tests.exact import REFERENCE, within_error

TARGET, RARE = REFERENCE["mixture"]["target"], REFERENCE["rare_event"]
FOR_Q1 = TARGET["proposals"]["lecture_Q1"]
SAMPLERS = [independent.rejection, independent.importance]
NORMAL = stats.norm()


def bell(mean, sd):
    """A normal distribution that is quicker to call than SciPy's."""
    return NormalMixture((1.0,), (mean,), (sd,))


def agrees(estimate, exact):
    return within_error(estimate.value, exact, estimate.std_error)


def test_rejection_draws_from_the_target():
    n, m = 200_000, 4.5
    run = independent.rejection(MIXTURE.logpdf, Q1, n, m=m, rng=0)
    assert len(run.proposals) == n and stats.kstest(run.draws, MIXTURE.cdf).pvalue > 1e-4
    assert within_error(run.acceptance, 1 / m, math.sqrt((m - 1) / m**2 / n))
    mean = run.expectation(lambda x: x)
    assert agrees(mean, TARGET["mean"])
    assert mean.std_error == pytest.approx(math.sqrt(TARGET["variance"] * m / n), rel=0.03)


@pytest.mark.parametrize("m", [3, 20, 100])
def test_a_low_envelope_is_refused_and_unchecked_gives_the_lower_curve(m):
    with pytest.raises(ValueError, match=r"p > mq at x = \d"):
        independent.rejection(MIXTURE.logpdf, NORMAL, 100, m=m, rng=0)
    run = independent.rejection(MIXTURE.logpdf, Q2, 300_000, m=m, check=False, rng=0)
    assert stats.kstest(run.draws, MIXTURE.cdf).pvalue < 1e-4
    expected = TARGET["invalid_envelope_Q2_output_by_M"][str(m)]
    assert agrees(run.expectation(lambda x: x), expected["mean"])


def test_the_envelope_check_is_sharp():
    assert independent.rejection(MIXTURE.logpdf, Q1, 10, m=FOR_Q1["M_min"], rng=0).u.size == 10
    assert independent.rejection(NORMAL.logpdf, NORMAL, 10, m=1, rng=0).acceptance == 1
    with pytest.raises(ValueError, match=r"x = 1\.00.*p/q = 4\.453"):
        independent.rejection(MIXTURE.logpdf, Q1, 10, m=4.45, rng=0)


@pytest.mark.parametrize(
    "target, proposal, m",
    [
        (stats.cauchy(), stats.norm(0, 3), 1e4),
        (stats.norm(1e6, 2e-3), stats.norm(1e6, 1e-3), 1e3),
        (stats.multivariate_t(np.zeros(3), df=3), stats.multivariate_normal(np.zeros(3), 4), 1e3),
    ],
)
def test_tails_that_no_draw_reaches_are_checked(target, proposal, m):
    with pytest.raises(ValueError, match="p > mq"):
        independent.rejection(target.logpdf, proposal, 20, m=m, rng=0)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_proposal_must_cover_all_but_a_negligible_part_of_the_target(sampler):
    with pytest.raises(ValueError, match="never draws x = -"):
        sampler(NORMAL.logpdf, stats.expon(), 100, rng=0)
    run = sampler(stats.norm(0, 1).logpdf, stats.triang(0.5, -6, 12), 20_000, rng=0)
    assert agrees(run.expectation(np.square), 1)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_formula_need_not_be_defined_where_the_proposal_never_goes(sampler):
    run = sampler(lambda x: 2 * np.log(x) + np.log(1 - x), stats.uniform(), 30_000, rng=0)
    assert agrees(run.expectation(lambda x: x), 0.6)


def test_importance_estimate_error_and_ess():
    n = 200_000
    plain = independent.importance(MIXTURE.logpdf, Q1, n, normalized=True, rng=0)
    tail = plain.expectation(lambda x: x > 1)
    assert agrees(tail, TARGET["tail"]["P(X>1)"])
    variance = FOR_Q1["n_times_variance_plain_IS_of_P_gt_1"]
    assert n * tail.std_error**2 == pytest.approx(variance, rel=0.03)
    assert plain.ess / n == pytest.approx(FOR_Q1["is_ess_fraction"], rel=0.02)

    light = plain.weights < np.quantile(plain.weights, 0.9)  # "outliers" dropped: the control
    trimmed = np.average(plain.draws[light] > 1, weights=plain.weights[light])
    assert not within_error(trimmed, TARGET["tail"]["P(X>1)"], tail.std_error)


@pytest.mark.parametrize("proposal", [Q1, stats.norm(0, 10)])
def test_self_normalised_errors_match_the_spread_of_repeats(proposal):
    runs = [independent.importance(MIXTURE.logpdf, proposal, 2_000, rng=i) for i in range(150)]
    means = [run.expectation(lambda x: x) for run in runs]
    assert np.std([(m.value - 0.75) / m.std_error for m in means]) == pytest.approx(1, abs=0.2)


def identity(x):
    return x


def repeats(target, proposal, f, normalized, n=1_000):
    for seed in range(100):
        run = independent.importance(target.logpdf, proposal, n, normalized=normalized, rng=seed)
        yield run.expectation(f)


@pytest.mark.parametrize(
    "target, proposal, f, normalized, exact",
    [
        (MIXTURE, Q1, identity, False, 0.75),
        (MIXTURE, Q1, identity, True, 0.75),
        (MIXTURE, bell(0, 10), identity, False, 0.75),  # bounded weights with a large k-hat
        (bell(0, 1), bell(0, 1), np.square, False, 1),  # constant weights
        (bell(0, 1), bell(0, 0.9), np.square, False, 1),  # unbounded, with a finite variance
        (bell(0, 1), bell(0, 1), np.exp, True, math.exp(0.5)),
        (bell(0, 1), bell(4, 1), lambda z: z > 4, True, RARE["P(Z>4)"]),
    ],
)
def test_easy_cases_keep_error_bars_that_cover_the_truth(target, proposal, f, normalized, exact):
    estimates = list(repeats(target, proposal, f, normalized))
    assert not any(e.note for e in estimates)
    assert sum(abs(e.value - exact) < 2 * e.std_error for e in estimates) >= 90


@pytest.mark.parametrize(
    "sd, n, f, exact, fewest",
    [
        (0.9, 10_000, np.square, 1, 100),  # unbounded weights with a finite variance
        (0.7, 10_000, np.square, 1, 70),  # an infinite variance, but a k-hat below 0.7
        (1, 1_000, lambda x: np.exp(2 * x), math.exp(2), 70),  # equal weights, and a skewed f
    ],
)
def test_borderline_cases_lose_the_error_bars_that_would_not_cover(sd, n, f, exact, fewest):
    shown = [e for e in repeats(bell(0, 1), bell(0, sd), f, False, n) if not e.note]
    assert len(shown) >= fewest
    assert np.mean([abs(e.value - exact) < 2 * e.std_error for e in shown]) >= 0.9


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("tail, fewest", [(1.5, 40), (4, 100)])
def test_a_heavy_tail_of_f_itself_loses_the_error_bars_that_would_not_cover(sampler, tail, fewest):
    p = stats.pareto(tail)  # below 2, its variance is infinite
    estimates = [sampler(p.logpdf, p, 5_000, rng=seed).expectation(identity) for seed in range(100)]
    covered = [abs(e.value - p.mean()) < 2 * e.std_error for e in estimates if not e.note]
    assert len(covered) >= fewest and np.mean(covered) >= 0.9


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("heads, tails", [(7, 3), (3, 2), (1, 1)])
def test_a_missing_logarithm_is_noticed(sampler, heads, tails):
    def p(z):
        return np.where((z > 0) & (z < 1), z**heads * (1 - z) ** tails, -np.inf)

    def log_p(z):
        return np.log(np.maximum(p(z), 0))

    wrong, right = (sampler(f, stats.uniform(), 200_000, rng=0) for f in (p, log_p))
    assert "not its logarithm" in wrong.expectation(identity).note
    assert agrees(right.expectation(identity), (heads + 1) / (heads + tails + 2))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_logarithm_may_lie_between_0_and_1(sampler):
    def log_p(x):
        return np.where((x > 0) & (x < 1), np.log1p(x**3), -np.inf)

    assert agrees(sampler(log_p, stats.uniform(), 5_000, rng=0).expectation(identity), 0.56)


def test_the_advice_for_a_density_of_one_vector_works():
    def log_p(b):
        return -(b[0] ** 2 + (b[1] - 1) ** 2) / 2

    q = stats.multivariate_normal([0, 0], 4)
    with pytest.raises(
        ValueError, match=re.escape('np.vectorize(log_density, signature="(d)->()")')
    ):
        independent.importance(log_p, q, 100, rng=0)
    run = independent.importance(np.vectorize(log_p, signature="(d)->()"), q, 2_000, rng=0)
    assert agrees(run.expectation(lambda b: b[:, 1]), 1)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_f_may_use_the_mean_of_the_draws(sampler):
    p = stats.expon()
    assert agrees(sampler(p.logpdf, p, 9_000, rng=0).expectation(lambda x: (x - x.mean()) ** 2), 1)


def test_an_unchecked_rejection_calls_the_density_only_at_its_proposals():
    def log_p(x):
        assert (x > 0).all()
        return -x

    run = independent.rejection(log_p, stats.expon(), 100, m=2, check=False, rng=0)
    assert run.expectation(lambda x: x > 1).value == np.mean(run.draws > 1)


def test_f_need_only_be_defined_at_the_draws():
    run = independent.importance(NORMAL.logpdf, NORMAL, 1_000, rng=0)
    prices = np.arange(5.0)
    assert agrees(run.expectation(lambda x: prices[abs(x).astype(int)]), 0.3656)
    assert agrees(run.expectation(lambda _: run.draws), 0)
    assert agrees(run.expectation(np.vectorize(lambda x: 1 / math.exp(x * x))), 3**-0.5)


def test_a_target_far_from_every_draw_has_no_error_bar():
    run = independent.importance(stats.norm(60).logpdf, NORMAL, 1_000, rng=0)
    assert run.expectation(identity).note


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize(
    "target, proposal", [(MIXTURE, Q2), (MIXTURE, bell(0, 1.2)), (bell(0, 1), bell(0, 0.5))]
)
def test_hard_cases_get_a_reason_in_place_of_an_error_bar(target, proposal, normalized):
    for estimate in repeats(target, proposal, np.square, normalized):
        assert math.isnan(estimate.std_error) and estimate.note and estimate.note in repr(estimate)


def test_a_withheld_error_leaves_the_estimate_alone():
    run = independent.importance(MIXTURE.logpdf, Q2, 10_000, rng=0)
    mean = run.expectation(identity)
    assert mean.note and mean.value == pytest.approx(run.weights @ run.draws)


def test_pareto_k_tells_q2_from_q1():
    good, bad = (
        [independent.importance(MIXTURE.logpdf, q, 5_000, rng=seed).pareto_k for seed in range(30)]
        for q in [Q1, Q2]
    )
    assert max(good) < 0.5 and np.median(bad) > 0.7


@pytest.mark.parametrize("k", [0.2, 0.8])
def test_pareto_k_finds_a_known_tail(k):
    target = stats.beta(1 - k, 1)  # the weights are u ** -k: exactly Pareto
    run = independent.importance(target.logpdf, stats.uniform(), 100_000, rng=0)
    assert run.pareto_k == pytest.approx(k, abs=0.15)
    _, smoothed_k = array_stats.psislw(-run.log_weights)  # it takes log likelihoods
    assert run.pareto_k == pytest.approx(float(smoothed_k))


@pytest.mark.parametrize("proposal, n", [(NORMAL, 1_000), (stats.t(3), 10)])
def test_constant_weights_or_few_draws_have_no_tail_to_fit(proposal, n):
    run = independent.importance(lambda x: 5 - x * x / 2, proposal, n, rng=0)
    assert math.isnan(run.pareto_k) and "pareto_k" in run._repr_html_()


def test_one_dominant_draw_gives_no_error_bar():
    target = stats.multivariate_normal(np.zeros(60))
    proposal = stats.multivariate_normal(np.zeros(60), 9)
    run = independent.importance(target.logpdf, proposal, 500, rng=0)
    assert run.ess < 2 and "too few draws" in run.expectation(lambda x: x[:, 0]).note


@pytest.mark.parametrize(
    "constant, proposal, edge",
    [
        (2.5, bell(0, 2), 1),
        (0.5, bell(0, 2), 1),
        (2.5, bell(4, 1), 4),
        (2.5, stats.norm(4), 4),
        (2.5, stats.norm(3), 3),
        (2.5, stats.expon(4), 4),
    ],
)
def test_a_target_that_is_wrongly_called_normalised(constant, proposal, edge):
    def log_p(x):
        return NORMAL.logpdf(x) + math.log(constant)

    run = independent.importance(log_p, proposal, 2_000, normalized=True, rng=0)
    tail = run.expectation(lambda x: x > edge)
    assert math.isnan(tail.std_error) and "normalised" in tail.note


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.sampled_from([-1000, 1000]) | st.floats(-1e4, 1e4), st.integers(0, 99))
def test_a_constant_in_log_p_changes_nothing(shift, seed):
    runs = [
        independent.importance(lambda x, c=c: MIXTURE.logpdf(x) + c, Q1, 500, rng=seed)
        for c in [0, shift]
    ]
    first, second = (run.expectation(np.sin) for run in runs)
    assert (first.value, first.std_error) == pytest.approx((second.value, second.std_error))


def test_a_rare_event():
    n, p = 100_000, RARE["P(Z>4)"]
    run = independent.importance(NORMAL.logpdf, stats.norm(4), n, normalized=True, rng=0)
    tail = run.expectation(lambda z: z > 4)
    assert agrees(tail, p)
    assert p * (1 - p) / n / tail.std_error**2 == pytest.approx(
        RARE["variance_reduction"], rel=0.03
    )


def test_the_plain_estimator_needs_cover_only_where_f_is_not_zero():
    run = independent.importance(
        NORMAL.logpdf, stats.expon(30, 1 / 30), 9000, normalized=True, rng=0
    )
    tail = run.expectation(lambda z: z > 30)
    assert agrees(tail, NORMAL.sf(30)) and tail.std_error < 0.01 * tail.value
    with pytest.raises(ValueError, match="never draws"):
        run.expectation(lambda z: z > 29)


@pytest.mark.parametrize("options", [None, {}, {"normalized": True}])
def test_an_event_never_or_seldom_hit_has_no_error_bar(options):
    if options is None:
        run = independent.rejection(NORMAL.logpdf, NORMAL, 1_000, m=1, rng=0)
    else:
        run = independent.importance(NORMAL.logpdf, NORMAL, 1_000, rng=0, **options)
    never = run.expectation(lambda z: 1e6 * (z > 5))
    assert math.isnan(never.std_error)
    assert repr(never) == "0, with no error bar. f is the same in every draw."
    third = np.sort(run.draws)[-3]
    assert run.expectation(lambda z: z >= third).note == "The error rests on too few draws (3)."


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize("n", [1, 2**15 + 1])
def test_vectors(sampler, n):
    target = stats.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]])
    run = sampler(target.logpdf, stats.multivariate_normal([0, 0], 2), n, rng=0)
    assert run.draws.shape[1:] == (2,)
    assert n == 1 or agrees(run.expectation(lambda x: x[:, 0] * x[:, 1]), 0.6)


@pytest.mark.parametrize("sampler", SAMPLERS)
@pytest.mark.parametrize(
    "log_density, proposal, n, message",
    [
        (lambda x: np.log(x) - x - 9, stats.t(2), 100, "nan at x = -.*return -inf"),
        (lambda x: -math.fabs(x), NORMAL, 100, "must take an array.*np.vectorize"),
        (lambda x: -np.sum(x**2), NORMAL, 100, r"returned shape \(\)"),
        (NORMAL.logpdf, NORMAL.pdf, 100, "needs .rvs and .logpdf"),
        (NORMAL.logpdf, NORMAL, 0, "at least 1"),
        (NORMAL.logpdf, NORMAL, 10**12, "at most"),
        (NORMAL.logpdf, NORMAL, 4 * 10**8, "the limit is"),
    ],
)
def test_bad_input(sampler, log_density, proposal, n, message):
    with pytest.raises(ValueError, match=message):
        sampler(log_density, proposal, n, rng=0)


@pytest.mark.parametrize("m", [0, -1, math.inf, "4"])
def test_bad_m(m):
    with pytest.raises(ValueError, match="m must be a positive number"):
        independent.rejection(NORMAL.logpdf, NORMAL, 10, m=m)


def test_runs_that_can_estimate_nothing_say_so():
    with pytest.raises(ValueError, match="None of the 10"):
        independent.rejection(NORMAL.logpdf, NORMAL, 10, m=1e12, rng=0).expectation(abs)
    with pytest.raises(ValueError, match="-inf at all 10"):
        independent.importance(stats.uniform(50).logpdf, NORMAL, 10, rng=0).expectation(abs)
    with pytest.raises(ValueError, match="f is nan at x = -"):
        independent.importance(NORMAL.logpdf, NORMAL, 100, rng=0).expectation(np.log)
    with pytest.raises(ValueError, match="not normalised"):
        independent.importance(lambda x: 1e3 - x * x, Q2, 9, normalized=True).expectation(abs)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_the_seed_decides_the_result(sampler):
    first, again, other = (sampler(MIXTURE.logpdf, Q1, 200, rng=seed).draws for seed in [1, 1, 2])
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    "value, error, text",
    [
        (0.42, 0.00261, "0.4200 ± 0.0026"),
        (3.1671e-5, 6.7e-7, "3.167e-05 ± 6.7e-07"),
        (0, 0.0014, "0 ± 0.0014"),
        (-0.2, 0.95, "-0.20 ± 0.95"),
        (1 / 3, 1.7e-18, "0.333333333333 ± 1.7e-18"),
        (1234.5, 12, "1234 ± 12"),
    ],
)
def test_an_estimate_shows_the_digits_that_its_error_supports(value, error, text):
    assert repr(Estimate(value, error)) == text
