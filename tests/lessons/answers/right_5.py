"""Lesson 5, answered correctly, in other ways than the solutions' own."""

import numpy as np
from scipy import stats

# 5.1
tau = 99.5

# 5.2
probability = 0.485


# 5.3
def draw_assignments(x, weights, means, sds, rng):
    z = []
    for point in x:
        p = weights / sds * np.exp(-((point - means) ** 2) / (2 * sds**2))
        z.append(rng.choice(len(p), p=p / p.sum()))
    return z


# 5.4
def draw_mean(members, sigma, m0, kappa0, rng):
    kappa = kappa0 + len(members)
    return (kappa0 * m0 + sum(members)) / kappa + sigma * rng.normal() / kappa**0.5


# 5.5
def sweep(x, weights, means, rng):
    K = len(means)
    z = np.array(draw_assignments(x, weights, means, np.ones(K), rng))
    counts = np.array([np.sum(z == k) for k in range(K)])
    return rng.dirichlet(1 + counts), [draw_mean(x[z == k], 1, 0, 0.25, rng) for k in range(K)]


# 5.6
def coassignment(z):
    n = z.shape[1]
    return [[np.mean(z[:, i] == z[:, j]) for j in range(n)] for i in range(n)]


# 5.A
def responsibilities(x, weights, means, sds):
    table = np.empty((len(x), len(weights)))
    for k in range(len(weights)):
        table[:, k] = np.log(weights[k] / sds[k]) - (x - means[k]) ** 2 / (2 * sds[k] ** 2)
    table = np.exp(table - table.max(axis=1, keepdims=True))
    return table / table.sum(axis=1, keepdims=True)


# 5.B
def draw_component(members, sd, prior, rng):
    n = len(members)
    m = (prior.kappa * prior.mean + sum(members)) / (prior.kappa + n)
    mu = rng.normal(m, (sd**2 / (prior.kappa + n)) ** 0.5)
    psi = prior.psi + prior.kappa * (mu - prior.mean) ** 2 + sum((p - mu) ** 2 for p in members)
    precision = rng.gamma((prior.nu + 1 + n) / 2, 2 / psi)
    return [mu, precision**-0.5]


# 5.C
def run_gibbs(x, start, prior, sweeps, responsibilities, draw_component, rng):
    state, states = start, []
    for _ in range(sweeps):
        totals = responsibilities(x, state[0], state[1], state[2]).cumsum(axis=1)
        z = (rng.random((len(x), 1)) > totals[:, :-1]).sum(axis=1)
        groups = [x[z == k] for k in range(start.shape[1])]
        pairs = [draw_component(groups[k], sd, prior, rng) for k, sd in enumerate(state[2])]
        weights = rng.dirichlet([prior.alpha + len(group) for group in groups])
        state = np.vstack([weights, np.transpose(pairs)])
        states.append(state)
    return states


# 5.7
def em_step(x, weights, means):
    r = np.array([weights * stats.norm.pdf(point, means) for point in x])
    r /= r.sum(axis=1)[:, None]
    return r.mean(axis=0), [np.average(x, weights=column) for column in r.T]


# 5.8
run_letters = "cadb"


# 5.9
def draw_rate(members, a, b, rng):
    return rng.gamma(a + sum(members)) / (b + len(members))
