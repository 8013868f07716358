"""Filling in notebooks as students do."""

from course_lib.exercises.catalogue import find
from course_lib.exercises.listing import as_typed
from course_lib.publish.homework import checked_in


def answered(notebook):
    """The notebook, with the solution pasted into each answer cell."""
    for cell in notebook.cells:
        for number in checked_in(cell)[:1]:
            solution = find(number).solution
            cell.source = f'{as_typed(solution)}\n\ncheck("{number}", {solution.__name__})'
    return notebook
