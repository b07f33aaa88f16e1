"""A case's notices, and one notice from its draft to its follow-up."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from cases.access import case_for, note_read, read_case
from cases.views.pages import tab
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, refusals_on
from protection.web.paging import page_of
from takedowns import routes
from takedowns.access import notice_for
from takedowns.findings import actions, listing
from takedowns.forms.notices import DraftForm, EventForm, FilterForm
from takedowns.models import Drafting, EventKind, Notice, NoticeState, Suspension
from takedowns.models.notices import SEARCH_ENGINES
from takedowns.notices import (
    bulk_drafting,
    correspondence,
    deadlines,
    drafts,
    escalation,
    exports,
    mail_faults,
    mailing,
    preview,
)
from takedowns.reports import list_rows
from takedowns.views.pages import ask, chosen_ids, keep_search, telling, under, with_search


@allow(Role.CASEWORKER)
def notice_list(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "notices")
    if request.method == "POST":
        return keep_search(request, case)
    form = FilterForm(with_search(request, case))
    chosen = form.cleaned_data if form.is_valid() else {}
    # Read before the list, so that a page which shows no progress bar shows every draft.
    drafting = Drafting.objects.filter(case=case, finished_at=None).first()
    page = page_of(request, listing.notices(case, *(chosen.get(name, "") for name in ("state", "q", "site"))))
    return tab(
        request,
        case,
        "takedowns:notices",
        form=form,
        filtered=any(chosen.values()),
        drafting=drafting,
        page=page,
        rows=list_rows.of_notices(page),
        suspension=Suspension.objects.filter(case=case).first(),
        unrequested=bulk_drafting.unrequested(case.findings.all()).count(),
    )


def _context(request: StaffRequest, notice: Notice) -> dict[str, Any]:
    others = notice.case.notices.filter(state=NoticeState.DRAFT).exclude(pk=notice.pk)
    other_drafts = list(others.values_list("pk", "created_at"))
    older = [pk for pk, created_at in other_drafts if created_at < notice.created_at]
    route, review = routes.get(notice.route), preview.of(notice)
    return {
        **under(request, notice.case, "notices"),
        "notice": notice,
        "route": route,
        "review": review,
        "cautions": [] if notice.state == NoticeState.CANCELLED else review.cautions_beyond(route),
        "next_draft": next(iter(older or [pk for pk, _at in other_drafts]), None),
        "drafts_left": len(other_drafts),
    }


def _history(request: StaffRequest, notice: Notice) -> dict[str, Any]:
    """What a notice has from its approval on."""
    events = [
        (event, mail_faults.read(event.note) if event.kind == EventKind.MAIL_FAILED else None)
        for event in notice.events.select_related("by")
    ]
    countered = [event.at for event, _fault in events if event.kind == EventKind.COUNTER_NOTICE]
    approved = notice.state == NoticeState.APPROVED
    fault = events[-1][1] if events and approved else None
    return {
        "events": events,
        "thread": notice.mails.defer("content").reverse()[:20],
        "fault": fault,
        "advice": fault and fault.advice(to_admin=request.user.has_role(Role.ADMIN)),
        "is_due": notice.remind_at is not None and notice.remind_at <= timezone.now(),
        "followers": escalation.later_notices(notice),
        "is_awaited": escalation.awaiting().filter(pk=notice.pk).exists(),
        "is_to_engine": notice.route in SEARCH_ENGINES,
        "can_mail": approved and not mailing.obstacle(notice),
        "restoration": deadlines.restoration(countered[-1]) if countered and notice.route == "dmca" else None,
    }


def _draft(request: StaffRequest, notice: Notice) -> HttpResponse:
    form = DraftForm(posted(request), notice=notice)
    if form.is_valid():
        with refusals_on(form):
            if form.has_changed():
                notice = drafts.edit(notice, form.choices(), actor=request.user)
            if "approve" in request.POST:
                with telling(request, _("Approved. The text is now locked.")):
                    drafts.approve(notice, actor=request.user, seen=request.POST.get("seen", ""))
            return redirect("takedowns:notice", notice.pk)
    return render(request, "takedowns/draft.html", {"form": form, **_context(request, notice)})


@allow(Role.CASEWORKER)
def detail(request: StaffRequest, notice_id: UUID) -> HttpResponse:
    notice = notice_for(request.user, notice_id)
    note_read("notice.viewed", notice.case, request.user, notice)
    if notice.state == NoticeState.DRAFT:
        return _draft(request, notice)
    if "route" in request.POST:  # a colleague approved or cancelled the draft meanwhile
        messages.error(request, notice.wrong_state().detail)
        return redirect("takedowns:notice", notice.pk)
    form = EventForm(posted(request), notice=notice)
    if form.is_valid():
        with refusals_on(form):
            event = form.cleaned_data | {"kind": EventKind(form.cleaned_data["kind"])}
            correspondence.record(notice, **event, actor=request.user)
            return redirect("takedowns:notice", notice.pk)
    context = {"form": form, **_context(request, notice), **_history(request, notice)}
    return render(request, "takedowns/notice.html", context)


@allow(Role.CASEWORKER)
@require_POST
def act(request: StaffRequest, notice_id: UUID, action: Callable[..., Notice]) -> HttpResponse:
    notice = notice_for(request.user, notice_id)
    with telling(request):
        notice = action(notice, actor=request.user)
    return redirect("takedowns:notice", notice.pk)


@allow(Role.CASEWORKER)
@require_POST
def next_step(request: StaffRequest, notice_id: UUID) -> HttpResponse:
    notice = notice_for(request.user, notice_id)
    with telling(request):
        made = escalation.draft_next(notice, actor=request.user)
        if not made:
            messages.info(
                request, _("Nothing was drafted: its findings are gone, or have reached the next step.")
            )
        notice = made[0] if made else notice
    return redirect("takedowns:notice", notice.pk)


@allow(Role.CASEWORKER)
@require_POST
def go_higher(request: StaffRequest, notice_id: UUID) -> HttpResponse:
    notice = notice_for(request.user, notice_id)
    with telling(request):
        notice = next(iter(escalation.pass_over(notice, actor=request.user)), notice)
    return redirect("takedowns:notice", notice.pk)


@allow(Role.CASEWORKER)
@require_POST
def all_delisted(request: StaffRequest, notice_id: UUID) -> HttpResponse:
    notice = notice_for(request.user, notice_id)
    if notice.route not in SEARCH_ENGINES:
        raise Http404
    with telling(request, _("Saved.")):
        ids = notice.findings.values_list("pk", flat=True)
        actions.record_delisted(notice.case, ids, notice.route, actor=request.user)
    return redirect("takedowns:notice", notice.pk)


@allow(Role.CASEWORKER)
def exhaust(request: StaffRequest, notice_id: UUID) -> HttpResponse:
    notice = notice_for(request.user, notice_id)
    return ask(
        request,
        lambda: escalation.exhaust(notice, actor=request.user),
        back=reverse("takedowns:notice", args=[notice_id]),
        done=_("Recorded. Its findings are still checked."),
        heading=_("Nothing more can be tried"),
        lead=_(
            "It leaves the queue, and no more notices are drafted for its findings there. "
            "Other sites that hold them are still asked, and the checks go on."
        ),
        button=_("Record it"),
        help="follow-up",
        **under(request, notice.case, "notices"),
    )


@allow(Role.CASEWORKER, fresh=True)
def export(request: StaffRequest, notice_id: UUID, kind: str) -> HttpResponse:
    return exports.export(notice_for(request.user, notice_id), kind, actor=request.user).download()


@allow(Role.CASEWORKER, fresh=True)
@require_POST
def export_chosen(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = case_for(request.user, case_id)
    with telling(request):
        return exports.export_many(case, chosen_ids(request), actor=request.user).download()
    return redirect("takedowns:notices", case_id)
