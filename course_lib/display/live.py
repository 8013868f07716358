"""An explorer's widgets. They use Image and HTML, because Output can stall a headless run."""

import html
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from threading import RLock, Timer
from typing import Any

import ipywidgets as widgets
from IPython.core.getipython import get_ipython
from PIL import Image

from course_lib.display.controls import Control
from course_lib.display.pictures import encode, page_size

WIDGET_TYPE = "application/vnd.jupyter.widget-view+json"
PLAY_INTERVAL_MS = 700
PATIENCE_S = 0.25  # a move that takes longer says that it is working

# JupyterLab may run a control's callback on a thread of its own, and Matplotlib is not safe in two
# threads at once. So callbacks and cells take turns, as they do on one thread.
TURN = RLock()


class Panel:
    """A wrapping row of controls above the picture, which is redrawn as they move."""

    def __init__(
        self,
        controls: list[Control],
        picture_at: Callable[[tuple[int, ...], int], Image.Image | str],
        first: Image.Image | str,
        random: bool,
    ) -> None:
        self.view_at = lru_cache(maxsize=512)(lambda *where: _view(picture_at(*where)))
        self.redraws = 0
        self.inputs = [_input(control) for control in controls]
        self.status = widgets.HTML(layout={"min_width": "6em"})
        self.image = widgets.Image(format="png", layout={"max_width": "100%"})
        self.text = widgets.HTML()
        row = []
        for control, widget in zip(controls, self.inputs, strict=True):
            widget.observe(self.update, "index")
            row.append(_with_play(widget) if control.play else widget)
        if random:
            row.append(widgets.Button(description="New draw", icon="random"))
            row[-1].on_click(self.redraw)
        self.row = widgets.HBox([*row, self.status], layout={"flex_flow": "row wrap"})
        self.box = widgets.VBox()
        self.show(_view(first))
        _make_cells_take_turns()

    def reference(self) -> dict[str, Any]:
        """What a notebook's output holds in order to show the widgets."""
        return {"version_major": 2, "version_minor": 0, "model_id": self.box.model_id}

    def show(self, view: tuple[bytes, int] | str) -> None:
        if isinstance(view, str):
            self.text.value = view
        else:
            self.image.value, self.image.width = view
        self.box.children = (self.row, self.text if isinstance(view, str) else self.image)

    def update(self, _: Any = None) -> None:
        working = Timer(PATIENCE_S, setattr, (self.status, "value", "<i>Working…</i>"))
        working.start()
        try:
            with TURN:
                self.show(self.current_view())
        finally:
            working.cancel()
            working.join()
            self.status.value = ""

    def current_view(self) -> tuple[bytes, int] | str:
        """A move that fails or is interrupted must not leave the old picture under new values."""
        try:
            return self.view_at(tuple(widget.index for widget in self.inputs), self.redraws)
        except KeyboardInterrupt:
            return as_text("<b>Stopped.</b> Move a control to draw again.")
        except Exception as error:
            return as_text(f"<b>{type(error).__name__}:</b> {html.escape(str(error))}")

    def redraw(self, _: Any) -> None:
        self.redraws += 1
        self.update()


def as_text(markup: str) -> str:
    """Wrap HTML so that a dollar sign in it starts no formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


@cache
def _make_cells_take_turns() -> None:
    def begin(_: Any = None) -> None:
        TURN.acquire()

    def end(_: Any = None) -> None:
        with suppress(RuntimeError):  # the cell that is running now began without a turn
            TURN.release()

    if shell := get_ipython():
        shell.events.register("pre_run_cell", begin)
        shell.events.register("post_run_cell", end)


def _view(picture: Image.Image | str) -> tuple[bytes, int] | str:
    if isinstance(picture, str):
        return as_text(picture)
    return encode(picture, "png", compress_level=1), page_size(picture)["width"]


def _input(control: Control) -> Any:
    shared = {"options": control.texts, "index": control.default, "description": control.label}
    style = {"description_width": "initial"}
    margin = "2px 18px 2px 2px"
    if control.kind == "choice":
        layout = {"width": "max-content", "margin": margin}
        return widgets.Dropdown(**shared, style=style, layout=layout)
    width = f"{30 + len(control.label) + max(0, max(map(len, control.texts)) - 8)}ch"
    return widgets.SelectionSlider(**shared, style=style, layout={"width": width, "margin": margin})


def _with_play(slider: Any) -> Any:
    last = len(slider.options) - 1
    play = widgets.Play(value=slider.index, max=last, interval=PLAY_INTERVAL_MS, show_repeat=False)
    trait = {name.lstrip("_"): name for name in play.keys}  # ipywidgets 7 has _playing, _repeat

    def wrap_only_from_rest(_: Any = None) -> None:
        """Playing stops at the end, and pressing play there starts again."""
        is_playing = getattr(play, trait["playing"])
        play.set_trait(trait["repeat"], play.value == last and not is_playing)

    wrap_only_from_rest()
    play.observe(wrap_only_from_rest, ["value", trait["playing"]])
    widgets.jslink((play, "value"), (slider, "index"))
    return widgets.HBox([play, slider])
