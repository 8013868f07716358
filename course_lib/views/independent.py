"""The figures of lesson 2. Most return a drawing function for an Explorer."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from course_lib.display import (
    EXACT,
    PROPOSED,
    REJECTED,
    SAMPLED,
    legend_below,
    literal,
    panels,
    redrawn,
)
from course_lib.display.style import tint
from course_lib.samplers import bayesnet, independent
from course_lib.samplers.bayesnet import BayesNet
from course_lib.samplers.examples import MIXTURE, NormalMixture
from course_lib.samplers.independent import LogDensity, Proposal
from course_lib.views import network
from course_lib.views.histogram import Span, histogram

DOT = {"marker": "o", "ls": "", "ms": 2.6, "mew": 0}
KEY_DOT = DOT | {"ms": 6}
RING = {"marker": "o", "ls": "", "ms": 9, "mfc": "none", "mec": EXACT, "mew": 1}


def envelope(log_density: LogDensity, span: Span, n: int = 40_000, shown: int = 1_500) -> Callable:
    """draw(proposal, m, rng): the first proposals as points under mq, and all the kept draws.

    If the envelope dips below p, a dashed line shows the density that the kept draws follow.
    """
    x = np.linspace(*span, 601)
    p = np.exp(log_density(x))
    figure, (left, right) = panels(1, 2, size=(9, 4), width_ratios=(6, 5))
    left.set(xlim=span, ylim=(0, 1.4 * p.max()), xlabel="x", ylabel="height", title="Points")
    right.set(xlim=span, ylim=(0, 1.4 * _area_one(x, p).max()), xlabel="x", title="Kept")
    right.set_ylabel("density")
    right.locator_params(steps=(1, 2, 5, 10))
    curves = {"target p": {"color": EXACT}, "envelope mq": {"color": PROPOSED}}
    points = {"kept": KEY_DOT | {"color": SAMPLED}, "rejected": KEY_DOT | {"color": REJECTED}}
    legend_below(figure, curves | points | {"p above mq": tint(EXACT, 0.3)})

    @redrawn(figure)
    def draw(proposal: Proposal, m: float, rng: int) -> None:
        run = independent.rejection(log_density, proposal, n, m, check=False, rng=rng)
        first, kept = run.proposals[:shown], run.accepted[:shown]
        roof = m * np.exp(proposal.logpdf(x))
        height = run.u[:shown] * m * np.exp(proposal.logpdf(first))
        low = p > roof * (1 + independent.ROUNDING)
        left.fill_between(x, np.minimum(p, roof), p, color=tint(EXACT, 0.3), lw=0)
        left.plot(first[~kept], height[~kept], color=REJECTED, alpha=0.6, **DOT)
        left.plot(first[kept], height[kept], color=SAMPLED, **DOT)
        left.plot(x, roof, color=PROPOSED, lw=2.2)
        left.plot(x, p, color=EXACT)
        left.set_title(f"m = {m:g}: the envelope {'dips below' if low.any() else 'covers'} p")
        histogram(right, run.draws, span, 60)
        right.plot(x, _area_one(x, p), color=EXACT)
        if low.any() and roof.any():
            right.plot(x, _area_one(x, np.minimum(p, roof)), "--", color=PROPOSED)
        right.set_title(f"Kept {len(run.draws):,} of {n:,} ({run.acceptance:.1%})")

    return draw


def proposal_width(log_density: LogDensity, span: Span) -> Callable:
    """draw(sigma, n, rng): the weights of draws from N(0, σ²), and their weighted histogram."""
    x = np.linspace(*span, 601)
    p = _area_one(x, np.exp(log_density(x) - log_density(x).max()))
    figure, axes = panels(2, 2, size=(9, 4.4), sharex=True, height_ratios=(2, 3))
    (top, right), (below, spare) = axes
    spare.remove()
    right.set_subplotspec(right.get_gridspec()[:, 1])
    right.tick_params(labelbottom=True)
    top.set(xlim=span, ylim=(0, 1.15 * p.max()), ylabel="density", title="Proposal")
    below.set(yscale="log", ylim=(3e-5, 1.5), xlabel="x", ylabel="weight W")
    below.set_title("ESS")
    below.set_yticks([1e-4, 1e-2, 1], ["0.01%", "1%", "100%"])
    below.minorticks_off()
    right.set(ylim=(0, 1.5 * p.max()), xlabel="x", ylabel="density", title="Weighted")
    curves = {"target p": {"color": EXACT}, "proposal q": {"color": PROPOSED}}
    legend_below(figure, curves | {"weighted draws": SAMPLED, "five heaviest": RING})

    @redrawn(figure)
    def draw(sigma: float, n: int, rng: int) -> None:
        q = NormalMixture((1.0,), (0.0,), (sigma,))
        run = independent.importance(log_density, q, n, rng=rng)
        top.fill_between(x, q.pdf(x), color=PROPOSED, alpha=0.2, lw=0)
        top.plot(x, q.pdf(x), color=PROPOSED)
        top.plot(x, p, color=EXACT)
        top.set_title(f"The proposal, σ = {sigma:g}")
        heavy = np.argsort(run.weights)[-5:]
        below.plot(run.draws, run.weights, color=SAMPLED, **DOT)
        below.plot(run.draws[heavy], run.weights[heavy], **RING)
        below.set_title(f"{n:,} draws have ESS {run.ess:,.0f} ({run.ess / n:.1%})")
        histogram(right, run.draws, span, 60, run.weights)
        right.plot(x, p, color=EXACT)
        right.set_title(f"Weighted histogram, mean {run.weights @ run.draws:.2f}".replace("-", "−"))

    return draw


def weighted_walk(net: BayesNet, n: int = 5_000, *, rng: int = 0) -> Callable:
    """draw(evidence, unusual, step): replay one of n real samples, node by node.

    It is the sample of median weight or, if `unusual`, the one whose weight is furthest from that.
    """
    texts = {node: network.card(net, node, str(node)) for node in net.nodes}
    plan = network.layout(net, texts)
    width, height = plan.high - plan.low
    size = (max(9, width + 4.2), max(height, 0.32 * len(net.nodes) + 1) + 0.75)
    figure, (left, right) = panels(1, 2, size=size, width_ratios=(width, 4))
    network.add_graph(left, plan, texts, dict.fromkeys(net.nodes, network.PLAIN))
    left.set_title("The entries used are in [brackets]")
    right.set(title="The weight", xlim=(0, 1), ylim=(len(net.nodes) + 2.6, -0.9))
    right.set_axis_off()
    right.text(0.06, 0, "start", va="center")
    right.text(0.7, 0, "    1", va="center")
    right.axhline(len(net.nodes) + 0.7, 0.05, 0.98, color=EXACT, lw=1)
    legend_below(figure, {"drawn": network.FOCUS["fc"], "clamped": network.OBSERVED["fc"]})

    @redrawn(figure)
    def draw(evidence: dict, unusual: bool, step: int) -> None:
        run = bayesnet.likelihood_weighting(net, evidence, n, rng=rng)
        log_w = np.maximum(run.log_weights, -1e300)  # so that differences are never NaN
        gap = np.abs(log_w - np.sort(log_w)[n // 2])
        chosen = gap.argmax() if unusual else gap.argmin()
        x, weight = dict(zip(net.nodes, run.codes[:, chosen], strict=True)), 1.0
        for line, node in enumerate(net.nodes[:step], 1):
            entry, clamped = (int(net.row(node, x)), int(x[node])), node in evidence
            heading = f"{node} = {net.states[node][x[node]]}"
            look = network.OBSERVED if clamped else network.PLAIN | {"fc": network.FOCUS["fc"]}
            look = look | {"lw": 2.8} if line == step else look
            network.add_box(left, plan.places[node], network.card(net, node, heading, entry), look)
            action = f"{'clamp' if clamped else 'draw'} {literal(heading)}"
            right.text(0.06, line, action, va="center", color=EXACT if clamped else SAMPLED)
            if clamped:
                factor = net.tables[node].reshape(-1, len(net.states[node]))[entry]
                weight *= factor
                right.text(0.7, line, f"× {factor:.4g}", va="center")
        total = f"w = {weight:.4g}"
        right.text(0.62, len(net.nodes) + 1.4, total, va="center", weight="bold", size=12)

    return draw


def race(net: BayesNet, most: int = 30_000, runs: int = 12) -> Callable:
    """draw(query, n, rng): running estimates from both samplers, up to a budget of n ≤ `most`.

    A query is (node, state, evidence).
    """
    figure, axes = panels(1, 2, size=(9, 4), sharex=True, sharey=True)
    names, marks = ["Rejection", "Likelihood weighting"], np.geomspace(100, most, 120).astype(int)
    for ax, name in zip(axes, names, strict=True):
        ax.set(xscale="log", xlim=(100, 1.1 * most), ylim=(0, 0.0071), title=f"{name}\nerror")
        ax.set_xlabel("samples drawn (log scale)")
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.minorticks_off()
    axes[0].set_ylabel("estimate")
    key = {f"one of {runs} independent runs": {"color": SAMPLED}}
    legend_below(figure, key | {"exact": {"color": EXACT, "ls": "--"}})

    @lru_cache(maxsize=16)
    def paths(node: Any, code: int, given: tuple, rng: int) -> list[np.ndarray]:
        """For each sampler, (run, mark): weight on the state so far over all weight so far."""
        size, observed = runs * most, net.encode(dict(given))
        forward = bayesnet.rejection(net, {}, size, rng=rng).codes  # no evidence: all are kept
        fits = np.ones(size, dtype=bool)
        for k, seen in observed.items():
            fits &= forward[net.nodes.index(k)] == seen
        weighted = bayesnet.likelihood_weighting(net, dict(given), size, rng=rng)
        cuts, last = np.unique(marks, return_inverse=True)

        def so_far(w: np.ndarray) -> np.ndarray:
            parts = np.add.reduceat(w.reshape(runs, most), [0, *cuts[:-1]], axis=1, dtype=float)
            return parts.cumsum(axis=1)[:, last]

        with np.errstate(invalid="ignore"):  # a run that has kept nothing has no estimate yet
            return [
                so_far(w * (codes[net.nodes.index(node)] == code)) / so_far(w)
                for codes, w in [(forward, fits), (weighted.codes, weighted.weights)]
            ]

    @redrawn(figure)
    def draw(query: tuple[Any, Any, dict], n: int, rng: int) -> None:
        node, state, evidence = query
        if not marks[0] <= n <= most:
            raise ValueError(f"n must be between 100 and {most:,}. For more, raise `most` in race.")
        code, upto = net.encode({node: state})[node], np.abs(np.log(marks / n)).argmin()
        exact = bayesnet.exact(net, node, evidence).iloc[code]
        kept = max(1, marks[0] * bayesnet.evidence_probability(net, evidence))
        reach = min(4 * exact, 3 * np.sqrt(exact * (1 - exact) / kept)) or 1
        low, high = max(0, exact - reach), min(1, exact + reach)
        axes[0].set_ylim(low - 0.03 * (high - low), high + 0.03 * (high - low))
        both = paths(node, code, tuple(evidence.items()), rng)
        for ax, name, estimates in zip(axes, names, both, strict=True):
            # A gap of NaN between the runs lets one line draw them all.
            lines = np.pad(estimates[:, : upto + 1], ((0, 0), (0, 1)), constant_values=np.nan)
            x = np.tile([*marks[: upto + 1], np.nan], runs)
            ax.plot(x, lines.ravel(), color=SAMPLED, lw=1, alpha=0.6)
            ax.plot(np.full(runs, marks[upto]), estimates[:, upto], "o", color=SAMPLED, ms=4)
            ax.axhline(exact, color=EXACT, ls="--")
            ax.set_title(f"{name}\n{_score(estimates[:, upto], exact)}")

    return draw


def unlabelled_histograms() -> Figure:
    """The points kept by four rejection samplers, three of them wrong, for the student to judge."""
    span, q = (-8, 10), NormalMixture((1.0,), (1.0,), (3.0,))
    rng = np.random.default_rng(1)
    x, u = q.rvs(200_000, rng), rng.random(200_000)
    p_x, q_x = MIXTURE.pdf(x), q.pdf(x)
    kept = {
        "A": x[u < p_x / 5],
        "B": x,
        "C": x[u < p_x / (5 * q_x)][:200],
        "D": x[u < p_x / (1.8 * q_x)],
    }
    line = np.linspace(*span, 601)
    figure, axes = panels(2, 2, size=(8, 4.6), sharex=True, sharey=True)
    for ax, (letter, draws) in zip(axes.flat, kept.items(), strict=True):
        histogram(ax, draws, span, 90)
        ax.plot(line, MIXTURE.pdf(line), color=EXACT, lw=1.2)
        ax.set(title=letter, xlabel="x", ylabel="density")
        ax.label_outer()
    return figure


def _score(estimates: np.ndarray, exact: float) -> str:
    """How the runs stand. Those at 0 are counted, because their dots hide each other."""
    if empty := np.isnan(estimates).sum():
        return f"{empty} of {len(estimates)} runs have kept nothing"
    error = np.sqrt(np.mean((estimates - exact) ** 2))
    text = f"RMS error {np.format_float_positional(error, 2, fractional=False, trim='-')}"
    zeros = np.sum(estimates == 0)
    return f"{text}; {zeros} of {len(estimates)} say 0" if zeros else text


def _area_one(x: np.ndarray, heights: np.ndarray) -> np.ndarray:
    return heights / np.trapezoid(heights, x)
