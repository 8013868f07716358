"""The figures of lesson 5. Those that return a drawing function are for an Explorer."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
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
from course_lib.samplers import gmm
from course_lib.views.plates import plate_diagram

MOST_POINTS = 1500  # more than this are thinned before they are drawn
MARKERS = "os^Dv"
TRAIL = 15  # the number of earlier steps whose ellipses stay in view


def staircase(sampler: Callable, sweeps: int = 30, trace: int = 300) -> Callable:
    """draw(rho, rng): the path of `sampler(rho, sweeps, rng)`, which has a row per update."""
    figure, (left, right) = panels(1, 2, size=(9, 4.1), width_ratios=(4, 5))
    span = (-3.6, 3.6)
    left.set(xlim=span, ylim=span, xlabel="z₁", ylabel="z₂", title="Path", aspect="equal")
    right.set(xlim=(0, trace), ylim=span, xlabel="sweep", ylabel="z₁", title="Trace")
    start = {"marker": "o", "ls": "", "color": SAMPLED, "mfc": "white", "mew": 2, "ms": 8}
    target = {"color": EXACT, "lw": 1.2}
    legend_below(figure, {"95% of the target": target, "the chain": {}, "its start": start})

    @redrawn(figure)
    def draw(rho: float, rng: int) -> None:
        path = np.asarray(sampler(rho, trace, np.random.default_rng(rng)))
        left.plot(*_outline(np.zeros(2), np.array([[1, rho], [rho, 1]])).T, **target)
        left.plot(*path[: 2 * sweeps + 1].T, color=SAMPLED, lw=1.1)
        left.plot(*path[0], **start)
        left.set_title(f"The first {sweeps} sweeps at ρ = {rho:g}")
        right.plot(path[::2, 0], color=SAMPLED, lw=1)
        right.hlines([-1.96, 1.96], 0, trace, **target)
        right.set_title(f"The trace of {trace} sweeps")

    return draw


def model(one_dimension: bool = False) -> Figure:
    """The plate diagram of the mixture, with covariance matrices or, in 1-D, with variances."""
    alpha, pi, z, x, mu = r"\alpha", r"\pi", "z_i", "x_i", r"\mu_k"
    sigma, psi = (r"\sigma_k^2", r"\psi_0") if one_dimension else (r"\Sigma_k", r"\Psi_0")
    for_mu, for_sigma = r"m_0, \kappa_0", rf"\nu_0, {psi}"
    return plate_diagram(
        {alpha: (0, 0), pi: (1.1, 0), z: (2.4, 0), x: (3.6, 0)}
        | {mu: (5.2, -0.55), sigma: (5.2, 0.55), for_mu: (6.8, -0.55), for_sigma: (6.8, 0.55)},
        [(alpha, pi), (pi, z), (z, x), (mu, x), (sigma, x), (sigma, mu)]
        + [(for_mu, mu), (for_sigma, sigma)],
        {"$n$ points": [z, x], "$K$ times": [mu, sigma]},
        observed=[x],
        fixed=[alpha, for_mu, for_sigma],
        title="The Gaussian mixture, with its priors",
    )


def dirichlet(draws: int = 600) -> Callable:
    """draw(alpha, counts, rng): three weights drawn from the prior, and from the posterior."""
    corners = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
    figure, axes = panels(1, 2, size=(8, 4))
    for ax in axes:
        ax.fill(*corners.T, fc="none", ec=MUTED)
        for name, (x, y) in zip("₁₂₃", corners, strict=True):
            ax.text(x, y + (0.05 if y else -0.09), f"π{name} = 1", ha="center")
        ax.set(xlim=(-0.13, 1.13), ylim=(-0.12, 1), aspect="equal", title="Weights")
        ax.set_axis_off()
    dot: dict[str, Any] = {"marker": "o", "ls": "", "color": SAMPLED, "ms": 3, "mew": 0}
    cross: dict[str, Any] = {"marker": "X", "ls": "", "color": EXACT, "mec": "white", "ms": 12}
    legend_below(figure, {"one draw of the weights": dot, "the proportions in the data": cross})

    @redrawn(figure)
    def draw(alpha: float, counts: Sequence[int], rng: int) -> None:
        generator, n = np.random.default_rng(rng), np.array(counts)
        stages = {"Prior": np.full(3, alpha), "Posterior": alpha + n}
        for ax, (name, parameters) in zip(axes, stages.items(), strict=True):
            weights = generator.dirichlet(parameters, draws)
            ax.plot(*(weights @ corners).T, **dot, alpha=0.6)
            listed = ", ".join(f"{value:g}" for value in parameters)
            ax.set_title(f"{name}: Dir({listed})")
        axes[1].plot(*(n / n.sum() @ corners), **cross)

    return draw


def coassignments(tables: Mapping[str, pd.DataFrame]) -> Figure:
    """A heat map of each co-assignment matrix, with its numbers."""
    figure, axes = panels(1, len(tables), size=(9, 4.3), squeeze=False)
    for ax, (title, table) in zip(axes[0], tables.items(), strict=True):
        ax.imshow(table, vmin=0, vmax=1)
        for (i, j), p in np.ndenumerate(table):
            ink = "white" if p > 0.55 else EXACT
            ax.text(j, i, f"{p:.2f}", ha="center", va="center", size=10, color=ink)
        names = [literal(name) for name in table.index]
        ax.set_xticks(range(len(names)), names)
        ax.set_yticks(range(len(names)), names)
        ax.set(title=title, xlabel="point $x_j$", ylabel="point $x_i$")
    return figure


def label_switching(draws: gmm.Draws) -> Figure:
    """The trace of each component's mean in the first column, as sampled and as relabelled."""
    figure, axes = panels(2, 1, size=(9, 4.6), sharex=True, sharey=True)
    versions = {"As sampled": draws, "After relabelling": draws.relabelled}
    for ax, (title, version) in zip(axes, versions.items(), strict=True):
        for k, trace in enumerate(version.means[:, :, 0].T):
            ax.plot(trace, MARKERS[k % len(MARKERS)], color=_colours(k), ms=2.2)
            ax.axhline(trace.mean(), color="white", lw=4, zorder=3)
            ax.axhline(trace.mean(), color=_colours(k), lw=2, zorder=4)
        ax.set(title=title, ylabel="mean $\\mu_k$", xlim=(0, len(draws.means)))
    low, high = np.quantile(draws.means[:, :, 0], [0.01, 0.99])
    axes[1].set(xlabel="sweep", ylim=(low - 0.15 * (high - low), high + 0.15 * (high - low)))
    key = {f"component {k}": _colours(k) for k in range(draws.points.k)}
    legend_below(figure, key | {"average over all sweeps": {"color": MUTED}})
    return figure


def em_beside_gibbs(x: Any, prior: gmm.Prior | None = None, length: int = 300) -> Callable:
    """draw(start, step, rng): both methods from the same means, for points in two columns."""
    table = pd.DataFrame(x).dropna()
    points = table.to_numpy(dtype=float)
    if points.shape[1] != 2:
        raise ValueError(f"This picture needs two columns, not {points.shape[1]}. Choose two.")
    figure, axes = panels(1, 3, size=(9, 3.7))
    for ax in axes[:2]:
        _frame(ax, table)
    axes[1].set(ylabel="", yticklabels=[])
    axes[2].set(xlabel="step (log scale)", ylabel="log-likelihood", title="The fit so far")
    axes[2].set_xscale("symlog", linthresh=1, linscale=0.3)
    axes[2].set(xlim=(0, 1.2 * length), ylim=(-1000, 0))
    axes[2].xaxis.set_major_formatter("{x:g}")
    looks: dict[str, Any] = {
        "EM": {"color": MUTED, "lw": 2.5},
        "Gibbs": {"color": SAMPLED, "lw": 1},
    }
    best: dict[str, Any] = {"color": EXACT, "ls": ":", "zorder": 3}
    ellipse = {"marker": "o", "ls": "", "color": MUTED, "mfc": "none", "mew": 2, "ms": 13}
    legend_below(figure, {"95% of a component": ellipse, **looks, "best of ten EM starts": best})

    @lru_cache(maxsize=8)
    def climb(start: tuple) -> tuple[gmm.Prior, list[gmm.Mixture], list[float], float]:
        common = prior or gmm.default_prior(points, len(start))
        fit = gmm.em(points, len(start), start, common, iterations=length)
        path, rounding = fit.path, fit.points.rounding
        heights = [gmm.steps.responsibilities(points, state, rounding)[1] for state in path]
        peak = gmm.em(points, len(start), prior=common, rng=0).log_likelihood
        rest = length + 1 - len(path)  # once it has converged, EM stays where it is
        return common, path + path[-1:] * rest, heights + heights[-1:] * rest, peak

    @lru_cache(maxsize=32)
    def wander(start: tuple, rng: int) -> gmm.Draws:
        return gmm.gibbs(points, len(start), length, start, climb(start)[0], burn_in=0, rng=rng)

    @redrawn(figure)
    def draw(start: Any, step: int, rng: int) -> None:
        start = tuple(map(tuple, np.asarray(start)))
        (_, em, heights, peak), chain = climb(start), wander(start, rng)
        gibbs = chain.mixture(step - 1) if step else em[0]
        traces = heights, [heights[0], *chain.log_likelihood]
        shown, k = points[_thinned(len(points))], len(start)
        soft = gmm.steps.responsibilities(shown, em[step], chain.points.rounding)[0]
        r = gmm.steps.responsibilities(shown, gibbs, chain.points.rounding)[0]
        drawn = gmm.steps.draw_categories(r, np.random.default_rng([rng, step]))
        for ax, state, colours in [
            (axes[0], em[step], (soft @ _colours(np.arange(k))).clip(0, 1)),
            (axes[1], gibbs, _colours(drawn)),
        ]:
            ax.scatter(*shown.T, c=colours, s=12, lw=0)
            _components(ax, state, linewidths=2)
        for earlier in range(max(1, step - TRAIL), step):
            _components(axes[0], em[earlier], linewidths=0.6, alpha=0.4)
            _components(axes[1], chain.mixture(earlier - 1), linewidths=0.6, alpha=0.4)
        axes[0].set_title(f"EM, iteration {step}")
        axes[1].set_title(f"Gibbs, sweep {step}")
        axes[2].axhline(peak, **best)
        for trace, look in zip(traces, looks.values(), strict=True):
            axes[2].plot(trace[: step + 1], **look)
            axes[2].plot(step, trace[step], "o", color=look["color"], mec="white", ms=8)
        axes[2].set_ylim(peak - 0.5 * len(points), peak + 0.04 * len(points))

    return draw


def clusters(runs: Mapping[int, gmm.Draws], sure: float = 0.8) -> Callable:
    """draw(k): the points by their most probable component, and the weights, for each k's run.

    The colours follow the numbers in the run's `labels`, and the title says whether the run passes
    the checks. The first two columns are shown. A single column is plotted against the probability
    of its label.
    """
    points = next(iter(runs.values())).points
    table = pd.DataFrame(points.x, columns=points.columns).iloc[:, :2]
    flat, rows = table.shape[1] == 1, _thinned(len(table))
    figure, (left, right) = panels(1, 2, size=(9, 4.3), width_ratios=(7, 3))
    _frame(left, table)
    if flat:
        left.set(ylim=(0, 1.05), ylabel="probability of the label")
    most = max(run.points.k for run in runs.values())
    right.set(xlim=(-0.6, most - 0.4), ylim=(0, 1.02), title="Weights")
    right.set(xlabel="component", xticks=range(most), ylabel="weight")
    ring = {"marker": "o", "ls": "", "mfc": "none", "mec": EXACT, "ms": 9}
    key: dict[str, Any] = {f"less than {sure:.0%} sure": ring}
    key |= {} if flat else {"components in ten sweeps": {"color": MUTED, "lw": 1}}
    key |= {"90% interval": {"color": EXACT, "marker": "|", "ls": "", "ms": 12}}
    legend_below(figure, key)
    verdicts = {k: _verdict(run) for k, run in runs.items()}
    responsibilities = {k: run.responsibilities for k, run in runs.items()}  # too slow for a move

    @redrawn(figure)
    def draw(k: int) -> None:
        run = runs[k].relabelled
        components = np.arange(run.points.k)
        r = responsibilities[k].dropna().to_numpy()
        label, confidence = r.argmax(axis=1)[rows], r.max(axis=1)
        xy = (np.c_[table, confidence] if flat else table.to_numpy())[rows]
        for c in components:
            left.plot(*xy[label == c].T, MARKERS[c % len(MARKERS)], color=_colours(c), ms=4)
        left.plot(*xy[confidence[rows] < sure].T, **ring)
        for sweep in [] if flat else np.linspace(0, len(run.weights) - 1, 10, dtype=int):
            _components(left, run.mixture(sweep), linewidths=0.7, alpha=0.5)
        left.set_title(f"K = {len(components)}: {verdicts[k]}")
        right.bar(components, run.weights.mean(axis=0), color=_colours(components))
        right.vlines(components, *np.quantile(run.weights, [0.05, 0.95], axis=0), color=EXACT)

    return draw


def unlabelled_runs() -> Figure:
    """The traces of two means in four runs, for a problem: what is happening in each?"""
    rng = np.random.default_rng(1)
    two_groups = rng.normal(np.repeat([-2, 2], 30))
    one_group = rng.normal(size=60)
    six_points = [-2.1, -1.4, -0.9, 0.9, 1.5, 2.2]
    firm = gmm.Prior(alpha=10, mean=0, kappa=0.2, nu=20, psi=20)
    wide = gmm.Prior(alpha=0.5, mean=0, kappa=0.02, nu=20, psi=20)
    climb = gmm.em(two_groups, 2, [0.9, 1], iterations=300, tolerance=0).path
    traces = {
        "A": gmm.gibbs(six_points, 2, 300, prior=firm, rng=2).means,
        "B": gmm.gibbs(two_groups, 2, 300, prior=firm, rng=1).means,
        "C": np.array([state.means for state in climb]),
        "D": gmm.gibbs(one_group, 2, 300, prior=wide, rng=1).means,
    }
    figure, axes = panels(2, 2, size=(8.4, 4.8), sharex=True)
    for ax, (letter, means) in zip(axes.flat, traces.items(), strict=True):
        for k in range(2):
            ax.plot(means[:, k, 0], color=_colours(k), lw=1.1)
        ax.set(title=letter, xlabel="step", ylabel="mean")
    legend_below(figure, {f"component {k}": _colours(k) for k in range(2)})
    return figure


def _verdict(run: gmm.Draws) -> str:
    if run.chains == 1:
        return "one chain, so R-hat cannot check it"
    summary = run.summary()
    if summary["std_error"].isna().any():
        return "FAILS the checks, so do not use it"
    return "R-hat and ESS pass the checks"


def _colours(components: Any) -> Any:
    return to_rgba_array(GROUPS)[np.mod(components, len(GROUPS))]


def _thinned(n: int) -> np.ndarray:
    """Some rows, at random: taking every tenth could pick out one group of a patterned table."""
    return np.sort(np.random.default_rng(0).permutation(n)[:MOST_POINTS])


def _frame(ax: Axes, table: pd.DataFrame) -> None:
    for axis, (name, column) in zip("xy", table.items(), strict=False):
        margin = 0.15 * (column.max() - column.min())
        span = column.min() - margin, column.max() + margin
        ax.set(**{f"{axis}lim": span, f"{axis}label": literal(name)}, title="Points")


def _outline(mean: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """The ellipse that holds 95% of a normal distribution in two dimensions."""
    angle = np.linspace(0, 2 * np.pi, 80)
    circle = np.sqrt(-2 * np.log(0.05)) * np.c_[np.cos(angle), np.sin(angle)]
    return mean + circle @ gmm.steps.cholesky(covariance).T


def _components(ax: Axes, mixture: gmm.Mixture, **look: Any) -> None:
    outlines = list(map(_outline, mixture.means[:, :2], mixture.covariances[:, :2, :2]))
    ax.add_collection(LineCollection(outlines, colors=_colours(np.arange(len(outlines))), **look))
