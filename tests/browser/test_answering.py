"""Answers typed into a handout get the verdicts that `check` gives in the notebook."""

import re
from numbers import Real

import numpy as np
import pytest

from course_lib.exercises import LESSONS, check, of_lesson
from course_lib.publish.handouts import build
from course_lib.publish.handouts.markup import parse
from tests.browser.handout_checks import opened
from tests.publish.handouts.made import code, save

VALUES = {
    number: exercise
    for lesson in LESSONS
    for number, exercise in of_lesson(lesson).items()
    if not exercise.is_code
}
SUBMIT = """(form, answers) => answers.map((answer) => {
  form.querySelector("input").value = answer;
  form.requestSubmit();
  return form.querySelector("[role=status]").textContent;
})"""


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    return save(
        tmp_path_factory.mktemp("answers") / "answers.ipynb",
        code("from course_lib.exercises import check"),
        *[code(f'answer = ...\n\ncheck("{number}", answer)') for number in VALUES],
        code('def walk_step(z, log_p, sigma, rng):\n    return ...\n\ncheck("4.2", walk_step)'),
    )


@pytest.fixture(scope="module")
def page(browser, notebook):
    with opened(browser, build([notebook], notebook.parent).with_name("answers.html")) as page:
        yield page


def near(answer, rtol):
    """An answer, and others that differ in one entry, in their order, or in their length."""
    answer = answer.tolist() if isinstance(answer, np.ndarray | np.generic) else answer
    if isinstance(answer, str):
        return [answer, answer.swapcase(), "x"]
    if isinstance(answer, Real):
        value = float(answer)
        scaled = [value * (1 + rtol * part) for part in (-1.01, -0.99, 0.99, 1.01)]
        return [answer, *scaled, *(float(f"{value:.{n}g}") for n in range(1, 5)), -value, value + 1]
    entries = [np.asarray(entry).item() for entry in answer]
    changed = [
        [*entries[:i], other, *entries[i + 1 :]]
        for i, entry in enumerate(entries)
        for other in near(entry, rtol)
    ]
    return [*changed, entries[::-1], entries + entries[:1], entries[1:] or entries]


@pytest.mark.parametrize("number", VALUES)
def test_the_page_agrees_with_check(page, number):
    exercise = VALUES[number]
    known = [exercise.solution(), *(mistake.code() for mistake in exercise.mistakes)]
    answers = [other for answer in known for other in near(answer, exercise.probes[0].rtol)]
    said = page.locator(f'.attempt[data-number="{number}"]').evaluate(SUBMIT, [*map(repr, answers)])
    statuses = set()
    for answer, on_page in zip(answers, said, strict=True):
        verdict = check(number, answer)
        statuses.add(verdict.status)
        assert on_page == f"{verdict.headline} {verdict.message}".replace("`", ""), answer
    assert {"correct", "mistake"} <= statuses


@pytest.mark.parametrize(
    ("number", "typed", "verdict"),
    [
        ("4.1", "2/5, 1", "is correct"),
        ("4.1", " (2 / 5  1.0) ", "is correct"),
        ("4.1", "0.4", "The task asks for two"),
        ("4.5", "5.2e-2", "is correct"),
        ("4.5", "1/0", "not right"),
        ("4.5", "<b>about</b> 0.052", "could not be checked"),
        ("4.8", "dbac", "is correct"),
        ("6.1", "1/7", re.escape(check("6.1", 1 / 7).message.replace("`", ""))),
    ],
)
def test_answers_as_people_type_them(page, number, typed, verdict):
    form = page.locator(f'.attempt[data-number="{number}"]')
    form.get_by_role("textbox").fill(typed)
    assert form.get_by_role("status").inner_text() == ""
    form.get_by_role("textbox").press("Enter")
    assert re.search(verdict, form.get_by_role("status").inner_text())


def test_only_a_function_keeps_its_stub_and_says_where_to_answer(page):
    assert page.locator("pre.input", has_text="...").count() == 1
    assert page.locator("pre.input + .in-notebook").count() == 1


def test_without_solutions_the_file_holds_no_answers(notebook, tmp_path):
    build([notebook], tmp_path, solutions=False)
    page = parse((tmp_path / "answers.html").read_text(encoding="utf-8"))
    assert not page.select("form, [data-key]")
    assert len(page.select(".in-notebook")) == len(VALUES) + 1
