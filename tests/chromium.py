"""Finds a Chromium that starts: the one named, the system's, or Playwright's own.

`python -m tests.chromium` fails if there is none.
"""

import functools
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from playwright.sync_api import Error, sync_playwright

from tests import material

# The headless shell is the same engine, and costs far less to start.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# Given no path, Playwright starts the build that it downloaded itself.
PLAYWRIGHTS_OWN = ""
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MISSING = "no Chromium starts; run `.venv/bin/playwright install chromium`, or install your system's"


def _first_that_starts(names):
    installed = filter(None, map(shutil.which, [os.environ.get("PROTECTION_CHROMIUM", ""), *names]))
    with sync_playwright() as playwright:
        # The last is Playwright's full browser, for an installation without its headless shell.
        for path in [*installed, PLAYWRIGHTS_OWN, playwright.chromium.executable_path]:
            with suppress(Error):
                playwright.chromium.launch(executable_path=path or None, args=QUIET).close()
                return path
    return None


@functools.cache
def find(names=NAMES):
    # Playwright runs an event loop, and this thread may have one already.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_first_that_starts, names).result()


def program(names=NAMES):
    if (path := find(names)) is None:
        material.absent(MISSING)
    return path


if __name__ == "__main__" and find() is None:
    sys.exit(MISSING)
