"""Lesson 6, answered correctly, in other ways than the solutions' own."""

import numpy as np
from scipy import special

from course_lib.samplers import lda

# 6.1
p_money = 0.4


# 6.2
def my_log_joint(n_dk, n_kv, alpha, beta):
    total = 0
    for table, prior in [(n_dk, alpha), (n_kv, beta)]:
        for row in table:
            total += np.sum(special.gammaln(row + prior) - special.gammaln(prior))
            total -= special.gammaln(sum(row) + sum(prior)) - special.gammaln(sum(prior))
    return total


# 6.3
p_topic_0 = 0.182


# 6.4
def my_conditional(d, v, n_dk, n_kv, n_k, alpha, beta):
    p = []
    for k in range(len(n_k)):
        p.append((n_dk[d, k] + alpha[k]) * (n_kv[k, v] + beta[v]) / (n_k[k] + sum(beta)))
    return np.array(p) / sum(p)


# 6.5
def my_sweep(docs, words, z, n_dk, n_kv, n_k, alpha, beta, rng):
    for i in range(len(z)):
        for change in [-1, 1]:
            if change == 1:
                p = lda.conditional(docs[i], words[i], n_dk, n_kv, n_k, alpha, beta)
                z[i] = rng.choice(len(p), p=p)
            n_dk[docs[i], z[i]] += change
            n_kv[z[i], words[i]] += change
            n_k[z[i]] += change
    return z


# 6.6
def my_perplexity(p):
    return 2 ** -np.mean(np.log2(np.mean(p, axis=0)))


# 6.A
def count_tokens(docs, words, z, D, V, K):
    n_dk, n_kv = np.zeros((D, K)), np.zeros((K, V))
    np.add.at(n_dk, (docs, z), 1)
    np.add.at(n_kv, (z, words), 1)
    return [n_dk, n_kv]


# 6.B
def fast_sweep(docs, words, z, n_dk, n_kv, n_k, alpha, beta, rng):
    K, V = n_kv.shape
    weights = np.zeros(K)
    for i in range(len(words)):
        d = docs[i]
        v = words[i]
        n_dk[d, z[i]] -= 1
        n_kv[z[i], v] -= 1
        n_k[z[i]] -= 1
        for k in range(K):
            weights[k] = (n_dk[d, k] + alpha) * (n_kv[k, v] + beta) / (n_k[k] + V * beta)
        ends = np.cumsum(weights / weights.sum())
        z[i] = np.searchsorted(ends, 1 - rng.random())
        n_dk[d, z[i]] += 1
        n_kv[z[i], v] += 1
        n_k[z[i]] += 1
    return z


# 6.C
def estimate_tables(n_dk, n_kv, alpha, beta):
    theta = [(row + alpha) / np.sum(row + alpha) for row in n_dk]
    phi = [(row + beta) / np.sum(row + beta) for row in n_kv]
    return theta, phi


# 6.D
def top_words(topic, vocabulary, n):
    return np.array(vocabulary)[np.argsort(topic)[::-1][:n]]


# 6.7
def predict_words(thetas, phis):
    return sum(thetas[c] @ phis[c] for c in range(len(thetas))) / len(thetas)


# 6.8
fit_letters = ["d", "a", "c", "b"]


# 6.9
def document_conditional(x, m, n_kv, alpha, beta):
    logs, counts = np.log(m + alpha), n_kv + beta
    for v in np.repeat(range(len(x)), x):  # add the tokens one at a time
        logs += np.log(counts[:, v] / counts.sum(axis=1))
        counts[:, v] += 1
    return special.softmax(logs)
