"""The running examples of the course."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from scipy.special import ndtr

from course_lib.samplers._common import Seed
from course_lib.samplers.bayesnet import BayesNet


@dataclass(frozen=True)
class NormalMixture:
    """p(x) = Σ_k weights[k] N(x; means[k], sds[k]²), with the method names of scipy.stats."""

    weights: tuple[float, ...]
    means: tuple[float, ...]
    sds: tuple[float, ...]

    def rvs(self, size: int, random_state: Seed = None) -> np.ndarray:
        """Forward sampling: pick a component, then draw from that component."""
        rng = np.random.default_rng(random_state)
        k = rng.choice(len(self.weights), size=size, p=self.weights)
        return rng.normal(np.take(self.means, k), np.take(self.sds, k))

    def logpdf(self, x: ArrayLike) -> np.ndarray:
        terms = [
            math.log(w / (sd * math.sqrt(2 * math.pi))) - 0.5 * ((np.asarray(x) - mean) / sd) ** 2
            for w, mean, sd in zip(self.weights, self.means, self.sds, strict=True)
        ]
        return np.logaddexp.reduce(terms)

    def pdf(self, x: ArrayLike) -> np.ndarray:
        return np.exp(self.logpdf(x))

    def cdf(self, x: ArrayLike) -> np.ndarray:
        return ndtr(np.subtract.outer(x, self.means) / self.sds) @ self.weights

    def mean(self) -> float:
        return float(np.dot(self.weights, self.means))


MIXTURE = NormalMixture(weights=(0.35, 0.45, 0.20), means=(-2.0, 1.0, 5.0), sds=(0.9, 0.3, 0.8))
Q1 = NormalMixture(weights=(1 / 3, 1 / 3, 1 / 3), means=(-2.0, 1.0, 5.0), sds=(1.0, 1.0, 1.0))
Q2 = NormalMixture(weights=(1.0,), means=(0.0,), sds=(1.0,))

# Burglary, Earthquake, Alarm, John calls, Mary calls: Pearl's, as given by Russell and Norvig.
ALARM = BayesNet(
    {
        "B": {"states": ["no", "yes"], "parents": [], "table": [0.999, 0.001]},
        "E": {"states": ["no", "yes"], "parents": [], "table": [0.998, 0.002]},
        "A": {
            "states": ["no", "yes"],
            "parents": ["B", "E"],
            "table": [[[0.999, 0.001], [0.71, 0.29]], [[0.06, 0.94], [0.05, 0.95]]],
        },
        "J": {"states": ["no", "yes"], "parents": ["A"], "table": [[0.95, 0.05], [0.1, 0.9]]},
        "M": {"states": ["no", "yes"], "parents": ["A"], "table": [[0.99, 0.01], [0.3, 0.7]]},
    }
)

T1 = np.array([[0.7, 0.2, 0.1], [0.2, 0.3, 0.5], [0.4, 0.2, 0.4]])
T2 = np.array([[0.0, 0.5, 0.5], [0.25, 0.5, 0.25], [0.25, 0.25, 0.5]])

_MEANS, _SDS, _HEIGHTS = MIXTURE.means, MIXTURE.sds, np.divide(MIXTURE.weights, MIXTURE.sds)


@njit(cache=True, fastmath={"arcp"})  # multiply by 1/sd: division is slow
def _half_square(z: float, k: int) -> float:
    return 0.5 * ((z - _MEANS[k]) / _SDS[k]) ** 2


@njit(cache=True)
def log_mixture(z: float) -> float:
    """The log density of MIXTURE at one point, up to a constant, compiled for long chains."""
    # Far out, the nearest component's exponent is taken out, so that the sum cannot underflow.
    nearest = min(_half_square(z, 0), _half_square(z, 2)) if abs(z) > 25 else 0.0
    total = 0.0
    for k in range(3):
        total += _HEIGHTS[k] * math.exp(nearest - _half_square(z, k))
    return math.log(total) - nearest
