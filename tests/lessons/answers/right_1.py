"""Lesson 1, answered correctly, in other ways than the solutions' own."""

import numpy as np
import pandas as pd

# 1.1
draws_needed = 139_000


# 1.2
def draw_y(x, rng):
    return rng.integers(x + 1, x + 7)


# 1.3
def draw_x(y, rng):
    faces = [x for x in range(1, 7) if 1 <= y - x <= 6]
    return faces[rng.integers(len(faces))]


# 1.4
def gibbs_sweep(x, y, draw_x, draw_y, rng):
    new_x = draw_x(y, rng)
    return [new_x, draw_y(new_x, rng)]


# 1.5
sweeps_needed = 21


# 1.6
def table_sweep(table, a, b, rng):
    rows, columns = table.shape
    a = rng.choice(rows, p=table[:, b] / sum(table[:, b]))
    b = rng.choice(columns, p=table[a] / sum(table[a]))
    return a, b


# 1.7
first_die = [0.5, 0.333, 0.167]


# 1.A
def gibbs_draws(start, sweeps, n, rng):
    states = [start] * n
    for _ in range(sweeps):  # all the chains advance together
        states = [gibbs_sweep(x, y, draw_x, draw_y, rng) for x, y in states]
    return pd.DataFrame({"Y": [y for _, y in states], "X": [x for x, _ in states]})


# 1.B
def redraw_die(faces, i, least, rng):
    others = np.delete(faces, i).sum()
    while True:
        face = rng.integers(1, 7)
        if others + face >= least:
            return face


# 1.C
def dice_chain(redraw_die, start, least, sweeps, rng):
    states = np.zeros((sweeps, len(start)))
    faces = np.array(start)
    for t in range(sweeps):
        for i in range(len(start)):
            faces[i] = redraw_die(faces, i, least, rng)
        states[t] = faces
    return states


# 1.8
def three_dice_sweep(a, b, c, rng):
    c = b + rng.integers(1, 7)
    b = a + draw_x(c - a, rng)  # the second and third dice have the sum c - a
    a = draw_x(b, rng)
    return a, b, c


# 1.9
table_letters = "c, d, a, b"


# 1.11
def unfair_conditional(y, p_first, p_second):
    second = dict(zip(range(1, 7), p_second, strict=True))
    weights = [p_first[x - 1] * second.get(y - x, 0) for x in range(1, 7)]
    return [weight / sum(weights) for weight in weights]
