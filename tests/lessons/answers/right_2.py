"""Lesson 2, answered correctly, in other ways than the solutions' own."""

import numpy as np
from scipy import stats

# 2.1
estimate = 0.0347


# 2.2
def draw_mixture(weights, means, variances, rng):
    k = np.searchsorted(np.cumsum(weights), rng.uniform())
    return means[k] + variances[k] ** 0.5 * rng.standard_normal()


# 2.3
def draw_by_rejection(p, q, draw_q, m, rng):
    x = draw_q(rng)
    while rng.uniform(0, m * q(x)) > p(x):
        x = draw_q(rng)
    return x


# 2.4
def weighted_mean(f, log_p, log_q):
    log_w = log_p - log_q
    return np.average(f, weights=np.exp(log_w - max(log_w)))


# 2.5
weight = 0.27


# 2.6
def weighted_sample(nodes, p_true, evidence, rng):
    x, w = dict(evidence), 1
    for node in nodes:
        if node not in evidence:
            x[node] = rng.uniform() < p_true(node, x)
        elif evidence[node]:
            w = w * p_true(node, x)
        else:
            w = w * (1 - p_true(node, x))
    return x, w


# 2.A
def weighted_run(nodes, p_true, evidence, query, n, rng):
    f, w = [], []
    for _ in range(n):
        x, product = dict(evidence), 1
        for node in nodes:
            if node in evidence:
                product *= abs(p_true(node, x) - (not x[node]))
            else:
                x[node] = rng.random() > 1 - p_true(node, x)
        f.append(x[query])
        w.append(product)
    return f, w


# 2.B
def summarise(f, w):
    mean = np.average(f, weights=w)
    error = np.linalg.norm(w * (f - mean)) / sum(w)
    return [mean, error, sum(w) ** 2 / sum(w**2)]


# 2.C
def posterior_weights(theta, wet, dry):
    logs = stats.binom.logpmf(wet, wet + dry, theta)
    return list(np.exp(logs - np.logaddexp.reduce(logs)))


# 2.7
def exponential_draws(p, rate, n, rng):
    x = -np.log(rng.uniform(size=n)) / rate
    return x, p(x) * np.exp(rate * x) / rate


# 2.8
histogram_letters = ["c", "d", "a", "b"]


# 2.9
def smallest_m(rate):
    return 2 * stats.norm.pdf(rate) / (rate * np.exp(-(rate**2)))
