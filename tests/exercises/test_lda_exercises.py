"""Lesson 6's exercises, answered as students might: in other words than the package's own."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
from scipy import special

from course_lib.exercises import check
from course_lib.samplers import lda


def log_joint_by_urn(n_dk, n_kv, alpha, beta):
    """Adds the tokens one at a time, and so needs no gamma function."""
    total = 0
    for table, prior in (n_dk, alpha), (n_kv, beta):
        for row in table:
            total += sum(math.log(a + j) for n, a in zip(row, prior, strict=True) for j in range(n))
            total -= sum(math.log(sum(prior) + j) for j in range(sum(row)))
    return total


def log_joint_by_gamma(n_dk, n_kv, alpha, beta):
    def b(a):
        return special.gamma(a).prod() / special.gamma(a.sum())

    ratios = [b(n + alpha) / b(alpha) for n in n_dk] + [b(n + beta) / b(beta) for n in n_kv]
    return np.log(ratios).sum()


def returning_inside_the_loop(docs, words, z, *rest):
    sweeping()(docs, words, z[:1], *rest)
    return z


def conditional_by_loop(d, v, n_dk, n_kv, n_k, alpha, beta, total=sum):
    weights = []
    for k in range(len(alpha)):
        theta = (n_dk[d][k] + alpha[k]) / (sum(n_dk[d]) + sum(alpha))
        weights.append(theta * (n_kv[k][v] + beta[v]) / (n_k[k] + total(beta)))
    return [weight / sum(weights) for weight in weights]


def sweep_by_recounting(docs, words, z, n_dk, n_kv, n_k, alpha, beta, rng, own=random.Random(1)):  # noqa: B008
    z = list(z)
    for i in range(len(z)):
        weights = []
        for k in range(len(alpha)):
            others = [j for j in range(len(z)) if j != i and z[j] == k]
            in_document = sum(docs[j] == docs[i] for j in others) + alpha[k]
            of_word = sum(words[j] == words[i] for j in others) + beta[words[i]]
            weights.append(in_document * of_word / (len(others) + sum(beta)))
        (z[i],) = own.choices(range(len(alpha)), weights)
    return z


def sweeping(before=1, after=0, back=1, totals=1):
    """A sweep that takes the token out `before` or `after` its draw, and puts it `back`."""

    def sweep(docs, words, z, n_dk, n_kv, n_k, alpha, beta, rng):
        for i in range(len(z)):
            d, v, old = docs[i], words[i], np.eye(len(n_k), dtype=int)[z[i]]
            n_dk[d] -= before * old
            n_kv[:, v] -= before * old
            n_k -= totals * before * old
            new = rng.multinomial(1, lda.conditional(d, v, n_dk, n_kv, n_k, alpha, beta))
            n_dk[d] += back * new - after * old
            n_kv[:, v] += back * new - after * old
            n_k += totals * (back * new - after * old)
            z[i] = new.argmax()
        return z

    return sweep


@pytest.mark.parametrize(
    ("number", "answer"),
    [
        ("6.1", Fraction(2, 5)),
        ("6.2", log_joint_by_urn),
        ("6.3", 0.182),
        ("6.3", 0.18),
        ("6.4", conditional_by_loop),
        ("6.5", sweep_by_recounting),
        ("6.5", sweeping()),
        ("6.6", lambda p: 2 ** -np.mean(np.log2(np.mean(p, 0)))),
    ],
)
def test_other_right_answers_pass(number, answer):
    verdict = check(number, answer)
    assert verdict.status == "correct", verdict


@pytest.mark.parametrize(
    ("number", "answer", "diagnosis"),
    [
        ("6.1", 0.143, "left out the document's topic proportions"),
        ("6.1", 0.14, "left out the document's topic proportions"),
        ("6.2", log_joint_by_gamma, "overflows"),
        ("6.5", returning_inside_the_loop, "`return` inside the loop"),
        ("6.6", lambda p: np.prod(sum(p) / len(p)) ** (-1 / p.shape[1]), "rounds to 0"),
        ("6.3", 0.060, "left the token in"),
        ("6.3", 0.175, "adds Kβ"),
        ("6.4", lambda *given: conditional_by_loop(*given, lambda beta: 0), "n_k alone"),
        ("6.4", lambda d, v, *rest: conditional_by_loop(d, v, *rest, lambda b: 3 * b[v]), "Kβ"),
        ("6.5", sweeping(before=0, after=1), "still in the counts"),
        ("6.5", sweeping(before=0), "keep growing"),
        ("6.5", sweeping(back=0), "never put it back"),
        ("6.5", sweeping(totals=0), "not the totals"),
        ("6.6", lambda p: 2 ** -np.log2(p).mean(), "average the logarithms over draws"),
    ],
)
def test_traps_written_another_way_are_named(number, answer, diagnosis):
    verdict = check(number, answer)
    assert verdict.status == "mistake" and diagnosis in verdict.message, verdict


def project_sweep(vocabulary=lambda n_kv: n_kv.shape[1], copies=(), tokens=len):
    """Step 6.B with `rng.choice`. It may work on copies of some tables, or miss some tokens."""

    def sweep(docs, words, z, n_dk, n_kv, n_k, alpha, beta, rng):
        n_dk = n_dk.copy() if "n_dk" in copies else n_dk
        n_k = n_kv.sum(axis=1) if "n_k" in copies else n_k
        for i in range(tokens(z)):
            d, v = docs[i], words[i]
            n_dk[d, z[i]] -= 1
            n_kv[z[i], v] -= 1
            n_k[z[i]] -= 1
            p = (n_dk[d] + alpha) * (n_kv[:, v] + beta) / (n_k + vocabulary(n_kv) * beta)
            z[i] = rng.choice(len(p), p=p / p.sum())
            n_dk[d, z[i]] += 1
            n_kv[z[i], v] += 1
            n_k[z[i]] += 1
        return z

    return sweep


def test_a_project_sweep_need_not_compile():
    assert check("6.B", project_sweep()).status == "correct"


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (project_sweep(vocabulary=len), "adds Kβ"),
        (project_sweep(vocabulary=lambda n_kv: 2), "number of columns"),  # the words that occur
        (project_sweep(copies=["n_dk"]), "with wrong n_dk"),
        (project_sweep(copies=["n_k"]), "with wrong n_k"),
        (project_sweep(tokens=lambda z: 1), "`return` inside the loop"),
        (project_sweep(tokens=lambda z: len(z) - 1), "One sweep from"),
    ],
)
def test_a_project_sweep_must_update_everything_rightly(answer, said):
    verdict = check("6.B", answer)
    assert verdict.status in ("mistake", "wrong")
    assert said in verdict.message + verdict.evidence, verdict
