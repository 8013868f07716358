"""Files as DataFrames: the bundled sets (credited in sets/SOURCES.md) and the reader's own."""

import gzip
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile

import pandas as pd
from charset_normalizer import CharsetMatch, from_bytes

from course_lib.data.cells import arrange, split_cells, with_numbers
from course_lib.data.words import nfc

_BUNDLED = {f.name.split(".")[0]: f for f in sorted(Path(__file__).parent.glob("sets/*.csv*"))}
_ENCODINGS = ["utf_8", "utf_16", "cp949", "cp1252"]
_MOST_BYTES = 500_000_000  # a table takes about 15 times its size while it is read
_PROSE = (".txt", ".text", ".md")
_OTHER = (".pdf", ".doc", ".docx", ".rtf", ".hwp", ".xls", ".ods", ".zip", ".json", ".jsonl")


def path(name: str) -> Path:
    """The file of a bundled data set, to try `read_table` or `read_texts` on."""
    if name not in _BUNDLED:
        raise ValueError(
            f"No bundled data set is called {name!r}. Choose from {', '.join(_BUNDLED)}; "
            "or, for a file of your own, use read_table or read_texts."
        )
    return _BUNDLED[name]


def load(name: str) -> pd.DataFrame:
    """A bundled data set, with one column for each column of its file."""
    return pd.read_csv(path(name))


def read_table(
    path: str | Path,
    encoding: str | None = None,
    *,
    decimal: str | None = None,
    header: bool | None = None,
) -> pd.DataFrame:
    """A CSV or xlsx file. `decimal` and `header` are needed only when an error asks for them."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    with _reading(path) as file:
        cells, sep = _cells(file, encoding, header)
        table = with_numbers(cells, decimal, sep == ",").reset_index(drop=True)
    # pandas and R save row labels under an empty name; they are not measurements.
    return table.set_index("").rename_axis(None) if table.columns[0] == "" else table


def read_texts(
    path: str | Path,
    column: str | None = None,
    encoding: str | None = None,
    *,
    unit: str | None = None,
) -> pd.DataFrame:
    """A folder, table or text file, as one row per document with a `text` column.

    In a text file, a document is a `unit`: a "line", or a "paragraph" ended by a blank line.
    """
    if unit not in (None, "line", "paragraph"):
        raise ValueError(f"unit must be 'line' or 'paragraph', not {unit!r}.")
    if Path(path).expanduser().is_dir():
        return _folder(Path(path).expanduser(), encoding)
    with _reading(path) as file:
        if unit or file.suffix.lower() in (*_PROSE, "") and column is None:
            text = _decode(file, encoding).strip()
            if unit or not re.match(r"(?i)text\n|.*\t.*\n.*\t", text):  # else a saved spreadsheet
                return pd.DataFrame({"text": _passages(text, unit)})
        cells, sep = _cells(file, encoding, True if column else None)
        column = _text_column(cells, column)
    table = cells.rename(columns={"text": "text.1"} | {column: "text"})
    with suppress(ValueError):  # a doubtful number beside the texts can stay as it was typed
        others = with_numbers(table.drop(columns="text"), None, sep == ",")
        table[others.columns] = others
    return table.infer_objects().reset_index(drop=True)


@contextmanager
def _reading(path: str | Path) -> Iterator[Path]:
    """Find a file, and put its name before any complaint about what it holds."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(f"There is no file at {file.absolute()}. Check the path.")
    try:
        if (size := file.stat().st_size) > _MOST_BYTES:
            raise ValueError(
                f"this is {size / 1e6:,.0f} MB, and the limit is {_MOST_BYTES / 1e6:,.0f} MB. "
                "Use a part of it, or read it with pandas."
            )
        yield file
    except (ValueError, BadZipFile) as error:
        raise ValueError(f"{file.name}: {error}") from None


def _decode(file: Path, encoding: str | None) -> str:
    raw = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    if encoding:
        text = raw.decode(encoding)
    else:
        found = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False)
        text = str(min(found, key=_doubt, default="\0"))
    if "\0" in text or file.suffix.lower() in _OTHER:
        raise ValueError(
            "this is not plain text in a usual encoding. Save it as UTF-8 text, CSV or xlsx, "
            "or name its encoding, as in encoding='cp1251'."
        )
    return nfc(text).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _doubt(reading: CharsetMatch) -> int:
    """Rank the readings of a file. On a word or two, the library may prefer "R챗ve" to "Rêve"."""
    if "utf_8" in reading.could_be_from_charset:
        return 0  # valid UTF-8 is no accident
    if reading.encoding != "cp1252":
        return 2
    # Everyday Korean is pairs of high bytes. A Western word with such a pair, as in "Größe", also
    # has plain letters, and capitals only where they belong.
    western = (
        word.isalpha() and min(word) <= "z" and (word.isupper() or word[1:].islower())
        for word in re.findall("[A-Za-z¡-þ]+", str(reading))
        if re.search("[¡-þ]{2}", word)
    )
    return 1 if all(western) else 3


def _cells(file: Path, encoding: str | None, header: bool | None) -> tuple[pd.DataFrame, str]:
    if file.suffix.lower() not in (".xlsx", ".xlsm"):
        rows, sep = split_cells(_decode(file, encoding))
        return arrange(rows, header), sep
    sheets = pd.read_excel(
        file, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
    )
    first, *others = sheets.values()
    if first.shape[1] < 2 and any(other.size > first.size for other in others):
        raise ValueError("the first sheet looks like notes. Delete the sheets that you don't need.")
    cells = first.map(lambda cell: nfc(str(cell)).strip().removesuffix(" 00:00:00"))
    rows = {line: row for line, row in enumerate(cells.to_numpy().tolist(), 1) if any(row)}
    return arrange(rows, header), ","


def _text_column(cells: pd.DataFrame, column: str | None) -> str:
    found = [name for name in cells if str(name).lower() == (column or "text").lower()]
    if not found and column is None:
        wordy = [name for name in cells if cells[name].str.count(r"\s+").mean() >= 3]
        # A name with spaces in it may be the first document of a file that has no names.
        found = [name for name in wordy or cells if len(wordy or cells.columns) == 1]
        found = [name for name in found if " " not in str(name)]
    if len(found) != 1:
        names = ", ".join(repr(str(name)[:60]) for name in cells)
        raise ValueError(
            f"which column holds the texts? Pass column= with one of {names}. If those are not "
            "names, add a first line that names the columns, or pass unit='line'."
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
    texts = {}
    for file in folder.rglob("*"):
        name = nfc(file.relative_to(folder).as_posix())
        if file.suffix.lower() in _PROSE and file.is_file() and "/." not in f"/{name}":
            with _reading(file):
                texts[name] = _decode(file, encoding).strip()
    if not texts:
        raise ValueError(f"{folder} holds no .txt or .md file. Save each document as plain text.")
    return pd.DataFrame(sorted(texts.items()), columns=["file", "text"])
