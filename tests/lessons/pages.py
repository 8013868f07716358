"""Finding things in a lesson's notebook."""

import re


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def prose(cells):
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def checked_number(cell):
    """The number of the exercise that this cell checks, or None."""
    found = re.search(r'^check\("(\d\.\w+)"', cell.source, flags=re.M)
    return found[1] if found and cell.cell_type == "code" else None


def section(notebook, title):
    """The cells from the heading `## title...` to the next heading of that level."""
    cells, inside = [], False
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            inside = cell.source.startswith(f"## {title}")
        if inside:
            cells.append(cell)
    return cells
