"""How things look on the page: the explorer, the plot style and the display of source code."""

from course_lib.display.controls import Choice, Slider
from course_lib.display.explorer import Explorer
from course_lib.display.redraw import redrawn
from course_lib.display.source import show_source
from course_lib.display.style import (
    EXACT,
    GROUPS,
    MUTED,
    PROPOSED,
    REJECTED,
    SAMPLED,
    legend_below,
    literal,
    panels,
    use_style,
)

__all__ = [
    "EXACT",
    "GROUPS",
    "MUTED",
    "PROPOSED",
    "REJECTED",
    "SAMPLED",
    "Choice",
    "Explorer",
    "Slider",
    "legend_below",
    "literal",
    "panels",
    "redrawn",
    "show_source",
    "use_style",
]
