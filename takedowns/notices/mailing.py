"""Sending by SMTP, at most once.

`sending` is committed before the first byte of the message leaves. A job that finds it has followed a crash,
cannot know what the server got, and asks staff rather than sending again.
"""

import smtplib
from collections.abc import Callable
from contextlib import suppress
from email.message import EmailMessage
from functools import partial

from django.conf import settings
from django.core.mail.backends.smtp import EmailBackend
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import changed
from cases.casework import long_actions
from cases.models import ConsentKind, LongActionKind
from cases.team import assignment
from protection.audit.chain import Actor
from protection.core.refusals import Conflict, Refused
from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.staff import alerts
from protection.staff.models import Staff
from takedowns import access, routes
from takedowns.letters import composition
from takedowns.models import EventKind, Notice, NoticeState, Policy, Reason
from takedowns.notices import correspondence, drafts, exports, mail_faults

EVIDENCE_WAIT_SECONDS = 15
CONNECTION_ATTEMPTS = 4
# The server said no in so many words, so it has not taken the message.
_REFUSALS = (smtplib.SMTPRecipientsRefused, smtplib.SMTPSenderRefused, smtplib.SMTPDataError)


def is_switched_on() -> bool:
    return bool(settings.EMAIL_HOST and Policy.current().send_by_mail)


def obstacle(notice: Notice, letter: composition.Letter | None = None) -> str:
    """Why this approved notice cannot be mailed from here, if it cannot."""
    letter = letter or composition.letter_of(notice)
    if not is_switched_on():
        return _("Sending by email is switched off.")
    if routes.get(notice.route).web_form:
        return _("This route goes through a web form.")
    if not letter.to_email or not (letter.reply_to or settings.DEFAULT_FROM_EMAIL):
        return _("When it was approved, the recipient or the organisation had no email address.")
    if notice.recipient and notice.recipient.bounced_at:
        return _("Mail to this recipient’s address has come back undelivered.")
    return ""


@transaction.atomic
def send(notice: Notice, *, actor: Staff) -> Notice:
    notice = access.locked_notice(notice, actor)
    if notice.state != NoticeState.APPROVED:
        raise notice.wrong_state()
    exports.released(notice)
    if why := obstacle(notice):
        raise Conflict("cannot_mail", why)
    notice.move_to(NoticeState.QUEUED)
    ledger.enqueue("takedowns.mail", case_id=notice.case_id, notice_id=notice.pk)
    changed("notice.queued", notice.case, actor, notice)
    return notice


def _reloaded(notice: Notice, state: NoticeState) -> Notice | None:
    return notice.case.locked().notices.filter(pk=notice.pk, state=state).first()


def _settle(run: ledger.Run, notice: Notice, outcome: EventKind, text: str = "") -> None:
    with run.commit():
        if (fresh := _reloaded(notice, NoticeState(notice.state))) is None:
            return
        if outcome == EventKind.MAILED:
            correspondence.mark_sent(fresh, timezone.now())
        else:
            if outcome == EventKind.MAIL_FAILED:
                drafts.return_unsent(fresh)
            else:
                fresh.move_to(NoticeState.UNCERTAIN)
            alerts.alert(assignment.responsible(fresh.case), outcome, fresh.case_id)
        correspondence.note(fresh, outcome, text)
        changed(f"notice.{outcome}", fresh.case, Actor.SYSTEM, fresh)


def _begin(run: ledger.Run, notice: Notice) -> EmailMessage | None:
    with run.step():
        if (fresh := _reloaded(notice, NoticeState.QUEUED)) is None:
            return None
        try:
            message = exports.as_mail(fresh, exports.released(fresh))
        except Refused:
            message = None
        if message is None or (fresh.recipient and fresh.recipient.bounced_at):
            drafts.return_unsent(fresh)
            return None
        fresh.move_to(NoticeState.SENDING)
    notice.state = NoticeState.SENDING
    return message


def _awaits_evidence(notice: Notice) -> bool:
    """Only for the first attempt to capture it: one that failed holds nothing up."""
    untried = notice.findings.filter(reason__in=(Reason.UNCHECKED, Reason.REVIEWED))
    if not long_actions.of(notice.case, LongActionKind.CHECKS).exists():  # which may not have reached them
        untried = untried.filter(due_at__isnull=False)
    return untried.exists() and notice.case.has_consent(ConsentKind.EVIDENCE)


def _hand_over(server: smtplib.SMTP, message: EmailMessage) -> tuple[EventKind, str]:
    try:
        server.send_message(message)
    except _REFUSALS as refusal:
        return EventKind.MAIL_FAILED, mail_faults.of(refusal).dump()
    except OSError:
        return EventKind.MAIL_UNCERTAIN, ""
    return EventKind.MAILED, ""


def transmit(
    run: ledger.Run, begin: Callable[[], EmailMessage | None], settle: Callable[[EventKind, str], None]
) -> None:
    """`begin` commits that the message is leaving, or gives none. `settle` records how it went."""
    backend = EmailBackend()
    try:
        backend.open()
    except OSError as error:
        if run.job.attempts < CONNECTION_ATTEMPTS:
            raise ledger.Failed("mail_server_unreachable") from None
        settle(EventKind.MAIL_FAILED, mail_faults.of(error).dump())
    else:
        if (message := begin()) and backend.connection:
            settle(*_hand_over(backend.connection, message))
    finally:
        with suppress(OSError):
            backend.close()


@ledger.handler("takedowns.mail", Queue.CASEWORK)
def deliver(run: ledger.Run, case_id: str, notice_id: str) -> None:
    notice = Notice.objects.filter(pk=notice_id, state__in=(NoticeState.QUEUED, NoticeState.SENDING)).first()
    if notice is None:
        return
    if notice.state == NoticeState.SENDING:
        _settle(run, notice, EventKind.MAIL_UNCERTAIN)
        return
    if _awaits_evidence(notice):
        raise ledger.Later(EVIDENCE_WAIT_SECONDS)
    transmit(run, partial(_begin, run, notice), partial(_settle, run, notice))
