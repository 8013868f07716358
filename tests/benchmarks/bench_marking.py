"""Marking a class of sixty, who hand in the homework of lesson 4, or the whole lesson."""

import csv
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from course_lib.publish.homework import homework
from course_lib.publish.marking import mark_folder
from course_lib.publish.running import lessons, read
from tests.benchmarks.harness import timed
from tests.publish.answering import answered


def time_marking(notebook, students):
    with TemporaryDirectory() as name, redirect_stdout(StringIO()):
        folder = Path(name)
        for student in range(students):
            nbformat.write(notebook, folder / f"{student}.ipynb")
        seconds, _ = timed(lambda: mark_folder(folder, folder / "marks.csv", None, 60))
        _, *rows = csv.reader((folder / "marks.csv").read_text("utf-8-sig").splitlines())
    if {status for row in rows for status in row[1:-2]} != {"correct"}:
        raise AssertionError(f"A right answer lost its mark: {rows}")
    return {"files": len(rows), "answers in each": len(rows[0]) - 3, "time (s)": seconds}


def run(students=60):
    lesson = lessons()[3]
    for kind, notebook in [("homework", homework(lesson)), ("whole lesson", read(lesson))]:
        yield {"handed in": kind} | time_marking(answered(notebook), students)
