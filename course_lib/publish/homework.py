"""Taking the answers out of a notebook, and making a homework notebook of its exercises."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from course_lib.exercises.catalogue import OWN_FILE, of_lesson, own_exercises
from course_lib.exercises.checker import Exercise
from course_lib.publish.installing import install_cell
from course_lib.publish.running import NotebookError, read

HEADING = re.compile(r"^#+ (?:Exercise|Step|Problem) (\w+\.\w+)", re.MULTILINE)
CHECK = re.compile(r"""^[^#\n]*?(?<![\w.])check\(\s*(?:["']|(?=\d))(\w+\.\w+)""", re.MULTILINE)
FOLDED_SOLUTION = re.compile(r'<details class="solution">.*</details>', re.DOTALL)

INSTRUCTIONS = """\
Run the code above the first task. Then write each answer in place of its three dots, and run its
cell. `check` tells you whether the answer is right, and gives hints. Try as often as you
like. You may add cells of your own.

Before you hand in this file, restart the kernel, run all the cells, and save.
The last cell tells you how many answers are right."""
WRITTEN = "*Write your answer in the next cell. Your lecturer marks it: `check` does not.*"
SCORE = "from course_lib.exercises import homework_score\n\nhomework_score()"


def is_solution(cell: NotebookNode) -> bool:
    return "solution" in cell.get("metadata", {}).get("tags", [])


def checked_in(cell: NotebookNode) -> list[str]:
    return CHECK.findall(cell.source) if cell.cell_type == "code" else []


def has_heading(cell: NotebookNode) -> bool:
    return cell.cell_type == "markdown" and bool(re.search(r"(?m)^#+ ", cell.source))


def exercise_for(number: str, folder: Path | None) -> Exercise | None:
    try:
        return of_lesson(number.partition(".")[0], folder).get(number)
    except ValueError as error:  # the lecturer's file is broken
        raise NotebookError(str(error)) from error


def stretches(notebook: NotebookNode) -> Iterator[tuple[str, list[NotebookNode]]]:
    """Each number, with the cells from its heading to that of the next task."""
    cells = notebook.cells
    prose = {i: cell.source for i, cell in enumerate(cells) if cell.cell_type == "markdown"}
    starts = [i for i in prose if HEADING.search(prose[i])]
    for start, end in itertools.pairwise([*starts, len(cells)]):
        yield HEADING.findall(prose[start])[0], cells[start:end]


def task(number: str, cells: list[NotebookNode]) -> list[NotebookNode]:
    """The cells of a stretch up to its check. A problem with no check runs to its solution."""
    for i, cell in enumerate(cells):
        if number in checked_in(cell):
            return cells[: i + 1]
    for i, cell in enumerate(cells[1:], 1):
        if is_solution(cell):
            return cells[:i]
        if has_heading(cell):
            break
    return cells[:1]


def stub(number: str, folder: Path, typed: str) -> str:
    """An answer cell as it was set. Of what is typed there, only a docstring is kept."""
    exercise = exercise_for(number, folder)
    if exercise is None:
        raise NotebookError(f"There is no exercise {number}, here or in {folder / OWN_FILE}.")
    name = exercise.solution.__name__
    if not exercise.is_code:
        return f'{name} = ...\n\ncheck("{number}", {name})'
    arguments = ", ".join(exercise.parameters)
    header = rf"^def {name}\([^)]*\)[^:]*:\s+"
    documented = re.search(header + '(""".*?""")', typed, re.MULTILINE | re.DOTALL)
    docstring = documented[1] if documented else f'"""Return {exercise.task}."""'
    definition = f"def {name}({arguments}):\n    {docstring}\n    return ..."
    return f'{definition}\n\n\ncheck("{number}", {name})'


def restore_stubs(notebook: NotebookNode, folder: Path) -> None:
    """Put a stub in place of each typed answer, and empty the cells that hold another attempt."""
    for number, cells in stretches(notebook):
        if exercise := exercise_for(number, folder):
            _clear_attempts(number, exercise.solution.__name__, cells)
    restored: set[str] = set()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        if numbers := checked_in(cell):
            new = [number for number in dict.fromkeys(numbers) if number not in restored]
            if not new and is_solution(cell):
                continue  # a worked solution, which later cells may need
            cell.source = "\n\n".join(stub(number, folder, cell.source) for number in new)
            if is_solution(cell):
                cell.metadata.tags.remove("solution")
            restored.update(new)


def _clear_attempts(number: str, name: str, cells: list[NotebookNode]) -> None:
    """Empty the cells that hold an answer and no check. If the check was deleted, put it back."""
    up_to_check = task(number, cells)
    has_check = number in checked_in(up_to_check[-1])
    for i, cell in enumerate(cells):
        # After the check, the lesson may use the name for a variable of its own.
        is_after = has_check and i >= len(up_to_check)
        attempt = rf"def {name}\(" if is_after else rf"def {name}\(|{name} *="
        is_attempt = cell.cell_type == "code" and re.search(rf"(?m)^({attempt})", cell.source)
        if is_attempt and not is_solution(cell) and not checked_in(cell):
            cell.source = "" if has_check else f'{cell.source}\ncheck("{number}", {name})'


def hiding_solutions(numbers: Sequence[str]) -> str:
    """The code after which `check` shows no solution."""
    listed = ", ".join(f'"{number}"' for number in numbers)
    return f"from course_lib.exercises import check, start_homework\n\nstart_homework({listed})"


def homework(lesson: Path, only: Sequence[str] = ()) -> NotebookNode:
    notebook = read(lesson)
    restore_stubs(notebook, lesson.parent)
    found = {number: task(number, cells) for number, cells in stretches(notebook)}
    if not found:
        raise NotebookError(f"{lesson} has no heading such as `### Exercise 4.2: title`.")
    if unknown := [number for number in only if number not in found]:
        raise NotebookError(f"{lesson.name} has no {unknown[0]}. It has {', '.join(found)}.")
    chosen = {number: cells for number, cells in found.items() if number in only or not only}

    body = []
    checked = [number for number, cells in chosen.items() if number in checked_in(cells[-1])]
    for number, (heading, *rest) in chosen.items():
        heading.source = heading.source[next(HEADING.finditer(heading.source)).start() :]
        body += [heading] + [cell for cell in rest if cell.source and not is_solution(cell)]
        if number not in checked:
            body += [new_markdown_cell(WRITTEN), new_markdown_cell("")]
    for cell in body:
        cell.source = FOLDED_SOLUTION.sub("", cell.source)

    titled = re.match(r"# (.*)", notebook.cells[0].source)
    title = titled[1] if titled else lesson.stem
    opening = new_markdown_cell(f"# Homework for {title}\n\n{INSTRUCTIONS}")
    first = next((cell for cell in notebook.cells if cell.cell_type == "code"), new_code_cell())
    imports = "" if checked_in(first) or is_solution(first) else first.source
    setup = new_code_cell(f"{imports}\n\n{hiding_solutions(checked)}".strip())
    cells = [opening, setup, *body, new_code_cell(SCORE)]
    for position, cell in enumerate(cells):
        cell.id = f"cell-{position}"
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})


def write_homework(
    lesson: Path, out: Path, only: Sequence[str] = (), install: str | None = None
) -> list[Path]:
    """Write the homework, and the lecturer's exercises if it needs them. Replace no file."""
    notebook = homework(lesson, only)
    if install:
        notebook.cells.insert(0, install_cell(install))
    files = {out / f"{lesson.stem}_homework.ipynb": (nbformat.writes(notebook) + "\n").encode()}
    numbers = [number for cell in notebook.cells for number in checked_in(cell)]
    if own_exercises(lesson.parent).keys() & numbers:
        files[out / OWN_FILE] = (lesson.parent / OWN_FILE).read_bytes()
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise NotebookError(f"{path} exists, and is left as it is. Move it, or change --out.")
    out.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        if not path.exists():
            path.write_bytes(content)
    return list(files)
