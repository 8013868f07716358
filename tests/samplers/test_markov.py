import io
import math
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.samplers.examples import T1
from course_lib.samplers.markov import MarkovChain, next_state
from tests.exact import REFERENCE, within_error

CHAINS = REFERENCE["markov"]["chains"]
WEATHER = pd.DataFrame([[0.9, 0.1], [0.5, 0.5]], ["dry", "wet"], ["dry", "wet"])
quick = settings(derandomize=True, deadline=None, max_examples=80)


def reference(name):
    return MarkovChain([[Fraction(entry) for entry in row] for row in CHAINS[name]["T"]])


def drifting(n, up):
    """A walk on 0..n-1 that stays put at the walls."""
    T = up * np.eye(n, k=1) + (1 - up) * np.eye(n, k=-1)
    return T + np.diag(1 - T.sum(axis=1)).round(12)


@st.composite
def matrices(draw):
    """So few arrows that many of the chains are reducible or periodic."""
    n = draw(st.integers(1, 7))
    arrows = st.dictionaries(st.integers(0, n - 1), st.integers(1, 9), min_size=1, max_size=2)
    T = np.zeros((n, n))
    for row in T:
        for j, weight in draw(arrows).items():
            row[j] = weight
    return T / T.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("name", CHAINS)
def test_structure_matches_the_exact_values(name):
    chain, exact = reference(name), CHAINS[name]
    assert chain.irreducible == exact["irreducible"]
    assert list(chain.recurrent) == exact["recurrent"]
    assert list(chain.periods) == exact["periods"]
    assert chain.second_eigenvalue == pytest.approx(exact["second_eigenvalue_modulus"], abs=1e-11)
    assert chain.converges == (exact["second_eigenvalue_modulus"] < 1)
    assert chain.ergodic == (exact["irreducible"] and set(exact["periods"]) == {1})
    pi = [1 / float(time) for time in exact["mean_return_times"]]
    assert np.allclose(chain.stationary.sum(), pi, rtol=0, atol=1e-11)


@pytest.mark.parametrize("name", [name for name in CHAINS if "reversible" in CHAINS[name]])
def test_distributions_and_flows_match_the_exact_values(name):
    chain, exact = reference(name), CHAINS[name]
    assert np.allclose(chain.stationary, [exact["stationary"]], rtol=0, atol=1e-12)
    assert chain.reversible == exact["reversible"]
    assert chain.flows.loc[0, 1] == pytest.approx(exact["flow_0_to_1"], abs=1e-12)
    assert chain.flows.loc[1, 0] == pytest.approx(exact["flow_1_to_0"], abs=1e-12)
    distance = (chain.evolve(10, start=0) - exact["stationary"]).abs().sum(axis=1) / 2
    assert np.allclose(distance[1:], exact["tv_from_state0_steps_1_to_10"], rtol=0, atol=1e-11)


@quick
@given(matrices())
def test_random_chains_against_the_definitions(T):
    chain, n = MarkovChain(T), len(T)
    walks = [np.linalg.matrix_power(T, t) > 0 for t in range(3 * n + 1)]
    reach = np.any(walks, axis=0)
    classes = sorted({tuple(np.flatnonzero(row)) for row in reach & reach.T})
    assert chain.classes == [list(c) for c in classes]
    assert chain.closed_classes == [list(c) for c in classes if reach[c[0]].sum() == len(c)]
    trips = [[t for t, walk in enumerate(walks) if walk[i, i]] for i in range(n)]
    assert list(chain.periods) == [math.gcd(*lengths) for lengths in trips]
    rows = chain.stationary.to_numpy()
    assert np.allclose(rows @ T, rows, rtol=0, atol=1e-12)
    assert np.allclose(rows.sum(axis=1), 1, rtol=0, atol=1e-12)
    assert [list(np.flatnonzero(pi)) for pi in rows] == chain.closed_classes
    column = chain.summary()["stationary"]
    assert np.allclose(column, rows[0]) if len(rows) == 1 else column.sum() == 0
    flows = rows.sum(axis=0)[:, None] * T
    assert chain.reversible == np.allclose(flows, flows.T, rtol=0, atol=1e-12)
    limit = np.linalg.matrix_power(T, 2**22)
    assert chain.converges == np.allclose(limit, rows[0], rtol=0, atol=1e-6)
    assert np.allclose(chain.lazy().stationary, rows, rtol=0, atol=1e-12)
    assert set(chain.lazy().periods) == {1}
    path = chain.simulate(200, start=n - 1, rng=0).to_numpy()
    assert path[0] == n - 1 and (T[path[:-1], path[1:]] > 0).all()


def test_two_closed_classes_give_two_distributions():
    chain = MarkovChain([[1, 0, 0], [0.5, 0, 0.5], [0, 0, 1]], ["ruin", "play", "win"])
    assert chain.closed_classes == [["ruin"], ["win"]]
    assert chain.stationary.to_dict("list") == {"ruin": [1, 0], "play": [0, 0], "win": [0, 1]}
    assert chain.periods.to_dict() == {"ruin": 1, "play": 0, "win": 1}
    summary = chain.summary()
    assert np.array_equal(summary["stationary"], [np.nan, 0, np.nan], equal_nan=True)
    assert list(summary["note"]) == ["Depends on the start.", "", "Depends on the start."]
    with pytest.raises(ValueError, match="2 closed classes"):
        _ = chain.flows


def test_a_cycle_has_a_uniform_distribution_and_claims_no_convergence():
    cycle = MarkovChain(np.roll(np.eye(3), 1, axis=1))
    assert np.allclose(cycle.stationary, 1 / 3) and list(cycle.periods) == [3, 3, 3]
    assert not cycle.converges and not cycle.ergodic and cycle.lazy().ergodic
    assert cycle.lazy(0.25).matrix.loc[0].tolist() == [0.25, 0.75, 0]


def test_tiny_probabilities_keep_their_digits():
    chain = MarkovChain([[1 - 1e-17, 1e-17], [2e-17, 1 - 2e-17]])
    assert np.allclose(chain.stationary, [[2 / 3, 1 / 3]], rtol=1e-12, atol=0)
    assert not MarkovChain(np.eye(3) + 1e-17 * np.roll(np.eye(3), 1, axis=1)).reversible


@pytest.mark.parametrize("order", [np.arange(1000), np.r_[0, 999, 1:999]], ids=["sorted", "mixed"])
def test_a_thousand_states_whose_probabilities_span_more_than_a_float(order):
    chain = MarkovChain(drifting(1000, up=0.9)[np.ix_(order, order)], order)
    top = chain.stationary.loc[0, range(999, 799, -1)]
    assert np.allclose(top, 8 / 9 * 9.0 ** -np.arange(200), rtol=1e-9, atol=0)
    assert chain.reversible
    assert chain.second_eigenvalue == pytest.approx(0.6 * np.cos(np.pi / 1000), abs=1e-9)


def test_a_thousand_dense_states():
    T = np.random.default_rng(0).dirichlet(np.ones(1000), size=1000)
    chain = MarkovChain(T)
    pi = chain.stationary.to_numpy()
    assert np.allclose(pi @ T, pi, rtol=1e-11, atol=0) and chain.ergodic
    assert len(repr(chain)) < 10_000 and len(chain._repr_html_()) < 20_000


@pytest.mark.parametrize(
    "start", [(0.5, 0.2, 0.3), {"c": 0.3, "a": 0.5, "b": 0.2}, pd.Series([0.3, 0.2, 0.5], [*"cba"])]
)
def test_a_starting_distribution_is_given_in_order_or_by_name(start):
    assert np.allclose(MarkovChain(T1, "abc").evolve(1, start=start).loc[1], [0.51, 0.22, 0.27])


def test_simulated_steps_follow_the_rows_and_not_the_columns():
    fitted = MarkovChain.fit(MarkovChain(T1, "abc").simulate(200_000, rng=1))
    assert fitted.states == ["a", "b", "c"]
    assert within_error(fitted.matrix, T1, fitted.std_error)
    assert not within_error(fitted.matrix, T1.T / T1.sum(axis=0)[:, None], fitted.std_error)


@quick
@given(matrices(), st.integers(0, 1000))
def test_the_displayed_step_makes_the_simulated_path(T, seed):
    path = [0]
    for u in np.random.default_rng(seed).random(50):
        path.append(next_state(T.cumsum(axis=1), path[-1], u))
    assert list(MarkovChain(T).simulate(51, rng=seed)) == path


def test_a_step_of_probability_zero_is_never_taken():
    cdf = np.cumsum([[0, 0.5, 0, 0.5]], axis=1)
    assert [next_state(cdf, 0, u) for u in (0.0, 0.49, 0.5, 0.99)] == [1, 1, 3, 3]


@pytest.mark.parametrize("states", [2, 30, 600])
def test_a_long_path_is_that_of_a_plain_search(states):
    T = np.random.default_rng(2).dirichlet(np.full(states, 0.05), size=states)
    n = 2**20 + 1000
    path = MarkovChain(T).simulate(n, rng=3).to_numpy()
    u, cdf = np.random.default_rng(3).random(n - 1), T.cumsum(axis=1)
    i, j = path[:-1], path[1:]
    assert np.all((cdf[i, j] - T[i, j] <= u) & (u < cdf[i, j]))


@pytest.mark.parametrize(
    "states", [["wet", "dry"], [6, 1], [0.5, -1.5], [True, False], [(0, 1), (1, 0)], ["<5", 7]]
)
def test_states_keep_their_names(states):
    chain = MarkovChain([[0, 1], [1, 0]], states)
    assert chain.classes == [states] and list(chain.stationary) == states
    assert list(chain.periods.index) == list(chain.summary().index) == states
    assert list(chain.simulate(3, start=states[1])) == [states[1], states[0], states[1]]
    assert chain.evolve(1, start=states[1]).loc[1].tolist() == [1, 0]
    assert set(MarkovChain.fit(states * 3).states) == set(states)


@pytest.mark.parametrize(
    "table",
    [
        WEATHER,
        WEATHER[["wet", "dry"]],
        WEATHER.reset_index(drop=True),
        WEATHER.set_axis([0, 1], axis=1),
        pd.read_csv(io.StringIO(WEATHER[["wet", "dry"]].to_csv())),
    ],
)
def test_a_table_is_read_by_its_names(table):
    chain = MarkovChain(table)
    assert chain.states == ["dry", "wet"] and np.array_equal(chain.matrix, WEATHER)


def test_numbered_states_survive_a_csv_file():
    chain = MarkovChain(pd.read_csv(io.StringIO("from,2,1\n1,0.1,0.9\n2,0.5,0.5")))
    assert chain.states == [1, 2] and np.array_equal(chain.matrix, WEATHER)


def test_rows_that_miss_one_by_rounding_are_accepted():
    chain = MarkovChain([[0.3333333] * 3] * 3)
    assert np.allclose(chain.evolve(1000, start=0).sum(axis=1), 1, rtol=0, atol=1e-12)


def test_a_chain_is_safe_from_later_edits():
    T = T1.copy()
    chain = MarkovChain(T)
    matrix, periods = chain.matrix, chain.periods
    T[0], matrix.iloc[0], periods.iloc[0] = 0, 0, 9
    assert np.allclose(chain.matrix, T1) and list(chain.periods) == [1, 1, 1]


def test_a_chain_shows_its_matrix():
    chain = MarkovChain(WEATHER)
    assert re.search(r"dry +0.9 +0.1\nwet +0.5 +0.5", repr(chain))
    assert re.findall("<td>(.*)</td>", chain._repr_html_()) == ["0.9", "0.1", "0.5", "0.5"]


def test_names_are_shown_as_text():
    page = MarkovChain([[1]], ["<script>"])._repr_html_()
    assert "&lt;script&gt;" in page and "<script>" not in page


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
@pytest.mark.parametrize("form", [list, iter, pd.Series, pd.Categorical])
def test_no_step_is_counted_across_a_gap(gap, form):
    chain = MarkovChain.fit(form(["b", "a", "a", gap, "b", "b", "a", "b", gap]))
    assert chain.states == ["a", "b"]
    assert chain.counts.to_numpy().tolist() == [[1, 1], [2, 1]]
    assert np.allclose(chain.matrix, [[1 / 2, 1 / 2], [2 / 3, 1 / 3]])


def test_a_state_seen_only_last_is_not_made_a_trap():
    with pytest.raises(ValueError, match=r"Nothing ever follows the states \['c'\].*pseudocount"):
        MarkovChain.fit([*"ababc"])
    chain = MarkovChain.fit([*"ababc"], pseudocount=1)
    assert np.allclose(chain.matrix, [[0.2, 0.6, 0.2], [0.4, 0.2, 0.4], [1 / 3] * 3])


def test_sequences_that_always_end_can_be_made_absorbing():
    visits = ["home", "cart", "buy", None, "home", "leave", None, "home", "cart", "leave"]
    with pytest.raises(ValueError, match=r"\['buy', 'leave'\].*absorbing="):
        MarkovChain.fit(visits)
    chain = MarkovChain.fit(visits, absorbing=["buy", "leave"])
    assert chain.closed_classes == [["buy"], ["leave"]]
    assert chain.evolve(2, start="home").loc[2, "buy"] == pytest.approx(1 / 3)
    assert not chain.std_error.loc[["buy", "leave"]].to_numpy().any()
    joined = MarkovChain.fit(filter(None, visits), absorbing=["buy", "leave"])
    assert joined.matrix.equals(chain.matrix) and joined.counts.equals(chain.counts)


def test_a_pseudocount_gives_no_way_out_of_an_absorbing_state():
    chain = MarkovChain.fit(["on", "on", "off"], pseudocount=1, absorbing="off")
    assert np.allclose(chain.matrix, [[1, 0], [0.5, 0.5]])


def test_the_standard_error_is_the_formula_for_a_proportion():
    chain = MarkovChain.fit([*"aaab" * 20, "a", "b", "b"] * 10)
    p, n = chain.matrix, chain.counts.sum(axis=1)
    assert np.allclose(chain.std_error, np.sqrt((p * (1 - p)).div(n, axis=0)), rtol=1e-12, atol=0)
    assert "std_error" not in repr(chain)


@pytest.mark.parametrize(
    ("chain", "reason"),
    [
        (MarkovChain.fit([*"ab" * 100]), "fewer than 10 times"),
        (MarkovChain.fit([*"aabb" * 9]), "fewer than 10 times"),
        (MarkovChain.fit([*"aabb" * 100], pseudocount=50), "pseudocount"),
    ],
    ids=["never seen", "rarely seen", "biased"],
)
def test_a_doubtful_standard_error_is_withheld_with_its_reason(chain, reason):
    assert chain.std_error.isna().all(axis=None)
    assert reason in repr(chain) and reason in chain._repr_html_()


@pytest.mark.parametrize(
    ("T", "n", "least_kept"),
    [(T1, 1000, 1), (T1, 100, 0.3), (np.array([[0.99, 0.01], [0.02, 0.98]]), 2000, 0.5)],
    ids=["easy", "short", "rare steps"],
)
def test_the_error_bars_that_are_given_cover_the_truth(T, n, least_kept):
    fits = [MarkovChain.fit(MarkovChain(T).simulate(n, rng=seed)) for seed in range(300)]
    z = np.array([(fit.matrix - T) / fit.std_error for fit in fits])
    given = np.abs(z[~np.isnan(z)])
    assert given.size >= least_kept * z.size
    assert np.mean(given < 2) > 0.93
    assert np.mean(given < 1) < 0.8  # and they are not too wide


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MarkovChain([[0.5, 0.5], [0.6, 0.6]]), r"Row 1 sums to 1.2, not 1. If"),
        (lambda: MarkovChain([[0.9, 0.5], [0.1, 0.5]]), "Row 0 sums to 1.4.*looks transposed"),
        (lambda: MarkovChain(WEATHER * 10), "Row 'dry' sums to 10.*counts"),
        (
            lambda: MarkovChain([[1.5, -0.5], [0, 1]]),
            "Row 0 holds -0.5, which is not a prob",
        ),
        (lambda: MarkovChain([[1, np.nan], [0, 1]]), "holds nan"),
        (lambda: MarkovChain([[1, np.inf], [0, 1]]), "Row 0 sums to inf"),
        (lambda: MarkovChain(WEATHER.assign(fog=0).reset_index(drop=True)), "must be square"),
        (lambda: MarkovChain([[0.5, 0.5]]), "must be square"),
        (lambda: MarkovChain(["wet", "dry"]), "MarkovChain.fit"),
        (lambda: MarkovChain(T1, "ab"), "3 rows, but 2 states"),
        (lambda: MarkovChain(T1, "aba"), "'a' is named twice"),
        (lambda: MarkovChain(T1, {"a", "b", "c"}), "no order"),
        (lambda: MarkovChain(WEATHER.rename(columns={"wet": "Wet"})), r"\['Wet', 'wet'\]"),
        (lambda: MarkovChain(WEATHER, ["wet", "dry"]), "already names"),
        (lambda: MarkovChain(WEATHER).simulate(5, start="fog"), r"'fog'.*\['dry', 'wet'\]"),
        (lambda: MarkovChain(WEATHER).evolve(5, start=0), r"0 is not one of the states"),
        (lambda: MarkovChain(T1).evolve(5, start=[0.5, 0.5]), "3 probabilities"),
        (lambda: MarkovChain(T1).evolve(5, start=[1, 1, 1]), "sum to 1"),
        (lambda: MarkovChain(T1).evolve(4 * 10**8, start=0), "limit is 500,000,000"),
        (lambda: MarkovChain(T1).simulate(0), "at least 1"),
        (lambda: MarkovChain(T1).simulate(10**12), "at most 500,000,000"),
        (lambda: MarkovChain(T1).lazy(1), "below 1"),
        (lambda: MarkovChain.fit(np.arange(10**5) / 7), "100,000 states.*pandas.cut"),
        (lambda: MarkovChain.fit("wet dry wet"), "text.split"),
        (lambda: MarkovChain.fit(WEATHER), "one sequence"),
        (lambda: MarkovChain.fit([["a", "b"], ["b", "a"]]), "one flat sequence"),
        (lambda: MarkovChain.fit([*"abab"], absorbing=["c"]), "'c' is not one of the states"),
        (lambda: MarkovChain.fit([]), "no step"),
        (lambda: MarkovChain.fit(["a", None, "b"]), "no step"),
        (lambda: MarkovChain.fit([*"abab"], pseudocount=-1), "pseudocount must be"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
