import os

import pytest

from tests.browser.chromium import PATH, chromium


@pytest.fixture(scope="module")
def browser():
    """Playwright holds the thread's event loop, so it is closed again after each module."""
    if PATH is None:
        reason = "No Chromium on PATH. Install it, or set CHROMIUM to its path."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with chromium() as browser:
        yield browser
