"""Opens one page in the browser, scrolls to its end, presses play, and says what it was shown."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from matching.crawl.browser import chromium
from matching.crawl.browser.traffic import Traffic
from matching.crawl.extraction import (
    Extraction,
    Found,
    MediaKind,
    Purpose,
    UnreadableDocument,
    extract,
    normalise,
)
from matching.crawl.extraction.markup import is_boilerplate
from matching.crawl.extraction.pages.players import is_preview
from matching.crawl.fetching.politeness import Fetcher
from matching.crawl.fetching.results import Problem
from matching.crawl.fetching.visitor import PAGE_LIMITS, Visitor
from matching.crawl.scope import Scope
from protection import net

# At one request a second, a page with dozens of scripts needs most of this.
SECONDS = 90
# Past `SECONDS`, for a request in flight and for reading the result. Then the browser is killed.
GRACE_SECONDS = 20
MAX_SCROLLS = 60
MAX_FRAMES = 20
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
# Nothing in a link or a form is pressed. Gives how many things were.
_PLAY = """() => {
  const named = /(^|[^a-z])play(er|btn|button)?($|[^a-z])|再生/i;
  const parts = [...document.querySelectorAll("video, button, [class*=play i], [id*=play i]")].filter(part =>
    !part.closest("a[href]:not([href^='#']):not([href^='javascript:']), form, body > header, nav") &&
    (part.tagName == "VIDEO" || named.test(`${part.id} ${part.getAttribute("class")} ${part.ariaLabel} ${
      part.tagName == "BUTTON" ? part.textContent : ""}`))).slice(0, 12);
  for (const part of parts.reverse()) part.dispatchEvent(new MouseEvent("click", {bubbles: true}));
  for (const video of document.querySelectorAll("video")) {
    video.muted = true;
    video.play().catch(() => {});
  }
  return parts.length;
}"""


@dataclass(frozen=True)
class Drawing:
    url: str  # where the window ended up
    found: Extraction  # in the page and its frames, as drawn and as loaded
    faults: tuple[str, ...] = ()  # hosts that failed to give something which the page asked for


def render(
    fetcher: Fetcher,
    url: str,
    referer: str = "",
    purpose: Purpose = Purpose.SEARCH,
    *,
    is_frame: bool = False,
) -> Extraction:
    """The links and media that the page's source lacks.

    Raises `Problem`, `Postponed` or `BrowserUnavailable`.
    """
    own = Scope.of(url) if purpose is Purpose.VIEWER else fetcher.source.scope
    traffic = Traffic(fetcher, time.monotonic() + SECONDS, None if is_frame else own)
    found = _draw(fetcher, traffic, url, referer, purpose).found
    assert traffic.document is not None
    before = _read(traffic.document.body, traffic.document.headers.get("content-type", ""), url, purpose)
    known = {each.url for each in before.media if each.content}.union(before.renditions)
    return replace(
        found,
        media=tuple(each for each in found.media if each.url not in known),
        links=tuple(set(found.links) - set(before.links)),
        inlined={url: data for url, data in found.inlined.items() if url not in known},
    )


def draw(visitor: Visitor, url: str) -> Drawing:
    """All that a visitor is shown, wherever the page sends them. It raises what `render` does."""
    return _draw(visitor, Traffic(visitor, time.monotonic() + SECONDS), url, "", Purpose.CHECK)


def _draw(visitor: Visitor, traffic: Traffic, url: str, referer: str, purpose: Purpose) -> Drawing:
    try:
        documents = chromium.use(
            lambda browser: _browse(browser, visitor, traffic, url, referer),
            seconds=SECONDS + GRACE_SECONDS,
            meanwhile=visitor.tend,
        )
    except chromium.Crashed:
        visitor.cancelled = True
        raise traffic.failure or Problem("browser_failed") from None
    if traffic.failure or traffic.document is None:
        raise traffic.failure or Problem("browser_failed")
    drawn = [
        (address, _read(text.encode(errors="replace"), "text/html; charset=utf-8", address, purpose))
        for address, text in ((normalise(address) or url, text) for address, text in documents)
    ]
    (top_url, top), loaded = drawn[0], list(traffic.media.values())
    if purpose is Purpose.VIEWER:
        drawn, loaded = drawn[:1], [] if top.media else list(filter(_is_own_video, loaded))[:1]
    media = {each.url: replace(each, content=not is_boilerplate(each.url)) for each in loaded}
    media |= {each.url: each for _, found in drawn for each in found.media}
    referers = {
        each.url: found.referer_for(each.url, at) for at, found in drawn[::-1] for each in found.media
    }
    found = replace(
        top,
        media=tuple(media.values()),
        links=tuple(dict.fromkeys([*top.links, *traffic.links])),
        frames=(),
        stylesheets=(),
        listings=(),
        inlined={url: data for _, found in drawn for url, data in found.inlined.items()},
        referers={**top.referers, **referers, **traffic.referers},
        markup=documents[0][1] if purpose is Purpose.TEXT else "",
    )
    return Drawing(top_url, found, tuple(traffic.faults))


def _read(body: bytes, content_type: str, url: str, purpose: Purpose) -> Extraction:
    try:
        return extract(body, content_type, url, purpose=purpose)
    except UnreadableDocument as error:
        raise Problem(error.reason) from None


def _browse(
    browser: Any, visitor: Visitor, traffic: Traffic, url: str, referer: str
) -> list[tuple[str, str]]:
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
        pairs = (pair.strip().split("=") for pair in visitor.cookies.standing(url).split(";") if pair.strip())
        context.add_cookies([{"name": k, "value": v, "url": normalise("/", url)} for k, v in pairs])
        traffic.attach(context)
        page = context.new_page()
        page.goto(url, referer=referer or None, wait_until="commit", timeout=SECONDS * 1000)
        _scroll(page, traffic)
        traffic.pressed = True
        if not any(_is_own_video(each) for each in traffic.media.values()) and _press_play(page):
            _scroll(page, traffic)
        documents = [(page.url, page.content()[: PAGE_LIMITS.max_bytes])]
        for frame in page.frames[1:MAX_FRAMES]:
            with suppress(Error):  # it went away meanwhile
                documents.append((frame.url, frame.content()[: PAGE_LIMITS.max_bytes]))
        visitor.cookies.add(context.cookies())
        return documents
    finally:
        context.close()


def _is_own_video(found: Found) -> bool:
    return found.kind is MediaKind.VIDEO and not is_preview(found.url)


def _press_play(page: Any) -> bool:
    from playwright.sync_api import Error

    pressed = 0
    for frame in page.frames[:MAX_FRAMES]:
        with suppress(Error):
            # One that never loaded has nowhere to run a script, and would be waited for.
            pressed += frame.evaluate(_PLAY) if frame.url.startswith("http") else 0
    return pressed > 0


def _scroll(page: Any, traffic: Traffic) -> None:
    from playwright.sync_api import Error

    last, quiet, scrolls = None, 0, 0
    while time.monotonic() < traffic.deadline and scrolls < MAX_SCROLLS:
        page.wait_for_timeout(STEP_MILLISECONDS)
        try:
            state = (page.evaluate(_SCROLL), traffic.activity)
        except Error:  # it is moving to another page
            state = (-scrolls, traffic.activity)
        quiet, scrolls = (quiet + 1, scrolls) if state == last else (0, scrolls + 1)
        last = state
        if quiet >= (
            QUIET_STEPS if any(not is_boilerplate(url) for url in traffic.media) else QUIET_STEPS_WHILE_EMPTY
        ):
            return
