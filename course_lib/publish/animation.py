"""The README's animation: lesson 4's explorer, with its slider moving."""

from pathlib import Path

from PIL import Image

from course_lib.display import MUTED, SAMPLED, panels, use_style
from course_lib.display.pictures import stacked, to_image
from course_lib.samplers.examples import log_mixture
from course_lib.views.metropolis import step_sizes

SIGMAS = (0.05, 0.1, 0.2, 0.5, 1, 2, 3, 6, 10, 20, 40, 100)


def write_animation(path: Path) -> None:
    use_style()
    draw = step_sizes(log_mixture, start=1, span=(-6, 9), valleys=(0.02, 2.26))
    frames = [_with_slider(draw(sigma, 2000, 1), i) for i, sigma in enumerate(SIGMAS)]
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=900, loop=0)


def _with_slider(picture: Image.Image, position: int) -> Image.Image:
    figure, ax = panels(size=(8.4, 0.5))
    ax.plot([0, len(SIGMAS) - 1], [0, 0], color=MUTED, lw=4, solid_capstyle="round")
    ax.plot(position, 0, "o", color=SAMPLED, ms=16)
    ax.text(-1, 0, "σ", va="center", size=14)
    ax.text(len(SIGMAS), 0, f"{SIGMAS[position]:g}", va="center", size=14)
    ax.set_xlim(-8, len(SIGMAS) + 7)
    ax.set_axis_off()
    return stacked(to_image(figure), picture)
