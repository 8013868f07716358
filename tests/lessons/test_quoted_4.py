"""The exact numbers that lesson 4's prose quotes."""

import numpy as np
from scipy import optimize, special, stats

from course_lib import data
from course_lib.samplers import metropolis
from course_lib.samplers.examples import MIXTURE, NormalMixture, log_mixture
from tests.exact import REFERENCE

LESSON = 4
GRID = np.linspace(-7, 10, 426)


def normal(sigma):
    return metropolis.efficiency(lambda z: -z * z / 2, GRID, sigma)


def mixture(sigma):
    return metropolis.efficiency(log_mixture, GRID, sigma)


def test_the_targets(quoted):
    quoted("its mean is 0.75", MIXTURE.mean())
    quoted("valley near $z = 2.3$", REFERENCE["mh"]["mixture_critical_points"][3])
    quoted("Gamma(2) with mean 2", stats.gamma(3).expect(lambda z: 1 / z) ** -1)
    quoted("so its mean is 12.5", NormalMixture((0.5, 0.5), (0, 25), (1, 1)).mean())
    quoted("exact mean is 2/3", 3 * stats.beta(8, 4).mean(), number="2.000")


def test_the_three_states(quoted):
    q = np.array([[0, 0.8, 0.2], [0.2, 0, 0.8], [0.8, 0.2, 0]])
    T = metropolis.kernel([1, 2, 3], q)
    quoted(r"0.8 = \frac{4}{30}", 30 * q[0, 1] / 6, number="4.000")
    quoted(r"0.2 = \frac{2}{30}", 30 * q[1, 0] * 2 / 6, number="2.000")
    quoted("which gives 0.4", T[0, 1])
    quoted("The rejected 0.4", T[0, 0])


def test_the_multiplying_proposal(quoted):
    def q(to, given):
        return stats.lognorm.pdf(to, 0.5, scale=given)

    quoted("leaves the Hastings term $z^*/z$", q(2, 5) / q(5, 2), number="2.5000")


def test_redrawing_at_a_wall(quoted):
    z = np.linspace(0.005, 20, 2000)
    p, inside = np.exp(-z), stats.norm.cdf(z / 1.5)
    moves = stats.norm.pdf(z, z[:, None], 1.5) / inside[:, None] * np.minimum(1, p / p[:, None])
    flow = (p * inside)[:, None] * moves
    quoted("which is 1/2 at the wall", inside[0], number="0.50")
    quoted(
        "the chain samples $p(z)$ times that chance", abs(flow - flow.T).max(), number="0.000000"
    )


def test_the_shares_of_the_modes(quoted):
    shares = np.diff([0, *MIXTURE.cdf([0.02, 2.26]), 1])
    for text, share in zip(["should be 35%", "be 35%, 45%", "45% and 20%"], shares, strict=True):
        quoted(text, share)


def test_dropping_rejections(quoted):
    p = stats.norm.pdf(GRID)
    leaving = np.minimum(p, p[:, None]) * stats.norm.pdf(GRID, GRID[:, None], 2.4)
    quoted("variance tends to 1.13", np.average(GRID**2, weights=leaving.sum(axis=1)))


def test_autocorrelation_times(quoted):
    slow = mixture(0.1)["tau"]
    quoted("times are about 76,000", slow, rel=0.01)
    quoted("76,000, 232", mixture(1)["tau"], rel=0.003)
    quoted("232, 7", mixture(6)["tau"])
    quoted("7 and 31", mixture(40)["tau"])
    quoted("needs 32", mixture(1)["tau"] / mixture(6)["tau"])
    quoted("would take about 1,600", ((MIXTURE.means[2] - MIXTURE.means[1]) / 0.1) ** 2)
    quoted("ten thousand times", slow / mixture(6)["tau"], number=10_000, rel=0.05)
    quoted("about seven independent draws", 500_000 / slow, number=7)
    quoted("four times less efficient", mixture(2)["tau"] / mixture(6)["tau"], number=4)
    quoted("Three proposals in four are rejected", 4 - 4 * mixture(6)["acceptance"], number=3)
    assert mixture(0.1)["acceptance"] > 0.9
    assert 0.2 < mixture(2)["acceptance"] < 0.5


def best_step(target):
    best = optimize.minimize_scalar(lambda sigma: target(sigma)["tau"], bounds=(1, 10))
    assert max(target(best.x / 2)["tau"], target(best.x * 2)["tau"]) < 2 * best.fun  # a broad peak
    return best.x


def test_best_step_sizes(quoted):
    quoted("near 2.4, where 44%", normal(2.4)["acceptance"])
    assert normal(2.4)["tau"] < 1.001 * normal(best_step(normal))["tau"]
    for sigma in [0.5, 2.4, 10]:
        closed_form = f"{2 / np.pi * np.arctan(2 / sigma):.3f}"
        quoted(r"\arctan\frac{2}{\sigma}", normal(sigma)["acceptance"], number=closed_form)
    best = best_step(mixture)
    quoted("a little over 6", best)
    quoted("with 25%", mixture(best)["acceptance"])


def test_challenger(quoted):
    flights = data.load("challenger")
    t, y = flights["temperature_f"].to_numpy(), flights["any_damage"].to_numpy()
    quoted("For 23", len(t))
    quoted("is 22 degrees colder", t.min() - 31)
    a, b = np.mgrid[-7:3:120j, -10:3:120j].reshape(2, -1)
    eta = a + np.outer((t - t.mean()) / t.std(), b)
    weights = special.softmax(y @ eta - np.logaddexp(0, eta).sum(axis=0) - (a * a + b * b) / 50)
    cov = np.cov(a - b * t.mean() / t.std(), b / t.std(), aweights=weights)
    quoted("correlation −0.998", cov[0, 1] / np.sqrt(cov[0, 0] * cov[1, 1]))
