"""What is understood of one typed address."""

import re
from dataclasses import dataclass
from enum import StrEnum, auto

# Enough to recognise an address by, in a message.
QUOTED_CHARACTERS = 200


class LinkFault(StrEnum):
    MALFORMED = auto()
    PASSWORD = auto()
    CUT_SHORT = auto()


class Doubt(StrEnum):
    # Each reading is a whole address, so the first will do where nobody can be asked.
    WHICH_PAGE = auto()
    # A wrong reading is a damaged address.
    WHERE_IT_ENDS = auto()
    SPELLING = auto()


@dataclass(frozen=True)
class Link:
    typed: str
    # The likeliest reading, in its one spelling. Empty if there is a fault.
    url: str = ""
    # The picture or video that markup showed inside the link.
    file: str = ""
    # The mail filter's or jump page's address that it was taken out of.
    wrapper: str = ""
    fault: LinkFault | None = None
    doubt: Doubt | None = None
    # If there is a doubt, what a person should choose from. The first is `url`.
    readings: tuple[str, ...] = ()
    # Where it starts in the text, from 0.
    line: int = 0

    @property
    def is_unsure(self) -> bool:
        """Whether it must not be used until a person has chosen a reading."""
        return self.doubt in (Doubt.WHERE_IT_ENDS, Doubt.SPELLING)


def quoted(text: str) -> str:
    """The start of what was typed, without any password."""
    return re.sub(r"//[^/\s]*@", "//…@", text[: 10 * QUOTED_CHARACTERS])[:QUOTED_CHARACTERS]
