"""What lesson 1 claims: its exact numbers, and the conclusions that it draws from experiments."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from course_lib.exercises import catalogue
from course_lib.samplers import dice
from course_lib.views import dice as views

LESSON = 1
TARGET = dice.joint()
DIE_VARIANCE = np.var(range(1, 7))
DIRECT = ("pd.crosstab", "target = dice.joint()")
ten_seeds = pytest.mark.parametrize("seed", range(10))


@pytest.fixture(autouse=True)
def no_answers(monkeypatch):
    """The project runs its reference solutions, whatever other tests have checked."""
    for number in list(catalogue.LATEST):
        monkeypatch.delitem(catalogue.LATEST, number)


def bias(sweeps):
    return dice.total_variation(dice.law_after(sweeps), TARGET)


def distance(draws):
    return dice.total_variation(dice.frequencies(draws), TARGET)


def mean_distance(sweeps, n):
    """The expected total variation of n draws. Each cell's count is binomial."""
    counts = np.arange(n + 1)[:, None]
    probabilities = stats.binom.pmf(counts, n, dice.law_after(sweeps).to_numpy().ravel())
    return (probabilities * abs(counts / n - TARGET.to_numpy().ravel())).sum() / 2


def test_the_direct_sampler(quoted):
    quoted(r"7000/36 \approx 194", 7000 * TARGET.loc[1, 2])
    quoted(r"1/6 \approx 0.167", TARGET.loc[:, 10:].to_numpy().sum())
    quoted("perfect sampler, it is about 0.03", mean_distance(60, 7000))
    tables = np.random.default_rng(1).multinomial(7000, [1 / 36] * 36, size=2000) / 7000
    distances = abs(tables - 1 / 36).sum(axis=1) / 2
    assert np.mean((distances > 0.02) & (distances < 0.04)) > 0.95
    margin = 2 * stats.binom(7000, 1 / 6).std()
    low, high = stats.binom(7000, 1 / 6).cdf([7000 / 6 - margin, 7000 / 6 + margin])
    quoted("about 95%", high - low, rel=0.01)


@ten_seeds
def test_ten_sweeps_are_as_good_as_direct_sampling_and_four_are_not(rerun, seed):
    made = rerun(*DIRECT, "gibbs = dice", "Project(1)", "my_draws =", seed=seed)
    for name in ["direct", "gibbs", "my_draws"]:
        assert distance(made[name]) == pytest.approx(0.03, abs=0.014)
    assert distance(dice.gibbs(7000, sweeps=4, rng=seed)) > 0.06


def test_the_stepping_explorer():
    assert dice.law_after(1).loc[6, 12] == 0 < dice.law_after(2).loc[6, 12]
    stays = dice.half_steps(12, rng=78)[["X", "Y"]].diff().eq(0).all(axis=1)
    assert stays[1] and stays[2:].any()


@ten_seeds
def test_the_old_state_gives_right_marginals_and_impossible_pairs(rerun, quoted, seed):
    apart = np.outer(TARGET.sum(axis=1), TARGET.sum(axis=0))
    quoted("32% of the pairs", apart[TARGET == 0].sum())
    made = rerun("this is the old x", seed=seed)
    seen = dice.frequencies(pd.DataFrame(made["states"], columns=["X", "Y"]))
    assert seen.to_numpy()[TARGET == 0].sum() == pytest.approx(0.32, abs=0.04)
    for axis in [0, 1]:
        assert dice.total_variation(seen.sum(axis=axis), TARGET.sum(axis=axis)) < 0.04


def test_bias_and_noise(quoted):
    quoted("Its distance is about 0.09", mean_distance(10, 700))
    quoted("against 0.32", mean_distance(2, 70_000))
    quoted("After ten sweeps it is 0.00126", bias(10))
    quoted("the dice sampler is 0.00126", bias(10))
    quoted("from about 0.12", mean_distance(4, 700))
    quoted("0.12 to 0.08", mean_distance(4, 70_000))
    quoted("0.12 to 0.08", bias(4))
    assert [bias(t) / bias(t - 1) for t in range(3, 22)] == pytest.approx([0.5] * 19, abs=0.005)
    assert bias(21) < 1e-6 < bias(20)
    assert bias(10) < mean_distance(60, 7000) / 20


@pytest.mark.parametrize("n", [70, 700, 7000])
def test_the_distance_stays_near_the_larger_error(n):
    noise = mean_distance(60, n)
    for sweeps in range(1, 13):
        assert 0.95 < mean_distance(sweeps, n) / max(bias(sweeps), noise) < 1.5


@ten_seeds
def test_one_long_chain_beats_restarts_but_not_independent_draws(rerun, seed):
    errors = rerun("Two ways to use", seed=seed)["means"].std()
    assert 0.4 < errors["one long chain"] / errors["restarts"] < 0.7
    assert errors["one long chain"] > 1.4 * np.sqrt(DIE_VARIANCE / 70_000)


def test_the_coins(rerun):
    gap = 0.5 - rerun("p_one =")["p_one"]
    assert (gap["ε = 0"] == 0.5).all()
    assert gap.loc[10, "ε = 0.1"] < 0.01
    assert gap.loc[100, "ε = 0.01"] < 0.01 < gap.loc[80, "ε = 0.01"]


def test_the_exact_answer_for_ten_dice(rerun, quoted):
    made = rerun("nine_dice =")
    exact, p_high = made["exact"], made["and_high"].sum()
    quoted("has mean 5.094", exact @ exact.index)
    quoted("with probability 0.4918", exact[6])
    quoted("only about 32", 11_000 * p_high)
    quoted("about 60", 6**10 / 1e6)
    assert p_high < 3 / 1000

    hundred_dice = np.polynomial.polynomial.polypow(made["one_die"], 100)
    assert 0 < hundred_dice[500:].sum() < 1e-18


@ten_seeds
def test_the_chains_on_ten_dice(rerun, seed):
    cells = ["Project(1)", "sixes =", "by_chain =", "nine_dice =", "report ="]
    made = rerun(*cells, seed=seed)
    report, chains, exact = made["report"], made["chains"], made["exact"]
    assert (chains.sum(axis=2) >= 50).all()
    assert (abs(report["estimate"] - report["exact"]) < 4 * report["standard error"]).all()

    mean = exact @ exact.index
    assert chains[:, 0, -1].mean() > mean + 0.4  # the first sweep depends on the start
    assert chains[:, 50:150].mean(axis=(0, 1)) == pytest.approx([mean] * 10, abs=0.2)

    error_of_32 = np.sqrt(exact @ (exact.index - mean) ** 2 / 32)
    assert 6 < error_of_32 / report["standard error"].iloc[0] < 20


@ten_seeds
def test_the_four_tables_can_be_told_apart(seed):
    tables = [ax.collections[0].get_array() for ax in views.unlabelled_tables(seed).axes]
    ends, even, sloping, noisy = tables
    rows = ends.sum(axis=1)
    assert min(rows[0], rows[5]) > 1.5 * rows[1:5].max()
    assert abs(36 * even - 1).max() < 0.15
    assert (np.diff(sloping.sum(axis=1)) > 0).all()
    assert (36 * noisy).std(axis=1).mean() > 0.2


@ten_seeds
def test_the_smoothing_and_not_the_sampler_makes_impossible_pairs(rerun, quoted, seed):
    made = rerun(DIRECT[0], "gaussian_kde", seed=seed)
    quoted("about 8%", 1 - made["possible"].mean(), rel=0.1)
    x, y = stats.gaussian_kde(made["direct"].T, 0.01).resample(10_000, seed=seed).round()
    assert set(x) == set(y - x) == set(range(1, 7))


def test_the_autocorrelation_time(quoted):
    def mean_after(k, x):
        tables = [dice.law_after(k, start=(x, x + roll)) for roll in range(1, 7)]
        marginal = sum(tables).sum(axis=1) / 6
        return marginal @ marginal.index

    for k in range(1, 4):
        for x in range(1, 7):
            assert mean_after(k, x) - 3.5 == pytest.approx((x - 3.5) / 2**k)
    quoted("has mean 4.75", mean_after(1, 6))
    quoted("s = 1.71", np.sqrt(DIE_VARIANCE))
    quoted("the standard error is 0.011", np.sqrt(3 * DIE_VARIANCE / 70_000))


@ten_seeds
def test_a_long_run_has_that_autocorrelation(rerun, seed):
    measured = rerun("long_run =", seed=seed)["measured"]
    assert measured.tolist() == pytest.approx([0.5**k for k in measured.index], abs=0.02)


def test_collapsing(rerun, quoted):
    race = rerun("p_abc = ", "race =")["race"]
    assert (race.iloc[-1] / race.iloc[-2]).tolist() == pytest.approx([3 / 4, 1 / 3], abs=0.002)
    quoted("plain sampler needs 17", (race["plain"] < 0.01).idxmax())
    quoted("collapsed sampler needs 5", (race["collapsed"] < 0.01).idxmax())
