"""A picture of any Bayesian network: parents above their children, optionally with the tables."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple
from unicodedata import east_asian_width

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text

from course_lib.display import EXACT, GROUPS, MUTED, SAMPLED, literal, panels
from course_lib.display.style import tint
from course_lib.samplers._checks import count
from course_lib.samplers.network import BayesNet

MOST_NODES = 150
MOST_ROWS, MOST_COLUMNS = 12, 6  # a larger table is left out of the picture


# How a node's box looks.
PLAIN = {"fc": "white", "ec": EXACT, "lw": 1.2}
OBSERVED = {"fc": tint(MUTED, 0.4), "ec": EXACT, "lw": 1.2}
FOCUS = {"fc": tint(SAMPLED), "ec": SAMPLED, "lw": 2.8}
HIGHLIGHT = {"fc": tint(GROUPS[0]), "ec": GROUPS[0], "lw": 2.8}


class Layout(NamedTuple):
    """In inches: each node's centre, each arrow's bend, and the corners of the whole."""

    places: dict[Any, np.ndarray]
    bends: dict[tuple[Any, Any], float]
    low: np.ndarray
    high: np.ndarray


def draw(
    net: BayesNet,
    evidence: Mapping[Any, Any] | None = None,
    highlight: Collection[Any] = (),
    *,
    focus: Any = None,
    tables: bool = False,
    names: Mapping[Any, str] | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Figure:
    """Observed nodes are grey and show their state; `highlight` is green and `focus` is blue.

    `names` gives nodes longer names. With `ax`, the network is drawn into those axes.
    """
    observed, names = net.encode(evidence), names or {}
    for node in [*highlight, *([] if focus is None else [focus])]:
        net.require(node)
    texts, looks = {}, {}
    for node in net.nodes:
        heading = f"{node} = {net.states[node][observed[node]]}" if node in observed else str(node)
        heading += f" ({names[node]})" if node in names else ""
        texts[node] = card(net, node, heading) if tables else heading
        looks[node] = FOCUS if node == focus else HIGHLIGHT if node in highlight else PLAIN
        if node in observed:
            looks[node] = looks[node] | {"fc": OBSERVED["fc"]}
    plan = layout(net, texts)
    if ax is None:
        width, height = plan.high - plan.low
        _, ax = panels(size=(max(width + 0.2, 0.11 * len(title)), height + (0.4 if title else 0.1)))
    add_graph(ax, plan, texts, looks)
    ax.set_title(literal(title))
    return ax.get_figure(root=True)  # type: ignore[return-value]


def card(net: BayesNet, node: Any, heading: str, marked: tuple[int, int] | None = None) -> str:
    """A heading above the node's table, as lines of text. `marked` brackets one (row, state)."""
    table = net.table(node)
    if len(table) > MOST_ROWS or table.shape[1] > MOST_COLUMNS:
        return f"{heading}\n({len(table)} × {table.shape[1]} table)"
    cells = [[*map(str, net.parents[node]), *(f" {state} " for state in net.states[node])]]
    for i, (given, row) in enumerate(zip(table.index, table.to_numpy(), strict=True)):
        numbers = [f"[{p:.4g}]" if (i, j) == marked else f" {p:.4g} " for j, p in enumerate(row)]
        cells.append([*map(str, given), *numbers])
    if k := len(net.parents[node]):
        cells = [[*row[:k], "│", *row[k:]] for row in cells]
    lines = [""] * len(cells)
    for column in zip(*cells, strict=True):
        lines = [
            f"{line} {cell}" if line else cell for line, cell in zip(lines, column, strict=True)
        ]
        edge = max(map(_width, lines))
        lines = [line + " " * round(edge - _width(line)) for line in lines]
    return "\n".join([" " * int((edge - _width(heading)) / 2) + heading, *lines])


def layout(net: BayesNet, texts: Mapping[Any, str]) -> Layout:
    """Put the nodes in layers, and bend the arrows that would run through a box."""
    count("The number of nodes in a picture", len(net.nodes), most=MOST_NODES)
    depth: dict[Any, int] = {}
    for node in net.nodes:
        depth[node] = 1 + max((depth[parent] for parent in net.parents[node]), default=-1)
    for node in reversed(net.nodes):  # sink each node towards its children, to shorten the arrows
        depth[node] = min((depth[child] - 1 for child in net.children[node]), default=depth[node])

    lines = {node: texts[node].split("\n") for node in net.nodes}
    half = {
        k: np.array([0.047 * max(map(_width, t)), 0.085 * len(t)]) + 0.12 for k, t in lines.items()
    }
    places: dict[Any, np.ndarray] = {}
    top = 0.0
    for level in sorted({*depth.values()}):
        layer = [node for node in net.nodes if depth[node] == level]
        # Under the average of its parents, a node's arrows cross few others.
        layer.sort(key=lambda k: np.mean([places[j][0] for j in net.parents[k]] or [0]))
        wide, tall = np.max([half[node] for node in layer], axis=0)
        for i, node in enumerate(layer):
            places[node] = np.array([(i - (len(layer) - 1) / 2) * (2 * wide + 0.6), top - tall])
        top -= 2 * tall + 0.42

    bends, points = {}, [places[k] + sign * half[k] for k in net.nodes for sign in (-1, 1)]
    for node in net.nodes:
        for parent in net.parents[node]:
            others = [(places[k], half[k]) for k in net.nodes if k not in (parent, node)]
            bends[parent, node], curve = _route(places[parent], places[node], others)
            points.extend(curve)
    return Layout(places, bends, np.min(points, axis=0) - 0.1, np.max(points, axis=0) + 0.1)


def add_graph(ax: Axes, plan: Layout, texts: dict, looks: dict) -> None:
    """Draw the boxes and the arrows between them."""
    ax.set_axis_off()
    ax.set(xlim=(plan.low[0], plan.high[0]), ylim=(plan.low[1], plan.high[1]))
    boxes = {k: add_box(ax, place, texts[k], looks[k]) for k, place in plan.places.items()}
    for (parent, node), bend in plan.bends.items():
        arrow = FancyArrowPatch(
            tuple(plan.places[parent]),
            tuple(plan.places[node]),
            patchA=boxes[parent].get_bbox_patch(),
            patchB=boxes[node].get_bbox_patch(),
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={bend}",
            mutation_scale=16,
            color=EXACT,
            lw=1.2,
            zorder=4,  # after the boxes, whose outlines are known only once they are drawn
            clip_on=False,
            in_layout=False,
        )
        ax.add_patch(arrow)


def add_box(ax: Axes, place: Any, text: str, look: dict) -> Text:
    """One node. A table needs letters of equal width."""
    table = {"family": ["DejaVu Sans Mono", *mpl.rcParams["font.family"]], "size": 10}
    return ax.text(
        place[0],
        place[1],
        literal(text),
        ha="center",
        va="center",
        multialignment="left",
        bbox={"boxstyle": "round,pad=0.55"} | look,
        in_layout=False,
        **(table if "\n" in text else {"size": 12}),  # type: ignore[arg-type]
    )


def _width(text: str) -> float:
    """In letters of the tables' font. Korean and Chinese come from another font, and are wider."""
    return sum(1.55 if east_asian_width(letter) in "WF" else 1 for letter in text)


def _route(a: np.ndarray, b: np.ndarray, boxes: list) -> tuple[float, np.ndarray]:
    """The gentlest curve from a to b among those that spend least time in the other boxes."""
    centres, halves = np.reshape(boxes, (-1, 2, 2)).transpose(1, 0, 2)
    t, sideways = np.linspace(0, 1, 40)[:, None], (b - a)[::-1] * [1, -1]
    bends = [0.0, *(sign * size for size in np.arange(0.1, 1.6, 0.1) for sign in (1, -1))]
    curves = [a + t * (b - a) + 2 * t * (1 - t) * bend * sideways for bend in bends]
    hits = [(np.abs(curve[:, None] - centres) < halves + 0.04).all(-1).sum() for curve in curves]
    return bends[np.argmin(hits)], curves[np.argmin(hits)]
