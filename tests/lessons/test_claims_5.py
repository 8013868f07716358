"""What lesson 5 claims: its exact numbers, and the conclusions that it draws from experiments."""

import ast
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from course_lib import data
from course_lib.exercises import of_lesson
from course_lib.exercises.projects.gmm import draw_component, responsibilities, run_gibbs
from course_lib.samplers import bayesnet, diagnostics, gmm
from course_lib.samplers.examples import ALARM
from tests.lessons.pages import code_cells, prose

LESSON = 5
PENGUINS = data.load("penguins").dropna(subset="flipper_length_mm")
BIRDS = PENGUINS[["bill_length_mm", "flipper_length_mm"]]
ten_seeds = pytest.mark.parametrize("seed", range(10))


@pytest.fixture(autouse=True)
def without_traces(monkeypatch):
    """The long traces take more time to draw than to sample."""
    monkeypatch.setattr("seaborn.lineplot", lambda *_, ax=None, **__: ax or plt.gca())


def passes(summary):
    return summary["rhat"].max() < 1.01 and summary["ess"].min() >= 400


def test_the_staircase(quoted, rerun):
    quoted("is only 0.14", np.sqrt(1 - 0.99**2))
    path = rerun("def staircase")["staircase"](0.9, 50_000, np.random.default_rng(0))
    rho = diagnostics.autocorrelation(np.array(path)[::2, 0], lags=3)
    assert rho.tolist() == pytest.approx(0.9 ** (2 * np.arange(4)), abs=0.03)


def test_the_alarm_network(quoted):
    quoted("prior probability 0.001", ALARM.tables["B"][1])
    quoted("0.94 with a burglary", ALARM.tables["A"][1, 0, 1])
    quoted("0.001 without", ALARM.tables["A"][0, 0, 1])
    update = bayesnet.conditional(ALARM, "B", {"A": "yes", "E": "no"})
    assert update["yes"] == pytest.approx(of_lesson("5")["5.2"].solution())
    assert (set(ALARM.blanket("B")), ALARM.blanket("J")) == ({"A", "E"}, ["A"])


@ten_seeds
def test_gibbs_on_the_network_agrees_with_the_exact_answer(seed):
    rang = {"A": "yes", "M": "yes"}
    row = bayesnet.gibbs(ALARM, rang, 20_000, rng=seed).posterior("B").loc["yes"]
    assert abs(row["probability"] - bayesnet.exact(ALARM, "B", rang)["yes"]) < 4 * row["std_error"]


def test_a_point_at_2(quoted, rerun):
    curves = rerun("curves =")["curves"]
    quoted("almost equally", np.interp(2, curves.index, curves["rare, at 3"]), number="0.5")


def test_the_derived_sweep_samples_the_exact_posterior():
    """The control samples the posterior of another prior."""
    x, prior = np.array([-2.1, -1.4, 0.6, 2.9]), gmm.Prior(0.7, 0.5, 0.2, 2, 1)
    exact = gmm.exact(x, 2, prior).coassignment().loc[0, 1]

    def errors_away(prior):
        start, rng = np.array([[0.5, 0.5], [-1, 1], [1, 1]]), np.random.default_rng(0)
        states = run_gibbs(x, start, prior, 8000, responsibilities, draw_component, rng)[100:]
        together = [responsibilities(x[:2], *state).prod(axis=0).sum() for state in states]
        return abs(np.mean(together) - exact) / diagnostics.mcse(together)

    assert errors_away(prior) < 4 < errors_away(gmm.Prior(0.7, 0.5, 0.2, 3, 0.1))


def test_labels_switch_so_that_both_long_run_averages_are_halfway(rerun):
    means = np.array([rerun("two_means =", seed=seed)["two_means"] for seed in range(10)])
    assert np.diff(means[:, :, 0] > means[:, :, 1]).sum(axis=1).min() >= 5
    low, high = np.sort(means).mean(axis=(0, 1))
    assert high - low > 2.5
    assert means.mean(axis=(0, 1)) == pytest.approx((low + high) / 2, abs=0.5)


@pytest.fixture
def starts(lesson):
    (cell,) = (cell for cell in code_cells(lesson) if "views.em_beside_gibbs" in cell.source)
    return ast.literal_eval(re.search(r"\{.*\}", cell.source, flags=re.S)[0])


def test_em_stops_at_a_peak_and_gibbs_stays_below_it(starts):
    prior = gmm.default_prior(BIRDS, 3)
    good, bad = (gmm.em(BIRDS, 3, starts[name], prior, iterations=300) for name in ["good", "bad"])
    assert good.converged and len(good.path) < 85 and bad.converged
    assert bad.log_likelihood < good.log_likelihood - 10
    assert np.diff(good.history).min() > -1e-9
    for seed in range(10):
        run = gmm.gibbs(BIRDS, 3, 300, starts["good"], prior, burn_in=0, rng=seed)
        assert np.mean(run.log_likelihood[50:] < good.log_likelihood) > 0.98


@ten_seeds
def test_the_project(quoted, rerun, seed):
    cells = ["flippers =", "project =", "weak =", "is_reversed =", "second_opinion ="]
    made = rerun(*cells, seed=seed)
    quoted("of 342 penguins", len(made["flippers"]))
    assert np.ptp(made["chains"][:, 200:, 1, 0].mean(axis=1)) > 20  # the labels differ
    ours = diagnostics.summary(made["draws"]).set_axis(made["names"])
    assert passes(ours)
    quoted("About 60%", ours.loc["weight 0", "mean"], rel=0.01)
    quoted("near 191", ours.loc["mean 0", "mean"])
    quoted("near 216", ours.loc["mean 1", "mean"])

    theirs = made["second_opinion"].summary().xs("mean of flipper", level=1).sort_values("mean")
    ours = ours.loc[["mean 0", "mean 1"]].set_axis(theirs.index)
    error = np.hypot(ours["std_error"], theirs["std_error"])
    assert np.all(abs(ours["mean"] - theirs["mean"]) < 4 * error)


@ten_seeds
def test_three_components_pass_the_checklist_and_six_fail(rerun, seed):
    cells = ["flippers =", "birds =", "three =", "six =", "found =", "is_right ="]
    made = rerun(*cells, seed=seed)
    assert passes(made["three"].summary())
    six = made["six"].summary()
    assert six["rhat"].max() > 1.03 and six["ess"].min() < 150

    found, right = made["found"], made["groups"].mean()["right"]
    assert found.idxmax().nunique() == 3 and (found.max() / found.sum()).min() > 0.85
    assert right.is_monotonic_increasing and right.iloc[-1] > 0.98


def test_the_planted_bug_pushes_overlapping_means_apart(lesson):
    names = {"np": np, "stats": stats}
    exec(re.search(r"```python\n(def em_step.*?)```", prose(lesson.cells), flags=re.S)[1], names)
    x = np.random.default_rng(0).normal(np.repeat([-0.7, 0.7], 10_000))
    gaps = []
    for step in names["em_step"], of_lesson("5")["5.7"].solution:
        weights, means = np.full(2, 0.5), np.array([-0.7, 0.7])
        for _ in range(5):
            weights, means = step(x, weights, means)
        gaps.append(np.ptp(means))
    assert gaps[0] > 1.8 and gaps[1] == pytest.approx(1.4, abs=0.06)


def test_a_sweep_is_not_reversible(quoted):
    p = np.array([[0.4, 0.1], [0.2, 0.3]])
    first, second = p / p.sum(axis=0), p / p.sum(axis=1, keepdims=True)
    quoted("= 0.08", p[0, 0] * first[1, 0] * second[1, 1])
    quoted("= 0.06", p[1, 1] * first[0, 1] * second[0, 0])


def test_seven_points(quoted, rerun):
    made = rerun("two_means =", "sampled =")
    assert np.allclose(made["sampled"], made["exact"], atol=0.03)
    exact = gmm.exact(made["seven"], 3, made["loose"])
    quoted("$3^7 = 2187$", len(exact.assignments))
    assert np.allclose(exact.probabilities @ (exact.assignments == 0), 1 / 3)


@ten_seeds
def test_gibbs_leaves_a_trap_only_when_there_are_few_points(rerun, seed):
    wins = rerun("def trial", "trials =", seed=seed)["trials"].groupby(["start", "n"]).sum()
    assert wins.loc[("trap", 30), "Gibbs"] >= wins.loc[("trap", 30), "EM"] + 6
    assert wins.loc[("trap", 1500), "Gibbs"] <= 5
    assert wins.loc["random"].mean().between(10.5, 19.5).all()


@ten_seeds
def test_the_held_out_score_gains_little_after_three_components(rerun, seed):
    scores = rerun("flippers =", "birds =", "mean_scores =", seed=seed)["mean_scores"]
    held_out = scores["held out"]
    assert held_out[1] < held_out[2] < held_out[3]
    assert held_out.max() < held_out[3] + 0.03
    assert scores["training"][6] > scores["training"][3] + 0.05


@pytest.mark.parametrize(
    ("columns", "k"), [(["키"], 2), (["키", "weight (kg)"], 1), (["weight (kg)", 7, "키"], 7)]
)
def test_your_turn_takes_other_tables(lesson, rerun, columns, k):
    x = np.random.default_rng(0).normal(size=(60, 3)) * [1e-4, 1e6, 1]
    table = pd.DataFrame(x, columns=["키", "weight (kg)", 7], index=np.arange(60) // 2)
    table.iloc[3] = np.nan
    names = rerun() | {"my_table": table, "my_columns": columns, "my_k": k}
    sources = [cell.source.replace("sweeps=1000", "sweeps=30") for cell in code_cells(lesson)]
    exec(next(s for s in sources if "def draw_weights" in s).partition("three =")[0], names)
    for source in (source for source in sources if "my_run" in source):
        exec(source, names)
    assert len(names["ax"].collections[0].get_offsets()) == 59
    plt.close("all")
