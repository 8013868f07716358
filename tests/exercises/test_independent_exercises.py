"""Lesson 2's exercises, answered as students might: in other words than the package's own."""

import numpy as np
import pytest
from scipy import special, stats

from course_lib.exercises import check


def mixture_by_running_totals(weights, means, variances, rng):
    k = np.searchsorted(np.cumsum(weights), rng.uniform())
    return stats.norm.rvs(means[k], variances[k] ** 0.5, random_state=rng)


def rejection_in_batches(p, q, draw_q, m, rng):
    x = np.array([draw_q(rng) for _ in range(3)])
    kept = x[rng.uniform(0, m * q(x)) <= p(x)]
    return kept[0] if len(kept) else rejection_in_batches(p, q, draw_q, m, rng)


def walk_in_logs(nodes, p_true, evidence, rng):
    x = dict(evidence)
    given = list(evidence)
    for node in nodes:
        if node not in x:
            x[node] = rng.binomial(1, p_true(node, x))
    return [x, np.exp(sum(np.log(abs(p_true(k, x) - (not x[k]))) for k in given))]


@pytest.mark.parametrize(
    ("number", "answer"),
    [
        ("2.1", 0.035),
        ("2.2", mixture_by_running_totals),
        ("2.2", lambda w, m, v, rng: rng.choice(rng.normal(m, v**0.5), p=w, size=1)),
        ("2.3", rejection_in_batches),
        ("2.4", lambda f, log_p, log_q: special.softmax(log_p - log_q) @ f),
        ("2.5", 0.27),
        ("2.6", walk_in_logs),
    ],
)
def test_a_different_right_answer_passes(number, answer):
    assert check(number, answer).status == "correct"


def variance_as_scale(weights, means, variances, rng):
    return rng.choice(rng.normal(means, variances), p=weights)


def no_m(p, q, draw_q, m, rng):
    for _ in range(1000):
        if rng.uniform(0, q(x := draw_q(rng))) < p(x):
            return x


def trimmed(f, log_p, log_q):
    order = np.argsort(log_p - log_q)[:-1]
    return np.average(f[order], weights=special.softmax((log_p - log_q)[order]))


def shifted_by_the_largest_size(f, log_p, log_q):
    w = np.exp(log_p - log_q - np.abs(log_p - log_q).max())
    return (w * f).sum() / w.sum()


def filling_in_the_evidence(nodes, p_true, evidence, rng):
    x, w = walk_in_logs(nodes, p_true, evidence, rng)
    evidence.update(x)
    return evidence, w


def unweighted(nodes, p_true, evidence, rng):
    x = {}
    for node in nodes:
        x[node] = evidence.get(node, rng.random() < p_true(node, x))
    return x, 1


def clamped_afterwards(nodes, p_true, evidence, rng):
    x, w = {}, 1
    for node in nodes:
        p = p_true(node, x)
        x[node] = rng.random() < p
        w *= {None: 1, True: p, False: 1 - p}[evidence.get(node)]
    return {**x, **evidence}, w


@pytest.mark.parametrize(
    ("number", "answer", "words"),
    [
        ("2.1", 0.00041, "divided by all"),
        ("2.2", variance_as_scale, "takes a standard deviation"),
        ("2.3", no_m, "min(p, q)"),
        ("2.4", trimmed, "not an outlier"),
        ("2.4", lambda f, p, q: sum(f * np.exp(p) / np.exp(q)) / sum(np.exp(p - q)), "Subtract"),
        ("2.4", lambda f, p, q: np.average(f, weights=np.exp(p - q)), "Subtract"),
        ("2.1", 0.03588, "exact answer"),
        ("2.4", lambda f, p, q: special.softmax(p / q) @ f, "divide the logarithms"),
        ("2.4", shifted_by_the_largest_size, "with its sign"),
        ("2.6", filling_in_the_evidence, "changes its argument `evidence`"),
        ("2.5", 0.9, "M is clamped too"),
        ("2.5", 0.000156, "whole sample"),
        ("2.6", unweighted, "clamp without weighting"),
        ("2.6", clamped_afterwards, "too late"),
    ],
)
def test_a_trap_written_another_way_is_named(number, answer, words):
    verdict = check(number, answer)
    assert verdict.status == "mistake" and words in verdict.message, verdict


def test_a_rejection_loop_that_keeps_nothing_is_stopped_and_told_why():
    def never(p, q, draw_q, m, rng):
        while p(x := draw_q(rng)) <= m * q(x):
            pass
        return x

    assert "none was kept" in check("2.3", never).message
