"""Running a notebook from top to bottom, in a fresh kernel of this Python."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import ensure_event_loop
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode

from course_lib.publish import NotebookError
from course_lib.publish import lessons as lessons

TERMINAL_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


def read(path: Path) -> NotebookNode:
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
        nbformat.validate(notebook)
    except OSError as error:
        raise NotebookError(f"{path}: {error.strerror}.") from error
    except Exception as error:  # nbformat raises many kinds on malformed files
        reason = str(error).splitlines()[0]
        raise NotebookError(f"{path} is not a valid notebook: {reason}") from error
    return notebook


def kernel_settings() -> dict[str, Any]:
    # With no folders to search, "python3" is this interpreter, whatever other kernels exist.
    only_ours = KernelSpecManager(kernel_dirs=[])
    return {"kernel_spec_manager": only_ours, "transport_encryption": "auto"}


def environment(explorers: str) -> dict[str, str]:
    return os.environ | {"COURSE_EXPLORERS": explorers, "TQDM_DISABLE": "1"}


def run(
    notebook: NotebookNode, path: Path, explorers: str, on_cell: Callable[[], Any] = lambda: None
) -> NotebookNode:
    """Fill in the outputs of `notebook`, which was read from `path`. The file is not touched.

    `explorers` is "still" or "frames". `on_cell` is called as each cell starts.
    """
    current = 0

    def check(cell: NotebookNode, cell_index: int, **_: Any) -> None:
        # An error in displaying a result leaves an output, but nbclient counts it a success.
        errors = [output for output in cell.outputs if output.output_type == "error"]
        if errors and "raises-exception" not in cell.metadata.get("tags", []):
            raise failure(cell_index, f"{errors[0].ename}: {errors[0].evalue}")

    def failure(index: int, cause: str) -> NotebookError:
        first_line = notebook.cells[index].source.strip().split("\n")[0][:60]
        cause = TERMINAL_COLOURS.sub("", cause)
        return NotebookError(f"{path.name}, cell {index + 1} (`{first_line}`): {cause}")

    def start(cell_index: int, **_: Any) -> None:
        nonlocal current
        current = cell_index
        on_cell()

    ensure_event_loop(prefer_selector_loop=True)  # Windows's usual loop cannot wait on ZeroMQ
    client = NotebookClient(
        notebook,
        km=AsyncKernelManager(**kernel_settings()),
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        extra_arguments=["--log-level=CRITICAL"],  # or the kernel logs a traceback on Ctrl-C
        on_cell_start=start,
        on_cell_executed=check,
    )
    # nbclient's imitation of the Output widget can hang. Without it, what `interact` draws stays
    # among the cell's outputs.
    client.comm_open_handlers.clear()
    try:
        client.execute(cwd=str(path.parent), env=environment(explorers), cleanup_kc=True)
    except (CellExecutionError, DeadKernelError) as error:
        raise failure(current, str(error).strip().splitlines()[-1]) from error
    return notebook
