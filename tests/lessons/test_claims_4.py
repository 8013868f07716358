"""What lesson 4 claims: its exact numbers, and the conclusions that it draws from experiments."""

import numpy as np
import pytest
from scipy import optimize, stats

from course_lib import data
from course_lib.samplers import diagnostics, metropolis
from course_lib.samplers.examples import MIXTURE, log_mixture
from course_lib.views.metropolis import log_unseen

LESSON = 4
GRID = np.linspace(-7, 10, 426)
ten_seeds = pytest.mark.parametrize("seed", range(10))


def normal(sigma):
    return metropolis.efficiency(lambda z: -z * z / 2, GRID, sigma)


def mixture(sigma):
    return metropolis.efficiency(log_mixture, GRID, sigma)


def best_step(target):
    return optimize.minimize_scalar(lambda sigma: target(sigma)["tau"], bounds=(1, 10)).x


def test_the_targets(quoted):
    quoted("its mean is 0.75", MIXTURE.mean())
    z = np.linspace(-10, 35, 4501)
    quoted("The true mean is 12.5", np.trapezoid(z * np.exp(log_unseen(z)), z))


def test_the_three_states(quoted, rerun):
    made = rerun("states = [", "metropolis.kernel", "three_states =")
    quoted("which gives 0.4", made["T"][0, 1])
    quoted("The rejected 0.4", made["T"][0, 0])
    assert made["three_states"].reversible and made["three_states"].ergodic
    assert made["three_states"].stationary.iloc[0].tolist() == pytest.approx(made["p"].tolist())


def test_dropping_rejections_widens_the_distribution():
    p = stats.norm.pdf(GRID)
    leaving = np.minimum(p, p[:, None]) * stats.norm.pdf(GRID, GRID[:, None], 2.4)
    assert np.average(GRID**2, weights=leaving.sum(axis=1)) > 1.1


@ten_seeds
def test_without_the_hastings_term_the_mean_is_4(rerun, seed):
    made = rerun("def half_to_double")
    for proposal, mean in zip(made["proposals"].values(), [3, 4], strict=True):
        run = metropolis.sample(made["log_gamma"], 1, 30_000, proposal=proposal, rng=seed)
        assert abs(run.draws.mean() - mean) < 4.5 * diagnostics.mcse(run.draws) < 0.4


def test_step_sizes(quoted):
    quoted("The best σ is near 6", best_step(mixture))
    quoted("rejects three proposals in four", 4 - 4 * mixture(6)["acceptance"], number=3)
    quoted("ten thousand times", mixture(0.1)["tau"] / mixture(6)["tau"], number=10_000, rel=0.05)
    quoted("about seven independent draws", 500_000 / mixture(0.1)["tau"], number=7)
    assert normal(2.4)["tau"] < 1.001 * normal(best_step(normal))["tau"]
    quoted("near 2.4, and it accepts 44%", normal(2.4)["acceptance"])
    sizes = {sigma: mixture(sigma) for sigma in [0.1, 1, 6, 40]}
    assert max(sizes, key=lambda s: sizes[s]["acceptance"]) == 0.1
    assert max(sizes, key=lambda s: sizes[s]["tau"]) == 0.1


@ten_seeds
def test_the_estimated_ess_is_largest_at_6(rerun, seed):
    ess = rerun("ess, acceptance =", seed=seed)["ess"]
    assert max(ess, key=ess.get) == 6
    assert ess[12] > ess[2]


def test_starts_that_are_far_apart_give_the_larger_rhat():
    def rhat(starts, seed):
        run = metropolis.sample(log_mixture, None, 1800, 0.2, starts=starts, burn_in=200, rng=seed)
        return diagnostics.rhat(run.draws)

    apart = np.array([rhat([-5, -1, 3, 8], seed) for seed in range(20)])
    together = np.array([rhat([5, 5, 5, 5], seed) for seed in range(20)])
    assert apart.min() > 1.1
    assert np.mean(apart > together) >= 0.8


@ten_seeds
def test_a_good_run_and_one_that_misses_a_mode_both_pass_the_checklist(rerun, seed):
    made = rerun("good =", "unseen =", seed=seed)
    for name, mean in {"good": 0.75, "unseen": 0}.items():
        row = made[name].summary().iloc[0]
        assert row["rhat"] < 1.01 and row["ess"] > 400
        assert abs(row["mean"] - mean) < 4 * row["std_error"]


@ten_seeds
def test_in_100_dimensions_only_the_chain_works(rerun, seed):
    contest = rerun("contest =", seed=seed)["contest"]
    assert contest.loc[100, "importance sampling"] < 25
    assert 230 < contest.loc[100, "MH"] < 420
    assert contest.loc[2, "importance sampling"] > contest.loc[2, "MH"]
    tau_per_dimension = 100_000 / contest["MH"] / contest.index
    assert tau_per_dimension.max() < 1.7 * tau_per_dimension.min()


def test_the_flights(quoted):
    flights = data.load("challenger")
    t, y = flights["temperature_f"], flights["any_damage"]
    quoted("For 23", len(t))
    quoted("is 22 degrees colder", t.min() - 31)
    quoted("seven earlier flights had damage", y.sum(), number=7)
    assert y[t < 65].all()


@ten_seeds
def test_the_project(quoted, rerun, seed):
    cells = ["flights =", "def standardise", "project =", "corners =", "on_grid =", "report ="]
    made = rerun(*cells, "degrees =", "risk_at_31 =", "in_degrees =", seed=seed)
    report, chains = made["report"], made["chains"]
    assert max(report["split R-hat"]) < 1.01 and min(report["ESS"]) > 2000
    assert np.all(abs(report["mean"] - report["mean on the grid"]) < 4 * report["standard error"])
    arrived = (abs(chains - report["mean"]) < 2).all(axis=2).argmax(axis=1)
    assert arrived.max() < 80
    assert np.mean(made["b"] < 0) > 0.99
    quoted("between about 0.95", np.quantile(made["risk_at_31"], 0.05), rel=0.015)
    assert made["in_degrees"].corr().iloc[0, 1] < -0.99


@ten_seeds
def test_some_chain_breaks_the_cipher(rerun, seed):
    made = rerun("secret_key =", "def log_english", "swaps =", seed=seed)
    best = max(made["search"].draws[:, -1].astype(int), key=made["log_english"])
    assert np.mean(made["secret_key"][best[made["message"]]] == made["message"]) > 0.9
