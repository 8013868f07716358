"""Two dice: X is the first die and Y the sum of both. The 36 possible pairs are equally likely.

A distribution of (X, Y) is a table with a row for each x in 1..6 and a column for each y in 2..12.
"""

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike

from course_lib.samplers._checks import count, fits_in_memory, probabilities
from course_lib.samplers._common import Seed, blocks, compiled

START = (1, 2)

_X, _Y = pd.RangeIndex(1, 7, name="X"), pd.RangeIndex(2, 13, name="Y")

# The algorithm


def roll_both(n: int, rng: Generator) -> pd.DataFrame:
    """Roll both dice n times. Each row holds the first die, X, and the sum, Y."""
    first = rng.integers(1, 7, size=n)  # the upper end, 7, is left out
    second = rng.integers(1, 7, size=n)
    return pd.DataFrame({"X": first, "Y": first + second})


@compiled
def pick(low: int, high: int, rng: Generator) -> int:
    """One of low, low + 1, ..., high, all equally likely."""
    if high < low:
        raise ValueError("There is no value to pick: a die shows 1 to 6, and the sum is 2 to 12.")
    return low + int((high - low + 1) * rng.random())


@compiled
def x_given_y(y: int, rng: Generator) -> int:
    """X | Y = y is uniform on the faces that leave 1 to 6 for the second die."""
    return pick(max(1, y - 6), min(6, y - 1), rng)


@compiled
def y_given_x(x: int, rng: Generator) -> int:
    """Y | X = x is x plus a roll of the second die."""
    return x + pick(1, 6, rng)


@compiled
def sweep(x: int, y: int, rng: Generator) -> tuple[int, int]:
    """One Gibbs sweep: redraw each variable in turn, given the newest value of the other."""
    x = x_given_y(y, rng)
    y = y_given_x(x, rng)
    return x, y


@compiled
def restarts(n: int, sweeps: int, start: tuple[int, int], rng: Generator) -> np.ndarray:
    """The last states of n separate chains, with shape (n, 2)."""
    draws = np.empty((n, 2), dtype=np.int64)
    for i in range(n):
        x, y = start
        for _ in range(sweeps):
            x, y = sweep(x, y, rng)
        draws[i] = x, y
    return draws


@compiled
def one_chain(sweeps: int, start: tuple[int, int], rng: Generator) -> np.ndarray:
    """The state of one chain after each sweep, with shape (sweeps, 2)."""
    draws = np.empty((sweeps, 2), dtype=np.int64)
    x, y = start
    for t in range(sweeps):
        x, y = sweep(x, y, rng)
        draws[t] = x, y
    return draws


def exact_sweep(law: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The distribution one sweep after `law`. Both tables have one axis per variable."""
    p = law
    for axis in range(target.ndim):
        total = target.sum(axis, keepdims=True)
        conditional = target / np.where(total > 0, total, 1)  # p(this variable | the others)
        p = p.sum(axis, keepdims=True) * conditional  # forget the variable, then redraw it
    return p


# Public calls


def direct(n: int, *, rng: Seed = None) -> pd.DataFrame:
    """n independent draws of (X, Y), made by rolling both dice."""
    return roll_both(_draws("n", n), np.random.default_rng(rng))


def gibbs(
    n: int, sweeps: int = 10, *, start: tuple[int, int] = START, rng: Seed = None
) -> pd.DataFrame:
    """n independent draws, each the last state of its own chain of `sweeps` Gibbs sweeps."""
    n, sweeps = _draws("n", n), count("sweeps", sweeps, least=0)
    start, rng = _pair(start), np.random.default_rng(rng)
    draws = np.empty((n, 2), dtype=np.int64)
    for block in blocks(n, "draws", size=1 + 10**6 // (1 + sweeps)):
        draws[block] = restarts(len(draws[block]), sweeps, start, rng)
    return pd.DataFrame(draws, columns=["X", "Y"], copy=False)


def chain(sweeps: int, *, start: tuple[int, int] = START, rng: Seed = None) -> pd.DataFrame:
    """One long chain: the state after each of sweeps 1, 2, ..., without the start."""
    sweeps = _draws("sweeps", sweeps)
    draws = one_chain(sweeps, _pair(start), np.random.default_rng(rng))
    return pd.DataFrame(draws, pd.RangeIndex(1, sweeps + 1, name="sweep"), ["X", "Y"], copy=False)


def half_steps(sweeps: int, *, start: tuple[int, int] = START, rng: Seed = None) -> pd.DataFrame:
    """The same chain in more detail: the start, then the state after every single update."""
    x, y = _pair(start)
    rows = [(0, "start", x, y)]
    for t, new_x, new_y in chain(sweeps, start=start, rng=rng).itertuples():
        rows.append((t, "X", new_x, y))  # halfway through a sweep, y is still the old one
        rows.append((t, "Y", new_x, new_y))
        y = new_y
    return pd.DataFrame(rows, columns=["sweep", "updated", "X", "Y"]).rename_axis("step")


def joint() -> pd.DataFrame:
    """The target p(x, y): 1/36 wherever the second die, y - x, shows 1 to 6."""
    second = _Y.to_numpy() - _X.to_numpy()[:, None]
    return _table(((second >= 1) & (second <= 6)) / 36)


def law_after(sweeps: int, *, start: tuple[int, int] = START) -> pd.DataFrame:
    """The exact distribution of one draw of `gibbs`, computed without random numbers."""
    x, y = _pair(start)
    target = joint().to_numpy()
    p = np.zeros_like(target)
    p[_X.get_loc(x), _Y.get_loc(y)] = 1
    for _ in range(count("sweeps", sweeps, least=0)):
        p = exact_sweep(p, target)
    return _table(p)


def frequencies(draws: pd.DataFrame) -> pd.DataFrame:
    """The proportion of the draws in each cell of the table, empty cells included."""
    if not isinstance(draws, pd.DataFrame) or not {"X", "Y"} <= set(draws) or draws.empty:
        raise ValueError("draws must be a DataFrame with columns X and Y, and at least one row.")
    row, column = _X.get_indexer(draws["X"]), _Y.get_indexer(draws["Y"])
    if (outside := (row < 0) | (column < 0)).any():
        x, y = draws[["X", "Y"]].iloc[outside.argmax()]
        raise ValueError(f"The draw X = {x}, Y = {y} is impossible: X is 1 to 6, Y is 2 to 12.")
    counts = np.bincount(row * 11 + column, minlength=66).reshape(6, 11)
    return _table(counts / len(draws))


def total_variation(p: ArrayLike, q: ArrayLike) -> float:
    """½ Σ |p - q|: the probability that must be moved to turn one distribution into the other."""
    if isinstance(p, pd.Series | pd.DataFrame) and isinstance(q, type(p)):
        p, q = p.align(q, fill_value=0)  # a table of counts leaves out what was never seen
    p, q = np.asarray(p, dtype=float), np.asarray(q, dtype=float)
    if p.shape != q.shape:
        raise ValueError(f"p and q must have the same shape, not {p.shape} and {q.shape}.")
    for table in (p, q):
        cure = "Divide counts by their total, or pass draws through dice.frequencies."
        probabilities(table.ravel().round(12), lambda: "One of the distributions", cure)
    return float(np.abs(p - q).sum() / 2)


def _table(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values, _X.copy(), _Y.copy())


# Checks


def _draws(name: str, value: int) -> int:
    n = count(name, value)
    fits_in_memory("The table of draws", 2 * n, f"Make {name} smaller.")
    return n


def _pair(start: tuple[int, int]) -> tuple[int, int]:
    if np.shape(start) != (2,):
        raise ValueError(f"start must be a pair (x, y), such as (1, 2), not {start!r}.")
    x, y = start
    x = count("The x of start", x, most=6)
    return x, count(f"With x = {x}, the sum y of start", y, least=x + 1, most=x + 6)
