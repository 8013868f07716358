"""Two dice: X is the first die and Y the sum of both. The 36 possible pairs are equally likely.

A law of (X, Y) is a table with a row for each x in 1..6 and a column for each y in 2..12.
"""

import numpy as np
import pandas as pd
from numba import njit
from numpy.random import Generator
from numpy.typing import ArrayLike

from course_lib.samplers._common import Seed, blocks, count

START = (1, 2)
MAX_DRAWS = 100_000_000
MAX_SWEEPS = 100_000  # of one restart; after 60 the law is the target to every digit of a float

_X, _Y = pd.RangeIndex(1, 7, name="X"), pd.RangeIndex(2, 13, name="Y")


def roll_both(n: int, rng: Generator) -> pd.DataFrame:
    first = rng.integers(1, 7, size=n)  # the upper end, 7, is left out
    second = rng.integers(1, 7, size=n)
    return pd.DataFrame({"X": first, "Y": first + second})


@njit(cache=True)
def pick(low: int, high: int, rng: Generator) -> int:
    """One of low, low + 1, ..., high, all equally likely."""
    if high < low:
        raise ValueError("There is no value to pick: a die shows 1 to 6, and the sum is 2 to 12.")
    return low + int((high - low + 1) * rng.random())


@njit(cache=True)
def x_given_y(y: int, rng: Generator) -> int:
    """X | Y = y is uniform on the faces that leave 1 to 6 for the second die."""
    return pick(max(1, y - 6), min(6, y - 1), rng)


@njit(cache=True)
def y_given_x(x: int, rng: Generator) -> int:
    """Y | X = x is x plus a roll of the second die."""
    return x + pick(1, 6, rng)


@njit(cache=True)
def sweep(x: int, y: int, rng: Generator) -> tuple[int, int]:
    """One Gibbs sweep: redraw each variable in turn, given the newest value of the other."""
    x = x_given_y(y, rng)
    y = y_given_x(x, rng)
    return x, y


@njit(cache=True)
def restarts(n: int, sweeps: int, start: tuple[int, int], rng: Generator) -> np.ndarray:
    """The last states of n separate chains, with shape (n, 2)."""
    draws = np.empty((n, 2), dtype=np.int64)
    for i in range(n):
        x, y = start
        for _ in range(sweeps):
            x, y = sweep(x, y, rng)
        draws[i, 0], draws[i, 1] = x, y
    return draws


@njit(cache=True)
def _carry_on(path: np.ndarray, rng: Generator) -> None:
    for t in range(1, len(path)):
        path[t, 0], path[t, 1] = sweep(path[t - 1, 0], path[t - 1, 1], rng)


def direct(n: int, *, rng: Seed = None) -> pd.DataFrame:
    """n independent draws of (X, Y), made by rolling both dice."""
    return roll_both(count("n", n, most=MAX_DRAWS), np.random.default_rng(rng))


def gibbs(
    n: int, sweeps: int = 10, *, start: tuple[int, int] = START, rng: Seed = None
) -> pd.DataFrame:
    """n independent draws, each the last state of its own chain of `sweeps` Gibbs sweeps."""
    n, sweeps = count("n", n, most=MAX_DRAWS), count("sweeps", sweeps, least=0, most=MAX_SWEEPS)
    count("n × sweeps", n * sweeps, least=0, most=10**11)
    start, rng = _pair(start), np.random.default_rng(rng)
    draws = np.empty((n, 2), dtype=np.int64)
    size = 2**22 // (sweeps + 1)  # a small job is one block, so compiling it shows no progress bar
    for block in blocks(n, "draws", first=size, most=size):
        draws[block] = restarts(block.stop - block.start, sweeps, start, rng)
    return pd.DataFrame(draws, columns=["X", "Y"], copy=False)


def chain(sweeps: int, *, start: tuple[int, int] = START, rng: Seed = None) -> pd.DataFrame:
    """One long chain: the state after each of sweeps 1, 2, ..., without the start."""
    sweeps, start = count("sweeps", sweeps, most=MAX_DRAWS), _pair(start)
    path, rng = np.empty((sweeps + 1, 2), dtype=np.int64), np.random.default_rng(rng)
    path[0] = start
    for block in blocks(sweeps, "sweeps", first=2**20, most=2**20):
        _carry_on(path[block.start : block.stop + 1], rng)
    index = pd.RangeIndex(1, sweeps + 1, name="sweep")
    return pd.DataFrame(path[1:], index, ["X", "Y"], copy=False)


def half_steps(sweeps: int, *, start: tuple[int, int] = START, rng: Seed = None) -> pd.DataFrame:
    """The same chain in slow motion: the start, then the state after every single update."""
    states = np.vstack([_pair(start), chain(sweeps, start=start, rng=rng)])
    step = np.arange(2 * len(states) - 1)
    updated = pd.Categorical.from_codes(np.where(step, 2 - step % 2, 0), ["start", "X", "Y"])
    # Halfway through a sweep, x is already new and y is still old.
    x, y = states[(step + 1) // 2, 0], states[step // 2, 1]
    table = pd.DataFrame({"sweep": (step + 1) // 2, "updated": updated, "X": x, "Y": y})
    return table.rename_axis("step")


def joint() -> pd.DataFrame:
    """The target p(x, y): 1/36 wherever the second die, y - x, shows 1 to 6."""
    second = _Y.to_numpy() - _X.to_numpy()[:, None]
    return _table(((second >= 1) & (second <= 6)) / 36)


def frequencies(draws: pd.DataFrame) -> pd.DataFrame:
    """The share of the draws in each cell of the table, empty cells included."""
    if not isinstance(draws, pd.DataFrame) or not {"X", "Y"} <= set(draws) or draws.empty:
        raise ValueError("draws must be a DataFrame with columns X and Y, and at least one row.")
    row, column = _X.get_indexer(draws["X"]), _Y.get_indexer(draws["Y"])
    if (outside := (row < 0) | (column < 0)).any():
        x, y = draws[["X", "Y"]].iloc[outside.argmax()]
        raise ValueError(f"The draw X = {x}, Y = {y} is off the table: X is 1 to 6, Y is 2 to 12.")
    return _table(np.bincount(row * 11 + column, minlength=66).reshape(6, 11) / len(draws))


def exact_sweep(law: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The law of the state after one more sweep. Both tables have one axis per variable."""
    for axis in range(target.ndim):
        total = target.sum(axis, keepdims=True)
        conditional = target / np.where(total > 0, total, 1)  # p(this variable | the others)
        law = law.sum(axis, keepdims=True) * conditional  # forget the variable, then redraw it
    return law


def law_after(sweeps: int, *, start: tuple[int, int] = START) -> pd.DataFrame:
    """The exact law of one draw of `gibbs`, computed without random numbers."""
    sweeps, (x, y) = count("sweeps", sweeps, least=0, most=MAX_SWEEPS), _pair(start)
    law, target = np.outer(_X.isin([x]), _Y.isin([y])).astype(float), joint().to_numpy()
    for _ in range(sweeps):
        law = exact_sweep(law, target)
    return _table(law)


def total_variation(p: ArrayLike, q: ArrayLike) -> float:
    """½ Σ |p - q|: the share of probability that must be moved to turn one law into the other."""
    if isinstance(p, pd.Series | pd.DataFrame) and isinstance(q, type(p)):
        p, q = p.align(q, fill_value=0)  # a table of counts leaves out what was never seen
    p, q = np.asarray(p, dtype=float), np.asarray(q, dtype=float)
    if p.shape != q.shape:
        raise ValueError(f"The laws must have the same shape, not {p.shape} and {q.shape}.")
    for name, law in [("first", p), ("second", q)]:
        if (law < -1e-6).any():
            raise ValueError(f"The {name} law holds {law.min():g}, which is not a probability.")
        if not abs(law.sum() - 1) < 1e-6:
            raise ValueError(
                f"The {name} law sums to {law.sum():g}, not 1. Divide counts by their total, "
                "or turn draws into a law with dice.frequencies."
            )
    return float(np.abs(p - q).sum() / 2)


def _table(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values, _X.copy(), _Y.copy())


def _pair(start: tuple[int, int]) -> tuple[int, int]:
    if np.shape(start) != (2,):
        raise ValueError(f"start must be a pair (x, y), such as (1, 2), not {start!r}.")
    x, y = start
    x = count("The x of start", x, most=6)
    return x, count(f"With x = {x}, the sum y of start", y, least=x + 1, most=x + 6)
