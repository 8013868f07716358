"""What a network sampler returns, and how a posterior and its error are read from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from course_lib.samplers import diagnostics
from course_lib.samplers._common import Weighted
from course_lib.samplers._estimate import std_error, summary_html
from course_lib.samplers.bayesnet._network import BayesNet, Node

BATCHES = 2_000  # a longer chain is averaged in batches before its autocorrelation is measured


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """Samples of a network given evidence. `n` is the budget; `codes` is (node, sample)."""

    method: str
    net: BayesNet
    observed: dict[Node, int]
    n: int
    codes: np.ndarray

    @cached_property
    def draws(self) -> pd.DataFrame:
        """A row per sample, a column per node."""
        return self.net.decode(self.codes)

    @property
    def kept(self) -> int:
        """The number of samples that fit the evidence."""
        return self.codes.shape[1]

    def posterior(self, node: Node) -> pd.DataFrame:
        """The estimate of P(node | evidence) and its standard error, by state."""
        states = self.net.labels(node)
        if self.kept == 0:
            raise ValueError(
                f"No sample fitted the evidence within the budget of {self.n:,}. The evidence is "
                "impossible, or too rare for this budget: bayesnet.exact can tell you which."
            )
        if node in self.observed:
            p, error = np.eye(1, len(states), self.observed[node])[0], np.zeros(len(states))
        else:
            p, error = self._estimate(self.net.nodes.index(node), len(states))
        # No probability has a standard deviation above a half.
        return pd.DataFrame({"probability": p, "std_error": np.minimum(error, 0.5)}, states)

    def _estimate(self, k: int, states: int) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def _facts(self) -> dict[str, str]:
        given = ", ".join(f"{k} = {self.net.states[k][i]}" for k, i in self.observed.items())
        given = given if len(self.observed) <= 8 else f"{len(self.observed):,} nodes"
        return {
            "method": self.method,
            "evidence": given or "none",
            "budget": f"{self.n:,}",
            "kept": f"{self.kept:,}",
        }

    def __repr__(self) -> str:
        return "<" + "; ".join(f"{name}: {fact}" for name, fact in self._facts().items()) + ">"

    def _repr_html_(self) -> str:
        return summary_html(self._facts())


@dataclass(frozen=True, eq=False, repr=False)
class WeightedSamples(Samples, Weighted):
    """Independent samples. `log_heaviest` is the log weight that one more sample might bring."""

    log_weights: np.ndarray
    log_heaviest: float

    @property
    def kept(self) -> int:
        return int(np.count_nonzero(self.log_weights > -np.inf))

    def _estimate(self, k: int, states: int) -> tuple[np.ndarray, np.ndarray]:
        """p = Σ w_i f_i with variance Σ w_i² (f_i - p)², where f marks the state and Σw = 1."""
        w = self.weights
        marked = (w * (self.codes[k] == code) for code in range(states))
        p, squares = np.transpose([(wf.sum(), wf @ w) for wf in marked])
        p = p / p.sum()
        variance = squares * (1 - p) ** 2 + (squares.sum() - squares) * p**2
        log_total = self.log_weights.max() - np.log(w.max())
        share_of_one_more = expit(self.log_heaviest - log_total)
        return p, std_error(variance, share_of_one_more * np.maximum(p, 1 - p))

    def _facts(self) -> dict[str, str]:
        return super()._facts() | {"effective sample size": f"{self.ess:,.0f}"}


@dataclass(frozen=True, eq=False, repr=False)
class Chain(Samples):
    """One Markov chain. `scouts`, (scout, node, sweep), are short chains from other starts."""

    scouts: np.ndarray

    def _estimate(self, k: int, states: int) -> tuple[np.ndarray, np.ndarray]:
        p, error = np.transpose([self._frequency(k, code) for code in range(states)])
        return p, error

    def _frequency(self, k: int, code: int) -> tuple[float, float]:
        hits = self.codes[k] == code
        n, p = len(hits), float(hits.mean())
        width = max(1, n // BATCHES)
        batches = hits[: n - n % width].reshape(-1, width).mean(axis=1)
        variance = p * (1 - p) / n
        if n >= diagnostics.FEWEST_DRAWS and np.ptp(batches):  # otherwise the scouts must speak
            variance = diagnostics.mcse(batches) ** 2
        effective = min(n, p * (1 - p) / variance) if variance else n
        error = std_error(variance, max(p, 1 - p) / (effective + 1))

        # A trapped chain looks steady from inside. Its scouts then land further from p than
        # chains of their length should, and the excess is added to the error.
        gaps, length = (self.scouts[:, k] == code) - p, self.scouts.shape[2]
        spread = np.mean(gaps[:, length // 2 :].mean(axis=1) ** 2)  # after their own burn-in
        trapped = max(0, spread - 5 * error**2 * (1 + 2 * n / length))
        # A rare state may hold a chain for many sweeps. So allow for two more visits, each as
        # long as the longest stay that a scout made beyond what chance explains.
        stay = max(0, np.abs(gaps.sum(axis=1)).max() - 5 * error * np.sqrt(n * length) - 1)
        return p, float(std_error(error**2 + trapped, stay / n))
