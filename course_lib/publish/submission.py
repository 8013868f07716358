"""Reading a handed-in notebook: where each answer is, and which code it needs. Nothing is run."""

import ast
import builtins
import re
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import nbformat.reader
from IPython.core.inputtransformer2 import TransformerManager

from course_lib.publish.homework import CHECK, HEADING, has_heading, is_solution

WRAPPING_MAGIC = re.compile(r"%%(time|capture).*|%time +")  # the code inside still counts
BUILT_IN = set(dir(builtins))


@dataclass(frozen=True)
class Statement:
    cell: int  # counted from 1
    section: str  # the exercise whose heading is the last one above it, if any
    code: str
    reads: set[str]
    binds: set[str]  # names whose earlier values it replaces
    changes: set[str]  # names whose values it may affect


class Submission:
    def __init__(self, path: Path) -> None:
        self.statements: list[Statement] = []
        self.checks: dict[str, int] = {}  # by number: the position of the answer's statement
        self.numbers: set[str] = set()  # from every heading and check line
        self.was_set: tuple[str, ...] = ()  # the numbers given to start_homework
        self.broken: dict[int, str] = {}  # the cells that are not Python, by their place
        self._imported: set[str] = set()

        # This reader does not validate, for an editor's odd metadata must not cost a mark.
        notebook = nbformat.reader.reads(path.read_text(encoding="utf-8-sig"))
        section = ""
        for place, cell in enumerate(notebook.cells, 1):
            if has_heading(cell):
                section = "".join(HEADING.findall(cell.source)[-1:])
                self.numbers.update(HEADING.findall(cell.source))
            elif cell.cell_type == "code" and not is_solution(cell):
                self.numbers.update(CHECK.findall(cell.source))
                try:
                    for node in _parse(cell.source):
                        self._add(node, place, section)
                except SyntaxError:
                    self.broken[place] = cell.source

    def answer(self, number: str, name: str) -> tuple[list[Statement], str] | None:
        """The statements to run, and the expression to check. `name` is the one in the stub."""
        binders = [i for i, each in enumerate(self.statements) if name in each.binds]
        under_heading = [i for i in binders if self.statements[i].section == number]
        if number in self.checks:
            last = self.checks[number]
            expression = self.statements[last].code
            # A function may be written again below its check. A lesson may reuse a variable.
            again = [i for i in under_heading if self.statements[i].code.startswith("def ")]
            last = max([last, *again]) if expression == name else last
        elif under_heading or (binders and not self.has_broken(name)):
            last, expression = (under_heading or binders)[-1], name
        else:
            return None
        needed = self._needed(last) - {self.checks.get(number)}
        return [self.statements[i] for i in sorted(needed)], expression

    def has_broken(self, name: str) -> bool:
        return any(re.search(rf"\b{name}\b", source) for source in self.broken.values())

    def _needed(self, last: int) -> set[int]:
        """The cell of statement `last`, up to there, and each cell that can affect what is used."""
        needed: set[int] = set()
        waiting = {last}
        while waiting:
            reader = waiting.pop()
            needed.add(reader)
            cell = self.statements[reader].cell
            waiting.update(i for i in range(last) if self.statements[i].cell == cell)
            for name in self.statements[reader].reads | {"*"}:
                waiting.update(self._sources(name, reader, last))
            waiting -= needed
        return needed

    def _sources(self, name: str, reader: int, last: int) -> list[int]:
        """What can set `name` for statement `reader`, or for a function that it defines."""
        changers = [i for i, each in enumerate(self.statements) if name in each.changes]
        binders = [i for i in changers if name in self.statements[i].binds]
        start = max((i for i in binders if i < reader), default=0)
        above = [i for i in changers if start <= i <= last]
        if name in BUILT_IN or any(i <= last for i in binders):
            return above
        return above + binders[:1]  # a helper that was written below its use

    def _add(self, node: ast.stmt, cell: int, section: str) -> None:
        match _call(node, "start_homework"):
            case ast.Call(args=numbers):
                self.was_set = tuple(str(n.value) for n in numbers if isinstance(n, ast.Constant))
        match _call(node, "check"):
            case ast.Call(args=[ast.Constant(value=number), answer]):
                # The marker does the checking, so the line is cut down to the answer.
                self.checks[str(number)] = len(self.statements)
                self.numbers.add(str(number))
                code = ast.unparse(answer)
                reads, _ = _names(code)
                self.statements.append(Statement(cell, section, code, reads, set(), set()))
                return

        code = ast.unparse(node)
        reads, changes = _names(code)
        binds: set[str] = set()
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                binds = {name}
            case _ if "get_ipython" in reads:  # a magic or a shell command, such as pip install
                return
            case ast.Import(names=names) | ast.ImportFrom(names=names):
                changes = {(each.asname or each.name).partition(".")[0] for each in names}
                # `import a.b` adds to `a`, and so does not replace it.
                binds = changes & {each.asname or each.name for each in names} - {"*"}
                self._imported |= changes
            case ast.Assign(targets=targets) if not any(map(_is_part, targets)):
                binds = {n.id for t in targets for n in ast.walk(t) if isinstance(n, ast.Name)}
            case ast.AnnAssign(target=ast.Name(id=name)):
                binds = {name}
            case _:  # a loop, a call or `table[0] = 1` can change any variable that it mentions
                reads |= changes  # as in `n += 1`
                changes |= reads - self._imported - BUILT_IN
        self.statements.append(Statement(cell, section, code, reads, binds, changes))


def _parse(source: str) -> list[ast.stmt]:
    python = TransformerManager().transform_cell(WRAPPING_MAGIC.sub("", source))
    with warnings.catch_warnings(action="ignore"):  # such as a backslash in a plot's label
        return ast.parse(python).body


def _call(node: ast.stmt, function: str) -> ast.Call | None:
    """The call of that function in a statement of one line, if it has one."""
    calls = [] if hasattr(node, "body") else [n for n in ast.walk(node) if isinstance(n, ast.Call)]
    return next((call for call in calls if ast.unparse(call.func).split(".")[-1] == function), None)


def _is_part(target: ast.expr) -> bool:
    return any(isinstance(node, ast.Subscript | ast.Attribute) for node in ast.walk(target))


def _names(code: str) -> tuple[set[str], set[str]]:
    """The global names that the code reads, and those that it assigns."""
    symbols = list(_globals(symtable.symtable(code, "cell", "exec")))
    assigned = {symbol.get_name() for symbol in symbols if symbol.is_assigned()}
    read = {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
    return read, assigned


def _globals(scope: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from (symbol for symbol in scope.get_symbols() if symbol.is_global())
    for inner in scope.get_children():
        yield from _globals(inner)
