"""Pictures that are written into a page as `data:` addresses. Each is named by its page and its hash."""

import base64
import binascii
import hashlib
import html
import itertools
import re
from collections.abc import Iterator
from urllib.parse import unquote_to_bytes

from matching.crawl.extraction.normalisation import normalise
from matching.crawl.extraction.sniffing import BodyFormat, sniff

# Less than this is an icon, or the blur that stands in while a picture loads.
MIN_BYTES = 1024
MAX_PICTURES = 500

_DATA = re.compile(
    r"data:[\w.+\\/;=-]{0,80}?(?:;base64,((?:[\w+/=%\r\n\t-]|\\/|&#\w{1,6};){1000,}+)|,(%[^\s\"<>]{1000,}+))",
    re.ASCII,
)


def pictures_in(text: str, page_url: str) -> dict[str, bytes]:
    if "data:" not in text:
        return {}
    page = normalise(page_url, page=True) or page_url
    found = itertools.islice(_decoded(text), MAX_PICTURES)
    return {f"{page}#inline-{hashlib.sha256(data).hexdigest()[:24]}": data for data in found}


def _decoded(text: str) -> Iterator[bytes]:
    for match in _DATA.finditer(text):
        data = unquote_to_bytes(html.unescape(match[1] or match[2]))
        try:
            data = base64.b64decode(data + b"==") if match[1] else data
        except binascii.Error:
            continue
        if len(data) >= MIN_BYTES and sniff(data) is BodyFormat.IMAGE:
            yield data
