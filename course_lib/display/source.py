"""The code on the page is the code under test."""

import inspect
import textwrap
from typing import Any

from IPython.display import Markdown


def source_of(function: Any) -> str:
    return textwrap.dedent(inspect.getsource(getattr(function, "py_func", function))).rstrip()


def show_source(*functions: Any) -> Markdown:
    """Show the real source of functions or classes, compiled or not, highlighted."""
    return Markdown("````python\n" + "\n\n\n".join(map(source_of, functions)) + "\n````")
