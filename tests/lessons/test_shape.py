"""The shape that all the lessons have in common."""

import ast
import re

import pytest

from course_lib import exercises
from course_lib.publish.running import lessons, read
from tests.lessons.pages import checked_number, code_cells, prose, section

pytestmark = pytest.mark.parametrize("path", lessons(), ids=lambda path: path.name[:2])


def words(text):
    plain = re.sub(r"```.*?```|\$\$.*?\$\$|\$.*?\$|</?\w[^>]*>", " ", text, flags=re.S)
    return len(re.findall(r"[^\W\d_]{2,}", plain))


def test_the_parts_come_in_order(path):
    headings = re.findall(r"^## ([^:\n]+)", prose(read(path).cells), flags=re.M)
    own_input = [] if path.name.startswith("01") else ["Your turn"]
    ending = ["Project", "What to remember", *own_input, "Problems", "Going further"]
    assert headings[-len(ending) :] == ending


def test_the_length(path):
    text = prose(read(path).cells)
    main_path, whole = (4000, 7000) if path.name.startswith("06") else (2800, 5500)
    assert words(text.partition("\n## Project")[0]) <= main_path
    assert words(text) <= whole


def test_the_terms_are_standard_and_given_in_korean(path):
    notebook = read(path)
    assert not re.findall(r"\b(?:laws?(?! of)|shares?)\b", prose(notebook.cells))
    terms = prose(section(notebook, "What to remember"))
    assert len(re.findall(r"^\|.*[가-힣]", terms, flags=re.M)) >= 8


def test_each_exercise_has_a_heading_and_the_numbers_ascend(path):
    notebook = read(path)
    declared = exercises.of_lesson(path.name[1])
    headed = re.findall(r"^### (Exercise|Step|Problem) (\d\.\w+)", prose(notebook.cells), re.M)
    numbers = [number for kind, number in headed if kind != "Step"]
    letters = "".join(number[-1] for kind, number in headed if kind == "Step")
    assert numbers == [f"{path.name[1]}.{i + 1}" for i in range(len(numbers))]
    assert letters in ("AB", "ABC", "ABCD")
    assert sum(kind == "Problem" for kind, _ in headed) >= 4
    checked = [number for cell in notebook.cells if (number := checked_number(cell))]
    assert checked == [number for _, number in headed if number in declared]
    assert set(checked) == set(declared)


def test_most_still_pictures_are_drawn_in_visible_cells(path):
    drawing = [c.source for c in code_cells(read(path)) if "alt" in c.metadata]
    stills = [source for source in drawing if "Explorer(" not in source]
    visible = [source for source in stills if re.search(r"\b(sns|plt)\.|\.plot[.(]", source)]
    assert len(visible) > len(stills) / 2


def names(node, local=frozenset()):
    """(name, whether it is being bound) for each use of a global name, in order of execution."""
    scopes = (
        ast.FunctionDef,
        ast.Lambda,
        ast.ListComp,
        ast.SetComp,
        ast.DictComp,
        ast.GeneratorExp,
    )
    if isinstance(node, ast.FunctionDef) and not local:
        yield node.name, True
    if isinstance(node, scopes):
        inside = list(ast.walk(node))
        local |= {n.arg for n in inside if isinstance(n, ast.arg)}
        local |= {
            n.id for n in inside if isinstance(getattr(n, "ctx", 0), ast.Store) and hasattr(n, "id")
        }
    if isinstance(node, ast.alias):
        yield node.asname or node.name, True
    if isinstance(node, ast.Name) and node.id not in local:
        yield node.id, isinstance(node.ctx, ast.Store)
    children = list(ast.iter_child_nodes(node))
    for child in reversed(children) if isinstance(node, ast.Assign) else children:
        yield from names(child, local)


def test_running_a_cell_again_cannot_change_what_another_cell_reads(path):
    """A name that passes from one cell to another is bound in only one."""
    bound_in, passed = {}, set()
    for i, cell in enumerate(code_cells(read(path))):
        for name, is_bound in names(ast.parse(cell.source)):
            if is_bound:
                bound_in.setdefault(name, set()).add(i)
            elif i not in bound_in.get(name, ()):
                passed.add(name)
    assert [name for name in passed if len(bound_in.get(name, ())) > 1] == []


def test_the_deck_is_marked_and_short(path):
    slides = []
    for cell in read(path).cells:
        kind = cell.metadata.slideshow.slide_type
        if kind == "slide":
            assert "title" in cell.metadata or re.match("#+ ", cell.source), cell.source
            slides.append(words(cell.metadata.get("title", "")))
        if kind not in ("skip", "notes") and cell.cell_type == "markdown":
            slides[-1] += words(cell.source)
    assert 25 <= len(slides) <= (45 if path.name.startswith("06") else 35)
    assert sorted(slides)[len(slides) // 2] <= 40
    assert max(slides) <= 80
