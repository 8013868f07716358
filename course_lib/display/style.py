"""One look for every figure. The colours are Okabe and Ito's and Paul Tol's, safe for all eyes."""

from typing import Any

import matplotlib as mpl
import pandas as pd
from cycler import cycler
from IPython.core.getipython import get_ipython
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from course_lib.display.pictures import DPI, png_output, to_image

# These four keep their meaning through the whole course.
EXACT = "#222222"
SAMPLED = "#0072B2"
PROPOSED = "#E69F00"
REJECTED = "#D55E00"

MUTED = "#8A8A8A"  # guides and context
GROUPS = ("#009E73", "#CC79A7", "#332288", "#56B4E9", "#999933", "#882255")  # chains, clusters

KOREAN_FONTS = (
    "Malgun Gothic",
    "Apple SD Gothic Neo",
    "AppleGothic",
    "NanumGothic",
    "Noto Sans CJK KR",
    "Noto Sans CJK JP",  # the name under which Matplotlib lists the whole Noto CJK collection
)

STYLE: dict[Any, Any] = {
    "figure.figsize": (7, 3.4),
    "figure.dpi": DPI,
    "figure.facecolor": "white",
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "font.size": 12,
    "axes.titlesize": 12.5,
    "axes.titley": 1.0,  # a fixed height saves a search for overlaps at every draw
    "axes.titlepad": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#555555",
    "axes.prop_cycle": cycler(color=(SAMPLED, *GROUPS)),
    "image.cmap": "Blues",
    "legend.frameon": False,
    "lines.linewidth": 1.8,
}


def use_style() -> None:
    """Give the course's look to every figure and table from here on."""
    if (shell := get_ipython()) and shell.display_formatter:
        shell.run_line_magic("matplotlib", "inline")  # first, or it would replace our formatter
        formatter = shell.display_formatter.formatters["image/png"]
        formatter.for_type(Figure, lambda figure: png_output(to_image(figure)))
    installed = get_font_names()
    mpl.rcParams.update(STYLE)
    mpl.rcParams["font.family"] = ["DejaVu Sans", *(f for f in KOREAN_FONTS if f in installed)]
    pd.set_option("display.html.use_mathjax", False, "display.precision", 4)


def panels(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (9, 3.6), **options: Any
) -> tuple[Figure, Any]:
    """Like `plt.subplots`, but laid out without overlaps, and shown only when it is returned."""
    figure = Figure(figsize=size, dpi=DPI, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def legend_below(figure: Figure, entries: dict[str, Any]) -> None:
    """Add a one-row legend under the panels. An entry is a colour (a patch) or a line's style."""
    handles = [
        mpl.lines.Line2D([], [], **look) if isinstance(look, dict) else mpl.patches.Patch(fc=look)
        for look in entries.values()
    ]
    figure.legend(handles, list(entries), loc="outside lower center", ncols=min(len(entries), 5))


def tint(colour: str, strength: float = 0.25) -> tuple[float, ...]:
    """A pale, opaque version of a colour, on which black text reads well."""
    return tuple(1 - strength * (1 - level) for level in to_rgb(colour))


def literal(name: object) -> str:
    """A student's name for something, safe from being read as a formula in a plot."""
    return str(name).replace("$", r"\$")
