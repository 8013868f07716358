"""The figures of lesson 1. Those that return a drawing function are for an Explorer."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, to_rgb, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from course_lib.display import (
    EXACT,
    MUTED,
    PROPOSED,
    REJECTED,
    SAMPLED,
    legend_below,
    panels,
    redrawn,
)
from course_lib.samplers import dice

FACES, SUMS = np.arange(1, 7), np.arange(2, 13)
POSSIBLE = dice.joint().to_numpy() > 0
PALE = "#E4E4E4"
DARKEST = 2.5 / 36  # the probability at which a cell's colour is full


def target() -> Figure:
    """The 36 possible pairs, each with the roll that gives it."""
    figure, ax = panels(size=(8, 4.4))
    _table(ax, "The target: 36 possible pairs, each with probability 1/36")
    _cells(ax, POSSIBLE, PALE, darkest=1)
    for x in FACES:
        for second in FACES:
            roll = "⚀⚁⚂⚃⚄⚅"[x - 1] + "⚀⚁⚂⚃⚄⚅"[second - 1]
            ax.text(x + second, x, roll, size=22, color=EXACT, ha="center", va="center")
    return figure


def conditionals(x: int, y: int) -> Figure:
    """A row and a column of the table, each rescaled to sum to 1."""
    figure, axes = panels(1, 2, size=(9, 3.1))
    titles = [f"Given X = {x}: keep one row", f"Given Y = {y}: keep one column"]
    for ax, title, lit in zip(axes, titles, [_row(x), _column(y)], strict=True):
        _table(ax, title)
        _cells(ax, POSSIBLE, PALE, darkest=1)
        _cells(ax, lit, PROPOSED, darkest=1.7)
        for i, j in np.argwhere(lit):
            ax.text(SUMS[j], FACES[i], f"1/{lit.sum()}", size=10.5, ha="center", va="center")
    return figure


def stepping(start: tuple[int, int] = dice.START) -> Callable:
    """draw(step, rng): a real chain after so many single updates, with the last choice lit."""
    figure, ax = panels(size=(8, 4.7))
    _table(ax, "Sweep\nupdate")
    _cells(ax, POSSIBLE, PALE, darkest=1)
    now: dict[str, Any] = {"marker": "o", "color": SAMPLED, "ls": "", "ms": 17, "mec": "white"}
    before = now | {"mfc": "none", "mec": SAMPLED, "mew": 2, "ms": 22}
    key = {"possible": PALE, "choices for this draw": to_rgba(PROPOSED, 2 / 3)}
    legend_below(figure, key | {"before": before | {"ms": 12}, "after": now | {"ms": 12}})

    @redrawn(figure)
    def draw(step: int, rng: int) -> None:
        path = dice.half_steps(step // 2 + 1, start=start, rng=rng)[: step + 1]
        sweep, updated, x, y = path.iloc[-1]
        ax.plot(path["Y"], path["X"], "o-", color=SAMPLED, alpha=0.45, ms=5)
        ax.plot(y, x, **now)
        if step == 0:
            ax.set_title(f"The start\nx = {x} and y = {y}")
            return
        if updated == "X":
            lit, kept, values, new = _column(y), f"y = {y}", FACES[_column(y).any(axis=1)], x
        else:
            lit, kept, values, new = _row(x), f"x = {x}", SUMS[_row(x).any(axis=0)], y
        _cells(ax, lit, PROPOSED, darkest=1.7)
        ax.plot(path["Y"].iloc[-2:], path["X"].iloc[-2:], color=SAMPLED, lw=3.5)
        ax.plot(path["Y"].iloc[-2], path["X"].iloc[-2], **before)
        name, options = updated.lower(), ", ".join(map(str, values))
        ax.set_title(
            f"Sweep {sweep}, {'first' if updated == 'X' else 'second'} half: keep {kept}\n"
            f"Draw {name} from {{{options}}}, and get {name} = {new}"
        )

    return draw


def against_target(draws: pd.DataFrame) -> Figure:
    """The draws on the table, with impossible pairs marked, beside both marginals."""
    seen, exact = dice.frequencies(draws), dice.joint()
    figure, (table, *margins) = panels(1, 3, size=(9, 3.3), width_ratios=(11, 4, 6))
    _table(table, f"{seen.to_numpy()[~POSSIBLE].sum():.0%} of the draws are impossible")
    _cells(table, seen * POSSIBLE, SAMPLED)
    _cells(table, seen * ~POSSIBLE, REJECTED, darkest=DARKEST / 2)
    for ax, name, axis in zip(margins, "XY", [1, 0], strict=True):
        _bars(ax, seen.sum(axis=axis), exact.sum(axis=axis))
        ax.set(xlabel=name.lower(), ylabel="proportion", title=f"{name} alone", ylim=(0, 0.25))
    margins[0].set_xticks(FACES)
    margins[1].set_xticks(SUMS[::2])
    key = {"possible draws": SAMPLED, "impossible draws": REJECTED}
    legend_below(figure, key | {"target": {"color": EXACT}})
    return figure


def two_knobs() -> Callable:
    """draw(sweeps, n, rng): Gibbs draws on the table, and their first die against the target."""
    exact = dice.joint()
    figure, (left, right) = panels(1, 2, size=(9, 3.9), width_ratios=(8, 5))
    _table(left, "Draws")
    right.set(xlim=(0.4, 6.6), ylim=(0, 0.5), xticks=FACES, title="X alone")
    right.set(xlabel="x, the first die", ylabel="proportion of the draws")
    limit: dict[str, Any] = {"marker": "D", "ls": "", "mfc": "white", "mec": EXACT, "mew": 1.5}
    key = {"draws (darker is more)": SAMPLED, "target": {"color": EXACT}}
    legend_below(figure, key | {"exact, after these sweeps": limit})

    @redrawn(figure)
    def draw(sweeps: int, n: int, rng: int) -> None:
        seen = dice.frequencies(dice.gibbs(n, sweeps, rng=rng))
        _cells(left, seen, SAMPLED)
        left.set_title(f"Distance from the target: {dice.total_variation(seen, exact):.3f}")
        _bars(right, seen.sum(axis=1), exact.sum(axis=1))
        right.plot(dice.law_after(sweeps).sum(axis=1), **limit, zorder=3)
        if seen.sum(axis=1).max() > 0.48:
            right.set_ylim(0, 1.05)

    return draw


def laws(tables: Mapping[str, pd.DataFrame]) -> Figure:
    """Six exact distributions of the dice. The scale is logarithmic, so that 1 and 1/6 differ."""
    figure, axes = panels(2, 3, size=(9, 4.2))
    scale = LogNorm(0.002, 1)
    for ax, (title, table) in zip(axes.flat, tables.items(), strict=False):
        _table(ax, title)
        shown = np.ma.masked_equal(table.to_numpy(), 0)
        cells = ax.pcolormesh(SUMS, FACES, shown, cmap="Greys", norm=scale, ec="white", lw=1)
        ax.set(xticks=SUMS[::2], xlabel="y", ylabel="x")
        ax.label_outer()
    bar = figure.colorbar(cells, ax=axes, label="probability (log scale)")
    bar.set_ticks([1 / 216, 1 / 36, 1 / 6, 1], labels=["1/216", "1/36", "1/6", "1"])
    bar.minorticks_off()
    figure.suptitle("The exact distribution after t sweeps", size=12.5)
    return figure


def bias_and_noise(all_sweeps: Sequence[int], all_n: Sequence[int]) -> Callable:
    """draw(sweeps, n, rng): the measured error against the draws, and against the sweeps."""
    exact, sizes = dice.joint(), np.array(all_n)
    bias = pd.Series({s: dice.total_variation(dice.law_after(s), exact) for s in all_sweeps})
    # A cell is off by √(2/π) standard errors on average. Add the 36 cells, and halve.
    noise = pd.Series(18 * np.sqrt(2 / np.pi * (1 / 36) * (35 / 36) / sizes), sizes)

    @lru_cache(maxsize=4)
    def measured(rng: int) -> pd.DataFrame:
        random, errors = np.random.default_rng(rng), {}
        for sweeps in all_sweeps:
            draws = dice.gibbs(sizes.max(), sweeps, rng=random)
            tables = (dice.frequencies(draws[:n]).to_numpy() for n in sizes)
            errors[sweeps] = [dice.total_variation(seen, exact) for seen in tables]
        return pd.DataFrame(errors, sizes)

    figure, (left, right) = panels(1, 2, size=(9, 3.9), sharey=True)
    left.set(xscale="log", yscale="log", xlabel="draws (log scale)", title="More draws")
    left.set(xlim=(sizes.min() / 1.4, sizes.max() * 1.4), ylim=(min(bias.min(), 1e-3) / 2, 1.3))
    left.set_ylabel("distance (log scale)")
    right.set(xlim=(bias.index.min() - 0.5, bias.index.max() + 0.5), title="More sweeps")
    right.set_xlabel("sweeps")
    left.minorticks_off()
    left.xaxis.set_major_formatter("{x:,.0f}")
    left.yaxis.set_major_formatter("{x:g}")
    looks: dict[str, dict[str, Any]] = {
        "bias (exact)": {"color": EXACT},
        "typical noise": {"color": MUTED, "ls": "--"},
        "measured error": {"color": SAMPLED, "marker": "o", "ls": ""},
        "your setting": {"color": SAMPLED, "marker": "o", "ls": "", "ms": 14, "mfc": "none"},
    }
    legend_below(figure, looks)

    @redrawn(figure)
    def draw(sweeps: int, n: int, rng: int) -> None:
        errors = measured(rng)
        for ax, x, at, curves in [
            (left, sizes, n, [bias[sweeps], noise, errors[sweeps]]),
            (right, bias.index, sweeps, [bias, noise[n], errors.loc[n]]),
        ]:
            for curve, look in zip(curves, looks.values(), strict=False):
                ax.plot(x, np.broadcast_to(curve, len(x)), **look)
            ax.plot(at, errors.loc[n, sweeps], **looks["your setting"])
        left.set_title(f"More draws, with sweeps = {sweeps}")
        right.set_title(f"More sweeps, with draws = {n:,}")

    return draw


def unlabelled_tables(rng: int = 1) -> Figure:
    """Four sets of draws for the student to judge, all from the start (6, 12)."""
    random, start = np.random.default_rng(rng), (6, 12)
    runs = {
        "A": _clipped_gibbs(50_000, 20, start, random),
        "B": dice.gibbs(50_000, 20, start=start, rng=random),
        "C": dice.gibbs(50_000, 3, start=start, rng=random),
        "D": dice.gibbs(200, 20, start=start, rng=random),
    }
    figure, axes = panels(2, 2, size=(8, 5.4))
    for ax, (letter, draws) in zip(axes.flat, runs.items(), strict=True):
        _table(ax, letter)
        _cells(ax, dice.frequencies(draws), SAMPLED)
        ax.label_outer()
    figure.suptitle("Darker cells have more of the draws", size=12.5)
    return figure


def _clipped_gibbs(
    n: int, sweeps: int, start: tuple[int, int], rng: np.random.Generator
) -> pd.DataFrame:
    """A faulty sampler: x is y minus a roll, moved to the nearest face if it is not one."""
    x, y = np.full(n, start[0]), np.full(n, start[1])
    for _ in range(sweeps):
        x = np.clip(y - rng.integers(1, 7, size=n), 1, 6)
        y = x + rng.integers(1, 7, size=n)
    return pd.DataFrame({"X": x, "Y": y})


def _row(x: int) -> np.ndarray:
    return POSSIBLE & (x == FACES[:, None])


def _column(y: int) -> np.ndarray:
    return POSSIBLE & (y == SUMS)


def _table(ax: Axes, title: str) -> None:
    """Axes laid out like the DataFrame: x runs down the side and y along the bottom."""
    ax.add_patch(Rectangle((1.5, 0.5), 11, 6, fill=False, ec=PALE, clip_on=False))
    ax.set(xlim=(1.5, 12.5), ylim=(6.5, 0.5), xticks=SUMS, yticks=FACES, title=title)
    ax.set(xlabel="y, the sum of both dice", ylabel="x, the first die")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def _cells(ax: Axes, values: Any, colour: str, darkest: float = DARKEST) -> None:
    # The scale begins at a tint, so that an unlikely cell can be told from an empty one.
    shades = LinearSegmentedColormap.from_list("", [0.82 + 0.18 * np.array(to_rgb(colour)), colour])
    shown = np.ma.masked_equal(np.asarray(values, dtype=float), 0)
    ax.pcolormesh(SUMS, FACES, shown, cmap=shades, vmin=0, vmax=darkest, ec="white", lw=1, zorder=0)


def _bars(ax: Axes, seen: pd.Series, exact: pd.Series) -> None:
    ax.bar(seen.index, seen, color=SAMPLED, alpha=0.75)
    ax.hlines(exact, exact.index - 0.5, exact.index + 0.5, color=EXACT, lw=2)
