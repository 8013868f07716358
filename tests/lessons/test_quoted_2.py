"""The exact numbers that lesson 2's prose quotes."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

from course_lib.samplers import bayesnet, independent
from course_lib.samplers.examples import ALARM, MIXTURE, Q1, Q2
from course_lib.samplers.independent import STRETCHES
from tests.exact import REFERENCE

LESSON = 2
CALL, FALSE_CALL, BOTH = {"M": "yes"}, {"M": "yes", "A": "no"}, {"J": "yes", "M": "yes"}
QUERIES = REFERENCE["alarm"]["queries"]


def entry(node, row, state):
    return ALARM.table(node).loc[row, state].item()


def test_the_network(quoted):
    quoted("sets off the alarm with probability 0.29", entry("A", ("no", "yes"), "yes"))
    quoted("Mary calls with probability 0.7", entry("M", "yes", "yes"))
    quoted("with probability 0.01 if it does not", entry("M", "no", "yes"))
    quoted("only 32 possible days", len(ALARM.joint()))
    quoted("an earthquake from 0.002", bayesnet.exact(ALARM, "E")["yes"])
    quoted("to 0.0359", bayesnet.exact(ALARM, "E", CALL)["yes"])
    quoted("= 0.00142", bayesnet.exact(ALARM, "E", FALSE_CALL)["yes"])
    quoted("= 0.284", bayesnet.exact(ALARM, "B", BOTH)["yes"])
    quoted("rings in only 0.25%", bayesnet.exact(ALARM, "A")["yes"])


def test_the_cost_of_rejection(quoted):
    quoted("here 1%", bayesnet.evidence_probability(ALARM, FALSE_CALL))
    hits = 1e6 * bayesnet.evidence_probability(ALARM, FALSE_CALL | {"E": "yes"})
    quoted("on average only 14", hits)
    quoted("about a quarter of the answer", hits**-0.5, number="0.25", rel=0.1)
    quoted("one sample in a million", 2**20, number="1000000", rel=0.05)


def test_the_mixture_and_its_envelopes(quoted):
    quoted("= 0.75$", MIXTURE.mean())
    quoted("= 0.4252", 1 - MIXTURE.cdf(1))
    quoted("own answer, a half", 1 - Q1.cdf(1), number="0.50")
    x = np.linspace(-20, 30, 50_001)
    first, second, wide = (
        np.exp(MIXTURE.logpdf(x) - q.logpdf(x)) for q in [Q1, Q2, stats.norm(0, 10)]
    )
    quoted(r"M \ge 4.454", first.max())
    quoted(r"M \ge 3.0 \times 10^{14}", second.max() / 1e14, number="3.0")
    quoted("near $x = 13.9", x[second.argmax()])
    quoted("more than nine years", math.floor(second.max() / 1e6 / 86_400 / 365.25), number="9")
    quoted("and 22%", 1 / 4.5)
    quoted("$M = 16$", math.ceil(wide.max()))


def test_the_typical_run_with_q2(quoted):
    runs = [independent.importance(MIXTURE.logpdf, Q2, 10_000, rng=s) for s in range(500, 700)]
    quoted("a respectable 10%", np.median([run.ess for run in runs]) / 10_000, rel=0.25)
    quoted("an estimate near −0.2", np.median([run.weights @ run.draws for run in runs]))
    quoted("up to 64 times", max(STRETCHES))

    means = [run.expectation(lambda x: x) for run in runs]
    misses = np.abs([mean.value - 0.75 for mean in means])
    usual = [np.linalg.norm(run.weights * (run.draws - run.weights @ run.draws)) for run in runs]
    assert np.median(misses / usual) > 5  # "many standard errors away"
    assert np.mean(misses < [2 * mean.std_error for mean in means]) > 0.95  # "wide enough"


def test_the_rare_event(quoted):
    p = stats.norm.sf(4)
    quoted("with probability 0.0000317", p)
    gain = p * (1 - p) / (math.exp(16) * stats.norm.sf(8) - p**2)
    quoted("7,000 times less variance", gain, rel=0.001)
    quoted("the work of 70 million", gain * 10_000 / 1e6)
    quoted("three times the truth", 1e-4 / p, number="3")
    assert stats.norm.pdf(1.3) / stats.norm.pdf(1.3, 4) == pytest.approx(math.exp(8 - 4 * 1.3))


def test_the_weights(quoted):
    def weights(evidence):
        return np.exp(bayesnet.likelihood_weighting(ALARM, evidence, 20_000, rng=0).log_weights)

    quoted("= 0.00999", np.median(weights(FALSE_CALL)))
    quoted("and weigh 0.7", weights(CALL).max())
    quoted("All the others weigh 0.01", weights(CALL).min())
    both = weights(BOTH)
    quoted("The weights are 0.0005", both.min())
    quoted("and 0.63", both.max())
    quoted("outweighs 1,260", both.max() / both.min())


def test_the_race(quoted):
    variances = [QUERIES[q]["n_times_variance"] for q in ["P(E|M)", "P(E|M,not A)", "P(B|J,M)"]]
    ratios = [v["rejection"] / v["likelihood_weighting"] for v in variances]
    for number, ratio in zip(["1.5", "141", "1.8"], ratios, strict=True):
        quoted("variances: 1.5, 141 and 1.8", ratio, number=number)
    silent_call = entry("A", ("no", "yes"), "no") * entry("M", "no", "yes")
    quoted("or 1 in 141", 1 / silent_call)
    quoted("Mary calls 1 time in 1.4", 1 / entry("M", "yes", "yes"))
    quoted("both call 1 time in 1.6", 1 / entry("M", "yes", "yes") / entry("J", "yes", "yes"))
    quoted("about twelve times smaller", ratios[1] ** 0.5, number="12")


def test_many_dimensions(quoted):
    p, q = stats.norm(0, 1).pdf, stats.norm(0, 1.5).pdf
    assert p(0.7) / q(0.7) == pytest.approx(1.5 * math.exp(-(1 - 1 / 1.5**2) * 0.7**2 / 2))
    square, _ = integrate.quad(lambda x: p(x) ** 2 / q(x), -20, 20)
    assert square == pytest.approx(1.5**2 / math.sqrt(2 * 1.5**2 - 1))
    quoted("which is 1.2 here", square)
    quoted(r"one draw in $4 \times 10^{17}$", 1.5**100 / 1e17, number="4")
    quoted("about 100 million draws", square**100 / 1e6, rel=0.05)
