"""What the student sees after a check: the verdict, then the hints and the solution, folded."""

import html
import re
from dataclasses import dataclass

from IPython.display import Markdown, display
from matplotlib.figure import Figure

from course_lib.display import GROUPS, MUTED, REJECTED
from course_lib.display.live import as_text
from course_lib.display.source import as_listing
from course_lib.exercises.exercise import Exercise
from course_lib.exercises.listing import as_typed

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
    exercise: Exercise
    status: str  # a key of HEADLINES
    message: str
    evidence: str = ""
    picture: Figure | None = None
    shows_solution: bool = True

    def __bool__(self) -> bool:
        return self.status == "correct"

    def __repr__(self) -> str:
        return f"{self.headline} {self.message}\n{self.evidence}".strip()

    @property
    def headline(self) -> str:
        kind = "Step" if self.number[-1].isalpha() else "Question"
        return f"{kind} {self.number} {HEADLINES[self.status][0]}"

    def html(self) -> str:
        message = re.sub("`(.+?)`", r"<code>\1</code>", html.escape(self.message))
        evidence = self.evidence and f"<pre>{html.escape(self.evidence)}</pre>"
        style = f"border-left: 4px solid {HEADLINES[self.status][1]}; padding: 4px 12px"
        body = f"<b>{self.headline}</b> {message}{evidence}"
        return as_text(f'<div class="verdict {self.status}" style="{style}">{body}</div>')

    def hints(self) -> str:
        """Each hint unfolds the way to the next one."""
        hints = ""
        for i, hint in reversed(list(enumerate(self.exercise.hints, 1))):
            hints = _folded("hint", f"Hint {i}", f"{hint}\n\n{hints}")
        return hints

    def solution(self) -> str:
        code = as_listing(as_typed(self.exercise.solution))
        return _folded("solution", "Solution", f"{self.exercise.reasoning}\n\n{code}")

    def help(self) -> str:
        """The Markdown under the verdict."""
        return self.hints() + (self.solution() if self.shows_solution else "")

    def _ipython_display_(self) -> None:
        display({"text/html": self.html(), "text/plain": repr(self)}, raw=True)
        if self.picture is not None:
            display(self.picture)
        display(Markdown(self.help()))


def _folded(kind: str, label: str, body: str) -> str:
    return f'<details class="{kind}">\n<summary>{label}</summary>\n\n{body}\n\n</details>\n\n'
