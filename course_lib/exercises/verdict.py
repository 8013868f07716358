"""What the student sees after a check: the verdict, then the hints and the solution, folded."""

import html
import inspect
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from IPython.display import Markdown, display
from matplotlib.figure import Figure

from course_lib.display import GROUPS, MUTED, REJECTED
from course_lib.display.live import as_text
from course_lib.display.source import source_of

if TYPE_CHECKING:
    from course_lib.exercises.checker import Exercise

HEADLINES = {
    "correct": ("is correct.", GROUPS[0]),
    "unattempted": ("is not attempted yet.", MUTED),
    "mistake": ("is not right yet.", REJECTED),  # a known mistake, named in the message
    "wrong": ("is not right yet.", REJECTED),
    "error": ("could not be checked.", REJECTED),
}


@dataclass(frozen=True, repr=False)
class Verdict:
    number: str
    exercise: "Exercise"
    status: str  # a key of HEADLINES
    message: str
    evidence: str = ""
    picture: Figure | None = None

    def __bool__(self) -> bool:
        return self.status == "correct"

    def __repr__(self) -> str:
        return f"{self.headline} {self.message}\n{self.evidence}".strip()

    @property
    def headline(self) -> str:
        return f"Exercise {self.number} {HEADLINES[self.status][0]}"

    def html(self) -> str:
        message = re.sub("`(.+?)`", r"<code>\1</code>", html.escape(self.message))
        evidence = self.evidence and f"<pre>{html.escape(self.evidence)}</pre>"
        style = f"border-left: 4px solid {HEADLINES[self.status][1]}; padding: 4px 12px"
        body = f"<b>{self.headline}</b> {message}{evidence}"
        return as_text(f'<div class="verdict {self.status}" style="{style}">{body}</div>')

    def help(self) -> str:
        """Each hint unfolds the way to the next one."""
        hints = ""
        for i, hint in reversed(list(enumerate(self.exercise.hints, 1))):
            hints = _folded("hint", f"Hint {i}", f"{hint}\n\n{hints}")
        code = f"```python\n{as_typed(self.exercise.solution)}\n```"
        return hints + _folded("solution", "Solution", f"{self.exercise.reasoning}\n\n{code}")

    def _ipython_display_(self) -> None:
        display({"text/html": self.html(), "text/plain": repr(self)}, raw=True)
        if self.picture is not None:
            display(self.picture)
        display(Markdown(self.help()))


def as_typed(solution: Callable[..., Any]) -> str:
    """A solution as a student could paste it: with what it uses, and without annotations."""

    def plain(header: re.Match) -> str:
        arguments = re.findall(r"(\w+):", header[2])
        return f"def {header[1]}({', '.join(arguments)}):"

    code, names = source_of(solution), solution.__globals__
    parameters = inspect.signature(solution).parameters
    if not parameters:  # the answer is a value, so show the working alone
        code = textwrap.dedent(code.partition("\n")[2]).replace("return ", "answer = ")
    for name, other in names.items():
        is_helper = inspect.isfunction(other) and other.__globals__ is names
        if is_helper and name not in parameters and re.search(rf"(?<!def )\b{name}\(", code):
            code = f"{source_of(other)}\n\n\n{code}"
    code = re.sub(r"def (\w+)\(([^)]*)\) -> .*:", plain, code)
    imports = "".join(
        f"import {module.__name__}" + ("\n" if name == module.__name__ else f" as {name}\n")
        for name, module in names.items()
        if inspect.ismodule(module) and re.search(rf"\b{name}\.", code)
    )
    return f"{imports}\n{code}".lstrip()


def _folded(kind: str, label: str, body: str) -> str:
    return f'<details class="{kind}">\n<summary>{label}</summary>\n\n{body}\n\n</details>\n\n'
