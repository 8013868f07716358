"""Lesson 1's project, with mistakes that a student might make."""

import numpy as np
import pandas as pd


# 1.A
def gibbs_draws(start, sweeps, n, rng):
    rows = []
    for _ in range(n):
        x, y = start
        for _ in range(sweeps):
            x = rng.integers(max(1, y - 6), min(6, y - 1))  # the highest face is left out
            y = x + rng.integers(1, 7)
        rows.append((x, y))
    return pd.DataFrame(rows, columns=["X", "Y"])


# 1.B
def redraw_die(faces, i, least, rng):
    return rng.integers(max(1, 50 - faces.sum() + faces[i]), 7)  # ignores `least`


# 1.C
def dice_chain(redraw_die, start, least, sweeps, rng):
    faces, states = start.copy(), []
    for _ in range(sweeps):
        for i in range(len(faces)):
            faces[i] = redraw_die(faces, i, least, rng)
        states.append(faces)  # the same array every time
    return np.array(states)
