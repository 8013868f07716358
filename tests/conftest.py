import re
from decimal import Decimal

import matplotlib
import pytest

from course_lib.publish.running import lessons, read

matplotlib.use("Agg")


@pytest.fixture
def quoted(request):
    """quoted("0.00126", value): the lesson's prose has that text, and the value rounds to it.

    The test module names its lesson in `LESSON`. The number is the last one in the text, unless
    `number` gives it; a percent sign after it is honoured. `rel` is for a round figure.
    """
    (path,) = (p for p in lessons() if int(p.name[:2]) == request.module.LESSON)
    prose = "\n".join(cell.source for cell in read(path).cells if cell.cell_type == "markdown")

    def check(text, value, number=None, rel=0):
        assert text in prose, f"{path.name} does not say {text!r}"
        digits = (
            re.findall(r"[-−]?\d+(?:,\d{3})*(?:\.\d+)?%?", text)[-1] if number is None else number
        )
        stated = Decimal(str(digits).replace(",", "").replace("−", "-").rstrip("%"))
        value = float(value) * (100 if str(digits).endswith("%") else 1)
        rounding = 0.5001 * 10.0 ** stated.as_tuple().exponent
        assert value == pytest.approx(float(stated), abs=rounding, rel=rel), text

    return check
