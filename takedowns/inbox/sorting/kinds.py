"""Which kind a mail is, from its sender's own words in Japanese or English. Staff have the last word."""

from takedowns.inbox.parsing.parsed import ParsedMail
from takedowns.inbox.sorting import classifier, own_words, phrases
from takedowns.models import MailKind


def kind_of(mail: ParsedMail, ours: str = "") -> MailKind:
    """Of several things that a reply says, the one that decides what happens next counts."""
    if mail.report:
        return MailKind(mail.report)
    if phrases.SURVEY.search(mail.subject):
        return MailKind.OTHER
    sentences = list(own_words.sentences_of(own_words.lines_of(mail.text, ours)))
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
    is_receipt = any(map(phrases.ACKNOWLEDGED.search, [mail.subject, *sentences]))
    return classifier.likeliest([each for each in stated if each], is_receipt=is_receipt)
