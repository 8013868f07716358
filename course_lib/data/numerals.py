"""Numbers as people type them: 1,234.5 and 1.234,5, 30% and $1,000, and marks for a gap."""

import re
from collections.abc import Collection, Iterable

import pandas as pd

GAPS = {"", "NA", "N/A", "n/a", "n.a.", "N.A.", "NaN", "nan", "NULL", "null", "<NA>"}
GAPS |= {"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!"}
MARKS = {"-", "–", "—", "?", ".", "..", "...", "…", "na", "None"}  # gaps only among numbers
UNITS = "%$€£¥₩"
GROUPING = {".": ", '’\xa0\u202f", ",": ". '’\xa0\u202f"}  # what parts thousands, by decimal mark
NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?:(?=[{mark}]?\d)(?:\d*|[1-9]\d?\d?(?:[{grouping}]\d\d\d)+)"
        rf"(?:[{mark}]\d*)?(?:e[-+]?\d+)?|inf)",
        re.IGNORECASE | re.ASCII,
    )
    for mark, grouping in GROUPING.items()
}


def marks_that_fit(cell: str) -> str:
    """The decimal marks under which a cell is a number: "." for 1.5, ".," for 1.234, "" for a."""
    bare = re.sub(f" ?[{UNITS}] ?", "", cell, count=1)
    return "".join(mark for mark in NUMBER if NUMBER[mark].fullmatch(bare))


def is_number(cell: str) -> bool:
    return bool(marks_that_fit(cell))


def mostly_numbers(cells: Collection[str]) -> bool:
    return sum(map(is_number, cells)) > len(cells) / 2


def decimal_mark(cells: Iterable[str], sep: str) -> str | None:
    """The mark that these cells show, or that commas between cells imply, or else None."""
    shown = set(map(marks_that_fit, cells))
    if "." in shown:
        return "."
    if "," in shown:
        return None if sep == "," else ","  # there, "1,2" may be a list: each column decides
    return "." if sep == "," else None


def as_numbers(column: pd.Series, decimal: str | None) -> pd.Series | None:
    """A column of text as numbers, or None if it holds words or codes. Its index is the line."""
    sample = [cell.strip() for cell in column.iloc[:: 1 + len(column) // 1000].dropna()]
    sample = [cell for cell in sample if cell not in GAPS and cell not in MARKS]
    if not mostly_numbers(sample):
        return None
    cells = column.dropna().str.strip()
    cells = cells[~cells.isin(GAPS | MARKS)]
    for unit in UNITS:
        if sum(unit in cell for cell in sample) > len(sample) / 2:
            _refuse_stray(cells, fits=cells.str.contains(unit, regex=False))
            cells = cells.str.replace(unit, "").str.strip()

    distinct = cells.drop_duplicates()
    mark = decimal or decimal_mark(distinct, sep="")
    fits = distinct.map(NUMBER[mark or "."].fullmatch).notna()
    if all(map(str.isdecimal, distinct[fits])):
        is_label = distinct[~fits].map(lambda cell: re.search(r"\d", cell) and not is_number(cell))
        if is_label.any() or distinct.str.match(r"0\d+$").any():  # such as 5+, or 02134
            return None
    _refuse_stray(distinct, fits)
    if mark is None and (doubtful := distinct.str.contains("[.,]")).any():
        line = doubtful.idxmax()
        raise ValueError(
            f"line {line}, column {column.name!r}: {cells[line]} could have a decimal mark or a "
            "thousands mark. Pass decimal='.' or decimal=',' to say which is the decimal mark."
        )
    mark = mark or "."
    plain = str.maketrans(mark + "−", ".-", GROUPING[mark])
    return pd.to_numeric(cells.str.translate(plain)).reindex(column.index)


def _refuse_stray(cells: pd.Series, fits: pd.Series) -> None:
    if not fits.all():
        line = fits.idxmin()
        raise ValueError(
            f"line {line} has {cells[line]!r} among the numbers of column {cells.name!r}. Correct "
            f"it, check decimal=, or pass skip=[{line}] or as_text=[{cells.name!r}]."
        )
