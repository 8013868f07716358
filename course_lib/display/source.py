"""The code on the page is the code under test."""

import inspect
import textwrap
from typing import Any

from IPython.display import Markdown


def source_of(function: Any) -> str:
    return textwrap.dedent(inspect.getsource(getattr(function, "py_func", function))).rstrip()


def show_source(*functions: Any, folded: bool = False) -> Markdown:
    """Show the real source of functions or classes. Fold it if it gives an exercise away."""
    listing = "````python\n" + "\n\n\n".join(map(source_of, functions)) + "\n````"
    if folded:
        label = "<summary>The package's code</summary>"
        listing = f'<details class="solution">\n{label}\n\n{listing}\n\n</details>'
    return Markdown(listing)
