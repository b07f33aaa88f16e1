"""Mail as recipients and their servers write it."""

import itertools
from email.message import EmailMessage

from django.db import transaction

from takedowns.inbox import receiving
from takedowns.inbox.parsing.__main__ import parse
from takedowns.letters import composition
from takedowns.notices import exports

_numbers = itertools.count()


def as_sent(notice):
    return exports.as_mail(notice, composition.letter_of(notice))


def message(
    text,
    to=None,
    subject="Your message",
    sender="abuse@board.test",
    charset="utf-8",
    subtype="plain",
    **headers,
):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = sender, "desk@support.test", subject
    mail["Message-ID"] = f"<{next(_numbers)}@mail.board.test>"
    if to:
        mail["In-Reply-To"] = as_sent(to)["Message-ID"]
    for name, value in headers.items():
        mail[name.replace("_", "-")] = value
    mail.set_content(text, charset=charset, subtype=subtype)
    return mail


def reply(text, to=None, **options):
    return message(text, to, **options).as_bytes()


def bounce(returned, failed="abuse@board.test", action="failed"):
    """`returned` is a mail, or text that stands where one would."""
    original = returned if isinstance(returned, str) else returned.as_string()
    return (
        f"From: MAILER-DAEMON@relay.test\nTo: desk@support.test\nMessage-ID: <{next(_numbers)}@relay.test>\n"
        "Subject: Delivery report\nMIME-Version: 1.0\n"
        "Content-Type: multipart/report; report-type=delivery-status; boundary=b\n\n"
        "--b\nContent-Type: text/plain\n\nThis is the mail system.\n\n"
        "--b\nContent-Type: message/delivery-status\n\nReporting-MTA: dns; relay.test\n\n"
        f"Final-Recipient: rfc822; {failed}\nAction: {action}\nStatus: 5.1.1\n\n"
        f"--b\nContent-Type: message/rfc822\n\n{original}\n--b--\n"
    ).encode()


@transaction.atomic
def taken(raw):
    """Parsed in this process, which saves starting one for each of the many mails of these tests."""
    return receiving.store(receiving.Arrival(receiving.digest_of(raw), parse(raw))).mail
