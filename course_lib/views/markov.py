"""The figures of lesson 3. Those that return a drawing function are for an Explorer."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib.display import (
    EXACT,
    GROUPS,
    MUTED,
    SAMPLED,
    legend_below,
    literal,
    panels,
    redrawn,
)
from course_lib.samplers.markov import MarkovChain
from course_lib.views import markov_diagrams as graph
from course_lib.views.markov_diagrams import cube, diagrams

__all__ = ["cube", "diagrams", "flows", "laziness", "settling", "unlabelled_chains"]

CORNERS = np.array([[0, 1], [0.866, -0.5], [-0.866, -0.5]])  # placed as the states of a diagram
STAR: dict[str, Any] = {"marker": "*", "color": GROUPS[0], "ls": "", "ms": 15, "mew": 0}
DOT: dict[str, Any] = {"marker": "o", "color": EXACT, "ls": "", "ms": 7}
GREY = "#C4C4C4"


def settling(chain: MarkovChain) -> Callable:
    """draw(start, t, chain): p_t as bars, for this chain or another on the same states.

    A small chain is drawn too, and three states also get the path of p_t on the simplex.
    """
    states, n = chain.states, len(chain.states)
    small = n <= graph.MOST_DRAWN
    widths = [5.2, 2.5, 4.3] if n == 3 else [1, 1] if small else [1]
    figure, (axes,) = panels(1, len(widths), size=(9, 4.1), width_ratios=widths, squeeze=False)
    bars = axes[1 if small else 0]
    if small:
        graph.stage(axes[0], n, "The chain")
    if n == 3:
        _simplex(axes[2], states, "The distribution as a point")
    top = 1.05 if small else 0.001  # the layout must leave room for the longest tick labels
    bars.set(xlim=(-0.6, n - 0.4), ylim=(0, top), ylabel="probability", title="Distribution")
    bars.locator_params(axis="y", steps=(1, 2, 5, 10))
    _name_ticks(bars, states)
    legend_below(figure, {"distribution after t steps": GREY, "stationary distribution": STAR})

    @redrawn(figure)
    def draw(start: Any, t: int, chain: MarkovChain = chain) -> None:
        if chain.states != states:
            raise ValueError("This chain has other states. Use views.settling(chain).")
        p = chain.evolve(t, start=start).to_numpy()
        stationary = chain.stationary.to_numpy()
        bars.set_title(f"At step {t:,}")
        if n <= 30:
            bars.bar(range(n), p[-1], color=GREY, ec=EXACT)
        else:
            bars.stairs(p[-1], np.arange(n + 1) - 0.5, fill=True, color=GREY)
        if len(stationary) == 1:
            bars.plot(stationary[0], **STAR | {"ms": np.clip(150 / n, 5, 15)}, clip_on=False)
        else:
            bars.set_xlabel("state (π is not unique)")
        if small:
            graph.draw_chain(axes[0], chain)
        else:  # the axis shrinks only by halving, so that it mostly holds still
            bars.set_ylim(0, 1.05 * 2 ** np.ceil(np.log2(max(p[-1].max(), stationary[0].max()))))
        if n == 3:
            _path(axes[2], p, stationary)

    return draw


def laziness(chain: MarkovChain, start: Any, steps: int = 30) -> Callable:
    """draw(stay, rng): a chain of three states made lazy, with p_t beside one run's average."""
    _three_states(chain)
    name = literal(start)
    figure, (left, right) = panels(1, 2, size=(9, 3.9), width_ratios=(3, 2))
    left.set(xlim=(-0.5, steps + 0.5), ylim=(-0.04, 1.04), xlabel="step t", ylabel="probability")
    left.set_title(f"Being at {name}")
    left.axhline(chain.stationary.loc[0, start], color=GROUPS[0], lw=2.5)
    _simplex(right, chain.states, "The distribution as a point")
    exact: dict[str, Any] = {"color": EXACT, "marker": "o", "ms": 4, "lw": 1}
    run: dict[str, Any] = {"color": SAMPLED, "lw": 2.5}
    key = {f"P({name} at step t)": exact, f"one run's proportion of time at {name}": run}
    legend_below(figure, key | {"stationary": STAR | {"ls": "-"}})

    @redrawn(figure)
    def draw(stay: float, rng: int) -> None:
        lazy = chain.lazy(stay)
        p = lazy.evolve(steps, start=start)
        left.plot(p[start], **exact)
        left.plot(
            (lazy.simulate(steps + 1, start=start, rng=rng) == start).expanding().mean(), **run
        )
        left.set_title(f"Stay with probability {stay:g}: period {lazy.periods[start]}")
        _path(right, p.to_numpy(), lazy.stationary.to_numpy())

    return draw


def flows(chain: MarkovChain, start: Any) -> Callable:
    """draw(t, chain): the flows p_t(i) T_ij between three states, by state and by pair."""
    _three_states(chain)
    figure, (left, *charts) = panels(1, 3, size=(9, 3.7), width_ratios=(5, 3, 3))
    pairs = list(combinations(range(3), 2))
    names = [literal(name) for name in graph.short_names(chain.states)]
    graph.stage(left, 3, "Flows")
    left.set(xlim=(-1.6, 1.6), ylim=(-1.2, 1.75))
    graph.draw_states(left, chain.states, [GROUPS[0]] * 3, dashed=[False] * 3)
    labels = [
        [f"{way} {name}" for name in names for way in ("out of", "into")],
        [f"{names[a]} → {names[b]}" for i, j in pairs for a, b in [(i, j), (j, i)]],
    ]
    places = np.add.outer(range(3), [-0.2, 0.2]).ravel()
    for ax, ticks in zip(charts, labels, strict=True):
        ax.set(xlim=(0, 0.32), ylim=(2.6, -0.6), xlabel="flow", title="Balance\ngap")
        ax.set_yticks(places, ticks)

    @redrawn(figure)
    def draw(t: int, chain: MarkovChain = chain) -> None:
        p = chain.evolve(t, start=start).to_numpy()[-1]
        flow = p[:, None] * chain.matrix.to_numpy() * (1 - np.eye(3))
        graph.draw_arrows(left, flow, widths=0.5 + 10 * np.sqrt(flow), style=".3f")
        left.set_title(f"Flows between states at t = {t}")
        i, j = np.transpose(pairs)
        for ax, name, one, other in [
            (charts[0], "Each state", flow.sum(axis=1), flow.sum(axis=0)),
            (charts[1], "Each pair", flow[i, j], flow[j, i]),
        ]:
            ax.barh(places, np.ravel([one, other], "F"), 0.4, color=[MUTED, GREY], ec=EXACT)
            ax.set_title(f"{name}:\nlargest gap {abs(one - other).max():.3f}")
            if flow.sum(axis=1).max() > 0.32:
                ax.set_xlim(0, 1.05)

    return draw


def unlabelled_chains() -> Figure:
    """Four chains of different kinds, each shown only by p_t(0) from every start."""
    matrices = {
        "A": [[1, 0, 0], [0.15, 0.7, 0.15], [0, 0, 1]],
        "B": [[0.1, 0.7, 0.2], [0.9, 0.1, 0], [0.8, 0, 0.2]],
        "C": [[0.6, 0.3, 0.1], [0.5, 0.3, 0.2], [0, 0, 1]],
        "D": [[0, 1, 0], [0.6, 0, 0.4], [0, 1, 0]],
    }
    figure, axes = panels(2, 2, size=(8, 5), sharex=True, sharey=True)
    looks: list[dict[str, Any]] = [
        {"color": colour, "ls": line}
        for colour, line in zip(GROUPS, ["-", "--", ":"], strict=False)
    ]
    for ax, (letter, T) in zip(axes.flat, matrices.items(), strict=True):
        for start, look in enumerate(looks):
            ax.plot(MarkovChain(T).evolve(20, start=start)[0], **look)
        ax.set(title=letter, xlabel="step t", ylabel="P(state 0)", xticks=range(0, 21, 5))
        ax.label_outer()
    legend_below(figure, {f"start at {start}": look for start, look in enumerate(looks)})
    return figure


def _three_states(chain: MarkovChain) -> None:
    if len(chain.states) != 3:
        raise ValueError("This picture is for chains of three states. views.settling takes any.")


def _simplex(ax: Axes, states: Sequence, title: str) -> None:
    ax.fill(*CORNERS.T, fill=False, ec=MUTED)
    for (x, y), name in zip(CORNERS, graph.short_names(states), strict=True):
        ax.text(x, y + 0.2 * np.sign(y), f"all at {literal(name)}", ha="center", va="center")
    ax.set(xlim=(-1.2, 1.2), ylim=(-0.85, 1.5), aspect="equal", anchor="N", title=title)
    ax.set_axis_off()


def _path(ax: Axes, p: np.ndarray, stationary: np.ndarray) -> None:
    """The distributions so far, and the stationary ones: a point, or every mixture of several."""
    ax.fill(*(stationary @ CORNERS).T, color=GROUPS[0], lw=4, alpha=0.6)
    ax.plot(*(stationary @ CORNERS).T, "*", color=GROUPS[0], ms=20, mew=0)
    ax.plot(*(p @ CORNERS).T, "o-", color=EXACT, ms=3, lw=1)
    ax.plot(*(p[-1] @ CORNERS), **DOT)


def _name_ticks(ax: Axes, states: Sequence) -> None:
    names = [str(state)[:14] for state in states]
    if len(states) <= graph.MOST_DRAWN and graph.short_names(states) != names:
        names = [f"{i}: {name}" for i, name in enumerate(names, 1)]
    every = -(-len(states) // 20)
    shown = names[::every]
    room = 12 if len(states) == 3 else 30
    tilt: dict[str, Any] = {"rotation": 40, "ha": "right"} if len("".join(shown)) > room else {}
    ax.set_xticks(range(0, len(states), every), [literal(name) for name in shown], **tilt)
    ax.set_xlabel("state")
