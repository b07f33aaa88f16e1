"""Opens one page in the browser, scrolls to its end, and says what only the browser could see."""

import time
from dataclasses import replace
from typing import Any

from matching.crawl.browser import chromium
from matching.crawl.browser.traffic import Traffic
from matching.crawl.extraction import Extraction, UnreadableDocument, extract, normalise
from matching.crawl.extraction.markup import is_boilerplate
from matching.crawl.fetching.politeness import PAGE_LIMITS, Fetcher
from matching.crawl.fetching.results import Problem
from protection import net

# At one request a second, a page with dozens of scripts needs most of this.
SECONDS = 90
# Past `SECONDS`, for a request in flight and for reading the result. Then the browser is killed.
GRACE_SECONDS = 20
MAX_SCROLLS = 60
STEP_MILLISECONDS = 150
# Steps without news after which a page is done. One that has shown nothing yet gets longer.
QUIET_STEPS = 5
QUIET_STEPS_WHILE_EMPTY = 14
# Galleries scroll either the window or a box of their own. Gives a number that changes if anything moved.
_SCROLL = """() => {
  let position = document.getElementsByTagName("*").length;
  for (const box of document.querySelectorAll("html, body, div, main, section, ul")) {
    if (box.clientHeight > 100 && box.scrollHeight > box.clientHeight + 1) {
      box.scrollBy({top: box.clientHeight * 0.9, behavior: "instant"});
      position += box.scrollTop;
    }
  }
  return position;
}"""


def render(fetcher: Fetcher, url: str) -> Extraction:
    """The links and media that the page's source lacks.

    Raises `Problem`, `Postponed` or `BrowserUnavailable`.
    """
    deadline = time.monotonic() + SECONDS
    traffic = Traffic(fetcher, deadline)
    try:
        documents = chromium.use(
            lambda browser: _browse(browser, traffic, url, fetcher.source.cookie, deadline),
            seconds=SECONDS + GRACE_SECONDS,
            meanwhile=fetcher.politeness.pacer.tend,
        )
    except chromium.Crashed:
        fetcher.cancelled = True
        raise traffic.failure or Problem("browser_failed") from None
    if traffic.failure or traffic.document is None:
        raise traffic.failure or Problem("browser_failed")
    try:
        before = extract(traffic.document.body, traffic.document.headers.get("content-type", ""), url)
        drawn = [
            extract(text.encode(errors="replace"), "text/html; charset=utf-8", normalise(address) or url)
            for address, text in documents
        ]
    except UnreadableDocument as error:
        raise Problem(error.reason) from None
    loaded = {u: replace(found, content=not is_boilerplate(u)) for u, found in traffic.media.items()}
    media = loaded | {found.url: found for document in drawn for found in document.media}
    known = {found.url for found in before.media if found.content}.union(before.renditions)
    links = dict.fromkeys([*drawn[0].links, *traffic.links])
    return Extraction(
        media=tuple(found for found in media.values() if found.url not in known),
        links=tuple(links.keys() - set(before.links)),
        wall=drawn[0].wall,
    )


def _browse(browser: Any, traffic: Traffic, url: str, cookie: str, deadline: float) -> list[tuple[str, str]]:
    """The address and markup of the page and of each frame in it."""
    from playwright.sync_api import Error

    context = browser.new_context(
        user_agent=net.USER_AGENT,
        viewport={"width": 1280, "height": 1600},
        service_workers="block",
        accept_downloads=False,
    )
    try:
        # Many entry screens are scripts that look for their cookie.
        pairs = (pair.strip().split("=") for pair in cookie.split(";") if pair.strip())
        context.add_cookies([{"name": k, "value": v, "url": normalise("/", url)} for k, v in pairs])
        context.route("**/*", traffic.handle)
        context.route_web_socket("**/*", lambda _socket: None)  # never connected to anything
        page = context.new_page()
        page.goto(url, wait_until="commit", timeout=SECONDS * 1000)
        _scroll(page, traffic, deadline)
        documents = [(page.url, page.content()[: PAGE_LIMITS.max_bytes])]
        for frame in page.frames[1:20]:
            try:
                documents.append((frame.url, frame.content()[: PAGE_LIMITS.max_bytes]))
            except Error:
                continue  # it went away meanwhile
        return documents
    finally:
        context.close()


def _scroll(page: Any, traffic: Traffic, deadline: float) -> None:
    last, quiet, scrolls = None, 0, 0
    while time.monotonic() < deadline and scrolls < MAX_SCROLLS:
        page.wait_for_timeout(STEP_MILLISECONDS)
        state = (page.evaluate(_SCROLL), traffic.activity)
        quiet, scrolls = (quiet + 1, scrolls) if state == last else (0, scrolls + 1)
        last = state
        if quiet >= (
            QUIET_STEPS if any(not is_boilerplate(url) for url in traffic.media) else QUIET_STEPS_WHILE_EMPTY
        ):
            return
