"""Addresses inside the small languages that HTML carries: srcset, CSS, JSON-LD and scripts."""

import json
import re
from collections.abc import Iterator
from typing import Any

from matching.crawl.extraction.normalisation import IMAGE_ENDINGS, VIDEO_ENDINGS, kind_by_name
from matching.crawl.extraction.results import MediaKind

_SRCSET_URL = re.compile(r"[\s,]*(\S+)")
_SRCSET_SIZE = re.compile(r"([^,]*),?")
_NUMBER = re.compile(r"(\d{1,6}(?:\.\d{1,6})?)[wx]")
_CSS_URL = re.compile(r"""url\(\s*(?:"([^"\n]{1,4096})"|'([^'\n]{1,4096})'|([^\s()'"]{1,4096}))""", re.I)
_IMAGE_SET = re.compile(r"""["']([^"'\s]{1,4096})["']\s+\d[\d.]{0,4}x""")
_IMPORT = re.compile(r"""@import\s+(?:url\(\s*)?["']?([^"'\s();]{1,4096})""", re.I)
_QUOTED = re.compile(r"""["'`]([^"'`\s<>{}]{5,2048})(?=["'`])""")
_ENDS_AS_MEDIA = re.compile(rf"\w\.(?:{'|'.join(IMAGE_ENDINGS + VIDEO_ENDINGS)})/?(?:$|[?#])", re.I)
_UNICODE_ESCAPE = re.compile(r"\\u([0-9a-cA-Ce-fE-F][0-9a-fA-F]{3})")
_PICTURE_KEYS = frozenset({"image", "thumbnail", "thumbnailUrl", "photo", "primaryImageOfPage", "screenshot"})


def srcset(value: str) -> list[str]:
    """The candidates, largest first. As in the HTML standard, only white space ends an address."""
    sized, position = [], 0
    while match := _SRCSET_URL.match(value, position):
        url, position, size = match[1], match.end(), 1.0
        if not url.endswith(",") and (rest := _SRCSET_SIZE.match(value, position)):
            position, number = rest.end(), _NUMBER.search(rest[1])
            size = float(number[1]) if number else 1.0
        if url := url.rstrip(","):
            sized.append((size, url))
        else:
            break
    return [url for _, url in sorted(sized, key=lambda pair: -pair[0])]


def css_images(css: str) -> list[str]:
    urls = ["".join(groups) for groups in _CSS_URL.findall(css)]
    if "image-set(" in css:
        urls += _IMAGE_SET.findall(css)
    imports = set(css_imports(css))
    return [url for url in urls if url not in imports]


def css_imports(css: str) -> list[str]:
    return _IMPORT.findall(css)


def script_media(script: str) -> Iterator[tuple[str, MediaKind]]:
    """Whole addresses in string literals, as in a player's set-up or a page's initial data."""
    for literal in _QUOTED.findall(script):
        url = (
            _UNICODE_ESCAPE.sub(lambda match: chr(int(match[1], 16)), literal)
            .replace("\\/", "/")
            .rstrip("\\")
        )
        kind = kind_by_name(url) if _ENDS_AS_MEDIA.search(url) else None
        # A bare picture name is usually joined to a folder at run time, and .ts is usually TypeScript.
        if kind and not url.endswith(".ts") and (kind is MediaKind.VIDEO or url.startswith(("http", "/"))):
            yield url, kind


def linked_data(script: str) -> Iterator[tuple[str, MediaKind | None]]:
    """Media in JSON-LD. A kind of None is an embedded player."""
    try:
        stack: list[tuple[Any, bool]] = [(json.loads(script, strict=False), False)]
    except (ValueError, RecursionError):
        yield from script_media(script)
        return
    while stack:
        value, is_picture = stack.pop()
        if isinstance(value, str) and is_picture:
            yield value, MediaKind.IMAGE
        elif isinstance(value, list):
            stack += [(item, is_picture) for item in value]
        elif isinstance(value, dict):
            declared = str(value.get("@type"))
            if isinstance(file := value.get("contentUrl"), str) and "Audio" not in declared:
                yield file, MediaKind.VIDEO if "Video" in declared else MediaKind.IMAGE
            elif is_picture or "ImageObject" in declared:
                stack.append((value.get("url"), True))
            if isinstance(player := value.get("embedUrl"), str):
                yield player, None
            stack += [(item, key in _PICTURE_KEYS) for key, item in value.items()]
