"""A folder, table or text file of your own as documents."""

import re
import warnings
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import pandas as pd

from course_lib.data.cells import open_cells, split
from course_lib.data.files import decode, reading
from course_lib.data.numerals import GAPS, as_numbers, is_number
from course_lib.data.totals import refuse_total_or_note
from course_lib.data.words import nfc

PROSE = (".txt", ".text", ".md")
NAMING = "text|review|comment|content|description|title|headline|answer|response|feedback"
NAMING += "|리뷰|내용|댓글|제목|본문|응답|의견|후기|평가"
# A name is one word that does not end like a sentence, or a short phrase with a word for "text".
NAME = re.compile(
    rf"(?i)\S+(?<!..[요다])(?<![.!?~])|(\S+ ){{0,2}}({NAMING})s?:?( \S*[^요다.!?~ ])?"
)


def read_texts(
    path: str | Path,
    column: str | int | None = None,
    encoding: str | None = None,
    *,
    unit: str | None = None,
    sep: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    skip: Collection[int] = (),
    quotes: bool = True,
    check_ends: bool = True,
) -> pd.DataFrame:
    """A folder, table or text file, as one row per document with a `text` column.

    In a text file, a document is a `unit`: a "line", or a "paragraph" ended by a blank line.
    The options after it are those of `read_table`.
    """
    if unit not in (None, "line", "paragraph"):
        raise ValueError(f"unit must be 'line' or 'paragraph', not {unit!r}.")
    if Path(path).expanduser().is_dir():
        return _folder(Path(path).expanduser(), encoding)
    if header is None and column is not None:
        header = isinstance(column, str)
    with reading(path) as file:
        may_be_prose = file.suffix.lower() in (*PROSE, "") and header is None and sep is None
        if unit or may_be_prose:
            text = decode(file, encoding).strip()
            if unit or not re.match(r"(?i)text\n|.*\t.*\n.*\t", text):  # else a saved spreadsheet
                return pd.DataFrame({"text": _passages(text, unit)})
        cells = open_cells(file, encoding, sep, sheet, skip, quotes)
        table = split(cells, header, as_text=None)
        column = _text_column(table, column, guessed_names=header is None)
        for name in table.columns.drop(column):
            with suppress(ValueError):  # a doubtful number beside the texts can stay as typed
                numbers = as_numbers(table[name], "." if cells.sep == "," else None)
                table[name] = table[name] if numbers is None else numbers
        if check_ends:
            refuse_total_or_note(table)
    table[column] = table[column].fillna("").str.strip()
    return table.rename(columns={"text": "text.1"} | {column: "text"}).reset_index(drop=True)


def _text_column(table: pd.DataFrame, column: str | int | None, guessed_names: bool) -> str | int:
    """The column asked for, or the one called "text", or the only one that holds words."""
    wanted = "text" if column is None else str(column).lower()
    found = [name for name in table if str(name).lower() == wanted]
    if not found and column is None:
        found = [name for name in table if not all(map(is_number, table[name].dropna()))]
        # With no other name beside it, the first cell may be the first text.
        if guessed_names and len(set(table) - GAPS) == 1:
            found = [name for name in found if NAME.fullmatch(str(name))]
    if len(found) != 1:
        names = ", ".join(repr(name)[:60] for name in table)
        raise ValueError(
            f"which column holds the texts? Pass column= with one of {names}. If those are not "
            "names, pass header=False, or unit='line' to read each whole line as a text."
        )
    return found[0]


def _passages(text: str, unit: str | None) -> list[str]:
    if not text:
        raise ValueError("the file is empty.")
    paragraphs = re.split(r"\s*\n\s*\n\s*", text)
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    if unit is None and 1 < len(paragraphs) < len(lines):
        breaks = len(lines) - len(paragraphs)
        stops = sum(len(re.findall(r"[.!?][\"'”’)]? *\n", paragraph)) for paragraph in paragraphs)
        # Wrapped paragraphs are short, and most of their lines break off in mid-sentence.
        if stops > breaks / 2 or len(lines) > 20 * len(paragraphs):
            raise ValueError(
                f"this could be {len(lines):,} documents, one to a line, or {len(paragraphs):,} "
                "with blank lines between them. Pass unit='line' or unit='paragraph'."
            )
        unit = "paragraph"
    return paragraphs if unit == "paragraph" else lines


def _folder(folder: Path, encoding: str | None) -> pd.DataFrame:
    texts, skipped = {}, []
    for file in sorted(folder.rglob("*")):
        name = nfc(file.relative_to(folder).as_posix())
        if "/." in f"/{name}" or not file.is_file():
            continue
        if file.suffix.lower() in PROSE:
            with reading(file):
                texts[name] = decode(file, encoding).strip()
        else:
            skipped.append(name)
    if not texts:
        raise ValueError(f"{folder} holds no .txt or .md file. Save each document as plain text.")
    if skipped:
        names = ", ".join(skipped[:20]) + (", ..." if skipped[20:] else "")
        warnings.warn(
            f"Skipped {len(skipped):,} of the files: {names}. Save them as .txt to read them.",
            stacklevel=3,
        )
    return pd.DataFrame(sorted(texts.items()), columns=["file", "text"])
