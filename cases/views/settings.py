"""The admin's pages. They show no case."""

from django.contrib import messages
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from cases.casework import policy
from cases.consent import wordings
from cases.forms.admin import PolicyForm, WordingsForm
from cases.models import Policy
from protection.staff.roles import Role
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.forms import posted


def _page(request: StaffRequest, form: Form, heading: str, lead: str, button: str) -> HttpResponse:
    context = {"form": form, "heading": heading, "lead": lead, "button": button}
    return render(
        request,
        "cases/settings.html",
        {**context, "back": reverse("portal:settings"), "back_label": _("Settings"), "help": "admin"},
    )


@allow(Role.ADMIN)
def casework_settings(request: StaffRequest) -> HttpResponse:
    form = PolicyForm(posted(request), current=Policy.current())
    if form.is_valid():
        policy.save(form.changed_policy(), form.cleaned_data["on_duty"], actor=request.user)
        messages.success(request, _("Saved."))
        return redirect("portal:settings")
    lead = _(
        "Check the phone numbers and addresses below for your own country "
        "before you open the form to the public."
    )
    return _page(request, form, _("Intake and retention"), lead, _("Save"))


@allow(Role.ADMIN)
def consent_texts(request: StaffRequest) -> HttpResponse:
    form = WordingsForm(posted(request))
    if form.is_valid():
        wordings.review(
            {slot: form.cleaned_data[name] for name, slot in form.slots.items()}, actor=request.user
        )
        messages.success(request, _("Saved."))
        return redirect("portal:settings")
    lead = _(
        "Clients agree to these exact words. A language model wrote the first versions, so have someone who "
        "knows your local law read them, in each language. A change makes a new version, and each consent "
        "keeps the text that it was given to."
    )
    return _page(request, form, _("Consent texts"), lead, _("Save as reviewed"))
