"""The data sets that ship with the course. Their credits are in sets/SOURCES.md."""

from pathlib import Path

import pandas as pd

_FILES = {
    file.name.split(".")[0]: file for file in sorted(Path(__file__).parent.glob("sets/*.csv*"))
}


def path(name: str) -> Path:
    """The file of a bundled data set, to try `read_table` or `read_texts` on."""
    if name not in _FILES:
        raise ValueError(
            f"No bundled data set is called {name!r}. Choose from {', '.join(_FILES)}; "
            "or, for a file of your own, use read_table or read_texts."
        )
    return _FILES[name]


def load(name: str) -> pd.DataFrame:
    """A bundled data set, with one column for each column of its file."""
    return pd.read_csv(path(name))
