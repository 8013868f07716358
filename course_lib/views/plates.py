"""Plate diagrams: a model's variables as circles, and its repetitions as boxes."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch

from course_lib.display import EXACT, MUTED, panels

RADIUS = 0.3
MARGIN = 0.2  # between a plate and what it holds
SHADE = "#CFCFCF"


def plate_diagram(
    nodes: Mapping[str, tuple[float, float]],
    arrows: Sequence[tuple[str, str]],
    plates: Mapping[str, Collection[str]],
    *,
    observed: Collection[str] = (),
    fixed: Collection[str] = (),
    notes: Mapping[str, str] | None = None,
    title: str = "",
) -> Figure:
    """Draw a model. `nodes` gives each symbol, written in TeX, a position in inches.

    `plates` maps a label to the nodes that it repeats; one whose nodes all lie in another is
    nested in it. Observed nodes are shaded, and fixed ones have no circle. `notes` go in a key on
    the right. Leave 1.3 inches between neighbours, and 1.6 across the edges of two plates.
    """
    at = {name: np.array(xy, dtype=float) for name, xy in nodes.items()}
    boxes: dict[str, np.ndarray] = {}
    for label in sorted(plates, key=lambda label: len(plates[label])):
        inner = [box for other, box in boxes.items() if set(plates[other]) <= set(plates[label])]
        held = np.vstack([_square(at[name]) for name in plates[label]] + inner)
        boxes[label] = np.array([held.min(axis=0) - (MARGIN, 0.36), held.max(axis=0) + MARGIN])

    corners = np.vstack([*map(_square, at.values()), *boxes.values()])
    low, high = corners.min(axis=0) - 0.1, corners.max(axis=0) + 0.1
    key, middle = high[0] + 0.3, (low[1] + high[1]) / 2
    if notes:
        high[0] = key + 0.55 + 0.085 * max(map(len, notes.values()))
    figure, ax = panels(size=(high[0] - low[0] + 0.1, high[1] - low[1] + 0.5))
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal", title=title)
    ax.set_axis_off()

    for label, (corner, opposite) in boxes.items():
        (width, height), rounded = opposite - corner, "round,pad=0,rounding_size=0.08"
        ax.add_patch(FancyBboxPatch(corner, width, height, rounded, fc="none", ec=MUTED))
        ax.text(opposite[0] - 0.07, corner[1] + 0.06, label, ha="right", va="bottom")
    for name, xy in nodes.items():
        if name not in fixed:
            ax.add_patch(Circle(xy, RADIUS, fc=SHADE if name in observed else "white", ec=EXACT))
        ax.text(*xy, f"${name}$", ha="center", va="center", size=15)
    for tail, head in arrows:
        step = RADIUS * (at[head] - at[tail]) / np.linalg.norm(at[head] - at[tail])
        ends = at[tail] + step * (1.3 if tail in fixed else 1), at[head] - step
        ax.add_patch(FancyArrowPatch(*ends, arrowstyle="-|>", mutation_scale=15, color=EXACT))
    for line, (name, note) in enumerate((notes or {}).items()):
        y = middle + 0.33 * ((len(notes or {}) - 1) / 2 - line)
        ax.text(key, y, f"${name}$", va="baseline", size=13)
        ax.text(key + 0.5, y, note, va="baseline")
    return figure


def _square(centre: np.ndarray) -> np.ndarray:
    return np.array([centre - RADIUS, centre + RADIUS])
