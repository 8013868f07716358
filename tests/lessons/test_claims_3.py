"""What lesson 3 claims: its exact numbers, and the conclusions that it draws from experiments."""

from itertools import pairwise

import numpy as np
import pytest

from course_lib import data
from course_lib.exercises.markov import vowel_chances
from course_lib.samplers import examples
from course_lib.samplers.markov import MarkovChain

LESSON = 3
CHAINS = ("bikes =", "slow =")
WEATHER = ("days =", "project =", "T_weather =")
ten_seeds = pytest.mark.parametrize("seed", range(10))


def test_the_bicycles(quoted, rerun):
    made = rerun("bikes =", "solution =", "powers =")
    bikes, pi = made["bikes"], made["bikes"].stationary.loc[0].to_numpy()
    assert np.array_equal(made["T1"], examples.T1)
    p_1 = bikes.evolve(1, start=[0.5, 0.2, 0.3]).loc[1]
    for value, number in zip(p_1, ["0.51", "0.22", "0.27"], strict=True):
        quoted("p_1 = (0.51, 0.22, 0.27)", value, number)
    assert made["solution"] == pytest.approx(pi)
    quoted("every 4.5 days", 1 / pi[1])
    quoted("They average about 3.3", 1 / made["T1"][1, 1])
    quoted("being at A is 0.40", made["powers"]["t = 2"].loc["B", "A"])
    assert (made["powers"]["t = 10"].round(4) == pi.round(4)).all(axis=None)
    quoted("multiplies this error by 0.3", bikes.second_eigenvalue)
    assert np.array([1, 0, -1]) @ made["T1"] == pytest.approx([0.3, 0, -0.3])


def test_the_path_by_hand(lesson):
    (table,) = (cell.source for cell in lesson.cells if "| Current state |" in cell.source)
    rows = [line.split("|")[1:-1] for line in table.splitlines() if line.startswith("| ")][1:]
    assert len(rows) == 3
    for state, u, _, following in rows:
        totals = examples.T1["ABC".index(state.strip())].cumsum()
        assert "ABC"[totals.searchsorted(float(u))] == following.strip()


def test_the_drawn_chains_are_what_their_titles_say(quoted, rerun):
    made = rerun(*CHAINS, "one_way =", "stops =", "no_loop =")
    assert made["one_way"].classes == [["A"], ["B", "C"]]
    assert all(made[name].ergodic for name in ["bikes", "slow", "joined", "loop", "no_loop"])
    assert made["stops"].recurrent.tolist() == [True, False, False, True]
    assert made["continues"].recurrent.all()
    assert made["cycle"].irreducible and set(made["cycle"].periods) == {3}
    assert made["traps"].closed_classes == [["A"], ["C"]]
    playing = made["stops"].matrix.to_numpy()[1:3, 1:3]
    visits = np.linalg.inv(np.eye(2) - playing)[0, 0]  # 1 / (1 - the probability of a return)
    quoted("with probability 1/4", 1 / (1 - 1 / visits))


def test_a_chain_forgets_its_start_if_it_has_one_closed_class_with_period_1(rerun):
    made = rerun(*CHAINS, "one_way =", "stops =", "no_loop =")
    forgetting = ["bikes", "no_loop", "one_way"]
    for name in [*forgetting, "traps", "stops", "cycle", "continues"]:
        chain = made[name]
        late = np.linalg.matrix_power(chain.matrix.to_numpy(), 1000)
        one_class = len(chain.closed_classes) == 1
        condition = one_class and set(chain.periods[chain.recurrent]) == {1}
        assert np.allclose(late, late[0]) == condition == (name in forgetting)


def test_a_lazy_cycle_converges_but_slowly_near_either_end(rerun):
    cycle = rerun(*CHAINS)["cycle"]
    rate = {stay: cycle.lazy(stay).second_eigenvalue for stay in [0, 0.02, 0.5, 0.95]}
    assert rate[0.5] < 0.6 < 0.9 < rate[0.95] < rate[0.02] < rate[0] == 1


@ten_seeds
def test_averages_and_return_times_approach_the_exact_values(rerun, seed):
    made = rerun("bikes =", "averages =", "return_times =", seed=seed)
    assert np.allclose(made["averages"].iloc[-1], made["pi"] @ made["fee"], atol=0.1)
    assert np.allclose(1 / made["return_times"], made["pi"], atol=0.01)


def test_the_flows(quoted, rerun):
    made = rerun("bikes =", "second_town =")
    first, second = made["bikes"].flows, made["second_town"].flows
    assert np.array_equal(made["T2"], examples.T2)
    assert all(first.loc[i, j] > first.loc[j, i] for i, j in pairwise("ABCA"))
    assert made["second_town"].reversible
    quoted("both flows are 0.1", second.loc["A", "B"])
    quoted(r"\pi = (0.2, 0.4, 0.4)", made["second_town"].stationary.loc[0, "C"])


@ten_seeds
def test_the_chain_on_the_alarm(quoted, rerun, seed):
    made = rerun("T_alarm =", "alarm_chain =", "burglary =", "estimates =", seed=seed)
    chain, p_tilde = made["alarm_chain"], made["p_tilde"]
    assert chain.ergodic and chain.reversible
    assert np.allclose(chain.stationary.loc[0], p_tilde / p_tilde.sum(), atol=0)
    late = [chain.evolve(30, start=z).loc[30, made["burglary"]].sum() for z in chain.states]
    error = np.abs(np.array(late) - made["posterior"]).max()
    quoted("within 0.002", error)
    assert error < 0.002
    assert abs(np.mean(made["estimates"]) - made["posterior"]) < 4 * made["std_error"] < 0.02


@ten_seeds
def test_the_weather_chain_fails_at_both_ends(quoted, rerun, seed):
    made = rerun(*WEATHER, "records =", "real_spells =", seed=seed)
    T, real, simulated = made["T_weather"], made["real_counts"], made["simulated_counts"]
    quoted("follows 67%", T[1, 1])
    quoted("only 24%", T[0, 1])
    assert np.mean(made["records"]) == pytest.approx(made["wet"].mean(), abs=0.01)

    quoted("Seattle had 86", real["1"])
    quoted("expects about 50", simulated["1"].mean(), rel=0.06)
    quoted("a spell of 48", max(made["real_spells"]))
    assert sum(max(spells) >= 48 for spells in made["simulated_spells"]) <= 1
    assert (real > simulated.quantile(0.95))[["1", "15+"]].all()
    assert real["4-7"] < simulated["4-7"].quantile(0.05)

    # A record that really is a Markov chain does not fail so badly.
    others = simulated["1"] - simulated["1"].mean()
    assert others.max() < real["1"] - simulated["1"].mean()


def test_the_seasons_explain_a_part_of_the_failure(rerun):
    made = rerun(*WEATHER, "after_dry =")
    T, pairs = made["T_weather"], made["pairs"]
    rain = made["after_dry"].groupby("month")["tomorrow"].mean()
    assert rain[[6, 7, 8]].max() < T[0, 1] < rain[[12, 1, 2]].min()

    begins = pairs[(pairs["today"] == 1) & (pairs["tomorrow"] == 0)]
    ending = rain[begins["month"]]  # for each spell, if every month had its own matrix
    one_day = sum(made["project"].dry_spells(made["wet"]) == 1)
    assert len(begins) * T[0, 1] < ending.sum() < one_day
    assert np.mean((1 - ending) ** 14) > T[0, 0] ** 14


@ten_seeds
def test_only_the_chain_keeps_to_pairs_of_words_from_the_speech(rerun, seed):
    made = rerun("project =", "speeches =", "T_words =", seed=seed)
    spoken = set(pairwise(made["numbers"]))
    assert set(pairwise(made["generated"])) <= spoken
    assert not set(pairwise(made["text_rng"].choice(made["numbers"], 40))) <= spoken


def test_the_two_bicycles_in_the_picture_meet_after_some_days(rerun):
    have_met = rerun(*CHAINS, "have_met =")["have_met"]
    assert 3 < have_met.argmax() < 20


def test_the_second_eigenvalue_sets_the_speed(quoted, rerun):
    made = rerun(*CHAINS, "face_to_sum =")
    quoted(r"\lambda_2 = 1/2", 1 / made["die"].second_eigenvalue, number="2.0000000000")
    assert made["cycle"].second_eigenvalue == made["traps"].second_eigenvalue == 1
    for chain in (made["slow"], made["die"], made["bikes"]):
        # A complex λ₂ makes slow waves, so follow the error until it is nearly lost in rounding.
        steps = int(np.log(1e-11) / np.log(chain.second_eigenvalue))
        errors = chain.evolve(steps, start=chain.states[0]) - chain.stationary.loc[0]
        largest = errors.abs().max(axis=1)
        slope, _ = np.polyfit(largest.index[3:], np.log(largest[3:]), 1)
        assert np.exp(slope) == pytest.approx(chain.second_eigenvalue, rel=0.01)


def test_the_exercise_on_onegin_uses_the_bundled_counts(quoted):
    counts = data.load("onegin_counts").set_index("from")
    for first, row in counts.iterrows():
        quoted(f"| {first} | {row['vowel']:,} | {row['consonant']:,}", row["consonant"])
    chain = MarkovChain(counts.div(counts.sum(axis=1), axis=0))
    assert list(chain.evolve(2, start="vowel")["vowel"][1:]) == pytest.approx(vowel_chances())
    assert np.linalg.eigvals(chain.matrix).min() < -0.5


@ten_seeds
def test_alternation_narrows_an_average_and_repetition_widens_it(rerun, seed):
    made = rerun("onegin =", seed=seed)
    alternating, independent = made["vowels"].std()
    repeating = made["onegin"].lazy(0.8).simulate(200_000, rng=seed) == "vowel"
    assert alternating < 0.65 * independent
    assert repeating.to_numpy().reshape(-1, 100).sum(axis=1).std() > 1.5 * independent
