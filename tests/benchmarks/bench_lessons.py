"""Each notebook from a fresh kernel, with an empty and a warm Numba cache; and its exercises."""

import os
import statistics
import tempfile
from functools import partial
from unittest.mock import patch

from course_lib import exercises
from course_lib.publish import running
from tests.benchmarks.harness import timed


def top_to_bottom(path):
    return timed(lambda: running.run(running.read(path), path, "live"))[0]


def check_times(lesson):
    for number, exercise in exercises.of_lesson(lesson).items():
        # The last mistake is the slowest to name: it is compared with all the others first.
        for code in [exercise.solution, exercise.mistakes[-1].code]:
            yield timed(partial(exercises.check, number, code if exercise.is_code else code()))[0]


def run():
    for path in running.lessons():
        with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
            first, *warm = (top_to_bottom(path) for _ in range(4))
        yield {
            "lesson": path.name[1],
            "warm (s)": statistics.median(warm),
            "first run (s)": first,
            "slowest exercise check (s)": max(check_times(path.name[1])),
        }
