"""What staff record about a notice that has left, and the suspension that keeps notices from leaving."""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import changed, locked_for
from cases.models import Case
from protection.core.refusals import Refused
from protection.jobs import ledger
from protection.staff.models import Staff
from takedowns import access, routes
from takedowns.checks import schedule
from takedowns.models import UNSENT, Event, EventKind, Notice, NoticeState, Step, Suspension
from takedowns.notices import deadlines, drafts
from takedowns.sites.replies import tickets

FIRST_CHECK_AFTER_SENDING = timedelta(hours=12)


def note(
    notice: Notice, kind: EventKind, text: str = "", by: Staff | None = None, at: datetime | None = None
) -> Event:
    return notice.events.create(case_id=notice.case_id, kind=kind, note=text, by=by, at=at or timezone.now())


def mark_sent(notice: Notice, at: datetime, *, by_form: bool = False) -> None:
    """For a case that the caller holds."""
    deadlines.start(notice, at, by_form=by_form)
    notice.bounced_at = None
    notice.move_to(NoticeState.SENT)
    if notice.mails.filter(effect__isnull=True).exists():  # the reply was quicker than our record of sending
        ledger.enqueue("takedowns.act_on_mail", case_id=notice.case_id, notice_id=notice.pk)
    if notice.step == Step.SEARCH:  # which changes nothing on the pages
        return
    notice.findings.update(last_activity_at=timezone.now())
    if notice.case.is_working:
        schedule.check_soon(notice.findings.standing(), after=FIRST_CHECK_AFTER_SENDING)


def possible(notice: Notice) -> list[EventKind]:
    """What staff may record in the notice's present state."""
    if notice.state == NoticeState.APPROVED:
        return [EventKind.SENT_BY_HAND]
    if notice.state == NoticeState.UNCERTAIN:
        return [EventKind.MAILED, EventKind.NOT_SENT]
    if notice.state != NoticeState.SENT:
        return []
    route = routes.get(notice.route)
    kinds = [EventKind.REPLY, EventKind.REFUSAL, EventKind.COUNTER_NOTICE]
    if route.extension and not notice.events.filter(kind=EventKind.EXTENSION).exists():
        kinds.append(EventKind.EXTENSION)
    return [*kinds, EventKind.ORDER] if route.deadline_after_order else kinds


def _give_up_reminding(notice: Notice) -> None:
    """Whoever has refused is not reminded, nor waited for. The next stage takes the reminder's place."""
    reminders = notice.followers.filter(step=Step.REMINDER)
    reminders.filter(state=NoticeState.SENT).update(remind_at=timezone.now())
    if reminders.filter(state__in=UNSENT).update(state=NoticeState.CANCELLED):
        notice.followed_at = None
        ledger.enqueue("takedowns.follow_up")


def move_clocks(notice: Notice, kind: EventKind, at: datetime) -> None:
    route = routes.get(notice.route)
    if kind in (EventKind.REFUSAL, EventKind.COUNTER_NOTICE):
        notice.remind_at = timezone.now()
        _give_up_reminding(notice)
    elif kind == EventKind.EXTENSION and route.extension and notice.deadline_at:
        notice.deadline_at = notice.remind_at = deadlines.after(notice.deadline_at, route.extension)
    elif kind == EventKind.ORDER and route.deadline_after_order:
        notice.deadline_at = notice.remind_at = deadlines.after(at, route.deadline_after_order)
    notice.save()


@transaction.atomic
def record(
    notice: Notice, kind: EventKind, text: str = "", at: datetime | None = None, *, actor: Staff
) -> Notice:
    notice, now = access.locked_notice(notice, actor), timezone.now()
    if kind not in possible(notice) or notice.approved_at is None:
        raise notice.wrong_state()
    # A form gives the time to the minute.
    if at and not notice.approved_at - timedelta(minutes=1) <= at <= now + timedelta(minutes=1):
        raise Refused("bad_time", _("The time must lie between the notice’s approval and now."))
    if kind in (EventKind.SENT_BY_HAND, EventKind.MAILED):
        mark_sent(notice, at or now, by_form=kind == EventKind.SENT_BY_HAND and notice.goes_by_form)
    elif kind == EventKind.NOT_SENT:
        drafts.return_unsent(notice)
    else:
        move_clocks(notice, kind, at or now)
        if kind == EventKind.REPLY and notice.case.is_working:
            schedule.check_soon(notice.findings.not_gone())  # "we have removed it" is checked, not believed
    note(notice, kind, text, actor, at)
    tickets.remember(notice, tickets.in_note(text))
    changed(f"notice.{kind}", notice.case, actor, notice)
    return notice


def cancel_reminders(notice: Notice) -> None:
    """Those that have not been sent. The caller holds the case."""
    notice.followers.filter(step=Step.REMINDER, state__in=UNSENT).update(state=NoticeState.CANCELLED)


def reopen(notice: Notice) -> None:
    """After a bounce, for a case that the caller holds. Nobody got it, so no clock runs."""
    cancel_reminders(notice)
    notice.sent_at = notice.deadline_at = notice.remind_at = notice.followed_at = None
    notice.bounced_at = timezone.now()
    drafts.return_unsent(notice)


def unqueue(case: Case) -> None:
    case.notices.filter(state=NoticeState.QUEUED).update(state=NoticeState.APPROVED)


@transaction.atomic
def suspend(case: Case, text: str = "", *, actor: Staff) -> None:
    case = locked_for(case, actor)
    Suspension.objects.get_or_create(case=case, defaults={"note": text})
    unqueue(case)
    changed("notices.held", case, actor)


@transaction.atomic
def lift_suspension(case: Case, *, actor: Staff) -> None:
    case = locked_for(case, actor)
    if Suspension.objects.filter(case=case).delete()[0]:
        changed("notices.released", case, actor)
