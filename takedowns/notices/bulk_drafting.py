"""Drafting a case's first notices for all its hosts, as a job that shows its progress."""

from dataclasses import replace
from datetime import datetime
from functools import cache
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from cases.access import changed
from cases.casework import long_actions
from cases.models import Case
from protection.audit.chain import Actor
from protection.core.refusals import Conflict
from protection.jobs import ledger
from protection.jobs.models import Queue
from protection.staff.models import Staff
from protection.web import live
from takedowns import access
from takedowns.models import Ask, Drafting, Holder, Notice, NoticeState, Step
from takedowns.models.desk.holders import HolderQuerySet
from takedowns.models.findings import FindingQuerySet
from takedowns.models.notices import SEARCH_ENGINES, is_unasked
from takedowns.notices import drafts
from takedowns.notices.planning import delisting, steps


def _has_unasked_holder(before: datetime | None) -> Exists:
    asks = Ask.objects.standing().filter(
        Q(notice__created_at__lt=before) if before else Q(), holder=OuterRef("pk")
    )
    return Exists(
        Holder.objects.filter(~Exists(asks), finding=OuterRef("pk"), gone_at=None, exhausted_at=None)
    )


@cache
def _has_unasked_holder_now() -> Exists:
    """Building it takes longer than running it for a usual case, and most pages ask."""
    return _has_unasked_holder(None)


def unrequested(findings: FindingQuerySet, before: datetime | None = None) -> FindingQuerySet:
    """Those that some site still holds which is in no notice, or in none since it came back there."""
    wanted = _has_unasked_holder(before) if before else _has_unasked_holder_now()
    return findings.not_gone().filter(wanted, exhausted_at=None)


def _unasked(case: Case) -> HolderQuerySet:
    rows = Holder.objects.filter(is_unasked(), case=case).select_related("finding").defer("finding__memory")
    return rows.order_by("-finding__shows_details", "finding__created_at", "finding", "pk")


@transaction.atomic
def start(case: Case, *, actor: Staff) -> Drafting:
    case = access.working(case, actor)
    running = Drafting.objects.filter(case=case, finished_at=None).first()
    progress = running or Drafting(case=case, total=unrequested(case.findings.all()).count())
    progress.save()
    ledger.enqueue("takedowns.draft_all", case_id=case.pk)
    changed("notices.drafting", case, actor, findings=progress.total)
    return progress


@transaction.atomic
def draft_site(case: Case, site_key: str, *, actor: Staff) -> list[Notice]:
    """Does at once for one site what `start` does for all, for as many findings as fit into a notice."""
    case = access.working(case, actor)
    if Drafting.objects.filter(case=case, finished_at=None).exists():
        raise Conflict("drafting", _("Notices are being drafted for all sites, this one included."))
    ids = list(
        _unasked(case).filter(site_key=site_key).values_list("finding", flat=True)[: steps.FINDINGS_A_NOTICE]
    )
    rows = sorted(_unasked(case).filter(finding__in=ids), key=lambda row: row.site_key != site_key)
    made = [notice for plan in steps.Planner().plan(rows) for notice in steps.carry_out(case, plan)]
    if not made:
        raise Conflict("nothing_left", _("Nothing on this site is waiting for a notice any more."))
    for engine in SEARCH_ENGINES:
        made += delisting.draft(case, case.findings.filter(pk__in=ids), engine)
    for notice in made:
        changed("notice.drafted", case, actor, notice, route=notice.route, findings=notice.items.count())
    return made


@transaction.atomic
def split(notice: Notice, *, actor: Staff) -> Notice:
    """Replaces an unsent notice with as many drafts as its form's limit takes. Gives the first."""
    case = access.working(notice.case, actor)
    notice = access.locked_notice(notice, actor)
    notice.move_to(NoticeState.CANCELLED)
    findings, asked = drafts.still_wanted(notice)
    if notice.step == Step.SEARCH:
        made = [drafts.copy(notice, part, ()) for part in delisting.parts_for(notice, findings)]
    else:
        made = [drafts.copy(notice, steps.findings_of(part), part) for part in steps.parts_for(notice, asked)]
    if not made:
        raise drafts.nothing_left()
    for each in made:
        changed("notice.drafted", case, actor, each, route=each.route, replaces=notice.pk)
    return made[0]


def _in_turns(plans: list[steps.PlannedNotice]) -> list[steps.PlannedNotice]:
    """None is more than one transaction should write."""
    size = steps.FINDINGS_A_NOTICE
    return [
        replace(plan, holders=plan.holders[start : start + size])
        for plan in plans
        for start in range(0, len(plan.holders), size)
    ]


@ledger.handler("takedowns.draft_all", Queue.CASEWORK)
def draft_all(run: ledger.Run, case_id: str) -> None:
    progress = Drafting.objects.filter(case=UUID(case_id), finished_at=None)
    if (state := progress.select_related("case").first()) is None:
        return
    transactions = long_actions.Steps(run.step)
    done: set[Holder] = set()
    for plan in _in_turns(steps.Planner().plan(list(_unasked(state.case)))):
        with transactions.holding(state.case) as case:
            if not case.is_working:
                break
            # One that has two recipients is no longer unasked when its second turn comes.
            these = Holder.objects.pursued().filter(pk__in=[row.pk for row in plan.holders])
            wanted = {*these.filter(is_unasked()), *done.intersection(these)}
            rows = [row for row in plan.holders if row in wanted]
            made = steps.carry_out(case, replace(plan, holders=rows)) if rows else []
            done.update(rows)
            progress.update(done=len({row.finding_id for row in done}), notices=F("notices") + len(made))
            live.publish("drafting", case.pk)
    for engine in SEARCH_ENGINES:
        with transactions.holding(state.case) as case:
            if case.is_working:
                progress.update(
                    notices=F("notices") + len(delisting.draft(case, case.findings.all(), engine))
                )
    with run.commit():
        case = state.case.locked()
        if progress.update(finished_at=timezone.now()):
            live.publish("drafting", case.pk)
            changed("notices.drafted", case, Actor.SYSTEM, findings=len({row.finding_id for row in done}))
