"""From figures to small image files."""

import base64
from io import BytesIO
from typing import Any

from matplotlib.figure import Figure
from PIL import Image

DPI = 132
SHARPNESS = 1.5  # pixels in the file for each pixel on the page


def to_image(figure: Figure) -> Image.Image:
    buffer = BytesIO()
    margin = None if figure.get_constrained_layout() else "tight"
    figure.savefig(buffer, dpi=DPI, bbox_inches=margin, pil_kwargs={"compress_level": 0})
    return Image.open(buffer).convert("RGB")


def stacked(top: Image.Image, picture: Image.Image) -> Image.Image:
    whole = Image.new("RGB", (picture.width, top.height + picture.height), "white")
    whole.paste(top)
    whole.paste(picture, (0, top.height))
    return whole


def encode(image: Image.Image, kind: str, **options: Any) -> bytes:
    """Save in full colour. A palette is smaller, but turns pale tints white and bands heat maps."""
    buffer = BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def page_size(image: Image.Image) -> dict[str, int]:
    return {"width": round(image.width / SHARPNESS), "height": round(image.height / SHARPNESS)}


def png_output(image: Image.Image) -> tuple[str, dict[str, int]]:
    """The data and metadata of a notebook's PNG output."""
    return base64.b64encode(encode(image, "png")).decode(), {"width": page_size(image)["width"]}
