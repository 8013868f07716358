"""The exact numbers that lesson 3's prose quotes."""

from itertools import groupby, product

import numpy as np
import pytest

from course_lib import data
from course_lib.exercises.markov import vowel_chances
from course_lib.samplers import bayesnet, dice
from course_lib.samplers.examples import ALARM, T1, T2
from course_lib.samplers.markov import MarkovChain

LESSON = 3
BIKES = MarkovChain(T1, "ABC")


def test_the_bicycles(quoted):
    for value, number in zip(np.array([0.5, 0.2, 0.3]) @ T1, ["0.51", "0.22", "0.27"], strict=True):
        quoted("p_1 = (0.51, 0.22, 0.27)", value, number)
    for value, number in zip(BIKES.stationary.iloc[0], ["32.000", "14.000", "17.000"], strict=True):
        quoted("(32, 14, 17)/63", 63 * value, number)
    quoted("every 4.5 days", 1 / BIKES.stationary.loc[0, "B"])
    quoted(r"|\lambda_2| = 0.3$", BIKES.second_eigenvalue)
    quoted("need 2,300 steps", np.log(0.1) / np.log(0.999), rel=0.01)


def test_the_surplus_of_bicycles(quoted):
    v = np.array([1, 0, -1])
    assert list(v @ T1) == pytest.approx(0.3 * v)
    quoted("only 30% of the surplus", (v @ T1)[0])
    quoted("day after only 9%", (v @ T1 @ T1)[0])


def test_the_gambler_returns(quoted):
    T = np.array([[1, 0, 0, 0], [0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [0, 0, 0, 1]])
    visits = np.linalg.inv(np.eye(2) - T[1:3, 1:3])[0, 0]  # 1 / (1 - the chance of a return)
    quoted("with probability 1/4", 4 * (1 - 1 / visits), number="1.000")


def test_half_is_the_best_laziness_for_the_cycle(quoted):
    cycle, stays = MarkovChain(np.roll(np.eye(3), 1, axis=1)), np.linspace(0, 0.95, 20)
    best = min(stays, key=lambda stay: cycle.lazy(stay).second_eigenvalue)
    quoted("helps up to $s = 1/2$", 2 * best, number="1.000")


def test_the_dice(quoted):
    joint = dice.joint()
    die = MarkovChain(joint.div(joint.sum(axis=1), axis=0) @ (joint / joint.sum()).T)
    quoted("exactly 1/2", 2 * die.second_eigenvalue, number="1.000000000000")
    tilt = np.arange(1, 7) - 3.5
    assert list(tilt @ die.matrix) == pytest.approx(tilt / 2)


def test_seattle(quoted):
    days = data.load("seattle_weather")["state"]
    weather = MarkovChain.fit(days)
    quoted("67% of wet days", weather.matrix.loc["wet", "wet"])
    quoted("24% of dry ones", weather.matrix.loc["dry", "wet"])
    week = np.linalg.matrix_power(weather.matrix, 7)
    quoted("The gap, 0.43", weather.matrix["wet"].diff()["wet"])
    quoted("The gap, 0.43", weather.second_eigenvalue)
    quoted(r"0.43^7 \approx 0.003", week[1, 1] - week[0, 1])
    quoted("43% of days wet", weather.stationary.loc[0, "wet"])
    quoted("43% of days wet", (days == "wet").mean())
    longest = max(len(list(spell)) for state, spell in groupby(days) if state == "dry")
    quoted("lasted 48 days", longest)
    quoted("2 in a million", 1e6 * weather.matrix.loc["dry", "dry"] ** (longest - 1))


def test_long_dry_spells_begin_between_may_and_october():
    days = data.load("seattle_weather").astype({"date": "datetime64[s]"})
    spells = [list(run) for state, run in groupby(days.itertuples(), lambda day: day.state)]
    months = {run[0].date.month for run in spells if run[0].state == "dry" and len(run) >= 14}
    assert (min(months), max(months)) == (5, 10)


def test_the_exercise_on_onegin_uses_the_bundled_counts():
    counts = data.load("onegin_counts").set_index("from")
    chain = MarkovChain(counts.div(counts.sum(axis=1), axis=0))
    assert list(chain.evolve(2, start="vowel")["vowel"][1:]) == pytest.approx(vowel_chances())
    assert vowel_chances() == pytest.approx((0.128, 0.595), abs=5e-4)
    assert chain.second_eigenvalue == pytest.approx(0.535, abs=5e-4)


def test_the_flows(quoted):
    current = (BIKES.flows - BIKES.flows.T).stack()
    for road in [("A", "B"), ("B", "C"), ("C", "A")]:
        quoted("a gap of 0.057", current[road])
    calm = MarkovChain(T2)
    assert list(calm.stationary.iloc[0]) == pytest.approx([0.2, 0.4, 0.4])
    quoted("both flows are 0.1", calm.flows.loc[0, 1])
    quoted("both flows are 0.1", calm.flows.loc[1, 0])


def test_the_chain_on_the_alarm(quoted):
    weight = ALARM.joint().xs(("yes", "yes"), level=["J", "M"]).to_numpy()
    T = np.zeros((8, 8))
    for i, flip in product(range(8), [1, 2, 4]):
        T[i, [i, i ^ flip]] += weight[[i, i ^ flip]] / (weight[i] + weight[i ^ flip]) / 3
    pi, burglary = weight / weight.sum(), np.arange(8) >= 4
    assert weight.argmin() == 0b110
    quoted("tops the list, at 0.30", pi[0b001])
    assert pi.argmax() == 0b001

    f = burglary - pi @ burglary
    quoted("within 0.002", abs(np.linalg.matrix_power(T, 30) @ f).max())
    variance = pi @ f**2
    tau = 2 * (pi * f) @ np.linalg.solve(np.eye(8) - T + pi, f) / variance - 1
    quoted(r"\tau \approx 9", tau)
    quoted("about 11,000 independent", 1e5 / tau, rel=0.02)
    quoted("standard error of 0.0043", np.sqrt(variance * tau / 1e5))


def test_the_alarm(quoted):
    quoted("M) = 0.284", bayesnet.exact(ALARM, "B", {"J": "yes", "M": "yes"})["yes"])
    quoted("kept about 208", 1e5 * bayesnet.evidence_probability(ALARM, {"J": "yes", "M": "yes"}))
