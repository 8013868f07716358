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
    if z_star < 0:  # p is zero there, so r is zero and the proposal is rejected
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
    """The log of an unnormalised N(0, 1) density"""
    return -z * z / 2 - 3


def _gamma(z: Any) -> Any:
    """The log of an unnormalised Gamma(3) density"""
    return 2 * np.log(z) - z


def _tiny_laplace(z: Any) -> Any:
    """-|z - 5| - 500"""
    return -abs(z - 5) - 500


def _huge_normal(z: Any) -> Any:
    """500 - (z + 4)² / 18"""
    return 500 - (z + 4) ** 2 / 18


def _stretch(z: float, rng: Generator) -> float:
    return z * math.exp(rng.normal())


def _log_stretch(to: Any, given: Any) -> Any:
    return -np.log(to) - np.log(to / given) ** 2 / 2 - math.log(2 * math.pi) / 2


def _log_walk(sigma: float, drift: float = 0) -> Callable:
    """log q(to | given) for the proposal N(given + drift, σ²)."""
    constant = math.log(sigma * math.sqrt(2 * math.pi))
    return lambda to, given: -(((to - given - drift) / sigma) ** 2) / 2 - constant


def _landing(z: float, new: float, name: Callable) -> list[str]:
    return ["stayed"] if float(new) == z else name(new)


def _one_step(
    setting: str,
    z: float,
    given: tuple,
    log_p: Callable,
    log_q: Callable,
    span: tuple[float, float],
) -> Frequencies:
    """Where answer(z, *given, rng) lands. Moves have the density qα, which is 0 outside `span`."""
    grid, width = np.linspace(*span, 20_001, retstep=True)
    log_r = log_p(grid) + log_q(z, grid) - log_p(z) - log_q(grid, z)
    moved = np.cumsum(np.exp(log_q(grid, z) + np.minimum(0, log_r))) * width
    cdf = moved / moved[-1]
    edges = np.interp([0.05, 0.25, 0.5, 0.75, 0.95], cdf, grid)
    name, if_moved = in_bins(edges, lambda x: np.interp(x, grid, cdf))
    exact = {"stayed": 1 - moved[-1]} | {where: p * moved[-1] for where, p in if_moved.items()}
    return Frequencies(
        f"One step from z = {z} {setting}",
        lambda answer, rng: _landing(z, answer(z, *given, rng), name),
        lambda: exact,
    )


def _walk_from(z: float, sigma: float, log_p: Callable, target: str) -> Frequencies:
    setting, span = f"on {target}, with σ = {sigma}", (z - 8 * sigma, z + 8 * sigma)
    return _one_step(setting, z, (log_p, sigma), log_p, _log_walk(sigma), span)


def _stretch_from(z: float) -> Frequencies:
    setting = "on Gamma(3), proposing z times a random factor"
    return _one_step(setting, z, (_gamma, _stretch, _log_stretch), _gamma, _log_stretch, (1e-6, 40))


def _drift_from(z: float, log_p: Callable, target: str) -> Frequencies:
    log_q = _log_walk(1.5, drift=0.8)
    given = log_p, lambda z, rng: rng.normal(z + 0.8, 1.5), log_q
    setting = f"on {target}, proposing N(z + 0.8, 1.5²)"
    return _one_step(setting, z, given, log_p, log_q, (z - 12, z + 12))


def _far_from_zero(z: float, sigma: float) -> Frequencies:
    """Here every right way to treat a proposal below 0 gives the same step."""
    span = (z - 8 * sigma, z + 8 * sigma)
    return _one_step(f"with σ = {sigma}", z, (sigma,), np.negative, _log_walk(sigma), span)


def _accepting(rule: Callable[[float, float, float], bool]) -> Callable:
    """A random-walk step with another rule(u, log p(z*), log p(z))."""

    def step(z: float, log_p: Callable, sigma: float, rng: Generator) -> float:
        z_star = z + sigma * rng.normal()
        return z_star if rule(rng.random(), log_p(z_star), log_p(z)) else z

    return step


def _mh_accepting(rule: Callable[[float, float, float], bool]) -> Callable:
    """An MH step with another rule(u, log of r's numerator, log of its denominator)."""

    def step(z: float, log_p: Callable, draw: Callable, log_q: Callable, rng: Generator) -> float:
        z_star = draw(z, rng)
        back, forth = log_p(z_star) + log_q(z, z_star), log_p(z) + log_q(z_star, z)
        return z_star if rule(rng.random(), back, forth) else z

    return step


_WRONG_RULES: list[tuple[Callable[[float, float, float], bool], str]] = [
    (
        lambda u, new, old: new >= old,
        "You accept only when r is at least 1. When r is below 1, accept with probability r.",
    ),
    (
        lambda u, new, old: u < new - old,
        "You compare u with log r. Compare log u with log r, or u with r.",
    ),
    (
        lambda u, new, old: u < new / old,
        "You divide the logarithms. The log of a ratio is a difference of logs.",
    ),
    (
        lambda u, new, old: math.log(u) < old - new,
        "Your ratio is inverted, so the chain moves towards low density. p(z*) is in the "
        "numerator.",
    ),
    (
        lambda u, new, old: math.log(u) > new - old,
        "You move when you should stay, and stay when you should move. Accept when u < r.",
    ),
    (lambda *_: True, "You accept all or nearly all proposals. Check the test against r."),
]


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


def _walled(mend: Callable[[float, float, Generator], float]) -> Callable:
    """A step on the exponential density that gets its proposal from mend(z, sigma, rng)."""
    return lambda z, sigma, rng: mh_step(
        z, lambda x: -x, lambda x, rng: mend(x, sigma, rng), lambda to, given: 0, rng
    )


def _redraw(z: float, sigma: float, rng: Generator) -> float:
    while (z_star := rng.normal(z, sigma)) < 0:
        pass
    return z_star


_EXPONENTIAL_BIN, _EXPONENTIAL = in_bins([0, 0.05, 0.4, 1, 2], stats.expon.cdf)


def _five_steps(answer: Callable, rng: Generator) -> list[str]:
    z = rng.exponential()
    for _ in range(5):
        z = float(answer(z, 1.5, rng))
    return ["exactly 0"] if z == 0 else _EXPONENTIAL_BIN(z)


def _near_zero(answer: Callable, rng: Generator) -> list[str]:
    return _landing(0.3, answer(0.3, 1.5, rng), _EXPONENTIAL_BIN)


_DROPPING = (
    "Your step never stays where it is. Are you dropping rejected steps? After a rejection, return "
    "z itself, and do not propose again."
)
_HALF_THE_TERM = "You use q in one direction only. Add log q(z | z*), and subtract log q(z* | z)."

EXERCISES = {
    "4.1": Exercise(
        task="two probabilities: α for the move from z to z*, then α for the move back",
        solution=alphas,
        probes=[Case(rtol=0.01)],
        mistakes=[
            Mistake(lambda: (4 / 6, 1), "You compared the two values of p, and left out q."),
            Mistake(
                lambda: (1, 0.9),
                "Your ratio of q is inverted. The probability of the move back is in the "
                "numerator.",
            ),
            Mistake(lambda: (0.4, 2.5), "Those are the ratios r. A probability cannot be above 1."),
            Mistake(
                lambda: (1, 0.4),
                "The order is reversed. It is the move with the larger flow that is sometimes "
                "rejected.",
            ),
        ],
        hints=[
            "Work out the two proposed flows: $\\tilde p$ where the move starts, times $q$ of the "
            "move.",
            "The flow from $z$ is $6 \\times 0.5$. What fraction of it must be accepted, so that "
            "it equals the flow back?",
        ],
        reasoning="The proposed flows are 3 from $z$ and 1.2 from $z^*$. We accept all of the "
        "smaller and $1.2/3 = 0.4$ of the larger. The unknown constant multiplies both, so it "
        "cancels.",
    ),
    "4.2": Exercise(
        task="the chain's next state, as one number",
        solution=walk_step,
        probes=[
            _walk_from(0.5, 2.4, _normal, "N(0, 1)"),
            _walk_from(2.2, 0.5, _normal, "N(0, 1)"),
            _walk_from(4.5, 1.5, _tiny_laplace, "log p = -|z - 5| - 500"),
            _walk_from(-7.0, 4, _huge_normal, "log p = 500 - (z + 4)² / 18"),
        ],
        mistakes=[
            Mistake(_until_moved(walk_step), _DROPPING),
            *(Mistake(_accepting(rule), message) for rule, message in _WRONG_RULES),
            Mistake(
                lambda z, log_p, sigma, rng: walk_step(z, _normal, sigma, rng),
                "Your step samples N(0, 1), whatever the target is. Call the `log_p` that is "
                "passed in.",
            ),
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
            "Return the proposal if it is accepted, and `z` if it is not. You need no loop.",
        ],
        reasoning="No `min` is needed: when $r \\ge 1$, the test $u < r$ always succeeds. The "
        "function returns a state either way, so a rejection appears in the chain as a repeat.",
    ),
    "4.3": Exercise(
        task="the chain's next state, as one number",
        solution=mh_step,
        probes=[
            _stretch_from(1.0),
            _stretch_from(4.0),
            _drift_from(4.5, _tiny_laplace, "log p = -|z - 5| - 500"),
            _drift_from(-7.0, _huge_normal, "log p = 500 - (z + 4)² / 18"),
        ],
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
                "Your Hastings term is inverted. Add the move back, `log_q(z, z_star)`, and "
                "subtract the move forward, `log_q(z_star, z)`.",
            ),
            Mistake(_one_sided(back=1, forth=0), _HALF_THE_TERM),
            Mistake(_one_sided(back=0, forth=1), _HALF_THE_TERM),
            Mistake(_until_moved(mh_step), _DROPPING),
            *(Mistake(_mh_accepting(rule), message) for rule, message in _WRONG_RULES),
        ],
        hints=[
            "Start from your random-walk step. Only the proposal and the ratio change.",
            "`log_q(a, b)` is $\\log q(a \\mid b)$. The numerator of $r$ has the move back, to $z$ "
            "from $z^*$.",
        ],
        reasoning="The numerator of $r$ is the flow back from $z^*$, and the denominator is the "
        "flow out from $z$. Each is $p$ where the move starts, times $q$ of that move.",
    ),
    "4.4": Exercise(
        task="the state after one random-walk step of size σ, in a chain whose stationary density "
        "is exp(-z) on z ≥ 0",
        solution=positive_step,
        probes=[
            Frequencies(
                "Five steps from an exact draw, with σ = 1.5", _five_steps, lambda: _EXPONENTIAL
            ),
            _far_from_zero(5.0, 0.5),
            _far_from_zero(25.0, 2.4),
        ],
        clues=[Frequencies("One step from z = 0.3, with σ = 1.5", _near_zero, dict)],
        mistakes=[
            Mistake(
                _walled(_redraw),
                "Your chain spends too little time near 0. Are you redrawing proposals that fall "
                "below it? That makes q asymmetric near 0. Count such a proposal as a rejection.",
            ),
            Mistake(
                _walled(lambda z, sigma, rng: max(0.0, rng.normal(z, sigma))),
                "Your chain is often at exactly 0. Do not replace a negative proposal by 0: reject "
                "it.",
            ),
            Mistake(
                _walled(lambda z, sigma, rng: rng.normal(z, sigma)),
                "Your chain goes below 0, where the density is zero and not exp(-z).",
            ),
            Mistake(
                lambda z, sigma, rng: walk_step(z, lambda x: x if x >= 0 else -np.inf, sigma, rng),
                "Your ratio is inverted, so the chain moves away from 0. Here log r is z - z*.",
            ),
            Mistake(
                lambda *given: abs(_walled(lambda z, sigma, rng: rng.normal(z, sigma))(*given)),
                "You change the sign of a negative proposal after it is accepted, so the test used "
                "the density at a different point. Reject such a proposal, or reflect it before "
                "the test.",
            ),
            Mistake(
                lambda z, sigma, rng: rng.exponential(),
                "You draw directly from the exponential distribution, and ignore z. The task asks "
                "for one random-walk step from z.",
            ),
            Mistake(_until_moved(positive_step), _DROPPING),
        ],
        hints=[
            "What is $p(z^*)$ when $z^* < 0$? What does that make $r$?",
            "For $z^* \\ge 0$, $\\log r = -z^* - (-z)$.",
        ],
        reasoning="A proposal below zero has $p(z^*) = 0$, so it is rejected like any other and "
        "the state repeats. Without those repeats, the chain would spend too little time near "
        "zero, where the density is highest.",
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
            Mistake(lambda: 2500, "That is the effective sample size. Now use it in place of n."),
        ],
        hints=["How many independent draws are these 20,000 worth?"],
        reasoning="The run is worth $20000/8 = 2500$ independent draws, so the error is $2.6/50 = "
        "0.052$. If we ignored the autocorrelation, we would report 0.018.",
    ),
    "4.6": Exercise(
        task="one number, the square root of (W + B) / W",
        solution=simple_rhat,
        probes=[
            Case(np.array([[0.0, 1, 2], [4, 6, 8]])),
            Case(np.array([[1.0, 3], [2, 3], [0, 5]])),
            Case(np.sin(np.arange(28.0)).reshape(4, 7) - 1000),
        ],
        mistakes=[
            Mistake(
                lambda x: simple_rhat(x.T), "You treat the columns as chains. Each row is a chain."
            ),
            Mistake(
                lambda x: simple_rhat(x) ** 2,
                "That is the ratio of variances. Take its square root.",
            ),
            *(
                Mistake(
                    lambda x, b=b, w=w: math.sqrt(
                        1 + x.mean(1).var(ddof=b) / x.var(1, ddof=w).mean()
                    ),
                    "NumPy's `var` divides by n unless you pass `ddof=1`. Pass it for both W and "
                    "B.",
                )
                for b, w in [(0, 0), (0, 1), (1, 0)]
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
        "much smaller than $W$. If they are in different modes, $B$ grows with the squared "
        "distances between the modes.",
    ),
}
