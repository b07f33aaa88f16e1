"""The rows about removal: notices that are due, findings that no notice covers, and evidence packs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from cases.models.case import CaseQuerySet, belongs_to
from protection.portal.queue.rows import CASE_FIELDS, Pile, QueueRow, QueueView
from protection.staff.models import Staff
from protection.vault import keys
from protection.web import routes
from takedowns.findings.own_media import decisions, ranking
from takedowns.models import Finding, Notice, NoticeFinding, NoticeState, Pack, State, Step
from takedowns.models.findings import FindingQuerySet
from takedowns.notices import bulk_drafting
from takedowns.reports import worklist
from takedowns.reports.worklist import Need

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

_ACTIONS: dict[str, "StrOrPromise"] = {
    NoticeState.DRAFT: _("Check the draft"),
    NoticeState.APPROVED: _("Send it"),
    NoticeState.UNCERTAIN: _("Find out"),
    NoticeState.SENT: _("Follow up"),
}
_NOTICE_FIELDS = ("reference", "state", "step", "route", "host", "recipient__name")


@dataclass(frozen=True)
class _Backlog:
    """Findings of one kind, in a row for each case."""

    key: str
    label: "StrOrPromise"
    action: "StrOrPromise"
    findings: FindingQuerySet
    # The field that says since when they wait, the list that shows them, and what a tick can do.
    since: str
    show: str
    tick: str
    urgent: bool = False
    # The page that deals with them, if it is not that list.
    page: str = ""


def _addresses(count: int) -> str:
    return ngettext("%(count)d address", "%(count)d addresses", count) % {"count": count}


def _about(notice: Notice, size: int) -> str:
    step = [] if notice.step == Step.SITE else [str(Step(notice.step).label)]
    return " · ".join([notice.addressee, *step, _addresses(size)])


def _notices(need: Need, ids: list[UUID], part: slice) -> Iterator[QueueRow]:
    wanted = Notice.objects.select_related("case", "recipient").annotate(since=worklist.SINCE)
    found = wanted.only(*_NOTICE_FIELDS, *(f"case__{name}" for name in CASE_FIELDS)).in_bulk(ids[part])
    # A colleague may have sent or cancelled one since it was counted.
    rows: list[Any] = [found[pk] for pk in ids[part] if pk in found and found[pk].state in _ACTIONS]
    keys.preload(row.case_id for row in rows)
    sizes = dict(NoticeFinding.objects.filter(notice__in=rows).values_list("notice").annotate(Count("pk")))
    for row in rows:
        is_plain = need in worklist.DUE and need != Need.BOUNCED
        yield QueueRow(
            need.label,
            _ACTIONS[row.state] if is_plain else _("Open the notice"),
            routes.address("takedowns:notice", row.pk),
            _about(row, sizes.get(row.pk, 0)),
            row.case,
            row.since,
            f"approved:{row.pk}"
            if need != Need.BOUNCED and row.state == NoticeState.APPROVED
            else f"notice:{row.pk}",
            need in worklist.URGENT,
        )


def notice_piles(cases: CaseQuerySet, needs: tuple[Need, ...] = worklist.DUE) -> list[Pile]:
    ids = worklist.by_need(cases, only_due=needs == worklist.DUE)
    return [
        Pile(
            need.name.lower(),
            need.label,
            QueueView.REMOVAL if need in worklist.DUE else QueueView.WAITING,
            len(ids[need]),
            partial(_notices, need, ids[need]),
            need in worklist.URGENT,
        )
        for need in needs
    ]


def _backlog_rows(backlog: _Backlog, cases: CaseQuerySet, part: slice) -> Iterator[QueueRow]:
    rows = list(cases.filter(_has(backlog)).only(*CASE_FIELDS).order_by("-urgent", "created_at", "pk")[part])
    totals = (
        backlog.findings.filter(case__in=rows).values_list("case").annotate(Count("pk"), Min(backlog.since))
    )
    found = {case_id: (count, since) for case_id, count, since in totals}
    for case in rows:
        count, since = found.get(case.pk, (0, None))
        url = f"{routes.address('takedowns:findings', case.pk)}?show={backlog.show}"
        url = routes.address(backlog.page, case.pk) if backlog.page else url
        tick = f"{backlog.tick}:{case.pk}"
        yield QueueRow(
            backlog.label, backlog.action, url, _addresses(count), case, since, tick, backlog.urgent
        )


def _backlogs() -> list[_Backlog]:
    waiting = bulk_drafting.unrequested(Finding.objects.order_by())
    back, new = waiting.filter(state=State.REAPPEARED), waiting.exclude(state=State.REAPPEARED)
    bare = Finding.objects.filter(pk__in=ranking.undecided().values("finding")).order_by()
    emptied = decisions.probably_removed(Finding.objects.order_by())
    draft, look = _("Draft notices"), _("Look at them")
    return [
        _Backlog(
            "back", _("Back, not requested"), draft, back, "reappeared_at", "reappeared", "backlog", True
        ),
        _Backlog("unrequested", _("Not yet requested"), draft, new, "created_at", "unrequested", "backlog"),
        _Backlog(
            "bare",
            _("Pictures to confirm"),
            _("Go through"),
            bare,
            "created_at",
            "",
            "case",
            page="takedowns:pictures",
        ),
        _Backlog(
            "emptied",
            _("Probably removed"),
            _("Go through"),
            emptied,
            "checked_at",
            "",
            "case",
            page="takedowns:emptied",
        ),
        _Backlog(
            "unclear",
            _("Check inconclusive"),
            look,
            worklist.unclear(),
            "last_activity_at",
            "unknown",
            "case",
        ),
    ]


def _has(backlog: _Backlog) -> Q:
    # Most cases have something unrequested, and the first such finding settles it. The other kinds are rare.
    if backlog.key == "unrequested":
        return Q(Exists(backlog.findings.filter(case=OuterRef("pk"))))
    return Q(pk__in=backlog.findings.values("case"))


def _backlog_piles(cases: CaseQuerySet) -> list[Pile]:
    backlogs = _backlogs()
    counts = cases.aggregate(**{each.key: Count("pk", filter=_has(each)) for each in backlogs})
    return [
        Pile(
            each.key,
            each.label,
            QueueView.REMOVAL,
            counts[each.key],
            partial(_backlog_rows, each, cases),
            each.urgent,
        )
        for each in backlogs
    ]


def _packs(packs: QuerySet[Pack], part: slice) -> Iterator[QueueRow]:
    for pack in packs.select_related("case").order_by("requested_at", "pk")[part]:
        url = routes.address("takedowns:packs", pack.case_id)
        yield QueueRow(_("Pack to approve"), _("Read it"), url, pack.receiver, pack.case, pack.requested_at)


def piles(staff: Staff, cases: CaseQuerySet) -> list[Pile]:
    packs = Pack.objects.filter(belongs_to(cases), approved_by=None).exclude(requested_by=staff)
    return [
        Pile(
            "packs", _("Evidence packs to approve"), QueueView.REMOVAL, packs.count(), partial(_packs, packs)
        ),
        *notice_piles(cases),
        *_backlog_piles(cases.working()),
    ]
