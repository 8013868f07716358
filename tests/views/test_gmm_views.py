"""Lesson 5's pictures, on tables that the lesson does not use."""

import numpy as np
import pandas as pd
import pytest
from PIL import ImageColor

from course_lib.display import GROUPS, Explorer
from course_lib.display.pictures import to_image
from course_lib.samplers import gmm
from course_lib.views import gmm as views
from course_lib.views.plates import plate_diagram


def table(n, d):
    x = np.random.default_rng(0).normal(size=(n, d)) + 6 * (np.arange(n) % 2)[:, None]
    x[3, 0] = np.nan
    return pd.DataFrame(x, columns=[r"$\nonsense$", "<b>", "_a", 7][:d], index=np.arange(n) // 2)


@pytest.mark.parametrize(("n", "d"), [(12, 1), (40, 2), (3000, 4)])
def test_the_cluster_explorer_takes_any_table(n, d):
    chains = {k: gmm.gibbs(table(n, d), k, 20, burn_in=0, rng=0) for k in (1, 8)}
    explorer = Explorer(views.clusters(chains), k=list(chains))
    first = explorer.render(k=1)
    assert explorer.render(k=8) != first == explorer.render(k=1)


@pytest.mark.parametrize("start", [[0, 9], [9, 0]])
def test_a_cluster_has_the_colour_of_its_label_whatever_its_size(start):
    x = np.random.default_rng(0).normal(np.repeat([0, 9], [60, 20]))
    run = gmm.gibbs(x, 2, 50, start, rng=0)
    pixels = np.asarray(views.clusters({2: run})(2))
    top_left = pixels[: len(pixels) // 3, : pixels.shape[1] // 4]
    assert run.labels[0] == start.index(0)
    shown = [(top_left == ImageColor.getrgb(colour)).all(axis=2).any() for colour in GROUPS[:2]]
    assert shown == [k == run.labels[0] for k in range(2)]


def test_the_unlabelled_runs_show_what_their_problem_says():
    a, b, c, d = (
        np.array([line.get_ydata() for line in ax.lines]) for ax in views.unlabelled_runs().axes
    )
    assert 0.2 < np.mean(a[0] > a[1]) < 0.8 and abs(a).max() < 5
    assert np.all(b[0] < b[1]) or np.all(b[0] > b[1])
    assert np.ptp(c[:, -50:], axis=1).max() < 1e-6
    assert abs(d).min(axis=0).max() < 1 and np.mean(abs(d).max(axis=0) > 3) > 0.15


def test_em_beside_gibbs_takes_two_columns_and_any_k():
    draw = views.em_beside_gibbs(table(40, 2), length=20)
    start = [(0, 0), (5, 5)]
    assert draw(start, 0, 0) != draw(start, 20, 0) != draw(start, 20, 1)
    with pytest.raises(ValueError, match="two columns, not 4"):
        views.em_beside_gibbs(table(40, 4))


def test_label_switching_shows_the_trace_as_sampled():
    draws = gmm.gibbs(table(12, 2), 3, 30, rng=0)
    figure = views.label_switching(draws)
    assert np.array_equal(figure.axes[0].lines[0].get_ydata(), draws.means[:, 0, 0])


def test_a_nested_plate_lies_inside_the_outer_one():
    nodes = {"a": (0, 0), "b": (1.4, 0)}
    figure = plate_diagram(nodes, [("a", "b")], {"outer": ["a", "b"], "inner": ["b"]})
    to_image(figure)
    inner, outer = (patch.get_window_extent() for patch in figure.axes[0].patches[:2])
    assert all(outer.fully_contains(*corner) for corner in inner.corners())
