"""Lesson 2's pictures, on networks and densities of a student's own."""

import itertools

import numpy as np
import pytest
from scipy import stats

from course_lib.display.pictures import to_image
from course_lib.exercises.problems.independent import histogram_letters
from course_lib.samplers.bayesnet import BayesNet
from course_lib.samplers.examples import MIXTURE
from course_lib.views import independent as views
from course_lib.views import network
from tests.samplers.networks import COPY, node, random_network

ODD = BayesNet(
    {
        r"$\x$": {"states": ["<5", "$1$"], "table": [0.3, 0.7]},
        7: {"states": [1, 2, 3], "parents": [r"$\x$"], "table": [[0.5, 0.5, 0], [0.1, 0.1, 0.8]]},
    }
)


@pytest.mark.parametrize("tables", [False, True])
@pytest.mark.parametrize("net", [BayesNet({0: node([0.5, 0.5])}), ODD, random_network(12, seed=3)])
def test_boxes_are_apart_and_inside_the_picture(net, tables):
    first = net.nodes[0]
    figure = network.draw(net, {first: net.states[first][1]}, net.blanket(first), tables=tables)
    to_image(figure)
    (ax,) = figure.axes
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert len(boxes) == len(net.nodes)
    assert len(ax.patches) == sum(map(len, net.parents.values()))
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_card_marks_the_entry_in_use():
    assert "[0.8]" in network.card(ODD, 7, "7", marked=(1, 2)).splitlines()[-1]


def test_wide_letters_take_more_room_in_a_card():
    states = ["비", "눈보라눈보라", "dry"]
    child = {"states": [0, 1], "parents": ["날씨"], "table": [[0.5, 0.5]] * 3}
    net = BayesNet({"날씨": {"states": states, "table": [0.2, 0.3, 0.5]}, "x": child})
    rows = network.card(net, "x", "x").splitlines()[2:]
    assert [row.split("│")[0].count(" ") for row in rows] == [9, 1, 7]


def test_unknown_nodes_and_huge_networks_are_refused():
    with pytest.raises(ValueError, match="no node 'Z'"):
        network.draw(COPY, highlight=["Z"])
    with pytest.raises(ValueError, match="at most 150"):
        network.draw(random_network(151, seed=0))


def test_the_walk_and_the_race_take_any_names_and_zeros():
    walk, race = views.weighted_walk(ODD), views.race(ODD, most=1_000)
    assert walk({7: 3}, False, 2) != walk({7: 3}, True, 2)
    assert race((r"$\x$", "<5", {7: 3}), 1_000, rng=0) != race((7, 1, {}), 1_000, rng=0)
    with pytest.raises(ValueError, match="raise `most`"):
        race((7, 1, {}), 5_000, rng=0)
    with pytest.raises(ValueError, match="impossible"):
        race((7, 1, {7: 3, r"$\x$": "<5"}), 1_000, rng=0)


def test_the_density_explorers_take_another_target():
    target = stats.beta(3, 2).logpdf
    envelope, width = views.envelope(target, (0, 1)), views.proposal_width(target, (0, 1))
    assert envelope(stats.uniform(), 2, rng=0) != envelope(stats.uniform(), 1, rng=0)
    assert np.any(np.asarray(width(1, 500, rng=0)) != np.asarray(width(3, 500, rng=0)))


def test_the_unlabelled_histograms_match_the_answer():
    def heights(ax):
        values, edges, _ = ax.patches[0].get_data()
        return values, MIXTURE.pdf((edges[:-1] + edges[1:]) / 2)

    panels = {ax.get_title(): heights(ax) for ax in views.unlabelled_histograms().axes}
    few, low, without_q, all_kept = (panels[letter] for letter in histogram_letters())
    assert np.sum((few[0] == 0) & (few[1] > 0.01)) > 0
    assert all_kept[0].max() < 0.15 < low[0].max() < 0.35
    assert without_q[0].max() > 1.15 * without_q[1].max()
