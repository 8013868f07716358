import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from course_lib.copies import copy_lessons


def write(path, prose, code="answer = ..."):
    path.parent.mkdir(exist_ok=True)
    cells = [*map(new_markdown_cell, prose), new_code_cell(code)]
    nbformat.write(new_notebook(cells=cells), path)
    return path


def paragraphs(word, count=10):
    return [f"{word} {i}" for i in range(count)]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def lessons(tmp_path):
    return [
        write(tmp_path / "course/1.ipynb", [*paragraphs("new"), "[Next](2.ipynb)"]),
        write(tmp_path / "course/2.ipynb", paragraphs("newer")),
    ]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "내 lessons"


def test_a_new_folder_gets_every_lesson_as_it_is(lessons, folder, capsys):
    assert copy_lessons(lessons, folder) == [folder / "1.ipynb", folder / "2.ipynb"]
    assert contents(folder) == contents(lessons[0].parent)
    assert not capsys.readouterr().out


def test_an_older_copy_is_kept_and_the_new_lesson_is_announced_once(lessons, folder, capsys):
    mine = write(folder / "2.ipynb", ["newer 0", *paragraphs("old"), "my note"], "answer = 42")
    saved = mine.read_bytes()
    first, second = copy_lessons(lessons, folder)
    assert (first.name, second.name) == ("1.ipynb", "2_edition_2.ipynb")
    assert mine.read_bytes() == saved and second.read_bytes() == lessons[1].read_bytes()
    assert "[Next](2_edition_2.ipynb)" in first.read_text()
    assert "newer edition of 2.ipynb" in capsys.readouterr().out

    write(second, paragraphs("newer"), "answer = 43")
    mine.unlink()
    before = contents(folder)
    assert copy_lessons(lessons, folder) == [first, second]
    assert contents(folder) == before and not capsys.readouterr().out


@pytest.mark.parametrize(
    "prose",
    [
        [*paragraphs("newer"), *paragraphs("my note", 50)],
        paragraphs("newer", 2),
        [*paragraphs("newer", 6), *paragraphs("translated", 4)],
        [],
    ],
    ids=["notes added", "most deleted", "some rewritten", "only code"],
)
def test_a_much_edited_copy_of_this_edition_gets_no_second_copy(prose, lessons, folder):
    mine = write(folder / "2.ipynb", prose, "answer = 42")
    saved = mine.read_bytes()
    assert copy_lessons(lessons, folder)[1] == mine
    assert mine.read_bytes() == saved and len(contents(folder)) == 2


@pytest.mark.parametrize("damaged", [b"my work", b"", b"[]", b'{"cells": [{}]}', b"\xff\xfe\xfd"])
def test_a_damaged_file_is_left_alone(damaged, lessons, folder):
    folder.mkdir()
    (folder / "1.ipynb").write_bytes(damaged)
    copy_lessons(lessons, folder)
    assert contents(folder) == {"1.ipynb": damaged, "2.ipynb": lessons[1].read_bytes()}
