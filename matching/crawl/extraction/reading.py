"""Reads a document of any kind, in this process. A site's documents go through `sandbox` instead."""

from matching.crawl.extraction.charsets import decode
from matching.crawl.extraction.feeds import read_listing, unpack
from matching.crawl.extraction.markup import read_html, read_stylesheet
from matching.crawl.extraction.normalisation import normalise
from matching.crawl.extraction.results import Extraction, FeedEntry, Found, Purpose
from matching.crawl.extraction.sniffing import BodyFormat, sniff


def read(
    body: bytes, content_type: str, final_url: str, policy: str = "", purpose: Purpose = Purpose.SEARCH
) -> Extraction:
    """`policy` is the answer's Referrer-Policy header."""
    found = sniff(body)
    if found is BodyFormat.GZIP:
        body = unpack(body)
        found = sniff(body)
    if found.kind:
        return Extraction(media=(Found(normalise(final_url) or final_url, found.kind),))
    if found is BodyFormat.LISTING:
        return read_listing(body, content_type, final_url)
    if found is BodyFormat.OTHER:
        return Extraction()
    text, encoding = decode(body, content_type, final_url)
    if content_type.lower().startswith("text/css"):
        return read_stylesheet(text, final_url)
    if found is BodyFormat.TEXT and text.lstrip().startswith(("http://", "https://")) and "<" not in text:
        pages = filter(None, (normalise(line, page=True) for line in text.splitlines()))
        return Extraction(entries=tuple(map(FeedEntry, pages)))
    return read_html(text, final_url, encoding, policy, purpose)
