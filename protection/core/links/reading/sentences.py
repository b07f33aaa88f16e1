"""Tells an address from the words around it, in languages that put no space between them."""

import re
from itertools import islice

from protection.core.links.files import ENDING, ends_as_a_file

# Where an address ends is settled within so many changes of script, by so much of what follows each.
MAX_CHANGES = 12
LOOKAHEAD = 400

_PARTICLE = (
    "(?:には|にも|にて|では|でも|から|まで|より|など|とか|および|または|って|[にでをがはものとやへか])"
)
_VERB = (
    "(?:載っ|載せ|のっ|掲載|投稿され|転載|公開され|上が|あが|アップされ|あり|あっ|ある|貼られ|出て"
    "|見つ|見て|見ま|ご覧|ご?確認|削除|消し)"
)
_COPULA = "(?:です|でした|だった|だと思|みたい|らしい|のようです)"
# What cannot be the start of a title, because it goes on from something before it.
_CONTINUATION = re.compile(rf"{_PARTICLE}{_VERB}\w*[ぁ-ん]|{_COPULA}|を|{_PARTICLE}$|(?:에서?|입니다|을|를)$")
# Inside Japanese text: a sentence about the address, or the end of a title that is one.
_REMARK = re.compile(rf"{_PARTICLE}{_VERB}|{_COPULA}|[、。，！？…]")
_POLITE = re.compile("(?:ます|ました|ません|です|でした|ください|下さい)[がねよか]?(?:$|[、。，！？])")
_STARTS_WITH_PARTICLE = re.compile(_PARTICLE)
_PARTICLE_AND_NOUN = re.compile(rf"{_PARTICLE}[一-龥ァ-ヶ]")
# After a number or a letter, these usually go on with the same name: 2024年, Tシャツ, café.
_SAME_NAME = re.compile("(?<=[0-9])[年月日枚号話巻歳代位]|(?<=[A-Za-z])[ァ-ヶ]|[À-ÖØ-öø-ɏ\u0300-\u036f]")
_MORE_ADDRESS = re.compile(rf"{ENDING}(?:$|[?#])|/$|/[^/]*/|[?&]\w+=|[^\d/]/|/\D", re.I | re.ASCII)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_HOST_THEN_WORDS = re.compile(
    r"(?:https?://)?[^/?#]{1,253}?\.(?:[a-z]{2,24}|\d{1,3})(?::\d+)?(?=[^\x00-\x7f])(?![^/?#.]*+\.[a-z])",
    re.I,
)
_PATH = re.compile(r"(?:https?://)?+[^/?#]*+", re.I)
_PUNCTUATION = "、。，．！？；：・"


def readings(token: str) -> list[str]:
    """The token as an address. If there are two readings, the likelier comes first."""
    if token.isascii() or "\ufffd" in token:
        return [token]
    if host := _HOST_THEN_WORDS.match(token):
        return [host[0]]
    authority = _PATH.match(token)
    for run in islice(_NOT_ASCII.finditer(token, authority.end() if authority else 0), MAX_CHANGES):
        if found := _at_change_of_script(token, run.start()) or _within_words(token, run):
            return found
    return [token]


def _at_change_of_script(token: str, start: int) -> list[str]:
    before, words = token[:start], token[start : start + LOOKAHEAD]
    if before[-1] in "([":
        if before[-2] in "_=":
            return []
        before, words = before[:-1], before[-1] + words
    if words.startswith("…"):
        return [before + "…"]
    if _CONTINUATION.match(words) and before[-1] != "=" and not _MORE_ADDRESS.search(words):
        # After a slash, a word or two may as well be a tag.
        return [before] if before[-1] != "/" or _POLITE.search(words) else [before, token]
    if ends_as_a_file(before) or words[0] in _PUNCTUATION:
        return [before]
    goes_on = _MORE_ADDRESS.search(words)
    if before[-1] in "/=#?&_+-":
        is_aside = not words[0].isalpha() and words[0] != "【" and before[-1] == "/"
        if goes_on or not (is_aside or (before[-1] == "/" and _PARTICLE_AND_NOUN.match(words))):
            return []
        return [before, token]
    if goes_on or _SAME_NAME.match(token, start):
        return []
    if not before[-1].isalnum() and before[-1] not in ")]":
        return [before, token]
    # Digits or a word inside a Japanese title are no sign that the address has ended.
    if not re.split("[/=#]", before)[-1].isascii():
        return []
    if not (words[0].isalpha() or words[0].isdecimal()):
        return [before]
    if _STARTS_WITH_PARTICLE.match(words):
        return [before] if _POLITE.search(words) else [before, token]
    return [token, before]


def _within_words(token: str, run: re.Match[str]) -> list[str]:
    remark = _REMARK.search(token, run.start() + 1, run.end())
    if remark is None or _MORE_ADDRESS.search(token, remark.start(), remark.start() + LOOKAHEAD):
        return []
    return (
        [token[: remark.start()], token]
        if _POLITE.search(token, remark.start())
        else [token, token[: remark.start()]]
    )
