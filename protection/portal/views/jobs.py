from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from protection.jobs import ledger
from protection.portal import dead_letters
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.paging import page_of


class Search(forms.Form):
    q = forms.CharField(label=gettext_lazy("Job or cause"), required=False)


@allow(Role.ADMIN)
def failed(request: StaffRequest) -> HttpResponse:
    """Posting replays all that the search finds."""
    form = Search(request.GET)
    jobs = ledger.dead_letters().order_by("-died_at") if form.is_valid() else ledger.dead_letters().none()
    if words := form.cleaned_data.get("q"):
        jobs = jobs.filter(Q(name__icontains=words) | Q(failure__icontains=words))
    if request.method == "POST":
        return _replayed(request, dead_letters.replay(jobs, actor=request.user))
    return render(request, "portal/dead_letters.html", {"form": form, "page": page_of(request, jobs)})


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
    messages.success(request, _("The job was discarded, and will not be done."))
    return redirect("portal:dead_letters")


def _replayed(request: StaffRequest, count: int) -> HttpResponse:
    messages.success(request, _("Jobs queued again: %(count)d.") % {"count": count})
    return redirect("portal:dead_letters")
