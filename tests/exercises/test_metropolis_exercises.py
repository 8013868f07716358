"""Lesson 4's exercises, answered as students might: in other words than the package's own."""

import random

import numpy as np
import pytest
from scipy import stats

from course_lib.exercises import check


def walk_with_u_first(z, log_p, sigma, rng):
    u, z_star = rng.uniform(), stats.norm.rvs(z, sigma, random_state=rng)
    return z_star if u <= min(1, np.exp(log_p(z_star)) / np.exp(log_p(z))) else z


def hastings_with_its_own_generator(z, log_p, draw, log_q, rng, own=random.Random(1)):  # noqa: B008
    new = draw(z, rng)
    back, forth = np.exp(log_p(new) + log_q(z, new)), np.exp(log_p(z) + log_q(new, z))
    return z if own.random() * forth > back else new


def with_size_one(z, log_p, sigma, rng):
    new = rng.normal(z, sigma, size=1)
    return new if np.log(rng.random(1)) < log_p(new) - log_p(z) else z


def reflecting(z, sigma, rng):
    """Reflection keeps the proposal symmetric, so it is a different chain and a correct one."""
    new = abs(rng.normal(z, sigma))
    return new if rng.random() < np.exp(z - new) else z


def rhat_by_loops(draws):
    w = sum(np.var(row, ddof=1) for row in draws) / len(draws)
    return np.sqrt(1 + np.var([np.mean(row) for row in draws], ddof=1) / w)


@pytest.mark.parametrize(
    ("number", "answer"),
    [
        ("4.1", [2 / 5, 1]),
        ("4.2", walk_with_u_first),
        ("4.2", with_size_one),
        ("4.3", hastings_with_its_own_generator),
        ("4.4", reflecting),
        ("4.5", 0.052),
        ("4.6", rhat_by_loops),
    ],
)
def test_another_correct_answer_passes(number, answer):
    assert check(number, answer).status == "correct"


def dropping(z, log_p, sigma, rng):
    while True:
        u, new = rng.random(), rng.normal(z, sigma)
        if u < np.exp(log_p(new) - log_p(z)):
            return new


def no_hastings(z, log_p, draw, log_q, rng):
    u, new = rng.random(), draw(z, rng)
    return new if u < np.exp(log_p(new) - log_p(z)) else z


def only_the_way_back(z, log_p, draw, log_q, rng):
    u, new = rng.random(), draw(z, rng)
    return new if u < np.exp(log_p(new) + log_q(z, new) - log_p(z)) else z


def centred_on_zero(z, log_p, sigma, rng):
    u, new = rng.random(), sigma * rng.standard_normal()
    return new if u < np.exp(log_p(new) - log_p(z)) else z


def uphill_for_ever(z, sigma, rng):
    u, new = rng.random(), rng.normal(z, sigma)
    return new if new > 0 and u < np.exp(new - z) else z


def on_the_standard_normal(z, log_p, sigma, rng):
    u, new = rng.random(), rng.normal(z, sigma)
    return new if u < np.exp((z**2 - new**2) / 2) else z


def u_against_log_r(z, log_p, draw, log_q, rng):
    u, new = rng.random(), draw(z, rng)
    return new if u < log_p(new) - log_p(z) + log_q(z, new) - log_q(new, z) else z


def reflecting_too_late(z, sigma, rng):
    u, new = rng.random(), rng.normal(z, sigma)
    return abs(new) if u < np.exp(z - new) else z


def redrawing(z, sigma, rng):
    u, new = rng.random(), -1
    while new < 0:
        new = z + sigma * rng.standard_normal()
    return new if u < np.exp(z - new) else z


@pytest.mark.parametrize(
    ("number", "answer", "words"),
    [
        ("4.2", dropping, "Are you dropping rejected steps?"),
        ("4.3", no_hastings, "leave out the Hastings term"),
        ("4.4", redrawing, "Are you redrawing"),
        ("4.2", centred_on_zero, "centred on 0"),
        ("4.3", only_the_way_back, "one direction only"),
        ("4.2", on_the_standard_normal, "whatever the target is"),
        ("4.3", u_against_log_r, "compare u with log r"),
        ("4.4", lambda z, sigma, rng: rng.exponential(), "ignore z"),
        ("4.4", reflecting_too_late, "after it is accepted"),
        ("4.4", uphill_for_ever, "inverted"),
    ],
)
def test_a_trap_written_another_way_is_named(number, answer, words):
    assert words in check(number, answer).message


def test_a_step_that_never_moves_fails_although_it_is_invariant():
    assert check("4.4", lambda z, sigma, rng: z).status == "wrong"
