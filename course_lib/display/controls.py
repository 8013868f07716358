"""An explorer's controls: lists of values, with no widget in sight."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Control:
    kind: str  # "slider" or "choice"
    label: str
    values: tuple[Any, ...]
    texts: tuple[str, ...]  # how each value is written
    default: int  # a position in `values`
    in_handout: tuple[int, ...]  # the positions that a handout keeps
    play: bool = False


def Slider(
    values: Iterable[Any],
    value: Any = None,
    *,
    label: str = "",
    handout: Iterable[Any] | None = None,
    play: bool = False,
) -> Control:
    """A slider over `values`, starting at `value` (by default the first).

    A dict gives each value a name. `handout` picks fewer values for the handout, which stores a
    picture for every combination. `play` adds a button that steps through the values.
    """
    if isinstance(values, Mapping):
        texts, values = [str(name) for name in values], list(values.values())
        known = texts  # named values may be arrays or functions, so they are chosen by name
    else:
        known = values = [v.item() if isinstance(v, np.generic) else v for v in values]
        texts = [_written(v) for v in values]
    if not values:
        raise ValueError(f"The control {label!r} needs at least one value.")

    def position(wanted: Any, role: str = "The handout's value") -> int:
        if wanted not in known:
            raise ValueError(
                f"{role} {wanted!r} is not among the control's values: {', '.join(texts)}. "
                "Change it to one of them."
            )
        return known.index(wanted)

    default = 0 if value is None else position(value, "After the list, the starting value")
    kept = range(len(values)) if handout is None else sorted({default, *map(position, handout)})
    return Control("slider", label, tuple(values), tuple(texts), default, tuple(kept), play)


def Choice(
    values: Iterable[Any],
    value: Any = None,
    *,
    label: str = "",
    handout: Iterable[Any] | None = None,
) -> Control:
    """A choice among `values`, which have no order. The arguments are those of `Slider`."""
    return replace(Slider(values, value, label=label, handout=handout), kind="choice")


def as_control(name: str, given: Any) -> Control:
    """A plain list of numbers becomes a slider, and any other list or dict a choice."""
    if not isinstance(given, Control):
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise TypeError(f"{name} needs a list of values, such as {name}=[{given!r}].")
        given = given if isinstance(given, Mapping) else list(given)
        numeric = all(isinstance(v, Real) and not isinstance(v, bool) for v in given)
        given = Slider(given, label=name) if numeric else Choice(given, label=name)
    return replace(given, label=given.label or name)


def _written(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return f"{value:,}" if type(value) is int else str(value)
