import os

import pytest

from tests.browser.chromium import PATH, chromium
from tests.browser.firefox import FIREFOX, firefox_tab


def require(path, name):
    if path is None:
        reason = f"No {name} on PATH. Install it, or set {name.upper()} to its path."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture
def firefox(tmp_path):
    require(FIREFOX, "Firefox")
    with firefox_tab(tmp_path) as tab:
        yield tab


@pytest.fixture(scope="module")
def browser():
    """Playwright holds the thread's event loop, so it is closed again after each module."""
    require(PATH, "Chromium")
    with chromium() as browser:
        yield browser
