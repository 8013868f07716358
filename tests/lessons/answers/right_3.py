"""Lesson 3, answered correctly, in other ways than the solutions' own."""

import numpy as np


# 3.1
def law_after(p, T, t):
    return p @ np.linalg.matrix_power(T, t)


# 3.2
period = 2


# 3.3
def stationary(T):
    return np.ones(len(T)) @ np.linalg.inv(np.eye(len(T)) - T + 1)


# 3.4
vowel_chances = [0.128, 0.595]


# 3.5
def in_balance(pi, T):
    k = len(pi)
    return all(np.isclose(pi[i] * T[i, j], pi[j] * T[j, i]) for i in range(k) for j in range(i))


# 3.6
way_back = 0.2


# 3.A
def estimate_matrix(x, k):
    T = []
    for i in range(k):
        following = x[1:][x[:-1] == i]
        T.append(np.bincount(following, minlength=k) / len(following))
    return T


# 3.B
def simulate_path(T, start, n, rng):
    path = [start]
    while len(path) < n:
        u, j = 1 - rng.random(), 0
        while u > T[path[-1]][j]:
            u -= T[path[-1]][j]
            j += 1
        path.append(j)
    return path


# 3.C
def dry_spells(x):
    lengths, days = [], 0
    for value in [*x, 1]:
        if value == 0:
            days += 1
        elif days > 0:
            lengths.append(days)
            days = 0
    return lengths


# 3.7
def return_time(T, i, rng):
    z, steps = i, 0
    while True:
        z = np.searchsorted(np.cumsum(T[z]), rng.random())
        steps += 1
        if z == i:
            return steps


# 3.8
chain_letters = "b, d, a, c"


# 3.9
def umbrella_matrix(n, rain):
    T = np.zeros((n + 1, n + 1))
    for i in range(n + 1):
        T[i, n - i] += 1 - rain
        T[i, n - i + min(i, 1)] += rain
    return T
