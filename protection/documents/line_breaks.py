"""Where a line of a PDF may break. reportlab fits the lines and the pages.

Its own CJK mode cuts addresses that would fit on a line, leaves opening brackets at the ends of lines, and
loses spaces when a paragraph runs onto the next page.
"""

import re

from reportlab.lib.textsplit import ALL_CANNOT_START, CANNOT_END_LINE

NO_BREAK_SPACE = "\xa0"
# reportlab breaks all that is left of a paragraph again on each page, so a long one is given in parts.
CHARACTERS_AT_ONCE = 2000

_OPENING = re.escape(CANNOT_END_LINE[0])
_CLOSING = re.escape(ALL_CANNOT_START + "，．：；？！〉》｝”")
_LATIN = "!-\x9f\xa1-\u2e7f"
_HIRAGANA = "ぁ-ゖ"


def _with_marks(pattern: str) -> str:
    opening = f"(?:[{_OPENING}]|[§〒]{NO_BREAK_SPACE}?){{0,4}}"
    return f"{opening}(?:{pattern})[{_CLOSING}]{{0,8}}{NO_BREAK_SPACE}*"


_RUN = f"{{1,{CHARACTERS_AT_ONCE}}}"
# A number with its counter, a Latin word, or one Japanese character.
WORD = re.compile(_with_marks(rf"\d[\d,]{{0,12}}[一-鿿]|[{_LATIN}]{_RUN}|."))
ADDRESS_OR_WORD = re.compile(_with_marks(rf"https?://\S{_RUN}") + f"|{WORD.pattern}")
# A title breaks only between phrases: a part in brackets, or a word with the particles and endings after it.
_STEM = rf"[おご]?[^\s{_HIRAGANA}（「『【）」』】、。・：]{_RUN}"
PHRASE = re.compile(
    f"（[^（）]{{1,40}}）[{_CLOSING}]?{NO_BREAK_SPACE}*|"
    + _with_marks(f"{_STEM}(?:(?![おご][一-鿿])[{_HIRAGANA}])*|[{_HIRAGANA}]+|.")
)
