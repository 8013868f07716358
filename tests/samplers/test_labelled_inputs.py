"""Across the samplers: labels are honoured, and an input that could be misread is refused."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from course_lib.data import Corpus
from course_lib.samplers import bayesnet, diagnostics, dice, gmm, independent, lda, metropolis
from course_lib.samplers.markov import MarkovChain

ORIGIN = pd.Series({"a": 0.0, "b": 9.0})
WORDS = Corpus.from_tokens([["cat", "dog"]])


def bowl(z):
    return -np.sum(z**2)


def test_a_networks_tables_are_matched_by_state():
    states, backwards = {"states": ["no", "yes"]}, ["yes", "no"]
    wet = pd.DataFrame([[0.9, 0.1], [0.3, 0.7]], backwards, backwards)
    net = bayesnet.BayesNet(
        {
            "Rain": states | {"table": pd.Series([0.2, 0.8], backwards)},
            "Wet": states | {"parents": ["Rain"], "table": wet},
        }
    )
    assert bayesnet.exact(net, "Rain", {"Wet": "yes"})["yes"] == pytest.approx(0.18 / 0.42)


def test_sigma_and_starts_are_matched_by_coordinate():
    sigma = pd.Series({"b": 1e-9, "a": 1})
    run = metropolis.sample(bowl, starts=[ORIGIN, ORIGIN[::-1]], n=100, sigma=sigma, rng=0)
    assert np.allclose(run.draws[..., 1], 9) and run.draws[..., 0].std() > 0.3


def test_beta_is_matched_by_word():
    fit = lda.fit(WORDS, 1, 1, beta=pd.Series({"dog": 7, "cat": 1}), rng=0)
    assert fit.phi.loc[0].to_dict() == pytest.approx({"cat": 0.2, "dog": 0.8})


REFUSED = {
    "do not match.*'cow'": lambda: lda.fit(WORDS, 1, 1, beta=pd.Series({"cow": 7, "cat": 1})),
    "index.mask": lambda: gmm.gibbs([0, 1, 5], 1, 5, rng=0).coassignment([True, False, True]),
    "variables or chains": lambda: diagnostics.ess(pd.DataFrame(np.eye(30))),
    "run.draws": lambda: diagnostics.ess(metropolis.sample(bowl, 0, 30, rng=0)),
    "logarithm": lambda: independent.importance(stats.norm.pdf, stats.norm(0, 2), 10),
    "must be a Proposal": lambda: metropolis.sample(bowl, 0, 10, proposal=stats.norm()),
    "by position": lambda: metropolis.sample(lambda z: -z["a"], ORIGIN, 10),
    "The grid": lambda: metropolis.efficiency(bowl, [0], 1),
    "not a probability": lambda: dice.total_variation([1.5, -0.5], [0.5, 0.5]),
    "dict of rows": lambda: MarkovChain({"a": {"a": 1}}),
    "named twice": lambda: MarkovChain(pd.DataFrame(np.eye(2), ["a", "a"], ["a", "a"])),
    "Counter, not a list": lambda: Corpus.from_tokens([Counter("aab")]),
    "nan is not a word": lambda: Corpus.from_tokens([["a", np.nan]]),
    r"\(0, 3\) is not a word": lambda: Corpus.from_tokens([[(0, 3)]]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_an_input_that_could_be_misread_is_refused(message):
    with pytest.raises((ValueError, TypeError), match=message):
        REFUSED[message]()
