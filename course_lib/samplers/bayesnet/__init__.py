"""Discrete Bayesian networks: exact inference, and four ways to sample."""

from course_lib.samplers.bayesnet._ancestral import (
    draw_forward,
    draw_weighted,
    forward,
    likelihood_weighting,
    rejection,
)
from course_lib.samplers.bayesnet._elimination import evidence_probability, exact
from course_lib.samplers.bayesnet._gibbs import conditional, gibbs
from course_lib.samplers.bayesnet._network import BayesNet
from course_lib.samplers.bayesnet._samples import Chain, Samples, WeightedSamples
from course_lib.samplers.bayesnet._sweep import full_conditional, sweep

__all__ = [
    "BayesNet",
    "Chain",
    "Samples",
    "WeightedSamples",
    "conditional",
    "draw_forward",
    "draw_weighted",
    "evidence_probability",
    "exact",
    "forward",
    "full_conditional",
    "gibbs",
    "likelihood_weighting",
    "rejection",
    "sweep",
]
