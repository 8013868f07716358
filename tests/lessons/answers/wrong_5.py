"""Lesson 5's project, with mistakes that a student might make."""

import numpy as np
from scipy import stats


# 5.A
def responsibilities(x, weights, means, sds):
    joint = weights * stats.norm.pdf(x[:, None], means, sds)  # 0 for a point that is far away
    return joint / joint.sum(axis=1, keepdims=True)


# 5.B
def draw_component(members, sd, prior, rng):
    mean = rng.normal(members.mean(), sd / np.sqrt(len(members)))  # no prior
    return mean, np.sum((members - mean) ** 2) / rng.chisquare(len(members))


# 5.C
def run_gibbs(x, start, prior, sweeps, responsibilities, draw_component, rng):
    weights, means, sds = start.copy()
    states = []
    for _ in range(sweeps):
        chosen = rng.multinomial(1, responsibilities(x, weights, means, sds))
        weights = rng.dirichlet(prior.alpha + chosen.sum(axis=0))
        for k in range(len(weights)):
            means[k], sds[k] = draw_component(x[chosen[:, k] == 1], sds[k], prior, rng)
        states.append([weights, means, sds])  # the same two arrays in every state
    return np.array(states)
