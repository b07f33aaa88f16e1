from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy, ngettext
from django.views.decorators.http import require_POST

from protection.jobs import ledger
from protection.jobs.models import Job
from protection.portal import dead_letters, job_names
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import sent
from protection.web.paging import page_of


class Search(forms.Form):
    q = forms.CharField(label=gettext_lazy("Job or cause"), required=False)


class ChosenJobs(forms.Form):
    chosen = forms.Field(widget=forms.MultipleHiddenInput)
    action = forms.ChoiceField(choices=[("replay", ""), ("discard", "")])

    def clean_chosen(self) -> list[UUID]:
        return [forms.UUIDField().clean(each) for each in self.cleaned_data["chosen"]]


def _matching(jobs: QuerySet[Job], words: str) -> QuerySet[Job]:
    """By the words on the page, or by the codes behind them."""
    wanted, kinds = words.casefold(), list(jobs.order_by().values_list("name", "failure").distinct())
    names = {name for name, _failure in kinds if wanted in f"{name} {job_names.title(name)}".casefold()}
    failures = {code for _name, code in kinds if wanted in f"{code} {job_names.cause(code)}".casefold()}
    return jobs.filter(Q(name__in=names) | Q(failure__in=failures))


def _act_on_chosen(request: StaffRequest) -> HttpResponse:
    given = sent(ChosenJobs(request.POST))
    jobs = ledger.dead_letters().filter(pk__in=given["chosen"])
    if given["action"] == "replay":
        return _replayed(request, dead_letters.replay(jobs, actor=request.user))
    for job in jobs:
        dead_letters.discard(job, actor=request.user)
    return _discarded(request, len(jobs))


@allow(Role.ADMIN)
def failed(request: StaffRequest) -> HttpResponse:
    """Posting with no action replays all that the search finds."""
    if "action" in request.POST:
        return _act_on_chosen(request)
    form = Search(request.GET)
    jobs = ledger.dead_letters().order_by("-died_at") if form.is_valid() else ledger.dead_letters().none()
    if words := form.cleaned_data.get("q"):
        jobs = _matching(jobs, words)
    if request.method == "POST":
        return _replayed(request, dead_letters.replay(jobs, actor=request.user))
    page = page_of(request, jobs)
    rows = [(job, job_names.title(job.name), job_names.cause(job.failure)) for job in page]
    return render(request, "portal/dead_letters.html", {"form": form, "page": page, "rows": rows})


@allow(Role.ADMIN)
@require_POST
def replay(request: StaffRequest, job_id: UUID) -> HttpResponse:
    return _replayed(
        request, dead_letters.replay(ledger.dead_letters().filter(pk=job_id), actor=request.user)
    )


@allow(Role.ADMIN)
@require_POST
def discard(request: StaffRequest, job_id: UUID) -> HttpResponse:
    dead_letters.discard(get_object_or_404(ledger.dead_letters(), pk=job_id), actor=request.user)
    return _discarded(request, 1)


def _discarded(request: StaffRequest, count: int) -> HttpResponse:
    said = ngettext("%(count)d job was discarded.", "%(count)d jobs were discarded.", count)
    messages.success(request, said % {"count": count})
    return redirect("portal:dead_letters")


def _replayed(request: StaffRequest, count: int) -> HttpResponse:
    said = ngettext("%(count)d job will be tried again.", "%(count)d jobs will be tried again.", count)
    messages.success(request, said % {"count": count})
    return redirect("portal:dead_letters")
