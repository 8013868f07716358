"""Whole pages, and the links between them."""

import copy
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote, unquote

from bs4 import Tag

from course_lib.publish.handouts.chapter import Chapter
from course_lib.publish.handouts.folder import Entry
from course_lib.publish.handouts.templates import render

MATHJAX = files("mathjax") / "static/mathjax/es5/tex-svg-full.js"


def link(chapter: Chapter, path: Path, made: dict[Path, str], entries: dict[str, Entry]) -> None:
    """Point links to notebooks at their handouts. A link to any other file becomes plain text.

    `made` has the handout of each notebook in this build; `entries` includes earlier builds.
    """
    for anchor in chapter.body.select("a[href]"):
        address, mark, section = str(anchor["href"]).partition("#")
        if not address or ":" in address:
            continue
        target = (path.parent / unquote(address)).resolve()
        name = made.get(target, f"{target.stem}.html")
        if target.suffix in (".ipynb", ".html") and name in entries:
            anchor["href"] = quote(name) + mark + section
        else:
            anchor.unwrap()


def handout(chapter: Chapter, name: str, entries: dict[str, Entry], index: str) -> str:
    names = [None, *entries, None]
    place = names.index(name)
    has_maths = chapter.body.select_one(".math")
    return render(
        "handout.html",
        entry=chapter.entry,
        body=chapter.body.decode(),
        contents=list(_contents(chapter.body)),
        entries=entries,
        neighbours={"prev": names[place - 1], "next": names[place + 1]},
        index=index,
        mathjax=MATHJAX.read_text(encoding="utf-8") if has_maths else "",
    )


def index(entries: dict[str, Entry]) -> str:
    return render("index.html", entries=entries)


def _contents(body: Tag) -> Iterator[Tag]:
    """Copies of the headings below the title, without any links of their own."""
    for heading in body.find_all(["h1", "h2", "h3"], recursive=False):
        if heading is not body.h1:
            heading = copy.copy(heading)
            for anchor in heading.find_all("a"):
                anchor.unwrap()
            yield heading
