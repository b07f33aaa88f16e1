"""The queue, its bulk actions, and the menu's numbers."""

from collections import defaultdict
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import formats, timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext_lazy
from django.views.decorators.http import require_POST

from cases.models import Case
from protection.audit import listings
from protection.core.refusals import Refused
from protection.portal import checklist
from protection.portal.queue import badges, bulk, progress, removal, work
from protection.portal.queue.rows import Pile, Piles, QueueView
from protection.staff.models import Staff
from protection.staff.roles import ANY_ROLE, Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.vault import keys
from protection.web.paging import ROWS_A_PAGE, page_of
from takedowns.reports.worklist import Need

_DONE = {
    "draft": ngettext_lazy("Drafting has begun for %d case.", "Drafting has begun for %d cases."),
    "send": ngettext_lazy("%d notice is being sent.", "%d notices are being sent."),
    "finish": ngettext_lazy("%d reminder is done.", "%d reminders are done."),
    "assign": ngettext_lazy("%d case was assigned.", "%d cases were assigned."),
}
_NOT_DUE = (Need.WAITING, Need.HELD)


class QueueFilter(forms.Form):
    """It only draws the controls: a choice that has run out since, such as an emptied kind, finds no rows."""

    kind = forms.ChoiceField(label=gettext_lazy("Kind"), required=False)
    who = forms.ChoiceField(label=gettext_lazy("Assigned to"), required=False)
    view = forms.CharField(widget=forms.HiddenInput, required=False)


def _filter(query: QueryDict, piles: list[Pile], team: list[Staff]) -> QueueFilter:
    form = QueueFilter(initial=query.dict())
    kinds = {pile.key: f"{pile.label} ({pile.count})" for pile in piles if pile.view is not QueueView.OTHER}
    fields: Any = form.fields
    fields["kind"].choices = [("", _("All")), *kinds.items()]
    fields["who"].choices = [("", _("Anyone")), *((str(one.pk), one.username) for one in team)]
    return form


def _named(team: list[Staff], pk: str | None) -> Staff | None:
    return next((one for one in team if str(one.pk) == pk), None)


def _record(request: StaffRequest, case_ids: set[UUID], count: int) -> str:
    """A page that refreshes itself goes on record again only when it shows other cases, or on another day."""
    shown = f"{request.user.pk} {timezone.localdate()} {sorted(case_ids)}"
    mark = keys.lookup_hash("queue-shown", shown)
    if case_ids and request.headers.get("X-Shown") != mark:
        listings.record("worklist.viewed", case_ids, actor=request.user, count=count)
    return mark


def _queue(request: StaffRequest, team: list[Staff]) -> dict[str, Any]:
    query = request.GET
    staff, who = request.user, _named(team, query.get("who"))
    view = QueueView(query["view"]) if query.get("view") in QueueView.values else QueueView.ALL
    cases = Case.objects.visible_to(staff)
    if who:
        cases = cases.filter(assignees=who)
        piles = work.piles(staff, [], cases)
    else:
        piles = work.piles(staff, items := work.counted(staff))
        badges.note(staff, piles, items)
    shown = [pile for pile in piles if pile.is_in(view)]
    if view is QueueView.WAITING:
        shown = [pile for pile in removal.notice_piles(cases, _NOT_DUE) if pile.count]
    page = page_of(request, Piles([pile for pile in shown if query.get("kind", "") in ("", pile.key)]))
    week = progress.this_week(cases) if staff.has_role(Role.CASEWORKER) else None
    case_ids = {row.case.pk for row in page if row.case}
    case_ids.update(case.pk for case, _count in (week.cases if week else []))
    keys.preload(case_ids)
    return {
        "page": page,
        "view": view,
        "views": [(each, len(Piles([pile for pile in piles if pile.is_in(each)]))) for each in QueueView],
        "form": _filter(query, shown, team),
        "filtered": bool(who or query.get("kind")),
        "team": team,
        "week": week,
        "columns": [(formats.date_format(day, "D"), count) for day, count in week.days] if week else [],
        "shown": _record(request, case_ids, len(page)),
        "counts_itself": who is None,
    }


@allow(*ANY_ROLE)
def today(request: StaffRequest) -> HttpResponse:
    staff = request.user
    team = Staff.with_role(Role.CASEWORKER) if staff.has_role(Role.CASEWORKER) else []
    context = _queue(request, team)
    if staff.has_role(Role.SUPERVISOR):
        context["promotions"] = staff.unread_promotions.select_related("subject").order_by("at")
    if staff.has_role(Role.ADMIN) and not settings.PRACTICE:
        steps = checklist.steps(staff)
        context["steps"] = [] if all(step.done for step in steps) else steps
    elif team:
        context["alone"] = not checklist.can_approve(team)
    if not request.htmx:
        context["introductions"] = checklist.introductions(request)
    return render(request, "portal/today_refreshed.html" if request.htmx else "portal/today.html", context)


def _ticks(request: StaffRequest) -> bulk.Ticks:
    ticks, values = defaultdict(set), request.POST.getlist("chosen")
    if len(values) > ROWS_A_PAGE:
        raise BadRequest
    for kind, _colon, pk in (value.partition(":") for value in values):
        try:
            ticks[kind].add(UUID(pk))
        except ValueError:
            raise BadRequest from None
    return ticks


@allow(Role.CASEWORKER)
@require_POST
def act(request: StaffRequest) -> HttpResponse:
    staff, ticks, action = request.user, _ticks(request), request.POST.get("action", "")
    if action == "assign":
        colleague = _named(Staff.with_role(Role.CASEWORKER), request.POST.get("colleague"))
        if colleague is None:
            raise Refused(
                "not_a_caseworker", _("A case can be assigned only to a caseworker or a supervisor.")
            )
        result = bulk.assign(ticks, colleague, actor=staff)
    elif action in _DONE:
        result = {"draft": bulk.draft, "send": bulk.send, "finish": bulk.finish}[action](ticks, actor=staff)
    else:
        raise BadRequest
    reasons = defaultdict(list)
    for reference, reason in result.refused:
        reasons[reason].append(reference)
    for reason, references in reasons.items():
        messages.error(request, f"{', '.join(references)} — {reason}")
    if result.done:
        messages.success(request, _DONE[action] % result.done)
    elif not reasons:
        messages.info(request, _("That applies to none of the selected rows."))
    return redirect(reverse("portal:today", query=request.GET))


@allow(*ANY_ROLE)
def counts(request: StaffRequest) -> HttpResponse:
    items = work.counted(request.user)
    badges.note(request.user, work.piles(request.user, items), items)
    return render(request, "portal/counts.html")
