"""The output folder: names, links, the index, and what a failure leaves behind."""

from urllib.parse import unquote

import pytest

from course_lib.cli import main
from course_lib.publish import running
from course_lib.publish.handouts import build
from course_lib.publish.handouts.markup import parse
from tests.publish.handouts.made import code, save


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out put"


@pytest.fixture
def no_kernel(monkeypatch):
    """Notebooks of prose alone have nothing to run."""
    monkeypatch.setattr(running, "run", lambda notebook, *_: notebook)


def links(path, within):
    page = parse(path.read_text(encoding="utf-8"))
    return [unquote(anchor["href"]) for anchor in page.select(f"{within} a")]


def test_links_lead_to_handouts_and_never_dangle(tmp_path, out, no_kernel):
    text = "[a](<2주 #.ipynb>) [b](sub/3.ipynb#Part) [c](4.ipynb) [d](x.csv) [e](https://e.invalid)"
    first = save(tmp_path / "1.ipynb", text.replace(" #", "%20%23"))
    build([first, save(tmp_path / "2주 #.ipynb"), save(tmp_path / "sub/3.ipynb", "## Part")], out)
    assert links(out / "1.html", "main") == ["2주 #.html", "3.html#Part", "https://e.invalid"]
    assert parse((out / "1.html").read_text(encoding="utf-8")).p.get_text() == "a b c d e"
    assert links(out / "2주 #.html", ".neighbours") == ["1.html", "3.html"]


def test_a_link_to_a_missing_section_is_named_to_the_author(tmp_path, out, no_kernel, capsys):
    build([save(tmp_path / "b.ipynb", "## 둘째 절")], out)
    text = "## Here\n\n[a](#Here) [b](#Gone) [c](b.ipynb#둘째-절) [d](b.ipynb#Lost)"
    build([save(tmp_path / "a.ipynb", text)], out)
    assert links(out / "a.html", "main") == ["#Here", "b.html#둘째-절", "b.html"]
    gone, lost = capsys.readouterr().out.splitlines()
    assert "a.ipynb" in gone and "#Gone" in gone and "#Lost, but b.ipynb" in lost


def test_the_index_keeps_earlier_handouts_and_drops_deleted_ones(tmp_path, out, no_kernel):
    build([save(tmp_path / f"week{n}.ipynb", f'# "{n}" &lt;b&gt;') for n in (10, 1, 3)], out)
    (out / "week3.html").unlink()
    index = build([save(tmp_path / "week2.ipynb", "[next](week10.ipynb)")], out)
    assert links(index, "main") == ["week1.html", "week2.html", "week10.html"]
    assert parse(index.read_text(encoding="utf-8")).b.get_text() == '"1" <b>'
    assert links(out / "week2.html", "main") == ["week10.html"]
    assert links(out / "week2.html", ".neighbours") == ["week1.html", "week10.html"]


def test_no_handout_takes_the_name_of_another(tmp_path, out, no_kernel):
    a = save(tmp_path / "a/x.ipynb", "# A\n\n[b](../b/X.ipynb)")
    paths = [a, save(tmp_path / "b/X.ipynb", "# B"), save(tmp_path / "index.ipynb"), a]
    for _ in range(2):
        assert links(build(paths, out), "main") == ["index-2.html", "x.html", "X-2.html"]
    assert links(out / "x.html", "main") == ["X-2.html"]


def test_files_of_the_users_own_are_left_alone(tmp_path, out, no_kernel, capsys):
    out.mkdir()
    for name in ("index.html", "a.html"):
        (out / name).write_bytes(b"\xffmine")
    for _ in range(2):
        index = build([save(tmp_path / "a.ipynb")], out)
    assert (out / "index.html").read_bytes() == (out / "a.html").read_bytes() == b"\xffmine"
    assert links(index, "main") == ["a-2.html"]
    assert links(out / "a-2.html", ".margin") == [index.name] == ["index-2.html"]
    assert "index.html is taken" in capsys.readouterr().out


@pytest.mark.parametrize("options", [[], ["--no-solutions"]])
def test_the_command_can_leave_solutions_out_of_the_file(tmp_path, out, no_kernel, options):
    path = save(tmp_path / "a.ipynb", '<details class="solution">\n\n## Secret\n\n</details>')
    assert main(["handouts", str(path), "--out", str(out), *options]) == 0
    assert ("Secret" in (out / "a.html").read_text(encoding="utf-8")) == (not options)


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), ("{", "not a valid")])
def test_an_unreadable_notebook_stops_the_command_at_once(tmp_path, out, capsys, content, cause):
    if content:
        (tmp_path / "bad.ipynb").write_text(content)
    assert main(["handouts", str(tmp_path / "bad.ipynb"), "--out", str(out)]) == 1
    message = capsys.readouterr().err
    assert "bad.ipynb" in message and cause in message and not out.exists()


def test_a_failure_names_its_cell_and_spoils_nothing(tmp_path, out, capsys):
    old = save(tmp_path / "old.ipynb", "# Old")
    build([old], out)
    before = (out / "old.html").read_bytes()
    save(old, "# Old", code("1 / 0"))
    explorer = "from course_lib.display import Explorer\nExplorer(lambda a: 'x', a=range(500))"
    huge = save(tmp_path / "huge.ipynb", code(explorer))
    good = save(tmp_path / "good.ipynb", "[a](huge.ipynb) [b](old.ipynb)", code("print(6 * 7)"))
    source = good.read_bytes()

    assert main(["handouts", str(old), str(huge), str(good), "--out", str(out)]) == 1
    message = capsys.readouterr().err
    assert "old.ipynb, cell 2 (`1 / 0`): ZeroDivisionError" in message
    assert "huge.ipynb, cell 1" in message and "500 combinations" in message
    assert (out / "old.html").read_bytes() == before and good.read_bytes() == source
    assert sorted(path.name for path in out.iterdir()) == ["good.html", "index.html", "old.html"]
    assert links(out / "good.html", "main") == ["old.html"]
    assert parse((out / "good.html").read_text("utf-8")).select_one(".printed").text == "42\n"
