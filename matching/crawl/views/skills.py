from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from matching.crawl import forms
from matching.crawl.models import Skill, Source
from matching.crawl.skills import monitoring
from matching.crawl.skills.trials import Trial
from matching.crawl.sources import approvals, skill_versions
from protection.core.refusals import Refused
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted, refusals_on


@allow(*skill_versions.AUTHORS)
def write(request: StaffRequest, pk: UUID) -> HttpResponse:
    source = get_object_or_404(Source, pk=pk)
    latest = source.skills.order_by("-version").values("language", "code").first()
    example = monitoring.unread_pages(source).values_list("url", flat=True).first() or source.url
    form, trial = forms.SkillForm(posted(request), initial={**(latest or {}), "page_url": example}), None
    if form.is_valid():
        with refusals_on(form):
            if "save" in request.POST:
                skill = skill_versions.propose(source, **form.cleaned_data, actor=request.user)
                return redirect("crawl:skill", skill.pk)
            trial = skill_versions.try_out(source, **form.cleaned_data, actor=request.user)
    return render(request, "crawl/write_skill.html", {"source": source, "form": form, "trial": trial})


@allow(*approvals.READERS)
def detail(request: StaffRequest, pk: UUID) -> HttpResponse:
    skill = get_object_or_404(Skill, pk=pk)
    return render(
        request, "crawl/skill.html", {"skill": skill, "trials": [Trial(**kept) for kept in skill.trial]}
    )


@allow(Role.SUPERVISOR)
@require_POST
def decide(request: StaffRequest, pk: UUID) -> HttpResponse:
    skill = get_object_or_404(Skill, pk=pk)
    try:
        (skill_versions.approve if "approve" in request.POST else skill_versions.retire)(
            skill, actor=request.user
        )
    except Refused as refusal:
        messages.error(request, refusal.detail)
    return redirect("crawl:source", skill.source_id)


@allow(Role.SUPERVISOR)
@require_POST
def ask_model(request: StaffRequest, pk: UUID) -> HttpResponse:
    try:
        skill_versions.request_from_model(get_object_or_404(Source, pk=pk), actor=request.user)
        messages.success(request, _("The model has been asked. Its result will be listed under Skills."))
    except Refused as refusal:
        messages.error(request, refusal.detail)
    return redirect("crawl:source", pk)
