"""The `course` command. Each subcommand imports what it needs, so that the others start quickly."""

import argparse
import io
import sys
from pathlib import Path

from course_lib.copies import copy_lessons
from course_lib.publish import NotebookError, lessons

STUDENT_FOLDER = Path("from-dice-to-topics")
INSTALL_HELP = "for Colab: write notebooks that install the course from SPEC, such as a git URL"


def main(argv: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows, output that goes to a file or a pipe may have no letters for a Korean name.
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = argparse.ArgumentParser(prog="course", description="From Dice to Topics")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("lab", help="open the lessons in JupyterLab", allow_abbrev=False)
    command.add_argument("--dir", type=Path, help="the folder for your own copies of the lessons")
    command.epilog = "Other options, such as --no-browser or --port=8890, go to JupyterLab."
    command.set_defaults(run=lab)

    command = commands.add_parser("handouts", help="export notebooks as offline HTML")
    command.add_argument("notebooks", nargs="*", help="numbers or paths; by default, all lessons")
    command.add_argument("--out", type=Path, default=Path("handouts"), help="default: handouts")
    command.add_argument("--no-solutions", action="store_true", help="leave the solutions out")
    command.add_argument("--install", type=requirement, metavar="SPEC", help=INSTALL_HELP)
    command.set_defaults(run=handouts)

    command = commands.add_parser("homework", help="make a notebook of a lesson's exercises")
    command.add_argument("lesson", help="a lesson's number, or a notebook's path")
    command.add_argument("--out", type=Path, default=Path("homework"), help="default: homework")
    command.add_argument("--only", nargs="+", default=[], metavar="NUMBER", help="such as 4.2 4.A")
    command.add_argument("--install", type=requirement, metavar="SPEC", help=INSTALL_HELP)
    command.set_defaults(run=homework)

    command = commands.add_parser("mark", help="mark a folder of handed-in notebooks")
    command.add_argument("folder", type=Path)
    command.add_argument("--out", type=Path, default=Path("marks.csv"), help="default: marks.csv")
    command.add_argument("--homework", type=Path, help="your own copy of the notebook that was set")
    command.add_argument(
        "--time-limit",
        type=float,
        default=60,
        metavar="SECONDS",
        help="for each statement and each check; default: %(default)s",
    )
    command.epilog = "This runs the students' code, with your rights on this computer."
    command.set_defaults(run=mark)

    command = commands.add_parser("figures", help="save each lesson's key pictures")
    command.add_argument("--out", type=Path, default=Path("figures"), help="default: figures")
    command.set_defaults(run=figures)

    command = commands.add_parser("refresh", help="run notebooks and store their outputs")
    command.add_argument("notebooks", nargs="*", type=Path, help="by default, a checkout's lessons")
    command.set_defaults(run=refresh)

    options, others = parser.parse_known_args(argv)
    if others and options.run is not lab:
        parser.error(f"unrecognised arguments: {' '.join(others)}")
    options.others = others
    try:
        options.run(options)
    except (NotebookError, OSError) as error:
        print(f"course: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def requirement(spec: str) -> str:
    if not spec.strip():
        raise argparse.ArgumentTypeError("give what pip should install, such as a git URL")
    return spec


def notebook(name: str) -> Path:
    """The lesson with this number, or else the notebook at this path."""
    if not name.isdecimal():
        return Path(name)
    if not 1 <= int(name) <= len(lessons()):
        raise NotebookError(f"There is no lesson {name}. There are 1 to {len(lessons())}.")
    return lessons()[int(name) - 1]


def in_checkout() -> bool:
    return not lessons()[0].is_relative_to(Path(__file__).parent)


def lab(options: argparse.Namespace) -> None:
    from jupyterlab.labapp import main as jupyter_lab

    folder = (options.dir or (lessons()[0].parent if in_checkout() else STUDENT_FOLDER)).resolve()
    first, *_ = copy_lessons(lessons(), folder)
    print(f"Your notebooks are in {folder}", flush=True)
    settings = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{first.name}"]
    jupyter_lab(["--ServerApp.ip=127.0.0.1", *settings, *options.others])


def handouts(options: argparse.Namespace) -> None:
    from course_lib.publish.handouts import build

    paths = [notebook(name) for name in options.notebooks] or lessons()
    index = build(paths, options.out, not options.no_solutions, options.install)
    print(f"Open {index}")


def homework(options: argparse.Namespace) -> None:
    from course_lib.publish.homework import write_homework

    lesson = notebook(options.lesson)
    for path in write_homework(lesson, options.out, options.only, options.install):
        print(f"Hand out {path}")


def mark(options: argparse.Namespace) -> None:
    from course_lib.publish.marking import mark_folder

    mark_folder(options.folder, options.out, options.homework, options.time_limit)


def figures(options: argparse.Namespace) -> None:
    from course_lib.publish.animation import write_animation
    from course_lib.publish.refresh import write_figures

    options.out.mkdir(parents=True, exist_ok=True)
    written = [path for lesson in lessons() for path in write_figures(lesson, options.out)]
    write_animation(options.out / "explorer.gif")
    print(f"Wrote {len(written)} pictures and an animation to {options.out}")


def refresh(options: argparse.Namespace) -> None:
    from course_lib.publish.refresh import refresh as refresh_one

    if not options.notebooks and not in_checkout():
        raise NotebookError("Name the notebooks to refresh: course refresh PATH.ipynb")
    for path in options.notebooks or lessons():
        print(f"{path.name}: {'refreshed' if refresh_one(path) else 'unchanged'}", flush=True)
