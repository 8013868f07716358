"""From a text to its words: two tokenizers, the English stop words, and the way back."""

import re
import string
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

Tokenizer = Callable[[str], Iterable[str]]


def _characters(*categories: str) -> str:
    return "".join(c for c in map(chr, range(0x3300)) if unicodedata.category(c) in categories)


# Python's \w leaves out accents and Indic vowel signs, and takes in _, ½ and ①.
_PART = rf"[\w{_characters('Mn', 'Mc')}]"
_GAP = re.compile(f"[_{_characters('No')}]")
_ENDING = r"'(?i:s|re|ve|ll|d|m)\b"
_NUMBER = rf"\d+(?:[.,]\d+)*+(?i:st|nd|rd|th|'?s)?(?!{_PART})"  # 1,000 or 21st or 1990s
_ABBREVIATION = r"(?:[A-Za-z]\.){2,}"
_WHOLE_WORD = rf"(?:\d+[.,](?=\d))*\w{_PART}*(?:(?!{_ENDING})'{_PART}+)*"  # also 5G or 2.5kg
_WORD = re.compile(rf"{_NUMBER}|({_ABBREVIATION}|{_WHOLE_WORD})(?:{_ENDING})?")
# Kiwi's tags: common and proper nouns, Latin and Chinese letters; prefix, root, suffix, digits.
_NOUNS = {"NNG", "NNP", "SL", "SH"}
_NOUN_PARTS = _NOUNS | {"XPN", "XR", "XSN", "SN"}


def nfc(text: str) -> str:
    """One spelling for accented letters and Hangul, which can also be stored in pieces."""
    return unicodedata.normalize("NFC", text)


def _plain(text: str) -> str:
    """Change one character for one, so that every word keeps its place."""
    return _GAP.sub(" ", text).replace("’", "'")


def plain_words(text: str) -> list[str]:
    """Lower-case words, without numbers or the endings 's, 're, 've, 'll, 'd, 'm."""
    return list(filter(None, _WORD.findall(_plain(nfc(text.lower())))))


def korean_nouns(text: str) -> list[str]:
    """The nouns of a Korean text, without their particles, and any words in Latin letters.

    Parts that touch stay one word, since a prefix can reverse the meaning: 불평등 is not 평등.
    """
    text = nfc(text)
    runs: list[list[Any]] = []
    for part in _kiwi().tokenize(text):
        touches = bool(runs) and runs[-1][-1].end == part.start
        is_unit = touches and part.tag == "NNB" and runs[-1][-1].tag == "SN"  # the 차 of 4차산업
        if part.form == "들" or not (part.tag in _NOUN_PARTS or is_unit):  # 들 marks a plural
            continue
        if touches:
            runs[-1].append(part)
        else:
            runs.append([part])
    nouns = [run for run in runs if any(part.tag in _NOUNS for part in run)]
    return [text[run[0].start : run[-1].end].lower() for run in nouns]


@cache
def _kiwi() -> Any:
    try:
        from kiwipiepy import Kiwi
    except ImportError as error:
        raise ImportError(
            "korean_nouns needs kiwipiepy, the course's `korean` extra. Run "
            "`%pip install kiwipiepy` in a cell, or leave out tokenizer= to split at spaces."
        ) from error
    return Kiwi()


def stop_set(words: Iterable[str] | None) -> set[str]:
    """Stop words spelt as tokens are, from a list of words, "english" or None."""
    if not isinstance(words, str):
        return {nfc(word.lower()).replace("’", "'") for word in (() if words is None else words)}
    if words != "english":
        raise ValueError(f"Stop words are a list of words, 'english' or None, not {words!r}.")
    return _english()


def _english() -> set[str]:
    """scikit-learn's list, less the words that can name a subject, plus the ones it misses."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    subjects = "bill cry detail empty fire front interest mill sincere system thick thin"
    missed = "did does doing having just let ought shall theirs e.g. i.e. mr mrs ms"
    negated = "ai are ca could did does do had has have is must need sha should was were wo would"
    return (set(ENGLISH_STOP_WORDS) - set(subjects.split())).union(
        missed.split(), (verb + "n't" for verb in negated.split()), string.ascii_lowercase
    )


def locate(text: str, tokenizer: Tokenizer) -> list[tuple[int, int]]:
    """The (start, end) in `text` of each token that `tokenizer` finds there."""
    if tokenizer is plain_words:
        return [match.span(1) for match in _WORD.finditer(_plain(text)) if match[1]]
    spans, end = [], 0
    for token in tokenizer(nfc(text)):
        spellings = (re.escape(unicodedata.normalize(form, token)) for form in ("NFC", "NFD"))
        match = re.compile("|".join(spellings), re.IGNORECASE).search(text, end)
        if match is None:
            raise ValueError(
                f"The token {token!r} is not in its text as written, so it cannot be located. "
                "Use a tokenizer that changes nothing but the case of a word."
            )
        spans.append(match.span())
        end = match.end()
    return spans
