"""`read_table` beside `pandas.read_csv`, which checks nothing, on a million rows."""

import statistics
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from course_lib import data
from tests.benchmarks.harness import timed


def tables(n):
    """Each table, with the options that pandas needs for its file."""
    rng = np.random.default_rng(0)
    points = pd.DataFrame(rng.normal(size=(n, 2)), columns=["x", "y"])
    penguins = data.load("penguins").sample(n, replace=True, random_state=0)
    yield "two columns of decimals", points, {}
    yield "the same, with decimal commas", points, {"sep": ";", "decimal": ","}
    yield "the same, with gaps", points.mask(rng.random((n, 2)) < 0.01), {}
    yield "whole numbers", pd.DataFrame(rng.integers(1000, size=(n, 3))).add_prefix("x"), {}
    yield "penguins: words, numbers and gaps", penguins, {}
    yield "a different name in every row", points.assign(name=points.index.map("p{}".format)), {}
    yield "quoted words with commas", points.assign(city=rng.choice(["Jung, Seoul", "Jeju"], n)), {}


def on_one_thread(read):
    with pd.option_context("mode.max_threads", 1):
        return read()


def run():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "table.csv"
        for work, table, options in tables(1_000_000):
            table.to_csv(file, index=False, **options)
            calls = partial(data.read_table, file), partial(pd.read_csv, file, **options)
            ours, theirs = (call().dropna(how="all").reset_index(drop=True) for call in calls)
            pd.testing.assert_frame_equal(ours, theirs)
            calls += (partial(on_one_thread, calls[1]),)
            times = [[timed(call)[0] for call in calls] for _ in range(3)]
            ours, theirs, single = map(statistics.median, zip(*times, strict=True))
            yield {
                "work": work,
                "read_table (ms)": 1000 * ours,
                "times pandas's, on one thread": ours / single,
                "times pandas's, on all cores": ours / theirs,
            }
