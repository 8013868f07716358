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
    row = diagnostics.summary(draws).loc[0]
    assert row["note"] == "The chains disagree." and np.isnan(row["std_error"])
    assert row["mean"] == pytest.approx(draws.mean())


def test_the_summary_of_healthy_chains():
    draws = ar1(0.5, (4, 20_000))
    row = diagnostics.summary(draws).loc[0]
    assert list(row.index) == ["mean", "std_error", "sd", "5%", "95%", "ess", "rhat"]
    assert row["std_error"] == pytest.approx(diagnostics.mcse(draws))
    np.testing.assert_allclose(row[["sd", "5%", "95%"]], [1, -1.645, 1.645], atol=0.04)


def test_only_the_slow_coordinate_loses_its_error_bar():
    table = diagnostics.summary(np.dstack([ar1(0, (1, 2000)), ar1(0.95, (1, 2000))]))
    assert table["std_error"].isna().tolist() == [False, True]
    assert table["note"].tolist() == ["", f"Too few effective draws ({int(table['ess'][1])})."]


@pytest.mark.parametrize(("rho", "fewest", "most"), [(0.5, 198, 200), (0.99, 0, 0)])
def test_error_bars_cover_the_truth_or_are_withheld(rho, fewest, most):
    table = diagnostics.summary(np.moveaxis(ar1(rho, (200, 4, 1000)), 0, 2))  # 200 runs
    shown = table.dropna(subset="std_error")
    assert fewest <= len(shown) <= most
    assert (shown["mean"].abs() < 2 * shown["std_error"]).sum() >= 0.91 * len(shown)


def test_draws_laid_out_as_emcee_does_get_a_question():
    draws = ar1(0.9, (32, 2500)).T[:, :, None]
    with pytest.raises(ValueError, match=r"axes swapped\?.*2,500 chains.*np.swapaxes"):
        diagnostics.mcse(draws)
    row = diagnostics.summary(draws).loc[0]
    assert "axes swapped?" in row["note"] and np.isnan(row["std_error"])
    error = diagnostics.mcse(np.swapaxes(draws, 0, 1))
    assert error == pytest.approx(np.sqrt(19 / draws.size), rel=0.1)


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


@pytest.mark.parametrize("draws", [[1.0], np.zeros((4, 500)), ar1(0, (2, 3)), ar1(0, (50, 30))])
def test_a_hopeless_run_still_has_a_summary_whose_note_pandas_shows_whole(draws):
    table = diagnostics.summary(draws)
    assert np.isnan(table.loc[0, "std_error"]) and table.loc[0, "note"] in repr(table[["note"]])
