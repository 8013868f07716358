"""The exact numbers that lesson 5's prose quotes, and its claims about sampled ones."""

import numpy as np
import pytest
from scipy import stats

from course_lib import data
from course_lib.exercises import of_lesson
from course_lib.samplers import bayesnet, gmm
from course_lib.samplers.examples import ALARM
from tests.exact import REFERENCE

LESSON = 5
PENGUINS = data.load("penguins")
BIRDS = PENGUINS[["bill_length_mm", "flipper_length_mm"]]


def test_the_two_coins(quoted):
    p = np.array([[0.4, 0.1], [0.2, 0.3]])
    first, second = p / p.sum(axis=0), p / p.sum(axis=1, keepdims=True)
    quoted("probabilities 2/3 and 1/3", first[1, 0], number="0.3333")
    quoted(r"\frac35 = 0.08", p[0, 0] * first[1, 0] * second[1, 1])
    quoted(r"\frac45 = 0.06", p[1, 1] * first[0, 1] * second[0, 0])


def test_the_staircase(quoted):
    quoted("within about 0.14", np.sqrt(1 - 0.99**2))
    tau = 1 + 2 * np.sum(0.99 ** (2 * np.arange(1, 5000)))
    assert of_lesson("5")["5.1"].solution() == pytest.approx(tau)


def test_the_alarm_network(quoted):
    quoted("exact value is 0.3736", bayesnet.exact(ALARM, "B", {"A": "yes", "M": "yes"})["yes"])
    quoted("which is 0.2842", bayesnet.exact(ALARM, "B", {"J": "yes", "M": "yes"})["yes"])
    variance = REFERENCE["alarm"]["queries"]["P(B|J,M)"]["n_times_variance"]
    quoted("164 times smaller", variance["likelihood_weighting"] / variance["gibbs"])
    quoted("13 times shorter", np.sqrt(variance["likelihood_weighting"] / variance["gibbs"]))
    quoted("0.94 with a burglary", ALARM.tables["A"][1, 0, 1])
    quoted("0.001 without", ALARM.tables["A"][0, 0, 1])
    by_hand = of_lesson("5")["5.2"].solution()
    assert bayesnet.conditional(ALARM, "B", {"A": "yes", "E": "no"})["yes"] == pytest.approx(
        by_hand
    )
    assert (set(ALARM.blanket("B")), ALARM.blanket("J")) == ({"A", "E"}, ["A"])


def test_the_mixture(quoted):
    joint = [0.8, 0.2] * stats.norm.pdf(2, [0, 3])
    quoted("almost level", joint[0] / joint.sum(), number="0.5")
    seven = np.ravel(REFERENCE["gmm"]["nig_1d"]["data"])
    exact = gmm.exact(seven, 3, gmm.Prior(0.7, 0.5, 0.2, 5, 3))
    quoted("$3^7 = 2187$", len(exact.assignments))
    quoted("together with probability 0.86", exact.coassignment().loc[5, 6])
    quoted("ends with probability 0.09", exact.coassignment().loc[0, 6])
    assert np.allclose(exact.probabilities @ (exact.assignments == 0), 1 / 3)


def test_draws_lie_below_the_peak_by_half_the_number_of_parameters(quoted):
    quoted("17 free parameters", 2 + 3 * 2 + 3 * 3)
    x = np.random.default_rng(0).normal(np.repeat([(-5, 0), (2, 2), (3, -2)], 500, axis=0))
    gap = gmm.em(x, 3, rng=0).log_likelihood - gmm.gibbs(x, 3, 1000, rng=0).log_likelihood.mean()
    quoted("a gap near 8.5", gap, rel=0.06)


@pytest.mark.parametrize("seed", [2, 3])
def test_the_penguins(quoted, seed):
    quoted("342 penguins", len(BIRDS.dropna()))
    quoted("344 rows", len(BIRDS))
    three, six = (gmm.gibbs(BIRDS, k, 1000, rng=seed) for k in (3, 6))
    sure = three.responsibilities.max(axis=1)
    named = PENGUINS["species"].groupby(three.labels).transform(lambda group: group.mode()[0])
    right = named == PENGUINS["species"]
    assert right[sure > 0.99].mean() > 0.98 and right[sure < 0.8].mean() < 0.85

    lone = (BIRDS["bill_length_mm"] - BIRDS["flipper_length_mm"]).idxmax()
    assert (six.labels == six.labels[lone]).sum() <= 2
    assert (six.responsibilities.max(axis=1) < 0.8).sum() > 2 * (sure < 0.8).sum()
