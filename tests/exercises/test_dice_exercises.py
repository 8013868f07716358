"""Lesson 1's exercises, answered as students might: in other words than the package's own."""

import random

import numpy as np
import pandas as pd
import pytest

from course_lib.exercises import check

OWN = random.Random(1)


def roll_until_it_fits(y, rng):
    while True:
        first, second = rng.integers(1, 7, size=2)
        if first + second == y:
            return first


def sweep_in_a_list(x, y, draw_x, draw_y, rng):
    state = [draw_x(y, rng)]
    return np.array([*state, draw_y(state[0], rng)])


def by_cumulative_sums(table, a, b, rng):
    a = int(np.searchsorted(table[:, b].cumsum(), rng.random() * table[:, b].sum(), "right"))
    return [a, OWN.choices(range(table.shape[1]), weights=table[a])[0]]


def both_from_the_old_state(table, a, b, rng):
    column, row = table[:, b], table[a]
    return OWN.choices(range(3), column)[0], OWN.choices(range(3), row)[0]


def restarts_with(sweep):
    def draws(start, sweeps, n, rng):
        rows = []
        for _ in range(n):
            state = start
            for _ in range(sweeps):
                state = sweep(*state, rng)
            rows.append(state)
        return pd.DataFrame(rows, columns=["X", "Y"])

    return draws


def without_the_highest_x(x, y, rng):
    x = rng.integers(max(1, y - 6), min(6, y - 1))
    return x, x + rng.integers(1, 7)


def sum_first(x, y, rng):
    y = x + OWN.randint(1, 6)
    return OWN.randint(max(1, y - 6), min(6, y - 1)), y


def recording_too_early(redraw_die, start, least, sweeps, rng):
    faces, rows = start.copy(), []
    for _ in range(sweeps):
        rows.append(list(faces))
        for i in range(len(faces)):
            faces[i] = redraw_die(faces, i, least, rng)
    return rows


@pytest.mark.parametrize(
    ("number", "answer"),
    [
        ("1.1", 140_000),
        ("1.1", 7000 * 4.5**2),
        ("1.2", lambda x, rng: OWN.randint(x + 1, x + 6)),
        ("1.2", lambda x, rng: x + np.ceil(6 * rng.random(1))),
        ("1.3", roll_until_it_fits),
        ("1.3", lambda y, rng: rng.choice([x for x in range(1, 7) if 1 <= y - x <= 6])),
        ("1.4", sweep_in_a_list),
        ("1.5", 21.0),
        ("1.6", by_cumulative_sums),
        ("1.7", (0.5, 0.33, 0.17)),
    ],
)
def test_other_correct_answers_pass(number, answer):
    verdict = check(number, answer)
    assert verdict.status == "correct", verdict


@pytest.mark.parametrize(
    ("number", "answer", "diagnosis"),
    [
        ("1.1", 31_500, "square of that ratio"),
        ("1.1", 139, "Square both sides"),
        ("1.1", 556_000, "two standard errors"),
        ("1.2", lambda x, rng: OWN.randint(2, 12), "ignore x"),
        ("1.2", lambda x, rng: rng.choice(range(x + 1, x + 6)), "never shows a 6"),
        ("1.3", lambda y, rng: y - OWN.randint(1, 6), "cannot show every face"),
        ("1.3", lambda y, rng: OWN.randint(1, 6), "ignore y"),
        ("1.4", lambda x, y, f, g, rng: [g(x, rng), f(y, rng)][::-1], "32% of them"),
        ("1.6", both_from_the_old_state, "old a"),
        ("1.7", [0.33, 0.33, 0.33], "not here"),
        ("1.A", restarts_with(without_the_highest_x), "highest possible x"),
        ("1.A", restarts_with(sum_first), "y first"),
        ("1.C", recording_too_early, "not before it"),
    ],
)
def test_traps_written_another_way_are_named(number, answer, diagnosis):
    verdict = check(number, answer)
    assert verdict.status == "mistake" and diagnosis in verdict.message, verdict


def test_giving_x_to_draw_x_is_explained():
    verdict = check("1.4", lambda x, y, f, g, rng: (f(x, rng), g(y, rng)))
    assert not verdict and "draw_x takes the sum y" in verdict.message, verdict


def test_leaving_out_the_top_face_is_named_although_it_raises_for_a_sum_of_two():
    verdict = check("1.3", lambda y, rng: rng.integers(max(1, y - 6), min(6, y - 1)))
    assert not verdict and "leaves out" in verdict.message, verdict


def test_a_sweep_that_assumes_a_square_table_fails():
    def square(table, a, b, rng):
        k = len(table)
        a = rng.choice(k, p=table[:, b] / table[:, b].sum())
        return a, rng.choice(k, p=table[a] / table[a].sum())

    assert not check("1.6", square)


def test_an_error_shows_the_input_in_the_students_names():
    def draw(total, rng):
        return rng.integers(max(1, total - 6), min(6, total - 1) + 1) + 0 / (total - 12)

    verdict = check("1.3", draw)
    assert verdict.status == "error" and verdict.evidence.startswith("total = 12\n")


def test_leaving_out_rng_shows_no_private_name():
    verdict = check("1.4", lambda x, y, draw_x, draw_y, rng: (draw_x(y), y))
    assert "draw_x() missing" in verdict.message and "_lent" not in repr(verdict)
