"""From a file's text to a table: which separator, which row of names, which cells are numbers."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import dropwhile, islice
from statistics import median, mode

import pandas as pd

from course_lib.data.progress import progress

Rows = dict[int, list[str]]  # the cells of each row that is not blank, by its line in the file

_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#num!", "#ref!"}
_MISSING = {"", "na", "n/a", "nan", "null", "none", "?", ".", "-", "–", "—"} | _SPREADSHEET_ERRORS
_FOOTER = re.compile(r"(?i)((grand )?totals?|sum|합계)$|(source|notes?):")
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
            if any(cells := list(map(str.strip, row))):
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
    width = mode(widths[len(rows) // 2 :] + widths[:1] or [1])
    if width == 1:
        return 0
    top, numbers = rows[widths.index(width)], sum(map(_is_number, rows[-1]))
    if sep == " ":  # spaces part only numbers, as numpy.savetxt writes them
        return len(set(widths)) == 1 and numbers > 1
    # One name above "1,5" or above "Well, yes" heads a single column.
    if widths[0] == 1 and (
        _is_number(sep.join(top)) or not numbers and f"\n{top[0]}{sep} " in text
    ):
        return 0
    return widths.count(width)


def split_cells(text: str) -> tuple[Rows, str]:
    """The rows of a delimited text, and its separator."""
    if stated := re.match(r'"?sep=(.)"?$', text, re.MULTILINE):
        text, sep = text[stated.end() :], stated[1]
    elif re.fullmatch(r"(-?\d+,\d+\s+)++", text + "\n"):
        raise ValueError(
            "this could be two columns of whole numbers, or one with decimal commas. "
            "Add a first line that names the columns, such as x,y or x."
        )
    else:
        fits = {"\0": 0} | {sep: _fit(text, sep) for sep in "\t;,| "}  # NUL cuts nothing
        sep = max(fits, key=fits.__getitem__)
    return dict(iter(progress(_rows(text, sep, strict=True), "rows"))), sep


def _is_title(row: list[str], usual: float) -> bool:
    filled = list(filter(None, row))
    lone = len(filled) == 1 and not _is_number(filled[0]) and (len(row) == 1 or not row[-1])
    return len(row) < usual / 2 or lone and usual > 1


def _is_header(line: int, top: list[str], below: list[list[str]]) -> bool:
    """Names are words above numbers; in a table of words, they are words that do not recur."""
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
    lines = list(dropwhile(lambda line: _is_title(rows[line], usual), lines))
    if _FOOTER.match(last := next(filter(None, rows[lines[-1]]))) and usual > 1:
        raise ValueError(f"line {lines[-1]} ({last}) is a total or a note, not data. Delete it.")
    width = len(rows[lines[0]])
    for line in lines:
        if len(rows[line]) < min(width, usual) or any(rows[line][width:]):
            raise ValueError(
                f"line {line} has {len(rows[line])} cells, but line {lines[0]} has {width}. Delete "
                "any note, fill in what is missing, and put quotes round a cell with a separator."
            )
    table = pd.DataFrame([(rows[n] + [""] * width)[:width] for n in lines], lines, dtype=object)
    table = table.loc[:, (table != "").any()]
    top, *below = table.head(100).to_numpy().tolist()
    if not (_is_header(lines[0], top, below) if header is None else header):
        return table.set_axis(range(len(top)), axis=1)
    if not below:
        raise ValueError("there are column names, but no rows under them.")
    names = [f"{name}.{j}" if name in top[:j] else name for j, name in enumerate(top)]
    return table.iloc[1:].set_axis(names, axis=1)


def _refuse_stray_word(cells: pd.Series) -> None:
    """One slip, or a row of units, must not turn a column of numbers into words unnoticed."""
    words = list(islice(((line, c) for line, c in cells.items() if not _is_number(c)), 3))
    if len(words) < min(3, len(cells) / 2):
        fault = "line {} has {!r}".format(*words[0]) if words else "an unexpected . or , stands"
        raise ValueError(
            f"{fault} among the numbers of column {cells.name!r}. Write them all alike, with one "
            "row of names above them and no units or notes, and check decimal= if you passed it."
        )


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
    missing = {""}.union(
        *(gaps[name] for name in table if marks[name] and distinct[name] > gaps[name])
    )
    result = {}
    for name, cells in table.items():
        if not (fitting := marks[name]):
            _refuse_stray_word(cells[~cells.isin(gaps[name])])
            result[name] = cells.mask(cells.isin(missing)).infer_objects()
            continue
        if len(fitting) == 2 and len(settled) == 1:
            fitting = list(settled)
        cells = cells.mask(cells.isin(gaps[name]), "")
        doubtful = r"," if point_is_decimal else r"\d[.,]"
        if len(fitting) == 2 and (doubt := cells.str.contains(doubtful)).any():
            raise ValueError(
                f"line {doubt.idxmax()}, column {name!r}: {cells[doubt.idxmax()]} could have a "
                "decimal mark or a thousands mark. Pass decimal='.' or decimal=',' to say which "
                "is the decimal mark."
            )
        plain = str.maketrans(fitting[0] + "−", ".-", _GROUPING[fitting[0]])
        joined = "".join(cells)
        if joined.translate(plain) != joined:  # cell by cell is slow, and seldom needed
            cells = cells.str.translate(plain)
        result[name] = pd.to_numeric(cells)
    return pd.DataFrame(result)
