"""Rows that are not data: the totals, means and footnotes of a published table."""

import re
from itertools import takewhile
from math import inf, isclose

import pandas as pd

TOTALS = ["total", "totals", "subtotal", "grand total"]
TOTALS += ["계", "합계", "총계", "소계", "전체", "전국"]
MEANS = ["mean", "average", "평균"]
SPELLINGS = (str.lower, str.capitalize, str.title, str.upper, " ".join)
ROUNDING = 5e-4  # a total may have been made before its terms were rounded
NOTE = re.compile(r"[*※]|주\d*\)|\D+: ")


def refuse_total_or_note(table: pd.DataFrame) -> None:
    """The table is indexed by line, so that the error can say which lines to skip."""
    sums = [line for line in table.index[[-1, 0]].tolist() if _is_total(table, line)]
    if lines := sorted({*_footnotes(table), *(_named_totals(table) or sums[:1])}):
        cure = f"Pass skip={lines} to leave out such lines, or check_ends=False if they are data."
        if len(lines) > 50:
            cure = f"There are {len(lines):,} such lines. To read them all, pass check_ends=False."
        label = table.loc[lines[0]].iloc[0]
        raise ValueError(f"line {lines[0]} ({label}) looks like a total or a note. {cure}")


def _footnotes(table: pd.DataFrame) -> list[int]:
    """The last lines, if each has only a first cell, and that cell begins like a note."""

    def is_note(line: int) -> bool:
        first_cell, *others = table.loc[line]
        return bool(others and pd.isna(others).all() and NOTE.match(str(first_cell)))

    return list(takewhile(is_note, table.index[:-21:-1].tolist()))


def _named_totals(table: pd.DataFrame) -> list[int]:
    """The rows called totals, if they are as large as totals in some column, and any means.

    A total need not add up exactly: some of its terms may be rounded, hidden or left out.
    """
    totals = _called(TOTALS, table)
    if not totals.any():
        return []
    summaries, numbers = totals | _called(MEANS, table), table.select_dtypes("number")
    wholes, parts = numbers[totals], numbers[~summaries]
    covers_the_parts = wholes.sum() / parts.sum() > 0.99
    holds_several = wholes.mean() / parts.mean() > 1.5  # so "전체" is not just a common answer
    return table.index[summaries].tolist() if (covers_the_parts & holds_several).any() else []


def _called(names: list[str], table: pd.DataFrame) -> pd.Series:
    spellings = {spell(name) for name in names for spell in SPELLINGS}
    return table.select_dtypes(exclude="number").isin(spellings).any(axis=1)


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
