"""Lesson 3's exercises, answered as students might: in other words than the package's own."""

from itertools import groupby, product

import numpy as np
import pandas as pd
import pytest

from course_lib.exercises import check


def in_place(p, T, t):
    for _ in range(t):
        p[:] = [sum(p[i] * T[i, j] for i in range(len(p))) for j in range(len(p))]
    return list(p)


def by_eigenvector(T):
    values, vectors = np.linalg.eig(T.T)
    v = vectors[:, np.argmin(abs(values - 1))].real
    return v / v.sum()


def by_iteration(T):
    p = np.ones(len(T)) / len(T)
    for _ in range(20_000):
        p = p @ T
    return p


def pair_by_pair(pi, T):
    pairs = product(range(len(pi)), repeat=2)
    return all(abs(pi[i] * T[i][j] - pi[j] * T[j][i]) < 1e-9 for i, j in pairs)


def neighbours_only(pi, T):
    return np.allclose(pi[:-1] * np.diag(T, 1), pi[1:] * np.diag(T, -1))


def returning_after_one_row(pi, T):
    for i in range(len(pi)):
        for j in range(len(pi)):  # noqa: SIM110
            if not np.isclose(pi[i] * T[i, j], pi[j] * T[j, i]):
                return False
        return True


def counted_at_once(x, k):
    counts = np.zeros((k, k))
    counts[x[:-1], x[1:]] += 1
    return counts / counts.sum(axis=1)[:, None]


def by_choice(T, start, n, rng):
    path = np.full(n, start)
    for t in range(1, n):
        path[t] = rng.choice(len(T), p=T[path[t - 1]])
    return path


def never_updating(T, start, n, rng):
    return [start] + [rng.choice(len(T), p=T[start]) for _ in range(n - 1)]


def drawing_at_each_comparison(T, start, n, rng):
    path = [start]
    while len(path) < n:
        totals = np.cumsum(T[path[-1]])
        path.append(next(j for j, total in enumerate(totals) if rng.random() < total))
    return path


def without_running_totals(T, start, n, rng):
    path = [start]
    while len(path) < n:
        path.append(np.argmax(T[path[-1]] > rng.random()))
    return path


def always_appending_at_the_end(x):
    *spells, last = "".join(map(str, x)).split("1")
    return [len(spell) for spell in spells if spell] + [len(last)]


def counting_those_left_behind(n, rain):
    T = np.zeros((n + 1, n + 1))
    T[0, n] = 1
    for i in range(1, n + 1):
        T[i, i - 1], T[i, i] = rain, 1 - rain
    return T


def appending_at_every_wet_day(x):
    lengths, days = [], 0
    for value in x:
        if value == 0:
            days += 1
        else:
            lengths.append(days)
            days = 0
    return lengths


def as_planted(T, i, rng):
    steps = 1
    while rng.choice(len(T), p=T[i]) != i:
        steps += 1
    return steps


@pytest.mark.parametrize(
    ("number", "answer"),
    [
        ("3.1", in_place),
        ("3.1", lambda p, T, t: np.linalg.matrix_power(T.T, t).dot(p)),
        ("3.2", 2.0),
        ("3.3", by_eigenvector),
        ("3.3", lambda T: np.linalg.inv(np.eye(len(T)) - T + 1).sum(axis=0)),
        ("3.3", lambda T: np.linalg.solve(np.eye(len(T)) - T.T + 1, np.ones((len(T), 1)))),
        ("3.4", [0.13, 0.59]),
        ("3.5", pair_by_pair),
        ("3.5", lambda pi, T: np.allclose(np.diag(pi) @ T, T.T @ np.diag(pi))),
        ("3.6", 1 / 5),
        ("3.A", lambda x, k: pd.crosstab(x[:-1], x[1:], normalize="index")),
        ("3.B", by_choice),
        ("3.C", lambda x: [len(list(spell)) for wet, spell in groupby(x) if not wet]),
    ],
)
def test_other_correct_answers_pass(number, answer):
    verdict = check(number, answer)
    assert verdict.status == "correct", verdict


@pytest.mark.parametrize(
    ("number", "answer", "diagnosis"),
    [
        ("3.1", lambda p, T, t: np.linalg.matrix_power(T, t) @ p, "goes on the left"),
        ("3.1", lambda p, T, t: p.dot(np.power(T, t)), "each entry"),
        ("3.3", lambda T: np.linalg.solve(np.eye(len(T)) - T + 1, np.ones(len(T))), "transpose"),
        ("3.3", lambda T: np.linalg.matrix_power(T, 2**16)[0], "no limit"),
        ("3.3", lambda T: np.linalg.matrix_power(T, 20)[0], "no limit"),
        ("3.3", lambda T: np.linalg.matrix_power(T, 1000)[0], "no limit"),
        ("3.3", by_iteration, "no limit"),
        ("3.3", lambda T: by_eigenvector(T) / np.linalg.norm(by_eigenvector(T)), "its sum"),
        ("3.4", (0.128, 0.578), "also be a vowel"),
        ("3.4", (0.128, 0.0163), "middle letter"),
        ("3.4", (0.128, 0.016), "middle letter"),
        ("3.4", (0.055, 0.145), "all 20,000"),
        ("3.5", neighbours_only, "only neighbouring"),
        ("3.5", returning_after_one_row, "include the first state"),
        ("3.5", lambda pi, T: (T == T.T).all(), "symmetric"),
        ("3.5", lambda pi, T: abs(T.T @ pi - pi).max() < 1e-9, "stationary"),
        ("3.5", lambda pi, T: (np.diag(pi) @ T == T.T @ np.diag(pi)).all(), "exact equality"),
        ("3.A", counted_at_once, "only once"),
        ("3.A", lambda x, k: pd.crosstab(x[1:], x[:-1], normalize="index"), "backwards"),
        ("3.B", never_updating, "row of `start`"),
        ("3.B", lambda T, start, n, rng: by_choice(T, start, n + 1, rng), "more than n"),
        ("3.B", lambda T, start, n, rng: 1.0 * by_choice(T, start, n, rng), "floats"),
        ("3.B", drawing_at_each_comparison, "each comparison"),
        ("3.B", without_running_totals, "probabilities themselves"),
        ("3.C", appending_at_every_wet_day, "length 0"),
        ("3.C", always_appending_at_the_end, "length 0"),
        ("3.7", as_planted, "same row"),
        ("3.9", counting_those_left_behind, "has left"),
    ],
)
def test_traps_written_another_way_are_named(number, answer, diagnosis):
    verdict = check(number, answer)
    assert verdict.status == "mistake" and diagnosis in verdict.message, verdict
