"""A histogram of draws as one artist, which an explorer can redraw quickly."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from course_lib.display import SAMPLED

Span = tuple[float, float]


def histogram(
    ax: Axes, draws: np.ndarray, span: Span, bins: int = 75, weights: Any = None, **look: Any
) -> float:
    """Draw the density of the draws within the span, and return its greatest height."""
    totals, edges = np.histogram(draws, bins, span, weights=weights)
    heights = totals / ((totals.sum() or 1) * (edges[1] - edges[0]))
    ax.stairs(heights, edges, color=SAMPLED, fill=True, alpha=0.75, **look)
    return heights.max()
