"""A file of your own as a table, with its numbers as numbers."""

import re
import warnings
from collections.abc import Collection
from itertools import chain, dropwhile
from math import inf, isclose, nan
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from course_lib.data.cells import Cells, open_cells, split
from course_lib.data.files import reading
from course_lib.data.numerals import GAPS, MARKS, as_numbers, decimal_mark

TOTALS = ["total", "totals", "subtotal", "grand total", "sum", "all", "world"]
TOTALS += ["계", "합계", "총계", "소계", "총합", "전체", "전국"]
SUMMARIES = {
    spell(word)
    for word in [*TOTALS, "mean", "average", "평균"]
    for spell in (str.lower, str.capitalize, str.title, str.upper, " ".join)
}
ROUNDING = 5e-4  # a total may have been made before its terms were rounded
NOTE = re.compile(r"[*※]|주\d*\)|\D+: ")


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


def refuse_total_or_note(table: pd.DataFrame) -> None:
    sums = [line for line in table.index[[-1, 0]].tolist() if _is_total(table, line)]
    if lines := sorted({*_footnotes(table), *(_named_summaries(table) or sums[:1])}):
        cure = f"Pass skip={lines} to leave out such lines, or check_ends=False if they are data."
        if len(lines) > 50:
            cure = f"There are {len(lines):,} such lines. Pass check_ends=False, then drop them."
        label = table.loc[lines[0]].iloc[0]
        raise ValueError(f"line {lines[0]} ({label}) looks like a total or a note. {cure}")


def _footnotes(table: pd.DataFrame) -> list[int]:
    """The last lines, from one that begins like a note, if each has only its first cell."""
    end = table.tail(20)
    only_first = end.iloc[:, 1:].isna().all(axis=1) & (table.shape[1] > 1)
    texts = end.iloc[:, 0][only_first[::-1].cummin()[::-1]]
    return list(dropwhile(lambda line: not NOTE.match(str(texts[line])), texts.index))


def _named_summaries(table: pd.DataFrame) -> list[int]:
    """The rows called totals or means, if some column agrees.

    A total need not add up: its terms may be rounded, hidden or left out. It only has to be large.
    """
    named = table.select_dtypes(exclude="number").isin(SUMMARIES).any(axis=1)
    if not named.any():
        return []
    numbers = table.select_dtypes("number")
    of_the_sum = (numbers[named].sum() / numbers[~named].sum()).to_numpy(float)
    of_the_mean = (numbers[named].mean() / numbers[~named].mean()).to_numpy(float)
    are_totals = np.any((of_the_sum > 0.5) & (of_the_mean > 1.5))
    is_a_mean = named.sum() == 1 and np.isclose(of_the_mean, 1, rtol=ROUNDING).any()
    return table.index[named].tolist() if are_totals or is_a_mean else []


def _is_total(table: pd.DataFrame, line: int) -> bool:
    """Whether a row is the sum of the others, in a way that is unlikely to be chance.

    That 1 + 2 = 3 shows nothing. More terms, more digits and a label all add to the evidence.
    """
    evidence = 0
    for _, column in table.select_dtypes("number").items():
        value = column[line]
        if not 0 < abs(value) < inf:
            continue
        terms = (column.abs() > 0).sum() - 1
        digits = len(f"{value:g}".replace(".", "").strip("-0"))
        is_sum = terms > 1 and isclose(value, column.sum() - value, rel_tol=ROUNDING)
        evidence += terms - 2 + max(digits - 2, 0) if is_sum else -1
    return evidence + any(isinstance(cell, str) for cell in table.loc[line]) >= 2
