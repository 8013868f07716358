"""The first edition's notebooks and examples still run, and its students' answers still count."""

import doctest
import os
import re
import subprocess
from pathlib import Path

import nbformat
import pytest

from course_lib.copies import copy_lessons
from course_lib.publish.running import lessons, read, run

RELEASE = "061b4f2ffa4ee3a53db639e64c8eaced073fd002"
NOTEBOOKS = [
    "01_dice_direct_vs_gibbs",
    "02_rejection_and_importance",
    "03_markov_chain_stationarity",
    "04_metropolis_hastings_step_sizes",
    "05_gibbs_gaussian_mixture",
    "06_lda_collapsed_gibbs",
]
PAGES = ["bayesnet", "data", "dice", "display", "gmm", "independent", "lda", "markov", "metropolis"]

# Examples that print something else on purpose: (page, example) -> what they print today.
CHANGED_OUTPUT = {
    # The same diagnosis, in plainer words.
    ("display", 'check("4.1", (0.4, 2.5)).message'): (
        "'Those are the ratios r. A probability cannot be above 1.'\n"
    ),
    # The envelope's constant is spelt as the argument is.
    ("independent", "independent.rejection(log_p, stats.norm(0, 0.5), 100, m=10, rng=0)"): (
        "ValueError: The envelope is below the target: p > mq at x = ...\n"
    ),
}

# What a student typed in place of the dots in lesson 3. Exercise 3.4 is left empty.
CORRECT = {
    "3.1": "p @ np.linalg.matrix_power(T, t)",
    "3.2": "2",
    "3.3": "np.linalg.solve((np.eye(len(T)) - T + 1).T, np.ones(len(T)))",
    "3.5": "np.allclose(pi[:, None] * T, (pi[:, None] * T).T)",
}
WRONG = {"3.6": "0.6"}


def git(*arguments):
    root = Path(__file__).parents[1]
    return subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=True)


@pytest.fixture(scope="module")
def released():
    """released(path) is the text of that file in the first edition."""
    try:
        git("cat-file", "-e", RELEASE)
    except (FileNotFoundError, subprocess.CalledProcessError):
        reason = "The first edition is not in git's history here. Use a full clone."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return lambda path: git("show", f"{RELEASE}:{path}").stdout.decode("utf-8")


def verdicts(notebook):
    """The first line that each exercise's cell shows, by the exercise's number."""
    return {
        found[1]: cell.outputs[0].data["text/plain"].splitlines()[0]
        for cell in notebook.cells
        if cell.cell_type == "code" and (found := exercise(cell))
    }


def exercise(cell):
    return re.search(r'^check\("(\d\.\d+)"', cell.source, flags=re.M)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_released_notebook_runs_unchanged(name, released, tmp_path):
    path = tmp_path / f"{name}.ipynb"
    path.write_text(released(f"notebooks/{path.name}"), encoding="utf-8")
    shown = verdicts(run(read(path), path, "still"))
    assert len(shown) >= 5
    for number, verdict in shown.items():
        assert f"{number} is not attempted" in verdict


def test_a_saved_notebook_keeps_its_answers_and_their_verdicts(released, tmp_path):
    notebook = nbformat.reads(released(f"notebooks/{NOTEBOOKS[2]}.ipynb"), as_version=4)
    answers = CORRECT | WRONG
    for cell in notebook.cells:
        if (found := exercise(cell)) and found[1] in answers:
            cell.source = cell.source.replace("...", answers[found[1]])
    path = tmp_path / "내 답안 (3).ipynb"
    nbformat.write(notebook, path)
    saved = path.read_bytes()

    shown = verdicts(run(read(path), path, "still"))
    assert [n for n in shown if f"{n} is correct" in shown[n]] == list(CORRECT)
    assert [n for n in shown if f"{n} is not right" in shown[n]] == list(WRONG)
    assert "is not attempted" in shown["3.4"]
    assert path.read_bytes() == saved


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_first_edition_copy_gets_the_new_lesson_beside_it(name, released, tmp_path):
    (tmp_path / f"{name}.ipynb").write_text(released(f"notebooks/{name}.ipynb"), encoding="utf-8")
    assert tmp_path / f"{name}_edition_2.ipynb" in copy_lessons(lessons(), tmp_path)


@pytest.mark.parametrize("page", PAGES)
def test_the_released_examples_print_what_they_did(page, released, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```pycon\n(.*?)```", released(f"docs/reference/{page}.md"), flags=re.S)
    test = doctest.DocTestParser().get_doctest("\n\n".join(blocks), {}, page, None, 0)
    for example in test.examples:
        if changed := CHANGED_OUTPUT.get((page, example.source.strip())):
            setattr(example, "exc_msg" if example.exc_msg else "want", changed)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, attempted = runner.run(test)
    assert attempted and not failed
