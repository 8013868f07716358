"""Compiled code is kept on disk where that is possible, and the samplers work where it is not."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import course_lib

PROGRAM = """
from course_lib.samplers import bayesnet, dice, gmm, independent, lda, markov, metropolis
from course_lib.samplers.examples import log_mixture
print(log_mixture(0.0) < 0)
"""


@pytest.mark.parametrize("writable", [True, False])
def test_the_samplers_work_with_or_without_a_cache_folder(writable, tmp_path):
    package = tmp_path / "course_lib"
    no_caches = shutil.ignore_patterns("__pycache__", "sets")
    shutil.copytree(
        Path(course_lib.__file__).parent, package, ignore=no_caches, copy_function=shutil.copy
    )
    home = tmp_path / "home"
    if not writable:
        # A file where each folder should be stops even an administrator, as permissions do not.
        for module in list(package.rglob("__init__.py")):
            module.with_name("__pycache__").touch()
        home.touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(home))
    command = [sys.executable, "-W", "error", "-c", PROGRAM]
    assert subprocess.check_output(command, cwd=tmp_path, env=os.environ | homes).strip() == b"True"
    assert bool(list(tmp_path.rglob("*.nbi"))) == writable
