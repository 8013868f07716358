"""Whole pages, and the links between them."""

import copy
import re
from collections.abc import Callable, Iterator
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote, unquote

from bs4 import Tag
from tqdm import tqdm

from course_lib.publish.handouts.chapter import Chapter
from course_lib.publish.handouts.folder import Entry
from course_lib.publish.handouts.templates import render

MATHJAX = files("mathjax") / "static/mathjax/es5/tex-svg-full.js"


def link(
    chapter: Chapter, path: Path, made: dict[Path, str], sections: Callable[[str], set[str] | None]
) -> None:
    """Point links to notebooks at their handouts. A link to any other file becomes plain text.

    `made` has the handout of each notebook in this build. `sections` gives the ids in a handout
    of this or an earlier build, or None if there is no such handout.
    """
    for anchor in chapter.body.select("a[href]"):
        address, _, section = str(anchor["href"]).partition("#")
        if ":" in address:
            continue
        target = (path.parent / unquote(address)).resolve() if address else path
        name = made.get(target, f"{target.stem}.html")
        ids = sections(name) if target in made or target.suffix in (".ipynb", ".html") else None
        if ids is not None and section and unquote(section) not in ids:
            tqdm.write(
                f'{path.name}: the link "{anchor.get_text()}" leads to #{unquote(section)}, but '
                f"{target.name} has no such section. Correct the link, or restore the heading."
            )
            section = ""
        href = (quote(name) if address else "") + (f"#{section}" if section else "")
        if ids is not None and href:
            anchor["href"] = href
        else:
            anchor.unwrap()


def ids_in(page: Tag) -> set[str]:
    return {str(tag.get("id") or tag["name"]) for tag in page.select("[id], a[name]")}


def handout(
    chapter: Chapter, name: str, entries: dict[str, Entry], index: str, notebook: str = ""
) -> str:
    names = [None, *entries, None]
    place = names.index(name)
    slides = render("slides.html", slides=chapter.slides)
    has_maths = re.search(r'<span class=\\?"math', slides)  # an explorer's frames are in JSON
    return render(
        "handout.html",
        entry=chapter.entry,
        slides=slides,
        contents=list(_contents(chapter.body)),
        entries=entries,
        neighbours={"prev": names[place - 1], "next": names[place + 1]},
        index=index,
        notebook=notebook,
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
