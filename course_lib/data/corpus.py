"""Documents as word ids: the form in which LDA reads them."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from itertools import count
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from .words import Tokenizer, english_stop_words, locate, nfc, plain_words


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
        ids: dict[Any, int] = defaultdict(count().__next__)
        words, offsets = array("i"), [0]
        for label, tokens in documents.items():
            if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
                raise TypeError(
                    f"Document {label!r} is a {type(tokens).__name__}, not a list of tokens. "
                    "For whole texts, use Corpus.from_texts."
                )
            words.extend(map(ids.__getitem__, tokens))
            offsets.append(len(words))
        forms = [nfc(token) if isinstance(token, str) else token for token in ids]
        vocabulary = pd.Index(sorted(set(forms)))
        new_id = vocabulary.get_indexer(forms).astype(np.int32)
        return cls(
            new_id[np.asarray(words)], np.array(offsets), [*map(str, vocabulary)], documents.index
        )

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str] | pd.DataFrame,
        *,
        stop_words: Iterable[str] | None = "english",
        extra_stop_words: Iterable[str] = (),
        tokenizer: Tokenizer | None = None,
        min_df: float | None = None,
        max_df: float = 1.0,
    ) -> "Corpus":
        """Split each text into words, and drop stop words and words too rare or too common."""
        documents = _documents(texts["text"] if isinstance(texts, pd.DataFrame) else texts)
        originals = ["" if pd.isna(text) else str(text) for text in documents]
        tokenizer = tokenizer or plain_words
        stop = english_stop_words() if stop_words == "english" else set(stop_words or ())
        stop.update(extra_stop_words)
        whole = cls.from_tokens(
            documents.map(lambda text: ()).pipe(
                lambda s: pd.Series([_Lazy(tokenizer, t) for t in originals], s.index, dtype=object)
            )
        )
        n = len(whole)
        df = np.zeros(len(whole.vocabulary), int)
        for document in np.split(whole.words, whole.offsets[1:-1]):
            df[document] += 1
        least = min(5, 1 + n // 500) if min_df is None else min_df * n if min_df < 1 else min_df
        most = max_df * n if max_df <= 1 else max_df
        wanted = np.array([w not in stop for w in whole.vocabulary]) & (least <= df) & (df <= most)
        ranks = np.concatenate([np.arange(m, dtype=np.int32) for m in np.diff(whole.offsets)])
        kept = replace(whole, ranks=ranks)._select(wanted[whole.words])
        return replace(
            kept,
            words=(np.cumsum(wanted, dtype=np.int32) - 1)[kept.words],
            vocabulary=[w for w, keep in zip(whole.vocabulary, wanted, strict=True) if keep],
            texts=originals,
            tokenizer=tokenizer,
        )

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
        """(training, held_out): the same documents and vocabulary, the tokens shared at random."""
        held = np.zeros(self.n_tokens, bool)
        held[: round(fraction * self.n_tokens)] = True
        np.random.default_rng(rng).shuffle(held)
        return self._select(~held), self._select(held)

    def _slice(self, d: int) -> slice:
        d = range(len(self))[d]
        return slice(self.offsets[d], self.offsets[d + 1])

    def _select(self, keep: np.ndarray) -> "Corpus":
        offsets = np.searchsorted(np.flatnonzero(keep), self.offsets)
        ranks = None if self.ranks is None else self.ranks[keep]
        return replace(self, words=self.words[keep], offsets=offsets, ranks=ranks)


@dataclass
class _Lazy:
    tokenizer: Tokenizer
    text: str

    def __iter__(self) -> Iterator[str]:
        return iter(self.tokenizer(nfc(self.text)))


def _documents(given: Any) -> pd.Series:
    if isinstance(given, str | bytes | PathLike | Set):
        raise TypeError(f"Pass a list with one entry per document, not a {type(given).__name__}.")
    return pd.Series(given if isinstance(given, pd.Series | Mapping) else list(given), dtype=object)
