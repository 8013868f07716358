"""From a file's text to a table: which separator, which row of names, which cells are numbers."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from statistics import median, mode

import pandas as pd

Rows = dict[int, list[str]]  # the cells of each row that is not blank, by its line in the file

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", ".", "-", "--", "–", "—"}
_GROUPING = {".": ", '’\xa0\u202f", ",": ". '’\xa0\u202f"}  # by decimal mark
_NUMBER = {
    mark: re.compile(
        rf"[-+−]?(?:(?=[{mark}]?\d)(?:\d*|[1-9]\d?\d?(?:[{grouping}]\d\d\d)+)"
        rf"(?:[{mark}]\d*)?(?:e[-+]?\d+)?|inf)",
        re.IGNORECASE | re.ASCII,
    )
    for mark, grouping in _GROUPING.items()
}


def _is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def _rows(text: str, sep: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(2**31 - 1)  # a cell may hold a whole book
    reader = csv.reader(io.StringIO(text), delimiter=sep, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(
            f'line {line} has a stray ". Put that cell in quotes, and double any quote inside it.'
        ) from None


def _fit(text: str, sep: str) -> int:
    """How many of the first rows `sep` cuts alike; 0 if it looks like part of the cells."""
    rows = [row for _, row in islice(_rows(text, sep), 100)]
    widths = [len(row) for row in rows]
    width = mode(widths[len(rows) // 2 :] or [1])
    if width == 1:
        return widths[0] > 1 and sep != " " and rows[0][0].isidentifier()
    top, numbers = rows[widths.index(width)], sum(map(_is_number, rows[-1]))
    if sep == " ":
        return len(set(widths)) == 1 and numbers > 1
    # One name above "1,5" or above "Well, yes" heads a single column.
    if widths[0] == 1 and (_is_number(sep.join(top)) or not numbers and sep.join(top) not in text):
        return 0
    return widths.count(width)


def split_cells(text: str) -> tuple[Rows, str]:
    """The rows of a delimited text, and its separator."""
    if stated := re.match(r'"?sep=(.)"?$', text, re.MULTILINE):
        text, sep = text[stated.end() :], stated[1]
    else:
        fits = {"\0": 0} | {sep: _fit(text, sep) for sep in "\t;,| "}  # NUL cuts nothing
        sep = max(fits, key=fits.__getitem__)
    return dict(_rows(text, sep, strict=True)), sep


def _is_header(line: int, top: list[str], below: list[list[str]]) -> bool:
    columns = [
        [c for c in cells if c.lower() not in _MISSING] for cells in zip(*below, strict=True)
    ]
    numeric = [j for j, cells in enumerate(columns) if cells and all(map(_is_number, cells))]
    names = [top[j] for j in numeric if top[j].lower() not in _MISSING]
    if not names:
        return not (columns and all(map(list.__contains__, columns, top)))
    if not all(map(_is_number, names)):
        return True
    counts_up = all(map(str.isdecimal, names)) and sorted(set(names), key=int) == names
    if counts_up and (len(names) > 1 or not all(map(str.isdecimal, columns[numeric[0]]))):
        raise ValueError(
            f"line {line} ({', '.join(top[:5])}) could be column names or data. "
            "Pass header=True or header=False to read_table, or put names in words above the data."
        )
    return False


def arrange(rows: Rows, header: bool | None) -> pd.DataFrame:
    """The cells as text, by line and column name, without titles and empty unnamed columns."""
    if not rows:
        raise ValueError("the file is empty.")
    lines = list(rows)
    usual = median(sum(map(bool, rows[line])) for line in lines[len(lines) // 2 :][:100])
    while len(rows[lines[0]]) < usual / 2 or not any(rows[lines[0]][1:]) and usual > 1:
        lines.pop(0)
    width = len(rows[lines[0]])
    for line in lines:
        if len(rows[line]) < min(width, usual) or any(rows[line][width:]):
            raise ValueError(
                f"line {line} has {len(rows[line])} cells, but line {lines[0]} has {width}. Delete "
                "any note, fill in what is missing, and put quotes round a cell with a separator."
            )
    table = pd.DataFrame([rows[line] for line in lines], lines, dtype=object).fillna("")
    table = table.loc[:, (table != "").any()]
    top, *below = table.head(100).to_numpy().tolist()
    if not (_is_header(lines[0], top, below) if header is None else header):
        return table.set_axis(range(len(top)), axis=1)
    names = [f"{name}.{top[:j].count(name)}".removesuffix(".0") for j, name in enumerate(top)]
    return table.iloc[1:].set_axis(names, axis=1)


def with_numbers(table: pd.DataFrame, decimal: str | None, point_is_decimal: bool) -> pd.DataFrame:
    """Turn columns of numbers into numbers. Those that fit one decimal mark settle the others."""
    distinct = {name: set(cells) for name, cells in table.items()}
    gaps = {name: {c for c in distinct[name] if c.lower() in _MISSING} for name in table}
    marks = {
        name: [m for m in decimal or ".," if all(map(_NUMBER[m].fullmatch, cells - gaps[name]))]
        for name, cells in distinct.items()
    }
    settled = {fitting[0] for fitting in marks.values() if len(fitting) == 1}
    # "NA" or "-" is a gap among words only if the file also uses it among numbers.
    missing = {""}.union(*(gaps[name] for name in table if marks[name]))
    result = {}
    for name, cells in table.items():
        if not (fitting := marks[name]):
            result[name] = cells.mask(cells.isin(missing)).infer_objects()
            continue
        if len(fitting) == 2 and len(settled) == 1:
            fitting = list(settled)
        cells = cells.mask(cells.isin(missing), "")
        doubtful = r"," if point_is_decimal else r"\d[.,]"
        if len(fitting) == 2 and (doubt := cells.str.contains(doubtful)).any():
            raise ValueError(
                f"line {doubt.idxmax()}, column {name!r}: {cells[doubt.idxmax()]} could have a "
                "decimal mark or a thousands mark. Pass decimal='.' or decimal=',' to say which "
                "is the decimal mark."
            )
        plain = str.maketrans(fitting[0] + "−", ".-", _GROUPING[fitting[0]])
        result[name] = pd.to_numeric(cells.str.translate(plain))
    return pd.DataFrame(result)
