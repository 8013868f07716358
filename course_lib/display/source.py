"""The code on the page is the code under test."""

import inspect
import textwrap
from typing import Any

from IPython.display import Markdown


def source_of(function: Any) -> str:
    return textwrap.dedent(inspect.getsource(getattr(function, "py_func", function))).rstrip()


def as_listing(code: str) -> str:
    """Markdown for code whose long lines scroll. JupyterLab would break them in mid-word."""
    # These styles are among the few that JupyterLab keeps in a notebook that is not trusted.
    style = "display: grid; grid-template-columns: max-content; overflow-x: auto"
    return f'<div class="listing" style="{style}">\n\n````python\n{code}\n````\n\n</div>'


def show_source(*functions: Any, folded: bool = False) -> Markdown:
    """Show the real source of functions or classes. Fold it if it gives an exercise away."""
    listing = as_listing("\n\n\n".join(map(source_of, functions)))
    if folded:
        label = "<summary>The package's code</summary>"
        listing = f'<details class="solution">\n{label}\n\n{listing}\n\n</details>'
    return Markdown(listing)
