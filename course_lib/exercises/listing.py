"""A solution's source, as a student could paste it into the exercise's cell.

The listing binds the answer's name, imports what it needs, and leaves the notebook's other names
alone: helpers, constants and the steps of a calculation all go inside a function.
"""

import ast
import inspect
import linecache
import symtable
import textwrap
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from course_lib.display.source import source_of

INDENT = "    "


def as_typed(solution: Callable[..., Any]) -> str:
    solution = getattr(solution, "py_func", solution)
    name, source = solution.__name__, _without_annotations(source_of(solution))
    imports: set[str] = set()
    helpers = list(_needed_by(source, solution, imports, {name}))

    (definition,) = ast.parse(source).body
    assert isinstance(definition, ast.FunctionDef)
    lines = source.splitlines()
    start = definition.body[0].end_lineno if ast.get_docstring(definition) else 1
    inner = [textwrap.indent(helper, INDENT) + "\n" for helper in helpers]
    header, *body = [*lines[:start], *inner, *lines[start:]]

    if inspect.signature(solution).parameters:
        code = "\n".join([header, *body])
    elif len(definition.body) == 1 and not helpers and body[0].lstrip().startswith("return "):
        code = textwrap.dedent("\n".join(body)).replace("return", f"{name} =", 1)
    else:
        code = "\n".join(["def work_it_out():", *body, "", "", f"{name} = work_it_out()"])
    ordered = sorted(imports, key=lambda line: (line.startswith("from"), line))
    return "\n".join([*ordered, "", "", code]).lstrip()


def _needed_by(source: str, owner: Any, imports: set[str], seen: set[str]) -> Iterator[str]:
    """The helpers and constants that `source` uses from its owner's module. Adds to `imports`."""
    module = "".join(linecache.getlines(owner.__code__.co_filename))
    for name in _global_names(symtable.symtable(source, "solution", "exec")):
        if name in seen or name not in owner.__globals__:
            continue
        seen.add(name)
        value = getattr(owner.__globals__[name], "py_func", owner.__globals__[name])
        statement = _bindings(module).get(name)
        if inspect.isfunction(value) and value.__name__ == name and _is_private(value, owner):
            helper = _without_annotations(source_of(value))
            yield from _needed_by(helper, value, imports, seen)
            yield helper
        elif isinstance(statement, ast.Import | ast.ImportFrom):
            imports.add(ast.unparse(statement))
        elif statement is not None:
            constant = ast.get_source_segment(module, statement) or ""
            seen.update(other for other, its in _bindings(module).items() if its is statement)
            yield from _needed_by(constant, owner, imports, seen)
            yield constant


def _is_private(function: Any, owner: Any) -> bool:
    """Whether a function is part of the exercises, and so is not for a student to import."""
    is_neighbour = function.__globals__ is owner.__globals__
    return is_neighbour or function.__module__.startswith("course_lib.exercises.")


def _global_names(scope: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced())
    for inner in scope.get_children():
        yield from _global_names(inner)


@cache
def _bindings(module: str) -> dict[str, ast.stmt]:
    """The import or assignment that binds each of a module's names. An import keeps that one."""
    found: dict[str, ast.stmt] = {}
    for statement in ast.parse(module).body:
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                found[alias.asname or alias.name.partition(".")[0]] = ast.Import([alias])
        elif isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                found[alias.asname or alias.name] = ast.ImportFrom(statement.module, [alias], 0)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    found.setdefault(node.id, statement)
    return found


def _without_annotations(source: str) -> str:
    """A function without types or decorators. The text is edited, so that its comments stay."""
    lines, tree = source.splitlines(), ast.parse(source)
    for node in sorted(ast.walk(tree), key=lambda node: -getattr(node, "lineno", 0)):
        if isinstance(node, ast.AnnAssign):
            annotation = ast.get_source_segment(source, node.annotation)
            lines[node.lineno - 1] = lines[node.lineno - 1].replace(f": {annotation}", "", 1)
        elif isinstance(node, ast.FunctionDef):
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
            first = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            last = node.body[0].lineno - 1
            while lines[last - 1].strip()[:1] in ("", "#"):
                last -= 1
            header = f"def {node.name}({ast.unparse(node.args)}):"
            lines[first - 1 : last] = [" " * node.col_offset + header]
    return "\n".join(lines)
