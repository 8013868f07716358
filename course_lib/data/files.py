"""The bundled sets (credited in sets/SOURCES.md), and the text of any other file."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd

from course_lib.data.words import nfc

BUNDLED = {f.name.split(".")[0]: f for f in sorted(Path(__file__).parent.glob("sets/*.csv*"))}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp949", "cp1252"]
NOT_TEXT = (".pdf", ".doc", ".docx", ".rtf", ".hwp", ".xls", ".ods", ".zip", ".json", ".jsonl")
MOST_BYTES = 500_000_000


def path(name: str) -> Path:
    """The file of a bundled data set, to try `read_table` or `read_texts` on."""
    if name not in BUNDLED:
        raise ValueError(
            f"No bundled data set is called {name!r}. Choose from {', '.join(BUNDLED)}; "
            "or, for a file of your own, use read_table or read_texts."
        )
    return BUNDLED[name]


def load(name: str) -> pd.DataFrame:
    """A bundled data set, with one column for each column of its file."""
    return pd.read_csv(path(name))


@contextmanager
def reading(path: str | Path) -> Iterator[Path]:
    """Find a file, and put its name before any complaint about what it holds."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(f"There is no file at {file.absolute()}. Check the path.")
    try:
        if (size := file.stat().st_size) > MOST_BYTES:
            raise ValueError(
                f"this is {size / 1e6:,.0f} MB, and the limit is {MOST_BYTES / 1e6:,.0f} MB. "
                "Use a part of it, or read it with pandas."
            )
        yield file
    except UnicodeError:
        raise ValueError(
            f"{file.name}: this is not plain text in the expected encoding. Save it as UTF-8 "
            "text, CSV or xlsx, or name its encoding, as in encoding='cp1251'."
        ) from None
    except (ValueError, BadZipFile) as error:
        raise ValueError(f"{file.name}: {error}") from None


def decode(file: Path, encoding: str | None) -> str:
    """A file's text, with one kind of line ending and one spelling of each letter."""
    raw = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    if encoding is None and not raw.isascii() and file not in BUNDLED.values():
        try:
            import chardet  # only here, so that the bundled sets do not need it

            sample = _phrases_outside_ascii(raw)
            found = chardet.detect(
                sample, include_encodings=ENCODINGS, empty_input_encoding="cp1252"
            )
        except (ImportError, TypeError) as error:
            raise ImportError(
                "Finding a file's encoding needs chardet 7.8 or later. Pass encoding='utf-8' or "
                "'cp949', or run `%pip install -U chardet` in a cell and restart the kernel."
            ) from error
        encoding = found["encoding"]
    text = raw.decode(encoding or "utf-8")
    if "\0" in text or file.suffix.lower() in NOT_TEXT:
        raise UnicodeError
    if "\r" in text:  # the csv module can leave \r\r\n on Windows
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return nfc(text).removeprefix("\ufeff")


def _phrases_outside_ascii(raw: bytes) -> bytes:
    """The parts that show the encoding, once each. In a table of numbers they would be lost."""
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw[:2]  # the mark says it all, and UTF-16 cannot be cut at single bytes
    lines = islice(filterfalse(bytes.isascii, io.BytesIO(raw)), 10_000)
    phrases = re.findall(rb"[A-Za-z \x80-\xff]+", b"".join(lines))
    sample = b" ".join(phrase for phrase in dict.fromkeys(phrases) if not phrase.isascii())
    # UTF-8 and Korean put two such bytes together. Single ones, as in °C, leave nothing to guess.
    return sample if re.search(rb"[\x80-\xff]{2}", sample) else b""


def sheet_as_csv(file: Path, sheet: str | None) -> str:
    """The named sheet of a workbook, or else its first visible one."""
    with pd.ExcelFile(file, engine="openpyxl") as book:
        visible = [page.title for page in book.book.worksheets if page.sheet_state == "visible"]
        if sheet not in (None, *book.sheet_names):
            raise ValueError(f"no sheet is called {sheet!r}. Pass sheet= with one of {visible}.")
        read = partial(pd.read_excel, book, header=None, dtype=object, na_filter=False)
        cells = read(sheet or visible[0])
        is_narrow = sheet is None and cells.shape[1] < 2
        if is_narrow and any(read(other).size > cells.size for other in visible[1:]):
            raise ValueError(f"the first sheet may be notes. Pass sheet= with one of {visible}.")
    cells = cells.map(lambda cell: nfc(str(cell)).removesuffix(" 00:00:00"))
    return cells.to_csv(header=False, index=False, lineterminator="\n")
