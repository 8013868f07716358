"""Fixtures for testing what a lesson claims. A test module names its lesson in `LESSON`."""

import re
from decimal import Decimal

import matplotlib.pyplot as plt
import pytest

from course_lib.publish.running import lessons, read
from tests.lessons.pages import code_cells, prose


@pytest.fixture
def lesson(request):
    return read(lessons()[request.module.LESSON - 1])


@pytest.fixture
def rerun(lesson):
    """rerun("text", ..., seed=3): the names made by the lesson's own cells, with another seed.

    The imports run first, and then the first cell that holds each text.
    """
    sources = [cell.source for cell in code_cells(lesson)]

    def run(*texts, seed=0):
        chosen = [next(source for source in sources if text in source) for text in texts]
        names = {}
        for source in [sources[0], *chosen]:
            exec(re.sub(r"(rng=|default_rng\()(\d+)", rf"\g<1>\2 + {1000 * seed}", source), names)
            plt.close("all")
        return names

    with plt.rc_context():
        yield run


@pytest.fixture
def quoted(lesson):
    """quoted("0.00126", value): the lesson's prose has that text, and the value rounds to it.

    The number is the last one in the text, unless `number` gives it. A percent sign after it is
    honoured. `rel` is for a round figure.
    """

    def check(text, value, number=None, rel=0):
        assert text in prose(lesson.cells), f"The lesson does not say {text!r}"
        digits = (
            re.findall(r"[-−]?\d+(?:,\d{3})*(?:\.\d+)?%?", text)[-1] if number is None else number
        )
        stated = Decimal(str(digits).replace(",", "").replace("−", "-").rstrip("%"))
        value = float(value) * (100 if str(digits).endswith("%") else 1)
        rounding = 0.5001 * 10.0 ** stated.as_tuple().exponent
        assert value == pytest.approx(float(stated), abs=rounding, rel=rel), text

    return check
