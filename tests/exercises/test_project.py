"""Whose function a project runs, and what it says."""

import numba
import numpy as np
import pytest

from course_lib.exercises import Project, catalogue, check, of_lesson

DRAWS = np.array([[0.0, 1, 4, 6], [1, 3, 5, 9]])
REFERENCE = of_lesson("4")["4.C"].solution


@pytest.fixture
def project():
    catalogue.LATEST.clear()
    yield Project(4)
    catalogue.LATEST.clear()


def test_the_latest_verdict_decides(project, capsys):
    calls = []

    def mine(draws):
        calls.append(draws)
        return REFERENCE(draws)

    assert check("4.C", mine)
    calls.clear()
    project.split_rhat(DRAWS)
    assert len(calls) == 1 and "YOUR split_rhat" in capsys.readouterr().out

    assert not check("4.C", lambda draws: 1.0)
    assert project.split_rhat(DRAWS) == REFERENCE(DRAWS)
    assert len(calls) == 1 and "REFERENCE split_rhat" in capsys.readouterr().out


def test_a_shape_that_the_checker_forgave_does_not_reach_the_lesson(project):
    assert check("4.C", lambda draws: np.array([REFERENCE(draws)]))
    assert isinstance(project.split_rhat(DRAWS), float)


def test_a_compiled_answer_can_be_given_a_python_function(project):
    assert check("4.B", numba.njit(of_lesson("4")["4.B"].solution))
    states = project.run_chain(lambda z: -z @ z, np.zeros(2), 1.0, 5, np.random.default_rng(0))
    assert states.shape == (5, 2)


def test_a_misspelt_name_lists_the_right_ones(project):
    with pytest.raises(AttributeError, match="log_posterior, run_chain, split_rhat"):
        project.run_chains(DRAWS)
