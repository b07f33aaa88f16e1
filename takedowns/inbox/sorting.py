"""Which kind a mail is, from its sender's own words in Japanese or English. Staff have the last word."""

import re
from collections.abc import Iterator
from unicodedata import normalize

from takedowns.inbox import phrases
from takedowns.inbox.parsing.parsed import ParsedMail
from takedowns.models import MailKind

# A reply says what it has to say at its start. The limits also bound the cost of the patterns.
READ_CHARACTERS = 6000
SENTENCE_CHARACTERS = 500
# A shorter line of ours, such as a greeting, may as well be theirs.
SHORTEST_QUOTE = 12


def _squeezed(text: str) -> str:
    return re.sub(r"\s+", "", normalize("NFKC", text))


def own_lines(text: str, ours: str = "") -> list[str]:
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


def _sentences(lines: list[str]) -> Iterator[str]:
    """Mail programs break lines anywhere, and Japanese has no space to put back."""
    text = re.sub(r"(?<=[^\0-\x7f])\n(?=[^\0-\x7f])", "", "\n".join(lines))
    for sentence in re.split(r"(?<=[。!?])|(?<=\.)\s|\n\n|;\s", text):
        yield " ".join(sentence.split())[:SENTENCE_CHARACTERS]


def _by_hints(sentences: list[str]) -> MailKind:
    affirmed = [each for each in sentences if not phrases.NOT_REMOVED.search(each)]
    hints = {
        MailKind.USE_FORM: phrases.HINT_OF_FORM,
        MailKind.REFUSED: phrases.HINT_OF_REFUSAL,
        MailKind.REMOVED: phrases.HINT_OF_REMOVAL,
        MailKind.NEEDS_MORE: phrases.HINT_OF_QUESTION,
        MailKind.ACKNOWLEDGEMENT: phrases.HINT_OF_RECEIPT,
    }
    return next((kind for kind, hint in hints.items() if any(map(hint.search, affirmed))), MailKind.OTHER)


def kind_of(mail: ParsedMail, ours: str = "") -> MailKind:
    """Of several things that a reply says, the one that decides what happens next counts."""
    if mail.report:
        return MailKind(mail.report)
    if phrases.SURVEY.search(mail.subject):
        return MailKind.OTHER
    sentences = list(_sentences(own_lines(mail.text, ours)))
    stated = [each for each in sentences if not phrases.SUPPOSED.search(each)]
    asserted = [each for each in stated if not each.endswith("?") and " yet" not in each]
    is_automatic = mail.automatic or bool(phrases.AUTOMATIC_SUBJECT.search(mail.subject))
    wants_form = any(
        phrases.USE_FORM.search(each) and not phrases.FOR_OTHER_MATTERS.search(each) for each in sentences
    )
    if is_automatic:
        is_the_only_way = wants_form and any(map(phrases.ONLY_FORM.search, sentences))
        return MailKind.USE_FORM if is_the_only_way else MailKind.ACKNOWLEDGEMENT
    if any(phrases.REMOVED.search(each) and not phrases.NOT_REMOVED.search(each) for each in asserted):
        return MailKind.REMOVED
    if wants_form:
        return MailKind.USE_FORM
    if any(phrases.NEEDS_MORE.search(each) and not phrases.NOTHING_MORE.search(each) for each in stated):
        return MailKind.NEEDS_MORE
    if any(phrases.REFUSED.search(each) and not phrases.NO_REFUSAL.search(each) for each in asserted):
        return MailKind.REFUSED
    if any(map(phrases.ACKNOWLEDGED.search, [mail.subject, *sentences])):
        return MailKind.ACKNOWLEDGEMENT
    return _by_hints([each for each in stated if not phrases.FOR_OTHER_MATTERS.search(each)])
