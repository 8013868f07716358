"""Lesson 4's project, with mistakes that a student might make."""

import numpy as np


# 4.A
def log_posterior(z, x, y):
    eta = z[0] + z[1] * x
    return y * eta - np.logaddexp(0, eta)  # not summed, and no prior


# 4.B
def run_chain(log_p, start, sigma, n, rng):
    rows, z = [], start
    for _ in range(n):
        proposal = z + sigma * rng.normal()  # the same noise in every coordinate
        if np.log(rng.random()) < log_p(proposal) - log_p(z):
            z = proposal
        rows.append(z)
    return np.array(rows)


# 4.C
def split_rhat(draws):
    return draws.reshape(8, 500).var()  # fails on any other size
