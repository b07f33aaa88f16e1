"""One long-lived Chromium for this process, driven from a thread of its own.

It has no network: no name resolves, and its proxy does not exist. Whatever a page asks for is answered
by our own client, or not at all.
"""

import logging
import os
import queue
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

import psutil
from django.conf import settings

logger = logging.getLogger(__name__)
T = TypeVar("T")

# Chromium's memory only grows.
PAGES_PER_BROWSER = 100
IDLE_SECONDS = 120
PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
ARGUMENTS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://no-network.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--js-flags=--max-old-space-size=512",
]


class BrowserUnavailable(Exception):
    """Playwright or Chromium is not installed, or does not start."""


class Crashed(Exception):
    """The page hung or crashed the browser, or could not be opened."""


_work: queue.SimpleQueue[tuple[Callable[[Any], Any], Future[Any]]] = queue.SimpleQueue()
_turn = threading.Lock()
_thread: threading.Thread | None = None


def use(task: Callable[[Any], T], *, seconds: float, meanwhile: Callable[[], None]) -> T:
    """Calls `task` with a Playwright browser in that thread, and `meanwhile` often in this one."""
    global _thread
    if settings.CHROMIUM == "off" or not find_spec("playwright"):
        raise BrowserUnavailable
    with _turn:
        if _thread is None or not _thread.is_alive():
            _thread = threading.Thread(target=_serve, name="chromium", daemon=True)
            _thread.start()
        result: Future[T] = Future()
        _work.put((task, result))
        deadline = time.monotonic() + seconds
        while not wait([result], timeout=0.02).done:
            meanwhile()
            if time.monotonic() > deadline:
                # Nothing else interrupts a script that never returns.
                _kill()
                wait([result], timeout=30)
                raise Crashed
        return result.result()


def _profile() -> Path:
    return settings.RAM_DIR / f"browser-{os.getpid()}"


def _kill() -> None:
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if any(f"--user-data-dir={_profile()}" in argument for argument in child.cmdline()):
                child.kill()


def _serve() -> None:
    from playwright.sync_api import Error

    while True:
        task, result = _work.get()
        try:
            with _launched() as browser:
                for pages in range(1, PAGES_PER_BROWSER + 1):
                    result.set_result(task(browser))
                    if pages < PAGES_PER_BROWSER:
                        task, result = _work.get(timeout=IDLE_SECONDS)
        except Exception as error:  # noqa: BLE001 - raised again in the thread that waits for it
            if not result.done():
                result.set_exception(Crashed() if isinstance(error, Error) else error)


@contextmanager
def _launched() -> Iterator[Any]:
    from playwright.sync_api import Error, sync_playwright

    settings.RAM_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    for old in settings.RAM_DIR.glob("browser-*"):
        if not psutil.pid_exists(int(old.name.rpartition("-")[2])):
            shutil.rmtree(old, ignore_errors=True)
    _profile().mkdir(exist_ok=True)
    try:
        with sync_playwright() as playwright:
            context = _start(playwright.chromium)
            try:
                yield context.browser
            finally:
                with suppress(Error):
                    context.close()
    finally:
        shutil.rmtree(_profile(), ignore_errors=True)


def _start(chromium: Any) -> Any:
    from playwright.sync_api import Error

    names = [settings.CHROMIUM] if settings.CHROMIUM else PROGRAMS
    program = next(filter(None, map(shutil.which, names)), settings.CHROMIUM or None)
    # The browser gets none of this process's secrets, and keeps its files in RAM.
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    environment |= dict.fromkeys(("HOME", "TMPDIR"), str(_profile()))
    for sandboxed in (True, False):
        with suppress(Error):
            context = chromium.launch_persistent_context(
                _profile(),
                executable_path=program,
                args=ARGUMENTS,
                env=environment,
                chromium_sandbox=sandboxed,
            )
            if not sandboxed:
                logger.warning("Chromium runs without its own sandbox, which needs a user other than root")
            return context
    raise BrowserUnavailable
