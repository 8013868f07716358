"""Lesson 6's project, with mistakes that a student might make."""

import numpy as np


# 6.A
def count_tokens(docs, words, z, D, V, K):
    n_dk, n_kv = np.zeros((D, K)), np.zeros((K, V))
    n_dk[docs, z] += 1  # a repeated position counts only once
    n_kv[z, words] += 1
    return n_dk, n_kv


# 6.B
def fast_sweep(docs, words, z, n_dk, n_kv, n_k, alpha, beta, rng):
    for i in range(len(z)):
        weights = (n_dk[docs[i]] + alpha) * (n_kv[:, words[i]] + beta)  # no denominator
        ends = np.cumsum(weights)
        z[i] = np.searchsorted(ends, rng.random() * ends[-1])  # and the counts never change
    return z


# 6.C
def estimate_tables(n_dk, n_kv, alpha, beta):
    theta = (n_dk + alpha) / (n_dk + alpha).sum(axis=1)  # the shapes do not match
    phi = (n_kv + beta) / (n_kv + beta).sum(axis=1)
    return theta, phi


# 6.D
def top_words(topic, vocabulary, n):
    return [vocabulary[v] for v in np.argsort(topic)[:n]]
