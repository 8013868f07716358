"""Lesson 6's problems: a planted bug, four fits to judge, and a conditional to derive."""

import numpy as np
from numpy import ndarray as Array
from scipy import special

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case
from course_lib.samplers import lda


def predict_words(thetas: Array, phis: Array) -> Array:
    predictions = thetas @ phis  # (chain, document, word)
    return predictions.mean(axis=0)


def fit_letters() -> tuple[str, ...]:
    return ("D", "A", "C", "B")


def document_conditional(x: Array, m: Array, n_kv: Array, alpha: float, beta: float) -> Array:
    def log_b(rows: Array) -> Array:
        return special.gammaln(rows).sum(axis=1) - special.gammaln(rows.sum(axis=1))

    log_prior = np.log(m + alpha)
    log_likelihood = log_b(n_kv + beta + x) - log_b(n_kv + beta)
    return special.softmax(log_prior + log_likelihood)


def _with_fixed_counts(x: Array, m: Array, n_kv: Array, alpha: float, beta: float) -> Array:
    phi = (n_kv + beta) / (n_kv + beta).sum(axis=1, keepdims=True)
    return special.softmax(np.log(m + alpha) + np.log(phi) @ x)


def _without_logarithms(x: Array, m: Array, n_kv: Array, alpha: float, beta: float) -> Array:
    weights = (m + alpha) * np.exp(lda.log_b(n_kv + beta + x) - lda.log_b(n_kv + beta))
    return weights / weights.sum()


_THETAS = np.array([[[0.9, 0.1], [0.2, 0.8]], [[0.2, 0.8], [0.7, 0.3]], [[0.6, 0.4], [0.1, 0.9]]])
_MONEY, _RIVERS = [0.6, 0.3, 0.1, 0.0], [0.1, 0.0, 0.2, 0.7]
_PHIS = np.array([[_MONEY, _RIVERS], [_RIVERS, _MONEY], [[0.4, 0.4, 0.1, 0.1], _RIVERS]])
_N_KV = np.array([[4, 0, 1, 1], [0, 3, 0, 1], [1, 1, 1, 0]])
_SIMILAR = np.array([[300, 200, 250, 260], [280, 215, 255, 250]])

EXERCISES = {
    "6.7": Exercise(
        task="the mean of the chains' predictions, as an array of shape (D, V)",
        solution=predict_words,
        probes=[Case(_THETAS, _PHIS), Case(_THETAS[:2], _PHIS[:2])],
        mistakes=[
            Mistake(
                lambda thetas, phis: thetas.mean(axis=0) @ phis.mean(axis=0),
                "You still average θ and φ over the chains. Is topic 0 the same topic in every "
                "chain?",
            ),
            Mistake(
                lambda thetas, phis: (thetas @ phis).sum(axis=0),
                "You add the chains' predictions. Divide by the number of chains.",
            ),
            Mistake(
                lambda thetas, phis: thetas[0] @ phis[0],
                "You use only the first chain. Make this prediction for every chain, and average.",
            ),
            Mistake(
                lambda thetas, phis: thetas @ phis,
                "You return one prediction for each chain. Average them.",
            ),
        ],
        hints=[
            "Suppose that two chains find the same topics, but number them in a different order. "
            "What is the mean of their φ?",
            "Which quantity does not depend on how the topics are numbered?",
        ],
        reasoning="Each chain numbers its topics in its own way. Averaging $\\varphi$ therefore "
        "blends different topics, and all documents get almost the same prediction. The product "
        "$\\theta\\varphi$ sums over the topics, so their order does not matter. Multiply within "
        "each chain first, and then average.",
    ),
    "6.8": Exercise(
        task="four letters, in the order of the four descriptions",
        solution=fit_letters,
        probes=[Case()],
        mistakes=[
            Mistake(
                lambda: ("C", "A", "D", "B"),
                "A large β adds the same amount to every word. Does that make a topic irregular, "
                "or even?",
            ),
            Mistake(
                lambda: ("A", "D", "C", "B"),
                "A chain starts from random topics. Which line is still close to that start?",
            ),
        ],
        hints=[
            "What does φ look like when every token has a random topic? What must a topic do if "
            "there are more bars than topics?"
        ],
        reasoning="D is still close to its random start. In A, five topics must cover ten bars, "
        "so they hold several bars each. C has found the bars, but a large $\\beta$ gives every "
        "other word some probability too. B shows single, clean bars.",
    ),
    "6.9": Exercise(
        task="K probabilities that sum to 1, one for each topic",
        solution=document_conditional,
        probes=[
            Case(np.array([2, 1, 0, 1]), np.array([3, 1, 0]), _N_KV, 0.5, 0.25),
            Case(np.array([290, 210, 250, 255]), np.array([2, 5]), _SIMILAR, 2.0, 0.1),
        ],
        mistakes=[
            Mistake(
                _with_fixed_counts,
                "You multiply one factor for each token, all from the same counts. But each token "
                "of the document changes the counts for the next one. Use the ratio of two Bs.",
            ),
            Mistake(
                lambda x, m, *rest: document_conditional(x, 0 * m, *rest),
                "Your result does not depend on m. The ratio of the first factors gives m_k + α.",
            ),
            Mistake(
                lambda x, m, n_kv, alpha, beta: special.softmax(
                    np.log(m + alpha) + lda.log_b(n_kv + beta + x)
                ),
                "You dropped B of the topic's counts without the document. It differs between "
                "topics, so you must divide by it.",
            ),
            Mistake(
                _without_logarithms,
                "Your result is right for a short document. For a long one, the weights are too "
                "small to store. Keep their logarithms, and use `special.softmax`.",
            ),
        ],
        hints=[
            "Divide the joint with the document in topic $k$ by the joint without the document. "
            "Which two factors change?",
            "The vector $m$ gains 1 in place $k$, so its ratio simplifies. Topic $k$'s row gains "
            "the whole vector $x$, so keep its ratio as two values of $B$.",
        ],
        reasoning="The factors of all other topics cancel. The first factor gives $m_k + \\alpha$, "
        "divided by a constant. So topic $k$ has the weight $(m_k + \\alpha)\\,"
        "B(n_{k\\cdot} + \\beta + x)/B(n_{k\\cdot} + \\beta)$. For a document of one token, this "
        "has the same form as LDA's conditional.",
    ),
}
