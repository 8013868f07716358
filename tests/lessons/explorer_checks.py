"""Checks of an explorer. They run inside the lesson's kernel."""

import math

from course_lib.display.explorer import MOST_FRAMES


def content(picture):
    return picture if isinstance(picture, str) else (picture.size, picture.tobytes())


def check_explorer(one, other):
    """Draw both ends of each control, in opposite orders on two copies of the explorer."""
    controls = list(one.controls.values())
    default = tuple(control.default for control in controls)
    ends = [
        [(*default[:i], end, *default[i + 1 :]) for end in (0, len(control.values) - 1)]
        for i, control in enumerate(controls)
    ]
    corners = [(0,) * len(controls), tuple(len(control.values) - 1 for control in controls)]
    places = list(dict.fromkeys([default, *corners, *(place for pair in ends for place in pair)]))

    seen = {place: content(one.at(place)) for place in places}
    for place in reversed(places):
        assert content(other.at(place)) == seen[place], f"The picture at {place} has a memory."
    for control, (low, high) in zip(controls, ends, strict=True):
        assert seen[low] != seen[high], f"The control {control.label!r} changes nothing."
    if one.random:
        assert any(content(one.at(p, redraws=1)) != seen[p] for p in places), (
            "New draw does nothing."
        )
    assert math.prod(len(control.in_handout) for control in controls) <= MOST_FRAMES
