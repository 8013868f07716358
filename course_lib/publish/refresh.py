"""Regenerating what is committed beside the lessons' sources: their outputs and key pictures."""

import base64
from pathlib import Path

import nbformat

from course_lib.publish import running


def refresh(path: Path) -> bool:
    """Run a notebook and store its outputs, the same on every run. Say whether it changed."""
    before = path.read_bytes()
    notebook = running.run(running.read(path), path, "still")
    notebook.metadata.pop("widgets", None)
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        cell.metadata.pop("execution", None)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for output in cell.outputs:
                if "alt" in cell.metadata and "image/png" in output.get("data", {}):
                    output.metadata.setdefault("image/png", {})["alt"] = cell.metadata.alt
    after = (nbformat.writes(notebook) + "\n").encode()
    if path.read_bytes() != before:
        raise running.NotebookError(f"{path.name} was saved while it ran, so it is left as it is.")
    if after != before:
        scratch = path.with_suffix(".part")
        scratch.write_bytes(after)
        scratch.replace(path)
    return after != before


def write_figures(path: Path, folder: Path) -> list[Path]:
    """Save the stored picture of each cell whose metadata names a `figure`."""
    written = []
    for cell in running.read(path).cells:
        pictures = [
            o.data["image/png"] for o in cell.get("outputs", []) if "image/png" in o.get("data", {})
        ]
        if "figure" in cell.metadata and pictures:
            written.append(folder / f"{path.stem[:2]}_{cell.metadata.figure}.png")
            written[-1].write_bytes(base64.b64decode(pictures[0]))
    return written
