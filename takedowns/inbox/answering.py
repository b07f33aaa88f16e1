"""Staff answer a recipient in the same thread. Like a notice, an answer is sent at most once."""

from dataclasses import replace
from email.message import EmailMessage
from functools import partial

from django.conf import settings
from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext as _

from cases.access import changed
from cases.team import assignment
from protection.audit.chain import Actor
from protection.core.refusals import Conflict, Refused
from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.organisation.models import Organisation
from protection.staff import alerts
from protection.staff.models import Staff
from takedowns.inbox import threads, triage
from takedowns.letters import answers, composition
from takedowns.models import AnswerState, EventKind, Mail, MailAnswer, Notice, NoticeState, PastRequest
from takedowns.notices import completeness, exports, mailing
from takedowns.sites.directory import Directory

MAX_CHARACTERS = 4000
# These concern the notice's own words or address, which an answer does not use.
_BESIDE_THE_POINT = ("recipient_unconfirmed", "recipient_bounced", "recipient_changed", "came_back")
_OUTCOMES = {
    EventKind.MAILED: AnswerState.SENT,
    EventKind.MAIL_UNCERTAIN: AnswerState.UNCERTAIN,
    EventKind.MAIL_FAILED: AnswerState.FAILED,
}


def _letter(notice: Notice) -> composition.Letter:
    """One from a ledger has no sender or subject of its own."""
    letter = composition.letter_of(notice)
    if not PastRequest.objects.filter(notice=notice).exists():
        return letter
    organisation = Organisation.current().in_language(notice.language)
    with translation.override(notice.language):
        subject = _("Removal request")
    return replace(letter, subject=subject, sender=organisation.name, reply_to=organisation.email)


def address_for(mail: Mail) -> str:
    """Whoever wrote, if staff have confirmed that address, or else the notice's recipient, or nobody."""
    content = threads.parsed(mail)
    confirmed = {
        each.working_email.lower(): each.working_email for each in Directory().all if each.confirmed_by_id
    }
    recipient = mail.notice.recipient if mail.notice else None
    wanted = (content.reply_to, content.sender, recipient.email.lower() if recipient else "")
    return next((confirmed[each] for each in wanted if each and each in confirmed), "")


def obstacle(mail: Mail) -> str:
    """Why it cannot be answered from here, if it cannot."""
    if mail.notice is None or mail.notice.state != NoticeState.SENT:
        return _("Only mail about a notice that is on record as sent can be answered.")
    if not mailing.is_switched_on():
        return _("Sending by email is switched off.")
    if not (_letter(mail.notice).reply_to or settings.DEFAULT_FROM_EMAIL):
        return _("When it was approved, the recipient or the organisation had no email address.")
    lacks = completeness.permissions(mail.notice, list(mail.notice.findings))
    if texts := [lack.text for lack in lacks if lack.code not in _BESIDE_THE_POINT]:
        return " ".join(texts)
    if not address_for(mail):
        return _("Answers go to confirmed addresses only. Add the sender to the recipients, and confirm it.")
    return ""


def _refuse_words(notice: Notice, text: str) -> None:
    if not 0 < len(text) <= MAX_CHARACTERS:
        raise Refused("bad_text", _("Write an answer of up to 4,000 characters."))
    if any(line.lstrip().startswith((">", "＞")) for line in text.splitlines()):
        raise Refused(
            "quoted_text", _("Leave out quoted lines. They would pass on whatever the sender wrote.")
        )
    if answers.would_identify(notice, text):
        raise Refused(
            "name_not_allowed", _("The answer identifies the client, whom this notice may not name.")
        )


@transaction.atomic
def answer(mail: Mail, text: str, *, actor: Staff, seen_to: str = "") -> MailAnswer:
    """It also clears the mail. `seen_to` is the address that this person was shown."""
    mail = triage.locked(mail, actor)
    if (why := obstacle(mail)) or mail.notice is None:
        raise Conflict("cannot_answer", why)
    text = "".join(c for c in text.replace("\r\n", "\n") if c.isprintable() or c in "\n\t\u3000").strip()
    _refuse_words(mail.notice, text)
    to = address_for(mail)
    if seen_to not in ("", to):
        raise Conflict(
            "address_changed", _("The answer would now go to another address. Check it, then send.")
        )
    made = mail.answers.create(case=mail.notice.case, notice=mail.notice, to=to, text=text, by=actor)
    ledger.enqueue("takedowns.mail_answer", case_id=made.case_id, answer_id=made.pk)
    triage.clear(mail, actor=actor)
    changed("mail.answered", made.case, actor, made, notice=made.notice_id)
    return made


def _as_mail(row: MailAnswer, mail: Mail) -> EmailMessage:
    """Of what the sender wrote it repeats only the ticket and the Message-ID, which hold the thread."""
    content, letter = threads.parsed(mail), _letter(row.notice)
    numbers = [
        each for each in threads.ticket_numbers(content) if not answers.would_identify(row.notice, each)
    ]
    subject = f"Re: {letter.subject}" + "".join(f" [#{number}]" for number in numbers[:1])
    body = f"{row.text}\n\n{letter.sender}\n{row.notice.reference}"
    ours = replace(letter, subject=subject, body=body, to_email=row.to)
    message = exports.as_mail(row.notice, ours, f"{row.notice.reference}.{row.pk.hex}")
    # An encoded word in it would be decoded, line breaks and all.
    thread = [exports.message_id(row.notice.reference, letter), content.message_id]
    thread = [each for each in thread if each and "=?" not in each]
    message.policy = message.policy.clone(max_line_length=998)  # or a long id is folded into encoded words
    message["In-Reply-To"], message["References"] = thread[-1], " ".join(thread)
    return message


def _reloaded(row: MailAnswer) -> MailAnswer | None:
    return MailAnswer.objects.filter(case=row.case.locked(), pk=row.pk, state=row.state).first()


def _end(row: MailAnswer, state: AnswerState, fault: str = "") -> None:
    """One that may not have left puts its mail back before staff."""
    row.state, row.fault = state, fault
    row.save()
    if state != AnswerState.SENT:
        Mail.objects.filter(answers=row).update(cleared_at=None)
        alerts.alert(assignment.responsible(row.case), "mail_failed", row.case_id)
    changed(f"answer.{state}", row.case, Actor.SYSTEM, row)


def _settle(run: ledger.Run, row: MailAnswer, outcome: EventKind, fault: str = "") -> None:
    with run.commit():
        if fresh := _reloaded(row):
            _end(fresh, _OUTCOMES[outcome], fault)


def _begin(run: ledger.Run, row: MailAnswer) -> EmailMessage | None:
    with run.step():
        if (fresh := _reloaded(row)) is None:
            return None
        mail = fresh.mail
        if (
            not mail
            or obstacle(mail)
            or address_for(mail) != fresh.to
            or answers.would_identify(fresh.notice, fresh.text)
        ):
            _end(fresh, AnswerState.FAILED)
            return None
        message = _as_mail(fresh, mail)
        MailAnswer.objects.filter(pk=row.pk).update(state=AnswerState.SENDING)
    row.state = AnswerState.SENDING
    return message


@ledger.handler("takedowns.mail_answer", Queue.CASEWORK)
def deliver(run: ledger.Run, case_id: str, answer_id: str) -> None:
    row = MailAnswer.objects.filter(pk=answer_id).first()
    if row and row.state == AnswerState.SENDING:
        _settle(run, row, EventKind.MAIL_UNCERTAIN)
    elif row and row.state == AnswerState.QUEUED:
        mailing.transmit(run, partial(_begin, run, row), partial(_settle, run, row))
