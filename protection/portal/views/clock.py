"""Where a person vouches for a clock that has jumped."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cases.privacy import retention
from protection.jobs import clock
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted


class Today(forms.Form):
    """Typed and not ticked, so that a stale page or a hurried click vouches for nothing."""

    today = forms.DateField(
        label=gettext_lazy("Today’s date"),
        help_text=gettext_lazy("Take it from your phone or a calendar."),
        widget=forms.DateInput({"type": "date"}),
    )

    def clean_today(self) -> None:
        if self.cleaned_data["today"] != timezone.localdate():
            raise forms.ValidationError(_("The server has another date. Have its clock corrected."))


@allow(Role.ADMIN, Role.SUPERVISOR)
def confirm(request: StaffRequest) -> HttpResponse:
    if clock.is_trusted():
        messages.info(request, _("The server’s date needs no confirming."))
        return redirect("portal:today")
    form = Today(posted(request))
    if form.is_valid():
        clock.confirm(actor=request.user)
        messages.success(request, _("The date is confirmed. Retention goes on."))
        return redirect("portal:today")
    context = {
        "form": form,
        "heading": _("Confirm the server’s date"),
        "button": _("Confirm the date"),
        "back": reverse("portal:today"),
        "before": clock.trusted_at(),
        "now": timezone.now(),
        "cases": retention.due_cases().count(),
        "photos": retention.due_photos().count(),
    }
    return render(request, "portal/clock.html", context)
