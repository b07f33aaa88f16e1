"""Addresses that carry a signature, and so change from visit to visit while the file does not."""

import re

from matching.crawl.extraction.normalisation import kind_by_name

_SIGNATURE = re.compile(
    r"(?:x-(?:amz|goog|oss|tos)-|_+|access_?|auth_?|ws|tx)?(?:sig|sign|signature|token|secret|hmac)_*"
    r"|auth_key|hdnts|hdnea|verify|secure|rlkey|acctoken|hm|oh",
    re.I,
)
_EXPIRY = re.compile(r"(?:x-(?:amz|goog|oss|tos)-|x-)?expir\w*|exp|valid_?(?:to|until)|deadline", re.I)
# Alone these may name the file. Beside a signature or an expiry they are part of it.
_COMPANION = re.compile(
    r"x-(?:amz|goog|oss|tos)-.*|_nc_.*|key-pair-id|policy|\w*accesskeyid|validfrom|\w*time(?:stamp)?"
    r"|md5|hash|nonce|rnd|rand|ip|ttl|e|ex|is|oe|st|se|sp|sv|sr|t|ts",
    re.I,
)
_VERSION = re.compile(r"v|ver|version|rev|cb|_|itok", re.I)
_SIZE = re.compile(r"w|h|width|height|size|resize|fit|crop|q|quality|name|format|type|thumb|br|res", re.I)
_MOMENT = re.compile(r"[12]\d{9}(?:\d{3})?")
# A moment, or a long run with a digit in it.
_TOKEN = re.compile(r"(?=[\w%=+~,-]*\d)[\w%=+~,-]{10,}")


def unsigned(url: str) -> str:
    """Without its signature, if the rest surely names one file. Otherwise as it is."""
    path, _, query = url.partition("?")
    if not query or "#" in query:
        return url
    pairs = [pair.partition("=")[::2] for pair in query.split("&")]
    if not any(_signs(name, value) for name, value in pairs):
        return url
    kept = [
        f"{name}={value}" for name, value in pairs if not (_signs(name, value) or _COMPANION.fullmatch(name))
    ]
    rest = f"{path}?{'&'.join(kept)}" if kept else path
    named = rest.split("/", 3)[3]
    return rest if kind_by_name(path) or kind_by_name(named.replace("?", "/")) or _has_digit(named) else url


def is_signed(url: str) -> bool:
    """Whether it may stop working by itself. This suspects more than `unsigned` is sure of."""
    path, _, query = url.partition("#")[0].partition("?")
    pairs = [pair.partition("=")[::2] for pair in query.split("&") if pair]
    if any(_signs(name, value) for name, value in pairs):
        return True
    values = [value for name, value in pairs if not _VERSION.fullmatch(name)]
    if kind_by_name(path) and any(len(value) >= 16 and _TOKEN.fullmatch(value) for value in values):
        return True
    parts = [*values, *re.split(r"[/,=~]", path.split("/", 3)[3].rstrip("/").rpartition("/")[0])]
    moments = [part for part in parts if _MOMENT.fullmatch(part)]
    return bool(moments) and any(_TOKEN.fullmatch(part) for part in parts if part not in moments)


def is_unexpired(url: str, now: float) -> bool:
    """Whether it names the moment at which it expires, and that is still to come."""
    pairs = (pair.partition("=")[::2] for pair in url.partition("?")[2].split("&"))
    return any(
        _signs(name, value) and _MOMENT.fullmatch(value) and int(value[:10]) > now for name, value in pairs
    )


def signed_again(first: str, second: str) -> bool:
    """Whether two addresses differ only in tokens. It takes equal content to prove them one file."""
    if first == second or "#" in first + second or _name(first) != _name(second):
        return False
    return unsigned(first) == unsigned(second) or _outline(first) == _outline(second)


def _signs(name: str, value: str) -> bool:
    if _SIGNATURE.fullmatch(name) or _EXPIRY.fullmatch(name):
        return True
    return name.lower() in ("e", "ttl", "time") and _MOMENT.fullmatch(value) is not None


def _name(url: str) -> str:
    return url.partition("?")[0].rstrip("/").rpartition("/")[2]


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _outline(url: str) -> tuple[str, str, str, list[str]]:
    """A file's own name is never a token: the same picture posted twice has two."""
    path, _, query = url.partition("?")
    *origin, rest = path.split("/", 3)
    folders, _, name = rest.rstrip("/").rpartition("/")
    pairs = [pair.partition("=")[::2] for pair in query.split("&") if pair]
    values = [
        key if kind_by_name(path) and not _SIZE.fullmatch(key) else f"{key}={_TOKEN.sub('*', value)}"
        for key, value in pairs
    ]
    # A delivery network spreads one file over numbered hosts.
    host = re.sub(r"^\D*\d+(?=[a-z-]*\.[a-z])", "*", origin[2])
    return host, _TOKEN.sub("*", folders), name, values
