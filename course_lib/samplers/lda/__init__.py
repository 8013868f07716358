"""Latent Dirichlet allocation by collapsed Gibbs sampling.

`model` holds the formulas, `sampler` the chain, and `topics` what is read off its draws.
"""

from course_lib.samplers._common import coassignment
from course_lib.samplers.lda.model import (
    Posterior,
    conditional,
    count_tables,
    exact,
    log_b,
    log_joint,
    token_documents,
)
from course_lib.samplers.lda.sampler import fit, sweep
from course_lib.samplers.lda.topics import Fit, match_topics

__all__ = [
    "Fit",
    "Posterior",
    "coassignment",
    "conditional",
    "count_tables",
    "exact",
    "fit",
    "log_b",
    "log_joint",
    "match_topics",
    "sweep",
    "token_documents",
]
