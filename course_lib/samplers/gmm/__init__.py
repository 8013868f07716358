"""The Gaussian mixture with full covariances: EM, Gibbs sampling, and the exact answer.

π ~ Dir(α),  Σ_k ~ InvWishart(ν0, Ψ0),  μ_k | Σ_k ~ N(m0, Σ_k / κ0),
z_i ~ Categorical(π),  x_i | z_i = k ~ N(μ_k, Σ_k).

The algorithms are in `steps`. The rest checks input, runs them and presents the results.
"""

from course_lib.samplers.gmm import steps
from course_lib.samplers.gmm._defaults import default_prior
from course_lib.samplers.gmm._exact import Exact, exact
from course_lib.samplers.gmm._results import Draws, Fit
from course_lib.samplers.gmm._run import em, gibbs
from course_lib.samplers.gmm.steps import Mixture, Prior

__all__ = [
    "Draws",
    "Exact",
    "Fit",
    "Mixture",
    "Prior",
    "default_prior",
    "em",
    "exact",
    "gibbs",
    "steps",
]
