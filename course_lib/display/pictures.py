"""From figures to small image files."""

import base64
import math
from collections.abc import Iterable
from io import BytesIO
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

DPI = 132
SHARPNESS = 1.5  # pixels in the file for each pixel on the page
READABLE_PX = 10  # the smallest lettering that a handout shows on a phone


def to_image(figure: Figure) -> Image.Image:
    buffer = BytesIO()
    margin = None if figure.get_constrained_layout() else "tight"
    figure.savefig(buffer, dpi=DPI, bbox_inches=margin, pil_kwargs={"compress_level": 0})
    image = Image.open(buffer).convert("RGB")
    image.info["lettering"] = smallest_lettering([figure])
    return image


def smallest_lettering(artists: Iterable[Artist]) -> float:
    """The size in points of the smallest text that these artists show, or infinity if none."""
    smallest = math.inf
    for artist in artists:
        if not artist.get_visible():
            continue
        if isinstance(artist, Text) and artist.get_text().strip():
            smallest = min(smallest, float(artist.get_fontsize()))
        smallest = min(smallest, smallest_lettering(artist.get_children()))
    return smallest


def stacked(top: Image.Image, picture: Image.Image) -> Image.Image:
    whole = Image.new("RGB", (picture.width, top.height + picture.height), "white")
    whole.paste(top)
    whole.paste(picture, (0, top.height))
    whole.info["lettering"] = min(_lettering(top), _lettering(picture))
    return whole


def encode(image: Image.Image, kind: str, **options: Any) -> bytes:
    """Save in full colour. A palette is smaller, but turns pale tints white and bands heat maps."""
    buffer = BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def page_size(image: Image.Image) -> dict[str, int]:
    """The picture's size on the page, and the least width at which its lettering is readable."""
    lettering_px = _lettering(image) * DPI / 72
    return {
        "width": round(image.width / SHARPNESS),
        "height": round(image.height / SHARPNESS),
        "least_width": math.ceil(image.width * READABLE_PX / lettering_px),
    }


def png_output(image: Image.Image) -> tuple[str, dict[str, int]]:
    """The data and metadata of a notebook's PNG output."""
    size = page_size(image)
    del size["height"]  # or JupyterLab would squash the picture in a narrow window
    return base64.b64encode(encode(image, "png")).decode(), size


def _lettering(image: Image.Image) -> float:
    return image.info.get("lettering", math.inf)
