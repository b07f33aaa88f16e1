"""Documents are parsed in long-lived child processes, under limits on time and memory.

Building a tree cannot be interrupted, and its cost has no bound that the text reveals: 50 kB of misnested
tags make nine million nodes. Here such a page costs only itself.
"""

import json
import os
import subprocess
import sys
import threading
from multiprocessing import Pipe
from typing import Any
from weakref import WeakValueDictionary

from matching.crawl.extraction.links.segments import Plan
from matching.crawl.extraction.pages.contacts import PublishedContacts
from matching.crawl.extraction.results import Extraction, PagePosts, Purpose, UnreadableDocument
from matching.crawl.extraction.sandbox import codec
from matching.crawl.extraction.sniffing import BodyFormat, sniff

# CPU time, so that a busy machine fails no page. Real pages and sitemaps need a fifth of this at most.
SECONDS = 5.0
SECONDS_A_MEGABYTE = 3.0
LONGEST_SECONDS = 120.0
MEMORY_BYTES = 1 << 30
MAX_IDLE = 4
# The allocator keeps what a document of this size needed, so its process is not used again.
LARGE_BYTES = 4 << 20


class _Child:
    def __init__(self) -> None:
        self._pipe, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-Pm", __package__, str(theirs.fileno()), str(MEMORY_BYTES)],
                env={"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},  # and no secrets
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # out of reach of Ctrl-C; it ends when the pipe closes
            )
        # A process that cannot start raises here, and is not blamed on a page.
        self._pipe.recv_bytes()

    def ask(self, operation: str, body: bytes, arguments: list[Any]) -> bytes:
        allowed = min(SECONDS + SECONDS_A_MEGABYTE * len(body) / 1e6, LONGEST_SECONDS)
        seconds = LONGEST_SECONDS if sniff(body) is BodyFormat.GZIP else allowed
        try:
            self._pipe.send_bytes(json.dumps([seconds, operation, arguments]).encode() + b"\n" + body)
            return self._pipe.recv_bytes(MEMORY_BYTES)
        except (EOFError, OSError):
            self.stop()
            raise UnreadableDocument("too_complex") from None

    def stop(self) -> None:
        self._pipe.close()
        self.process.kill()
        self.process.wait()


_lock = threading.Lock()
_idle: list[_Child] = []
_turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()


def extract(
    body: bytes, content_type: str, final_url: str, policy: str = "", purpose: Purpose = Purpose.SEARCH
) -> Extraction:
    """What a page, sitemap, feed or style sheet points to, as normalised absolute addresses.

    A body that is itself a picture or video gives its own address. Raises `UnreadableDocument` and
    nothing else, whatever the body.
    """
    return codec.extraction_from(_ask(final_url, "read", body, [content_type, final_url, policy, purpose]))


def plan_stream(manifest: bytes, url: str) -> Plan:
    """Of HLS or DASH. Raises `UnreadableDocument`."""
    return codec.plan_from(_ask(url, "plan", manifest, [url]))


def select(
    page: bytes, url: str, selector: str, attribute: str | None, most: int, characters: int
) -> tuple[list[str], float]:
    """An attribute, or else the text, of a UTF-8 page's elements, and the CPU seconds it took."""
    values, seconds = _ask(url, "select", page, [selector, attribute, most, characters])
    return values, seconds


def published_contacts(body: bytes, content_type: str, url: str, merit: int = 0) -> PublishedContacts:
    """`merit` is that of the link which led to a policy page. Raises `UnreadableDocument`."""
    return PublishedContacts(**_ask(url, "contacts", body, [content_type, url, merit]))


def page_text(body: bytes, content_type: str, url: str) -> str:
    """Raises `UnreadableDocument`."""
    return str(_ask(url, "text", body, [content_type, url])[0])


def page_posts(body: bytes, content_type: str, url: str) -> PagePosts:
    """Raises `UnreadableDocument`."""
    return codec.posts_from(_ask(url, "posts", body, [content_type, url]))


def _ask(url: str, operation: str, body: bytes, arguments: list[Any]) -> Any:
    with _lock:
        turn = _turns.setdefault(url.split("/")[2], threading.Lock())
    # A host uses one process at a time, and waits for no other host.
    with turn:
        child = _take()
        answer = child.ask(operation, body, arguments)
        with _lock:
            if kept := len(_idle) < MAX_IDLE and max(len(body), len(answer)) < LARGE_BYTES:
                _idle.append(child)
    if not kept:
        child.stop()
    return codec.values_in(answer)


def _take() -> _Child:
    with _lock:
        while _idle:
            if (child := _idle.pop()).process.poll() is None:
                return child
    return _Child()
