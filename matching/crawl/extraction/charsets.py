"""Text from what a site sent, as a browser would read it."""

from w3lib.encoding import html_to_unicode

# For the formats that are UTF-8 by their standard.
UTF_8 = "text/plain; charset=utf-8"
# A browser writes the queries of such a page's links in UTF-8.
_NOT_FOR_QUERIES = ("utf-16", "replacement", "x-user-defined")


def decode(body: bytes, content_type: str = "", url: str | None = None) -> tuple[str, str]:
    """The text, and the encoding of its links' queries. Where none is declared, `url`'s country helps."""
    encoding, text = html_to_unicode(content_type, body, url=url)
    return text, "utf-8" if encoding.startswith(_NOT_FOR_QUERIES) else encoding
