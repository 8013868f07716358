"""A file of your own as a table, with its numbers as numbers."""

import re
import warnings
from collections.abc import Collection
from itertools import chain
from math import nan
from pathlib import Path

import pandas as pd
from pandas.api.types import infer_dtype

from course_lib.data.cells import Cells, open_cells, split
from course_lib.data.files import reading
from course_lib.data.numerals import GAPS, MARKS, as_numbers, decimal_mark
from course_lib.data.totals import refuse_total_or_note


def read_table(
    path: str | Path,
    encoding: str | None = None,
    *,
    sep: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    skip: Collection[int] = (),
    as_text: Collection[str | int] = (),
    quotes: bool = True,
    check_ends: bool = True,
) -> pd.DataFrame:
    """A CSV or xlsx file. Each option settles one guess, and an error says when it is needed.

    `skip` lists lines to leave out, counted from 1. `as_text` lists columns to keep as typed.
    `check_ends=False` accepts a first or last row that looks like a total or a note.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    as_text = [as_text] if isinstance(as_text, str) else as_text
    with reading(path) as file:
        cells = open_cells(file, encoding, sep, sheet, skip, quotes)
        if file.suffix.lower().startswith(".xls"):
            decimal = decimal or "."
        table = _typed(cells, header, decimal, as_text)
        if check_ends:
            refuse_total_or_note(table)
    table = table.reset_index(drop=True)
    # pandas and R save row labels under an empty name; they are not measurements.
    return table.set_index("").rename_axis(None) if table.columns[0] == "" else table


def _typed(
    cells: Cells, header: bool | None, decimal: str | None, as_text: Collection
) -> pd.DataFrame:
    decimal = decimal or decimal_mark(chain(*cells.head().values()), cells.sep)
    # With semicolons and no sign of the mark, 1.234 must stay text, for as_numbers to ask about.
    assumed = decimal or ("," if cells.sep == ";" else ".")
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        table = split(cells, header, as_text, decimal=assumed)
    if unknown := [name for name in as_text if name not in table]:
        raise ValueError(f"as_text has {unknown[0]!r}, but the columns are {list(table)}.")

    # pandas reads a code such as 02134 as a number, and types each part of a long file by itself.
    whole = [name for name, x in table.select_dtypes("number").items() if x.equals(x.round())]
    mixed = [name for name, x in table.items() if infer_dtype(x).startswith("mixed")]
    leading_zero = rb'0(?<![^\n" %b]0)\d' % re.escape(cells.sep.encode())
    if mixed or (whole and re.search(leading_zero, cells.content)):
        typed = split(cells, header, None)
        codes = [name for name in whole if typed[name].str.match(r"0\d+$").any()]
        table[mixed + codes] = typed[mixed + codes]

    words, marks_used = [], set()
    for name, column in table.items():
        if name in as_text or infer_dtype(column) != "string":
            continue
        numbers = as_numbers(column, decimal)
        if numbers is None:
            words.append(name)
        else:
            marks_used |= MARKS.intersection(column[numbers.isna()])
            table[name] = numbers
    for name in words:
        places, distinct = table[name].factorize(use_na_sentinel=False)
        distinct = distinct.str.strip()
        table[name] = distinct.where(~distinct.isin(GAPS | marks_used), nan).take(places)
    return table
