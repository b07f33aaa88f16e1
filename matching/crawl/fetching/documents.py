"""Reading the answer to a request for a page, and going where it sends its visitor."""

from collections.abc import Sequence
from dataclasses import replace

from matching.crawl.extraction import Extraction, Purpose, extract, normalise
from matching.crawl.extraction.pages.moves import refresh_target
from matching.crawl.fetching.visitor import sent_from
from protection.net.responses import ResponseHead

ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
MAX_MOVES = 5


def page_headers(referer: str) -> dict[str, str]:
    return {"Accept": ACCEPT} | sent_from(referer)


def read(
    answer: ResponseHead, body: bytes, purpose: Purpose = Purpose.SEARCH, content_type: str = ""
) -> Extraction:
    """With what its headers add. Raises `UnreadableDocument`."""
    policy = ",".join(answer.headers.all("referrer-policy"))
    found = extract(body, content_type or answer.content_type, answer.url, policy, purpose)
    if onward := normalise(refresh_target(answer.headers.get("refresh", "")) or "", answer.url):
        return replace(found, onward=onward, links=(*found.links, normalise(onward, page=True) or onward))
    return found


def next_move(found: Extraction, visited: Sequence[str]) -> str | None:
    """A page may send its visitor to itself once, to see whether its cookie comes back."""
    is_new = found.onward and visited.count(found.onward) < 2
    return found.onward if is_new and len(visited) <= MAX_MOVES else None
