"""One spelling for each address."""

import functools
import re
from urllib.parse import quote, urljoin

from matching.crawl.extraction.results import MediaKind
from protection.core.links.spelling import tidy_path
from protection.net import FetchError, Target

IMAGE_ENDINGS = (
    "jpg",
    "jpeg",
    "jpe",
    "jfif",
    "png",
    "gif",
    "webp",
    "avif",
    "heic",
    "heif",
    "bmp",
    "tif",
    "tiff",
)
VIDEO_ENDINGS = (
    "mp4",
    "m4v",
    "mov",
    "webm",
    "mkv",
    "ts",
    "m2ts",
    "avi",
    "flv",
    "wmv",
    "3gp",
    "ogv",
    "m3u8",
    "mpd",
)
_KINDS = dict.fromkeys(IMAGE_ENDINGS, MediaKind.IMAGE) | dict.fromkeys(VIDEO_ENDINGS, MediaKind.VIDEO)
# Files that hold neither links nor anything that the engine decodes.
_USELESS = re.compile(
    r"svgz?|ico|cur|js|mjs|woff2?|[ot]tf|eot|pdf|zip|rar|7z|exe|apk|dmg|iso|torrent|mp3|wav|m4a|flac|swf|vtt"
    r"|docx?|xlsx?|pptx?"
)

# Video sites give addresses such as /1234.mp4/?br=480.
_AS_FOLDER = re.compile(r"(?:[a-z]*:?//[^/]*+)?+[^?#]*\.(\w{3,4})/(?:$|\?)")

# Most addresses are like this, and need no more than their origin looked at.
_PLAIN = re.compile(r"(https?://[\w.:-]{1,260})?((?:/[\w~-][\w.~-]{0,199}){1,20}/?)", re.ASCII)
_CONTROLS = re.compile(r"[\t\r\n]")
_PRINTABLE = bytes(range(0x21, 0x7F))
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^/?]*|/\([A-Z]\([a-z0-9]{24}\)\)", re.I)
# Short names such as `sid` also number stories, so they count only with a token for a value.
_NOISE = re.compile(
    r"(?:utm_\w+|fbclid|gclid|yclid|msclkid|_ga|replytocom|phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken"
    r"|sess(?:ion)?_?id|oscsid|zenid)=|(?:sid|sess|session)=[\w-]{16,}$|s=[0-9a-f]{32}$",
    re.I,
)


def normalise(url: str, base: str = "", *, encoding: str = "utf-8", page: bool = False) -> str | None:
    """The absolute address as a browser would request it, or None if it cannot be fetched.

    Only a page's address loses tracking and session parameters: a file's may be signed.
    """
    if plain := _PLAIN.fullmatch(url):
        origin = _origin(plain[1] or base)
        return origin and origin + plain[2]
    url, _, _fragment = _CONTROLS.sub("", url.strip()).partition("#")
    path, mark, query = url.partition("?")
    if not path and not mark:
        return None
    try:
        if not query.isascii():
            # Browsers send the path as UTF-8 but the query in the page's own encoding.
            query = quote(query, _PRINTABLE, encoding, "xmlcharrefreplace")
        target = Target.parse(urljoin(base, path.replace("\\", "/") + mark + query))
    except (FetchError, ValueError):
        return None
    path, _, query = target.path.partition("?")
    path = tidy_path(path)
    if page:
        path = _SESSION_IN_PATH.sub("", path) or "/"
        query = "&".join(pair for pair in query.split("&") if pair and not _NOISE.match(pair))
    return target.origin + path + (f"?{query}" if query else "")


def ending(url: str) -> str:
    _, dot, last = url.partition("#")[0].partition("?")[0].rpartition(".")
    return last.lower() if dot and "/" not in last else ""


def kind_by_name(url: str) -> MediaKind | None:
    if not (last := ending(url)) and ("/?" in url or url.endswith("/")) and (found := _AS_FOLDER.match(url)):
        last = found[1].lower()
    return _KINDS.get(last)


def is_useless(url: str) -> bool:
    return bool(_USELESS.fullmatch(ending(url)))


@functools.lru_cache(maxsize=256)
def _origin(url: str) -> str | None:
    try:
        return Target.parse(url).origin
    except FetchError:
        return None
