"""Rows that are not data: the totals, means and footnotes of a published table."""

import re
from itertools import dropwhile
from math import inf, isclose

import numpy as np
import pandas as pd

TOTALS = ["total", "totals", "subtotal", "grand total", "sum", "all", "world"]
TOTALS += ["계", "합계", "총계", "소계", "총합", "전체", "전국"]
SUMMARIES = {
    spell(word)
    for word in [*TOTALS, "mean", "average", "평균"]
    for spell in (str.lower, str.capitalize, str.title, str.upper, " ".join)
}
ROUNDING = 5e-4  # a total may have been made before its terms were rounded
NOTE = re.compile(r"[*※]|주\d*\)|\D+: ")


def refuse_total_or_note(table: pd.DataFrame) -> None:
    """The table is indexed by line, so that the error can say which lines to skip."""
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
