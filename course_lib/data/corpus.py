"""Documents as word ids: the form in which LDA reads them."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from itertools import compress, count, pairwise
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from course_lib.data.progress import progress
from course_lib.data.words import Tokenizer, locate, nfc, plain_words, stop_set


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """D documents, N tokens, V words. Document d is `words[offsets[d]:offsets[d + 1]]`."""

    words: np.ndarray  # (N,) int32: places in the vocabulary, in reading order
    offsets: np.ndarray  # (D + 1,) int64
    vocabulary: list[str]  # (V,) sorted
    index: pd.Index  # (D,) the documents' labels
    texts: list[str] | None = None
    tokenizer: Tokenizer = plain_words
    ranks: np.ndarray | None = None  # (N,) each token's place in its text before any was dropped

    @classmethod
    def from_tokens(cls, lists: Iterable[Iterable[str]]) -> "Corpus":
        """One list of tokens per document. Every token is kept."""
        documents = _documents(lists)
        words, offsets, vocabulary = _encode(documents.index, documents)
        if not vocabulary:
            raise ValueError("The documents hold no words.")
        return cls(words, offsets, vocabulary, documents.index)

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str] | pd.DataFrame,
        *,
        stop_words: Iterable[str] | None = "english",
        extra_stop_words: Iterable[str] = (),
        tokenizer: Tokenizer = plain_words,
        min_df: float | None = None,
        max_df: float = 1.0,
    ) -> "Corpus":
        """Split each text into words, and drop stop words and words too rare or too common.

        A word is kept if between `min_df` and `max_df` documents use it; a fraction is a proportion
        of the documents. By default `min_df` is 1, plus 1 for every 500 documents, up to 5.
        """
        documents = _documents(texts)
        if not all(isinstance(text, str) for text in documents.dropna()):
            raise TypeError("Each text must be a string. For lists of tokens, use from_tokens.")
        originals = ["" if pd.isna(text) else text for text in documents]
        stop = stop_set(stop_words) | stop_set(extra_stop_words)
        words, offsets, vocabulary = _encode(documents.index, map(tokenizer, map(nfc, originals)))
        if not vocabulary:
            raise ValueError("The documents hold no words. Check the column, or the tokenizer.")

        df = np.zeros(len(vocabulary), int)
        for start, end in pairwise(offsets):
            df[words[start:end]] += 1  # a repeated index counts once
        min_df = min(5, 1 + len(documents) // 500) if min_df is None else min_df
        proportion = df / len(documents)
        wanted = np.ones(len(vocabulary), bool)
        filters = {
            "stop_words": np.array([word.lower() not in stop for word in vocabulary]),
            f"min_df={min_df}": (proportion if min_df < 1 else df) >= min_df,
            f"max_df={max_df}": (proportion if max_df <= 1 else df) <= max_df,
        }
        for setting, passes in filters.items():
            wanted &= passes
            if not wanted.any():
                raise ValueError(
                    f"No word is left after {setting}. "
                    "To keep every word, pass stop_words=None, min_df=1 and max_df=1.0."
                )

        whole = cls(words, offsets, vocabulary, documents.index, originals, tokenizer)
        return whole._over(list(compress(vocabulary, wanted)))

    def encode(self, texts: Iterable[str] | Iterable[Iterable[str]] | pd.DataFrame) -> "Corpus":
        """New texts, or lists of tokens, over this vocabulary. Unknown words are dropped."""
        documents = _documents(texts)
        originals = None
        lists: Iterable[Any] = documents
        if all(isinstance(text, str) for text in documents.dropna()):
            if self.texts is None and len(documents):
                raise TypeError("This corpus was made from tokens, so pass lists of tokens.")
            originals = ["" if pd.isna(text) else text for text in documents]
            lists = map(self.tokenizer, map(nfc, originals))
        whole = Corpus(*_encode(documents.index, lists), documents.index, originals, self.tokenizer)
        return whole._over(self.vocabulary)

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        return (
            f"Corpus({len(self):,} documents, {self.n_tokens:,} tokens, "
            f"{len(self.vocabulary):,} distinct words)"
        )

    @property
    def n_tokens(self) -> int:
        return len(self.words)

    def tokens(self, d: int) -> list[str]:
        """The kept tokens of the document at position d, in reading order."""
        return [self.vocabulary[v] for v in self.words[self._slice(d)]]

    def spans(self, d: int) -> list[tuple[int, int]]:
        """For each of `tokens(d)`, the (start, end) at which it stands in `texts[d]`."""
        if self.texts is None or self.ranks is None:
            raise ValueError("This corpus has no texts. Build it with Corpus.from_texts.")
        ranks = self.ranks[self._slice(d)]
        spans = locate(self.texts[d], self.tokenizer)
        return [spans[rank] for rank in ranks]

    def split(
        self, fraction: float = 0.1, *, rng: int | np.random.Generator | None = None
    ) -> tuple["Corpus", "Corpus"]:
        """(training, held_out): the same documents and vocabulary, the tokens dealt at random."""
        if not 0 < round(fraction * self.n_tokens) < self.n_tokens:
            raise ValueError(
                f"fraction={fraction} of {self.n_tokens:,} tokens leaves one side empty. "
                "Choose a fraction further from 0 and 1."
            )
        held = np.zeros(self.n_tokens, bool)
        held[: round(fraction * self.n_tokens)] = True
        np.random.default_rng(rng).shuffle(held)
        return self._select(~held), self._select(held)

    def _slice(self, d: int) -> slice:
        if not isinstance(d, int | np.integer) or not -len(self) <= d < len(self):
            raise IndexError(f"d must be a position from 0 to {len(self) - 1:,}, not {d!r}.")
        return slice(self.offsets[:-1][d], self.offsets[1:][d])

    def _over(self, vocabulary: list[str]) -> "Corpus":
        """This whole corpus over another vocabulary, without the words that are not in it."""
        new_id = pd.Index(vocabulary).get_indexer(self.vocabulary).astype(np.int32)  # -1 if absent
        ranks = np.empty_like(self.words)
        for start, end in pairwise(self.offsets):
            ranks[start:end] = np.arange(end - start)
        renamed = replace(self, words=new_id[self.words], vocabulary=vocabulary, ranks=ranks)
        return renamed._select(renamed.words >= 0)

    def _select(self, keep: np.ndarray) -> "Corpus":
        offsets = np.searchsorted(np.flatnonzero(keep), self.offsets)
        ranks = None if self.ranks is None else self.ranks[keep]
        return replace(self, words=self.words[keep], offsets=offsets, ranks=ranks)


def _documents(given: Any) -> pd.Series:
    if isinstance(given, pd.DataFrame):
        if "text" not in given:
            raise ValueError(f"The table has no 'text' column. Pass one of {list(given)} itself.")
        given = given["text"]
    if isinstance(given, str | bytes | PathLike | Set | Corpus):
        raise TypeError(
            f"Pass a list with one entry per document, not a {type(given).__name__}. "
            "For a file or folder, call read_texts first."
        )
    return pd.Series(given if isinstance(given, pd.Series | Mapping) else list(given), dtype=object)


def _encode(index: pd.Index, lists: Iterable[Any]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """(words, offsets, vocabulary), holding only one document's tokens as strings at a time."""
    ids: dict[Any, int] = defaultdict(count().__next__)
    words, offsets = array("i"), [0]
    for d, tokens in enumerate(progress(lists, "texts", total=len(index))):
        if isinstance(tokens, str | bytes | Mapping) or not isinstance(tokens, Iterable):
            raise TypeError(
                f"Document {index[d]} gives a {type(tokens).__name__}, not a list of tokens. "
                "Whole texts go to from_texts, and a tokenizer must return a list."
            )
        words.extend(map(ids.__getitem__, tokens))
        offsets.append(len(words))
    odd = [token for token in ids if not isinstance(token, str)]
    if odd and not all(isinstance(token, Integral) for token in ids):
        raise TypeError(
            f"The token {odd[-1]!r} is not a word. Tokens must be all strings or all whole "
            "numbers: drop missing values, and write a word out as often as it occurs."
        )
    if odd and len(index) > 1 and len(set(np.diff(offsets))) == 1:
        raise ValueError(
            "Equally long rows of numbers look like a matrix of counts. If they are, pass "
            "[np.repeat(words, row) for row in counts]. If they are tokens, make them strings."
        )
    forms = odd or [nfc(token) for token in ids]
    vocabulary = pd.Index(sorted(set(forms)))
    new_id = vocabulary.get_indexer(forms).astype(np.int32)
    return new_id[np.asarray(words)], np.array(offsets, np.int64), list(map(str, vocabulary))
