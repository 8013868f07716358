"""The network, its checks, and exact inference."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.samplers import bayesnet
from course_lib.samplers.bayesnet import BayesNet
from course_lib.samplers.examples import ALARM
from tests.samplers.networks import (
    ALARM_QUERIES,
    COPY,
    node,
    random_network,
    random_spec,
    tangle,
    witnesses,
)


@pytest.mark.parametrize("query, evidence, reference", ALARM_QUERIES)
def test_exact_matches_the_reference(query, evidence, reference):
    posterior = bayesnet.exact(ALARM, query, evidence)
    assert posterior["yes"] == pytest.approx(reference["posterior"], rel=1e-10)
    p = bayesnet.evidence_probability(ALARM, evidence)
    assert p == pytest.approx(reference["evidence_probability"], rel=1e-10)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 6), st.sampled_from([0, 0.4]))
def test_exact_and_joint_match_enumeration_in_any_node_order(seed, size, zeros):
    rng, spec = np.random.default_rng(seed), random_spec(size, seed, zeros)
    net = BayesNet({str(k): spec[k] for k in rng.permutation(list(spec))})
    query = str(rng.choice(net.nodes))
    evidence = {k: str(rng.choice(spec[k]["states"])) for k in spec if rng.random() < 0.4}
    totals, joint = dict.fromkeys(spec[query]["states"], 0.0), net.joint()
    for states in itertools.product(*(spec[k]["states"] for k in spec)):
        x = dict(zip(spec, states, strict=True))
        code = {k: spec[k]["states"].index(x[k]) for k in spec}
        p = np.prod(
            [e["table"][*(code[j] for j in e["parents"]), code[k]] for k, e in spec.items()]
        )
        assert joint[tuple(x[k] for k in net.nodes)] == pytest.approx(p, abs=1e-12)
        totals[x[query]] += p * (evidence.items() <= x.items())
    if total := sum(totals.values()):
        expected = {state: p / total for state, p in totals.items()}
        assert bayesnet.exact(net, query, evidence).to_dict() == pytest.approx(expected, abs=1e-12)
    else:
        with pytest.raises(ValueError, match="impossible"):
            bayesnet.exact(net, query, evidence)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from([0, 0.4]))
def test_the_full_conditional_needs_only_the_blanket(seed, zeros):
    net = random_network(7, seed, zeros=zeros)
    x = bayesnet.forward(net, 1, rng=seed).iloc[0]
    for k in net.nodes:
        expected = bayesnet.exact(net, k, x.drop(k))
        for assignment in [x, x[net.blanket(k)].to_dict()]:
            assert np.allclose(bayesnet.conditional(net, k, assignment), expected, 0, 1e-12)


def test_blankets_of_the_alarm_network():
    assert [ALARM.blanket(k) for k in "BJA"] == [["E", "A"], ["A"], ["B", "E", "J", "M"]]
    with pytest.raises(ValueError, match=r"depends on \['E'\]"):
        bayesnet.conditional(ALARM, "B", {"A": "yes"})


def test_a_conditional_on_an_impossible_assignment_is_refused():
    net = BayesNet({"A": node([1, 0]), "B": node(np.eye(2), "A")})
    with pytest.raises(ValueError, match="impossible"):
        bayesnet.conditional(net, "A", {"B": 1})


def test_exact_on_a_chain_of_300_nodes():
    step = np.array([[0.999, 0.001], [0.003, 0.997]])
    net = BayesNet({0: node([0.5, 0.5])} | {k: node(step, k - 1) for k in range(1, 300)})
    likelihood = np.linalg.matrix_power(step, 299)[:, 1]
    assert np.allclose(bayesnet.exact(net, 0, {299: 1}), likelihood / likelihood.sum())


def test_exact_when_the_evidence_underflows():
    net, evidence, answer = witnesses()
    assert bayesnet.evidence_probability(net, evidence) == 0
    assert bayesnet.exact(net, "cause", evidence)[1] == pytest.approx(answer)


def test_a_hopeless_elimination_is_refused():
    spec, evidence = tangle()
    net = BayesNet(spec)
    with pytest.raises(ValueError, match="the limit is.*Sample it"):
        bayesnet.exact(net, "coin 0", evidence)
    with pytest.raises(ValueError, match="the limit is.*one node"):
        net.joint()


def test_impossible_evidence_is_named():
    for query in "AB":
        with pytest.raises(ValueError, match="impossible"):
            bayesnet.exact(COPY, query, {"A": 0, "B": 1})


@pytest.mark.parametrize("states", [[1, 2, 3, 4, 5, 6], ["<5", "12+"], [True, False]])
def test_states_are_matched_by_name(states):
    net = BayesNet({"die": {"states": states, "table": np.full(len(states), 1 / len(states))}})
    assert bayesnet.exact(net, "die", {"die": states[-1]}).idxmax() == states[-1]
    assert set(bayesnet.forward(net, 200, rng=0)["die"]) == set(states)


@pytest.mark.parametrize(
    "evidence, message",
    [
        ({"die": 0}, "no state 0. Its states are 1, 2, 3, 4, 5, 6"),
        ({"die": "6"}, "no state '6'"),
        ({"die": [5, 6]}, "no state"),
        ({"dice": 6}, "no node 'dice'. The nodes are 'die'"),
        (["die"], "as a dict"),
    ],
)
def test_bad_evidence(evidence, message):
    net = BayesNet({"die": {"states": range(1, 7), "table": [1 / 6] * 6}})
    with pytest.raises(ValueError, match=message):
        bayesnet.exact(net, "die", evidence)


@pytest.mark.parametrize(
    "entry, message",
    [
        (node(np.eye(2), "X"), "cycle: 'X' → 'X'"),
        (node(np.eye(2), "Z"), "'X' has the parent 'Z'"),
        (node([0.5, 0.5], "A"), r"node 'X'.*\(2, 2\).*table\[A\]\[X\]"),
        (node([[0.9, 0.5], [0.1, 0.5]], "A"), "node 'X' given A=0 sums to 1.4"),
        (node([1.5, -0.5]), "node 'X' holds -0.5, which is not a probability"),
        (node([np.nan, 1]), "node 'X' holds nan, which is not a probability"),
        (node([[1], [0.5, 0.5]], "A"), "node 'X'.*ragged"),
        (node([0.5, 0.5]) | {"parent": ["A"]}, "Node 'X'.*keys"),
        (node([0.5, 0.5]) | {"states": {"a", "b"}}, "states of node 'X'"),
        (node([0.5, 0.5]) | {"states": ["a", "a"]}, "states of node 'X'"),
        (node([0.5, 0.5]) | {"states": ["a", None]}, "states of node 'X'"),
        (node(pd.Series([0.2, 0.8])) | {"states": [True, False]}, "do not match.*False, True"),
        (node(np.eye(2)) | {"parents": "A"}, "parents of node 'X'"),
    ],
)
def test_a_bad_node_is_named(entry, message):
    with pytest.raises(ValueError, match=message):
        BayesNet({"A": node([0.5, 0.5]), "X": entry})


def test_rows_that_nearly_sum_to_one_are_accepted():
    assert BayesNet({"A": node([0.3, 0.7 - 1e-7])}).tables["A"].sum() == pytest.approx(1, abs=1e-15)


def test_tables_are_labelled():
    assert ALARM.table("A").loc[("no", "yes"), "yes"] == pytest.approx(0.29)
    assert ALARM.table("B")["yes"].item() == pytest.approx(0.001)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 10**6))
def test_a_networks_own_tables_are_accepted_in_any_order(seed):
    rng, spec = np.random.default_rng(seed), random_spec(5, seed)
    net = BayesNet(spec)

    def shuffled(k):
        table = net.table(k).sample(frac=1, random_state=rng)
        table = table.sample(frac=1, axis=1, random_state=rng)
        return table.reorder_levels(net.parents[k][::-1]) if net.parents[k] else table

    for table in [net.table, shuffled, lambda k: net.table(k).rename_axis(columns=None)]:
        again = BayesNet({k: spec[k] | {"table": table(k)} for k in spec})
        assert all(np.allclose(again.tables[k], net.tables[k], 0, 1e-15) for k in spec)


def wet_grass(table):
    states = {"states": ["yes", "no"]}
    wet = states | {"parents": ["Rain"], "table": table}
    return BayesNet({"Rain": states | {"table": [0.2, 0.8]}, "Wet": wet})


DAYS = pd.DataFrame(
    {"Rain": ["yes"] * 4 + ["no"] * 4, "Wet": ["yes"] * 3 + ["no", "yes"] * 2 + ["no"]}
)


@pytest.mark.parametrize(
    "table",
    [
        pd.crosstab(DAYS.Rain, DAYS.Wet, normalize="index"),
        DAYS.groupby("Rain").Wet.value_counts(normalize=True),
        pd.DataFrame({"no": [0.25, 0.5], "yes": [0.75, 0.5]}),
        [pd.Series({"no": 0.25, "yes": 0.75}), [0.5, 0.5]],
    ],
)
def test_labels_are_matched_wherever_they_stand(table):
    assert wet_grass(table).tables["Wet"].tolist() == [[0.75, 0.25], [0.5, 0.5]]


@pytest.mark.parametrize(
    "table, message",
    [
        (pd.DataFrame(np.eye(2), ["no", "yes"], ["No", "Yes"]), "do not match.*'No'"),
        (pd.DataFrame(np.eye(2), ["No", "Yes"], ["no", "yes"]), "do not match.*'No'"),
        (pd.DataFrame(np.eye(2), ["no", "no"], ["no", "yes"]), "do not match.*'yes'"),
        (pd.crosstab(DAYS.Wet, DAYS.Rain, normalize="index"), "parents in the rows"),
    ],
)
def test_labels_that_do_not_fit_are_refused(table, message):
    with pytest.raises(ValueError, match=f"node 'Wet'.*{message}"):
        wet_grass(table)


def test_names_stay_text():
    net = BayesNet({"<script>": {"states": ["<b>", "$x$"], "table": [0.5, 0.5]}})
    for shown in [net, bayesnet.rejection(net, {"<script>": "<b>"}, 10, rng=0)]:
        assert "&lt;script&gt;" in shown._repr_html_() and "<b>" not in shown._repr_html_()
