"""A notebook that has been run, as a flat list of blocks: headings, paragraphs, code, pictures."""

import base64
import html
import json
import mimetypes
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from bs4 import BeautifulSoup, Tag
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from tqdm import tqdm

from course_lib.display.explorer import FRAMES_TYPE
from course_lib.publish.handouts.deck import Slide, as_slides
from course_lib.publish.handouts.folder import Entry
from course_lib.publish.handouts.markup import HEADINGS, from_html, from_markdown, listing, parse
from course_lib.publish.handouts.tasks import offer_answer, reworded
from course_lib.publish.handouts.templates import render
from course_lib.publish.homework import is_solution
from course_lib.publish.running import TERMINAL_COLOURS

IMAGE_TYPES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp")
WIDGET_TYPE = "application/vnd.jupyter.widget-view+json"

mimetypes.add_type("image/webp", ".webp")  # which Python 3.11 may not know


@dataclass(frozen=True)
class Chapter:
    body: BeautifulSoup
    slides: list[Slide]  # the body's own blocks, in groups
    entry: Entry


def as_chapter(notebook: NotebookNode, path: Path, solutions: bool) -> Chapter:
    body = parse("")
    cells = []
    for number, cell in enumerate(notebook.cells, 1):
        part = _cell(cell, path.parent, solutions)
        for lost in _take_offline(part, cell, path.parent):
            tqdm.write(f"{path.name}, cell {number}: the handout cannot hold {lost}")
        blocks = list(_blocks(part))
        if blocks:
            blocks[0]["data-cell"] = str(number)
        body.extend(blocks)
        cells.append((cell, blocks))

    title = body.find("h1")
    if title is None:
        title = body.new_tag("h1", string=path.stem)
        body.insert(0, title)
        cells.insert(0, (new_markdown_cell(), [title]))
    question = body.select_one("h1 + p > strong:only-child")
    if question and question.parent and question.parent.get_text() == question.get_text():
        question.parent["class"] = "question"
    _name_headings(body)
    entry = Entry(_plain(title), _plain(body.select_one("p.question")))
    return Chapter(body, as_slides(cells), entry)


def _cell(cell: NotebookNode, folder: Path, solutions: bool) -> Tag:
    part = parse("")
    # A solution was run, for later cells may need it, but even its picture can tell.
    if "remove-cell" in cell.metadata.get("tags", []) or (is_solution(cell) and not solutions):
        return part
    part.extend(list(_fragments(cell)))
    offer_answer(part, cell, folder, solutions)
    for solution in [] if solutions else part.select("details.solution"):
        solution.extract()
    return part


def _fragments(cell: NotebookNode) -> Iterator[Tag]:
    source = "" if "remove-input" in cell.metadata.get("tags", []) else cell.source
    if cell.cell_type == "markdown":
        yield from_markdown(source)
    elif source.strip():
        yield listing(source, "ipython3", "input") if cell.cell_type == "code" else _printed(source)
    for output in cell.get("outputs", []):
        if output.output_type == "error":  # the cell is tagged raises-exception
            yield _printed(f"{output.ename}: {output.evalue}")
        elif output.get("name") == "stdout":  # stderr is warnings and progress bars
            yield _printed(reworded(output.text))
        elif "data" in output:
            yield _output(output.data, output.metadata, cell.metadata.get("alt", ""))


def _output(data: dict[str, Any], metadata: dict[str, Any], alt: str) -> Tag:
    """The richest form of an output that works without a kernel."""
    image_type = next((kind for kind in IMAGE_TYPES if kind in data), None)
    if FRAMES_TYPE in data:
        return _explorer(**data[FRAMES_TYPE], alt=alt)
    if "text/html" in data and not (image_type and "<script" in data["text/html"]):
        return from_html(f'<div class="output">{data["text/html"]}</div>')
    for kind in ("text/markdown", "text/latex"):
        if kind in data:
            return from_markdown(data[kind])
    if image_type:
        given = metadata.get(image_type, {})
        alt = alt or given.get("alt") or "A picture drawn by the code above."
        size = {key: str(given[key]) for key in ("width", "height") if key in given}
        size["style"] = f"--least-width: {given.get('least_width', 0)}px"
        figure = parse('<figure><div class="frame"><img></div></figure>')
        figure.find_all("img")[0].attrs = {"src": _data_url(data), "alt": alt} | size
        return figure
    if WIDGET_TYPE in data:
        return parse('<p class="absent">This widget works only in the notebook.</p>')
    return _printed(data.get("text/plain", ""))


def _explorer(controls: list[dict[str, Any]], frames: list[dict[str, Any]], alt: str) -> Tag:
    default = 0
    for control in controls:
        default = default * len(control["texts"]) + control["default"]
    # Parsing marks the formulas, and closes any tag that a frame leaves open.
    frames = [{"html": str(from_html(f["html"]))} if "html" in f else f for f in frames]
    first = frames[default]
    # Inside a script element, only "</" and "<!" mean anything to the HTML parser.
    stored = json.dumps(frames, ensure_ascii=False).replace("</", r"<\/").replace("<!", r"<\u0021")
    alt = alt or "A picture that follows the controls."
    return parse(render("explorer.html", controls=controls, first=first, stored=stored, alt=alt))


def _printed(text: str) -> Tag:
    return listing(TERMINAL_COLOURS.sub("", text), "text", "printed")


def _data_url(bundle: dict[str, str]) -> str:
    kind = next((kind for kind in IMAGE_TYPES if kind in bundle), next(iter(bundle)))
    content = bundle[kind]
    if "<" in content:  # an SVG output is text; everything else is in base 64 already
        content = base64.b64encode(content.encode()).decode()
    return f"data:{kind};base64,{''.join(content.split())}"


def _take_offline(part: Tag, cell: NotebookNode, folder: Path) -> Iterator[str]:
    """Embed attachments and local media. Put a note in place of all else, and yield its address."""
    for tag in part.select("link, base, meta, title"):
        tag.extract()
    for tag in part.select("[src]:not([src^='data:'])"):
        address = unquote(str(tag["src"]))
        kind = mimetypes.guess_type(address)[0] or ""
        if bundle := cell.get("attachments", {}).get(address.removeprefix("attachment:")):
            tag["src"] = _data_url(bundle)
        elif kind.startswith(("image", "audio", "video")) and _is_local(folder, address):
            tag["src"] = _data_url(
                {kind: base64.b64encode((folder / address).read_bytes()).decode()}
            )
        else:
            yield address
            name, url = html.escape(str(tag.get("alt") or address)), html.escape(str(tag["src"]))
            note = f'<span class="absent">Not in this handout: <a href="{url}">{name}</a></span>'
            tag.replace_with(parse(note))


def _is_local(folder: Path, address: str) -> bool:
    return "//" not in address and (folder / address).is_file()


def _blocks(part: Tag) -> Iterator[Tag]:
    """The elements of a cell, without empty ones. A table gets a box to scroll in."""
    for table in part.select("table:not(.output *)"):
        table.wrap(parse('<div class="scroll"></div>').find_all("div")[0])
    for child in list(part.children):
        if not isinstance(child, Tag) and not child.get_text(strip=True):
            continue
        if not isinstance(child, Tag) or child.name == "a":  # a link may later become plain text
            child = child.wrap(parse("<p></p>").find_all("p")[0])
        bare = child.name in ("div", "p", "pre") and not child.select(":not(div, span)")
        if child.get_text(strip=True) or not bare or child.select("[style], [id]"):
            yield child


def _name_headings(body: BeautifulSoup) -> None:
    """Give headings the ids that JupyterLab gives them, so that links to sections still work."""
    used = set()
    for heading in body.find_all(HEADINGS, recursive=False):
        name = str(heading.get("id") or _plain(heading).replace(" ", "-"))
        while name in used:
            name += "-"
        used.add(name)
        heading["id"] = name
        if re.match(r"(Exercise|Problem) \d|Step \d+\.\w", heading.get_text()):
            heading["class"] = "exercise"


def _plain(tag: Tag | None) -> str:
    return " ".join(re.sub(r"\\[()]", "", tag.get_text()).split()) if tag else ""
