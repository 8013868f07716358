"""The tables, priors and starts that students bring."""

import _thread
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import adjusted_rand_score

from course_lib import data
from course_lib.samplers import gmm
from course_lib.samplers.gmm import steps

TRUTH = np.arange(120) % 2
X = np.random.default_rng(0).normal(size=(120, 2)) + 8 * TRUTH[:, None]
TABLE = pd.DataFrame(X, columns=["length", "mass"])


@pytest.fixture(params=["em", "em with a prior", "gibbs"])
def fit(request):
    return {
        "em": lambda x, k: gmm.em(x, k, rng=0),
        "em with a prior": lambda x, k: gmm.em(x, k, prior=gmm.default_prior(x, k), rng=0),
        "gibbs": lambda x, k: gmm.gibbs(x, k, 50, burn_in=20, rng=0),
    }[request.param]


def is_finite(result):
    parts = [result.weights, result.means, result.covariances, result.log_likelihood]
    return all(np.isfinite(part).all(axis=None) for part in [*parts, result.responsibilities])


DEGENERATE = {
    "on a line": np.c_[X[:, 0], 2 * X[:, 0] + 1],
    "ten copies among others": np.r_[X, np.full((10, 2), 20.0)],
    "fewer distinct points than k": np.tile([[0.0, 1.0], [1.0, 0.0]], (10, 1)),
    "more columns than rows": X.reshape(6, 40),
    "as many points as k": X[:3],
    "a column of booleans": TABLE.assign(big=TRUTH > 0),
    "a column that is nearly all 0": np.c_[np.arange(9_000.0), np.arange(9_000) == 1],
    "whole numbers": X.round().astype(int),
}


@pytest.mark.parametrize("kind", DEGENERATE)
def test_degenerate_data_gives_a_finite_fit(fit, kind):
    assert is_finite(fit(DEGENERATE[kind], 3))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("values", [[0, 1], [0] * 9 + [1], [2007, 2008, 2009], [0.1, 0.2]])
def test_an_unrelated_column_of_few_values_does_not_take_over(fit, values, seed):
    rng, truth = np.random.default_rng(seed), np.arange(200) % 2
    table = pd.DataFrame({"a": rng.normal(5 * truth), "b": rng.normal(size=200)})
    result = fit(table.assign(flag=rng.choice(values, 200)), 2)
    assert adjusted_rand_score(truth, result.labels) > 0.9
    assert "rounded: ['flag']" in repr(result)


def test_the_year_does_not_take_over_the_penguins(fit):
    penguins = data.load("penguins").dropna()
    result = fit(penguins.select_dtypes("number"), 3)
    assert adjusted_rand_score(penguins["species"], result.labels) > 0.9
    assert "rounded: ['year']" in repr(result)


@pytest.mark.parametrize("d", [1, 3])
def test_ratings_are_clustered(fit, d):
    noise = np.random.default_rng(0).normal(0, 0.6, size=(120, d))
    ratings = (1.5 + 3 * TRUTH[:, None] + noise).round().clip(1, 5)
    assert adjusted_rand_score(TRUTH, fit(ratings, 2).labels) > 0.8


def test_whole_numbers_in_two_far_groups_are_the_clusters(fit):
    x = np.random.default_rng(0).integers(3, size=120) + 20 * TRUTH
    result = fit(x, 2)
    assert adjusted_rand_score(TRUTH, result.labels) == 1 and result.covariances.mean() < 2


def test_a_value_far_from_the_others_is_a_group_of_its_own(fit):
    rng = np.random.default_rng(2)
    hours = TRUTH * rng.choice([35, 38, 40, 42, 45], 120)
    table = pd.DataFrame({"hours": hours, "age": rng.normal(35 + 3 * TRUTH, 8)})
    assert adjusted_rand_score(TRUTH, fit(table, 2).labels) == 1


def test_a_few_repeated_points_are_the_clusters(fit):
    x = np.repeat([1, 5, 9], 10)
    assert adjusted_rand_score(x, fit(x, 3).labels) == 1


def test_a_collapse_is_reported_and_a_prior_prevents_it():
    x = DEGENERATE["on a line"]
    assert "collapsed" in repr(gmm.em(x, 2, rng=0))
    assert not gmm.em(x, 2, prior=gmm.default_prior(x, 2), rng=0).collapsed


@pytest.mark.parametrize("far", [1e3, 1e6, 1e9, 1e15])
def test_a_far_outlier_takes_a_component_and_leaves_the_rest_alone(fit, far):
    x = np.r_[X, [[far, -far]]]
    assert adjusted_rand_score([*TRUTH, 2], fit(x, 3).labels) == 1
    assert is_finite(fit(x, 1))


def test_distant_clusters_keep_their_own_width(fit):
    variances = np.diagonal(fit(X + 1e5 * TRUTH[:, None], 2).covariances, axis1=-2, axis2=-1)
    assert variances.mean() == pytest.approx(1, abs=0.2)


def test_the_default_prior_suits_many_correlated_columns():
    x, diagnosis = load_breast_cancer(return_X_y=True)
    prior = gmm.default_prior(x, 2)
    upright = replace(prior, psi=np.diag(np.diag(prior.psi)))
    default, control = (gmm.gibbs(x, 2, 50, prior=p, rng=0).labels for p in (None, upright))
    assert adjusted_rand_score(diagnosis, default) > 0.5 > adjusted_rand_score(diagnosis, control)


@pytest.mark.parametrize("seed", range(3))
def test_the_default_prior_finds_clusters_among_columns_of_noise(seed):
    truth, x = np.arange(300) % 3, np.random.default_rng(seed).normal(size=(300, 9))
    x[:, :2] += np.array([[0, 0], [5, 0], [2.5, 4.3]])[truth]
    assert adjusted_rand_score(truth, gmm.gibbs(x, 3, 50, rng=seed).labels) > 0.85


def test_the_default_prior_has_the_shape_of_a_cluster_and_ignores_the_seed():
    shape, rng = np.array([[1, -90], [-90, 10_000]]), np.random.default_rng(0)
    x = rng.multivariate_normal([0, 0], shape, 5_000) + np.outer(np.arange(5_000) % 2, [8, 800])
    prior = gmm.default_prior(x, 2)
    assert np.allclose(prior.psi / 4, shape, rtol=0.15)
    assert np.array_equal(gmm.gibbs(x, 2, 1, x[:2], burn_in=0).prior.psi, prior.psi)


def test_a_very_vague_prior_gives_finite_draws():
    prior = gmm.Prior(alpha=1e-3, mean=0, kappa=1e-6, nu=1.002, psi=0.002)
    assert is_finite(gmm.gibbs(X, 5, 200, prior=prior, rng=0))


def test_a_start_far_from_every_point_leaves_an_empty_component():
    assert gmm.em(X, 2, [[0, 0], [1e6, 1e6]]).weights.tolist() == [1, 0]


def test_missing_rows_are_counted_and_results_keep_the_index(fit):
    table = TABLE.astype("Float64").set_axis(np.arange(120) // 2 + 7)
    table.iloc[3, 0] = table.iloc[50, 1] = pd.NA
    result = fit(table, 2)
    assert "missing values: 2" in repr(result)
    assert result.responsibilities.index.equals(table.index)
    labels = table.assign(cluster=result.labels)["cluster"]
    assert np.flatnonzero(labels.isna()).tolist() == [3, 50]
    assert adjusted_rand_score(np.delete(TRUTH, [3, 50]), labels.dropna()) == 1


def test_coassignment_is_labelled_by_the_complete_rows():
    table = TABLE.head(6).set_axis(list("abcdef"))
    table.loc["b", "mass"] = np.nan
    draws = gmm.gibbs(table, 2, 30, rng=0)
    assert gmm.exact(table, 2).coassignment().index.tolist() == list("acdef")
    expected = draws.coassignment().loc[["e", "a"], ["e", "a"]]
    pd.testing.assert_frame_equal(draws.coassignment(["e", "b", "a"]), expected)
    with pytest.raises(ValueError, match="'z' is not in the table's index"):
        draws.coassignment(["a", "z"])


def test_names_are_shown_as_typed(fit):
    page = fit(TABLE.set_axis(["<script>", "_a"], axis=1), 2)._repr_html_()
    assert "&lt;script&gt;" in page and "<script>" not in page and "_a" in page


def test_a_labelled_start_and_prior_are_matched_by_name():
    table = TABLE.assign(mass=100 * TABLE["mass"])
    fits = [
        gmm.em(table, 2, t.head(2), gmm.Prior(1, t.mean(), 0.1, 4, t.cov()))
        for t in (table, table[["mass", "length"]])
    ]
    assert np.allclose(fits[0].history, fits[1].history)


def test_an_earlier_result_and_its_prior_are_matched_by_name():
    table = TABLE.assign(mass=100 * TABLE["mass"])
    prior, earlier = gmm.default_prior(table, 2), gmm.em(table, 2, rng=0)
    for start in (earlier, earlier.path[0], gmm.gibbs(table, 2, 3, rng=0).mixture(2)):
        same, turned = (gmm.em(t, 2, start, prior) for t in (table, table[["mass", "length"]]))
        assert np.allclose(same.history, turned.history)
        assert np.allclose(same.means, turned.means[:, ::-1])
    with pytest.raises(ValueError, match=r"needs the columns \['length', 'age'\]"):
        gmm.em(table.rename(columns={"mass": "age"}), 2, earlier)


def test_new_rows_are_matched_by_name_and_keep_their_index(fit):
    result = fit(TABLE.assign(mass=100 * TABLE["mass"]), 2)
    new = pd.DataFrame({"mass": [0, None, 800], "who": "x", "length": [0, 1, 8]}, list("abc"))
    r = result.predict_proba(new)
    assert r.loc["b"].isna().all()
    assert r.loc[["a", "c"]].idxmax(axis=1).tolist() == result.labels[:2].tolist()
    assert result.score(new) == result.score([[0, 0], [8, 800]])


@pytest.mark.parametrize("form", [dict, pd.Series])
def test_one_new_row_may_come_alone(form):
    result, row = gmm.em(TABLE, 2, TABLE.head(2)), form({"who": "x", "mass": 4.2, "length": 3.9})
    assert np.allclose(result.predict_proba(row), result.predict_proba([[3.9, 4.2]]))


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (TABLE[["mass"]], r"needs the columns \['length', 'mass'\]"),
        (np.ones((4, 3)), "needs the columns"),
        ([1.0, 2.0], "needs the columns"),
        (TABLE.assign(mass="heavy"), "'mass' holds 'heavy'"),
        ([[1, np.nan], [np.nan, 1]], "Every row has a missing value"),
    ],
)
def test_bad_new_rows_are_refused(new, message):
    result = gmm.em(TABLE, 2, TABLE.head(2))
    for call in (result.predict_proba, result.score):
        with pytest.raises(ValueError, match=message):
            call(new)


@pytest.mark.parametrize("form", [list, np.array, pd.Series, lambda v: {"mass": v}])
def test_one_column_may_come_in_any_form(form):
    assert np.allclose(gmm.em(form(X[:, 0]), 1).means, X[:, 0].mean())


def test_a_series_of_means_starts_a_fit_to_one_column():
    assert gmm.em(X[:, 0], 2, pd.Series([8, 0])).path[0].means.ravel().tolist() == [8, 0]


def test_the_result_does_not_change_with_the_callers_array():
    x = np.asfortranarray(X)
    result = gmm.em(x, 2, rng=0)
    x[:] = 0
    assert adjusted_rand_score(TRUTH, result.labels) == 1


@pytest.mark.parametrize(
    ("x", "k", "message"),
    [
        (np.ones((10, 2)), 2, "Column 0 is constant"),
        (TABLE.assign(year=2007), 2, "'year' is constant"),
        (TABLE.assign(kind="Adelie"), 2, "'kind' holds 'Adelie'"),
        (pd.DataFrame({"mass": ["1", "2", "n/a"]}), 2, "'mass' holds 'n/a'"),
        (TABLE.assign(day=pd.Timestamp(0)), 2, "'day' holds"),
        (TABLE.assign(note=np.nan), 2, "'note' is empty"),
        (TABLE.assign(ratio=[np.inf, *X[1:, 0]]), 2, "'ratio' reaches inf"),
        (X[:3], 4, "at least 4 points"),
        (X, 10**6, "at least 1,000,000 points"),
        (X, 0, "at least 1"),
        (X[:0], 2, "number of rows"),
        ("points.csv", 2, "read_table"),
    ],
)
def test_a_bad_table_is_refused_by_name(fit, x, k, message):
    with pytest.raises(ValueError, match=message):
        fit(x, k)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nu": 1}, "nu must be above 1"),
        ({"kappa": 0}, "kappa must be a positive"),
        ({"alpha": [1, 1, 1]}, "alpha must be"),
        ({"alpha": 0.5}, "no peak"),
        ({"mean": [0, 0, 0]}, r"mean must have shape \(2,\)"),
        ({"psi": [[1, 2], [2, 1]]}, "positive definite"),
        ({"psi": [[1, 0.5], [0, 1]]}, "symmetric"),
    ],
)
def test_a_bad_prior_is_refused_by_name(change, message):
    with pytest.raises(ValueError, match=message):
        gmm.em(X, 2, prior=replace(gmm.default_prior(X, 2), **change))


def test_a_bad_start_is_refused():
    with pytest.raises(ValueError, match=r"means must have shape \(3, 2\)"):
        gmm.em(X, 3, X[:2])
    with pytest.raises(ValueError, match="finite"):
        gmm.gibbs(X, 2, 10, [[0, 0], [np.nan, 1]])


def test_jobs_too_large_are_refused():
    with pytest.raises(ValueError, match="at most 500,000,000"):
        gmm.gibbs(X, 2, 10**12)
    with pytest.raises(ValueError, match="Use fewer sweeps"):
        gmm.gibbs(X, 2, 10**8)
    with pytest.raises(ValueError, match=r"2\^120 assignments"):
        gmm.exact(X, 2)
    draws = gmm.gibbs(np.random.default_rng(0).normal(size=10**6), 2, 1, [-1, 1], burn_in=0)
    with pytest.raises(ValueError, match="1,000,000 points.*limit"):
        draws.coassignment()
    assert draws.coassignment(range(5)).shape == (5, 5)


def test_memory_does_not_grow_with_points_times_sweeps():
    x = np.random.default_rng(0).normal(size=100_000)

    def peak(sweeps):
        tracemalloc.start()
        assert len(gmm.gibbs(x, 2, sweeps, [-1, 1], burn_in=0, rng=0).labels) == len(x)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(200) < 1.2 * peak(20)


def test_an_interrupt_stops_the_chain_within_a_sweep(monkeypatch):
    real, sweeps = steps.draw, []

    def draw(belief, rng):
        sweeps.append(1)
        if len(sweeps) == 5:
            _thread.interrupt_main()
        return real(belief, rng)

    monkeypatch.setattr(steps, "draw", draw)
    with pytest.raises(KeyboardInterrupt):
        gmm.gibbs(X, 2, 10_000, X[:2])
    assert len(sweeps) == 5
