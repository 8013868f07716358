"""The output folder. Its handouts are known by a mark in their heads, so it needs no manifest."""

import itertools
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from html import unescape
from pathlib import Path

from tqdm import tqdm

MARK = '<meta name="generator" content="course handouts">'


@dataclass(frozen=True)
class Entry:
    """What the index and the neighbours say of a handout."""

    title: str
    question: str


def file_names(out: Path, notebooks: Iterable[Path]) -> tuple[str, dict[Path, str]]:
    """Names for the index and the handouts. A name that is taken gets -2, -3 and so on."""
    taken = {p.name.casefold() for p in out.glob("*.[hH][tT][mM][lL]") if MARK not in _head(p)}

    def free(stem: str) -> str:
        numbered = (f"{stem}-{i}.html" for i in itertools.count(2))
        name = first = f"{stem}.html"
        while name.casefold() in taken:  # Windows and macOS ignore case
            name = next(numbered)
        if name != first:
            tqdm.write(f"The name {first} is taken, so {name} is used in its place.")
        taken.add(name.casefold())
        return name

    return free("index"), {path: free(path.stem) for path in notebooks}


def entries(out: Path) -> dict[str, Entry]:
    """The handouts that are already in the folder, by file name. An index has no description."""
    pattern = MARK + r'\s*<title>(.*?)</title>\s*<meta name="description" content="(.*?)">'
    found = {path.name: re.search(pattern, _head(path), re.DOTALL) for path in out.glob("*.html")}
    return {name: Entry(*map(unescape, match.groups())) for name, match in found.items() if match}


def in_order(entries: dict[str, Entry]) -> dict[str, Entry]:
    """Sorted by name, with week2 before week10."""

    def key(name: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), Path(name).stem.casefold())

    return {name: entries[name] for name in sorted(entries, key=key)}


def write(path: Path, text: str) -> None:
    """Replace the file in one step, so that a full disk or Ctrl-C leaves the old one whole."""
    scratch = path.with_name(f".{os.getpid()}.part")
    try:
        scratch.write_bytes(text.encode(errors="replace"))
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _head(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(20_000)
