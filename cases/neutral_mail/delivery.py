"""Sends the mail, at most once in 24 hours.

The day's turn is committed before the first byte leaves, and given back only if the server says no. So a
crash or a broken connection never brings a second mail that day; the message is announced the day after.
"""

import smtplib
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid

from django.conf import settings
from django.db.models import Max
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from cases.access import changed
from cases.models import Case, NeutralMail
from cases.neutral_mail import sender, subscription
from protection.audit.chain import Actor
from protection.jobs import ledger
from protection.jobs.models import Queue

JOB = "cases.neutral_mail"
INTERVAL = timedelta(hours=24)


@dataclass(frozen=True)
class _Due:
    # As it stood before this turn.
    row: NeutralMail = field(repr=False)
    newest: datetime


def announce(case: Case) -> None:
    """Call it in the transaction that gives the client something to read."""
    if subscription.current(case):
        ledger.enqueue(JOB, case_id=case.pk)


def words(language: str) -> tuple[str, str]:
    """The subject and the text, which are the same for everybody. The client is shown them beforehand."""
    with translation.override(language):
        return _("You have a new message"), _(
            "A message is waiting for you. Please do not reply to this email."
        )


def _mail(address: str, language: str) -> EmailMessage:
    subject, text = words(language)
    mail = EmailMessage(SMTP)
    mail["From"], mail["To"], mail["Subject"] = settings.NEUTRAL_MAIL_FROM, address, subject
    mail["Date"] = format_datetime(timezone.now())
    mail["Message-ID"] = make_msgid(domain=sender.domain())
    mail["Auto-Submitted"] = "auto-generated"
    mail.set_content(text, cte="quoted-printable")
    return mail


def _due(case: Case) -> _Due | None:
    row = subscription.current(case)
    if row is None or row.is_refused or not sender.is_ready():
        return None
    unread = case.messages.filter(author__isnull=False, read_at=None, created_at__gt=row.announced_until)
    newest = unread.aggregate(at=Max("created_at"))["at"]
    if newest is None:
        return None
    if row.sent_at and (wait := row.sent_at + INTERVAL - timezone.now()) > timedelta():
        raise ledger.Later(wait.total_seconds())
    return _Due(row, newest)


def _give_back(run: ledger.Run, case: Case, due: _Due, *, for_good: bool) -> None:
    with run.step():
        case = case.locked()
        NeutralMail.objects.filter(case=case).update(sent_at=due.row.sent_at)
        row = subscription.current(case)
        # The client may have corrected it meanwhile, and then the new one is tried.
        if for_good and row and row.address == due.row.address:
            NeutralMail.objects.filter(case=case).update(is_refused=True)
            changed("neutral_mail.refused", case, Actor.SYSTEM)
            return
    raise ledger.Failed("mail_refused")


def _hand_over(run: ledger.Run, case: Case, server: smtplib.SMTP) -> None:
    with run.step():
        case = case.locked()
        if (due := _due(case)) is None:
            return
        mail = _mail(due.row.address, case.language)
        NeutralMail.objects.filter(case=case).update(sent_at=timezone.now())
    # No error of the library's is let out, because its text may hold the address.
    try:
        server.send_message(mail)
    except smtplib.SMTPRecipientsRefused as refusal:
        _give_back(run, case, due, for_good=all(code >= 500 for code, _text in refusal.recipients.values()))
    except (smtplib.SMTPSenderRefused, smtplib.SMTPDataError):
        _give_back(run, case, due, for_good=False)
    except OSError:
        raise ledger.Later(INTERVAL.total_seconds()) from None
    else:
        with run.commit():
            case = case.locked()
            rows = NeutralMail.objects.filter(case=case)
            rows.filter(announced_until__lt=due.newest).update(announced_until=due.newest)
            if rows.update(sent_at=timezone.now()):
                changed("neutral_mail.sent", case, Actor.SYSTEM)


@ledger.handler(JOB, Queue.CASEWORK)
def deliver(run: ledger.Run, case_id: str) -> None:
    case = Case.objects.get(pk=case_id)
    with run.step():
        if _due(case.locked()) is None:
            return
    backend = sender.NeutralBackend()
    try:
        backend.open()
    except OSError:
        raise ledger.Failed("mail_server_unreachable") from None
    else:
        # Connecting may have taken half a minute, so everything is asked again.
        if backend.connection:
            _hand_over(run, case, backend.connection)
    finally:
        with suppress(OSError):
            backend.close()
