"""The two ways to try an answer: on a fixed case, or by the frequencies of what it draws."""

import copy
import textwrap
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from course_lib.display import EXACT, SAMPLED, legend_below, literal, panels
from course_lib.exercises.results import WrongForm, agree, as_choices, brief, listed, pairs

ATOL = 1e-12
FALSE_ALARM = 1e-6  # the probability that one Frequencies fails a right answer
MISSED_DIAGNOSIS = 1e-3  # the probability that it tells two versions of one mistake apart


class Case:
    """Call the answer with these arguments, and compare its result with the solution's.

    An answer that is a value has the one case `Case()`. `rtol` allows for rounding by hand.
    """

    def __init__(self, *arguments: Any, rtol: float = 1e-6) -> None:
        self.arguments, self.rtol = arguments, rtol

    def measure(self, answer: Callable[..., Any]) -> Any:
        return answer(*copy.deepcopy(self.arguments))

    def passes(self, got: Any, expected: Any) -> bool:
        return agree(*self._comparable(got, expected), self._close)

    def alike(self, got: Any, other: Any) -> bool:
        """Whether a result is that of a known mistake. A typed value may have been rounded."""
        close = self._close if self.arguments else self._close_or_rounded
        return agree(*self._comparable(got, other), close)

    def evidence(self, got: Any, expected: Any, names: Sequence[str]) -> tuple[str, None]:
        try:
            list(pairs(*self._comparable(got, expected)))
            form = ""
        except WrongForm as error:
            form = f"{error}\n"
        if not self.arguments:  # the expected value would be the whole answer
            return f"{form}You gave {brief(got)}.", None
        given = listed(dict(zip(names, self.arguments, strict=False)))
        return f"{form}{given}\n{listed({'expected': expected, 'got': got})}", None

    def margin(self, expected: Any) -> Any:
        """How far a number may be from the expected one."""
        return ATOL + self.rtol * abs(expected)

    def _comparable(self, got: Any, expected: Any) -> tuple[Any, Any]:
        if self.arguments:
            return got, expected
        return as_choices(got, expected), as_choices(expected, expected)

    def _close(self, got: np.ndarray, expected: np.ndarray) -> np.ndarray:
        return np.isclose(got, expected, rtol=self.rtol, atol=ATOL, equal_nan=True)

    def _close_or_rounded(self, got: np.ndarray, other: np.ndarray) -> np.ndarray:
        rounded = [a in roundings(b) for a, b in zip(got.flat, other.real.flat, strict=True)]
        return self._close(got, other) | np.reshape(rounded, other.shape)


def roundings(value: float) -> list[float]:
    """The short forms in which a student may type a number."""
    return [float(f"{value:.{digits}g}") for digits in (2, 3)]


class UpToAConstant(Case):
    """For a log density: call it at several points, and compare only the differences.

    Each point is the first argument in turn, and the other arguments stay the same.
    """

    def measure(self, answer: Callable[..., Any]) -> Any:
        points, *others = copy.deepcopy(self.arguments)
        values = [answer(point, *others) for point in points]
        try:
            numbers = np.array(values, dtype=float).reshape(len(points))
        except (TypeError, ValueError):
            return values  # not one number for each point, as the evidence will show
        return numbers - numbers[0]

    def evidence(self, got: Any, expected: Any, names: Sequence[str]) -> tuple[str, None]:
        if not isinstance(got, np.ndarray):
            return f"Each call should return one number, and yours gave {brief(got[0])}.", None
        text, _ = super().evidence(got, expected, [f"{names[0]}, in turn", *names[1:]])
        return f"{text}\nA constant does not matter, so each list is shifted to start at 0.", None


@dataclass(frozen=True, eq=False)
class Frequencies:
    """Use a random answer many times, and compare its outcomes with their exact distribution.

    `observe(answer, rng)` returns a list of independent outcomes, usually from one call, and is
    repeated until there are `n`. `law()` maps every possible outcome to its exact probability.
    `setting` says what was done, as in "One step from z = 0".
    """

    setting: str
    observe: Callable[[Any, np.random.Generator], Iterable[Hashable]]
    law: Callable[[], Mapping[Any, float]]
    n: int = 4000

    @cached_property
    def exact(self) -> dict[Any, float]:
        return dict(self.law())

    def measure(self, answer: Callable[..., Any]) -> Counter:
        rng = np.random.default_rng(0)
        seen: list[Hashable] = []
        for _ in range(self.n):
            seen.extend(self.observe(answer, rng))
            if len(seen) >= self.n:
                break
        return Counter(seen)

    def passes(self, got: Counter) -> bool:
        """The exact binomial test, outcome by outcome."""
        if not got or any(self.exact.get(outcome, 0) == 0 for outcome in got):
            return False
        counts = np.array([got[outcome] for outcome in self.exact])
        p = np.clip([*self.exact.values()], 0, 1)
        return _plausible(stats.binom, counts, (got.total(), p), FALSE_ALARM)

    def alike(self, got: Counter, other: Counter) -> bool:
        """Fisher's exact test, outcome by outcome."""
        a, b = np.array([(got[o], other[o]) for o in got | other]).reshape(-1, 2).T
        pooled = (got.total() + other.total(), a + b, got.total())
        return _plausible(stats.hypergeom, a, pooled, MISSED_DIAGNOSIS)

    def evidence(self, got: Counter) -> tuple[str, Figure | None]:
        outcomes, total = list(self.exact | got), max(got.total(), 1)
        table = pd.DataFrame(
            {
                "expected": [self.exact.get(o, 0.0) for o in outcomes],
                "got": [got[o] / total for o in outcomes],
            },
            index=[brief(outcome) for outcome in outcomes],
        )
        surprise = (table["got"] - table["expected"]).abs() / np.sqrt(table["expected"] + 1e-9)
        worst = table.iloc[np.argsort(-surprise.to_numpy())[:4]].to_string(float_format="%.3f")
        text = f"{self.setting}.\nOf {got.total():,} outcomes, these proportions differ most:\n"
        return text + worst, _bars(table, self.setting) if 2 < len(table) <= 40 else None


Probe = Case | Frequencies


def in_bins(edges: Iterable[float], cdf: Callable[[Any], Any]) -> tuple[Callable, dict[str, float]]:
    """For a continuous outcome: a function that names numbers' bins, and each bin's probability."""
    cuts = np.array([*edges], dtype=float)
    inner = [f"{low:.3g} to {high:.3g}" for low, high in zip(cuts, cuts[1:], strict=False)]
    names = [f"below {cuts[0]:.3g}", *inner, f"above {cuts[-1]:.3g}"]
    if len(set(names)) < len(names):
        raise ValueError(f"Some of the edges {cuts} agree to three digits. Move them apart.")

    def name(values: Any) -> list[str]:
        x = np.asarray(values, dtype=float).ravel()
        return [
            names[i] if ok else "NaN" for i, ok in zip(cuts.searchsorted(x), x == x, strict=True)
        ]

    return name, dict(zip(names, np.diff([0, *cdf(cuts), 1]), strict=True))


def _plausible(family: Any, counts: np.ndarray, parameters: tuple, level: float) -> bool:
    tail = np.minimum(family.cdf(counts, *parameters), family.sf(counts - 1, *parameters))
    return bool(np.all(2 * len(counts) * tail > level))  # two tails, and Bonferroni's bound


def _bars(table: pd.DataFrame, title: str) -> Figure:
    figure, ax = panels(size=(8, 3.4))
    x = np.arange(len(table))
    ax.bar(x, table["got"], color=SAMPLED)
    ax.hlines(table["expected"], x - 0.45, x + 0.45, color=EXACT, linewidth=2.5)
    tilt = {"rotation": 45, "ha": "right"} if sum(map(len, table.index)) > 60 else {}
    ax.set_xticks(x, map(literal, table.index), size=9, **tilt)
    ax.set(title=textwrap.fill(title, 70), ylabel="proportion of outcomes")
    legend_below(figure, {"yours": SAMPLED, "exact": {"color": EXACT}})
    return figure
