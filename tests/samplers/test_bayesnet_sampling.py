"""The network samplers against exact answers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.samplers import bayesnet, diagnostics
from course_lib.samplers.bayesnet import BayesNet
from course_lib.samplers.examples import ALARM
from tests.exact import within_error
from tests.samplers.networks import ALARM_QUERIES, COPY, node, random_network, witnesses

SAMPLERS = [bayesnet.rejection, bayesnet.likelihood_weighting, bayesnet.gibbs]
every_sampler = pytest.mark.parametrize("sampler", SAMPLERS)
CALLS = {"J": "yes", "M": "yes"}


def agrees(samples, query, evidence):
    """Every estimate is near the truth, and only a rare state may lack an error bar."""
    found = samples.posterior(query)
    exact = bayesnet.exact(samples.net, query, evidence)
    allowed = found.std_error.fillna(10 / samples.kept)
    return within_error(found.probability, exact, allowed + 1e-15)


def test_forward_samples_follow_the_joint():
    net, n = random_network(4, seed=1, zeros=0.2), 200_000
    joint = net.joint()
    seen = bayesnet.forward(net, n, rng=0).value_counts().reindex(joint.index, fill_value=0) / n
    assert (joint == 0).any() and within_error(seen, joint, np.sqrt(joint * (1 - joint) / n))


@every_sampler
@pytest.mark.parametrize("query, evidence, reference", ALARM_QUERIES)
def test_estimate_and_error_match_the_reference(sampler, query, evidence, reference):
    n = 1_000_000 if sampler is not bayesnet.gibbs else 200_000
    found = sampler(ALARM, evidence, n, rng=0).posterior(query).loc["yes"]
    exact_error = np.sqrt(reference["n_times_variance"][sampler.__name__] / n)
    assert within_error(found.probability, reference["posterior"], exact_error)
    hits = n * reference["joint_query_and_evidence"]
    if sampler is not bayesnet.rejection or hits > 100:  # fewer hits leave the error itself noisy
        assert found.std_error == pytest.approx(exact_error, rel=0.2)


def test_the_classic_mistakes_fail_the_same_comparison():
    query, evidence, reference = ALARM_QUERIES[0]
    n, exact = 1_000_000, reference["posterior"]
    error = np.sqrt(reference["n_times_variance"]["rejection"] / n)
    kept = bayesnet.rejection(ALARM, evidence, n, rng=0).draws[query] == "yes"
    clamped = bayesnet.likelihood_weighting(ALARM, evidence, n, rng=0)
    hit, light = clamped.draws[query] == "yes", clamped.weights < clamped.weights.max()
    assert within_error(kept.mean(), exact, error)
    assert not within_error(kept.sum() / n, exact, error)  # dividing by all draws
    assert not within_error(hit.mean(), exact, error)  # clamping without weighting
    assert not within_error(hit[light].mean(), exact, error)  # dropping the heavy weights


def test_weights_are_the_likelihood_of_the_evidence():
    samples = bayesnet.likelihood_weighting(ALARM, {"M": "yes", "A": "no"}, 10_000, rng=0)
    quiet = (samples.draws.B == "no") & (samples.draws.E == "no")
    assert np.allclose(np.exp(samples.log_weights[quiet]), 0.999 * 0.01)
    assert samples.weights.sum() == pytest.approx(1)
    assert samples.ess / 10_000 == pytest.approx(0.99895, abs=0.002)


@every_sampler
@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.4]))
def test_random_networks(sampler, seed, zeros):
    net = random_network(7, seed, zeros=zeros)
    evidence = bayesnet.forward(net, 1, rng=seed).iloc[0].sample(2, random_state=seed).to_dict()
    samples = sampler(net, evidence, 30_000, rng=seed)
    assert all(agrees(samples, query, evidence) for query in net.nodes)
    if sampler is not bayesnet.likelihood_weighting:  # which keeps its samples of weight 0
        assert (net.joint()[pd.MultiIndex.from_frame(samples.draws[:50])] > 0).all()


@every_sampler
def test_rain_declared_child_first(sampler):
    net = BayesNet({"Wet": node([[0.9, 0.1], [0.1, 0.9]], "Rain"), "Rain": node([0.8, 0.2])})
    p, error = sampler(net, {"Wet": 1}, 50_000, rng=0).posterior("Rain").loc[1]
    assert within_error(p, 9 / 13, error) and error < 0.005


@every_sampler
def test_much_evidence(sampler):
    net, evidence, answer = witnesses()
    samples = sampler(net, evidence, 2_000, rng=0)
    if sampler is bayesnet.rejection:
        assert samples.kept == 0
    else:
        p, error = samples.posterior("cause").loc[1]
        assert within_error(p, answer, error) and error < 0.01


@every_sampler
def test_many_states(sampler):
    states = {"states": range(300)}
    net = BayesNet({"A": states | {"table": np.eye(300)[299]}})
    assert set(sampler(net, {}, 50, rng=0).draws.A) == {299}


@every_sampler
def test_impossible_evidence_stops_at_the_budget(sampler):
    samples = sampler(COPY, {"A": 0, "B": 1}, 1_000, rng=0)
    assert repr(samples).startswith("0 of 1,000 samples")
    with pytest.raises(ValueError, match="No sample fitted"):
        samples.posterior("A")


def test_gibbs_crosses_an_or_gate():
    gate = [[[1, 0], [0, 1]], [[0, 1], [0, 1]]]
    causes = {"A": node([0.95, 0.05]), "B": node([0.95, 0.05])}
    net = BayesNet(causes | {"C": node(gate, "A", "B"), "D": node([[0.9, 0.1], [0.1, 0.9]], "C")})
    for seed in range(3):
        chain = bayesnet.gibbs(net, {"D": 1}, 50_000, rng=seed)
        assert all(agrees(chain, query, {"D": 1}) for query in "ABC")
        assert chain.posterior("C").std_error.max() < 0.02


def test_a_sweep_on_the_alarm_network_is_pure_gibbs():
    """Each observed move has the frequency that B, E, A redrawn in turn would give it."""
    draws = bayesnet.gibbs(ALARM, CALLS, 200_000, rng=0).draws[["B", "E", "A"]].astype(str)
    quiet = (draws == "no").all(axis=1).shift(fill_value=False)
    for new, count in draws[quiet].value_counts().items():
        x, p = dict.fromkeys("BEA", "no") | CALLS, 1.0
        for k, state in zip("BEA", new, strict=True):
            p *= bayesnet.conditional(ALARM, k, x)[state]
            x[k] = state
        assert within_error(count, p * quiet.sum(), np.sqrt(p * quiet.sum() + 1))


def test_gibbs_leaves_its_start_and_drops_its_burn_in():
    sticky = [[0.999, 0.001], [0.001, 0.999]]
    net, start = BayesNet({"A": node([0.9, 0.1]), "B": node(sticky, "A")}), {"A": 1, "B": 1}
    whole = bayesnet.gibbs(net, {}, 60_000, burn_in=0, start=start, rng=0)
    tail = bayesnet.gibbs(net, {}, 59_000, burn_in=1_000, start=start, rng=0)
    hits = (whole.draws.A == 1).to_numpy()
    assert hits[0] and within_error(hits.mean(), 0.1, diagnostics.mcse(hits))
    assert np.array_equal(whole.codes[:, 1_000:], tail.codes)


def test_a_start_reaches_evidence_too_rare_to_find():
    net = BayesNet({"A": node([1 - 1e-12, 1e-12]), "B": node(np.eye(2), "A")})
    assert set(bayesnet.gibbs(net, {"B": 1}, 30, start={"A": 1}, rng=0).draws.A) == {1}


@pytest.mark.parametrize(
    "start, message",
    [({}, "lacks 'A'"), ({"A": 0}, "impossible"), ({"A": 0, "B": 0}, "contradicts")],
)
def test_bad_starts(start, message):
    with pytest.raises(ValueError, match=message):
        bayesnet.gibbs(COPY, {"B": 1}, 10, start=start)


@every_sampler
def test_seeds_and_limits(sampler):
    first, again, other = (sampler(COPY, {}, 500, rng=seed).draws for seed in [1, 1, 2])
    assert len(first) == 500 and first.equals(again) and not first.equals(other)
    for n in [0, 2.5, 10**12, 400_000_000]:
        with pytest.raises(ValueError, match="must be|limit"):
            sampler(ALARM, {}, n)


@every_sampler
def test_everything_observed(sampler):
    found = sampler(COPY, {"A": 1, "B": 1}, 100, rng=0).posterior("A")
    assert found.to_dict("list") == {"probability": [0, 1], "std_error": [0, 0]}


@every_sampler
def test_a_result_shows_what_was_run_and_the_posteriors(sampler):
    samples = sampler(ALARM, {"M": "yes"}, 100_000, rng=0)
    assert f"by {samples.method}, given M = yes." in repr(samples)
    assert list(samples.summary().index.unique("node")) == ["B", "E", "A", "J"]
    assert samples.summary().probability["E", "yes"] == samples.posterior("E").probability["yes"]


def test_the_summary_of_a_large_network_says_what_it_leaves_out():
    samples = bayesnet.rejection(random_network(12, seed=0), {}, 100, rng=0)
    assert len(samples.summary().index.unique("node")) == 10 and "first 10" in samples.headline()


def test_a_summary_keeps_each_nodes_own_states():
    net = BayesNet({"A": node([0.5, 0.5]), "B": node([0.5, 0.5]) | {"states": [False, True]}})
    states = bayesnet.rejection(net, {}, 100, rng=0).summary().index.get_level_values("state")
    assert list(states) == ["0", "1", "False", "True"]
