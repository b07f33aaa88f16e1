"""The admin's pages. They show no case."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from cases import policy, wordings
from cases.forms.admin import PolicyForm, WordingsForm
from cases.forms.shared import posted
from cases.models import Policy
from protection.staff.guard import StaffRequest, allow
from protection.staff.roles import Role


@allow(Role.ADMIN)
def casework_settings(request: StaffRequest) -> HttpResponse:
    form = PolicyForm(posted(request), current=Policy.current())
    if form.is_valid():
        policy.save(form.changed_policy(), form.cleaned_data["on_duty"], actor=request.user)
        messages.success(request, _("Saved."))
        return redirect("cases:settings")
    lead = _(
        "Check the phone numbers and addresses below for your own country "
        "before you open the form to the public."
    )
    context = {"heading": _("Intake and retention"), "lead": lead, "button": _("Save")}
    return render(request, "form_page.html", {"form": form, **context})


@allow(Role.ADMIN)
def consent_texts(request: StaffRequest) -> HttpResponse:
    form = WordingsForm(posted(request))
    if form.is_valid():
        wordings.review(
            {slot: form.cleaned_data[name] for name, slot in form.slots.items()}, actor=request.user
        )
        messages.success(request, _("Saved."))
        return redirect("cases:consent_texts")
    lead = _(
        "These texts are a starting point, not legal advice: have them reviewed locally. A change makes a "
        "new version, and each consent keeps the text that it was given to."
    )
    return render(
        request,
        "form_page.html",
        {"form": form, "heading": _("Consent texts"), "lead": lead, "button": _("Save")},
    )
