"""Lesson 6's project, with a right sweep that Numba cannot compile."""

from course_lib.publish.running import lessons, run
from tests.lessons.pages import checked_number, code_cells, section
from tests.lessons.test_projects import filled_in, results, steps, whose_ran


def test_a_sweep_that_does_not_compile_runs_on_a_part_of_the_corpus():
    path = lessons()[5]
    notebook = filled_in(path, "right")
    (step,) = (cell for cell in notebook.cells if checked_number(cell) == "6.B")
    draw = "np.searchsorted(ends, 1 - rng.random())"
    step.source = step.source.replace(draw, "rng.choice(K, p=weights / weights.sum())")
    needed = [
        next(cell for cell in code_cells(notebook) if text in cell.source)
        for text in ["import ", "speeches =", "model =", "toy ="]
    ]
    stored = len(results(notebook))
    notebook.cells = [*needed, *section(notebook, "Project")]

    run(notebook, path, "still")
    printed = "".join(o.get("text", "") for cell in code_cells(notebook) for o in cell.outputs)
    assert "WITHOUT Numba. We use only 299 passages" in printed and "'choice'" in printed
    assert whose_ran(notebook) == {("YOUR", number) for number in steps(path)}
    assert len(results(notebook)) == stored
