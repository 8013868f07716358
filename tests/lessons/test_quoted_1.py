"""The exact numbers that lesson 1's prose quotes."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from course_lib.samplers import dice
from tests.exact import REFERENCE

LESSON = 1
TARGET = dice.joint()


def bias(sweeps):
    return dice.total_variation(dice.law_after(sweeps), TARGET)


def mean_distance(sweeps, n):
    """The expected total variation of n draws, from the binomial law of each cell's count."""
    counts = np.arange(n + 1)[:, None]
    chances = stats.binom.pmf(counts, n, dice.law_after(sweeps).to_numpy().ravel())
    return (chances * abs(counts / n - TARGET.to_numpy().ravel())).sum() / 2


def test_the_direct_sampler(quoted):
    high = TARGET.loc[:, 10:].sum(axis=None)
    quoted(r"7000/36 \approx 194", 7000 * TARGET.loc[1, 2])
    quoted(r"1/6 \approx 0.167", high)
    quoted("standard error is 0.0045", np.sqrt(high * (1 - high) / 7000))
    quoted("31%", REFERENCE["dice"]["kde_mass_outside_convex_hull_scott_n7000"])
    quoted("is 0.028 on average", mean_distance(60, 7000))
    shares = np.random.default_rng(0).multinomial(7000, [1 / 36] * 36, size=20_000) / 7000
    quoted("give or take 0.004", (abs(shares - 1 / 36).sum(axis=1) / 2).std())
    quoted("about 95%", stats.norm.cdf(2) - stats.norm.cdf(-2))


def test_the_far_corner(quoted):
    assert dice.law_after(1).loc[6, 12] == 0
    quoted("1 in 216", 1 / dice.law_after(2).loc[6, 12])


def test_the_simultaneous_update_makes_the_dice_independent(quoted):
    independent = np.outer(TARGET.sum(axis=1), TARGET.sum(axis=0))
    quoted("32% of the pairs", independent[TARGET == 0].sum())


def test_bias_and_noise(quoted):
    quoted("is about 0.09", mean_distance(10, 700))
    quoted("against 0.32", mean_distance(2, 70_000))
    quoted("After ten, it is 0.00126", bias(10))
    quoted("22 times as large", mean_distance(60, 7000) / bias(10))
    quoted("from about 0.12", mean_distance(4, 700))
    quoted("0.08 is the bias", bias(4))
    assert [bias(t) / bias(t - 1) for t in range(3, 11)] == pytest.approx([0.5] * 8, abs=0.005)
    assert bias(21) < 1e-6 < bias(20)
    floors = [mean_distance(60, n) for n in (700, 70_000)]
    few, many = (sum(bias(t) > floor for t in range(1, 13)) for floor in floors)
    assert many - few in (3, 4)


def test_one_long_chain(quoted):
    for x in range(1, 7):
        after = sum(dice.law_after(1, start=(x, x + d)).sum(axis=1) for d in range(1, 7)) / 6
        assert after @ after.index == pytest.approx((x + 3.5) / 2)
    variance = REFERENCE["dice"]["moments"]["var_x"]
    quoted("s = 1.71", np.sqrt(variance))
    quoted("0.011 for the chain", np.sqrt(3 * variance / 70_000))
    quoted("0.020 for the restarts", np.sqrt(variance / 7000))
    quoted("within about 10%", 2 / np.sqrt(2 * 199))  # two standard errors of a spread


def test_collapsing(quoted):
    abc = np.zeros((7, 13, 19))
    for rolls in product(range(1, 7), repeat=3):
        abc[tuple(np.cumsum(rolls))] = 1 / 216
    ac = abc.sum(axis=1)
    plain, collapsed, biases = np.zeros_like(abc), np.zeros_like(ac), []
    plain[1, 2, 3] = collapsed[1, 3] = 1
    for _ in range(20):
        plain, collapsed = dice.exact_sweep(plain, abc), dice.exact_sweep(collapsed, ac)
        biases.append([dice.total_variation(law, ac) for law in (plain.sum(axis=1), collapsed)])
    slow, fast = np.transpose(biases)
    quoted("leaves 3/4 of the bias", 4 * slow[-1] / slow[-2], number="3.000")
    quoted("leaves 1/3", 3 * fast[-1] / fast[-2], number="1.000")
    quoted("needs 17 sweeps", 1 + np.argmax(slow < 0.01))
    quoted("collapsed one needs 5", 1 + np.argmax(fast < 0.01))
    assert ac[1:4, 5] / ac[:, 5].sum() == pytest.approx([1 / 2, 1 / 3, 1 / 6])
