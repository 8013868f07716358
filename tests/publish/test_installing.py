"""The cell that installs the course. `.ci/colab` runs it on a host that lacks the course."""

import subprocess
import sys

import pytest

from course_lib.cli import main
from course_lib.publish.installing import install_cell
from course_lib.publish.running import read

AWKWARD = 'C:\\new 폴더\\it\'s "{x}" $HOME; %pip.whl'


def test_homework_begins_with_the_cell_and_is_otherwise_the_same(tmp_path):
    assert main(["homework", "4", "--out", str(tmp_path / "plain")]) == 0
    assert main(["homework", "4", "--out", str(tmp_path / "colab"), "--install", AWKWARD]) == 0
    colab, plain = (read(path) for path in sorted(tmp_path.glob("*/*.ipynb")))
    assert colab.cells == [install_cell(AWKWARD), *plain.cells]


def test_an_empty_spec_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["homework", "4", "--install", ""])
    assert "such as a git URL" in capsys.readouterr().err


def test_the_cell_does_nothing_where_the_course_is_installed(monkeypatch, capsys):
    monkeypatch.delattr(subprocess, "run")
    exec(install_cell(AWKWARD).source, {})
    assert not capsys.readouterr().out


def test_pip_gets_the_spec_as_it_was_typed_and_its_failure_stops_the_cell(monkeypatch):
    commands = []

    def failing(command, **_):
        commands.append(command)
        return subprocess.CompletedProcess(command, 1, "", "No such file")

    source = install_cell(AWKWARD).source
    monkeypatch.setitem(sys.modules, "course_lib", None)  # Python's sign for a missing module
    monkeypatch.setattr(subprocess, "run", failing)
    with pytest.raises(RuntimeError, match="could not be installed. pip says:\nNo such file"):
        exec(source, {})
    assert commands == [[sys.executable, "-m", "pip", "install", "--no-deps", AWKWARD]]
