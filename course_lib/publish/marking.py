"""Marking a folder of handed-in notebooks. Every mark is a verdict of the checker."""

import ast
import csv
import itertools
import os
import shutil
import statistics
import unicodedata
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from multiprocessing.pool import ThreadPool
from pathlib import Path
from queue import Empty
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from time import monotonic

from jupyter_client.manager import KernelManager
from jupyter_core.utils import ensure_event_loop
from tqdm import tqdm

from course_lib.exercises.catalogue import OWN_FILE
from course_lib.publish import NotebookError, running
from course_lib.publish.homework import exercise_for
from course_lib.publish.submission import Statement, Submission

START_UP_S = 300
# The exercises are loaded before any of the student's code runs.
PREAMBLE = """
from sys import exit, exit as quit
def _marker():
    from course_lib.exercises.catalogue import find
    from course_lib.exercises.checker import judge
    exercises = {{number: find(number) for number in {numbers!r}}}
    def mark(number, answer):
        verdict = judge(number, exercises[number], answer)
        return verdict.status + " " + verdict.message
    return mark
_marker = _marker()
"""


class Raised(Exception):
    """The student's code raised an error."""


class Stopped(Exception):
    """The kernel died or ran out of time, and a new one is needed."""


@dataclass
class Row:
    statuses: dict[str, str]
    notes: list[str] = field(default_factory=list)
    mistakes: list[tuple[str, str]] = field(default_factory=list)  # number and message


class Kernel(ExitStack):
    """A kernel in a scratch folder. It starts when it is first used, and again after `close`."""

    def __init__(self, numbers: list[str], own: Path | None, time_limit: float) -> None:
        super().__init__()
        self.numbers, self.own, self.time_limit = numbers, own, time_limit
        self.manager: KernelManager | None = None

    def run(self, code: str, expression: str = "None") -> str:
        """Run the code, and then give the value of the expression."""
        if self.manager is None or not self.manager.has_kernel:
            self._start()
        return self._send(code, expression, self.time_limit)

    def _start(self) -> None:
        scratch = self.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        if self.own and (self.own / OWN_FILE).is_file():
            shutil.copy(self.own / OWN_FILE, scratch)
        self.callback(ensure_event_loop().close)
        self.manager = KernelManager(**running.kernel_settings())
        environment = running.environment("still") | {"OMP_NUM_THREADS": "1"}
        self.manager.start_kernel(cwd=scratch, env=environment, stdout=DEVNULL, stderr=DEVNULL)
        self.callback(self.manager.shutdown_kernel, now=True)
        self.client = self.manager.client()
        self.client.start_channels(iopub=False, stdin=False, hb=False)  # no output is received
        self.callback(self.client.stop_channels)
        try:
            self._send(PREAMBLE.format(numbers=self.numbers), "None", START_UP_S)
        except (Raised, Stopped) as error:
            raise NotebookError(f"The checker cannot start in a kernel: {error}.") from error

    def _send(self, code: str, expression: str, seconds: float) -> str:
        quietly = {"silent": True, "allow_stdin": False, "stop_on_error": False}
        self.client.execute(code, user_expressions={"value": expression}, **quietly)
        deadline = monotonic() + seconds
        while self.manager and self.manager.is_alive() and monotonic() < deadline:
            with suppress(Empty):
                reply = self.client.get_shell_msg(timeout=0.2)["content"]
                reply = reply.get("user_expressions", {}).get("value", reply)
                if reply["status"] != "ok":
                    raise Raised(f"{reply['ename']}: {reply['evalue']}")
                return ast.literal_eval(reply["data"]["text/plain"])
        late = monotonic() >= deadline
        self.close()
        raise Stopped(f"stopped after {seconds:g} seconds" if late else "the kernel died")


def mark_folder(folder: Path, out: Path, homework: Path | None, time_limit: float) -> None:
    """Write a row of `out` for each notebook in `folder`, and print the commonest mistakes."""
    if out.suffix.lower() != ".csv" or time_limit <= 0:
        raise NotebookError("--out must name a .csv file, and --time-limit must be above zero.")
    own: Path | None = (homework.parent if homework else Path()).resolve()
    if own and own.is_relative_to(folder.resolve()):
        if (own / OWN_FILE).exists():
            print(f"{own / OWN_FILE} is not used: it is among the submissions.")
        own = None
    handed_in = {path: _read(path) for path in _notebooks(folder)}
    readable = [each for each in handed_in.values() if isinstance(each, Submission)]
    if homework:
        running.read(homework)  # for its clear errors
    names = _names(_numbers_set([Submission(homework)] if homework else readable), own)
    _make_way(out)

    def row(submission: Submission | str) -> Row:
        if isinstance(submission, str):
            return Row(dict.fromkeys(names, "error"), [submission])
        with Kernel(list(names), own, time_limit) as kernel:
            return mark(submission, names, kernel)

    with ThreadPool(os.cpu_count()) as pool:
        marked = pool.imap(row, handed_in.values())
        rows = list(tqdm(marked, desc="Marking", total=len(handed_in), unit="file", leave=False))

    # The byte-order mark tells Excel that the file is UTF-8.
    with out.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        table = csv.writer(file)
        table.writerow(["file", *names, "total", "note"])
        for path, each in zip(handed_in, rows, strict=True):
            statuses = list(each.statuses.values())
            name = _as_text(path.relative_to(folder).as_posix())
            note = _as_text("; ".join(dict.fromkeys(each.notes)))
            table.writerow([name, *statuses, statuses.count("correct"), note])
    noted = sum(bool(each.notes) for each in rows)
    print(f"Wrote {out}. Files: {len(rows)}. With a note: {noted}. Total out of: {len(names)}.")
    mistakes = Counter(mistake for each in rows for mistake in each.mistakes)
    print("The commonest named mistakes:" if mistakes else "No named mistake was made.")
    for (number, message), count in mistakes.most_common(5):
        print(f"  {count} of {len(rows)}, in {number}: {message}")


def mark(submission: Submission, names: dict[str, str], kernel: Kernel) -> Row:
    """Check each answer. `names` gives, for each number, the name in its stub."""
    row = Row({}, [f"cell {place}: a syntax error" for place in submission.broken])
    fatal: list[Statement] = []
    missing = []
    for number, name in names.items():
        answer = submission.answer(number, name)
        if answer is None:
            row.statuses[number] = "error" if submission.has_broken(name) else "unattempted"
            missing.append(number)
            continue
        statements, expression = answer
        row.notes += _prepare(kernel, statements, fatal)
        try:
            verdict = kernel.run("", f"_marker({number!r}, ({expression}))")
            status, _, message = verdict.partition(" ")
        except (Raised, Stopped) as error:
            status, message = "error", str(error)
        row.statuses[number] = status
        if status == "mistake":
            row.mistakes.append((number, message))
        if status == "error":
            row.notes.append(f"{number}: {message:.200}")
    if missing:
        row.notes.append(f"no answer found: {', '.join(missing)}")
    unmarked = (set(submission.checks) | set(submission.was_set)) - set(names)
    if unmarked:
        row.notes.append(f"not marked: {', '.join(sorted(unmarked, key=_in_order))}")
    return row


def _prepare(kernel: Kernel, statements: list[Statement], fatal: list[Statement]) -> list[str]:
    """Run the statements, and note each failure. One that costs the kernel joins `fatal`."""
    # If a statement fails, what an earlier answer left under its names must not stand in for it.
    bound = sorted({name for statement in statements for name in statement.binds})
    with suppress(Raised, Stopped):
        kernel.run(f"for _name in {bound}: globals().pop(_name, None)")
    notes = []
    for statement in statements:
        try:
            if statement not in fatal:
                kernel.run(statement.code)
        except Raised as error:
            notes.append(f"cell {statement.cell}: {error!s:.200}")
        except Stopped as error:
            fatal.append(statement)
            return [f"cell {statement.cell}: {error}", *_prepare(kernel, statements, fatal)]
    return notes


def _notebooks(folder: Path) -> list[Path]:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and ".ipynb_checkpoints" not in path.relative_to(folder).parts
        and not path.name.startswith(("._", ".DS_Store"))
    ]
    notebooks = [path for path in files if path.suffix.lower() == ".ipynb"]
    if not notebooks:
        raise NotebookError(f"{folder} is not a folder with .ipynb files in it.")
    if others := [str(path.relative_to(folder)) for path in files if path not in notebooks]:
        print(f"Not notebooks, and so not marked: {', '.join(others)}")
    return notebooks


def _read(path: Path) -> Submission | str:
    try:
        return Submission(path)
    except Exception as error:  # nbformat raises many kinds on malformed files
        return f"not a readable notebook ({error!s:.100})"


def _numbers_set(submissions: list[Submission]) -> set[str]:
    """The homework that most notebooks say they are, or else every number in any of them."""
    declared = [each.was_set for each in submissions if each.was_set]
    if 2 * len(declared) >= len(submissions):
        return {number for numbers in statistics.multimode(declared) for number in numbers}
    return {number for each in submissions for number in each.numbers}


def _names(numbers: set[str], own: Path | None) -> dict[str, str]:
    """For each of the numbers that the checker knows, in order, the name in its stub."""
    names = {}
    for number in sorted(numbers, key=_in_order):
        if exercise := exercise_for(number, own):
            names[number] = exercise.solution.__name__
        else:
            print(f"{number} is not marked: it has a written answer, or needs your {OWN_FILE}.")
    return names


def _make_way(out: Path) -> None:
    """Keep an earlier table, to which the lecturer may have added marks."""
    out.parent.mkdir(parents=True, exist_ok=True)
    if out.exists():
        spare_names = (out.with_stem(f"{out.stem}-old-{i}") for i in itertools.count(1))
        spare = out.rename(next(path for path in spare_names if not path.exists()))
        print(f"The earlier {out.name} is now {spare.name}.")


def _in_order(number: str) -> list[str]:
    """4.9 comes before 4.10, and that before 4.A."""
    return [part.zfill(9) if part.isdecimal() else part for part in number.split(".")]


def _as_text(text: str) -> str:
    """Join the Hangul syllables that macOS splits, and keep Excel from seeing a formula."""
    text = unicodedata.normalize("NFC", text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
