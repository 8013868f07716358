"""Imports point one way."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import course_lib

PACKAGE = Path(course_lib.__file__).parent
MAY_IMPORT = {
    "data": set(),
    "samplers": {"data"},
    "display": set(),
    "views": {"data", "samplers", "display"},
    "exercises": {"data", "samplers", "display"},
    "publish": {"data", "samplers", "display", "views", "exercises"},
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_a_part_imports_only_what_lies_below_it(part):
    for path in (PACKAGE / part).rglob("*.py"):
        used = {name.split(".")[1] for name in imported_by(path) if name.startswith("course_lib.")}
        assert used <= MAY_IMPORT[part] | {part}, path


def test_samplers_load_no_plotting_or_notebook_code():
    program = (
        "import sys\n"
        "from course_lib.samplers import bayesnet, dice, gmm, independent, lda, markov\n"
        "from course_lib.samplers import metropolis\n"
        "print(*{'matplotlib', 'seaborn', 'ipywidgets', 'IPython', 'nbformat'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []
