"""Lesson 3's project, with mistakes that a student might make."""

import numpy as np


# 3.A
def estimate_matrix(x, k):
    counts = np.zeros((2, 2))  # fails with more than two states
    for t in range(1, len(x)):
        counts[x[t - 1], x[t]] += 1
    return counts / counts.sum(axis=1)


# 3.B
def simulate_path(T, start, n, rng):
    path = np.zeros(n)  # floats
    path[0] = start
    for t in range(1, n):
        path[t] = rng.choice(len(T), p=T[int(path[t - 1])])
    return path


# 3.C
def dry_spells(x):
    lengths, days = [], 0
    for value in x:
        if value == 0:
            days += 1
        elif days > 0:
            lengths.append(days)
            days = 0
    return lengths  # the last spell is lost
