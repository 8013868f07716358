"""Comparing a result with the expected one, whatever their types, and showing both briefly."""

import inspect
import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

Pairs = Iterator[tuple[np.ndarray, np.ndarray]]


class WrongForm(Exception):
    """A result cannot be compared with the expected one. The message says what differs."""


def pairs(got: Any, expected: Any, where: str = "The result") -> Pairs:
    """Take both results apart, into pairs of arrays of one shape.

    Tuples and lists are matched by position. Dicts and labelled pandas objects are matched by
    label. Axes of length 1 are ignored.
    """
    if isinstance(expected, set | frozenset):
        members = list(got) if np.iterable(got) else [got]
        are_hashable = all(isinstance(member, Hashable) for member in members)
        yield np.array(are_hashable and set(members) == expected), np.array(True)
    elif isinstance(expected, Mapping) or _has_labels(expected):
        yield from _by_label(got, expected, where)
    elif isinstance(expected, tuple | list):
        yield from _by_position(got, expected, where)
    else:
        yield _as_arrays(got, np.asarray(expected), where)


def _has_labels(value: Any) -> bool:
    is_pandas = isinstance(value, pd.Series | pd.DataFrame)
    return is_pandas and any(list(axis) != list(range(len(axis))) for axis in value.axes)


def _by_label(got: Any, expected: Any, where: str) -> Pairs:
    is_table = isinstance(expected, pd.DataFrame)
    if not isinstance(got, pd.DataFrame if is_table else Mapping | pd.Series):
        raise WrongForm(f"{where} should be a {type(expected).__name__}.")
    labels, given = list(expected.keys()), list(got.keys())
    if set(given) != set(labels):
        raise WrongForm(
            f"{where} should have the labels {brief(labels)}, and yours has {brief(given)}."
        )
    for label in labels:
        yield from pairs(got[label], expected[label], f"{where}[{brief([label])[1:-1]}]")


def _by_position(got: Any, expected: tuple | list, where: str) -> Pairs:
    if isinstance(got, np.ndarray | pd.Series | pd.DataFrame):
        got = np.asarray(got)
        got = got if got.shape[:1] == (len(expected),) else got.squeeze()
    is_sequence = np.iterable(got) and not isinstance(got, str | Mapping | set)
    parts = list(got) if is_sequence else [got]
    if len(parts) != len(expected):
        raise WrongForm(f"{where} should have length {len(expected)}, and yours has {len(parts)}.")
    for i, part in enumerate(parts):
        yield from pairs(part, expected[i], f"{where}[{i}]")


def _as_arrays(got: Any, expected: np.ndarray, where: str) -> tuple[np.ndarray, np.ndarray]:
    are_numbers = expected.dtype.kind in "biuf"
    kind: type = complex if are_numbers else object  # a real eigenvector may have a complex type
    try:
        array: np.ndarray = np.asarray(got, dtype=kind)
    except (TypeError, ValueError, OverflowError):
        raise WrongForm(f"{where} should hold numbers only, as {_form(expected)}.") from None
    if array.squeeze().shape != expected.squeeze().shape:
        raise WrongForm(f"{where} should be {_form(expected)}, and yours is {_form(array)}.")
    return array.reshape(expected.shape), expected.astype(kind)


def _form(array: np.ndarray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "a single value"


def agree(got: Any, expected: Any, close: Callable[[np.ndarray, np.ndarray], Any]) -> bool:
    """Whether the forms match, all numbers are `close`, and everything else is equal."""
    try:
        return all(
            np.all(close(a, b) if b.dtype == complex else a == b) for a, b in pairs(got, expected)
        )
    except WrongForm:
        return False


def as_choices(value: Any, expected: Any) -> Any:
    """A typed answer, with its text in one case. "b, a" may stand for a list of letters."""
    if isinstance(value, str) and isinstance(expected, tuple | list | set):
        are_letters = all(isinstance(part, str) and len(part) == 1 for part in expected)
        value = re.findall(r"\w", value) if are_letters else value
    if isinstance(value, str):
        return value.strip().casefold()
    if isinstance(value, Mapping):
        return {as_choices(key, None): as_choices(part, None) for key, part in value.items()}
    for container in (tuple, list, set):
        if isinstance(value, container):
            return container(as_choices(part, None) for part in value)
    return value


def tidied(result: Any, model: Any) -> Any:
    """`result` without the axes of length 1 that `model`, the solution's result, lacks."""
    if isinstance(model, tuple) and isinstance(result, tuple | list) and len(result) == len(model):
        return tuple(map(tidied, result, model))
    if not isinstance(result, np.ndarray) or isinstance(model, tuple):
        return result
    if np.isscalar(model):
        return result.item() if result.size == 1 else result
    is_vector = isinstance(model, list) or np.ndim(model) == 1
    return result.ravel() if is_vector and result.size in result.shape else result


def brief(value: Any) -> str:
    if callable(value):
        description = inspect.getdoc(value) if inspect.isfunction(value) else None
        return description or "a function"
    if isinstance(value, np.ndarray):
        digits: Any = {"float_kind": "{:.7g}".format if value.ndim == 0 else "{:.5g}".format}
        text = np.array2string(value, threshold=60, separator=", ", formatter=digits)
        return text.replace("\n", "")
    if isinstance(value, float):
        return f"{value:.7g}"
    if isinstance(value, pd.Series | pd.DataFrame):
        return "\n" + value.to_string(max_rows=12)
    with np.printoptions(legacy="1.25", precision=4):  # 3, and not np.int64(3)
        text = str(value)
    return text if len(text) <= 400 else text[:400] + " ..."


def listed(values: Mapping[str, Any]) -> str:
    """A line `name = value` for each. A random generator has nothing to show."""
    shown = {name: v for name, v in values.items() if not isinstance(v, np.random.Generator)}
    return "\n".join(f"{name} = {brief(value)}" for name, value in shown.items())
