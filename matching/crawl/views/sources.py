from dataclasses import asdict
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from matching.crawl import forms
from matching.crawl.models import Source
from matching.crawl.sources import approvals, health, imports, reports
from protection.core.refusals import Refused
from protection.documents import tables
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, refusals_on
from protection.web.paging import page_of


@allow(*approvals.READERS)
def index(request: StaffRequest) -> HttpResponse:
    filters = forms.FilterForm(request.GET)
    filters.is_valid()
    rows = reports.listed(filters.cleaned_data.get("q", ""), filters.cleaned_data.get("show", ""))
    return render(request, "crawl/sources.html", {"filters": filters, "page": page_of(request, rows)})


@allow(*approvals.READERS)
def detail(request: StaffRequest, pk: UUID) -> HttpResponse:
    source = get_object_or_404(Source, pk=pk)
    advice = health.ADVICE.get(Source.Health(source.health))
    context = {"source": source, "report": reports.report(source), "advice": advice}
    context |= {"skills": source.skills.order_by("-version"), "has_model": bool(settings.SKILL_MODEL_URL)}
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
                    "This site was already a source. The address is being read now, "
                    "at %(rate)s requests a second."
                )
                messages.info(request, text % {"rate": f"{source.requests_per_second:g}"})
            return redirect("crawl:source", source.pk)
    context = {
        "heading": _("Approve a source"),
        "lead": _("The crawler visits only sites that a supervisor has approved. It never logs in or pays."),
        "button": _("Approve and start"),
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
    }
    return render(request, "form_page.html", {**context, "form": form, "back": reverse("crawl:sources")})


@allow(Role.SUPERVISOR)
def terms(request: StaffRequest, pk: UUID) -> HttpResponse:
    source = get_object_or_404(Source, pk=pk)
    form = forms.TermsForm(posted(request), initial=asdict(approvals.Terms.of(source)))
    if form.is_valid():
        with refusals_on(form):
            approvals.change_terms(source, form.terms(), actor=request.user)
            return redirect("crawl:source", pk)
    context = {"heading": _("How this source is crawled"), "lead": source.site, "button": _("Save")}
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
        else:
            approvals.ACTIONS[action](source, actor=request.user)
    except Refused as refusal:
        messages.error(request, refusal.detail)
    return redirect("crawl:source", pk)
