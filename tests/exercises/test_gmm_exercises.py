"""Lesson 5's exercises, answered as students might: in other words than the package's own."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from course_lib.exercises import check


def by_gumbel(x, weights, means, sds, rng):
    log_joint = np.log(weights / sds) - ((x[:, None] - means) / sds) ** 2 / 2
    return (log_joint + rng.gumbel(size=log_joint.shape)).argmax(axis=1)


def point_by_point(x, weights, means, sds, rng):
    z = np.zeros(len(x))
    for i in range(len(x)):
        p = [w * stats.norm.pdf(x[i], m, s) for w, m, s in zip(weights, means, sds, strict=True)]
        z[i] = rng.choice(len(p), p=p / np.sum(p))
    return z


def with_frozen_distributions(x, weights, means, sds, rng):
    z = []
    for x_i in x:
        p = weights * [stats.norm(m, s).pdf(x_i) for m, s in zip(means, sds, strict=True)]
        z.append(rng.choice(len(p), p=p / p.sum(), size=1))
    return np.array(z)


def by_precisions(members, sigma, m0, kappa0, rng):
    if len(members) == 0:
        return stats.norm.rvs(m0, sigma / kappa0**0.5, random_state=rng)
    prior, data = kappa0 / sigma**2, len(members) / sigma**2
    return (prior * m0 + data * members.mean()) / (prior + data) + rng.normal() / (
        prior + data
    ) ** 0.5


def in_place(x, weights, means, rng, assign=by_gumbel, alpha=1):
    z = assign(x, weights, means, np.ones(len(means)), rng)
    for k in range(len(means)):
        means[k] = by_precisions(x[z == k], 1, 0, 0.25, rng)
        weights[k] = rng.gamma(alpha + (z == k).sum())
    return list(weights / weights.sum()), means


def by_pandas(z):
    return pd.DataFrame(z).corr(lambda a, b: np.mean(a == b))


@pytest.mark.parametrize(
    ("number", "answer"),
    [
        ("5.1", 100),
        ("5.2", 0.48),
        ("5.3", by_gumbel),
        ("5.3", point_by_point),
        ("5.3", with_frozen_distributions),
        ("5.4", by_precisions),
        ("5.5", in_place),
        ("5.6", by_pandas),
    ],
)
def test_another_correct_answer_passes(number, answer):
    assert check(number, answer).status == "correct"


def nearest(x, weights, means, sds, rng):
    return [np.argmax(weights * stats.norm.pdf(x_i, means, sds)) for x_i in x]


def without_one_over_sigma(x, weights, means, sds, rng):
    return by_gumbel(x, weights * sds, means, sds, rng)


def e_step(x, weights, means, sds, rng):
    joint = weights * stats.norm.pdf(x[:, None], means, sds)
    return joint / joint.sum(axis=1)[:, None]


def with_the_average(members, sigma, m0, kappa0, rng):
    kappa = kappa0 + members.size
    return rng.normal((kappa0 * m0 + members.size * members.mean()) / kappa, sigma / kappa**0.5)


def with_the_variance(members, sigma, m0, kappa0, rng):
    kappa = kappa0 + members.size
    return rng.normal((kappa0 * m0 + sum(members)) / kappa, sigma**2 / kappa)


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize(
    ("number", "answer", "diagnosis"),
    [
        ("5.1", (1 + 0.99) / (1 - 0.99), "it is ρ²"),
        ("5.1", 2 * 0.99**2 / (1 - 0.99**2), "Add the 1"),
        ("5.2", 0.001 * 0.94, "Divide it"),
        ("5.3", nearest, "most probable"),
        ("5.3", without_one_over_sigma, "1/σ"),
        ("5.3", e_step, "E-step"),
        ("5.4", with_the_average, "empty component"),
        ("5.4", with_the_variance, "standard deviation"),
        ("5.5", lambda *given: in_place(*given, alpha=0), "Add α"),
        ("5.6", lambda z: np.equal.outer(z[-1], z[-1]), "last sweep"),
    ],
)
def test_a_trap_is_named(number, answer, diagnosis):
    verdict = check(number, answer)
    assert verdict.status == "mistake" and diagnosis in verdict.message, verdict


def test_a_sweep_that_ignores_the_weights_fails():
    def even(x, weights, means, rng):
        return in_place(x, np.ones(len(weights)), means, rng)

    assert check("5.5", even).status == "wrong"


def test_a_sweep_with_another_alpha_fails():
    assert check("5.5", lambda *given: in_place(*given, alpha=2)).status == "wrong"


@pytest.mark.parametrize("skipped", range(5))
def test_one_u_for_all_points_gets_a_true_diagnosis_or_none(skipped):
    def one_u(x, weights, means, sds, rng):
        u = rng.random(skipped + 1)[-1]
        return (e_step(x, weights, means, sds, rng).cumsum(axis=1) < u).sum(axis=1)

    verdict = check("5.3", one_u)
    assert verdict.status == "wrong" or "one random number" in verdict.message
