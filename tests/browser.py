"""Real Chromium, and the real ASGI application on the test database."""

import threading

import pytest
import uvicorn
from channels.layers import channel_layers
from playwright.sync_api import expect, sync_playwright

from protection.runtime import embedded
from tests.chromium import QUIET, program
from tests.staff import portal_as

# The default of five seconds is too short on a busy machine.
expect.set_options(timeout=30_000)


@pytest.fixture
def chromium(monkeypatch):
    path = program()
    # Playwright runs an event loop in this thread, which Django would take for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path or None, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def portal_url(transactional_db):
    """No workers run: call `drain` for background work."""
    from protection.asgi import application

    # A layer's locks belong to the first event loop that waited on them, and each server has a new loop.
    channel_layers.backends.clear()
    listener = embedded.listen("127.0.0.1", 0)
    config = uvicorn.Config(application, lifespan="off", log_config=None, timeout_graceful_shutdown=2)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, kwargs={"sockets": [listener]})
    thread.start()
    yield embedded.address(listener)
    server.should_exit = True
    thread.join()


@pytest.fixture
def open_page(transactional_db, portal_url, chromium):
    """`open_page(staff, language="ja", width=360)` gives a page whose URLs may be relative."""

    def open_(staff=None, *, language="en", width=1280, **options):
        size = {"width": width, "height": 800}
        context = chromium.new_context(base_url=portal_url, locale=language, viewport=size, **options)
        if staff:
            cookies = portal_as(staff).cookies.values()
            context.add_cookies([{"name": c.key, "value": c.value, "url": portal_url} for c in cookies])
        return context.new_page()

    return open_
