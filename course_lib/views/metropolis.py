"""The figures of lesson 4. Those that return a drawing function are for an Explorer."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import norm

from course_lib.display import (
    EXACT,
    GROUPS,
    MUTED,
    PROPOSED,
    REJECTED,
    SAMPLED,
    legend_below,
    literal,
    panels,
    redrawn,
)
from course_lib.display.pictures import DPI
from course_lib.samplers import diagnostics, metropolis
from course_lib.samplers.metropolis import LogDensity
from course_lib.views.histogram import Span, histogram


def flows(p: pd.Series, q: pd.DataFrame) -> Figure:
    """For each pair of states, the two proposed flows and the part of each that is accepted."""
    proposed = q.mul(p, axis=0)
    pairs = list(combinations(p.index, 2))
    figure, axes = panels(1, len(pairs), size=(7.6, 3.3), sharey=True, squeeze=False)
    for ax, (i, j) in zip(axes[0], pairs, strict=True):
        both = np.array([proposed.loc[i, j], proposed.loc[j, i]])
        names = [literal(f"{i} → {j}"), literal(f"{j} → {i}")]
        ax.bar(names, both.min(), color=SAMPLED)
        tops = ax.bar(names, both - both.min(), bottom=both.min(), color=REJECTED)
        ax.bar_label(tops, [f"α = {both.min() / f:.3g}" if f else "" for f in both], padding=3)
        ax.set(title=literal(f"Between {i} and {j}"), ylim=(0, 1.15 * proposed.max(axis=None)))
    axes[0, 0].set_ylabel("proposed flow, p × q")
    legend_below(figure, {"accepted": SAMPLED, "rejected": REJECTED})
    return figure


def half_steps(steps: int) -> dict[str, float]:
    """The values of a slider for `one_step`, so that each proposal is seen before its verdict."""
    stages = {"propose": -0.5, "decide": 0}
    return {f"{t}: {name}": t + back for t in range(1, steps + 1) for name, back in stages.items()}


def one_step(log_density: LogDensity, start: float, span: Span, steps: int = 20) -> Callable:
    """draw(sigma, step, rng): replay one step of a real chain, with its r and u.

    Step 8.5 is step 9 before its verdict.
    """
    z, p = _curve(log_density, span)
    figure, (left, right) = panels(1, 2, size=(8.4, 3.9), width_ratios=(3, 2))
    left.plot(z, p, color=EXACT)
    left.set(
        xlim=span, ylim=(0, 1.2 * p.max()), xlabel="z", ylabel="density", title="Step\nverdict"
    )
    right.set(
        xlim=(-0.5, steps + 0.5), ylim=span, xlabel="step", ylabel="z", title="The chain so far"
    )
    right.locator_params(axis="x", integer=True)
    here, moved, refused = (
        {"marker": marker, "color": colour, "ls": "", "ms": 8, "mew": 2}
        for marker, colour in [("o", SAMPLED), ("D", PROPOSED), ("x", REJECTED)]
    )
    key = {"target p": {"color": EXACT}, "proposal q": {"color": PROPOSED}, "state z": here}
    legend_below(figure, key | {"proposed z*": moved, "rejected": refused})

    @redrawn(figure)
    def draw(sigma: float, step: float, rng: int) -> None:
        decided, step = step % 1 == 0, math.ceil(step)
        run = metropolis.sample(log_density, start, step, sigma, burn_in=0, rng=rng)
        path, accepted = np.append(start, run.draws), run.accepted[0]
        proposals = run.proposals[0].clip(*span)  # one beyond the edge is marked on the edge
        now, new = path[-2], proposals[-1]
        q = norm.pdf(z, now, sigma)
        left.fill_between(z, q, color=PROPOSED, alpha=0.2, lw=0)
        left.plot(z, q, color=PROPOSED, lw=1.2)
        for x, look in [(now, here), (new, refused if decided and not accepted[-1] else moved)]:
            left.plot([x, x], [0, np.interp(x, z, p)], color=look["color"])
            left.plot(x, np.interp(x, z, p), **look, clip_on=False)
        r, u = np.exp(min(run.log_r[0, -1], 700)), np.exp(run.log_u[0, -1])
        ratio = f"{r:.3f}" if r < 1000 else f"{r:.1g}"
        verdict = "u < r, so move." if accepted[-1] else "u > r, so stay."
        if not decided:
            verdict, path, accepted = "Move or stay?", path[:-1], accepted[:-1]
        left.set_title(
            f"Step {step}: from z = {now:.2f}, propose z* = {run.proposals[0, -1]:.2f}\n"
            f"r = {ratio} and u = {u:.3f}. {verdict}"
        )
        right.plot(path, "o-", color=SAMPLED, ms=5, lw=1.2)
        rejected = np.flatnonzero(~accepted)
        right.plot(rejected + 1, proposals[rejected], **refused, clip_on=False)

    return draw


def step_sizes(
    log_density: LogDensity,
    start: Any,
    span: Span | None = None,
    valleys: Sequence[float] = (),
    coordinate: int = 0,
) -> Callable:
    """draw(sigma, n, rng): histogram, trace and, given the valleys between modes, the mode.

    Of a vector, one coordinate is shown, with no exact curve. The histogram and the curve are
    both normalised over `span`, which pilot runs find unless it is given.
    """
    name = _name(start, coordinate)
    if valleys and np.ndim(start):
        raise ValueError("valleys is for a density of one number. Leave it out for a vector.")
    span = span or _find_span(log_density, start, coordinate)
    figure = Figure(figsize=(8.4, 4.1), dpi=DPI, layout="constrained")
    rows: Any = [["histogram", "trace"], ["histogram", "mode" if valleys else "trace"]]
    ax = figure.subplot_mosaic(rows, width_ratios=(4, 5), height_ratios=(3, 1))
    z, p = (np.empty(0), np.empty(0)) if np.ndim(start) else _curve(log_density, span)
    top = 1.45 * p.max() if p.size else 3 / np.ptp(span)
    ax["histogram"].set(xlim=span, ylim=(0, top), xlabel=name, ylabel="density", title="Histogram")
    ax["trace"].set(xlim=(0, 10_000), ylim=span, ylabel=name, title="Trace")
    ax["mode" if valleys else "trace"].set_xlabel("step")
    ax["histogram"].locator_params(steps=(1, 2, 5, 10))
    ax["histogram"].locator_params(axis="x", nbins=5)  # room for long numbers
    ax["trace"].locator_params(steps=(1, 2, 5, 10))
    exact = "target, scaled to this range"
    if valleys:
        masses = np.bincount(np.searchsorted(valleys, z), p)
        exact = f"target, whose modes hold {_percentages(masses)}"
        ax["trace"].tick_params(labelbottom=False)
        ax["mode"].sharex(ax["trace"])
        peaks = pd.Series(p, index=z).groupby(np.searchsorted(valleys, z)).idxmax()
        digits = max(0, 1 - int(np.log10(np.ptp(span)) // 1))
        ax["mode"].set_yticks(peaks.index, [_signed(peak, digits) for peak in peaks])
        ax["mode"].set(ylim=(-0.6, len(valleys) + 0.6), ylabel="mode")
    legend_below(figure, {"the chain": SAMPLED} | ({exact: {"color": EXACT}} if p.size else {}))

    @redrawn(figure)
    def draw(sigma: float, n: int, rng: int) -> None:
        run = metropolis.sample(log_density, start, n, sigma, burn_in=0, rng=rng)
        chain = np.atleast_3d(run.draws)[0, :, coordinate]
        tallest = histogram(ax["histogram"], chain, span)
        # The axis grows only by doubling, so that it mostly holds still while a slider moves.
        ax["histogram"].set_ylim(0, top * 2 ** np.ceil(np.log2(max(1, tallest / top))))
        ax["histogram"].plot(z, p, color=EXACT)
        ax["histogram"].set_title(f"Histogram of {n:,} draws")
        _trace(ax["trace"], chain, SAMPLED)
        ax["trace"].set(
            xlim=(0, n), title=f"Trace at σ = {sigma:g}: {run.accepted.mean():.0%} accepted"
        )
        if (outside := np.mean(chain != chain.clip(*span))) > 0.05:
            ax["trace"].set_ylim(min(span[0], chain.min()), max(span[1], chain.max()))
            note = f"{outside:.0%} of the draws are out of view.\nSet span=(low, high) to see them."
            backing = {"fc": "white", "ec": "none", "alpha": 0.85}
            ax["histogram"].annotate(note, (0.04, 0.86), xycoords="axes fraction", bbox=backing)
        if valleys:
            visited = np.zeros((min(n, 400), len(valleys) + 1), dtype=bool)
            modes = np.searchsorted(valleys, chain)
            visited[np.arange(n) * len(visited) // n, modes] = True
            time_in = np.bincount(modes, minlength=len(valleys) + 1)
            ax["histogram"].set_title(f"In each mode: {_percentages(time_in)}")
            when, mode = visited.nonzero()
            wide = max(1.2, 330 / len(visited))
            ax["mode"].plot(when * n / len(visited), mode, "|", color=SAMPLED, ms=8, mew=wide)

    return draw


def side_by_side(
    runs: Mapping[float, metropolis.Chains], log_density: LogDensity, span: Span
) -> Figure:
    """A column per σ: the trace above its histogram."""
    size = (9, 4.6)
    figure, axes = panels(2, len(runs), size=size, sharey="row", squeeze=False)
    z, p = _curve(log_density, span)
    for (top, bottom), (sigma, run) in zip(axes.T, runs.items(), strict=True):
        _trace(top, run.draws[0], SAMPLED)
        top.set(
            title=f"σ = {sigma:g}\n{run.accepted.mean():.0%} accepted", ylim=span, xlabel="step"
        )
        histogram(bottom, run.draws[0], span)
        bottom.plot(z, p, color=EXACT, lw=1.3)
        bottom.set(xlabel="z", ylim=(0, 1.4 * p.max()))
    axes[0, 0].set_ylabel("z")
    axes[1, 0].set_ylabel("density")
    legend_below(figure, {"the chain": SAMPLED, "exact": {"color": EXACT}})
    return figure


def tuning(tables: Mapping[str, pd.DataFrame]) -> Figure:
    """Acceptance and efficiency against σ, from tables of `metropolis.efficiency` indexed by σ."""
    figure, (left, right) = panels(1, 2, size=(9, 3.7), sharex=True)
    key = {
        name: {"color": EXACT, "ls": ls} for name, ls in zip(tables, ["-", "--", ":"], strict=False)
    }
    for name, table in tables.items():
        best = table["tau"].idxmin()
        for ax, y in [(left, table["acceptance"]), (right, 1 / table["tau"])]:
            ax.plot(y, **key[name])
            ax.plot(best, y[best], "o", color=GROUPS[0], ms=9)
    left.set(
        xscale="log", ylim=(0, 1), ylabel="acceptance rate", title="Acceptance only ever falls"
    )
    right.set(ylim=(0, None), ylabel="ESS per step, 1/τ", title="Efficiency has a peak")
    for ax in (left, right):
        ax.set_xlabel("step size σ (log scale)")
        ax.xaxis.set_major_formatter("{x:g}")
    legend_below(figure, key | {"best σ": {"color": GROUPS[0], "marker": "o", "ls": "", "ms": 9}})
    return figure


def several_chains(log_density: LogDensity, span: Span, n: int = 2000) -> Callable:
    """draw(sigma, starts, rng): a chain from each start, their pooled histogram, and R-hat."""
    z, p = _curve(log_density, span)
    figure, (left, right) = panels(1, 2, size=(8.4, 3.9), width_ratios=(2, 1), sharey=True)
    left.set(xlim=(-0.015 * n, n), ylim=span, xlabel="step", ylabel="z", title="Traces")
    right.set(xlim=(0, 1.3 * p.max()), xlabel="density", title="All chains pooled")
    burn_in, pale = n // 10, "#E6E6E6"
    left.axvspan(0, burn_in, color=pale, lw=0)
    start = {"marker": "o", "ls": "", "mec": "white", "ms": 9}
    key = {"start of a chain": start | {"color": MUTED}, "burn-in": pale}
    legend_below(figure, key | {"pooled draws": SAMPLED, "target": {"color": EXACT}})

    @redrawn(figure)
    def draw(sigma: float, starts: Sequence[float], rng: int) -> None:
        draws = metropolis.sample(
            log_density, None, n, sigma, starts=starts, burn_in=0, rng=rng
        ).draws
        every = max(1, n // 400)
        for c, chain in enumerate(draws):
            colour = GROUPS[c % len(GROUPS)]
            left.plot(range(0, n, every), chain[::every], color=colour, lw=0.8)
            left.plot(0, starts[c], color=colour, zorder=3, **start)
        kept = draws[:, burn_in:]
        histogram(right, kept, span, orientation="horizontal")
        right.plot(p, z, color=EXACT)
        row = diagnostics.summary(kept).iloc[0]
        left.set_title(f"{len(starts)} chains: R-hat = {row['rhat']:.3f}, ESS = {row['ess']:,.0f}")

    return draw


def posterior_clouds(clouds: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel per two-column table of draws, each with its correlation."""
    figure, axes = panels(1, len(clouds), size=(8, 3.5), squeeze=False)
    for ax, (title, draws) in zip(axes[0], clouds.items(), strict=True):
        x, y = draws.columns
        shown = draws.iloc[:: max(1, len(draws) // 3000)]
        ax.plot(shown[x], shown[y], ".", color=SAMPLED, ms=3, alpha=0.4)
        correlation = _signed(draws[x].corr(draws[y]), 3)
        ax.set(xlabel=literal(x), ylabel=literal(y), title=f"{title}: correlation {correlation}")
    return figure


def log_unseen(z: Any) -> Any:
    """The log density of a target whose second mode, at 25, is far from the first, at 0."""
    return np.logaddexp(-(z**2) / 2, -((z - 25) ** 2) / 2) - math.log(2 * math.sqrt(2 * math.pi))


def unlabelled_traces() -> Figure:
    """Four chains on a standard normal, for the student to judge."""
    figure, axes = panels(2, 2, size=(8, 4.6), sharex=True)
    settings = {"A": (40, 2.4), "B": (0, 60), "C": (0, 2.4), "D": (0, 0.08)}  # start, σ
    for ax, (letter, (start, sigma)) in zip(axes.flat, settings.items(), strict=True):
        run = metropolis.sample(lambda z: -z * z / 2, start, 1000, sigma, burn_in=0, rng=2)
        ax.plot(run.draws[0], color=SAMPLED, lw=0.8)
        ax.set(title=letter, ylabel="z")
    for ax in axes[1]:
        ax.set_xlabel("step")
    return figure


def _signed(number: float, digits: int) -> str:
    """With a true minus sign, as on the axes."""
    return f"{number:z.{digits}f}".replace("-", "−")


def _name(start: Any, coordinate: int) -> str:
    """What to call the coordinate on an axis."""
    if coordinate not in range(np.size(start)):
        raise ValueError(f"coordinate must be from 0 to {np.size(start) - 1}, not {coordinate!r}.")
    if isinstance(start, pd.Series):
        return literal(start.index[coordinate])
    return f"z[{coordinate}]" if np.ndim(start) else "z"


def _curve(log_density: LogDensity, span: Span) -> tuple[np.ndarray, np.ndarray]:
    """The density, normalised over the span by the midpoint rule."""
    edges = np.linspace(*span, 601)
    z = (edges[1:] + edges[:-1]) / 2
    with np.errstate(all="ignore"):
        log_p = np.ravel([log_density(point) for point in z])
    if np.isnan(log_p).any():
        raise ValueError(f"The log density is NaN at {z[np.isnan(log_p)][0]:g}. Return -inf there.")
    p = np.exp(log_p - log_p.max())
    return z, p / (p.sum() * (z[1] - z[0]))


def _find_span(log_density: LogDensity, start: Any, coordinate: int) -> Span:
    """Where the draws lie, by pilot runs that steer each coordinate's σ to 30% acceptance."""
    point, sigma = start, np.ones(np.shape(start))
    for seed, i in enumerate(30 * list(np.ndindex(sigma.shape))):
        alone = np.full(sigma.shape, 1e-300)  # the other coordinates hold still
        alone[i] = sigma[i]
        run = metropolis.sample(log_density, point, 40, alone, burn_in=0, rng=seed)
        point = run.draws[0, -1]
        sigma[i] *= np.exp(3 * (run.accepted.mean() - 0.3))
    sigma /= np.sqrt(sigma.size)  # now they all move at once
    draws = np.atleast_3d(metropolis.sample(log_density, point, 10_000, sigma, rng=0).draws)
    low, high = np.quantile(draws[0, :, coordinate], [0.005, 0.995])
    margin = 0.25 * (high - low) or 1.0
    return low - margin, high + margin


def _percentages(amounts: np.ndarray) -> str:
    parts = amounts / amounts.sum()
    return ", ".join("<1%" if 0 < part < 0.005 else f"{part:.0%}" for part in parts)


def _trace(ax: Axes, chain: np.ndarray, colour: str) -> None:
    """Every step of a short chain; of a long one, the range that each pixel column covers."""
    if len(chain) <= 600:
        ax.plot(chain, color=colour, lw=1, drawstyle="steps-post")
        return
    cuts = np.linspace(0, len(chain), 400, endpoint=False).astype(int)
    low, high = np.minimum.reduceat(chain, cuts), np.maximum.reduceat(chain, cuts)
    ax.fill_between(cuts, low, high, color=colour, lw=0.8)
