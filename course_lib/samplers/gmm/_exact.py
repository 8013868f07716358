"""The exact posterior of a few points, from all k^n assignments."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import gammaln, logsumexp, multigammaln

from course_lib.samplers._common import coassignment
from course_lib.samplers.gmm._defaults import choose_prior
from course_lib.samplers.gmm._inputs import Points, read_points
from course_lib.samplers.gmm._numerics import cholesky, statistics
from course_lib.samplers.gmm._results import as_html
from course_lib.samplers.gmm.steps import Prior, posterior

MOST_ASSIGNMENTS = 600_000
MOST_POINTS = 16


@dataclass(frozen=True, eq=False, repr=False)
class Exact:
    """Every assignment z, with shape (k^n, n), its probability p(z | x), and log p(x)."""

    assignments: np.ndarray
    probabilities: np.ndarray
    log_evidence: float
    points: Points

    def coassignment(self) -> pd.DataFrame:
        """P(z_i = z_j | x) for every pair of complete rows."""
        z, index = self.assignments, self.points.index[self.points.complete]
        return pd.DataFrame(coassignment(z, self.probabilities), index, index)

    def __repr__(self) -> str:
        return f"All {len(self.assignments):,} assignments with {self.points.describe()}."

    def _repr_html_(self) -> str:
        return as_html(self, self.coassignment())


def exact(x: Any, k: int, prior: Prior | None = None) -> Exact:
    """Enumerate p(z | x) ∝ p(z) ∏_k p(the points of component k), with π, μ, Σ integrated out."""
    points = read_points(x, k)
    prior, k, (n, d) = choose_prior(prior, points), points.k, points.x.shape
    if n > MOST_POINTS or k**n > MOST_ASSIGNMENTS or 2**n * d * d > 10**8:
        raise ValueError(
            f"{n:,} points in {d}-D have {k}^{n} assignments, too many to list. The limits are "
            f"{MOST_POINTS} points and {MOST_ASSIGNMENTS:,} assignments. Use gmm.gibbs."
        )
    # A component holds one of 2^n subsets of the points: subset s has point i if its bit i is set.
    bits = 2 ** np.arange(n)
    size, x_bar, S = statistics(points.x, bits[:, None] & np.arange(2**n) > 0)
    belief = posterior(Prior(0, prior.mean, prior.kappa, prior.nu, prior.psi), size, x_bar, S)
    log_subset = _log_constant(belief) - _log_constant(prior) - size * d / 2 * np.log(np.pi)

    z = np.indices((k,) * n, dtype=np.int8).reshape(n, -1).T
    total = np.sum(prior.alpha)
    log_joint = np.full(len(z), gammaln(total) - gammaln(total + n))
    for component, alpha in enumerate(np.broadcast_to(prior.alpha, k)):
        subset = (z == component) @ bits
        log_joint += gammaln(alpha + size[subset]) - gammaln(alpha) + log_subset[subset]
    log_evidence = float(logsumexp(log_joint))
    return Exact(z, np.exp(log_joint - log_evidence), log_evidence, points)


def _log_constant(belief: Prior) -> np.ndarray:
    """log of Γ_d(ν/2) |Ψ|^(-ν/2) κ^(-d/2). Its rise from prior to posterior is the evidence."""
    d = belief.psi.shape[-1]
    log_det = 2 * np.log(cholesky(belief.psi).diagonal(axis1=-2, axis2=-1)).sum(axis=-1)
    return multigammaln(belief.nu / 2, d) - belief.nu / 2 * log_det - d / 2 * np.log(belief.kappa)
