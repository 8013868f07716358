"""What lesson 2 claims: its exact numbers, and the conclusions that it draws from experiments."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from course_lib.exercises.problems.independent import smallest_m
from course_lib.samplers import bayesnet, independent
from course_lib.samplers.examples import ALARM, MIXTURE, Q1, Q2
from tests.exact import REFERENCE

LESSON = 2
CALL, FALSE_CALL, BOTH = {"M": "yes"}, {"M": "yes", "A": "no"}, {"J": "yes", "M": "yes"}
ten_seeds = pytest.mark.parametrize("seed", range(10))


def entry(node, row, state):
    return ALARM.table(node).loc[row, state].item()


def weighted(sigma, seed):
    return independent.importance(MIXTURE.logpdf, stats.norm(0, sigma), 5000, rng=seed)


def test_the_network(quoted, rerun):
    quoted("Mary calls with probability 0.7", entry("M", "yes", "yes"))
    quoted("with probability 0.01 if it does not", entry("M", "no", "yes"))
    quoted("only 32 possible days", len(ALARM.joint()))
    bayes = rerun("bayes =")["bayes"].loc["yes"]
    assert bayes["posterior"] == pytest.approx(bayesnet.exact(ALARM, "E", CALL)["yes"])
    quoted("an earthquake from 0.002", bayes["prior"])
    quoted("to 0.0359", bayes["posterior"])
    quoted("= 0.00142", bayesnet.exact(ALARM, "E", FALSE_CALL)["yes"])
    quoted("a burglary is 0.284", bayesnet.exact(ALARM, "B", BOTH)["yes"])
    quoted("rings in only 0.25%", bayesnet.exact(ALARM, "A")["yes"])
    quoted("here 1%", bayesnet.evidence_probability(ALARM, FALSE_CALL))
    hits = 1e6 * bayesnet.evidence_probability(ALARM, FALSE_CALL | {"E": "yes"})
    quoted("On average, only 14", hits)
    quoted("a quarter of the answer", hits**-0.5, number="0.25", rel=0.1)


@ten_seeds
def test_on_the_false_call_weighting_has_a_tenth_of_the_error(rerun, seed):
    tables = rerun("false_call =", "by_weighting =", seed=seed)["both_methods"]
    ratio = tables["rejection"]["std_error"] / tables["weighting"]["std_error"]
    assert 8 < ratio["yes"] < 16


def test_clamping_and_its_weights(quoted):
    def weights(evidence):
        return np.exp(bayesnet.likelihood_weighting(ALARM, evidence, 20_000, rng=0).log_weights)

    quoted("= 0.00999", np.median(weights(FALSE_CALL)))
    quoted("They have weight 0.7", weights(CALL).max())
    quoted("all others have weight 0.01", weights(CALL).min())
    clamped = bayesnet.likelihood_weighting(ALARM, CALL, 500_000, rng=0).draws
    quoted("0.002, which is the prior", np.mean(clamped["E"] == "yes"))
    # The explorer's unusual sample, for the false call.
    run = bayesnet.likelihood_weighting(ALARM, FALSE_CALL, 5000, rng=0)
    assert run.draws["B"].iloc[run.weights.argmin()] == "yes"


def test_the_mixture_and_its_envelopes(quoted):
    quoted("= 0.75$", MIXTURE.mean())
    quoted("= 0.4252", 1 - MIXTURE.cdf(1))
    quoted("own probability, one half", 1 - Q1.cdf(1), number="0.50")
    x = np.linspace(-20, 30, 50_001)
    first, second, wide = (
        np.exp(MIXTURE.logpdf(x) - q.logpdf(x)).max() for q in [Q1, Q2, stats.norm(0, 10)]
    )
    quoted(r"m \ge 4.454", first)
    quoted(r"m \ge 3.0 \times 10^{14}", second / 1e14, number="3.0")
    quoted("about ten years", second / 1e6 / 86_400 / 365.25, number=10)
    quoted("and m = 16", np.ceil(wide))
    quoted("and 22%", independent.rejection(MIXTURE.logpdf, Q1, 200_000, 4.5, rng=0).acceptance)


@ten_seeds
def test_a_poor_proposal_is_exact_and_a_low_envelope_is_not(seed):
    poor = independent.rejection(MIXTURE.logpdf, stats.norm(0, 10), 40_000, 16, rng=seed)
    low = independent.rejection(MIXTURE.logpdf, Q1, 40_000, 2, check=False, rng=seed)
    assert stats.kstest(poor.draws, MIXTURE.cdf).pvalue > 1e-3
    assert stats.kstest(low.draws, MIXTURE.cdf).pvalue < 1e-9


@ten_seeds
def test_both_estimates_of_a_probability(rerun, seed):
    made = rerun("line =", "x = Q1.rvs", "indicator =", "def log_scaled", seed=seed)
    for value in [made["terms"].mean(), made["run"].expectation(lambda x: x > 1).value]:
        assert value == pytest.approx(1 - MIXTURE.cdf(1), abs=0.03)


def test_too_narrow_is_worse_than_too_wide_whatever_the_ess_says():
    def error(run):
        return abs(run.weights @ (abs(run.draws - 5) < 0.8) - np.diff(MIXTURE.cdf([4.2, 5.8]))[0])

    runs = {sigma: [weighted(sigma, seed) for seed in range(10)] for sigma in [1, 9, 30]}
    assert min(map(error, runs[1])) > max(map(error, runs[9] + runs[30]))
    assert np.median([run.ess for run in runs[1]]) > max(run.ess for run in runs[30])


@ten_seeds
def test_deleting_the_heaviest_draws_loses_the_peak_at_5(seed):
    run = weighted(1.5, seed)
    light = run.weights < np.quantile(run.weights, 0.99)
    assert run.draws[run.weights.argmax()] > 4
    assert np.average(run.draws[light], weights=run.weights[light]) < 0


@ten_seeds
def test_the_ess_can_mislead(rerun, seed):
    made = rerun("proposals =", "trials =", "Q2, 10_000", seed=seed)
    trials = made["trials"].set_index("proposal")
    assert trials.loc["Q1", "mean"].to_numpy() == pytest.approx(MIXTURE.mean(), abs=0.12)
    assert 700 < trials.loc["Q2", "ESS"].median() < 1400
    assert trials.loc["Q2", "mean"].median() < 0
    assert made["run"].expectation(lambda x: x).note


def test_many_dimensions(quoted):
    p, q = stats.norm(0, 1).pdf, stats.norm(0, 1.5).pdf
    x = np.linspace(-10, 10, 2001)
    largest = np.max(p(x) / q(x))
    square, _ = integrate.quad(lambda x: p(x) ** 2 / q(x), -20, 20)
    assert square == pytest.approx(1.5 / np.sqrt(2 - 1 / 1.5**2))
    quoted("Each factor is at most 1.5", largest)
    quoted("the ESS by about 0.83", 1 / square)
    quoted(r"one draw in $4 \times 10^{17}$", largest**100 / 1e17, number=4)
    quoted("about 100 million draws", square**100 / 1e6, rel=0.05)


@ten_seeds
def test_the_measured_ess_follows_the_theory_until_few_draws_are_left(rerun, seed):
    made = rerun("measured = []", seed=seed)
    d, measured = made["dimensions"], np.array(made["measured"])
    assert measured[d <= 20] == pytest.approx(0.83 ** d[d <= 20], rel=0.4)
    assert 10_000 * measured[-1] < 20


@ten_seeds
def test_the_project(quoted, rerun, seed):
    cells = ["false_call =", "project =", "seen =", "theta = np"]
    made = rerun(*cells, "both_call =", "def p_alarm", "report =", seed=seed)
    report = made["report"]
    assert np.all(abs(report["estimate"] - report["exact"]) < 4 * report["standard error"])
    assert report.loc["E | M, not A", "ESS"] > 49_000
    false_call = report.loc["E | M, not A"]
    assert 0.07 < false_call["standard error"] / false_call["exact"] < 0.13
    assert 100 < report.loc["B | J, M", "ESS"] < 400

    quoted("the whole record, 0.43", made["is_wet"].mean())
    mean, error, ess = made["project"].summarise(made["theta"], made["W"])
    exact = stats.beta(2 + made["wet"], 2 + made["dry"])
    assert abs(mean - exact.mean()) < 4 * error
    assert abs(mean - made["is_wet"].mean()) < 4 * exact.std() < 0.1
    assert 300 < ess < 800


def test_the_best_exponential_envelope():
    x = np.linspace(0, 10, 10_001)
    best = optimize.minimize_scalar(smallest_m, bounds=(0.1, 5))
    assert best.x == pytest.approx(1, abs=1e-3)
    assert best.fun == pytest.approx(np.max(stats.halfnorm.pdf(x) / stats.expon.pdf(x)))


def test_the_gain_is_roughly_one_over_the_evidence_in_the_rare_samples(quoted):
    def gain(query):
        variance = REFERENCE["alarm"]["queries"][query]["n_times_variance"]
        return variance["rejection"] / variance["likelihood_weighting"]

    silent_call = entry("A", ("no", "yes"), "no") * entry("M", "no", "yes")
    quoted("or 1 in 141", 1 / silent_call)
    quoted("about 141 times", gain("P(E|M,not A)"))
    quoted("1/0.7 = 1.4", gain("P(E|M)"), rel=0.15)
    quoted("1/0.63 = 1.6", gain("P(B|J,M)"), rel=0.15)
    rarest = min([CALL, FALSE_CALL, BOTH], key=lambda e: bayesnet.evidence_probability(ALARM, e))
    assert rarest == BOTH


@ten_seeds
def test_the_long_race(rerun, seed):
    made = rerun("false_call =", "both_call =", "def p_alarm", "errors =", seed=seed)
    call, false_call, both = made["errors"]["variance ratio"]
    assert 1 < call < 2 and 1 < both < 2 and false_call > 70


@ten_seeds
def test_the_rare_event(quoted, rerun, seed):
    truth = stats.norm.sf(4)
    quoted("with probability 0.0000317", truth)
    rare = rerun("tail_weights =", seed=seed)["rare"]
    assert rare["counting"].median() == 0
    assert rare["plain"].to_numpy() == pytest.approx(truth, rel=0.1)
    assert rare["self-normalised"].std() > 20 * rare["plain"].std()
    assert np.mean(rare["self-normalised"] > truth) > 0.6


@ten_seeds
def test_k_hat_warns_of_q2_and_also_of_a_good_proposal(rerun, seed):
    made = rerun("k_hats =", seed=seed)
    warned = (made["k_hats"] > 0.7).mean()
    assert warned["Q1"] == 0 and 0.6 < warned["Q2"] < 0.92 and warned["N(0, 2²)"] == 1
    mean = made["runs"][0].expectation(lambda x: x)
    assert abs(mean.value - MIXTURE.mean()) < 4 * mean.std_error
