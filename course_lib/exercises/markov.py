"""The exercises of lesson 3."""

import itertools
from collections.abc import Callable

import numpy as np

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case
from course_lib.samplers.examples import T1, T2


def law_after(p: np.ndarray, T: np.ndarray, t: int) -> np.ndarray:
    for _ in range(t):
        p = p @ T
    return p


def period() -> int:
    round_trips = [6, 4]  # A B C D E F A, and A B C D A
    return int(np.gcd.reduce(round_trips))


def stationary(T: np.ndarray) -> np.ndarray:
    k = len(T)
    M = np.eye(k) - T + np.ones((k, k))
    return np.linalg.solve(M.T, np.ones(k))


def vowel_chances() -> tuple[float, float]:
    counts = np.array([[1104, 7534], [7535, 3827]])
    T = counts / counts.sum(axis=1, keepdims=True)
    return T[0, 0], (T @ T)[0, 0]


def in_balance(pi: np.ndarray, T: np.ndarray) -> bool:
    flows = pi[:, None] * T
    return np.allclose(flows, flows.T)


def way_back() -> float:
    flow = 0.25 * 0.6
    return flow / 0.75


def _eigenvector(T: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eig(T.T)
    return vectors[:, values.real.argmax()].real


def _by_powers(t: int) -> list[Mistake]:
    """Running the chain for t steps, from the first state or from a uniform start."""
    message = (
        "You run the chain for many steps. A periodic chain has a stationary distribution but no "
        "limit, and a slow chain may need more steps than you take. Solve the linear system."
    )
    return [
        Mistake(lambda T: np.linalg.matrix_power(T, t)[0], message),
        Mistake(lambda T: np.linalg.matrix_power(T, t).mean(axis=0), message),
    ]


def _checking(pairs: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Callable:
    """A test of balance that looks only at the entries (i, j) for which pairs(i, j) is true."""

    def test(pi: np.ndarray, T: np.ndarray) -> bool:
        flows = pi[:, None] * T
        return np.isclose(flows, flows.T)[pairs(*np.indices(T.shape))].all()

    return test


def _with_flows(flows: np.ndarray) -> Case:
    """The π and T whose flows are in these proportions."""
    return Case(flows.sum(axis=1) / flows.sum(), flows / flows.sum(axis=1, keepdims=True))


def _one_bad_pair(i: int, j: int) -> Case:
    flows = np.array([[10.0, 20, 10, 30], [20, 30, 20, 10], [10, 20, 40, 20], [30, 10, 20, 10]])
    flows[i, j] += 1
    return _with_flows(flows)


_WALK = np.array([[0, 3, 0, 0], [1, 0, 2, 0], [0, 2, 0, 1], [0, 0, 3, 0]]) / 3
_SEESAW = np.array([[0, 1, 0], [0.25, 0, 0.75], [0, 1, 0]])  # period 2, from a uniform start too
_SLOW = np.array([[0.999, 0.001], [0.002, 0.998]])
_CYCLE = np.roll(np.eye(3), 1, axis=1)
_ROADS = np.array([[1.0, 3, 7], [3, 2, 1], [7, 1, 9]])  # symmetric, so the flows agree, to rounding
_FIVE = np.array(
    [[5, 5, 0, 0, 0], [0, 2, 8, 0, 0], [1, 0, 3, 6, 0], [0, 0, 0, 9, 1], [7, 0, 0, 3, 0]]
)
_UNSCALED = "The proportions are right, but the vector has length 1. Divide it by its sum."

EXERCISES = {
    "3.1": Exercise(
        task="the distribution after t steps, as an array with one probability per state",
        solution=law_after,
        may_change=["p"],
        probes=[
            Case(np.array([0.5, 0.2, 0.3]), T1, 1),
            Case(np.array([0.0, 1, 0]), T1, 3),
            Case(np.array([0.1, 0.2, 0.3, 0.4]), _WALK, 4),
            Case(np.array([0.5, 0.2, 0.3]), T1, 0),
            Case(np.array([1.0, 0]), _SLOW, 150),
        ],
        mistakes=[
            Mistake(
                lambda p, T, t: law_after(p, T.T, t),
                "You compute T p, which is not a distribution. Each row of T belongs to the state "
                "that the chain leaves, so p goes on the left: `p @ T`.",
            ),
            Mistake(
                lambda p, T, t: p @ T**t,
                "`T ** t` raises each entry to the power t. You need t matrix products.",
            ),
            Mistake(lambda p, T, t: p @ T, "You take one step, whatever t is."),
            Mistake(lambda p, T, t: law_after(p, T, t + 1), "You take one step too many."),
            Mistake(lambda p, T, t: law_after(p, T, t - 1), "You take one step too few."),
        ],
        hints=[
            "`@` is NumPy's matrix product.",
            "Replace `p` by the next distribution, and repeat that `t` times.",
        ],
        reasoning="Each pass of the loop is $p_{t+1} = p_t T$. The one-line answer `p @ "
        "np.linalg.matrix_power(T, t)` is also right.",
    ),
    "3.2": Exercise(
        task="the period of state A, as a whole number",
        solution=period,
        probes=[Case()],
        mistakes=[
            Mistake(
                lambda: 4,
                "That is the shortest round trip. The period must divide the length of every round "
                "trip, and there is a longer one.",
            ),
            Mistake(
                lambda: 6,
                "That is the length of the whole ring. There is also a shorter route, by the arrow "
                "from D to A.",
            ),
            Mistake(
                lambda: 12, "That is the least common multiple. Take the greatest common divisor."
            ),
            Mistake(
                lambda: 1,
                "Having two routes does not always make the period 1. Can you return in an odd "
                "number of steps?",
            ),
        ],
        hints=["There are two routes from A back to A. How long is each?"],
        reasoning="Every round trip is made of loops of length 4 and 6, so returns happen at 4, 6, "
        "8, 10 and so on. The period is 2, although no trip takes 2 steps.",
    ),
    "3.3": Exercise(
        task="the stationary distribution, as an array that sums to 1",
        solution=stationary,
        probes=[
            Case(T1),
            Case(T2),
            Case(_SEESAW),
            Case(_SLOW),
            Case(_FIVE / 10),
        ],
        mistakes=[
            Mistake(
                lambda T: np.full(len(T), 1 / len(T)),
                "Your answer is uniform for every chain. That is what solving M π = 1 gives, with "
                "π as a column. Here π is a row, so transpose M.",
            ),
            Mistake(_eigenvector, _UNSCALED),
            Mistake(lambda T: abs(_eigenvector(T)), _UNSCALED),
            *(m for t in (10, 20, 50, 100, 200, 500, 1000, 10_000) for m in _by_powers(t)),
        ],
        hints=[
            "With `k = len(T)`, the matrix is `M = np.eye(k) - T + np.ones((k, k))`.",
            "Transposing both sides of $\\pi M = (1, \\dots, 1)$ puts the unknown on the right of "
            "the matrix, as `solve` requires.",
        ],
        reasoning="We transpose $M$ because `solve` expects a column, and $\\pi$ is a row. The "
        "system does not involve a limit, so it works for periodic chains too. It is singular "
        "exactly when there is more than one closed class.",
    ),
    "3.4": Exercise(
        task="two probabilities: a vowel one letter after a vowel, and two letters after a vowel",
        solution=vowel_chances,
        probes=[Case(rtol=0.02)],
        mistakes=[
            Mistake(
                lambda: (1104 / 20_000, (1104**2 + 7534 * 7535) / 20_000**2),
                "You divide by all 20,000 letters. Divide each row by its own total.",
            ),
            Mistake(
                lambda: (vowel_chances()[0], vowel_chances()[0] ** 2),
                "Your second number covers only vowel, vowel, vowel. The middle letter may also be "
                "a consonant.",
            ),
            Mistake(
                lambda: (vowel_chances()[0], vowel_chances()[1] - vowel_chances()[0] ** 2),
                "Your second number covers only vowel, consonant, vowel. The middle letter may "
                "also be a vowel.",
            ),
            Mistake(
                lambda: (vowel_chances()[0], 0.432),
                "Your second number is the long-run proportion of vowels. After only two steps, "
                "the first letter still matters.",
            ),
        ],
        hints=[
            "Turn each row of counts into a row of $T$.",
            "Two steps are described by $T^2$, which is `T @ T`.",
        ],
        reasoning="About 0.128 and 0.595, on either side of the long-run proportion of 0.432. The "
        "second number adds two paths: the middle letter is a vowel, or it is a consonant. It is "
        "high because vowels and consonants tend to alternate.",
    ),
    "3.5": Exercise(
        task="True if π and T satisfy detailed balance, and False if not",
        solution=in_balance,
        probes=[
            Case(np.array([0.2, 0.4, 0.4]), T2),
            Case(np.array([32, 14, 17]) / 63, T1),
            Case(np.full(3, 1 / 3), _CYCLE),
            Case(np.array([0.9, 0.1]), np.full((2, 2), 0.5)),
            Case(np.array([0.8, 0.2]), np.array([[0.6, 0.4], [0.1, 0.9]])),
            _with_flows(_ROADS),
            _with_flows(_FIVE + _FIVE.T),
            *(_one_bad_pair(i, j) for i, j in itertools.permutations(range(4), 2)),
            Case(np.full(2, 1 / 2), np.array([[0.9, 0.1], [0.1, 0.9]])),
        ],
        mistakes=[
            Mistake(
                lambda pi, T: np.allclose(T, T.T),
                "You test whether T is symmetric. It is the flows that must match: weight each row "
                "of T by π.",
            ),
            Mistake(
                lambda pi, T: np.allclose(pi @ T, pi),
                "You test whether π is stationary. That is weaker: a one-way cycle passes it. "
                "Compare each flow with its opposite.",
            ),
            Mistake(
                lambda pi, T: np.allclose(pi * T, (pi * T).T),
                "You combine each entry of T with π of the state where the move ends, as `pi * T` "
                "does. A flow uses π of the state where it starts: `pi[:, None] * T`.",
            ),
            Mistake(
                lambda pi, T: np.array_equal(pi[:, None] * T, pi * T.T),
                "You test for exact equality, which fails when there are rounding errors. Use "
                "`np.allclose`.",
            ),
            Mistake(
                lambda pi, T: True,
                "You always answer True. Every pair must balance, so one bad pair means False.",
            ),
            Mistake(
                _checking(lambda i, j: i + j == 1),
                "You test only the first pair of states. Every pair must balance.",
            ),
            Mistake(
                _checking(lambda i, j: i == 0),
                "You test only the pairs that include the first state. Is `return True` inside a "
                "loop? It must come after every pair has been tested.",
            ),
            Mistake(
                _checking(lambda i, j: abs(i - j) == 1),
                "You test only neighbouring states, i and i + 1. Every pair must balance.",
            ),
        ],
        hints=[
            "Build the matrix of flows, whose entry $(i, j)$ is $\\pi_i T_{ij}$.",
            "Detailed balance says that this matrix equals its transpose, up to rounding.",
        ],
        reasoning="`pi[:, None]` is a column, so it scales row $i$ by $\\pi_i$. A reversible chain "
        "is one whose matrix of flows is symmetric, whether or not $T$ is.",
    ),
    "3.6": Exercise(
        task="the probability of moving from the second state to the first",
        solution=way_back,
        probes=[Case(rtol=0.01)],
        mistakes=[
            Mistake(
                lambda: 0.6, "That makes T symmetric, with stationary distribution (1/2, 1/2)."
            ),
            Mistake(lambda: 0.15, "That is the flow. Divide it by the second state's probability."),
            Mistake(lambda: 0.8, "That is the probability of staying in the second state."),
            Mistake(
                lambda: 1.8,
                "Your ratio is inverted. The chain must leave the more probable state with the "
                "smaller probability.",
            ),
            Mistake(
                lambda: 0.4,
                "That is the probability of staying in the first state. Rows sum to 1, but columns "
                "need not.",
            ),
        ],
        hints=[
            "How large is the flow from the first state to the second? The flow back must match it."
        ],
        reasoning="The flow out is $0.25 \\times 0.6 = 0.15$, so the move back has probability "
        "$0.15/0.75 = 0.2$. Only the ratio of the two values of $\\pi$ was needed. The next lesson "
        "is built on that fact.",
    ),
}
