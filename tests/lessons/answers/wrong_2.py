"""Lesson 2's project, with mistakes that a student might make."""

import numpy as np


# 2.A
def weighted_run(nodes, p_true, evidence, query, n, rng):
    f, w = np.zeros(n), np.ones(n)
    for i in range(n):
        x = {}
        for node in nodes:
            x[node] = evidence.get(node, rng.random() < p_true(node, x))  # clamped, with no weight
        f[i] = x[query]
    return f, w


# 2.B
def summarise(f, w):
    return np.mean(w * f)  # the plain estimate, and nothing else


# 2.C
def posterior_weights(theta, wet, dry):
    likelihood = theta**wet * (1 - theta) ** dry  # 0 for thousands of days
    return likelihood / likelihood.sum()
