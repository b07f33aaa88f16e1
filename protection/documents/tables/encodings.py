"""Text from bytes that do not say how they are encoded."""

import codecs
import re

from django.utils.translation import gettext as _

from protection.core.refusals import Refused

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Western accents read as Shift_JIS give single rare kanji among Latin letters, never kana or whole words.
_JAPANESE = re.compile("[\u3000-\u30ff\uff01-\uff5e]|[\u4e00-\u9fff]{2}")
_BINARY = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")


def decode(data: bytes) -> str:
    text = _guess(data).rstrip("\x00\x1a")
    if _BINARY.search(text):
        raise Refused("not_a_table", _("This is not a text, CSV or xlsx file."))
    return text


def _guess(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    even, odd = data[0:2000:2], data[1:2000:2]
    for zeros, other, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > len(zeros) / 4 + other.count(0) and (text := _strictly(data, encoding)):
            return text
    if b"\x1b$B" in data and (text := _strictly(data, "iso2022_jp_ext")):
        return text
    if (text := _strictly(data, "utf-8")) is not None:
        return text
    readings = [_strictly(data, encoding) or "" for encoding in ("cp932", "euc_jis_2004")]
    best = max(readings, key=lambda reading: len(_JAPANESE.findall(reading)))
    return best if _JAPANESE.search(best) else data.decode("cp1252", "replace")


def _strictly(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None
