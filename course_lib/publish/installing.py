"""A first cell that installs the course, for notebooks that are opened on a host such as Colab."""

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

# The course's own version ranges are for a new environment, and would upgrade the host's packages.
# So it is installed alone, and what else is missing is installed with the rest held as it is.
SOURCE = """\
# Run this cell first. It installs the course if it is missing, and changes no other package.
def install_course(address):
    import importlib, importlib.util, pathlib, subprocess, sys, tempfile

    def pip(*arguments):
        command = [sys.executable, "-m", "pip", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            raise RuntimeError(f"The course could not be installed. pip says:\\n{{done.stderr}}")
        return done.stdout

    if importlib.util.find_spec("course_lib"):
        return
    print("Installing the course...")
    needed = "arviz_stats chardet ipywidgets numba openpyxl scipy seaborn sklearn tqdm".split()
    missing = [name for name in needed if not importlib.util.find_spec(name)]
    if missing:
        with tempfile.TemporaryDirectory() as folder:
            held = pathlib.Path(folder, "held.txt")
            held.write_text(pip("list", "--format=freeze"))
            packages = [name.replace("sklearn", "scikit-learn") for name in missing]
            pip("install", "--constraint", str(held), *packages)
    pip("install", "--no-deps", address)
    importlib.invalidate_caches()
    print("The course is installed.")


install_course({spec!r})"""


def install_cell(spec: str) -> NotebookNode:
    """`spec` is anything that pip accepts, such as a git URL or the address of a wheel."""
    return new_code_cell(SOURCE.format(spec=spec), id="install-course")
