"""Lesson 4, answered correctly, in other ways than the solutions' own."""

import numpy as np
from scipy import stats

# 4.1
alphas = (0.4, 1)


# 4.2
def walk_step(z, log_p, sigma, rng):
    proposal = rng.normal(z, sigma)
    if np.log(rng.uniform()) < log_p(proposal) - log_p(z):
        z = proposal
    return z


# 4.3
def mh_step(z, log_p, draw, log_q, rng):
    new = draw(z, rng)
    back = log_p(new) + log_q(z, new)
    out = log_p(z) + log_q(new, z)
    return new if rng.uniform() < np.exp(min(0, back - out)) else z


# 4.4
def positive_step(z, sigma, rng):
    new = abs(rng.normal(z, sigma))  # reflection keeps the proposal symmetric
    return new if rng.uniform() < np.exp(z - new) else z


# 4.5
error = 0.052


# 4.6
def simple_rhat(draws):
    W = np.mean([np.var(chain, ddof=1) for chain in draws])
    B = np.var([np.mean(chain) for chain in draws], ddof=1)
    return (1 + B / W) ** 0.5


# 4.A
def log_posterior(z, x, y):
    total = -np.log(2 * np.pi * 25) - (z[0] ** 2 + z[1] ** 2) / 50
    eta = z[0] + z[1] * x
    return total + y @ eta - np.logaddexp(0, eta).sum()


# 4.B
def run_chain(log_p, start, sigma, n, rng):
    rows = []
    current = start.copy()
    for _ in range(n):
        u = rng.uniform()
        proposal = rng.normal(current, sigma)
        if np.log(u) < log_p(proposal) - log_p(current):
            current = proposal
        rows.append(current)
    return np.array(rows)


# 4.C
def split_rhat(draws):
    halves = [half for chain in draws for half in np.split(chain, 2)]
    W = np.mean([half.var(ddof=1) for half in halves])
    B = np.var([half.mean() for half in halves], ddof=1)
    return np.sqrt((W + B) / W)


# 4.7
def island_step(i, weights, rng):
    def neighbours(k):
        return [j for j in (k - 1, k + 1) if 0 <= j < len(weights)]

    j = neighbours(i)[rng.integers(len(neighbours(i)))]
    r = weights[j] / weights[i] * len(neighbours(i)) / len(neighbours(j))
    return j if rng.random() < r else i


# 4.8
trace_letters = ["d", "b", "a", "c"]


# 4.9
def log_rate_posterior(z, counts):
    return stats.poisson.logpmf(counts, np.exp(z)).sum() + stats.expon.logpdf(np.exp(z)) + z
