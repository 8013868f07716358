import numpy as np
import pytest
from scipy import signal

from course_lib.samplers import diagnostics


def ar1(rho, shape, seed=0):
    """A chain of unit variance whose autocorrelation at lag k is exactly rho ** k."""
    noise = np.random.default_rng(seed).standard_normal(shape)
    return signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise)


@pytest.mark.parametrize("rho", [0, 0.5, 0.9])
def test_against_an_autoregression(rho):
    draws, tau = ar1(rho, (4, 50_000)), (1 + rho) / (1 - rho)
    assert diagnostics.ess(draws) == pytest.approx(draws.size / tau, rel=0.08)
    assert diagnostics.mcse(draws) == pytest.approx(np.sqrt(tau / draws.size), rel=0.05)
    assert diagnostics.rhat(draws) < 1.01
    np.testing.assert_allclose(
        diagnostics.autocorrelation(draws[0], 5), rho ** np.arange(6), atol=0.03
    )


def test_chains_that_disagree():
    draws = ar1(0.5, (4, 1000)) + [[0], [0], [0], [3]]
    assert diagnostics.rhat(draws) > 1.3
    assert diagnostics.summary(draws).loc[0, "note"] == "The chains disagree."


def test_units_do_not_matter():
    draws = ar1(0.9, (2, 2000))
    assert diagnostics.ess(draws * 1e-20) == pytest.approx(diagnostics.ess(draws))


def test_a_vector_gets_a_number_per_dimension():
    parts = [ar1(0, (2, 500)), ar1(0.9, (2, 500))]
    np.testing.assert_allclose(diagnostics.ess(np.dstack(parts)), [*map(diagnostics.ess, parts)])


@pytest.mark.parametrize("diagnose", [diagnostics.ess, diagnostics.rhat, diagnostics.mcse])
@pytest.mark.parametrize(
    ("draws", "reason"),
    [
        (np.zeros((4, 500)), "constant"),
        (np.arange(4)[:, None] + np.zeros(500), "constant"),
        (ar1(0, (2, 3)), "Too few draws"),
        (np.full((2, 50), np.nan), "NaN"),
    ],
)
def test_nothing_hopeless_looks_healthy(diagnose, draws, reason):
    with pytest.raises(ValueError, match=reason):
        diagnose(draws)
