"""The running examples of the course."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from course_lib.samplers._common import Seed, compiled
from course_lib.samplers.network import BayesNet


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

_WEIGHTS, _MEANS, _SDS = MIXTURE.weights, MIXTURE.means, MIXTURE.sds  # Numba reads tuples


@compiled
def _log_component(z: float, k: int) -> float:
    return math.log(_WEIGHTS[k] / _SDS[k]) - 0.5 / _SDS[k] ** 2 * (z - _MEANS[k]) ** 2


@compiled
def log_mixture(z: float) -> float:
    """The log density of MIXTURE at one point, up to a constant, compiled for long chains."""
    a, b, c = _log_component(z, 0), _log_component(z, 1), _log_component(z, 2)
    top = max(a, b, c)  # taken out of the sum, which then cannot underflow
    return top + math.log(math.exp(a - top) + math.exp(b - top) + math.exp(c - top))
