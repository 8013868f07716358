"""The exercises of lesson 4."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from course_lib.exercises.checker import Exercise, Mistake
from course_lib.exercises.probes import Case, Frequencies, in_bins


def alphas() -> tuple[float, float]:
    r = (4 * 0.3) / (6 * 0.5)
    return min(1, r), min(1, 1 / r)


def walk_step(z: float, log_p: Callable, sigma: float, rng: Generator) -> float:
    z_star = z + sigma * rng.normal()
    log_r = log_p(z_star) - log_p(z)
    return z_star if math.log(rng.random()) < log_r else z


def mh_step(z: float, log_p: Callable, draw: Callable, log_q: Callable, rng: Generator) -> float:
    z_star = draw(z, rng)
    log_r = log_p(z_star) + log_q(z, z_star) - log_p(z) - log_q(z_star, z)
    return z_star if math.log(rng.random()) < log_r else z


def positive_step(z: float, sigma: float, rng: Generator) -> float:
    z_star = z + sigma * rng.normal()
    if z_star < 0:  # p is zero there, so r is zero: an ordinary rejection
        return z
    return z_star if math.log(rng.random()) < z - z_star else z


def error() -> float:
    ess = 20_000 / 8
    return 2.6 / math.sqrt(ess)


def simple_rhat(draws: np.ndarray) -> float:
    within = draws.var(axis=1, ddof=1).mean()
    between = draws.mean(axis=1).var(ddof=1)
    return math.sqrt((within + between) / within)


def _normal(z: Any) -> Any:
    return -z * z / 2 - 3


def _gamma(z: Any) -> Any:
    return 2 * np.log(z) - z


def _stretch(z: float, rng: Generator) -> float:
    return z * math.exp(rng.normal())


def _log_stretch(to: Any, given: Any) -> Any:
    return -np.log(to) - np.log(to / given) ** 2 / 2 - math.log(2 * math.pi) / 2


def _one_step(setting: str, call: Callable, z: float, log_p: Any, log_q: Any, edges: list) -> Any:
    """Where one step from z lands. The law is the integral of qα, and the rest stays at z."""
    grid, width = np.linspace(2 * edges[0] - z if edges[0] < 0 else 1e-6, 40, 40_001, retstep=True)
    log_r = log_p(grid) + log_q(z, grid) - log_p(z) - log_q(grid, z)
    moved = np.cumsum(np.exp(log_q(grid, z) + np.minimum(0, log_r))) * width
    name, law = in_bins(edges, lambda x: np.interp(x, grid, moved) / moved[-1])

    def observe(answer: Callable, rng: Generator) -> list[str]:
        new = call(answer, rng)
        return ["stayed"] if float(new) == z else name(new)

    exact = {"stayed": 1 - moved[-1]} | {where: share * moved[-1] for where, share in law.items()}
    return Frequencies(setting, observe, lambda: exact)


def _walk_from(z: float, sigma: float) -> Frequencies:
    return _one_step(
        f"One step from z = {z} on N(0, 1), with σ = {sigma}",
        lambda answer, rng: answer(z, _normal, sigma, rng),
        z,
        _normal,
        lambda to, given: stats.norm.logpdf(to, given, sigma),
        [-2, -1, 0, 1, 2] if z < 2 else [-2, 0, 1, 2, 2.5, 3],
    )


def _stretch_from(z: float) -> Frequencies:
    return _one_step(
        f"One step from z = {z} on Gamma(3), proposing z times a random factor",
        lambda answer, rng: answer(z, _gamma, _stretch, _log_stretch, rng),
        z,
        _gamma,
        _log_stretch,
        [0.5, 1, 2, 3, 5],
    )


def _accepting(rule: Callable[[float, float, float], bool]) -> Callable:
    """A random-walk step with another rule(u, log p(z*), log p(z))."""

    def step(z: float, log_p: Callable, sigma: float, rng: Generator) -> float:
        z_star = z + sigma * rng.normal()
        return z_star if rule(rng.random(), log_p(z_star), log_p(z)) else z

    return step


def _one_sided(back: int, forth: int) -> Callable:
    """An MH step that counts only one direction of the proposal."""
    return lambda z, log_p, draw, log_q, rng: mh_step(
        z, log_p, draw, lambda to, given: (back if to == z else forth) * log_q(to, given), rng
    )


def _until_moved(step: Callable) -> Callable:
    def insist(z: float, *rest: Any) -> float:
        while (new := step(z, *rest)) == z:
            pass
        return new

    return insist


def _dropping(answer: Callable) -> str:
    rng, chain = np.random.default_rng(0), [0.0]
    for _ in range(10_000):
        chain.append(answer(chain[-1], _normal, 2.4, rng))
    return (
        f"On N(0, 1), your chain has variance {np.var(chain):.2f}, not 1, and never repeats a "
        "state. Are you dropping rejected steps? After a rejection, return z itself."
    )


def _walled(mend: Callable[[float, float, Generator], float]) -> Callable:
    """A step on the exponential density that gets its proposal from mend(z, sigma, rng)."""
    return lambda z, sigma, rng: mh_step(
        z, lambda x: -x, lambda x, rng: mend(x, sigma, rng), lambda to, given: 0, rng
    )


def _redraw(z: float, sigma: float, rng: Generator) -> float:
    while (z_star := rng.normal(z, sigma)) < 0:
        pass
    return z_star


_EXPONENTIAL_BIN, _EXPONENTIAL_LAW = in_bins([0, 0.05, 0.4, 1, 2], stats.expon.cdf)


def _five_steps(answer: Callable, rng: Generator) -> list[str]:
    z = rng.exponential()
    for _ in range(5):
        z = float(answer(z, 1.5, rng))
    return ["exactly 0"] if z == 0 else _EXPONENTIAL_BIN(z)


def _ever_moves(answer: Callable, rng: Generator) -> list[str]:
    return ["moved" if any(answer(1.0, 1.5, rng) != 1 for _ in range(200)) else "never moved"]


_DROPPING = "Your step never stays where it is. After a rejection, return z: do not propose again."
_HALF_THE_TERM = "You use q in one direction only. Add log q(z | z*), and subtract log q(z* | z)."

EXERCISES = {
    "4.1": Exercise(
        task="two probabilities: α for the move from z to z*, then α for the move back",
        solution=alphas,
        probes=[Case(rtol=0.01)],
        mistakes=[
            Mistake(lambda: (4 / 6, 1), "You compared the two values of p, and left out q."),
            Mistake(
                lambda: (1, 0.9), "Your q is upside down. The chance of the way back goes on top."
            ),
            Mistake(lambda: (0.4, 2.5), "Those are the ratios r. A probability cannot be above 1."),
            Mistake(
                lambda: (1, 0.4), "You trimmed the smaller flow. It is the larger that must shrink."
            ),
        ],
        hints=[
            "Work out the two proposed flows: $\\tilde p$ where the move starts, times $q$ of the "
            "move.",
            "The flow from $z$ is $6 \\times 0.5$. What share of it must pass to match the flow "
            "back?",
        ],
        reasoning="The proposed flows are 3 from $z$ and 1.2 from $z^*$. We keep all of the "
        "smaller and $1.2/3 = 0.4$ of the larger. The unknown constant multiplies both, so it "
        "cancels.",
    ),
    "4.2": Exercise(
        task="the chain's next state, as one number",
        solution=walk_step,
        probes=[_walk_from(0.5, 2.4), _walk_from(2.2, 0.5)],
        mistakes=[
            Mistake(_until_moved(walk_step), _dropping),
            Mistake(
                _accepting(lambda u, new, old: new >= old),
                "You move only uphill, as if r had to reach 1. That climbs to the peak and stays. "
                "Accept a downhill move with probability r.",
            ),
            Mistake(
                _accepting(lambda u, new, old: u < new - old),
                "You compare u with log r. Compare log u with log r, or u with r.",
            ),
            Mistake(
                _accepting(lambda u, new, old: u < new / old),
                "You divide the logarithms. The log of a ratio is a difference of logs.",
            ),
            Mistake(
                _accepting(lambda u, new, old: math.log(u) < old - new),
                "Your ratio is upside down, so the chain flees from the peak. p(z*) goes on top.",
            ),
            Mistake(
                _accepting(lambda u, new, old: math.log(u) > new - old),
                "You move when you should stay, and stay when you should move. Accept when u < r.",
            ),
            Mistake(_accepting(lambda *_: True), "You accept every proposal, so p plays no part."),
            Mistake(
                lambda z, log_p, sigma, rng: walk_step(z, log_p, sigma**2, rng),
                "Your steps have size σ². `rng.normal` takes a standard deviation, not a variance.",
            ),
            Mistake(
                lambda z, log_p, sigma, rng: walk_step(z, log_p, 1, rng),
                "Your steps have size 1, whatever `sigma` is.",
            ),
            Mistake(
                lambda z, log_p, sigma, rng: mh_step(
                    z, log_p, lambda z, rng: rng.normal(0, sigma), lambda *_: 0, rng
                ),
                "Your proposals are centred on 0. Add the noise to the current state, z.",
            ),
        ],
        hints=[
            "`rng.normal(z, sigma)` proposes a point, and `rng.random()` gives $u$.",
            "In logs, $r = p(z^*)/p(z)$ becomes `log_p(z_star) - log_p(z)`. Compare it with $\\log "
            "u$.",
            "There are two ways out of the function, and each returns a state. You need no loop.",
        ],
        reasoning="No `min` is needed: when $r \\ge 1$, the test $u < r$ always succeeds. The "
        "function returns a state either way, so a rejection appears in the chain as a repeat.",
    ),
    "4.3": Exercise(
        task="the chain's next state, as one number",
        solution=mh_step,
        probes=[_stretch_from(1.0), _stretch_from(4.0)],
        mistakes=[
            Mistake(
                lambda z, log_p, draw, log_q, rng: mh_step(z, log_p, draw, lambda *_: 0, rng),
                "You leave out the Hastings term, q(z | z*) / q(z* | z). This proposal is not "
                "symmetric, and without the term a chain on Gamma(3) has mean 2, not 3.",
            ),
            Mistake(
                lambda z, log_p, draw, log_q, rng: mh_step(
                    z, log_p, draw, lambda a, b: log_q(b, a), rng
                ),
                "Your Hastings term is upside down. The way back, `log_q(z, z_star)`, is added, "
                "and the way forth is subtracted.",
            ),
            Mistake(_one_sided(back=1, forth=0), _HALF_THE_TERM),
            Mistake(_one_sided(back=0, forth=1), _HALF_THE_TERM),
            Mistake(_until_moved(mh_step), _DROPPING),
        ],
        hints=[
            "Start from your random-walk step. Only the proposal and the ratio change.",
            "`log_q(a, b)` is $\\log q(a \\mid b)$. The top of $r$ holds the move back, to $z$ "
            "from $z^*$.",
        ],
        reasoning="The top of $r$ is the flow back from $z^*$, and the bottom is the flow out from "
        "$z$. Each is $p$ where the move starts, times $q$ of that move.",
    ),
    "4.4": Exercise(
        task="the next state of a chain whose stationary density is exp(-z) on z ≥ 0",
        solution=positive_step,
        probes=[
            Frequencies(
                "Five steps from an exact draw, with σ = 1.5", _five_steps, lambda: _EXPONENTIAL_LAW
            ),
            Frequencies("200 tries from z = 1", _ever_moves, lambda: {"moved": 1}, n=20),
        ],
        mistakes=[
            Mistake(
                _walled(_redraw),
                "Your chain is too seldom near 0. Are you redrawing proposals that fall below it? "
                "That makes q asymmetric near the wall. Count such a proposal as a rejection.",
            ),
            Mistake(
                _walled(lambda z, sigma, rng: max(0.0, rng.normal(z, sigma))),
                "Your chain piles up at exactly 0. Do not clip a proposal to the wall: reject it.",
            ),
            Mistake(
                _walled(lambda z, sigma, rng: rng.normal(z, sigma)),
                "Your chain goes below 0, where the density is zero and not exp(-z).",
            ),
            Mistake(
                lambda z, sigma, rng: walk_step(z, lambda x: x if x >= 0 else -np.inf, sigma, rng),
                "Your chain runs away from 0, so the ratio is upside down. Here log r is z - z*.",
            ),
            Mistake(_until_moved(positive_step), _DROPPING),
        ],
        hints=[
            "What is $p(z^*)$ when $z^* < 0$? What does that make $r$?",
            "For $z^* \\ge 0$, $\\log r = -z^* - (-z)$.",
        ],
        reasoning="A proposal below zero has $p(z^*) = 0$, so it is rejected like any other and "
        "the state repeats. Those repeats are what keep the density highest at the wall.",
    ),
    "4.5": Exercise(
        task="the Monte Carlo standard error of the chain's mean",
        solution=error,
        probes=[Case(rtol=0.04)],
        mistakes=[
            Mistake(
                lambda: 2.6 / 20_000**0.5,
                "That would be right for independent draws. Use the ESS for n.",
            ),
            Mistake(
                lambda: 8 * 2.6 / 20_000**0.5,
                "τ multiplies the variance, so only √τ multiplies the error.",
            ),
            Mistake(
                lambda: 2.6**2 / 2500, "That is the variance of the mean. Take its square root."
            ),
            Mistake(lambda: 2.6 / 2500, "Divide by the square root of the ESS."),
            Mistake(lambda: 2500, "That is the effective sample size. One step remains."),
        ],
        hints=["How many independent draws are these 20,000 worth?"],
        reasoning="The run is worth $20000/8 = 2500$ independent draws, so the error is "
        "$2.6/50 = 0.052$. Ignoring the autocorrelation would claim 0.018.",
    ),
    "4.6": Exercise(
        task="one number, the square root of (W + B) / W",
        solution=simple_rhat,
        probes=[
            Case(np.array([[0.0, 1, 2], [4, 6, 8]])),
            Case(np.array([[1.0, 3], [2, 3], [0, 5]])),
        ],
        mistakes=[
            Mistake(
                lambda x: simple_rhat(x.T), "You treat the columns as chains. Each row is a chain."
            ),
            Mistake(
                lambda x: simple_rhat(x) ** 2,
                "That is the ratio of variances. Take its square root.",
            ),
            Mistake(
                lambda x: math.sqrt(1 + x.mean(axis=1).var() / x.var(axis=1).mean()),
                "Nearly: NumPy's `var` divides by n unless you pass `ddof=1`.",
            ),
            Mistake(
                lambda x: math.sqrt(1 + x.mean(axis=1).std(ddof=1) / x.std(axis=1, ddof=1).mean()),
                "You use standard deviations. W and B are variances.",
            ),
        ],
        hints=[
            "`draws.mean(axis=1)` and `draws.var(axis=1, ddof=1)` give one number per chain.",
            "$W$ is the mean of the variances, and $B$ is the variance of the means.",
        ],
        reasoning="If the chains agree, their means differ only by Monte Carlo error, so $B$ is "
        "tiny beside $W$. If they sit in different modes, $B$ grows with the squared gaps between "
        "them.",
    ),
}
