"""Lesson 3's pictures, on chains that a student might bring."""

import numpy as np
import pytest

from course_lib.display.pictures import to_image
from course_lib.exercises.problems.markov import chain_letters
from course_lib.samplers.examples import T1
from course_lib.samplers.markov import MarkovChain
from course_lib.views import markov as views


def dense(n):
    return np.random.default_rng(n).dirichlet(np.ones(n), size=n)


@pytest.mark.parametrize(
    "chain",
    [
        MarkovChain([[1]]),
        MarkovChain(dense(2), ["vowel", "consonant"]),
        MarkovChain(dense(3), [r"$\x$", "_a", "<script>"]),
        MarkovChain(dense(4), [(0, 0), (0, 1), (1, 0), (1, 1)]),
        MarkovChain(np.eye(8)),
        MarkovChain(dense(1000)),
    ],
    ids=lambda chain: f"{len(chain.states)} states",
)
def test_the_explorer_takes_any_chain_and_keeps_no_memory(chain):
    draw, start = views.settling(chain), chain.states[-1]
    first, later, again = (draw(start, t).tobytes() for t in (0, 30, 0))
    assert first == again != later


def test_a_diagram_states_every_probability_and_every_name_as_typed():
    figure = views.diagrams({r"$\x$": MarkovChain(T1, [r"$\x$", "_a", "b"])})
    to_image(figure)  # a name read as a formula would raise here
    texts = [text.get_text() for text in figure.axes[0].texts]
    assert texts == [f"{p:g}" for p in T1.ravel()] + [r"\$\x\$", "_a", "b"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: views.diagrams({"big": MarkovChain(dense(7))}), "room for 6"),
        (lambda: views.flows(MarkovChain(dense(4)), 0), "three states"),
        (lambda: views.laziness(MarkovChain(dense(4)), 0), "three states"),
        (lambda: views.settling(MarkovChain(T1))("a", 1, MarkovChain(T1, "abc")), "other states"),
    ],
)
def test_a_chain_that_does_not_fit_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_unlabelled_chains_match_the_problems_answer():
    limits = {
        ax.get_title(): np.array([line.get_ydata()[-2:] for line in ax.lines])  # (start, step)
        for ax in views.unlabelled_chains().axes
    }
    ergodic, periodic, two_classes, transient = (limits[letter] for letter in chain_letters())
    assert np.ptp(ergodic) < 0.01 and ergodic.min() > 0.1
    assert np.ptp(periodic, axis=1).min() > 0.5
    assert np.ptp(two_classes, axis=1).max() < 0.01 and np.ptp(two_classes) > 0.5
    assert transient.max() < 0.05
