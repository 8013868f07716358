from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib.samplers import diagnostics, dice
from tests.exact import REFERENCE, within_error

EXACT = REFERENCE["dice"]
PAIRS = [(x, x + second) for x, second in product(range(1, 7), repeat=2)]
quick = settings(derandomize=True, deadline=None, max_examples=30)


def follows(draws, p, tau=1):
    """Every cell is within its binomial error, so a cell of probability 0 must be empty."""
    return within_error(dice.frequencies(draws), p, np.sqrt(tau * p * (1 - p) / len(draws)))


def sweep_matrix():
    rows = [dice.law_after(1, start=pair).stack()[PAIRS] for pair in PAIRS]
    return pd.DataFrame(rows, pd.MultiIndex.from_tuples(PAIRS))


def test_the_joint_is_uniform_on_the_36_pairs():
    joint = dice.joint().stack()
    assert list(joint[joint > 0].index) == PAIRS
    assert np.allclose(joint[PAIRS], 1 / 36, rtol=0, atol=1e-15)


@pytest.mark.parametrize("after", EXACT["after_sweeps"], ids=lambda after: after["sweeps"])
def test_the_exact_distribution_after_each_sweep(after):
    p = dice.law_after(after["sweeps"])
    assert np.allclose(p.sum(axis=1), after["p_x"], rtol=0, atol=1e-12)
    assert dice.total_variation(p, dice.joint()) == pytest.approx(after["tv"], abs=1e-12)


def test_a_sweep_keeps_the_target_but_is_not_reversible():
    T = sweep_matrix()
    assert np.allclose(T.sum(axis=0), 1, rtol=0, atol=1e-12)
    assert T.loc[(1, 7), (6, 12)] == pytest.approx(1 / 36)
    assert T.loc[(6, 12), (1, 7)] == 0
    values = np.sort(np.abs(np.linalg.eigvals(T)))[::-1]
    assert np.allclose(values[:6], EXACT["x_chain_eigenvalues"], rtol=0, atol=1e-12)


def test_an_exact_sweep_cannot_cross_between_islands():
    start = np.array([[1.0, 0], [0, 0]])
    assert np.array_equal(dice.exact_sweep(start, np.eye(2) / 2), start)


@quick
@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.integers(0, 1000))
def test_an_exact_sweep_keeps_any_target_and_never_moves_away_from_it(shape, seed):
    rng = np.random.default_rng(seed)
    target, p = rng.dirichlet(np.ones(np.prod(shape)), size=2).reshape(2, *shape)
    assert np.allclose(dice.exact_sweep(target, target), target, rtol=0, atol=1e-12)
    after = dice.total_variation(dice.exact_sweep(p, target), target)
    assert after <= dice.total_variation(p, target) + 1e-12


def test_direct_draws_follow_the_joint():
    assert follows(dice.direct(100_000, rng=0), dice.joint())


@pytest.mark.parametrize("start", PAIRS)
def test_one_real_sweep_follows_the_exact_kernel(start):
    assert follows(dice.gibbs(20_000, 1, start=start, rng=1), dice.law_after(1, start=start))


@pytest.mark.parametrize("sweeps", [0, 2, 3, 4, 10])
def test_restarts_follow_the_distribution_of_their_own_number_of_sweeps(sweeps):
    draws = dice.gibbs(200_000, sweeps, rng=2)
    assert follows(draws, dice.law_after(sweeps))
    assert follows(draws, dice.joint()) == (sweeps == 10)


def test_updating_both_dice_from_the_old_state_fails_that_test():
    rng = np.random.default_rng(3)
    x, y = dice.direct(3000, rng=rng).to_numpy().T
    for _ in range(2):
        x, y = [dice.x_given_y(old, rng) for old in y], [dice.y_given_x(old, rng) for old in x]
    draws = pd.DataFrame({"X": x, "Y": y})
    assert not follows(draws, dice.joint())
    assert within_error(draws.mean(), [3.5, 7], np.sqrt(np.array([35 / 12, 35 / 6]) / 3000))


def test_one_long_chain_follows_the_joint_with_autocorrelation_time_three():
    draws = dice.chain(400_000, rng=4)
    assert follows(draws, dice.joint(), tau=3)
    taus = [len(draws) / diagnostics.ess(draws[name]) for name in "XY"]
    assert taus == pytest.approx(EXACT["iact_of_x_and_y_systematic"], rel=0.06)


def test_results_do_not_depend_on_where_the_work_is_cut():
    whole = dice.restarts(5000, 999, (1, 2), np.random.default_rng(5))
    assert np.array_equal(dice.gibbs(5000, 999, rng=5), whole)
    last = dice.restarts(1, 200_000, (1, 2), np.random.default_rng(5))
    assert np.array_equal(dice.chain(200_000, rng=5).tail(1), last)


@quick
@given(st.integers(1, 40), st.sampled_from(PAIRS), st.integers(0, 1000))
def test_half_steps_replay_the_chain_one_update_at_a_time(sweeps, start, seed):
    steps = dice.half_steps(sweeps, start=start, rng=seed)
    assert list(steps["updated"]) == ["start"] + ["X", "Y"] * sweeps
    assert list(steps["sweep"]) == [0, *np.repeat(range(1, sweeps + 1), 2)]
    rng, (x, y), replay = np.random.default_rng(seed), start, [start]
    for _ in range(sweeps):
        replay.append((x := dice.x_given_y(y, rng), y))
        replay.append((x, y := dice.y_given_x(x, rng)))
    assert np.array_equal(steps[["X", "Y"]], replay)


@pytest.mark.parametrize("sampler", [dice.direct, dice.gibbs, dice.chain])
def test_a_seed_fixes_the_draws(sampler):
    draws = sampler(50, rng=6)
    assert list(draws) == ["X", "Y"] and len(draws) == 50
    assert draws.equals(sampler(50, rng=np.random.default_rng(6)))
    assert not draws.equals(sampler(50, rng=7))


def test_total_variation_matches_labels_and_treats_the_unseen_as_zero():
    seen = pd.Series({2: 0.75, 1: 0.25})
    assert dice.total_variation(seen, pd.Series({1: 0.25, 2: 0.25, 3: 0.5})) == 0.5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dice.direct(0), "n must be at least 1"),
        (lambda: dice.direct(10**12), "at most 500,000,000"),
        (lambda: dice.gibbs(10**12), "at most 500,000,000"),
        (lambda: dice.chain(10**12), "at most 500,000,000"),
        (lambda: dice.gibbs(4 * 10**8), "Make n smaller"),
        (lambda: dice.gibbs(10, -1), "sweeps must be at least 0"),
        (lambda: dice.gibbs(10, 2.5), "whole number"),
        (lambda: dice.gibbs(10, start=(1, 12)), "at least 2 and at most 7, not 12"),
        (lambda: dice.chain(10, start=(0, 2)), "x of start"),
        (lambda: dice.law_after(3, start=4), "must be a pair"),
        (lambda: dice.x_given_y(13, np.random.default_rng(0)), "the sum is 2 to 12"),
        (lambda: dice.frequencies(pd.DataFrame({"X": [7], "Y": [8]})), "X = 7, Y = 8"),
        (lambda: dice.frequencies(dice.joint()), "columns X and Y"),
        (lambda: dice.total_variation([1], [0.5, 0.5]), "same shape"),
        (lambda: dice.total_variation([3, 4], [0.5, 0.5]), "sums to 7"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
