"""What a mail does to its notice, and how a correction takes that back. The caller holds the case.

Anybody can write to the mailbox. So a mail alone never makes anything count as removed or refused.
"""

from datetime import datetime
from typing import Any

from django.utils import timezone

from cases.access import changed
from cases.models import ConsentKind
from cases.team import assignment
from protection.audit.chain import Actor
from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.staff import alerts
from takedowns.checks import schedule
from takedowns.contacts import search
from takedowns.inbox import proposed_forms, threads
from takedowns.inbox.parsing.parsed import ParsedMail
from takedowns.letters import composition
from takedowns.models import Contact, ContactSource, EventKind, Mail, MailKind, Notice, NoticeState
from takedowns.notices import correspondence, exports
from takedowns.sites.replies import bounces

_CLOCKS = ("sent_at", "deadline_at", "remind_at")


def _clocks(notice: Notice) -> dict[str, str | None]:
    return {name: (moment := getattr(notice, name)) and moment.isoformat() for name in _CLOCKS}


def _set_clocks(notice: Notice, clocks: dict[str, str | None]) -> None:
    for name, moment in clocks.items():
        setattr(notice, name, moment and datetime.fromisoformat(moment))


def returns_an_answer(content: ParsedMail, notice: Notice) -> bool:
    """Then it is our answer that was not delivered, and the notice was."""
    return any(
        each.upper().startswith(f"<{notice.reference}.") for each in [*content.returns, *content.answers]
    )


def _proves_address_dead(content: ParsedMail, notice: Notice) -> bool:
    letter = composition.letter_of(notice)
    ours = exports.message_id(notice.reference, letter).lower()
    is_ours = ours in (each.lower() for each in [*content.returns, *content.answers[:1]])
    return is_ours and letter.to_email.lower() in content.failed


def _bounce(mail: Mail, notice: Notice) -> dict[str, Any]:
    content, effect = threads.parsed(mail), {}
    if returns_an_answer(content, notice):
        return {}
    if _proves_address_dead(content, notice):
        bounces.mark(composition.letter_of(notice).to_email, now := timezone.now())
        effect["marked_at"] = now.isoformat()
    # What was done for a case that has ended is history.
    if notice.state != NoticeState.SENT or not notice.case.is_open:
        return effect
    event = correspondence.note(notice, EventKind.BOUNCED)
    clocks = _clocks(notice)
    correspondence.reopen(notice)
    if effect and notice.case.has_consent(ConsentKind.REMOVAL):
        search.ask_after_bounce(notice)
    alerts.alert(assignment.responsible(notice.case), "bounced", notice.case_id)
    return effect | {"event": str(event.pk), "reopened": clocks}


def _refusal(mail: Mail, notice: Notice) -> dict[str, Any]:
    clocks, event = _clocks(notice), correspondence.note(notice, EventKind.REFUSAL, by=mail.cleared_by)
    correspondence.move_clocks(notice, EventKind.REFUSAL, mail.received_at)
    return {"event": str(event.pk), "hastened": clocks}


def _effect(mail: Mail, notice: Notice) -> dict[str, Any] | None:
    """None while it must wait: for the notice to be on record as sent, or for a person to agree."""
    is_sent = notice.state == NoticeState.SENT
    if mail.kind == MailKind.BOUNCE:
        return _bounce(mail, notice) if is_sent or notice.bounced_at else None
    if mail.kind == MailKind.REFUSED:
        return _refusal(mail, notice) if is_sent and mail.cleared_at else None
    if mail.kind == MailKind.USE_FORM:
        return {"contacts": [str(each.pk) for each in proposed_forms.propose(mail, notice)]}
    if mail.kind == MailKind.REMOVED and notice.case.is_working:
        schedule.check_soon(notice.findings.not_gone())
    return {}


def apply(mail: Mail) -> None:
    """It does nothing the second time."""
    if mail.case and mail.notice_id and mail.effect is None:
        mail.effect = _effect(mail, mail.case.notices.get(pk=mail.notice_id))
        mail.save(update_fields=["effect"])


def take_back(mail: Mail) -> None:
    """What staff have done since, such as replacing the notice, stays."""
    effect, mail.effect = mail.effect or {}, None
    if not effect or mail.case is None:
        return
    notice = mail.case.notices.get(mails=mail)
    if "marked_at" in effect:
        bounces.unmark_since(datetime.fromisoformat(effect["marked_at"]))
    Contact.objects.filter(pk__in=effect.get("contacts", ()), source=ContactSource.REPLY).delete()
    if "event" in effect:
        notice.events.filter(pk=effect["event"]).delete()
    if "reopened" in effect and notice.state == NoticeState.APPROVED:
        _set_clocks(notice, effect["reopened"])
        notice.bounced_at = None
        notice.move_to(NoticeState.SENT)
    elif "hastened" in effect and notice.state == NoticeState.SENT:
        _wait_again(notice, effect["hastened"])
    # Another mail may say the same, and have found it done.
    for other in notice.mails.filter(kind=mail.kind, received_at__gte=mail.received_at).exclude(pk=mail.pk):
        if "event" not in (other.effect or {}):
            other.effect = None
            apply(other)


def _wait_again(notice: Notice, clocks: dict[str, str | None]) -> None:
    """The drafts that the refusal brought forward go, unless the notice was refused in another way too."""
    if notice.events.filter(kind__in=(EventKind.REFUSAL, EventKind.COUNTER_NOTICE)).exists():
        return
    _set_clocks(notice, clocks)
    if notice.followers.filter(state=NoticeState.DRAFT).update(state=NoticeState.CANCELLED):
        notice.followed_at = None
    notice.save()


@ledger.handler("takedowns.act_on_mail", Queue.CASEWORK)
def act_on_early_mail(run: ledger.Run, case_id: str, notice_id: str) -> None:
    with run.commit():
        if notice := Notice.objects.filter(pk=notice_id).first():
            case = notice.case.locked()
            for mail in case.mails.filter(notice=notice, effect__isnull=True):
                apply(mail)
            changed("mail.applied", case, Actor.SYSTEM, notice)
