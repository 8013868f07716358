"""The views of lesson 6 that are made of words. They are HTML, so that every script is legible."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from html import escape

import numpy as np
import pandas as pd
from IPython.display import HTML

from course_lib.data import Corpus
from course_lib.display import GROUPS, MUTED
from course_lib.display.live import as_text
from course_lib.samplers import lda

COLOURS = GROUPS[0], GROUPS[1], GROUPS[3]  # these three show on a dark page too
UNDERLINES = "solid", "double", "dotted"  # so that colour is never the only cue
LONGEST = 150  # tokens shown of one document


def leading_topics(model: lda.Fit, d: int) -> list[int]:
    return model.theta.iloc[d].nlargest(len(COLOURS)).index.tolist()


def leading_words(model: lda.Fit, k: int, n: int) -> pd.Series:
    """The probabilities of topic k's top words, which may be fewer than n."""
    return model.phi.loc[k][[word for word in model.top_words(n).loc[k] if word]]


def passage(model: lda.Fit, d: int) -> HTML:
    """The document at position d, with each token coloured by its topic in the last draw."""
    return HTML(as_text(_coloured(model, d, leading_topics(model, d), model.names())))


def browser(model: lda.Fit) -> Callable:
    """draw(topic, example): a topic's words, and the document with the example-th most of it."""
    labels, n_dk = model.names(), lda.count_tables(model.corpus, model.assignments, model.k)[0]

    def draw(topic: int, example: int = 1) -> str:
        (users,) = np.nonzero(n_dk[:, topic])
        if len(users) == 0:
            return f"<p>Topic {topic} holds no tokens. Try fewer topics, or more text.</p>"
        best = leading_words(model, topic, 12)
        words = "".join(
            f'<div style="display:flex;gap:.5em;align-items:center;line-height:1.5">'
            f'<span style="width:8em;text-align:right">{escape(word)}</span>'
            f"{_bar(6 * p / best.iloc[0])}<small>{p:#.2g}</small></div>"
            for word, p in best.items()
        )
        ranked = users[np.argsort(-model.theta[topic].to_numpy()[users], kind="stable")]
        d = ranked[min(example, len(ranked)) - 1]
        others = [k for k in leading_topics(model, d) if k != topic and n_dk[d, k]]
        text = _coloured(model, d, [topic, *others], labels)
        return as_text(
            '<div style="display:flex;flex-wrap:wrap;gap:1em 2em">'
            f'<div style="flex:0 0 18em"><b>P(word | topic {topic})</b>{words}</div>'
            f'<div style="flex:1 1 20em">{text}</div></div>'
        )

    return draw


def settings(training: Corpus, held_out: Corpus, sweeps: int = 100, rng: int = 0) -> Callable:
    """draw(k, alpha, beta): refit, and list the largest topics. Each result is remembered."""

    @lru_cache(maxsize=256)
    def draw(k: int, alpha: float, beta: float) -> str:
        model = lda.fit(training, k, sweeps, alpha, beta, rng=rng)
        n_dk, n_kv, n_k = lda.count_tables(training, model.assignments, k)
        largest = pd.Series(n_k / n_k.sum(), model.names(8)).nlargest(10)
        rows = "".join(
            f'<div style="display:flex;gap:.5em;align-items:center;line-height:1.6">'
            f'<span style="flex:0 0 6em">{_bar(6 * proportion / largest.iloc[0])}</span>'
            f'<span style="flex:0 0 2.5em;text-align:right">{proportion:.0%}</span>'
            f"<span>{escape(words)}</span></div>"
            for words, proportion in largest.items()
        )
        return as_text(
            f'<p style="line-height:1.6">Topics in an average document: <b>{_used(n_dk):.1f}</b>. '
            f"Distinct words in an average topic: <b>{_used(n_kv):,.0f}</b>.<br>"
            f"Held-out perplexity: <b>{model.perplexity(held_out):,.0f}</b>. "
            f"The {len(largest)} largest of {k} topics, by proportion of the tokens:</p>{rows}"
        )

    return draw


def _used(table: np.ndarray) -> float:
    return np.count_nonzero(table, axis=1).mean()


def _bar(ems: float) -> str:
    return (
        f'<span style="display:block;height:.8em;width:{ems:.2f}em;background:{COLOURS[0]}"></span>'
    )


def _coloured(model: lda.Fit, d: int, topics: Sequence[int], labels: Sequence[str]) -> str:
    corpus, d = model.corpus, range(len(model.corpus))[d]
    look = {  # a border, because Jupyter removes a styled underline from an untrusted notebook
        k: f"background:{colour}44;border-bottom:3px {line} {colour}"
        for k, colour, line in zip(topics, COLOURS, UNDERLINES, strict=False)
    }

    def marked(words: str, k: int) -> str:
        style = look.get(k, f"background:{MUTED}33")
        title = f"topic {k}: {labels[k]}" if k >= 0 else ""
        return f'<span style="{style}" title="{escape(title)}">{escape(words)}</span>'

    text, spans = _located(corpus, d)
    pieces, end = [], 0
    for (start, stop), k in zip(
        spans[:LONGEST], model.draws[-1, corpus.offsets[d] :], strict=False
    ):
        pieces += [escape(text[end:start]), marked(text[start:stop], k)]
        end = stop
    pieces.append(" …" if len(spans) > LONGEST else escape(text[end:]))
    key = [marked(f"{labels[k]} ({model.theta.iloc[d, k]:.0%})", k) for k in look]
    return (
        f'<div style="max-width:46em;line-height:1.8"><b>{escape(str(corpus.index[d]))}</b>'
        f'<div style="margin-bottom:.6em">{"".join(pieces)}</div>'
        f"<small>{' &ensp; '.join([*key, marked('other topics', -1)])}</small></div>"
    )


def _located(corpus: Corpus, d: int) -> tuple[str, list[tuple[int, int]]]:
    """The text and its tokens' places. Tokens that are in no text, such as stems, stand alone."""
    try:
        spans = corpus.spans(d)
        return (corpus.texts or [])[d], spans
    except ValueError:
        tokens = corpus.tokens(d)
        ends = np.cumsum([len(token) + 1 for token in tokens]) - 1
        return " ".join(tokens), [(e - len(t), e) for t, e in zip(tokens, ends, strict=True)]
