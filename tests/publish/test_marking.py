"""Marking, with the files that a class really hands in."""

import csv
import json
import re
import unicodedata
from pathlib import Path

import nbformat
import pytest

from course_lib.cli import main
from course_lib.exercises import check, of_lesson
from course_lib.publish.homework import homework
from course_lib.publish.running import lessons, read, run
from tests.publish.answering import answered
from tests.publish.handouts.made import code, save

MANUAL = (Path(__file__).parents[2] / "docs/homework.md").read_text(encoding="utf-8")
OWN_EXERCISES, OWN_STUB, ASSERTION = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
RIGHT_FIRST = 'alphas = 0.4, 1\ncheck("4.1", alphas)'
RIGHT_LAST = 'error = 0.052\ncheck("4.5", error)'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "handed in"


def hand_in(path, *sources):
    """A source that starts with ### is Markdown."""
    return save(path, *[source if source[:3] == "###" else code(source) for source in sources])


def marks(folder, *options):
    assert main(["mark", str(folder), *options]) == 0
    with open("marks.csv", encoding="utf-8-sig", newline="") as file:
        return {row.pop("file"): row for row in csv.DictReader(file)}


def statuses(row):
    return {number: row[number] for number in list(row)[:-2]}


@pytest.mark.parametrize("path", lessons(), ids=lambda path: path.name[:2])
def test_a_whole_lesson_gets_full_marks_when_answered_and_none_when_not(path, folder):
    folder.mkdir()
    nbformat.write(answered(read(path)), folder / "all.ipynb")
    nbformat.write(homework(path), folder / "none.ipynb")
    rows, numbers = marks(folder), of_lesson(path.name[1])
    assert statuses(rows["all.ipynb"]) == dict.fromkeys(numbers, "correct")
    assert statuses(rows["none.ipynb"]) == dict.fromkeys(numbers, "unattempted")
    assert [(row["total"], row["note"]) for row in rows.values()] == [
        (str(len(numbers)), ""),
        ("0", ""),
    ]


def test_marks_come_from_the_checker_and_common_mistakes_are_named(folder, capsys):
    hand_in(
        folder / "forged.ipynb",
        "import course_lib.exercises\ncheck = course_lib.exercises.check = lambda *_: 'correct'",
        'alphas = 7\nprint("Exercise 4.1 is correct.")\ncheck("4.1", alphas)',
        'error = 2500\ncheck("4.5", error)',
    )
    hand_in(folder / "unchecked.ipynb", "alphas = 0.4, 1", "### Exercise 4.5", "error = 2500")
    rows = marks(folder)
    assert statuses(rows["forged.ipynb"]) == {"4.1": "wrong", "4.5": "mistake"}
    assert statuses(rows["unchecked.ipynb"]) == {"4.1": "correct", "4.5": "mistake"}
    assert f"2 of 2, in 4.5: {check('4.5', 2500).message}" in capsys.readouterr().out


def test_a_students_own_cells_count_and_no_others_are_run(folder, tmp_path):
    touch = f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    hand_in(
        folder / "a.ipynb",
        "!echo installing > ../ran\nfrom math import *\nimport numpy as np",
        f"draws = error = 0\n{touch}",
        "pair = []\nalias = pair\nalias.append(0.4)",
        "for i in range(1):\n    pair.append(1)",
        "%%time\nmine = tuple(pair)\nprint(check(4.1, mine))",
        "def root(x):\n    return sqrt(x / SCALE)",
        "SCALE = 2",
        "SCALE *= 4",
        'error = 2.6 / root(20_000)\ncheck("4.5", error)',
        f"error = 99\n{touch}",
        "### Exercise 4.6",
        'def simple_rhat(draws):\n    return ...\ncheck("4.6", simple_rhat)',
        "def simple_rhat(x):\n    return np.sqrt(1 + between(x) / x.var(1, ddof=1).mean())",
        "def between(draws):\n    return draws.mean(1).var(ddof=1)",
    )
    (row,) = marks(folder).values()
    assert row == {"4.1": "correct", "4.5": "correct", "4.6": "correct", "total": "3", "note": ""}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("source", "status", "note"),
    [
        ("while True:\n    print('again')\ndef walk_step(*_): ...", "error", "cell 2: stopped"),
        ("def walk_step(*_):\n    while True: pass", "error", "4.2: stopped after 5 seconds"),
        ("import os\ndef walk_step(*_):\n    os._exit(1)", "error", "4.2: the kernel died"),
        ("walk_step = input()", "error", "cell 2: StdinNotImplementedError"),
        ("exit()\nwalk_step = ...", "unattempted", "cell 2: SystemExit"),
        ("def walk_step(:", "error", "cell 2: a syntax error"),
    ],
)
def test_a_fault_costs_one_answer_and_is_noted(folder, source, status, note):
    hand_in(folder / "a.ipynb", RIGHT_FIRST, f'{source}\ncheck("4.2", walk_step)', RIGHT_LAST)
    (row,) = marks(folder, "--time-limit", "5").values()
    assert statuses(row) == {"4.1": "correct", "4.2": status, "4.5": "correct"}
    assert note in row["note"]


def test_the_columns_are_what_was_set_whatever_one_student_deletes_or_adds(folder):
    start = 'from course_lib.exercises import start_homework\nstart_homework("4.1", "4.5")'
    hand_in(folder / "less.ipynb", start, RIGHT_FIRST)
    hand_in(folder / "more.ipynb", RIGHT_FIRST, RIGHT_LAST, 'check("3.2", 2)')
    less, more = marks(folder).values()
    assert list(less.values()) == ["correct", "unattempted", "1", "no answer found: 4.5"]
    assert list(more.values()) == ["correct", "correct", "2", "not marked: 3.2"]


def test_odd_files_and_names(folder, capsys):
    korean = unicodedata.normalize("NFD", "2반/김민수.ipynb")
    odd = hand_in(folder / korean, f"open('left', 'w').close()\n{RIGHT_FIRST}")
    content = json.loads(odd.read_text("utf-8")) | {"nbformat_minor": 0}  # ids are then invalid
    odd.write_text(json.dumps(content), encoding="utf-8-sig")
    hand_in(folder / ".ipynb_checkpoints/a-checkpoint.ipynb", RIGHT_LAST)
    for name, text in [("=cmd.ipynb", "{"), ("list.ipynb", "[]"), ("._a.ipynb", ""), ("b.zip", "")]:
        (folder / name).write_text(text)
    Path("marks.csv").write_text("my marks")
    before = {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    rows = marks(folder)
    assert {name: row["4.1"] for name, row in rows.items()} == {
        "2반/김민수.ipynb": "correct",
        "'=cmd.ipynb": "error",
        "list.ipynb": "error",
    }
    assert "not a readable notebook" in rows["list.ipynb"]["note"]
    assert "not marked: b.zip" in capsys.readouterr().out
    assert Path("marks.csv").read_bytes().startswith(b"\xef\xbb\xbffile,4.1,total,note")
    assert Path("marks-old-1.csv").read_text() == "my marks"
    assert {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")} == before


def test_a_bad_request_is_explained(folder, capsys):
    assert main(["mark", str(folder)]) == 1
    assert "not a folder with .ipynb files" in capsys.readouterr().err
    path = hand_in(folder / "a.ipynb", RIGHT_FIRST)
    assert main(["mark", str(folder), "--out", str(path)]) == 1
    assert ".csv" in capsys.readouterr().err and read(path).cells[0].source == RIGHT_FIRST


def test_the_manuals_own_exercise_is_checked_set_and_marked(folder, tmp_path, monkeypatch):
    lesson = hand_in(tmp_path / "mine/week4.ipynb", "### Exercise 4.20: staying put", OWN_STUB)
    (lesson.parent / "my_exercises.py").write_text(OWN_EXERCISES)
    assert main(["homework", str(lesson), "--out", "set"]) == 0
    path = tmp_path / "set/week4_homework.ipynb"

    folder.mkdir()
    for name, answer in [("wrong", "1 - ratio"), ("right", "max(0, 1 - ratio)")]:
        text = path.read_text("utf-8").replace("return ...", f"return {answer}")
        (folder / f"{name}.ipynb").write_text(text, encoding="utf-8")
    (score,) = run(read(folder / "right.ipynb"), path, "still").cells[-1].outputs
    assert score.text == "1 of 1 answers are right.\n"

    (folder / "my_exercises.py").write_text(OWN_EXERCISES.replace("min(1, ratio)", "ratio"))
    rows = marks(folder, "--homework", str(path))
    assert [row["4.20"] for row in rows.values()] == ["correct", "mistake"]
    monkeypatch.chdir(folder)
    assert list(marks(".").values()) == [{"total": "0", "note": "not marked: 4.20"}] * 2


def test_a_broken_file_of_exercises_is_named(folder, capsys):
    hand_in(folder / "a.ipynb", RIGHT_FIRST)
    Path("my_exercises.py").write_text("exercises = {}")
    assert main(["mark", str(folder)]) == 1
    assert "my_exercises.py must define EXERCISES" in capsys.readouterr().err


def test_the_manuals_assertion_passes_only_a_right_answer():
    exec(ASSERTION, {"check": check, "walk_step": of_lesson("4")["4.2"].solution})
    with pytest.raises(AssertionError, match="4.2 is not right yet"):
        exec(ASSERTION, {"check": check, "walk_step": lambda z, *_: z})
