"""Addresses as people type them: full-width, defanged, in brackets or among other words."""

import re

from matching.interface import normalise
from protection.vault import keys
from takedowns.sites import hosts

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}
_DEFANGED = (
    (re.compile(r"\s?[\[({](?:\.|dot)[\])}]\s?", re.I), "."),
    (re.compile(r"\[(:|://|/)\]"), r"\1"),
    # Japanese boards drop the first letter or two, so that an address does not become a link.
    (
        re.compile(r"(?<![a-z])(?:h[tx*]{2}|t?t)p(s?):[/\\]{2}", re.I),
        lambda found: f"http{found[1].lower()}://",
    ),
)
# Another address starts after a separator, but not after the "=" or "/" of one that it is part of.
_WITH_SCHEME = re.compile(r"""https?://(?:(?![,;|]https?://)[^\s<>"「」『』【】、。“”])+""")
_BARE = re.compile(r"(?:[\w-]+\.)+[\w-]+(?::\d+)?(?:[/?]\S*)?")
_WIDE_PART = re.compile(r"\S*(?:：／／|：//|:／／)\S*|\S+．\S+／\S*|(?<!\S)[ｈｔｘｐｓ]+:\S+")
_PAIRS = {")": "(", "]": "[", "）": "（"}


def _trimmed(url: str) -> str:
    """Without the punctuation of the sentence around it."""
    while url[-1] in ".,;:!'’" or (url[-1] in _PAIRS and url.count(url[-1]) > url.count(_PAIRS[url[-1]])):
        url = url[:-1]
    return url


def _mended(text: str) -> str:
    # Only an address that was typed full-width is narrowed: a real path may hold full-width letters.
    text = _WIDE_PART.sub(lambda found: found[0].translate(_NARROW), text)
    for pattern, plain in _DEFANGED:
        text = pattern.sub(plain, text)
    return text


def _canonical(url: str) -> str | None:
    address = normalise(url)
    fragment = url.partition("#")[2]
    # On some sites the fragment names the post, and a notice without it would name the whole site.
    return f"{address}#{fragment}" if address and fragment.startswith(("/", "!")) else address


def find(text: str) -> list[str | None]:
    """Each address in the text, normalised, or None for one that is malformed."""
    text = _mended(text.strip())
    if found := _WITH_SCHEME.findall(text):
        return [_canonical(_trimmed(url)) for url in found]
    text = text.translate(_NARROW)
    if _BARE.fullmatch(text) and (url := _canonical(f"https://{text}")):
        # `clip.mov` and `list.zip` lie under real top-level domains, but are file names.
        is_file = re.fullmatch(r"[^/]+\.(?:mov|zip)", text, re.I)
        return [url] if hosts.is_domain(hosts.host_of(url)) and not is_file else []
    return []


def one(text: str) -> str | None:
    """For a field that holds exactly one address, which is taken whole."""
    mended = _mended(text.strip())
    if re.match(r"https?://", mended) and not re.search(r"[\x00-\x1f]|\shttps?://", mended):
        return _canonical(mended)
    found = find(text)
    return found[0] if len(found) == 1 else None


def url_key(url: str) -> str:
    return keys.lookup_hash("finding-url", url) if url else ""


def site_key(url: str) -> str:
    return keys.lookup_hash("finding-site", hosts.site_of(hosts.host_of(url)))
