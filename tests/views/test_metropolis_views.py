"""Lesson 4's step-size explorer, on densities of a student's own."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from course_lib.display.pictures import to_image
from course_lib.views import metropolis as views


def bell(centre, scale):
    return lambda z: -np.sum(((z - centre) / scale) ** 2) / 2


@pytest.fixture
def drawn(monkeypatch):
    """drawn(sigma, ...): the explorer's axes by name, with a frame of 5,000 draws left on them."""
    figures = []
    monkeypatch.setattr(views, "redrawn", lambda figure: figures.append(figure) or (lambda f: f))

    def axes(sigma, *arguments, **options):
        views.step_sizes(*arguments, **options)(sigma, 5000, rng=1)
        to_image(figures[-1])
        return {ax.get_label(): ax for ax in figures[-1].axes}

    return axes


def assert_shows(ax, law):
    """The histogram frames the law closely and follows it, and its numbers can be read."""
    low, high = ax.get_xlim()
    assert law.cdf(high) - law.cdf(low) > 0.98
    assert high - low < 3 * np.ptp(law.interval(0.99))
    heights, edges, _ = ax.patches[0].get_data()
    assert np.cumsum(heights * np.diff(edges)) == pytest.approx(law.cdf(edges[1:]), abs=0.08)
    assert heights.max() <= ax.get_ylim()[1]
    assert not ax.texts
    labels = [label for label in ax.get_xticklabels() if low <= label.get_position()[0] <= high]
    boxes = [label.get_window_extent() for label in labels]
    assert len(boxes) >= 2
    assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))


@pytest.mark.parametrize(
    ("centre", "scale"), [(0, 1), (1e6, 3), (-999.5, 0.04), (5e-9, 1e-9), (0, 1e12)]
)
def test_a_number_at_any_place_and_scale(drawn, centre, scale):
    ax = drawn(2.4 * scale, bell(centre, scale), centre)["histogram"]
    law = stats.norm(centre, scale)
    assert_shows(ax, law)
    z, p = ax.lines[0].get_data()
    assert p == pytest.approx(law.pdf(z), rel=0.01, abs=0)


def test_a_density_with_a_wall(drawn):
    ax = drawn(2, lambda z: -z if z >= 0 else -np.inf, 1)["histogram"]
    assert_shows(ax, stats.expon())


@pytest.mark.parametrize("coordinate", [0, 1, 2])
def test_each_coordinate_of_a_vector_far_from_the_origin(drawn, coordinate):
    centre = np.array([1e5, -300, 0])
    ax = drawn(0.03, bell(centre, 0.02), list(centre), coordinate=coordinate)["histogram"]
    assert_shows(ax, stats.norm(centre[coordinate], 0.02))
    assert ax.get_xlabel() == f"z[{coordinate}]"


@pytest.mark.parametrize(("coordinate", "label"), [(0, r"\$x\$"), (1, "_a <b>")])
def test_named_coordinates_of_very_different_scales_are_each_framed(drawn, coordinate, label):
    centre, scale = np.array([1000, 0.01]), np.array([200, 0.001])
    start = pd.Series(centre, index=["$x$", "_a <b>"])
    axes = drawn(0.002, bell(centre, scale), start, coordinate=coordinate)
    reach = (np.array(axes["trace"].get_ylim()) - centre[coordinate]) / scale[coordinate]
    assert reach == pytest.approx([-3.9, 3.9], abs=0.8)
    assert axes["histogram"].get_xlabel() == axes["trace"].get_ylabel() == label


def test_a_chain_that_has_not_arrived_stays_in_sight(drawn):
    axes = drawn(1, bell(1e6, 3), 0)
    assert np.mean(axes["histogram"].get_xlim()) == pytest.approx(1e6, abs=3)
    assert "100% of the draws are out of view" in axes["histogram"].texts[0].get_text()
    assert axes["trace"].get_ylim()[0] < 10


def test_close_modes_get_different_labels(drawn):
    def twins(z):
        return np.logaddexp(bell(-0.1, 0.02)(z), bell(0.3, 0.02)(z))

    ax = drawn(0.3, twins, 0.3, span=(-0.2, 0.4), valleys=[0.1])["mode"]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["−0.10", "0.30"]
    assert set(ax.lines[0].get_ydata()) == {0, 1}


def test_a_frame_with_draws_out_of_view_leaves_no_mark_on_the_next():
    used, fresh = (views.step_sizes(bell(0, 1), 0, span=(-0.5, 0.5)) for _ in range(2))
    assert used(2, 500, rng=0) != used(0.001, 500, rng=0) == fresh(0.001, 500, rng=0)


@pytest.mark.parametrize(
    ("density", "start", "options", "message"),
    [
        (bell(0, 1), [0, 0], {"coordinate": 2}, "coordinate must be from 0 to 1"),
        (bell(0, 1), [0, 0], {"valleys": [1]}, "Leave it out for a vector"),
        (lambda z: np.log(z) - z, 1, {}, "should return -inf"),
        (lambda z: np.log(z[1]) - z @ z, [0, 1], {}, r"at x = \[.*should return -inf"),
        (stats.expon.logpdf, -5, {}, "Start where the density is positive"),
    ],
)
def test_bad_input_is_refused_with_its_cause(density, start, options, message):
    with pytest.raises(ValueError, match=message):
        views.step_sizes(density, start, **options)
