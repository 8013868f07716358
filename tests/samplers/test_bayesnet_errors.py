"""A network sampler's error bar covers the truth, or it is withheld with the reason."""

import numpy as np
import pandas as pd
import pytest

from course_lib.samplers import bayesnet
from course_lib.samplers.bayesnet import BayesNet, gibbs, likelihood_weighting, rejection
from course_lib.samplers.examples import ALARM
from tests.samplers.networks import COPY, node, tangle

every_sampler = pytest.mark.parametrize("sampler", [rejection, likelihood_weighting, gibbs])
CALL, FALSE_CALL, CALLS = {"M": "yes"}, {"M": "yes", "A": "no"}, {"J": "yes", "M": "yes"}


def copy_of(parent, slip):
    return node([[1 - slip, slip], [slip, 1 - slip]], parent)


def copies(rare, slip, number):
    """A cause, and nodes 0, 1, ... that copy it, each wrongly with probability `slip`."""
    echoes = dict.fromkeys(range(number), copy_of("cause", slip))
    return BayesNet({"cause": node([1 - rare, rare])} | echoes)


def runs(sampler, net, query, evidence, n, seeds):
    """A row per seed, for the query's second state. z is NaN where the error is withheld."""
    rows = [sampler(net, evidence, n, rng=seed).posterior(query).iloc[1] for seed in range(seeds)]
    table = pd.DataFrame(rows).reset_index(drop=True)
    table["gap"] = table.probability - bayesnet.exact(net, query, evidence).iloc[1]
    table["z"] = table.gap / table.std_error
    if table.std_error.isna().any():
        assert table.note[table.std_error.isna()].str.len().between(10, 49).all()
    return table


def is_calibrated(z):
    return 0.8 < np.sqrt(np.mean(z**2)) < 1.2 and np.mean(np.abs(z) < 2) >= 0.9


@pytest.mark.parametrize(
    "sampler, net, query, evidence, n",
    [
        (rejection, ALARM, "E", CALL, 100_000),
        (likelihood_weighting, ALARM, "E", CALL, 100_000),
        (likelihood_weighting, ALARM, "E", FALSE_CALL, 20_000),
        (likelihood_weighting, ALARM, "B", CALLS, 100_000),
        (gibbs, ALARM, "B", {"A": "yes", "M": "yes"}, 2_000),
        (gibbs, ALARM, "E", CALL, 20_000),
        (gibbs, copies(0.5, 0.05, 1), "cause", {}, 20_000),
    ],
)
def test_easy_cases_keep_a_calibrated_error_bar(sampler, net, query, evidence, n):
    """Next to nothing is withheld, so it is the formula that is tested, and not the checks."""
    z = runs(sampler, net, query, evidence, n, 150).z
    assert z.isna().sum() <= 1 and is_calibrated(z.dropna())


@pytest.mark.parametrize(
    "sampler, net, query, evidence",
    [(likelihood_weighting, ALARM, "E", CALL), (gibbs, copies(0.5, 0.05, 1), "cause", {})],
)
def test_the_formula_for_plain_independent_draws_fails_there(sampler, net, query, evidence):
    found = runs(sampler, net, query, evidence, 20_000, 50)
    p = found.probability
    assert not is_calibrated(found.gap / np.sqrt(p * (1 - p) / 20_000))


def test_rejection_has_the_binomial_error_even_for_a_dozen_hits():
    samples = rejection(ALARM, FALSE_CALL, 1_000_000, rng=0)
    p, error = samples.posterior("E").loc["yes"]
    assert error == pytest.approx(np.sqrt(p * (1 - p) / samples.kept))


@pytest.mark.parametrize(
    "sampler, net, query, evidence, n",
    [
        (rejection, ALARM, "E", CALL, 10_000),
        (likelihood_weighting, ALARM, "E", CALL, 10_000),
        (likelihood_weighting, ALARM, "B", CALLS, 5_000),
        (gibbs, copies(1e-3, 1e-4, 1), "cause", {}, 20_000),
    ],
)
def test_the_error_bars_that_borderline_cases_keep_still_cover(sampler, net, query, evidence, n):
    z = runs(sampler, net, query, evidence, n, 150).z
    assert z.isna().any() and np.mean(np.abs(z) > 2) <= 0.1


def test_weighting_that_misses_a_rare_cause_has_no_error_bar():
    signs = {f"sign {i}": node([[0.95, 0.05], [0.01, 0.99]], "cause") for i in range(10)}
    tests = {f"test of {sign}": copy_of(sign, 0.2) for sign in signs}
    net = BayesNet({"cause": node([1 - 1e-5, 1e-5])} | signs | tests)
    evidence = dict.fromkeys(tests, 1)
    for query in ["sign 0", "cause"]:
        found = runs(likelihood_weighting, net, query, evidence, 10_000, 40)
        assert found.std_error.isna().all()
    (note,) = set(found.note[found.probability == 0])
    assert note.startswith("This contradicts the exact answer, 0.706")


def test_a_cause_too_rare_to_matter_leaves_the_error_bar_alone():
    found = runs(gibbs, copies(1e-6, 0.001, 3), 0, {}, 10_000, 100)
    assert found.std_error.median() == pytest.approx(0.0003, rel=0.15)
    assert found.z.notna().mean() > 0.85 and np.mean(found.z.abs() > 2) <= 0.1


@pytest.mark.parametrize(
    "sampler, net, query, evidence, n",
    [
        (likelihood_weighting, ALARM, "B", CALLS, 300),  # the alarm seldom rings
        (gibbs, copies(1e-2, 1e-9, 1), "cause", {}, 20_000),  # never entered, or never left
        (gibbs, copies(2e-3, 2e-2, 5), "cause", {}, 20_000),  # held by many mild tables
        (gibbs, copies(0.5, 1e-3, 1), "cause", {}, 20_000),  # slow
    ],
)
def test_hopeless_runs_have_no_error_bar(sampler, net, query, evidence, n):
    assert runs(sampler, net, query, evidence, n, 20).z.isna().all()


@pytest.mark.parametrize("tangled, reason", [(False, "contradicts"), (True, "never changed")])
def test_a_node_that_looks_well_mixed_in_a_trapped_chain(tangled, reason):
    spec, evidence = tangle() if tangled else ({}, {})
    trap = {"A": node([0.5, 0.5]), "B": copy_of("A", 1e-12), "C": copy_of("B", 0.2)}
    found = gibbs(BayesNet(spec | trap), evidence, 2_000, rng=0).posterior("C")
    assert abs(found.probability[1] - 0.5) > 0.2
    assert found.std_error.isna().all() and found.note.str.contains(reason).all()


def test_a_network_beyond_exact_inference_keeps_its_error_bar():
    spec, evidence = tangle()
    p, error = gibbs(BayesNet(spec), evidence, 2_000, rng=0).posterior("coin 0").loc[1]
    assert error == pytest.approx(0.5 / np.sqrt(2_000), rel=0.2) and abs(p - 0.5) < 4 * error


@every_sampler
@pytest.mark.parametrize("n", [1, 5, 3_000])
def test_a_state_never_hit_is_not_called_impossible(sampler, n):
    samples = sampler(BayesNet({"A": node([1 - 1e-9, 1e-9])}), {}, n, rng=0)
    found = samples.posterior("A")
    assert list(found.probability) == [1, 0] and found.std_error.isna().all()
    assert "No sample has this state." in repr(samples)


@every_sampler
def test_a_state_that_is_impossible_has_error_zero(sampler):
    found = sampler(COPY, {"B": 1}, 100, rng=0).posterior("A")
    assert found.to_dict("list") == {"probability": [0, 1], "std_error": [0, 0]}
