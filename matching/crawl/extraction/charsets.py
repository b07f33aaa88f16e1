"""Text from bytes, for sites that declare their encoding well, wrongly or not at all."""

import codecs
import re

import charset_normalizer
from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, read_bom

# Enough text to tell encodings apart, at a bounded cost.
SAMPLE_BYTES = 32 << 10
# Japanese sites name the standard but use Microsoft's and the later editions' extra characters.
_SUPERSETS = {"shift_jis": "cp932", "euc_jp": "euc_jis_2004", "iso2022_jp": "iso2022_jp_ext"}
_WINDOWS_NAMES = re.compile(r"charset=[\"']?(?:windows-31j|x-sjis|ms932)", re.I)
_NOT_FOR_PAGES = re.compile(r"utf.7|idna|punycode|.*escape|undefined")
_KANA = re.compile("[ぁ-んァ-ヶ]")
_KANJI = re.compile("[一-龥]")
_NON_ASCII = re.compile(rb"[\x80-\xff]")


def decode(body: bytes, content_type: str = "") -> tuple[str, str]:
    """The text, and the encoding that it was read in."""
    encoding, mark = read_bom(body)
    if encoding and mark:
        return body[len(mark) :].decode(encoding, "replace"), "utf-8"
    declared = _declared(body, content_type)
    if body.isascii() and b"\x1b$B" in body:
        declared.insert(0, "iso2022_jp_ext")
    # Latin-1 is many servers' default, and fits any bytes, so it is believed last.
    for encoding in [*(name for name in declared if name != "cp1252"), "utf-8"]:
        try:
            text = body.decode(encoding)
        except UnicodeError:
            text = body.decode(encoding, "replace")
            if _damage(text) > 0.05:
                continue
        return text, encoding
    encoding = _japanese(body) or next(iter(declared), None) or _guessed(body)
    return body.decode(encoding, "replace"), encoding


def _declared(body: bytes, content_type: str) -> list[str]:
    names = [http_content_type_encoding(content_type), html_body_declared_encoding(body)]
    if _WINDOWS_NAMES.search(content_type + body[:2048].decode("latin-1")):
        names.append("cp932")
    usable = []
    for name in filter(None, names):
        try:
            "a".encode(name)
        except (LookupError, UnicodeError):
            continue
        name = codecs.lookup(name).name
        # Without a byte-order mark, a page that could declare UTF-16 in ASCII is not in it.
        if not _NOT_FOR_PAGES.match(name) and not (
            name.startswith(("utf-16", "utf-32")) and b"\0" not in body
        ):
            usable.append(_SUPERSETS.get(name, name))
    return usable


def _damage(text: str) -> float:
    """The share of non-ASCII characters that could not be read."""
    return text.count("\ufffd") / max(1, len(text) - len(text.encode("ascii", "ignore")))


def _sample(body: bytes) -> bytes:
    first = _NON_ASCII.search(body)
    return body[first.start() if first else 0 :][:SAMPLE_BYTES]


def _japanese(body: bytes) -> str | None:
    """Statistical detectors fail on a page whose only Japanese is a file name, so ask this first."""
    sample, scores = _sample(body), {}
    for encoding in ("euc_jis_2004", "cp932"):
        text = sample.decode(encoding, "replace")
        kana, kanji = len(_KANA.findall(text)), len(_KANJI.findall(text))
        # Long Japanese text always has kana; long text without it is Chinese or Korean.
        if _damage(text) < 0.02 and (kana * 20 > kanji or (0 < kanji < 40 and _runs(sample))):
            scores[encoding] = 2 * kana + kanji
    return max(scores, key=scores.__getitem__, default=None)


def _runs(sample: bytes) -> bool:
    """An accented Latin letter and its neighbour also read as a kanji, but seldom come in a row."""
    return bool(re.search(rb"[\x80-\xff]{3}|[\x88-\x9f].[\x88-\x9f]", sample))


def _guessed(body: bytes) -> str:
    best = charset_normalizer.from_bytes(_sample(body)).best()
    return best.encoding if best else "cp1252"
