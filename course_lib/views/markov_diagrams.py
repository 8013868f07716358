"""Markov chains drawn as states and arrows, for lesson 3."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from course_lib.display import EXACT, GROUPS, MUTED, literal, panels
from course_lib.display.style import tint
from course_lib.samplers.markov import MarkovChain

MOST_DRAWN = 6
PAPER = {"fc": "white", "lw": 0, "pad": 1}  # behind a label, which sits on its arrow
RADIUS = 0.3  # of a state; places in the plane are complex numbers, so turning is multiplying


def diagrams(chains: Mapping[str, MarkovChain]) -> Figure:
    """A panel per chain. Each class has its own colour, and transient states are dashed."""
    figure, axes = panels(1, len(chains), size=(min(9, 4.4 * len(chains)), 3.9), squeeze=False)
    for ax, (title, chain) in zip(axes[0], chains.items(), strict=True):
        if len(chain.states) > MOST_DRAWN:
            raise ValueError(f"A diagram has room for {MOST_DRAWN} states. Look at chain.matrix.")
        stage(ax, len(chain.states), literal(title))
        draw_chain(ax, chain)
    return figure


def stage(ax: Axes, states: int, title: str) -> None:
    """Prepare empty axes for a diagram."""
    half, height = (1.75, (-1.5, 2.2)) if states == 3 else (1.95, (-1.85, 2.05))
    ax.set(xlim=(-half, half), ylim=height, aspect="equal", anchor="N", title=title)
    ax.set_axis_off()


def draw_chain(ax: Axes, chain: MarkovChain) -> None:
    T = chain.matrix.to_numpy()
    draw_arrows(ax, T, widths=0.8 + 1.6 * T)
    summary = chain.summary()
    colours = [GROUPS[c % len(GROUPS)] for c in summary["class"]]
    draw_states(ax, chain.states, colours, dashed=list(~summary["recurrent"]))


def short_names(states: Sequence) -> list[str]:
    """The names if they all fit in a circle, and otherwise numbers from 1."""
    names = [str(state) for state in states]
    return names if max(map(len, names)) <= 5 else [str(i + 1) for i in range(len(names))]


def draw_states(ax: Axes, states: Sequence, colours: Sequence[str], dashed: Sequence[bool]) -> None:
    for z, name, colour, broken in zip(
        _places(len(states)), short_names(states), colours, dashed, strict=True
    ):
        fill = "white" if broken else tint(colour, 0.35)
        edge = (0, (2, 1.2)) if broken else "-"
        ax.add_artist(Circle((z.real, z.imag), RADIUS, fc=fill, ec=colour, lw=2, ls=edge, zorder=3))
        size = 12 if len(name) < 3 else 10
        ax.text(z.real, z.imag, literal(name), ha="center", va="center_baseline", size=size)


def draw_arrows(ax: Axes, values: np.ndarray, widths: np.ndarray, style: str = ".2g") -> None:
    """An arrow from i to j wherever values[i, j] is positive, labelled unless arrows may cross."""
    places, shafts, heads = _places(len(values)), [], []
    arrows = np.argwhere(values > 0)
    across = sum(1 < abs(i - j) < len(values) - 1 for i, j in arrows)
    for i, j in arrows:
        if i == j:
            curve, label = _loop(places[i])
        else:
            curve, label = _arc(places[i], places[j], bent=values[j, i] > 0)
        length = 0.13 + 0.022 * widths[i, j]
        shaft = curve[: np.flatnonzero(abs(curve - curve[-1]) >= 0.8 * length)[-1] + 1]
        back = (shaft[-1] - curve[-1]) / abs(shaft[-1] - curve[-1]) * length
        shafts.append(_xy(shaft))
        heads.append(_xy(curve[-1] + back * np.array([0, 1 + 0.45j, 1 - 0.45j])))
        if across <= 1:
            text = format(values[i, j], style)
            ax.text(label.real, label.imag, text, ha="center", va="center", size=10.5, bbox=PAPER)
    ax.add_collection(LineCollection(shafts, lw=widths[values > 0], color=MUTED), autolim=False)
    ax.add_collection(PolyCollection(heads, color=MUTED, lw=0), autolim=False)


def cube(chain: MarkovChain, variables: str) -> Figure:
    """A chain on the assignments of three binary variables, with states named such as "010"."""
    figure, ax = panels(size=(7.5, 4.3))
    directions = np.array([3.4, 1.35 + 0.85j, 2.2j])
    place = {state: directions @ [int(digit) for digit in state] for state in chain.states}
    pi, moves = chain.stationary.iloc[0], chain.matrix
    for state, z in place.items():
        for other in moves.index[moves.loc[state] > 0]:
            ax.plot(*_xy(np.array([z, place[other]])).T, color=MUTED, lw=1.2, zorder=1)
        shade = str(1 - 0.75 * np.sqrt(pi[state] / pi.max()))
        box = {"boxstyle": "round,pad=0.4", "fc": shade, "ec": EXACT}
        values = " ".join(f"{name}={digit}" for name, digit in zip(variables, state, strict=True))
        probability = np.format_float_positional(pi[state], 2, fractional=False)
        ink = "white" if float(shade) < 0.5 else EXACT
        label = f"{values}\nπ = {probability}"
        ax.text(z.real, z.imag, label, ha="center", va="center", size=10.5, color=ink, bbox=box)
    ax.set(xlim=(-0.8, 5.55), ylim=(-0.4, 3.45))
    ax.set_title("Burglary B, earthquake E, alarm A: each edge changes one variable")
    ax.set_axis_off()
    return figure


def _places(states: int) -> np.ndarray:
    """Clockwise round a circle."""
    first = np.pi / 2 + (0 if states % 2 else np.pi / states)
    radius = {1: 0.01, 2: 0.8, 3: 1.3}.get(states, 1.25)
    return radius * np.exp(1j * (first - 2 * np.pi * np.arange(states) / states))


def _arc(start: complex, end: complex, bent: bool) -> tuple[np.ndarray, complex]:
    """An arrow's curve, and the point on it for its label. Opposite arrows bend apart."""
    left, t = 1j * (end - start) / abs(end - start), np.linspace(0, 1, 120)
    curve = start + t * (end - start) + (0.9 if bent else 0) * t * (1 - t) * left
    curve = curve[(abs(curve - start) > RADIUS) & (abs(curve - end) > RADIUS + 0.02)]
    # Nearer to the tail than the head, so that the labels of opposite arrows do not touch.
    return curve, curve[int(0.36 * len(curve))]


def _loop(place: complex) -> tuple[np.ndarray, complex]:
    outward = place / abs(place)
    if abs(outward.real) > 0.8:  # there is more room below a state than beside it
        outward = np.exp(1j * np.angle(0.45 * outward.real - 1j))
    curve = place + outward * (0.38 - 0.2 * np.exp(-2j * np.pi * np.linspace(0, 1, 60)))
    return curve[abs(curve - place) > RADIUS], place + 0.76 * outward


def _xy(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])
