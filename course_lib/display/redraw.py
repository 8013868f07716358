"""Quick redrawing: axes, ticks and labels cost far more than data, so they are drawn once."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from course_lib.display.pictures import smallest_lettering


def redrawn(figure: Figure) -> Callable[[Callable[..., None]], Callable[..., Image.Image]]:
    """Decorate a function that adds data to `figure`, so that each call returns a new picture.

    What the figure holds now is the backdrop, and fixes the layout. The function may add artists,
    which go on top, and set titles, axis labels and limits; all that is undone after each call.
    It must leave ticks, scales and the backdrop's artists alone. Nothing is autoscaled.
    """
    canvas = FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    backdrop = {artist for ax in figure.axes for artist in ax.get_children()}
    lettering = smallest_lettering([figure])
    titles = [ax.get_title() for ax in figure.axes]
    for ax in figure.axes:
        ax.set_autoscale_on(False)
        ax.title.set_animated(True)  # animated artists are left out of a full draw

    def frames() -> tuple[Any, ...]:
        return tuple(
            (a.get_xlim(), a.get_ylim(), a.get_xlabel(), a.get_ylabel()) for a in figure.axes
        )

    @lru_cache(maxsize=16)
    def background(key: tuple[Any, ...]) -> Any:
        canvas.draw()
        return canvas.copy_from_bbox(figure.bbox)

    def added() -> list[Any]:
        new = [a for ax in figure.axes for a in ax.get_children() if a not in backdrop]
        return sorted(new, key=lambda artist: artist.zorder)

    def undo() -> None:
        for artist in added():
            artist.remove()
        for ax, title, (xlim, ylim, xlabel, ylabel) in zip(figure.axes, titles, start, strict=True):
            ax.set(title=title, xlim=xlim, ylim=ylim, xlabel=xlabel, ylabel=ylabel, prop_cycle=None)
            ax.containers.clear()

    start = frames()

    def decorate(draw: Callable[..., None]) -> Callable[..., Image.Image]:
        @wraps(draw)
        def picture(*args: Any, **values: Any) -> Image.Image:
            try:
                draw(*args, **values)
                artists = [*added(), *(ax.title for ax in figure.axes)]
                for artist in artists:
                    artist.set_animated(True)
                for ax in figure.axes:
                    ax.apply_aspect()
                canvas.restore_region(background(frames()))
                for artist in artists:
                    figure.draw_artist(artist)
                pixels = canvas.buffer_rgba()
                image = Image.frombytes("RGB", canvas.get_width_height(), pixels, "raw", "RGBX")
                image.info["lettering"] = min(lettering, smallest_lettering(artists))
                return image
            finally:
                undo()

        return picture

    return decorate
