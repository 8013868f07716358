"""Finding and starting the Chromium that the browser tests and benchmarks drive."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

NAMES = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
PATH = next(filter(None, map(shutil.which, NAMES)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=PATH, args=["--disable-gpu"])
        yield browser
        browser.close()
