"""Where a table lies in a file: its separator, its first row, and whether that row holds names.

The first hundred rows decide these. pandas then splits the whole file.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, islice, zip_longest
from pathlib import Path
from statistics import median, mode
from typing import Any

import numpy as np
import pandas as pd

from course_lib.data.files import decode, sheet_as_csv
from course_lib.data.numerals import GAPS, MARKS, is_number, mostly_numbers

ONE_COLUMN = "\x1f"  # a separator that no file uses
YEAR = re.compile(r"(19|20)\d\d([.,]?[01]?\d)?")  # with a month or quarter, as in 2023.01
STRAY_QUOTE = 'line {} has a stray ". Correct it, or pass quotes=False to read every " as text.'
Rows = dict[int, list[str]]  # the cells of each row that is not blank, by its line


@dataclass(frozen=True)
class Cells:
    """A delimited file. A "line" is a row as a spreadsheet numbers it, from 1."""

    content: bytes  # UTF-8
    sep: str
    quoting: Any
    skip: frozenset[int]  # lines that are not data

    def rows(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        csv.field_size_limit(2**31 - 1)  # a cell may hold a whole book
        text = io.TextIOWrapper(io.BytesIO(self.content), "utf-8")
        reader = csv.reader(
            text, delimiter=self.sep, quoting=self.quoting, skipinitialspace=True, strict=strict
        )
        for line, row in enumerate(reader, 1):
            yield line, [] if line in self.skip else row

    def head(self) -> Rows:
        stripped = ((line, [cell.strip() for cell in row]) for line, row in self.rows())
        return dict(islice(((line, row) for line, row in stripped if any(row)), 100))


def open_cells(
    file: Path,
    encoding: str | None,
    sep: str | None,
    sheet: str | None,
    skip: Collection[int],
    quotes: bool,
) -> Cells:
    if not isinstance(skip, Collection) or isinstance(skip, str):
        raise TypeError(f"skip lists line numbers, as in skip=[1, 2], so it cannot be {skip!r}.")
    if file.suffix.lower() in (".xlsx", ".xlsm"):
        text, sep, quotes = sheet_as_csv(file, sheet), ",", True
    else:
        text = decode(file, encoding)
    if stated := re.match(r'"?sep=(.)"?\n', text):
        sep, skip = sep or stated[1], [1, *skip]
    if text.endswith("\n\n"):  # blank lines at the end are not gaps
        text = text.rstrip("\n")
    quoting = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    cells = Cells(text.encode(), sep or ONE_COLUMN, quoting, frozenset(skip))
    return _with_plain_names(cells) if sep else _with_separator(cells)


def _with_separator(cells: Cells) -> Cells:
    if re.fullmatch(rb"(-?\d+,\d+\s*)++", cells.content):
        raise ValueError(
            "this could be two columns of whole numbers, or one with decimal commas. "
            "Pass sep=',' for two columns, or sep=';' for one."
        )
    candidates = (_with_plain_names(replace(cells, sep=sep)) for sep in ONE_COLUMN + "\t;,| ")
    return max(candidates, key=_rows_cut_alike)


def _with_plain_names(cells: Cells) -> Cells:
    """NumPy puts "# " before the names, and R's write.table has no cell above its row labels."""
    if cells.sep not in " \t":
        return cells
    rows = list(cells.head().values())
    extra_cells = {len(row) - len(rows[0]) for row in rows[1:]}
    if extra_cells == {-1} and cells.sep == " ":
        return replace(cells, content=cells.content.removeprefix(b"# "))
    if extra_cells == {1} and cells.content.startswith(b'"') and len(rows[0]) > 1 and rows[1][-1]:
        return replace(cells, content=b'""' + cells.sep.encode() + cells.content)
    return cells


def _rows_cut_alike(cells: Cells) -> int:
    """How many of the first rows the separator cuts alike; 0 if it looks like part of a cell."""
    rows = list(cells.head().values())
    widths = [len(row) for row in rows]
    width = mode(widths[len(rows) // 2 :] + widths[:1] or [1])
    if width == 1:
        return 0
    top = rows[widths.index(width)]
    numbers = sum(map(is_number, rows[-1]))
    if cells.sep == " ":  # spaces part only numbers, as numpy.savetxt writes them
        return len(set(widths)) == 1 and numbers > 1
    # One name above "1,5" or above "Well, yes" heads a single column.
    sentence = not numbers and f"\n{top[0]}{cells.sep} ".encode() in cells.content
    if widths[0] == 1 and (sentence or is_number(cells.sep.join(top))):
        return 0
    return widths.count(width)


def _find_top(head: Rows, header: bool | None) -> tuple[int, bool]:
    """The table's first line, below any titles, and whether it holds the column names."""
    if not head:
        raise ValueError("the file is empty.")
    filled = {line: sum(map(bool, row)) for line, row in head.items()}
    usual = median(list(filled.values())[len(head) // 2 :])
    enough = max(min(usual, 2), usual / 2)
    # pandas saves a Series under an empty cell and one name.
    top = next(n for n, row in head.items() if filled[n] >= enough or len(row) == 2 and not row[0])
    if header or (header is None and _holds_names(head, top)):
        return top, True
    while len(head.get(top - 1, [])) >= len(head[top]):  # with no names, these are rows with gaps
        top -= 1
    return top, False


def _holds_names(head: Rows, line: int) -> bool:
    """Names are words above numbers; in a table of words, they are words that do not recur."""
    top, *below = (row for n, row in head.items() if n >= line)
    if top == ["", *map(str, range(len(top) - 1))]:  # as pandas saves unnamed columns
        return True
    columns = [set(cells) - GAPS - MARKS for cells in zip_longest(*below, fillvalue="")]
    pairs = list(zip(top, columns, strict=False))
    filled = [(name, cells) for name, cells in pairs if name not in GAPS | MARKS]
    numeric = [(name, cells) for name, cells in filled if mostly_numbers(cells)]
    names = [name for name, _ in numeric]
    if below and not filled:
        return False
    if not names:
        return not (pairs and all(name in cells for name, cells in pairs))
    if not all(map(is_number, names)):
        return True

    # Numbers can be names too: years above other numbers, or a rising sequence.
    years = all(map(YEAR.fullmatch, names)) and not all(map(YEAR.fullmatch, numeric[0][1]))
    rising = len(names) > 1 and names == sorted(set(names), key=lambda name: (len(name), name))
    whole_or_labelled = all(map(str.isdecimal, names)) or not is_number(top[0])
    if years or (rising and whole_or_labelled) or top == ["0"]:
        raise ValueError(
            f"line {line} ({', '.join(top[:5])}) could be column names or data. "
            "Pass header=True or header=False."
        )
    return False


def split(
    cells: Cells, header: bool | None, as_text: Collection | None, decimal: str = "."
) -> pd.DataFrame:
    """The table, indexed by line. pandas types the columns that are not `as_text` (None: all)."""
    head = cells.head()
    top, named = _find_top(head, header)
    rows = [row for line, row in head.items() if line >= top]
    if named and len(rows) == 1:
        raise ValueError("there are column names, but no rows under them.")
    first = rows[0] + [""] * (max(map(len, rows)) - len(rows[0]))
    names: list[Any] = list(range(len(first)))
    if named:
        names = [f"{name}.{j}" if name in first[:j] else name for j, name in enumerate(first)]
    typed = [] if as_text is None else [name for name in names if name not in as_text]
    blank = _blank_lines(cells, top, rows[0])
    skip = {*cells.skip, *range(1, top + named), *(blank if len(names) > 1 else [])}

    table = pd.read_csv(
        io.BytesIO(cells.content),
        sep=cells.sep,
        quoting=cells.quoting,
        decimal=decimal,
        names=names,
        skiprows=[line - 1 for line in skip],
        skip_blank_lines=False,  # in a single column, a blank line is a gap
        skipinitialspace=True,
        dtype={name: str for name in names if name not in typed},
        na_values=dict.fromkeys(names, [""]) | dict.fromkeys(typed, GAPS),
        keep_default_na=False,
    )
    lines = np.arange(1, len(table) + len(skip) + 1)
    table.index = lines[~np.isin(lines, list(skip))][: len(table)]
    unnamed = [name for name, cell in zip(names, first, strict=True) if not cell]
    table = table.drop(columns=[name for name in unnamed if table[name].isna().all()])
    return table if named else table.set_axis(range(table.shape[1]), axis=1)


def _blank_lines(cells: Cells, top: int, first: list[str]) -> list[int]:
    """The lines without a value. A short row or a stray quote, which pandas accepts, is refused."""
    empty_row = cells.sep.encode() * (len(first) - 1)
    if _every_row_is_like(empty_row, cells, top):  # most files need no slow reading row by row
        parts = re.split(rb"\n%b(?=\n|\Z)" % re.escape(empty_row), cells.content)
        lines_passed = accumulate(part.count(b"\n") + 1 for part in parts[:-1])
        return [line + 1 for line in lines_passed]

    fewest = max((j for j, cell in enumerate(first, 1) if cell), default=1)
    blank, line = [], 0
    try:
        for line, row in cells.rows(strict=True):
            joined = "".join(row)
            if cells.sep == "\t" and "\t" in joined and "\n" in joined:  # rows inside one cell
                raise ValueError(STRAY_QUOTE.format(line))
            if line < top or not joined.strip():
                blank.append(line)
            elif len(row) != len(first) and (len(row) < fewest or any(row[len(first) :])):
                raise ValueError(
                    f"line {line} has {len(row)} cells, but line {top} has {len(first)}. "
                    f"Correct it, check sep=, or pass skip=[{line}], or skip=[{top}] for a title."
                )
    except csv.Error:
        raise ValueError(STRAY_QUOTE.format(line + 1)) from None
    return blank


def _every_row_is_like(empty_row: bytes, cells: Cells, top: int) -> bool:
    """Whether each line from `top` on is this row, once the contents of its cells are deleted."""
    other_bytes = bytes(set(range(256)) - set(b'"\n' + cells.sep.encode()))
    outline = cells.content.translate(None, other_bytes).replace(b'""', b"")
    unquoted = re.sub(rb'"[^"\n]*"', b"", outline)
    from_top = unquoted.split(b"\n", top - 1)[-1].removesuffix(b"\n") + b"\n"
    return from_top == (empty_row + b"\n") * from_top.count(b"\n")
