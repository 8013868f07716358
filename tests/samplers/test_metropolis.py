import math
from fractions import Fraction

import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from course_lib.samplers import diagnostics, markov, metropolis
from course_lib.samplers.examples import MIXTURE, log_mixture
from course_lib.samplers.metropolis import Proposal, sample
from tests.exact import REFERENCE, within_error

MH = REFERENCE["mh"]
THREE = MH["three_state"]
Q, KERNEL = (
    [[float(Fraction(x)) for x in row] for row in THREE[m]] for m in ["proposal", "kernel"]
)


def log_normal(z):
    return -z * z / 2


def log_unit(z):
    return 0 if 0 < z < 1 else -math.inf


def has_mean(draws, exact):
    return within_error(np.mean(draws), exact, diagnostics.mcse(draws))


def test_the_kernel_on_three_states():
    np.testing.assert_allclose(metropolis.kernel([10, 20, 30], Q), KERNEL, rtol=0, atol=1e-12)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(2, 7), st.integers(0, 2**32))
def test_any_kernel_is_in_detailed_balance(size, seed):
    rng = np.random.default_rng(seed)
    p, q = rng.dirichlet(np.ones(size)), rng.random((size, size))
    q = q * (rng.random(q.shape) < 0.7) + 0.01 * np.eye(size)
    T = metropolis.kernel(p, q / q.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(p[:, None] * T, (p[:, None] * T).T, rtol=0, atol=1e-12)
    np.testing.assert_allclose(T.sum(axis=1), 1, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("power", "stationary"),
    [(1, "target"), (0, "bug_no_hastings_stationary"), (-1, "bug_inverted_hastings_stationary")],
)
def test_the_loop_needs_the_hastings_term_the_right_way_up(power, stationary):
    proposal = Proposal(
        lambda z, rng: (z + (1 if rng.random() < 0.8 else 2)) % 3,
        lambda to, given: power * math.log(Q[int(given)][int(to)]),
    )
    draws = sample(lambda z: math.log(z + 1), 0, 30_000, proposal=proposal, rng=1).draws
    assert all(has_mean(draws == state, THREE[stationary][state]) for state in range(3))
    assert all(has_mean(draws == s, THREE["target"][s]) for s in range(3)) == (
        stationary == "target"
    )
    if stationary == "target":
        seen = markov.MarkovChain.fit(draws[0].astype(int)).flows.sort_index().sort_index(axis=1)
        np.testing.assert_allclose(seen, np.array(THREE[stationary])[:, None] * KERNEL, atol=0.02)


@pytest.mark.parametrize("sigma", [0.5, 2.38, 10])
def test_acceptance_and_variance_on_a_normal(sigma):
    def passes(draws, accepted):
        return has_mean(accepted, 2 / math.pi * math.atan(2 / sigma)) and has_mean(draws**2, 1)

    run = sample(log_normal, 8, 200_000, sigma, rng=2)
    assert passes(run.draws, run.accepted)
    assert not passes(run.draws[run.accepted], run.accepted)  # rejected steps dropped
    squared = sample(log_normal, 8, 50_000, sigma**2, rng=2)
    assert not passes(squared.draws, squared.accepted)


def test_the_compiled_mixture_is_the_mixture_far_into_its_tails():
    z = np.linspace(-200, 200, 401)
    assert np.ptp([log_mixture(point) for point in z] - MIXTURE.logpdf(z)) < 1e-9


def test_the_mixture_from_a_fixed_start():
    run = sample(log_mixture, 9, 100_000, sigma=6, chains=4, rng=3)
    assert has_mean(run.draws, MIXTURE.mean())
    assert has_mean(run.draws > 1, REFERENCE["mixture"]["target"]["tail"]["P(X>1)"])
    assert run.draws.size / diagnostics.ess(run.draws) == pytest.approx(7.3, rel=0.1)


@pytest.mark.parametrize(
    ("name", "target"), [("standard_normal", log_normal), ("mixture", log_mixture)]
)
def test_efficiency_without_sampling(name, target):
    for row in MH[name]:
        got = metropolis.efficiency(target, np.linspace(-7, 10, 426), row["sigma"])
        assert got["acceptance"] == pytest.approx(row["acceptance"], rel=0.002)
        assert got["tau"] == pytest.approx(row["iact_x_approx"], rel=0.02)


def test_a_wall_is_met_by_rejecting_and_not_by_redrawing():
    def redraw(z, rng):
        while not 0 < (new := rng.normal(z, 0.3)) < 1:
            pass
        return new

    right = sample(log_unit, 0.5, 40_000, 0.3, rng=4)
    wrong = sample(log_unit, 0.5, 40_000, proposal=Proposal(redraw, lambda *_: 0), rng=4)
    assert has_mean((right.draws - 0.5) ** 2, 1 / 12)
    assert not has_mean((wrong.draws - 0.5) ** 2, 1 / 12)


def test_gamma_with_a_multiplying_proposal():
    def log_q(to, given):
        return -math.log(to) - 2 * math.log(to / given) ** 2

    proposal = Proposal(lambda z, rng: z * math.exp(0.5 * rng.normal()), log_q)
    assert has_mean(
        sample(lambda z: 2 * np.log(z) - z, 1, 20_000, proposal=proposal, rng=5).draws, 3
    )


def test_a_huge_constant_and_an_integer_start_change_nothing():
    shifted = sample(lambda z: -z * z / 2 - 1e5, 0, 2000, rng=6)
    np.testing.assert_array_equal(shifted.draws, sample(log_normal, 0.0, 2000, rng=6).draws)


def test_a_density_from_scipy():
    draws = sample(stats.t(3).logpdf, 0, 4000, 3, rng=7).draws
    assert has_mean(draws > 1, stats.t(3).sf(1))


def test_a_vector_keeps_its_names_and_takes_a_sigma_each():
    start = pd.Series({"small": 0, "large": 0})
    run = sample(
        lambda z: -(z[0] ** 2 + (z[1] / 100 - 1) ** 2) / 2, start, 5000, [2, 200], 3, rng=8
    )
    assert (run.draws.shape, run.accepted.shape) == ((3, 5000, 2), (3, 5000))
    table = run.summary()
    assert list(table.index) == ["small", "large"]
    assert within_error(table["mean"], [0, 100], table["std_error"])


@pytest.mark.parametrize(
    ("density", "start"), [(log_normal, 0), (lambda z: -(z * z).sum(), [1, 2])]
)
def test_compiled_and_plain_densities_give_one_chain(density, start):
    plain, compiled = (sample(f, start, 3000, rng=9) for f in [density, numba.njit(density)])
    np.testing.assert_array_equal(plain.draws, compiled.draws)


def test_a_longer_run_extends_the_same_chains():
    proposal = Proposal(lambda z, rng: z + rng.normal(), lambda to, given: 0)
    short, long = (sample(log_normal, 0, n, 1, 2, proposal=proposal, rng=1) for n in [50, 3000])
    np.testing.assert_array_equal(short.draws, long.draws[:, :50])


def test_burn_in_is_extra_and_a_rejection_repeats_the_state():
    whole = sample(log_mixture, 0, 900, 3, 2, burn_in=0, rng=10)
    tail = sample(log_mixture, 0, 500, 3, 2, burn_in=100, rng=10)
    np.testing.assert_array_equal(tail.draws, whole.draws[:, 100:600])
    expected = np.where(whole.accepted[:, 1:], whole.proposals[:, 1:], whole.draws[:, :-1])
    np.testing.assert_array_equal(whole.draws[:, 1:], expected)
    assert not np.array_equal(*whole.draws)


def test_functions_that_work_in_place_do_not_spoil_the_chain():
    def density(z):
        z -= 5
        return -(z @ z) / 2

    def nudge(z, rng):
        z[rng.integers(2)] += 2 * rng.normal()
        return z

    draws = sample(density, [0, 0], 8000, proposal=Proposal(nudge, lambda *_: 0), rng=11).draws
    assert has_mean(draws[..., 0], 5) and has_mean((draws[..., 1] - 5) ** 2, 1)


@pytest.mark.parametrize(
    ("density", "options", "message"),
    [
        (lambda x: np.log(x) - x, {"sigma": 2}, r"nan at x = -\d.*-inf"),
        (numba.njit(lambda x: np.log(x) - x), {"sigma": 2}, r"nan at x = -\d.*-inf"),
        (lambda x: math.log(x) - x, {"sigma": 2}, r"raised .* at x = -\d.*-inf"),
        (stats.expon.logpdf, {"start": -5}, "-inf at the start, -5"),
        (stats.norm.pdf, {}, "logarithm"),
        (stats.norm.logpdf, {"start": [0, 0]}, "add up the terms"),
        (lambda x: None, {}, "must return one number"),
        (log_normal, {"sigma": 0}, "sigma must be a positive"),
        (log_normal, {"n": 0}, "n must be at least 1"),
        (log_normal, {"n": 10**12}, "at most 500,000,000"),
        (log_normal, {"n": 10**8, "chains": 50}, "the limit is"),
        (log_normal, {"start": None, "starts": [0, 1], "chains": 3}, "starts holds 2"),
        (log_normal, {"start": math.nan}, "finite"),
        (log_normal, {"proposal": Proposal(lambda z, rng: [z, z], lambda *_: 0)}, "proposal drew"),
    ],
)
def test_bad_input_is_refused_with_its_cause(density, options, message):
    with pytest.raises(ValueError, match=message):
        sample(density, **{"start": 1, "n": 100, "rng": 0} | options)


def test_a_chain_that_never_moves_says_so():
    run = sample(log_normal, 0, 50, 1e9, rng=0)
    assert "no chain ever moved" in run._repr_html_()


def test_a_labelled_kernel_is_matched_by_state():
    q = pd.DataFrame(Q, list("abc"), list("abc"))
    target = pd.Series({"c": 30, "a": 10, "b": 20})
    np.testing.assert_allclose(metropolis.kernel(target, q[["b", "c", "a"]]), KERNEL, atol=1e-12)
    numbered = pd.Series({2: 30, 0: 10, 1: 20})
    np.testing.assert_allclose(metropolis.kernel(numbered, Q), KERNEL, atol=1e-12)
    with pytest.raises(ValueError, match="do not match.*'d'"):
        metropolis.kernel(target.rename({"c": "d"}), q)


@pytest.mark.parametrize(("to_state", "right"), [(round, True), (int, False)])
def test_a_discrete_state_is_rounded_and_not_truncated(to_state, right):
    p = {0: 0.2, 1: 0.5, 2: 0.3}

    def log_p(z):
        return math.log(p[to_state(z)]) if to_state(z) in p else -math.inf

    states = np.vectorize(to_state)(sample(log_p, 1, 20_000, 1.5, rng=12).draws)
    assert all(has_mean(states == k, p[k]) for k in p) == right


def test_the_proposal_is_not_evaluated_where_the_target_is_zero():
    def log_q(to, given):
        return -math.log(given) - ((to - given) / given) ** 2 / 2

    def log_p(z):
        return 4 * math.log(z) - z if z > 0 else -math.inf

    proposal = Proposal(lambda z, rng: rng.normal(z, z), log_q)
    assert has_mean(sample(log_p, 1, 20_000, proposal=proposal, rng=13).draws, 5)


def on_unit(f):
    return lambda z: f(z) if 0 < z < 1 else -math.inf


@pytest.mark.parametrize(
    ("function", "is_density"),
    [
        (lambda z: z**7 * (1 - z) ** 3, True),
        (on_unit(lambda z: z**7 * (1 - z) ** 3), True),
        (on_unit(lambda z: z**3 * (1 - z) ** 2), True),
        (on_unit(lambda z: z * (1 - z)), True),
        (lambda z: z**7 * (1 - z) ** 3 if 0 < z < 1 else 0, True),
        (lambda z: math.exp(-z * z / 2), True),
        (numba.njit(lambda z: 1 / (1 + z * z)), True),
        (on_unit(lambda z: math.log(1320 * z**7 * (1 - z) ** 3)), False),
        (on_unit(lambda z: z), False),
        (on_unit(lambda z: math.log(1 + 5 * math.exp(-200 * (z - 0.5) ** 2))), False),
        (log_unit, False),
        (on_unit(lambda z: math.log(1.25) * (z > 0.5)), False),
        (on_unit(lambda z: 0.2 - (z - 0.5) ** 2 / 2), False),
        (log_mixture, False),
        (lambda z: 0.02 - z * z, False),
        (lambda z: 1000 - z * z, False),
        (lambda z: z**2 - z**4, False),
    ],
)
def test_a_missing_logarithm_is_noticed(function, is_density):
    for seed in range(5):
        run = sample(function, 0.5, 2000, rng=seed)
        assert ("not its logarithm" in repr(run)) == is_density
        assert not is_density or run.summary()["std_error"].isna().all()


@pytest.mark.parametrize(
    ("start", "names"),
    [
        (0, ["z"]),
        ([0, 0], ["z[0]", "z[1]"]),
        (pd.Series({"a": 0, "b": 0}), ["a", "b"]),
        ({"a": 0, "b": 0}, ["a", "b"]),
    ],
)
def test_the_table_has_a_row_per_draw(start, names):
    run = sample(lambda z: -np.sum(z * z), start, 30, chains=3, rng=14)
    table = run.table()
    assert list(table.columns) == ["chain", "draw", *names] and len(table) == 90
    for i, name in enumerate(names):
        wide = table.pivot(index="chain", columns="draw", values=name)
        np.testing.assert_array_equal(wide, np.atleast_3d(run.draws)[:, :, i])


def test_a_coordinate_cannot_hide_a_column_of_the_table():
    with pytest.raises(ValueError, match="draw, already exists"):
        sample(lambda z: -z @ z, pd.Series({"win": 0, "draw": 0}), 30, rng=0).table()


def test_the_summary_gives_a_credible_interval():
    row = sample(log_normal, 0, 20_000, 2.4, chains=4, rng=15).summary().loc[0]
    np.testing.assert_allclose(row[["5%", "95%"]], stats.norm.ppf([0.05, 0.95]), atol=0.07)


@pytest.mark.parametrize(("sigma", "fewest", "most"), [(6, 99, 100), (0.1, 0, 0)])
def test_error_bars_cover_the_truth_or_are_withheld(sigma, fewest, most):
    runs = [sample(log_mixture, 1, 5000, sigma, chains=4, rng=seed) for seed in range(100)]
    shown = pd.concat([run.summary() for run in runs]).dropna(subset="std_error")
    assert fewest <= len(shown) <= most
    assert (abs(shown["mean"] - MIXTURE.mean()) < 2 * shown["std_error"]).sum() >= 0.9 * len(shown)
