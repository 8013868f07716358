"""The notebook that lies beside a handout, for its reader to download and run."""

import copy
import hashlib
import json
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from course_lib.publish.homework import FOLDED_SOLUTION, checked_in, hiding_solutions, is_solution
from course_lib.publish.installing import install_cell
from course_lib.publish.running import NotebookError, read


def companion(source: NotebookNode, spec: str, solutions: bool) -> NotebookNode:
    """The notebook without outputs, after a cell that installs the course from `spec`."""
    notebook = nbformat.v4.upgrade(copy.deepcopy(source))
    first = install_cell(spec)
    cells = [cell for cell in notebook.cells if cell.id != first.id and _is_kept(cell, solutions)]
    for cell in cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        elif not solutions:
            cell.source = FOLDED_SOLUTION.sub("", cell.source)
    numbers = [number for cell in cells for number in checked_in(cell)]
    if numbers and not solutions:
        first.source += f"\n\n{hiding_solutions(numbers)}"
    notebook.cells = [first, *cells]
    notebook.metadata.pop("widgets", None)  # which are outputs too
    notebook.metadata.course_handouts = _digest(notebook)
    return notebook


def require_free(path: Path) -> None:
    if path.exists() and not _is_unedited_companion(path):
        raise NotebookError(f"{path} exists, and is left as it is. Move it, or change --out.")


def replace(path: Path, notebook: NotebookNode | None) -> None:
    """An earlier companion goes even with no new one, for it may hold solutions now left out."""
    if _is_unedited_companion(path):
        path.unlink()
    if notebook:
        with path.open("x", encoding="utf-8") as file:
            nbformat.write(notebook, file)


def _is_kept(cell: NotebookNode, solutions: bool) -> bool:
    if is_solution(cell) and not solutions:
        return False
    is_hidden = "remove-cell" in cell.metadata.get("tags", [])
    return cell.cell_type == "code" or not is_hidden  # later cells may need hidden code


def _digest(notebook: NotebookNode) -> str:
    sources = json.dumps([cell.source for cell in notebook.cells])
    return hashlib.sha256(sources.encode()).hexdigest()


def _is_unedited_companion(path: Path) -> bool:
    try:
        notebook = read(path)
    except NotebookError:
        return False
    return notebook.metadata.get("course_handouts") == _digest(notebook)
