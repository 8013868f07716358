"""Notebooks as offline HTML files, in which the explorers still work."""

import os
from collections.abc import Iterable
from functools import cache
from multiprocessing.pool import ThreadPool
from pathlib import Path

from jupyter_core.utils import ensure_event_loop
from tqdm import tqdm

from course_lib.publish import companions, running
from course_lib.publish.handouts import folder, pages
from course_lib.publish.handouts.chapter import Chapter, as_chapter
from course_lib.publish.handouts.markup import parse
from course_lib.publish.homework import restore_stubs
from course_lib.publish.running import NotebookError

MOST_KERNELS = 4


def build(
    paths: Iterable[Path], out: Path, solutions: bool = True, install: str | None = None
) -> Path:
    """Run each notebook and write its handout into `out`. Return the path of the folder's index.

    A notebook that fails keeps its earlier handout. The others are written, and then it is named
    in a NotebookError. With `install`, each handout links to a notebook that installs the course
    from there.
    """
    notebooks = {path.resolve(): running.read(path) for path in map(Path, paths)}
    if not solutions:
        for path, notebook in notebooks.items():
            restore_stubs(notebook, path.parent)  # before the run, so no output shows an answer
    out = Path(out)
    out.mkdir(parents=True, exist_ok=True)
    index, names = folder.file_names(out, notebooks)
    beside = {path: (out / name).with_suffix(".ipynb") for path, name in names.items()}
    for path in beside.values() if install else []:
        companions.require_free(path)
    chapters: dict[Path, Chapter] = {}
    failures: list[str] = []

    def export(path: Path) -> None:
        try:
            running.run(notebooks[path], path, "frames", progress.update)
            chapters[path] = as_chapter(notebooks[path], path, solutions)
        except NotebookError as error:
            failures.append(str(error))
        finally:
            ensure_event_loop().close()  # nbclient leaves one open in each thread

    sizes = {path: len(notebook.cells) for path, notebook in notebooks.items()}
    with (
        tqdm(desc="Running", total=sum(sizes.values()), unit="cell", leave=False) as progress,
        ThreadPool(min(os.cpu_count() or 1, MOST_KERNELS)) as pool,
    ):
        longest_first = sorted(sizes, key=lambda path: -sizes[path])
        pool.map(export, longest_first, chunksize=1)

    # Links are made only now, when it is known which handouts there will be.
    entries = folder.entries(out) | {names[path]: c.entry for path, c in chapters.items()}
    entries = folder.in_order(entries)
    made = {path: names[path] for path in chapters}
    bodies = {names[path]: chapter.body for path, chapter in chapters.items()}

    @cache
    def sections(name: str) -> set[str] | None:
        if name not in entries:
            return None
        return pages.ids_in(bodies.get(name) or parse((out / name).read_text(encoding="utf-8")))

    for path, chapter in chapters.items():
        pages.link(chapter, path, made, sections)
        download = companions.companion(notebooks[path], install, solutions) if install else None
        companions.replace(beside[path], download)
        link = beside[path].name if install else ""
        folder.write(out / names[path], pages.handout(chapter, names[path], entries, index, link))
    if chapters:
        folder.write(out / index, pages.index(entries))
    if failures:
        raise NotebookError("\n".join(sorted(failures)))
    return out / index
