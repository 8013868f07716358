"""Long work is done in short blocks, because compiled loops ignore Ctrl-C until they return."""

from collections.abc import Iterator
from time import perf_counter

from course_lib.data.progress import progress


def blocks(total: int, unit: str, *, first: int = 1, most: int = 65_536) -> Iterator[slice]:
    """Cut range(total) into slices of about 0.1 s of work; show a bar once a second has passed.

    The cuts depend on the clock, so the caller's results must not depend on where they fall.
    With `first` equal to `most`, every block has that size.
    """
    began, done, size, bar = perf_counter(), 0, first, None
    try:
        while done < total:
            block, before = slice(done, min(done + size, total)), perf_counter()
            yield block
            done, now = block.stop, perf_counter()
            if now - before < 0.05:
                size = min(4 * size, most)
            if block.start == 0:
                began = now  # the first block may have been spent compiling
            if bar is not None:
                bar.update(block.stop - block.start)
            elif now - began > 1 and done < total:
                bar = progress(None, unit, delay=0, total=total, initial=done)
    finally:
        if bar is not None:
            bar.close()
