"""The pictures of lesson 6. Those that return a drawing function are for an Explorer."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from course_lib.data import Corpus
from course_lib.display import (
    EXACT,
    MUTED,
    REJECTED,
    SAMPLED,
    legend_below,
    literal,
    panels,
    redrawn,
)
from course_lib.samplers import lda, markov
from course_lib.views.lda_text import COLOURS, leading_topics, leading_words
from course_lib.views.plates import plate_diagram

FAULTS = "No denominator", "Token left in", "Kβ for Vβ"
CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])


def anatomy(model: lda.Fit, d: int) -> Figure:
    """One document's θ, and the φ of each of its leading topics."""
    topics, theta = leading_topics(model, d), model.theta.iloc[d]
    figure, (first, *rest) = panels(
        1, 1 + len(topics), size=(9, 3.5), width_ratios=[1.7] + [1] * len(topics)
    )
    colour = dict(zip(topics, COLOURS, strict=False))
    first.bar(theta.index, theta, color=[colour.get(k, MUTED) for k in theta.index])
    first.set(title="θ: the passage's topics", xlabel="topic", ylabel="proportion")
    first.set_xlim(-0.7, model.k - 0.3)
    first.locator_params(axis="x", integer=True)
    for ax, k in zip(rest, topics, strict=True):
        best = leading_words(model, k, 8)[::-1]
        ax.barh([*map(literal, best.index)], best, color=colour[k])
        ax.set(title=f"φ: topic {k}", xlabel="probability")
        ax.locator_params(axis="x", nbins=2)
        ax.tick_params(labelsize=10)
    return figure


def dirichlet(shown: int = 20) -> Callable:
    """draw(alpha, shape, rng): draws from Dir(alpha × shape), on the triangle and as bars."""
    figure, (left, right) = panels(1, 2, size=(9, 3.9), width_ratios=(1, 1.1))
    left.plot(*CORNERS[[0, 1, 2, 0]].T, color=MUTED, lw=1)
    for k, ((x, y), lift) in enumerate(zip(CORNERS, (-0.09, -0.09, 0.05), strict=True)):
        left.text(x, y + lift, f"all topic {k}", ha="center")
    left.set(xlim=(-0.15, 1.15), ylim=(-0.12, 0.99), aspect="equal", title="Draws")
    left.set_axis_off()
    right.set(xlim=(0.5, shown + 0.5), ylim=(0, 1), xticks=[1, shown // 2, shown])
    right.set(xlabel="document", ylabel="proportion θ", title=f"The first {shown}, as documents")
    legend_below(figure, {f"topic {k}": colour for k, colour in enumerate(COLOURS)})

    @redrawn(figure)
    def draw(alpha: float, shape: Sequence[float], rng: int) -> None:
        a = alpha * np.array(shape)
        theta = np.random.default_rng(rng).dirichlet(a, 500)
        left.plot(*(theta @ CORNERS).T, "o", color=SAMPLED, alpha=0.35, ms=4, mew=0)
        left.set_title(f"500 draws from Dir({a[0]:g}, {a[1]:g}, {a[2]:g})")
        tops, x = theta[:shown].cumsum(axis=1), np.arange(1, shown + 1)
        for top, height, colour in zip(tops.T, theta[:shown].T, COLOURS, strict=True):
            right.vlines(x, top - height, top, color=colour, lw=240 / shown)

    return draw


def plates() -> Figure:
    alpha, theta, z, w, phi, beta = r"\alpha", r"\theta_d", "z_i", "w_i", r"\varphi_k", r"\beta"
    return plate_diagram(
        {alpha: (0, 0), theta: (1.3, 0), z: (2.8, 0), w: (4.1, 0), phi: (5.9, 0), beta: (7.2, 0)},
        [(alpha, theta), (theta, z), (z, w), (phi, w), (beta, phi)],
        {"$N_d$ tokens": [z, w], "$D$ documents": [theta, z, w], "$K$ topics": [phi]},
        observed=[w],
        fixed=[alpha, beta],
        title="Latent Dirichlet allocation: only the words are seen",
    )


def grids(rows: Mapping[str, ArrayLike]) -> Figure:
    """Rows of 5 × 5 pictures. Each entry is a table with 25 columns, under its title."""
    figure, axes = panels(len(rows), size=(9, 1.35 * len(rows)), squeeze=False)
    for ax, (title, table) in zip(axes[:, 0], rows.items(), strict=True):
        _strip(ax, np.asarray(table))
        ax.set(title=title)
        ax.set_axis_off()
    return figure


def unlabelled_fits() -> Figure:
    """Five topics from each of four fits to planted bars, for the reader to judge."""
    rng = np.random.default_rng(0)
    rows = np.repeat(np.eye(5), 5, axis=1)
    columns = np.tile(np.eye(5), 5)
    planted = np.vstack([rows, columns]) / 5
    theta = rng.dirichlet(np.full(10, 0.3), size=200)
    squares = [f"{v:02}" for v in range(25)]
    corpus = Corpus.from_tokens([rng.choice(squares, 100, p=p).tolist() for p in theta @ planted])
    fits = {
        "A": lda.fit(corpus, 5, sweeps=150, alpha=0.3, beta=0.1, rng=1),
        "B": lda.fit(corpus, 10, sweeps=150, alpha=0.3, beta=0.1, rng=1),
        "C": lda.fit(corpus, 10, sweeps=150, alpha=0.3, beta=40, rng=1),
        "D": lda.fit(corpus, 10, sweeps=3, alpha=0.3, beta=0.1, rng=1),
    }
    figure = grids({letter: fit.phi[:5] for letter, fit in fits.items()})
    figure.set_figwidth(6)
    return figure


def counts(corpus: Corpus, z: np.ndarray, k: int) -> Figure:
    """A tiny corpus with each token coloured by its topic, beside the tables that count it."""
    n_dk, n_kv, n_k = lda.count_tables(corpus, z, k)
    figure, (text, *tables) = panels(
        1, 4, size=(9, 2.5), width_ratios=(4.7, 2, 4, 0.9), gridspec_kw={"wspace": 0.06}
    )
    docs = lda.token_documents(corpus)
    for i, (d, v) in enumerate(zip(docs, corpus.words, strict=True)):
        x, chip = i - corpus.offsets[d], {"boxstyle": "round", "fc": to_rgba(COLOURS[z[i]], 0.4)}
        text.text(x, d, literal(corpus.vocabulary[v]), ha="center", va="center", bbox=chip, size=10)
        text.text(x, d + 0.42, f"$z_{{{i}}} = {z[i]}$", ha="center", size=10)
    text.set(xlim=(-0.55, np.diff(corpus.offsets).max() - 0.5), ylim=(len(corpus) - 0.5, -0.5))
    text.set(title="Tokens and their topics", ylabel="document d", xticks=[])
    text.set_yticks(range(len(corpus)))
    text.tick_params(length=0)
    text.spines[:].set_visible(False)

    for ax, table, topic_axis in zip(tables, (n_dk, n_kv, n_k[:, None]), (1, 0, 0), strict=True):
        tints = np.array([to_rgba(COLOURS[t]) for t in range(k)])[
            np.indices(table.shape)[topic_axis]
        ]
        tints[..., 3] = 0.15 + 0.12 * table.clip(max=5)
        ax.imshow(tints, aspect="auto")
        for (row, column), n in np.ndenumerate(table):
            ax.text(column, row, n, ha="center", va="center", size=13)
        ax.set(xticks=range(table.shape[1]), yticks=range(table.shape[0]))
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
    tables[0].set(title="$n_{dk}$", xlabel="topic k", ylabel="document d")
    tables[1].set(title="$n_{kv}$", xlabel="word v", ylabel="topic k")
    tables[1].set_xticklabels([*map(literal, corpus.vocabulary)], size=10)
    tables[2].set(title="$n_k$", xticks=[])
    return figure


def one_token(model: lda.Fit, d: int) -> Callable:
    """draw(token, left_out): the two factors of one token's conditional, and their product."""
    corpus, rows = model.corpus, np.arange(model.k)
    tables = lda.count_tables(corpus, model.assignments, model.k)
    figure, axes = panels(1, 3, size=(9, 4.5), sharey=True, gridspec_kw={"wspace": 0.08})
    axes[0].set_yticks(rows, [*map(literal, model.names(2))], size=10)
    axes[0].set_ylim(model.k - 0.4, -0.6)
    axes[0].set(xlim=(0, 1.05 * (tables[0][d] + model.alpha).max()), xlabel="count + α")
    axes[0].set_title("How much the passage\nuses each topic")
    axes[1].set(xlim=(0, 1.05), xticks=[0, 0.5, 1], xlabel="φ, relative to the largest")
    axes[1].set_title("× how much each\ntopic uses the word")
    axes[2].set(xlim=(0, 1.05), xticks=[0, 0.5, 1], xlabel="probability")
    axes[2].set_title("∝ the probability of\neach topic")
    now = {"marker": ">", "ls": "", "color": EXACT}
    key = {"factor": MUTED, "right conditional": SAMPLED, "wrong conditional": REJECTED}
    legend_below(figure, key | {"current topic": now})

    @redrawn(figure)
    def draw(token: int, left_out: bool) -> None:
        i = range(corpus.offsets[d], corpus.offsets[d + 1])[token]
        v, old = corpus.words[i], model.draws[-1, i]
        n_dk, n_kv, n_k = (table.copy() for table in tables)
        n_dk[d, old] -= left_out
        n_kv[old, v] -= left_out
        n_k[old] -= left_out
        phi = (n_kv[:, v] + model.beta[v]) / (n_k + model.beta.sum())
        p = lda.conditional(d, v, n_dk, n_kv, n_k, model.alpha, model.beta)
        colours = MUTED, MUTED, SAMPLED if left_out else REJECTED
        for ax, x, colour in zip(
            axes, (n_dk[d] + model.alpha, phi / phi.max(), p), colours, strict=True
        ):
            ax.hlines(rows, 0, x, color=colour, lw=165 / model.k)
        axes[1].set_title(f"× how much each topic\nuses “{literal(corpus.vocabulary[v])}”")
        axes[2].plot(-0.045, old, **now, clip_on=False)
        axes[2].set_title(f"∝ the probability of\neach topic (stay: {p[old]:.0%})")

    return draw


def emerging(
    corpus: Corpus, planted: pd.DataFrame, sweeps: int, alpha: float, beta: float
) -> Callable:
    """draw(sweep, rng): 5 × 5 topics part of the way through a run, under the planted ones."""

    @lru_cache(maxsize=8)
    def run(rng: int) -> tuple[lda.Fit, np.ndarray]:
        model = lda.fit(corpus, len(planted), sweeps, alpha, beta, keep=range(sweeps), rng=rng)
        return model, lda.match_topics(planted, model.phi)["match"].to_numpy()

    figure, (truth, found, trace) = panels(3, size=(9, 4.9), height_ratios=(1, 1, 1.7))
    for ax, title in [(truth, "The planted topics"), (found, "The sampler's")]:
        _strip(ax, planted.to_numpy())
        ax.set(title=title)
        ax.set_axis_off()
    trace.set(xlim=(0, sweeps), ylim=(-6, -3), xlabel="sweep", ylabel="log p(w, z)\nper token")

    @redrawn(figure)
    def draw(sweep: int, rng: int) -> None:
        model, order = run(rng)
        _strip(found, model.after(sweep).phi.to_numpy()[order])
        found.set_title(f"The sampler's topics after {sweep} sweep{'s' * (sweep != 1)}")
        start = lda.log_joint(*lda.count_tables(corpus, model.draws[0], model.k)[:2], alpha, beta)
        scores = np.append(start, model.log_joint) / corpus.n_tokens
        trace.set_ylim(np.floor(scores.min()), np.ceil(scores.max()))
        trace.plot(scores, color=MUTED, alpha=0.4)
        trace.plot(scores[: sweep + 1], color=SAMPLED)
        trace.plot(sweep, scores[sweep], "o", color=SAMPLED, clip_on=False)

    return draw


def wrong_sweeps(corpus: Corpus, k: int, alpha: ArrayLike, beta: ArrayLike) -> Figure:
    """Each faulty sweep's co-assignment probabilities in the long run, against the exact ones."""
    exact = lda.exact(corpus, k, alpha, beta).coassignment()
    pairs = np.triu_indices(len(exact), 1)
    figure, axes = panels(1, len(FAULTS), size=(9, 3.6), sharey=True)
    for ax, fault in zip(axes, FAULTS, strict=True):
        wrong = long_run(corpus, k, alpha, beta, fault)
        ax.axline((0, 0), slope=1, color=EXACT, lw=1.2)
        ax.plot(exact[pairs], wrong[pairs], "o", color=REJECTED, ms=5, alpha=0.8, clip_on=False)
        ax.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", xlabel="exact P(same topic)")
        ax.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        ax.set_title(f"{fault}\nworst error {np.abs(wrong - exact).max():.3f}")
    axes[0].set_ylabel("in the wrong chain")
    return figure


def long_run(corpus: Corpus, k: int, alpha: ArrayLike, beta: ArrayLike, fault: str) -> np.ndarray:
    """The co-assignment matrix in the long run of a sweep with one of the FAULTS."""
    n, beta = corpus.n_tokens, np.full(len(corpus.vocabulary), beta)
    states = np.indices((k,) * n).reshape(n, -1).T
    tables = [lda.count_tables(corpus, z, k) for z in states]
    n_dk, n_kv, n_k = map(np.array, zip(*tables, strict=True))
    kernel = np.eye(len(states)).reshape(-1, *(k,) * n)  # an axis for the start, then one per token
    for i, (d, v) in enumerate(zip(lda.token_documents(corpus), corpus.words, strict=True)):
        own = np.eye(k)[states[:, i]] * (fault != "Token left in")
        total = n_k - own + (k * beta[v] if fault == "Kβ for Vβ" else beta.sum())
        p = (n_dk[:, d] - own + alpha) * (n_kv[:, :, v] - own + beta[v])
        p /= 1 if fault == "No denominator" else total
        p = (p / p.sum(axis=1, keepdims=True)).T.reshape(k, *(k,) * n)
        kernel = np.stack([(kernel * to).sum(axis=1 + i) for to in p], axis=1 + i)
    stationary = markov.MarkovChain(kernel.reshape(len(states), -1)).stationary.to_numpy()[0]
    return lda.coassignment(states, stationary)


def choosing_k(scans: Mapping[str, pd.DataFrame]) -> Figure:
    """Tables of perplexity by K, with the columns "held out" and "training", side by side."""
    figure, axes = panels(1, len(scans), size=(9, 3.5), squeeze=False)
    looks: dict[str, Any] = {
        "held out": {"color": SAMPLED, "marker": "o"},
        "training": {"color": MUTED, "marker": "s", "ls": "--", "ms": 4},
    }
    for ax, (title, scan) in zip(axes[0], scans.items(), strict=True):
        for column, look in looks.items():
            ax.plot(scan[column], **look)
        ax.set(xscale="log", xlabel="number of topics K", ylabel="perplexity", title=title)
        ax.set_xticks(scan.index, map(str, scan.index))
        ax.minorticks_off()
    legend_below(figure, looks)
    return figure


def _strip(ax: Axes, table: np.ndarray) -> None:
    """Draw each row of 25 numbers as a 5 × 5 square, side by side. Darkest is 1/5 of the row."""
    squares = (table / table.sum(axis=1, keepdims=True)).reshape(-1, 5, 5)
    gapped = np.pad(squares, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)
    ax.imshow(np.hstack([*gapped])[:, :-1], vmin=-0.02, vmax=0.22, interpolation="nearest")
