"""What the sender of a mail wrote, without what it quotes."""

import re
from collections.abc import Iterator
from unicodedata import normalize

from takedowns.inbox.sorting import phrases

# A reply says what it has to say at its start. The limits also bound the cost of the patterns.
READ_CHARACTERS = 6000
SENTENCE_CHARACTERS = 500
# A shorter line of ours, such as a greeting, may as well be theirs.
SHORTEST_QUOTE = 12


def _squeezed(text: str) -> str:
    return re.sub(r"\s+", "", normalize("NFKC", text))


def lines_of(text: str, ours: str = "") -> list[str]:
    """Without what it quotes. `ours` is the notice, which help desks repeat with no mark."""
    lines = [
        line.strip() for line in normalize("NFKC", text[:READ_CHARACTERS]).replace("’", "'").splitlines()
    ]
    kept: list[str] = []
    ours = _squeezed(ours).replace("’", "'")
    for place, line in enumerate(lines):
        if phrases.QUOTE_BEGINS.search(line[:SENTENCE_CHARACTERS]):
            # Where each quoted line is marked, the answer may stand below or between them.
            if not next(filter(None, lines[place + 1 :]), "").startswith(">") and any(kept):
                break
        elif not line.startswith(">") and not (len(line) >= SHORTEST_QUOTE and _squeezed(line) in ours):
            kept.append(line)
    return kept


def sentences_of(lines: list[str]) -> Iterator[str]:
    """Mail programs break lines anywhere, and Japanese has no space to put back."""
    text = re.sub(r"(?<=[^\0-\x7f])\n(?=[^\0-\x7f])", "", "\n".join(lines))
    for sentence in re.split(r"(?<=[。!?])|(?<=\.)\s|\n\n|;\s", text):
        yield " ".join(sentence.split())[:SENTENCE_CHARACTERS]
