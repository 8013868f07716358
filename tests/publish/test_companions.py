"""`course handouts --install`: the notebook beside each handout."""

from urllib.parse import unquote

import nbformat
import pytest

from course_lib.cli import main
from course_lib.publish import running
from course_lib.publish.handouts.markup import parse
from course_lib.publish.installing import install_cell
from tests.publish.handouts.made import code, save

SPEC = "git+https://example.invalid/course.git@v2"


@pytest.fixture
def handouts(tmp_path, monkeypatch):
    """handouts(notebook, *options) builds in tmp_path/site with no kernel, and gives the status."""
    monkeypatch.setattr(running, "run", lambda notebook, *_: notebook)
    return lambda *given: main(["handouts", "--out", str(tmp_path / "site"), *map(str, given)])


def downloads(page):
    anchors = parse(page.read_text(encoding="utf-8")).select("a[download]")
    return [page.with_name(unquote(anchor["href"])) for anchor in anchors]


@pytest.mark.parametrize("minor", [2, 5])
def test_a_handout_links_to_its_notebook_which_begins_by_installing(minor, handouts, tmp_path):
    hidden = {"tags": ["remove-cell"]}
    private = nbformat.v4.new_markdown_cell("A private note", metadata=hidden)
    source = save(tmp_path / "1주 v1.2 #.ipynb", "# Title", private, code("x = 1", **hidden))
    if minor < 5:
        older = running.read(source)
        older.nbformat_minor = minor
        for cell in older.cells:
            del cell["id"]
        nbformat.write(older, source)
    assert handouts(source, "--install", SPEC) == 0
    (notebook,) = downloads(tmp_path / "site/1주 v1.2 #.html")
    sources = [cell.source for cell in running.read(notebook).cells]
    assert sources == [install_cell(SPEC).source, "# Title", "x = 1"]


def test_without_solutions_the_notebook_holds_none_and_shows_none(handouts, tmp_path):
    source = save(
        tmp_path / "a.ipynb",
        '### Exercise 4.2: a step\n\n<details class="solution">SECRET</details>',
        code('def walk_step(z, log_p, sigma, rng):\n    SECRET\n\ncheck("4.2", walk_step)'),
        code("SECRET", tags=["solution"]),
    )
    written = tmp_path / "site/a.ipynb"
    assert handouts(source, "--install", SPEC) == 0
    assert written.read_text().count("SECRET") == 3
    assert handouts(source, "--install", SPEC, "--no-solutions") == 0
    assert "SECRET" not in written.read_text()
    assert running.read(written).cells[0].source.endswith('start_homework("4.2")')


def test_a_later_build_without_the_option_leaves_no_stale_notebook(handouts, tmp_path):
    source = save(tmp_path / "a.ipynb", "# Title")
    assert handouts(source, "--install", SPEC) == handouts(source) == 0
    assert not downloads(tmp_path / "site/a.html") and not (tmp_path / "site/a.ipynb").exists()


def test_neither_a_source_nor_an_edited_notebook_is_replaced(handouts, tmp_path, capsys):
    inside = save(tmp_path / "site/b.ipynb", "# The source itself")
    source = save(tmp_path / "a.ipynb", "# Title")
    assert handouts(source, "--install", SPEC) == 0
    edited = tmp_path / "site/a.ipynb"
    edited.write_text(edited.read_text().replace("# Title", "# My answers"))
    for given, kept in [(inside, inside), (source, edited)]:
        before = kept.read_bytes()
        assert handouts(given, "--install", SPEC) == 1
        assert f"{kept.name} exists, and is left as it is" in capsys.readouterr().err
        assert handouts(given) == 0
        assert kept.read_bytes() == before
