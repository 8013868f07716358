"""One drawing function, three uses: live widgets, a still picture, and a handout's frames.

The environment variable COURSE_EXPLORERS chooses: "live" (the default), "still" or "frames".
"""

import base64
import html
import inspect
import itertools
import math
import os
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from PIL import Image

from course_lib.display import live
from course_lib.display.controls import as_control
from course_lib.display.pictures import DPI, encode, page_size, png_output, stacked, to_image
from course_lib.display.style import literal

FRAMES_TYPE = "application/vnd.course.explorer+json"
MOST_FRAMES = 400


class Explorer:
    """Controls above a picture: `Explorer(draw, sigma=[0.1, 1, 6], n=Slider(...))`.

    `draw` takes a value from each control, by name, and returns a figure, axes, an image, a table
    or a string of HTML. If it has a parameter `rng`, that gets a seed, which starts at this
    explorer's `rng` and goes up by one with each press of the New draw button.
    """

    def __init__(self, draw: Callable[..., Any], /, *, rng: int = 0, **controls: Any) -> None:
        _check_names(draw, controls)
        self.draw = draw
        self.controls = {name: as_control(name, given) for name, given in controls.items()}
        self.rng = rng
        self.random = "rng" in inspect.signature(draw).parameters
        self._first = self.render()  # now, so that a faulty `draw` stops its own cell

    def render(self, **values: Any) -> Image.Image | str:
        """The picture or HTML for these values. A control that is left out has its default."""
        defaults = {name: c.values[c.default] for name, c in self.controls.items()}
        result = self.draw(**(defaults | ({"rng": self.rng} if self.random else {}) | values))
        if isinstance(result, Image.Image | str):
            return result
        figure = getattr(result, "figure", None)
        if isinstance(figure, Figure):
            plt.close(figure)  # or pyplot would show it again under the cell
            return to_image(figure)
        if hasattr(result, "_repr_html_"):
            return result._repr_html_()
        raise TypeError(
            f"The drawing function returned {type(result).__name__}. "
            "End it with `return` and its figure, axes, table or HTML."
        )

    def at(self, positions: tuple[int, ...], redraws: int = 0) -> Image.Image | str:
        """The picture with each control at a position, after so many presses of New draw."""
        chosen = zip(self.controls.items(), positions, strict=True)
        values = {name: control.values[i] for (name, control), i in chosen}
        return self.render(**values, **({"rng": self.rng + redraws} if self.random else {}))

    def still(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The default picture with its values stated, as a notebook output's data and metadata."""
        chosen = ",  ".join(f"{c.label}: {c.texts[c.default]}" for c in self.controls.values())
        caption = f"{chosen}.  Run the cell for the controls."
        data = {"text/plain": repr(self)}
        if isinstance(self._first, str):
            note = f"<p><small>{html.escape(caption)}</small></p>"
            return data | {"text/html": live.as_text(note + self._first)}, {}
        png, size = png_output(_captioned(self._first, caption))
        return data | {"image/png": png}, {"image/png": size}

    def frames(self) -> dict[str, Any]:
        """What a handout stores: a frame per combination, the last control varying fastest."""
        kept = [control.in_handout for control in self.controls.values()]
        if (total := math.prod(map(len, kept))) > MOST_FRAMES:
            raise ValueError(
                f"This explorer has {total:,} combinations, and a handout holds {MOST_FRAMES}. "
                "Give a control fewer values for the handout: Slider(values, handout=[...])."
            )
        controls = [
            {"label": c.label, "kind": c.kind, "play": c.play}
            | {
                "texts": [c.texts[i] for i in c.in_handout],
                "default": c.in_handout.index(c.default),
            }
            for c in self.controls.values()
        ]
        return {
            "controls": controls,
            "frames": [_frame(self.at(p)) for p in itertools.product(*kept)],
        }

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data, metadata = self.still()
        use = os.environ.get("COURSE_EXPLORERS", "live")
        if use == "frames":
            data[FRAMES_TYPE] = self.frames()
        elif use == "live":
            panel = live.Panel(list(self.controls.values()), self.at, self._first, self.random)
            data[live.WIDGET_TYPE] = panel.reference()
        return data, metadata | {"explorer": True}

    def __repr__(self) -> str:
        return f"Explorer({', '.join(self.controls)})"


def _check_names(draw: Callable[..., Any], controls: dict[str, Any]) -> None:
    """Refuse a control that `draw` does not take, and say where it belongs if that is known."""
    takes = inspect.signature(draw).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in takes.values()):
        return
    for name in controls:
        if name in takes:
            continue
        possible = ", ".join(each for each in takes if each != "rng") or "none"
        cure = f"Remove {name}= from Explorer(...)."
        # A view, such as step_sizes(...), returns a function that was defined inside it.
        view_name = getattr(draw, "__qualname__", "").partition(".<locals>")[0]
        view = getattr(inspect.getmodule(draw), view_name, None)
        if inspect.isfunction(view) and name in inspect.signature(view).parameters:
            cure = f"Move {name}= inside the brackets of {view_name}(...)."
        raise TypeError(f"This explorer has no control {name}. Its controls: {possible}. {cure}")


def _frame(picture: Image.Image | str) -> dict[str, Any]:
    if isinstance(picture, str):
        return {"html": picture}
    coarser = picture.point(lambda level: 5 * round(level / 5))  # smaller, and looks the same
    webp = encode(coarser, "webp", lossless=True, quality=50, method=2)
    return {"webp": base64.b64encode(webp).decode()} | page_size(picture)


def _captioned(picture: Image.Image, caption: str) -> Image.Image:
    strip = Figure(figsize=(picture.width / DPI, 0.32), layout="constrained", facecolor="#F0F0F0")
    size = min(9.5, picture.width / len(caption))  # small enough to fit on one line
    strip.text(0.01, 0.5, literal(caption), va="center", size=size, color="#444444")
    return stacked(to_image(strip), picture)
