"""Which notices a mail is about."""

import re

from takedowns import references
from takedowns.inbox.parsing.parsed import ParsedMail
from takedowns.inbox.sorting import own_words
from takedowns.models import Mail, Notice
from takedowns.sites.replies import tickets

# A notice's Message-ID begins with its reference. That of an answer of ours has more after a dot.
_OURS = re.compile(f"<({references.PATTERN})[.@]", re.IGNORECASE)


def parsed(mail: Mail) -> ParsedMail:
    return ParsedMail(**mail.content)


def references_in(message_ids: list[str]) -> list[str]:
    return [found[1].upper() for each in message_ids if (found := _OURS.match(each))]


def ticket_numbers(mail: ParsedMail) -> list[str]:
    """A mail server's report is full of numbers, none of which is a ticket."""
    return [] if mail.report else tickets.in_mail(mail.subject, "\n".join(own_words.lines_of(mail.text)))


def notices_of(mail: ParsedMail) -> list[Notice]:
    """The likeliest first. A ticket counts only where nothing of our own is in the mail."""
    named = [*references_in([*mail.answers, *mail.returns, mail.message_id]), *mail.references]
    found = Notice.objects.in_bulk(named, field_name="reference")
    if found:
        return [found[reference] for reference in dict.fromkeys(named) if reference in found]
    return tickets.notices_of([*mail.answers, *ticket_numbers(mail)], mail.sender)


def remember(mail: Mail) -> None:
    """So that the rest of its thread finds the same notice."""
    mail.tickets.all().delete()
    if mail.notice and not (content := parsed(mail)).report:
        numbers = filter(None, [content.message_id, *ticket_numbers(content)])
        tickets.remember(mail.notice, numbers, mail, content.sender)
