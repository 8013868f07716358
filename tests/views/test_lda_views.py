"""Lesson 6's views, on texts that a student might bring."""

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from course_lib.data import Corpus
from course_lib.samplers import lda
from course_lib.views import lda as views
from course_lib.views import lda_text

TEXTS = pd.Series(
    ['Cats & <b>dogs</b> cost $5 or $6, "café"', "", "물 불 물", "the of"], ["<i>", "b", "c", "d"]
)


def page(markup):
    return BeautifulSoup(markup, "html.parser")


def test_a_passage_is_its_text_with_each_token_marked_by_its_own_topic():
    corpus = Corpus.from_texts(TEXTS)
    model, topics = lda.fit(corpus, 5, 5, rng=0), []
    for d, (label, text) in enumerate(TEXTS.items()):
        shown = page(lda_text.passage(model, d).data)
        body = shown.b.find_next("div")
        assert (shown.b.text, body.text) == (label, text)
        assert [span.text.lower() for span in body("span")] == corpus.tokens(d)
        topics += [int(span["title"].split()[1].rstrip(":")) for span in body("span")]
    assert topics == model.assignments.tolist()


@pytest.mark.parametrize("k", [1, 2, 7])
def test_odd_words_stay_text_in_every_view(k):
    corpus = Corpus.from_tokens([["<script>", "$x$", "_a", '"><img>', r"$\oops$"] * 3])
    model = lda.fit(corpus, k, 5, rng=0)
    browsed = lda_text.browser(model)(model.assignments[0], 3)
    for markup in browsed, lda_text.settings(*corpus.split(rng=0))(k, 1, 1):
        assert not page(markup)(["script", "img"])
        assert "<script>" in page(markup).text and "$x$" in page(markup).text
    views.anatomy(model, 0).draw_without_rendering()
    draw = views.one_token(model, 0)
    assert draw(4, True).tobytes() != draw(4, False).tobytes()


def test_a_tiny_corpus_shows_only_what_each_topic_holds():
    model = lda.fit(Corpus.from_texts(["cat dog", "the of", "dog fish"]), 6, 20, rng=0)
    tokens = pd.DataFrame({"word": ["cat", "dog", "dog", "fish"], "document": ["0", "0", "2", "2"]})
    for topic, name in enumerate(model.names()):
        held = tokens[model.assignments == topic]
        shown = [page(lda_text.browser(model)(topic, example)) for example in (1, 2, 3)]
        if held.empty:
            assert name == "(empty)" and "holds no tokens" in shown[0].text
        else:
            assert set(name.split(", ")) == set(held["word"])
            listed = shown[0].b.find_next_siblings("div")
            assert {row.span.text for row in listed} == set(held["word"])
            assert {each("b")[1].text for each in shown} == set(held["document"])


def test_the_anatomy_of_a_document_lists_only_words_that_each_topic_holds():
    model = lda.fit(Corpus.from_tokens([["cat", "dog"], ["fish", "eel"]]), 6, 20, rng=0)
    words = pd.Series(["cat", "dog", "fish", "eel"])
    panels = views.anatomy(model, 0).axes[1:]
    for ax, topic in zip(panels, lda_text.leading_topics(model, 0), strict=True):
        assert len(ax.patches) == len(words[model.assignments == topic])


def test_stems_that_are_not_in_the_text_are_shown_alone():
    corpus = Corpus.from_texts(["Flies fly"], tokenizer=lambda text: ["fli_", "fli_"])
    assert "fli_ fli_" in page(lda_text.passage(lda.fit(corpus, 2, 2, rng=0), 0).data).text


def test_a_long_document_is_cut_short():
    model = lda.fit(Corpus.from_texts(["cat dog " * 5000]), 2, 2, rng=0)
    body = page(lda_text.passage(model, -1).data).b.find_next("div")
    assert len(body("span")) == lda_text.LONGEST and body.text.endswith("…")
