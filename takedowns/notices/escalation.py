"""The next step when a notice has not worked."""

import logging
from collections.abc import Sequence
from datetime import timedelta

from django.db import models, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import changed
from cases.casework import long_actions
from cases.models import Case, ConsentKind
from protection.audit.chain import Actor
from protection.core.refusals import Conflict, Refused
from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.staff.models import Staff
from takedowns import access
from takedowns.models import Ask, Finding, Holder, Notice, NoticeState, Step
from takedowns.models.notices import ROUND_OF, ROUNDS, SEARCH_ENGINES, AskQuerySet, NoticeQuerySet, is_awaited
from takedowns.notices import drafts
from takedowns.notices.planning import delisting, steps
from takedowns.sites.directory import Directory

logger = logging.getLogger(__name__)


def still_pursued() -> models.Case:
    """Whether the notice has something still up, for which no later one has been drafted."""
    return is_awaited()


def awaiting() -> NoticeQuerySet:
    """Sent notices that have something still up, and no next step yet."""
    return Notice.objects.filter(is_awaited(), state=NoticeState.SENT)


def later_notices(notice: Notice) -> NoticeQuerySet:
    """The step after it. One may serve several earlier notices, so it is found by the holders."""
    later = Ask.objects.standing().filter(holder__asks__notice=notice, holder__asks__settled=False)
    next_round = later.filter(round__gt=ROUND_OF.get(notice.step, 0)).order_by("round").values("round")[:1]
    found = models.Q(pk__in=later.filter(round=models.Subquery(next_round)).values("notice"))
    return notice.case.notices.filter(found | models.Q(follows=notice)).exclude(state=NoticeState.CANCELLED)


def _holders(asks: AskQuerySet) -> list[Holder]:
    rows = Holder.objects.filter(pk__in=asks.values("holder")).select_related("finding")
    return list(rows.order_by("finding__created_at", "finding"))


def _climb(earlier: Notice, rows: Sequence[Holder]) -> list[Notice]:
    Notice.objects.filter(pk=earlier.pk).update(followed_at=timezone.now())
    plans = steps.Planner().plan(rows, earlier)
    for plan in plans:
        to = plan.recipient
        # A ledger may give only a name. The site's contact has perhaps been found since.
        if plan.step == Step.REMINDER and to and not (to.email or to.form_url or to.confirmed_by_id):
            plan.recipient = Directory().for_host(plan.host) or to
    return [made for plan in plans for made in steps.carry_out(earlier.case, plan, earlier)]


def _skip(draft: Notice) -> list[Notice]:
    """While another of its stage stands, the next stage waits for that one."""
    rows = _holders(draft.asks.unmet())
    draft.move_to(NoticeState.CANCELLED)
    others = Ask.objects.standing().filter(holder__case=draft.case, round__gte=ROUND_OF.get(draft.step, 0))
    covered = set(others.values_list("holder", flat=True))
    return _climb(draft, [row for row in rows if row.pk not in covered])


def _ask_engine_again(notice: Notice) -> list[Notice]:
    if notice.followed_at:
        raise notice.wrong_state()
    Notice.objects.filter(pk=notice.pk).update(followed_at=timezone.now())
    is_engine = notice.route in SEARCH_ENGINES
    listed = list(
        delisting.listed_on(notice.findings, notice.route) if is_engine else notice.findings.not_gone()
    )
    return [drafts.copy(notice, listed, (), follows=notice)] if listed else []


@transaction.atomic
def draft_next(notice: Notice, *, actor: Staff) -> list[Notice]:
    """After a sent notice, or in place of a draft whose step staff want to skip."""
    access.working(notice.case, actor)
    notice = access.locked_notice(notice, actor)
    if notice.state not in (NoticeState.SENT, NoticeState.DRAFT):
        raise notice.wrong_state()
    if notice.is_last_step:
        raise Conflict(
            "last_step", _("This was the last step. You can record that nothing more can be tried.")
        )
    if notice.state == NoticeState.DRAFT:
        made = _skip(notice)
    elif notice.step == Step.SEARCH:
        made = _ask_engine_again(notice)
    elif (rows := _holders(notice.asks.latest_round())) or not notice.followed_at:
        made = _climb(notice, rows)
    else:
        raise notice.wrong_state()
    changed("notice.followed_up", notice.case, actor, notice, drafted=len(made))
    return made


@transaction.atomic
def pass_over(notice: Notice, *, actor: Staff) -> list[Notice]:
    """For one that came back, where there is no other contact: the next stage is drafted in its place."""
    if not access.locked_notice(notice, actor).is_returned:
        raise notice.wrong_state()
    return draft_next(drafts.draft_again(notice, actor=actor), actor=actor)


def _give_up(notice: Notice) -> int:
    rows, now = _holders(notice.asks.unmet()), timezone.now()
    Holder.objects.filter(pk__in=notice.asks.unmet().values("holder")).update(exhausted_at=now)
    others = Holder.objects.pursued().filter(finding=OuterRef("pk"))
    Finding.objects.not_gone().filter(~Exists(others), items__notice=notice).update(exhausted_at=now)
    if notice.state == NoticeState.DRAFT:
        notice.move_to(NoticeState.CANCELLED)
    drafts.stop_asking(rows)
    return len(steps.findings_of(rows))


@transaction.atomic
def exhaust(notice: Notice, *, actor: Staff) -> Notice:
    """Ends the pursuit of the sites that it concerns. Other holders are still asked, and checks go on."""
    notice = access.locked_notice(notice, actor)
    if notice.state not in (NoticeState.SENT, NoticeState.DRAFT):
        raise notice.wrong_state()
    count = 0
    if notice.step != Step.SEARCH:
        count = _give_up(notice)
    else:
        notice.followed_at = timezone.now()
        notice.state = NoticeState.CANCELLED if notice.state == NoticeState.DRAFT else notice.state
        notice.save()
    changed("notice.exhausted", notice.case, actor, notice, findings=count)
    return notice


def _overdue() -> QuerySet[Notice]:
    allowed = Case.objects.working().consenting(ConsentKind.REMOVAL)
    # A notice whose next step staff cancelled waits for them, and is not drafted again.
    due = awaiting().filter(case__in=allowed, remind_at__lte=timezone.now(), followed_at=None)
    return due.exclude(step__in=(*ROUNDS[-1], Step.SEARCH))


ledger.only_when("takedowns.follow_up", lambda: _overdue().exists())


def _climb_or_leave(notice: Notice) -> list[Notice]:
    """One that cannot be followed up stays in its caseworker's queue, and holds up no other."""
    try:
        with transaction.atomic():
            return _climb(notice, _holders(notice.asks.leading()))
    except Refused as refusal:
        logger.warning("Could not follow up notice %s: %s", notice.pk, refusal.code)
        return _climb(notice, ())


@ledger.handler("takedowns.follow_up", Queue.CASEWORK, every=timedelta(minutes=10))
def follow_up(run: ledger.Run) -> None:
    due = _overdue()
    transactions = long_actions.Steps(run.step)
    for found in list(due.select_related("case").only("case")):
        with transactions.holding(found.case) as case:
            if notice := due.filter(pk=found.pk).first():
                made = _climb_or_leave(notice)
                changed("notice.followed_up", case, Actor.SYSTEM, notice, drafted=len(made))
