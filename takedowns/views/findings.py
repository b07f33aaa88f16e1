"""A case's findings: the list, and adding to it."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from cases.access import case_for, read_case
from cases.views.pages import tab
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted
from protection.web.paging import page_of
from takedowns.access import import_for
from takedowns.findings import actions, imports, listing
from takedowns.findings.address_lists import Outcome, clients_in
from takedowns.forms.findings import AgeForm, FilterForm, ListForm
from takedowns.models.notices import SEARCH_ENGINES
from takedowns.notices import bulk_drafting, drafts
from takedowns.reports import list_rows
from takedowns.views.pages import ask, chosen_ids, keep_search, telling, under, with_search

# A browser draws this many rows at once without a pause.
PREVIEW_ROWS = 500


@allow(Role.CASEWORKER)
def finding_list(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case = read_case(request.user, case_id, "findings")
    if request.method == "POST":
        return keep_search(request, case)
    form = FilterForm(with_search(request, case), sites=listing.site_totals(case))
    chosen = form.cleaned_data if form.is_valid() else {}
    filtered = any(chosen.values())
    page = page_of(request, listing.findings(case, words=chosen.pop("q", ""), **chosen))
    waiting = bulk_drafting.unrequested(case.findings.order_by())
    unrequested = waiting.count()
    on_page = waiting.filter(pk__in=[row.pk for row in page]).values_list("pk", flat=True)
    return tab(
        request,
        case,
        "takedowns:findings",
        form=form,
        page=page,
        filtered=filtered,
        rows=list_rows.of_findings(page, set(on_page) if unrequested else set()),
        unrequested=unrequested,
    )


@allow(Role.CASEWORKER)
@require_POST
def act_on_chosen(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case, action = case_for(request.user, case_id), request.POST.get("action")
    rows = list(case.findings.filter(pk__in=chosen_ids(request)).defer("memory"))
    back = f"{reverse('takedowns:findings', args=[case_id])}?{request.GET.urlencode()}"
    if not rows:
        messages.error(request, _("Tick at least one row first."))
    elif action == "draft":
        with telling(request):
            made = drafts.draft([row.pk for row in rows], drafts.Choices(), actor=request.user)
            return redirect("takedowns:notice", made.pk)
    elif action == "recheck":
        done = ngettext(
            "%(count)d finding is being checked.", "%(count)d findings are being checked.", len(rows)
        )
        with telling(request, done % {"count": len(rows)}):
            actions.for_each(actions.recheck, rows, actor=request.user)
    elif (engine := str(action).removeprefix("off_")) in SEARCH_ENGINES:
        with telling(request, _("Saved.")):
            actions.record_delisted(case, [row.pk for row in rows], engine, actor=request.user)
    elif action == "retract":
        standing = [row for row in rows if row.is_standing]
        context = {
            **under(request, case, "findings"),
            "rows": standing,
            "back": back,
            "captures": actions.evidence_of(standing).count(),
        }
        return render(request, "takedowns/retract.html", context)
    elif action == "really_retract":
        done = ngettext("%(count)d finding was retracted.", "%(count)d findings were retracted.", len(rows))
        with telling(request, done % {"count": len(rows)}):
            actions.retract_all(case, rows, actor=request.user)
    return redirect(back)


@allow(Role.CASEWORKER)
def add(request: StaffRequest, case_id: UUID) -> HttpResponse:
    case, form = case_for(request.user, case_id), ListForm(posted(request), request.FILES or None)
    return ask(
        request,
        lambda: redirect("takedowns:preview", imports.preview(case, *form.content(), actor=request.user).pk),
        form=form,
        back=reverse("takedowns:findings", args=[case_id]),
        heading=_("Add addresses"),
        lead=_("You will see what was understood before anything is added or fetched."),
        button=_("Continue"),
        help="findings",
        **under(request, case, "findings"),
    )


@allow(Role.CASEWORKER)
def preview(request: StaffRequest, import_id: UUID) -> HttpResponse:
    waiting = import_for(request.user, import_id)
    case, lines = read_case(request.user, waiting.case_id, "import"), imports.lines_of(waiting)
    form = AgeForm(posted(request), lines=lines)

    def confirm() -> HttpResponse | None:
        begun = imports.begin(waiting, form.cleaned_data["minors"], actor=request.user, chosen=form.chosen())
        added = ngettext(
            "%(count)d finding was added, and is being checked.",
            "%(count)d findings were added, and are being checked.",
            begun.opened,
        ) % {"count": begun.opened}
        messages.success(request, _("The list is being added.") if begun.waiting else added)
        if form.cleaned_data["minors"]:
            return redirect("cases:stops", case.pk)
        is_bare = any(line.outcome == Outcome.NEW and not line.media_url for line in lines)
        return redirect("takedowns:pictures", case.pk) if is_bare and begun.opened > 1 else None

    harmless = (Outcome.HEADING, Outcome.KNOWN, Outcome.REPEATED)
    unasked = [line for place, line in enumerate(lines) if place not in form.asked]
    return ask(
        request,
        confirm,
        form=form,
        back=reverse("takedowns:findings", args=[case.pk]),
        **under(request, case, "findings") | {"template": "takedowns/preview.html"},
        new=[(place, lines[place]) for place in form.places[:PREVIEW_ROWS]],
        clients=clients_in(lines),
        not_shown=max(0, len(form.places) - PREVIEW_ROWS),
        skipped=[line for line in unasked if line.outcome in harmless],
        unusable=[line for line in unasked if line.outcome not in (Outcome.NEW, *harmless)],
    )
