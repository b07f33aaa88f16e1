"""Finding a client's names and terms in a text, however they are spaced or cased, and in either kana."""

import re
import unicodedata
from collections.abc import Iterable

from cases.models import Case

# Anything shorter is an initial or a label, and would be found in any sentence.
SHORTEST_LATIN = 3
SHORTEST = 2

TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}
_KATAKANA = re.compile("[ァ-ヶ]+")
_GAP = r"[\s\-\u2010-\u2015\u2212_.・\u200b-\u200d]"
# The long vowel mark is what a Japanese keyboard gives for the hyphen of a product code.
_AS_HYPHEN = re.compile(r"ー(?<=[a-z0-9]ー)")


def _folded(text: str) -> str:
    folded = _AS_HYPHEN.sub("-", unicodedata.normalize("NFKC", text).casefold())
    # Translating only these runs is several times quicker on a whole page.
    return _KATAKANA.sub(lambda run: run[0].translate(TO_HIRAGANA), folded)


def letters_of(name: str) -> str:
    return re.sub(_GAP, "", _folded("".join(name.split())))


def is_long_enough(name: str) -> bool:
    letters = letters_of(name)
    return len(letters) >= (SHORTEST_LATIN if letters.isascii() else SHORTEST)


def _not_beside(letter: str, look: str) -> str:
    if not (letter.isascii() and letter.isalnum()):
        return ""
    return f"({look}[0-9])" if letter.isdigit() else f"({look}[a-z])"


def _pattern(name: str) -> str:
    """A name is not found inside a longer word, nor a number inside a longer one. Japanese has no spaces."""
    letters = letters_of(name)
    spaced = f"{_GAP}*+".join(map(re.escape, letters))
    return _not_beside(letters[0], "?<!") + spaced + _not_beside(letters[-1], "?!")


def around(name: str, text: str, characters: int) -> tuple[str, str, str] | None:
    """The name where the text first has it, with what stands before and after."""
    folded, plain = _folded(text), unicodedata.normalize("NFKC", text)
    if not (found := re.search(_pattern(name), folded)):
        return None
    shown, (start, end) = plain if len(plain) == len(folded) else folded, found.span()
    before = "…" * (start > characters) + shown[max(0, start - characters) : start]
    return before, shown[start:end], shown[end : end + characters] + "…" * (len(shown) > end + characters)


def occur_in(names: Iterable[str], text: str) -> bool:
    folded = _folded(text)
    squeezed = re.sub(_GAP, "", folded)
    # The plain search is far quicker, and rules out nearly all of them.
    present = (name for name in names if is_long_enough(name) and letters_of(name) in squeezed)
    return any(re.search(_pattern(name), folded) for name in present)


def signed(case: Case) -> list[str]:
    return [each.signed_name for each in case.authorities.all()]


def of(case: Case) -> list[str]:
    """The names that we know the client by."""
    return [case.display_name or "", *signed(case)]


def with_terms(case: Case) -> list[str]:
    return [*of(case), *(term.text for term in case.terms.all())]
