"""The exact values that the tests compare against, and the comparison itself."""

import json
from pathlib import Path

import numpy as np

# A rational is stored as {"frac": ..., "value": ...} and read as its value.
REFERENCE = json.loads(
    Path(__file__).with_name("reference.json").read_text(encoding="utf-8"),
    object_hook=lambda entry: entry["value"] if "frac" in entry else entry,
)


def within_error(estimate, exact, std_error, errors=4.5):
    """Whether every estimate lies within so many standard errors of its exact value."""
    gap = np.abs(np.asarray(estimate, dtype=float) - np.asarray(exact, dtype=float))
    return bool(np.all(gap <= errors * np.asarray(std_error, dtype=float)))
