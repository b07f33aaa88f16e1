from collections import defaultdict
from dataclasses import asdict
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from matching.crawl import forms
from matching.crawl.models import Source
from matching.crawl.sources import approvals, health, imports, proposals, reports
from matching.crawl.views import source_rows
from protection.core.refusals import Refused
from protection.documents import tables
from protection.staff.roles import Role, require_role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, refusals_on
from protection.web.paging import ROWS_A_PAGE, page_of_counted


def _tell(request: StaffRequest, decided: proposals.ProposalsDecided, done: str) -> None:
    if decided.done:
        messages.success(request, done % {"count": len(decided.done)})
    by_cause = defaultdict(list)
    for site, cause in decided.refused.items():
        by_cause[cause].append(site)
    for cause, sites in by_cause.items():
        text = _("Skipped %(sites)s: %(cause)s") % {"sites": ", ".join(sites), "cause": cause}
        messages.warning(request, text)


def _decide(request: StaffRequest, form: forms.ProposalsForm) -> bool:
    """False if the form is to be shown again, with its ticks."""
    require_role(request.user, Role.SUPERVISOR)
    sites = request.POST.getlist("chosen")
    if len(sites) > ROWS_A_PAGE or not all(site.isprintable() for site in sites):
        raise BadRequest
    if not sites:
        messages.error(request, _("Tick at least one site."))
    elif "decline" in request.POST:
        decided = proposals.decline(sites, actor=request.user)
        done = ngettext("%(count)d site was declined.", "%(count)d sites were declined.", len(decided.done))
        _tell(request, decided, done)
    elif form.is_valid():
        decided = proposals.approve(sites, form.cleaned_data["reason"], actor=request.user)
        done = ngettext(
            "%(count)d site was approved. Its crawl is starting.",
            "%(count)d sites were approved. Their crawls are starting.",
            len(decided.done),
        )
        _tell(request, decided, done)
    else:
        messages.error(request, _("Nothing was approved. Press Approve again, and check the reason."))
        return False
    return True


@allow(*approvals.READERS)
def index(request: StaffRequest) -> HttpResponse:
    form = forms.ProposalsForm(posted(request))
    if form.is_bound and _decide(request, form):
        return redirect(request.get_full_path())
    filters = forms.FilterForm(request.GET)
    filters.is_valid()
    words, show = filters.cleaned_data.get("q", ""), filters.cleaned_data.get("show", "")
    counts = reports.counts(words)
    page = page_of_counted(request, reports.listed(words, show).only(*source_rows.FIELDS), counts[show])
    may_approve = request.user.has_role(Role.SUPERVISOR)
    rows = source_rows.rows_for(list(page), may_approve=may_approve)
    context = {
        "filters": filters,
        "words": words,
        "show": show,
        "pills": [(value, label, counts[value]) for value, label in filters.SHOWN],
        "page": page,
        "rows": rows,
        "form": form,
        "decides": may_approve and any(row.is_proposed for row in rows),
        "ticked": request.POST.getlist("chosen"),
    }
    return render(request, "crawl/sources.html", context)


@allow(*approvals.READERS)
def detail(request: StaffRequest, pk: UUID) -> HttpResponse:
    source = get_object_or_404(Source, pk=pk)
    context: dict[str, object] = {"source": source, "status": source_rows.status_of(source)}
    if source.approved_by:
        context |= {
            "report": reports.report(source),
            "advice": health.ADVICE.get(Source.Health(source.health)),
            "skills": source.skills.order_by("-version"),
            "has_model": bool(settings.SKILL_MODEL_URL),
        }
    return render(request, "crawl/source.html", context)


@allow(Role.SUPERVISOR)
def add(request: StaffRequest) -> HttpResponse:
    form = forms.SourceForm(posted(request), initial={"url": request.GET.get("url")})
    if form.is_valid():
        with refusals_on(form):
            given = form.cleaned_data
            source, new = approvals.add(given["url"], given["reason"], actor=request.user, terms=form.terms())
            if not new:
                text = _(
                    "This site was already a source. The address is being read now. "
                    "Requests per second: %(rate)s."
                )
                messages.info(request, text % {"rate": f"{source.requests_per_second:g}"})
            return redirect("crawl:source", source.pk)
    context = {
        "heading": _("Approve a source"),
        "lead": _("The crawler visits only sites that a supervisor has approved. It never logs in or pays."),
        "button": _("Approve and start"),
        "help": "sources",
        "back_label": _("Sources"),
    }
    return render(request, "form_page.html", {**context, "form": form, "back": reverse("crawl:sources")})


@allow(Role.SUPERVISOR)
def import_list(request: StaffRequest) -> HttpResponse:
    form = forms.ImportForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_on(form, "file"):
            data = form.cleaned_data["file"].read(tables.MAX_BYTES + 1)
            done = imports.import_list(data, form.cleaned_data["reason"], actor=request.user)
            messages.success(
                request, _("Sources added: %(added)s. Already listed: %(known)s.") % asdict(done)
            )
            return redirect("crawl:sources")
    context = {
        "heading": _("Import sources"),
        "lead": _("Importing a list approves every site on it, in your name."),
        "button": _("Approve and start"),
        "help": "sources",
        "back_label": _("Sources"),
    }
    return render(request, "form_page.html", {**context, "form": form, "back": reverse("crawl:sources")})


@allow(Role.SUPERVISOR)
def terms(request: StaffRequest, pk: UUID) -> HttpResponse:
    source = get_object_or_404(Source, pk=pk)
    form = forms.TermsForm(posted(request), initial=asdict(approvals.Terms.of(source)))
    if form.is_valid():
        with refusals_on(form):
            approvals.change_terms(source, form.terms(), actor=request.user)
            messages.success(request, _("Saved."))
            return redirect("crawl:source", pk)
    context = {
        "heading": _("Crawl settings"),
        "lead": source.site,
        "button": _("Save"),
        "help": "sources",
        "back_label": _("Source"),
    }
    return render(
        request, "form_page.html", {**context, "form": form, "back": reverse("crawl:source", args=[pk])}
    )


@allow(Role.SUPERVISOR)
@require_POST
def act(request: StaffRequest, pk: UUID, action: str) -> HttpResponse:
    try:
        source = get_object_or_404(Source, pk=pk)
        if action == "scan":
            approvals.scan_now(source, actor=request.user, whole_lap="whole_lap" in request.POST)
            messages.success(request, _("The scan is starting."))
        else:
            approvals.ACTIONS[action](source, actor=request.user)
    except Refused as refusal:
        messages.error(request, refusal.detail)
    return redirect("crawl:source", pk)
