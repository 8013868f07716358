"""The exercises of lesson 3."""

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
        "You look for the limit of the law. A periodic chain has a stationary law but no limit, "
        "and a slow chain may need more steps than you take. Solve the linear system."
    )
    return [
        Mistake(lambda T: np.linalg.matrix_power(T, t)[0], message),
        Mistake(lambda T: np.linalg.matrix_power(T, t).mean(axis=0), message),
    ]


def _compare_flows(same: Callable[[np.ndarray, np.ndarray], bool]) -> Callable:
    return lambda pi, T: same(pi[:, None] * T, (pi[:, None] * T).T)


_WALK = np.array([[0, 3, 0, 0], [1, 0, 2, 0], [0, 2, 0, 1], [0, 0, 3, 0]]) / 3
_SEESAW = np.array([[0, 1, 0], [0.25, 0, 0.75], [0, 1, 0]])  # period 2, from a uniform start too
_CYCLE = np.roll(np.eye(3), 1, axis=1)
_ROADS = np.array([[1.0, 3, 7], [3, 2, 1], [7, 1, 9]])  # symmetric, so the flows agree, to rounding
_ONE_GOOD_PAIR = np.array([[2, 2, 0, 0], [2, 0, 2, 0], [0, 0, 2, 2], [0, 2, 0, 2]]) / 4
_UNSCALED = "The proportions are right, but the vector has length 1. Divide it by its sum."

EXERCISES = {
    "3.1": Exercise(
        task="the law after t steps, as an array with one probability per state",
        solution=law_after,
        probes=[
            Case(np.array([0.5, 0.2, 0.3]), T1, 1),
            Case(np.array([0.0, 1, 0]), T1, 3),
            Case(np.array([0.1, 0.2, 0.3, 0.4]), _WALK, 4),
            Case(np.array([0.5, 0.2, 0.3]), T1, 0),
        ],
        mistakes=[
            Mistake(
                lambda p, T, t: law_after(p, T.T, t),
                "You compute T p, which averages along the rows and is not a law. The rows of T "
                "are where the chain comes from, so p goes on the left: `p @ T`.",
            ),
            Mistake(
                lambda p, T, t: p @ T**t,
                "`T ** t` raises each entry to the power t. You need t matrix products.",
            ),
            Mistake(lambda p, T, t: p @ T, "You take one step, whatever t is."),
            Mistake(lambda p, T, t: law_after(p, T, t + 1), "You take one step too many."),
            Mistake(lambda p, T, t: law_after(p, T, t - 1), "You take one step too few."),
        ],
        hints=["`@` is NumPy's matrix product.", "Replace `p` by the next law, `t` times over."],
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
            Mistake(lambda: 6, "That is the whole ring. There is also a short cut, from D to A."),
            Mistake(
                lambda: 12, "That is the least common multiple. Take the greatest common divisor."
            ),
            Mistake(
                lambda: 1,
                "A choice of routes is not enough. Can you return in an odd number of steps?",
            ),
        ],
        hints=["There are two ways round from A. How long is each?"],
        reasoning="Every round trip is made of loops of length 4 and 6, so returns happen at 4, 6, "
        "8, 10 and so on. The period is 2, although no trip takes 2 steps.",
    ),
    "3.3": Exercise(
        task="the stationary law, as an array that sums to 1",
        solution=stationary,
        probes=[
            Case(T1),
            Case(T2),
            Case(_SEESAW),
            Case(np.array([[0.999, 0.001], [0.002, 0.998]])),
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
            "the matrix, where `solve` wants it.",
        ],
        reasoning="The transpose is the only catch. The system never mentions a limit, so it works "
        "for periodic chains too. It is singular exactly when there is more than one closed class.",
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
                "Your second number is the long-run share of vowels. Two steps are too few to "
                "forget the start.",
            ),
        ],
        hints=[
            "Turn each row of counts into a row of $T$.",
            "Two steps are described by $T^2$, which is `T @ T`.",
        ],
        reasoning="About 0.128 and 0.595, on either side of the long-run share of 0.432. The "
        "second eigenvalue is $-0.535$, and a negative one makes the law overshoot at every step, "
        "as vowels and consonants tend to alternate.",
    ),
    "3.5": Exercise(
        task="True if π and T satisfy detailed balance, and False (shown as 0) if not",
        solution=in_balance,
        probes=[
            Case(np.array([0.2, 0.4, 0.4]), T2),
            Case(np.array([32, 14, 17]) / 63, T1),
            Case(np.full(3, 1 / 3), _CYCLE),
            Case(np.array([0.9, 0.1]), np.full((2, 2), 0.5)),
            Case(_ROADS.sum(axis=1) / _ROADS.sum(), _ROADS / _ROADS.sum(axis=1, keepdims=True)),
            Case(np.full(4, 1 / 4), _ONE_GOOD_PAIR),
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
                "You weight each step by π where it ends, as `pi * T` does. A flow takes π where "
                "it starts: `pi[:, None] * T`.",
            ),
            Mistake(
                _compare_flows(np.array_equal),
                "You test for exact equality, which rounding can spoil. Use `np.allclose`.",
            ),
            Mistake(
                _compare_flows(lambda a, b: np.isclose(a, b).any()),
                "You always answer True. Every pair must balance, so one bad pair means False.",
            ),
            Mistake(
                _compare_flows(lambda a, b: np.isclose(a[0, 1], b[0, 1])),
                "You test only the first pair of states. Every pair must balance.",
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
            Mistake(lambda: 0.6, "That makes T symmetric, and the stationary law (1/2, 1/2)."),
            Mistake(lambda: 0.15, "That is the flow. What share of the second state's 0.75 is it?"),
            Mistake(lambda: 0.8, "That is the chance of staying in the second state."),
            Mistake(
                lambda: 1.8,
                "Your ratio is upside down. The likelier state must be left less readily.",
            ),
            Mistake(
                lambda: 0.4,
                "That is the chance of staying in the first state. Rows sum to 1, but columns need "
                "not.",
            ),
        ],
        hints=[
            "How large is the flow from the first state to the second? The flow back must match it."
        ],
        reasoning="The flow out is $0.25 \\times 0.6 = 0.15$, so the way back has probability "
        "$0.15/0.75 = 0.2$. Only the ratio of the two values of $\\pi$ mattered, which is the seed "
        "of the next lesson.",
    ),
}
