"""The exercises of lesson 6."""

import bisect
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray as Array
from numpy.random import Generator
from scipy import special

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies
from course_lib.samplers import lda


def p_money() -> float:
    money, rivers = 0.8 * 0.01, 0.2 * 0.06
    return money / (money + rivers)


def p_topic_0() -> float:
    topic_0 = (1 + 0.5) * (0 + 0.25) / (5 + 1)
    topic_1 = (0 + 0.5) * (2 + 0.25) / (3 + 1)
    return topic_0 / (topic_0 + topic_1)


def my_conditional(
    d: int, v: int, n_dk: Array, n_kv: Array, n_k: Array, alpha: Array, beta: Array
) -> Array:
    document_uses_topic = n_dk[d] + alpha
    topic_uses_word = (n_kv[:, v] + beta[v]) / (n_k + beta.sum())
    weights = document_uses_topic * topic_uses_word
    return weights / weights.sum()


def my_sweep(
    docs: Array,
    words: Array,
    z: Array,
    n_dk: Array,
    n_kv: Array,
    n_k: Array,
    alpha: Array,
    beta: Array,
    rng: Generator,
) -> Array:
    def tally(d: int, v: int, k: int, change: int) -> None:
        n_dk[d, k] += change
        n_kv[k, v] += change
        n_k[k] += change

    for i, (d, v) in enumerate(zip(docs, words, strict=True)):
        tally(d, v, z[i], -1)
        z[i] = rng.choice(len(n_k), p=lda.conditional(d, v, n_dk, n_kv, n_k, alpha, beta))
        tally(d, v, z[i], +1)
    return z


def my_perplexity(p: Array) -> float:
    predictive = p.mean(axis=0)  # over the draws, before any logarithm
    return math.exp(-np.log(predictive).mean())


def my_log_joint(n_dk: Array, n_kv: Array, alpha: Array, beta: Array) -> float:
    def log_b(a: Array) -> float:
        return special.gammaln(a).sum() - special.gammaln(a.sum())

    topics = sum(log_b(row + beta) - log_b(beta) for row in n_kv)
    documents = sum(log_b(row + alpha) - log_b(alpha) for row in n_dk)
    return topics + documents


def _joint(topics: Callable, documents: Callable | None = None) -> Callable:
    """A log joint whose halves are each some function of a table and its prior."""
    return lambda n_dk, n_kv, alpha, beta: topics(n_kv, beta) + (documents or topics)(n_dk, alpha)


def _log_b(a: Array, log_gamma: Callable = special.gammaln) -> Any:
    return log_gamma(a).sum(axis=-1) - log_gamma(a.sum(axis=-1))


def _half(n: Array, prior: Array) -> float:
    return (_log_b(n + prior) - _log_b(prior)).sum()


def _half_by_gamma(n: Array, prior: Array) -> float:
    return (_log_b(n + prior, lambda a: np.log(special.gamma(a))) - _log_b(prior)).sum()


def _whole_table(n: Array, prior: Array) -> float:
    return _log_b((n + prior).ravel()) - _log_b(prior)


def _conditional(total: Callable) -> Callable:
    """A conditional with another denominator."""

    def conditional(d: int, v: int, n_dk: Array, n_kv: Array, n_k: Array, *priors: Array) -> Array:
        alpha, beta = priors
        weights = (n_dk[d] + alpha) * (n_kv[:, v] + beta[v]) / total(n_k, beta, v)
        return weights / weights.sum()

    return conditional


def _unnormalised(document_total: bool) -> Callable:
    return lambda d, v, n_dk, n_kv, n_k, alpha, beta: (
        (n_dk[d] + alpha)
        * (n_kv[:, v] + beta[v])
        / (n_k + beta.sum())
        / ((n_dk[d] + alpha).sum() if document_total else 1)
    )


_N_DK = np.array([[3, 0, 1], [1, 4, 2]])
_N_KV = np.array([[2, 0, 1, 1], [0, 3, 0, 1], [1, 1, 1, 0]])
_TABLES = _N_DK, _N_KV, _N_KV.sum(axis=1)
_TABLE_NAMES = "n_dk", "n_kv", "n_k"
_EVEN = np.full(3, 0.5), np.full(4, 0.25)
_UNEVEN = np.array([0.3, 1.2, 0.7]), np.array([0.1, 0.2, 0.5, 0.8])


def one_sweep(
    docs: list,
    words: list,
    start: list,
    alpha: Any,
    beta: Any,
    shape: tuple[int, int],
    *,
    in_place: bool = False,
) -> Frequencies:
    """The distribution of z after one sweep. `shape` is (K, V), and a prior may be one number.

    With `in_place`, an outcome also names each array that does not match the returned z.
    """
    d, v, (K, V) = np.array(docs), np.array(words), shape

    def count(z: Array, tokens: Any = slice(None)) -> tuple[Array, Array, Array]:
        n_dk = np.zeros((d.max() + 1, K), int)
        n_kv = np.zeros((K, V), int)
        np.add.at(n_dk, (d[tokens], z[tokens]), 1)
        np.add.at(n_kv, (z[tokens], v[tokens]), 1)
        return n_dk, n_kv, n_kv.sum(axis=1)

    def probability(end: Array) -> float:
        z, p = np.array(start), 1.0
        for i, k in enumerate(end):
            others = count(z, np.arange(len(z)) != i)
            p *= lda.conditional(d[i], v[i], *others, alpha, beta)[k]
            z[i] = k
        return p

    def label(z: Any) -> str:
        return " ".join(f"{k:g}" for k in z)

    states = {
        label(z): {"z": np.array(z)} | dict(zip(_TABLE_NAMES, count(np.array(z)), strict=True))
        for z in itertools.product(range(K), repeat=len(start))
    }

    def observe(answer: Callable, rng: Generator) -> list[str]:
        given = {name: array.copy() for name, array in states[label(start)].items()}
        end = label(answer(d, v, *given.values(), alpha, beta, rng))
        if not in_place or end not in states:
            return [end]
        stale = [name for name, array in given.items() if (array != states[end][name]).any()]
        return [f"{end}, with wrong {', '.join(stale)}" if stale else end]

    return Frequencies(
        f"One sweep from z = {label(start)}, with docs = {docs} and words = {words}",
        observe,
        lambda: {end: probability(state["z"]) for end, state in states.items()},
        n=2500,
    )


def faulty_sweep(fault: str) -> Callable:
    """A sweep with one of the SWEEP_FAULTS. It works on lists, because it must be quick."""

    def sweep(*arguments: Any) -> Array:
        *arrays, alphas, betas, rng = arguments
        docs, words, z, n_dk, n_kv, n_k = (array.tolist() for array in arrays)
        alpha, beta = np.full(len(n_k), alphas).tolist(), np.full(len(n_kv[0]), betas).tolist()

        def tally(d: int, v: int, k: int, change: int) -> None:
            n_dk[d][k] += change
            n_kv[k][v] += change
            n_k[k] += change * (fault != "stale totals")

        def weight(d: int, v: int, k: int) -> float:
            extra = len(alpha) * beta[v] if fault == "K beta" else sum(beta)
            total = 1 if fault == "no denominator" else n_k[k] + extra
            return (n_dk[d][k] + alpha[k]) * (n_kv[k][v] + beta[v]) / total

        for i, (d, v, old) in enumerate(zip(docs, words, z, strict=True)):
            tally(d, v, old, 0 if fault in ("removed late", "never removed", "frozen") else -1)
            weights = [weight(d, v, k) for k in range(len(alpha))]
            totals = list(itertools.accumulate(weights))
            z[i] = bisect.bisect(totals, rng.random() * totals[-1])
            if fault == "argmax":
                z[i] = weights.index(max(weights))
            if fault == "removed late":
                tally(d, v, old, -1)
            if fault not in ("never returned", "frozen"):
                tally(d, v, old if fault == "returned to old" else z[i], 1)
            if fault == "first token":
                break
        for array, values in zip(arrays[2:], (z, n_dk, n_kv, n_k), strict=True):
            array[:] = values
        return arrays[2]

    return sweep


_NO_DENOMINATOR = (
    "You dropped the denominator n_k + Σβ. It differs between topics, so it does not cancel. "
    "Without it, large topics are chosen too often."
)
_K_BETA = (
    "Your denominator adds Kβ. A topic is a distribution over the V words, so add Σβ, which is Vβ "
    "when all are equal."
)
SWEEP_FAULTS = {
    "removed late": "The token is still in the counts when you draw, which makes its current topic "
    "too probable. Remove it before you compute the conditional.",
    "never removed": "You add each token to its new topic but never remove it from its old one, so "
    "the counts keep growing.",
    "frozen": "Your counts never change. Remove each token before its draw, and add it to its new "
    "topic.",
    "stale totals": "You update n_dk and n_kv, but not the totals n_k.",
    "returned to old": "You put the token back under its old topic, so the counts never record the "
    "change. Use the new one.",
    "never returned": "You remove each token from the counts and never put it back.",
    "no denominator": _NO_DENOMINATOR,
    "K beta": "Your denominator adds Kβ, or another amount that is too small. It must add the β of "
    "all V words, and V is the number of columns of `n_kv`.",
    "argmax": "You take the most probable topic. Gibbs sampling draws one at random.",
    "first token": "Only the first token is ever redrawn. Is your `return` inside the loop?",
}

EXERCISES = {
    "6.1": Exercise(
        task="one probability: that this token came from the money topic",
        solution=p_money,
        probes=[Case(rtol=0.01)],
        mistakes=[
            Mistake(
                lambda: 0.01,
                "That is P(word | topic), which is what φ holds. You were asked for P(topic | "
                "word), so use Bayes' rule.",
            ),
            Mistake(
                lambda: 1 / 7,
                "You compared the two values of φ, and left out the document's topic proportions "
                "θ, which are the prior.",
            ),
            Mistake(
                lambda: 0.008,
                "That is the probability of the topic and the word together. Divide by the "
                "probability of the word.",
            ),
            Mistake(
                lambda: 0.8,
                "That is the probability before the word is seen. The word is evidence.",
            ),
            Mistake(lambda: 40, "That is a percentage. Give a probability, between 0 and 1."),
            Mistake(lambda: 0.6, "That is the probability of the rivers topic."),
        ],
        hints=[
            "The word can arise in two ways, one for each topic. Each has probability "
            "$\\theta_{dk}\\,\\varphi_{kv}$."
        ],
        reasoning="The two ways have probabilities 0.008 and 0.012, so the answer is $0.008/0.02 = "
        "0.4$. The document makes the money topic more probable, and the word makes the rivers "
        "topic more probable. The answer is proportional to the product of the two factors, and "
        "the sampler's formula has the same form.",
    ),
    "6.2": Exercise(
        task="one number, log p(w, z)",
        solution=my_log_joint,
        probes=[
            Case(_N_DK, _N_KV, *_EVEN),
            Case(_N_DK, _N_KV, *_UNEVEN),
            Case(300 * _N_DK, 300 * _N_KV, *_UNEVEN),
        ],
        mistakes=[
            Mistake(
                _joint(lambda n, prior: _log_b(n + prior).sum()),
                "You left out the priors' normalising constants. Divide by B(β) for each topic and "
                "by B(α) for each document.",
            ),
            Mistake(
                _joint(lambda n, prior: _log_b(n + prior).sum() - _log_b(prior)),
                "You subtract log B(β) and log B(α) only once. Every topic and every document has "
                "its own prior, so each needs its own.",
            ),
            Mistake(
                _joint(lambda n, prior: (_log_b(n + prior) / _log_b(prior)).sum()),
                "You divide the logarithms. The logarithm of a ratio is a difference.",
            ),
            Mistake(
                _joint(_half_by_gamma),
                "Your formula is right for small counts, but Γ overflows above 171. Use "
                "`special.gammaln`, which computes log Γ without computing Γ.",
            ),
            Mistake(
                _joint(_whole_table),
                "You apply B to a whole table at once. It belongs to one row at a time: one topic, "
                "or one document.",
            ),
            Mistake(
                _joint(_half, lambda n, prior: 0),
                "That is log p(w | z), the term for the topics. Add the term for the documents.",
            ),
            Mistake(
                _joint(lambda n, prior: 0, _half),
                "That is log p(z), the term for the documents. Add the term for the topics.",
            ),
            Mistake(
                lambda *given: math.exp(my_log_joint(*given)),
                "That is p(w, z) itself, which would round to zero on a real corpus. Return its "
                "logarithm.",
            ),
        ],
        hints=[
            "First write a helper for $\\log B(a) = \\sum_j \\log\\Gamma(a_j) - "
            "\\log\\Gamma(\\sum_j a_j)$.",
            "Each row of `n_kv` adds `log_b(row + beta) - log_b(beta)`. The rows of `n_dk` do the "
            "same with `alpha`.",
        ],
        reasoning="Products become sums and ratios become differences. Logarithms are necessary "
        "here, because $\\Gamma(172)$ is already too large for a computer's floating-point "
        "numbers.",
    ),
    "6.3": Exercise(
        task="one probability: that the token gets topic 0",
        solution=p_topic_0,
        probes=[Case(rtol=0.018)],
        mistakes=[
            Mistake(
                lambda: 0.0625 / (0.0625 + 1.5 * 3.25 / 5),
                "You left the token in the counts, which makes its current topic too probable. "
                "Take one off each of topic 1's three counts.",
            ),
            Mistake(
                lambda: 0.0625 / (0.0625 + 0.5 * 2.25 / 5),
                "You took the token out of n_dk and n_kv, but not out of n_k.",
            ),
            Mistake(lambda: 0.25, _NO_DENOMINATOR),
            Mistake(lambda: 7 / 40, _K_BETA),
            Mistake(
                lambda: 0.0625, "That is topic 0's weight. Divide it by the sum of both weights."
            ),
            Mistake(lambda: 9 / 11, "That is the probability of topic 1."),
        ],
        hints=[
            "The token has topic 1 now. Take it out of $n_{dk}$, $n_{kv}$ and $n_k$ first.",
            "Without it, its document has counts (1, 0), the word *river* has (0, 2), and the "
            "topics have (5, 3).",
        ],
        reasoning="The weights are 1/16 and 9/32, so the probability is 2/11, about 0.18. The rest "
        "of the document favours topic 0, but the other tokens of *river* favour topic 1 more "
        "strongly.",
    ),
    "6.4": Exercise(
        task="K probabilities that sum to 1, one for each topic",
        solution=my_conditional,
        probes=[Case(0, 1, *_TABLES, *_EVEN), Case(1, 2, *_TABLES, *_UNEVEN)],
        mistakes=[
            Mistake(_conditional(lambda n_k, beta, v: 1), _NO_DENOMINATOR),
            Mistake(_conditional(lambda n_k, beta, v: n_k + len(n_k) * beta[v]), _K_BETA),
            Mistake(
                _conditional(lambda n_k, beta, v: n_k + len(beta) * beta[v]),
                "V times β_v is right only when every word has the same β. Use `beta.sum()`.",
            ),
            Mistake(
                _conditional(lambda n_k, beta, v: n_k + beta[v]),
                "Your denominator adds one word's β. It is the topic's total over all words, so it "
                "adds Σβ.",
            ),
            Mistake(
                _conditional(lambda n_k, beta, v: n_k),
                "Your denominator is n_k alone. Add Σβ, the total of the prior's pseudo-counts.",
            ),
            Mistake(_unnormalised(False), "Those are the right weights. Divide them by their sum."),
            Mistake(
                _unnormalised(True),
                "Even with the document's denominator, these are only weights. Divide them by "
                "their sum.",
            ),
            Mistake(
                lambda d, v, n_dk, n_kv, n_k, alpha, beta: my_conditional(
                    d, v, n_dk, n_kv, n_k, alpha[0], beta
                ),
                "You use the first α for every topic. Topic k has its own, `alpha[k]`.",
            ),
        ],
        hints=[
            "`n_dk[d]`, `n_kv[:, v]`, `n_k` and `alpha` each hold one number per topic, so you "
            "need no loop.",
            "The numerator takes this word's `beta[v]`, and the denominator takes `beta.sum()`. "
            "Normalise last.",
        ],
        reasoning="The formula gives weights that are right up to a constant. With only $K$ of "
        "them, the constant is just their sum. That is why Gibbs sampling is feasible where a sum "
        "over $K^N$ assignments is not.",
    ),
    "6.5": Exercise(
        task="z after one sweep in reading order: an array with one topic for each token",
        solution=my_sweep,
        may_change=["z", "n_dk", "n_kv", "n_k"],
        probes=[
            one_sweep(
                docs=[0, 0, 0, 1],
                words=[1, 1, 1, 0],
                start=[1, 0, 1, 1],
                alpha=np.array([1, 0.2]),
                beta=np.array([0.5, 0.05, 0.5]),
                shape=(2, 3),
            ),
            one_sweep(
                docs=[1, 0, 1],
                words=[3, 0, 3],
                start=[2, 1, 0],
                alpha=np.array([0.1, 0.3, 0.6]),
                beta=np.array([1, 0.2, 0.2, 0.1]),
                shape=(3, 4),
            ),
        ],
        mistakes=[
            *(Mistake(faulty_sweep(fault), message) for fault, message in SWEEP_FAULTS.items()),
            Mistake(
                lambda docs, words, z, *rest: z,
                "z comes back unchanged. Store each new topic in `z[i]`.",
            ),
        ],
        hints=[
            "For token `i`, let `d, v, k = docs[i], words[i], z[i]`. Exactly three counts include "
            "it.",
            "Subtract 1 from those three, draw with `rng.choice(len(n_k), p=...)`, store the draw "
            "in `z[i]`, and add 1 under the new topic.",
        ],
        reasoning="Between tokens the tables always equal a fresh count of $z$, and during a draw "
        "they equal a count of the other tokens. So the time for one update is proportional to "
        "$K$, whatever the size of the corpus.",
    ),
    "6.6": Exercise(
        task="one number, the perplexity of the predictions after averaging them over draws",
        solution=my_perplexity,
        probes=[
            Case(np.array([[0.5, 0.01, 0.2], [0.1, 0.19, 0.05]])),
            Case(np.array([[0.02, 0.3], [0.06, 0.1], [0.001, 0.2]])),
            Case(np.geomspace(1e-5, 1e-2, 4000).reshape(4, 1000)),
        ],
        mistakes=[
            Mistake(
                lambda p: math.exp(-np.log(p).mean()),
                "You average the logarithms over draws. Average the probabilities first, because "
                "the model's prediction is their mean over the draws.",
            ),
            Mistake(
                lambda p: np.exp(-np.log(p).mean(axis=1)).mean(),
                "You score each draw alone, and average the perplexities. Average the draws' "
                "probabilities first, and score that one prediction.",
            ),
            Mistake(
                lambda p: p.mean(axis=0).prod() ** (-1 / p.shape[1]),
                "Your formula is right for a few tokens, but a product of many probabilities "
                "rounds to 0. Average their logarithms instead.",
            ),
            Mistake(
                lambda p: my_perplexity(p[-1:]),
                "You use only the last draw. Average over all of them.",
            ),
            Mistake(
                lambda p: my_perplexity(p.T),
                "You average the probabilities over tokens. The draws are the rows, so use "
                "`axis=0`.",
            ),
            Mistake(
                lambda p: 1 / p.mean(),
                "You average the probabilities over tokens as well. Over tokens, average their "
                "logarithms.",
            ),
            Mistake(
                lambda p: 1 / my_perplexity(p),
                "A minus sign is missing. A perplexity is at least 1.",
            ),
            Mistake(
                lambda p: math.log(my_perplexity(p)),
                "That is the logarithm of the perplexity. Take `exp`.",
            ),
            Mistake(
                lambda p: np.exp(-np.log(p.mean(axis=0)).sum()),
                "You sum the logarithms over tokens. Take their mean.",
            ),
        ],
        hints=[
            "There are two averages: of probabilities over the draws, and then of logarithms over "
            "the tokens."
        ],
        reasoning="A token's predictive probability is a posterior expectation, and we estimate it "
        "like any other, by a mean over draws. The logarithm is concave, so averaging logarithms "
        "instead can only give a worse score.",
    ),
}
