"""The sweep that `fit` runs: exact, and faster because most counts n_kv are zero.

With factor[k] = (n_dk + α_k)/(n_k + Σβ), topic k has the weight factor[k] · (n_kv + β_v).
The K weights are regrouped into three parts, and one uniform dart picks among them:

    word part   factor[k] · n_kv for the other topics. Only those that word v occupies count.
    prior part  factor[k] · β_v for the other topics. A running total gives their sum.
    stay        the whole weight of the token's present topic. Most darts land here.

The first two parts follow Yao, Mimno and McCallum (2009). The table n_kv is stored as n_vk, shape
(V, K). Word v has tokens in the topics `occupied[v, :n_occupied[v]]`, which are in no order.
"""

import numpy as np
from numpy import ndarray as Array

from course_lib.samplers._common import compiled

# The algorithm


@compiled
def sweep(
    docs: Array, words: Array, z: Array, u: Array, n_dk: Array, n_vk: Array, n_k: Array,
    occupied: Array, n_occupied: Array, alpha: Array, beta: Array,
) -> float:  # fmt: skip
    """Redraw each z[i] from its conditional, using the uniform u[i], and update the tables.

    Returns the change in log p(w, z): each move multiplies the joint by p(new)/p(old).
    """
    K, beta_sum = len(alpha), beta.sum()
    factor, ends = np.empty(K), np.empty(K)
    change, ratio = 0.0, 1.0
    for i in range(len(z)):
        d, v, old = docs[i], words[i], z[i]
        if i == 0 or d != docs[i - 1]:
            for k in range(K):
                factor[k] = (n_dk[d, k] + alpha[k]) / (n_k[k] + beta_sum)
            factor_sum = factor.sum()

        # 1. Weigh the parts. Token i is subtracted in the formula, as it will probably stay.
        with_token = factor[old]
        without_token = (n_dk[d, old] - 1 + alpha[old]) / (n_k[old] - 1 + beta_sum)
        stay = without_token * (n_vk[v, old] - 1 + beta[v])
        others = factor_sum - with_token
        prior_part = others * beta[v]
        factor[old] = 0  # keeps the present topic out of the first two parts
        word_part = 0.0
        for j in range(n_occupied[v]):
            word_part += factor[occupied[v, j]] * n_vk[v, occupied[v, j]]
            ends[j] = word_part

        # 2. Lay the parts end to end, and see where the dart lands.
        dart = u[i] * (word_part + prior_part + stay)
        if dart >= word_part + prior_part:
            new = old
        elif dart < word_part:
            new = occupied[v, first_beyond(dart, ends)]
        else:
            new = landing((dart - word_part) / beta[v], factor, old)
        if new == old:
            factor[old] = with_token
            continue

        # 3. Move the token. Only two of the factors change.
        ratio *= factor[new] * (n_vk[v, new] + beta[v]) / stay
        if not 1e-200 < ratio < 1e200:  # a logarithm is slow, so wait until one is needed
            change, ratio = change + np.log(ratio), 1.0
        z[i] = new
        n_dk[d, old] -= 1
        n_vk[v, old] -= 1
        n_k[old] -= 1
        n_dk[d, new] += 1
        n_vk[v, new] += 1
        n_k[new] += 1
        update_occupied(v, old, new, n_vk, occupied, n_occupied)
        others -= factor[new]
        factor[old] = without_token
        factor[new] = (n_dk[d, new] + alpha[new]) / (n_k[new] + beta_sum)
        factor_sum = others + factor[old] + factor[new]
    return change + np.log(ratio)


@compiled
def first_beyond(dart: float, ends: Array) -> int:
    """The first j with ends[j] > dart. There must be one."""
    j = 0
    while ends[j] <= dart:
        j += 1
    return j


@compiled
def landing(dart: float, lengths: Array, default: np.uint32) -> np.uint32:
    """The length in which the dart lands, or `default` if rounding carries it past them all."""
    for k in range(len(lengths)):
        dart -= lengths[k]
        if dart < 0:
            return np.uint32(k)
    return default


@compiled
def update_occupied(
    v: int, old: int, new: int, n_vk: Array, occupied: Array, n_occupied: Array
) -> None:
    """After a move, drop `old` from word v's list if it is now empty, and add `new` if it was."""
    if n_vk[v, old] == 0:
        j = 0
        while occupied[v, j] != old:
            j += 1
        n_occupied[v] -= 1
        occupied[v, j] = occupied[v, n_occupied[v]]
    if n_vk[v, new] == 1:
        occupied[v, n_occupied[v]] = new
        n_occupied[v] += 1


def sweep_tables(n_dk: Array, n_kv: Array, n_k: Array) -> list[Array]:
    """n_dk, n_vk, n_k, occupied and n_occupied. Unsigned indices spare Numba a test of sign."""
    n_vk = n_kv.T
    occupied = np.argsort(n_vk == 0, axis=1, kind="stable")
    n_occupied = np.count_nonzero(n_vk, axis=1)
    counts = [table.astype(np.int32, order="C") for table in (n_dk, n_vk, n_k)]
    return [*counts, occupied.astype(np.uint32), n_occupied.astype(np.uint32)]
