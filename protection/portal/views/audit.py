from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from protection.audit import checkpoints
from protection.audit.models import Entry, Verification
from protection.core.refusals import Refused
from protection.documents import tables
from protection.portal import audit_checks, audit_search
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web import downloads
from protection.web.forms import posted
from protection.web.paging import page_of


@allow(Role.AUDITOR)
def log(request: StaffRequest) -> HttpResponse:
    search = audit_search.Filter(request.GET)
    page = page_of(request, search.entries())
    context = {
        "form": search,
        "verification": Verification.objects.first(),
        "fault": checkpoints.known_fault(),
        "page": page,
        "lines": audit_search.lines(page, search.names),
        "actions": Entry.objects.order_by("action").values_list("action", flat=True).distinct(),
    }
    return render(request, "portal/audit.html", context)


@allow(Role.AUDITOR, fresh=True)
def export(request: StaffRequest) -> HttpResponse:
    data = audit_search.export(audit_search.Filter(request.GET), actor=request.user)
    return downloads.attachment(data, f"audit-{timezone.localdate()}.csv", tables.CSV_TYPE)


@allow(Role.AUDITOR)
def checkpoint(request: StaffRequest) -> HttpResponse:
    name = f"audit-checkpoint-{timezone.localdate()}.json"
    return downloads.attachment(audit_checks.take_checkpoint(request.user), name, "application/json")


class Verify(forms.Form):
    checkpoint = forms.FileField(
        label=gettext_lazy("A checkpoint that you saved"),
        help_text=gettext_lazy(
            "Optional. Only a checkpoint kept elsewhere shows that the log was written anew."
        ),
        required=False,
    )

    def clean_checkpoint(self) -> list[checkpoints.Checkpoint]:
        file = self.cleaned_data["checkpoint"]
        try:
            return [checkpoints.parse(file.read(checkpoints.MAX_BYTES), file.name)] if file else []
        except Refused as refusal:
            raise forms.ValidationError(refusal.detail) from None


@allow(Role.AUDITOR)
def verify(request: StaffRequest) -> HttpResponse:
    form = Verify(posted(request), request.FILES or None)
    if form.is_valid():
        verdict = audit_checks.verify(form.cleaned_data["checkpoint"], actor=request.user)
        if not verdict.cause:
            messages.success(request, _("The audit log is whole."))
        elif verdict.cause != checkpoints.known_fault():
            said = _(
                "The log disagrees with your checkpoint. %(fault)s A restore since then also causes this."
            )
            messages.error(request, said % {"fault": verdict.cause})
        return redirect("audit_log")
    page = {
        "heading": _("Verify the audit log"),
        "lead": _("Every entry is checked. A long log takes a few minutes."),
        "button": _("Verify now"),
        "back": reverse("audit_log"),
    }
    return render(request, "form_page.html", {"form": form, **page})
