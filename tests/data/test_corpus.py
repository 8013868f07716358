import sys
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_lib import data
from course_lib.data import Corpus, words

SEEDED = settings(derandomize=True, deadline=None)
PETS = ["cat dog", "", "the of", "dog fish"]


def documents(corpus):
    return [corpus.tokens(d) for d in range(len(corpus))]


def located(corpus, d):
    return [corpus.texts[d][start:end] for start, end in corpus.spans(d)]


def nfd(text):
    return unicodedata.normalize("NFD", text)


def test_the_arrays():
    corpus = Corpus.from_texts(PETS)
    assert corpus.vocabulary == ["cat", "dog", "fish"]
    assert (corpus.words.tolist(), corpus.words.dtype) == ([0, 1, 1, 2], np.int32)
    assert (corpus.offsets.tolist(), corpus.offsets.dtype) == ([0, 2, 2, 2, 4], np.int64)
    assert corpus.texts == PETS
    assert repr(corpus) == "Corpus(4 documents, 4 tokens, 3 distinct words)"


def test_labels_and_missing_texts_keep_their_rows():
    table = pd.DataFrame({"text": ["cat", np.nan, None, "dog"], "year": 2000}, index=[9, 3, 3, 1])
    for texts in [table, table["text"], table["text"].astype("string")]:
        corpus = Corpus.from_texts(texts)
        assert list(corpus.index) == [9, 3, 3, 1]
        assert documents(corpus) == [["cat"], [], [], ["dog"]]


@pytest.mark.parametrize(
    "text, expected",
    [
        ("We’re sure America’s banks don’t, WON'T fail", ["sure", "america", "banks", "fail"]),
        ("O'Neill's 'tax' bill", ["o'neill", "tax", "bill"]),
        ("The U.S. in the 21st century: 1,000 H2O", ["u.s.", "century", "h2o"]),
        ("_war_—peace\xa0x-ray", ["war", "peace", "ray"]),
        ("5G, 3D, 2030세대 and 3.5GHz in the 1990s", ["5g", "3d", "2030세대", "3.5ghz"]),
        ("물 불 ②국민", ["물", "불", "국민"]),
        (nfd("물 밥 Café"), ["물", "밥", "café"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
    ],
)
def test_words(text, expected):
    assert Corpus.from_texts([text]).tokens(0) == expected


@pytest.mark.parametrize(
    "options, expected",
    [
        ({"stop_words": None}, "cat dog fish of the"),
        ({"stop_words": ["Dog"]}, "cat fish of the"),
        ({"extra_stop_words": pd.Series(["Dog"])}, "cat fish"),
        ({"min_df": 2}, "dog"),
        ({"min_df": 0.5}, "dog"),
        ({"max_df": 0.25}, "cat fish"),
        ({"max_df": 1}, "cat dog fish"),
        ({"tokenizer": lambda text: text.upper().split()}, "CAT DOG FISH"),
    ],
)
def test_filters(options, expected):
    assert Corpus.from_texts(["cat cat dog", *PETS[1:]], **options).vocabulary == expected.split()


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: Corpus.from_texts("cat dog"), "one entry per document"),
        (lambda: Corpus.from_texts(Path("folder")), "read_texts"),
        (lambda: Corpus.from_texts({"cat", "dog"}), "not a set"),
        (lambda: Corpus.from_texts([["cat"]]), "from_tokens"),
        (lambda: Corpus.from_tokens(["cat dog"]), "Document 0.*from_texts"),
        (lambda: Corpus.from_texts(PETS, tokenizer=str.lower), "must return a list"),
        (lambda: Corpus.from_texts(pd.DataFrame({"body": PETS})), "'body'"),
        (lambda: Corpus.from_tokens([[2, 0, 1], [1, 3, 1]]), "matrix of counts"),
        (lambda: Corpus.from_tokens(np.eye(3, dtype=int)), "matrix of counts"),
        (lambda: Corpus.from_texts(PETS).encode(np.eye(3, dtype=int)), "matrix of counts"),
        (lambda: Corpus.from_texts([]), "no words"),
        (lambda: Corpus.from_texts(["the of"]), "after stop_words"),
        (lambda: Corpus.from_texts(PETS, min_df=3), "after min_df=3"),
        (lambda: Corpus.from_texts(PETS, max_df=0.1), "after max_df=0.1"),
        (lambda: Corpus.from_texts(PETS, extra_stop_words="cat"), "list of words"),
        (lambda: Corpus.from_texts(PETS).split(1.0), "one side empty"),
        (lambda: Corpus.from_texts(PETS).tokens(4), "from 0 to 3"),
        (lambda: Corpus.from_tokens([["cat"]]).spans(0), "no texts"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((TypeError, ValueError, IndexError), match=message):
        call()


@SEEDED
@given(st.lists(st.lists(st.sampled_from(["the", "A", "_a", "<b>", "$x$", "7", ""]))).filter(any))
def test_from_tokens_keeps_every_token(lists):
    corpus = Corpus.from_tokens(iter(lists))
    assert documents(corpus) == lists
    assert corpus.vocabulary == sorted(set().union(*lists))


def test_from_tokens_joins_two_spellings_of_a_word():
    assert Corpus.from_tokens([["물", nfd("물")]]).words.tolist() == [0, 0]


@SEEDED
@given(st.text("aAsSt.'’ \n_1②-éß물\u0301"))
def test_each_span_holds_its_token(text):
    corpus = Corpus.from_texts([text + " cat", nfd(text) + " cat"])
    for d in range(2):
        spelt = [words.nfc(word.lower()).replace("’", "'") for word in located(corpus, d)]
        assert spelt == corpus.tokens(d)


def test_spans_with_a_tokenizer_of_ones_own():
    text = nfd("The Café, the café")
    corpus = Corpus.from_texts([text], tokenizer=lambda text: text.lower().split())
    assert located(corpus, 0) == [nfd("Café,"), nfd("café")]
    with pytest.raises(ValueError, match="'mouse' is not in its text"):
        Corpus.from_texts(["mice"], tokenizer=lambda text: ["mouse"]).spans(0)


def test_split_deals_out_the_tokens_and_their_places():
    corpus = Corpus.from_texts(data.load("sotu").iloc[::100])
    training, held_out = corpus.split(0.25, rng=1)
    assert held_out.n_tokens == round(corpus.n_tokens / 4)
    assert training.vocabulary == held_out.vocabulary == corpus.vocabulary
    assert held_out.index.equals(corpus.index)
    for d in range(len(corpus)):
        assert Counter(training.tokens(d) + held_out.tokens(d)) == Counter(corpus.tokens(d))
        assert sorted(training.spans(d) + held_out.spans(d)) == corpus.spans(d)
    assert documents(corpus.split(0.25, rng=1)[1]) == documents(held_out)


def test_every_token_is_as_likely_to_be_held_out():
    corpus, rng = Corpus.from_tokens([["a"], [], ["b", "c", "d"]]), np.random.default_rng(0)
    held = np.concatenate([corpus.split(0.25, rng=rng)[1].words for _ in range(2000)])
    assert np.abs(np.bincount(held) - 500).max() < 5 * np.sqrt(2000 * 0.25 * 0.75)


def test_new_texts_are_encoded_over_the_same_vocabulary():
    corpus = Corpus.from_texts(PETS)
    new = corpus.encode(pd.Series(["The Fish ate a cat’s hat", None, "zebra"], index=[7, 7, 2]))
    assert documents(new) == [["fish", "cat"], [], []]
    assert (new.words.tolist(), new.words.dtype) == ([2, 0], np.int32)
    assert new.vocabulary == corpus.vocabulary
    assert list(new.index) == [7, 7, 2]
    assert located(new, 0) == ["Fish", "cat"]
    assert documents(corpus.encode([""])) == [[]]
    assert len(corpus.encode([])) == 0


def test_encoding_its_own_texts_gives_the_corpus_back():
    speeches = data.load("sotu").iloc[::100]
    corpus = Corpus.from_texts(speeches, tokenizer=str.split, min_df=2)
    assert documents(corpus.encode(speeches)) == documents(corpus)


def test_new_lists_of_tokens_are_encoded():
    assert documents(Corpus.from_texts(PETS).encode([["dog", "Dog"], []])) == [["dog"], []]
    numbered = Corpus.from_tokens([[2, 10]])
    assert numbered.encode([[10, 3, 2]]).words.tolist() == [1, 0]
    with pytest.raises(TypeError, match="pass lists of tokens"):
        numbered.encode(["2 10"])


def test_the_defaults_on_the_speeches():
    corpus = Corpus.from_texts(data.load("sotu"))
    vocabulary = set(corpus.vocabulary)
    assert {"world", "research", "bill", "interest", "u.s."} <= vocabulary
    assert not {"the", "don", "don't", "ve", "ll", "s", "th", "000", "america's"} & vocabulary
    assert min(Counter(w for tokens in documents(corpus) for w in set(tokens)).values()) == 5


def test_korean_by_words():
    corpus = Corpus.from_texts(data.load("korean_constitution"))
    assert corpus.tokens(0)[:3] == ["대한민국은", "민주공화국이다", "대한민국의"]


def test_korean_by_nouns():
    pytest.importorskip("kiwipiepy")
    article = data.load("korean_constitution")["text"][0]
    corpus = Corpus.from_texts([article, nfd(article), ""], tokenizer=data.korean_nouns)
    assert corpus.tokens(0)[-4:] == ["주권", "국민", "권력", "국민"]
    assert located(corpus, 0) == corpus.tokens(0) == corpus.tokens(1)
    assert located(corpus, 1) == [nfd(token) for token in corpus.tokens(1)]


def test_korean_nouns_are_whole_words():
    pytest.importorskip("kiwipiepy")
    text = "코로나19로 불평등과 비정규직이 늘어 2030세대는 4차산업의 일자리들을 찾는다"
    expected = ["코로나19", "불평등", "비정규직", "2030세대", "4차산업", "일자리"]
    assert data.korean_nouns(text) == expected


def test_the_constitution_comes_with_its_nouns():
    articles = data.load("korean_constitution")
    corpus = Corpus.from_texts(articles["nouns"], tokenizer=str.split)
    assert corpus.tokens(0)[:2] == ["대한민국", "민주공화국"]
    for text, nouns in zip(articles["text"], articles["nouns"], strict=True):
        assert all(noun in text for noun in nouns.split())


def test_korean_nouns_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "kiwipiepy", None)
    words._kiwi.cache_clear()
    with pytest.raises(ImportError, match="pip install kiwipiepy"):
        data.korean_nouns("물")
