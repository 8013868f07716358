"""What only a lecturer or an author runs: notebooks from top to bottom, handouts, figures."""

from pathlib import Path


class NotebookError(Exception):
    """A notebook cannot be read or run. The message names the notebook, the cell and the cause."""


def lessons() -> list[Path]:
    """The course's notebooks: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return sorted(package.glob("notebooks/*.ipynb")) or sorted(
        package.parent.glob("notebooks/*.ipynb")
    )
