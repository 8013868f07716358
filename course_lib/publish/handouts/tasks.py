"""A handout runs nothing, so what the checker and the project display is reworded for it."""

import re
from pathlib import Path

from bs4 import Tag
from nbformat import NotebookNode

from course_lib.exercises.exporting import exported
from course_lib.publish.handouts.markup import parse
from course_lib.publish.handouts.templates import render
from course_lib.publish.homework import checked_in, exercise_for

IN_NOTEBOOK = '<p class="in-notebook">Write and check your answer in the notebook.</p>'


def reworded(printed: str) -> str:
    """A project's lines about whose code ran, without their "you"."""
    reference = r"(?m)^Running the REFERENCE (\w+).*? step (\w+\.\w+).*$"
    printed = re.sub(reference, r"Made with the reference \1 (step \2).", printed)
    return re.sub(r"(?m)^Running YOUR (\w+)", r"Made with this notebook's \1", printed)


def offer_answer(part: Tag, cell: NotebookNode, folder: Path, solutions: bool) -> None:
    """Where an exercise is not attempted, give an input for it, or say where to answer."""
    verdicts = part.select(".verdict")
    for fold in part.select("details") if verdicts else []:
        fold["data-help"] = ""
    unattempted = part.select(".verdict.unattempted")
    if not unattempted:
        return
    numbers = checked_in(cell)
    exercise = exercise_for(numbers[0], folder) if solutions and len(numbers) == 1 else None
    key = exported(numbers[0], exercise) if exercise else None
    offer = render("attempt.html", number=numbers[0], key=key) if key else IN_NOTEBOOK
    (unattempted[0].find_parent(class_="output") or unattempted[0]).insert_before(parse(offer))
    for unwanted in [*unattempted, *(part.select("pre.input") if key else [])]:
        unwanted.extract()
