"""The two ways to try an answer: on a fixed case, or by the frequencies of what it draws."""

import copy
import inspect
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from course_lib.display import EXACT, SAMPLED, legend_below, literal, panels

FALSE_ALARM = 1e-6  # for each Frequencies; an exercise has a handful at most
SECONDS = 0.4  # a slow answer is judged on fewer outcomes


class Case:
    """Call the answer with these arguments, and compare its result with the solution's.

    An answer that is a value has the one case `Case()`. `rtol` allows for rounding by hand.
    """

    def __init__(self, *arguments: Any, rtol: float = 1e-6) -> None:
        self.arguments, self.rtol = arguments, rtol

    def measure(self, answer: Callable[..., Any]) -> np.ndarray:
        result = np.asarray(answer(*copy.deepcopy(self.arguments)))
        return result if result.dtype == bool else result.astype(float)

    def alike(self, got: np.ndarray, other: np.ndarray) -> bool:
        return got.shape == other.shape and np.allclose(got, other, self.rtol, 1e-12, True)

    def passes(self, got: np.ndarray, solution: Callable[..., Any]) -> bool:
        return self.alike(got, self.measure(solution))

    def evidence(self, got: np.ndarray, solution: Callable[..., Any]) -> tuple[str, None]:
        expected = self.measure(solution)
        shapes = f"The result should be {_form(expected)}, and yours is {_form(got)}.\n"
        text = shapes if got.shape != expected.shape else ""
        if not self.arguments:  # the expected value would be the whole answer
            return text + f"You gave {_brief(got)}.", None
        given = zip(inspect.signature(solution).parameters, self.arguments, strict=False)
        rows = [*given, ("expected", expected), ("got", got)]
        return text + "\n".join(f"{name} = {_brief(value)}" for name, value in rows), None


@dataclass(frozen=True)
class Frequencies:
    """Use a random answer many times, and compare how often each outcome occurs with its law.

    `observe(answer, rng)` returns a list of independent outcomes, usually from one call, and is
    repeated until there are `n`. `law()` maps every possible outcome to its exact probability.
    `setting` says what was done, as in "One step from z = 0".
    """

    setting: str
    observe: Callable[[Any, np.random.Generator], Iterable[Hashable]]
    law: Callable[[], Mapping[Any, float]]
    n: int = 4000

    def measure(self, answer: Callable[..., Any]) -> Counter:
        rng, began = np.random.default_rng(0), perf_counter()
        seen: list[Hashable] = []
        for _ in range(self.n):
            seen.extend(self.observe(answer, rng))
            if len(seen) >= self.n or (perf_counter() - began > SECONDS and len(seen) > self.n / 4):
                break
        return Counter(seen)

    def alike(self, got: Counter, other: Counter) -> bool:
        """Fisher's exact test, outcome by outcome."""
        a, b = np.array([(got[o], other[o]) for o in got | other]).reshape(-1, 2).T
        pooled = (got.total() + other.total(), a + b, got.total())
        return _plausible(stats.hypergeom, a, pooled, level=1e-4)

    def passes(self, got: Counter, solution: Callable[..., Any]) -> bool:
        """The exact binomial test, outcome by outcome."""
        law = dict(self.law())
        if not got or any(law.get(outcome, 0) == 0 for outcome in got):
            return False
        counts, p = np.array([got[outcome] for outcome in law]), np.clip([*law.values()], 0, 1)
        return _plausible(stats.binom, counts, (got.total(), p), FALSE_ALARM)

    def evidence(self, got: Counter, solution: Callable[..., Any]) -> tuple[str, Figure | None]:
        law = dict(self.law())
        outcomes, total = list(law | got), max(got.total(), 1)
        table = pd.DataFrame(
            {
                "expected": [law.get(o, 0.0) for o in outcomes],
                "got": [got[o] / total for o in outcomes],
            },
            index=[_brief(outcome) for outcome in outcomes],
        )
        surprise = (table["got"] - table["expected"]).abs() / np.sqrt(table["expected"] + 1e-9)
        worst = table.iloc[np.argsort(-surprise.to_numpy())[:4]].to_string(float_format="%.3f")
        text = f"{self.setting}. The shares of {got.total():,} outcomes that differ most:\n{worst}"
        if len(got) == 1 < len(law):
            text += "\nEvery outcome was the same. Draw from the `rng` that is passed in."
        return text, _bars(table, self.setting) if 2 < len(table) <= 40 else None


def in_bins(edges: Iterable[float], cdf: Callable[[Any], Any]) -> tuple[Callable, dict[str, float]]:
    """For a continuous outcome: a function from numbers to their bins' names, and the bins' law."""
    cuts = np.array([*edges], dtype=float)
    inner = [f"{low:.3g} to {high:.3g}" for low, high in zip(cuts, cuts[1:], strict=False)]
    names = [f"below {cuts[0]:.3g}", *inner, f"above {cuts[-1]:.3g}"]

    def name(values: Any) -> list[str]:
        x = np.atleast_1d(np.asarray(values, dtype=float))
        return [
            names[i] if ok else "NaN" for i, ok in zip(cuts.searchsorted(x), x == x, strict=True)
        ]

    return name, dict(zip(names, np.diff([0, *cdf(cuts), 1]), strict=True))


def _plausible(family: Any, counts: np.ndarray, parameters: tuple, level: float) -> bool:
    tail = np.minimum(family.cdf(counts, *parameters), family.sf(counts - 1, *parameters))
    return bool(np.all(2 * len(counts) * tail > level))  # two tails, and Bonferroni's bound


def _form(result: np.ndarray) -> str:
    return f"an array of shape {result.shape}" if result.ndim else "a single value"


def _brief(value: Any) -> str:
    if callable(value):
        return inspect.getdoc(value) or getattr(value, "__name__", "a function")
    if isinstance(value, np.ndarray):
        digits: Any = {"float_kind": "{:.7g}".format if value.ndim == 0 else "{:.5g}".format}
        return np.array2string(value, threshold=60, separator=", ", formatter=digits).replace(
            "\n", ""
        )
    with np.printoptions(legacy="1.25", precision=4):  # 3, and not np.int64(3)
        return str(value)


def _bars(table: pd.DataFrame, title: str) -> Figure:
    figure, ax = panels(size=(8, 3.4))
    x = np.arange(len(table))
    ax.bar(x, table["got"], color=SAMPLED)
    ax.hlines(table["expected"], x - 0.45, x + 0.45, color=EXACT, linewidth=2.5)
    tilt = {"rotation": 45, "ha": "right"} if sum(map(len, table.index)) > 60 else {}
    ax.set_xticks(x, map(literal, table.index), size=9, **tilt)
    ax.set(title=title, ylabel="share of outcomes")
    legend_below(figure, {"yours": SAMPLED, "exact": {"color": EXACT}})
    return figure
