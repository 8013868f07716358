"""Grouping a chapter's blocks into slides, by the slide types of their cells.

Every block belongs to one slide, and the page shows them all in order. The attribute `data-deck`
says what a block is when presenting: a "note", "skipped", "code" that C shows, or a "fragment".
"""

import html
from collections.abc import Sequence
from dataclasses import dataclass, field

from bs4 import Tag
from nbformat import NotebookNode

from course_lib.publish.handouts.markup import HEADINGS, from_html

STARTS = ("slide", "subslide")
TEXT = ":is(p, ul, ol):not(:has(.display))"
NOT_A_RESULT = "pre.input, pre.printed, .absent, .attempt, .in-notebook, [data-help]"


@dataclass
class Slide:
    title: str = ""  # HTML
    section: str = ""  # HTML, for the running head
    blocks: list[Tag] = field(default_factory=list)

    @property
    def shown(self) -> list[Tag]:
        """The blocks below the title."""
        return [block for block in self.blocks if block.get("data-deck") in (None, "fragment")]

    @property
    def layout(self) -> str:
        """The slide's classes in slides.css. Words go beside an explorer that they follow."""
        if not self.shown:
            return "centred" if self.title else "empty"
        first, *rest = self.shown
        only_words = all(block.css.match(TEXT) for block in rest)
        if first.css.match(".explorer:not(:has(.output))") and rest and only_words:
            return "picture beside"
        if any(block.name == "figure" for block in self.shown):
            return "picture"
        texts = [block for block in self.shown if block.name == "details" or block.css.match(TEXT)]
        return "prose" if len(texts) > 1 else "centred"


def as_slides(cells: Sequence[tuple[NotebookNode, list[Tag]]]) -> list[Slide]:
    """If no cell is marked as a slide, then each cell starts one, and so does each heading."""
    is_marked = any(_slide_type(cell) in STARTS for cell, _ in cells)
    slides = [Slide()]
    section = heading = ""
    for cell, blocks in cells:
        kind = _slide_type(cell)
        by_rule = kind == "-" and not is_marked
        _mark(blocks, kind)
        if kind in STARTS:
            title = html.escape(str(cell.metadata.get("title", ""))) if blocks else ""
            slides.append(Slide(from_html(title).decode(), section))
        for block in blocks:
            is_heading = block.name in HEADINGS
            if is_heading:
                heading = block.decode_contents()
                section = heading if block.name in ("h1", "h2") else section
            if by_rule and is_heading:
                slides.append(Slide())
            elif by_rule and block is blocks[0] and slides[-1].shown:
                slides.append(Slide(heading, section))
            slide = slides[-1]
            if is_heading and (by_rule or kind in STARTS) and not slide.shown:
                slide.section = section
                if block.name != "h1":  # which stays, to make a title slide
                    slide.title = slide.title or heading
                    block["data-deck"] = "skipped"
            slide.blocks.append(block)
    return [slide for slide in slides if slide.blocks]


def _slide_type(cell: NotebookNode) -> str:
    return cell.metadata.get("slideshow", {}).get("slide_type") or "-"


def _mark(blocks: list[Tag], kind: str) -> None:
    has_result = any(not block.css.match(NOT_A_RESULT) for block in blocks)
    for block in blocks:
        if kind in ("notes", "skip"):
            block["data-deck"] = "note" if kind == "notes" else "skipped"
        elif has_result and block.css.match("pre.input, pre.printed"):
            block["data-deck"] = "code"
    shown = [block for block in blocks if not block.has_attr("data-deck")]
    if kind == "fragment" and shown:
        shown[0]["data-deck"] = "fragment"
