"""Lesson 5's pictures, on tables that the lesson does not use."""

import numpy as np
import pandas as pd
import pytest

from course_lib.display import Explorer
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
