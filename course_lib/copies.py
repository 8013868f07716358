"""A student's own copies of the lessons. A file that is there is never changed."""

import json
from collections.abc import Sequence
from pathlib import Path

EDITION = 2


def copy_lessons(lessons: Sequence[Path], folder: Path) -> list[Path]:
    """Give the student each lesson that they lack, and return their copies of this edition."""
    folder.mkdir(parents=True, exist_ok=True)
    copies = {lesson: _place_for(lesson, folder) for lesson in lessons}
    for lesson, copy in copies.items():
        if copy.exists():
            continue
        content = lesson.read_bytes()
        for other, its_copy in copies.items():  # links between lessons stay within this edition
            content = content.replace(f"]({other.name}".encode(), f"]({its_copy.name}".encode())
        with copy.open("xb") as file:
            file.write(content)
        if copy.name != lesson.name:
            print(f"There is a newer edition of {lesson.name}. Yours is unchanged.")
            print(f"  The new one is beside it: {copy.name}")
    return list(copies.values())


def _place_for(lesson: Path, folder: Path) -> Path:
    usual = folder / lesson.name
    beside = usual.with_stem(f"{lesson.stem}_edition_{EDITION}")
    return beside if beside.exists() or _is_another_edition(usual, lesson) else usual


def _is_another_edition(copy: Path, lesson: Path) -> bool:
    """Students change the code, and add or delete cells. Only a new edition rewrites the prose."""
    theirs, ours = _prose(copy), _prose(lesson)
    return len(theirs & ours) < min(len(theirs), len(ours)) / 2


def _prose(notebook: Path) -> set[str]:
    """The text of each Markdown cell. A file that is missing or damaged has none."""
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        return {"".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"}
    except (OSError, ValueError, LookupError, TypeError):
        return set()
