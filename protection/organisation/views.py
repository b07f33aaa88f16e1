from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from protection.organisation import details
from protection.organisation.models import Organisation
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.editing import EditForm
from protection.web.forms import posted


class DetailsForm(EditForm):
    name = forms.CharField(label=gettext_lazy("Name of the organisation"), max_length=200)
    email = forms.EmailField(
        label=gettext_lazy("Email address"),
        help_text=gettext_lazy("Sites reply to this address."),
        max_length=254,
    )
    phone = forms.CharField(label=gettext_lazy("Phone number"), max_length=50, required=False)
    address = forms.CharField(
        label=gettext_lazy("Postal address"),
        help_text=gettext_lazy("Some kinds of notice need a postal address and a phone number."),
        max_length=300,
        required=False,
    )
    website = forms.URLField(
        label=gettext_lazy("Website"), max_length=200, required=False, assume_scheme="https"
    )


@allow(*details.EDITORS)
def edit(request: StaffRequest) -> HttpResponse:
    form = DetailsForm(posted(request), initial=forms.model_to_dict(Organisation.current()))
    if form.is_valid():
        details.update(actor=request.user, **form.cleaned_data)
        messages.success(request, _("Saved."))
        return redirect("portal:settings")
    page = {
        "heading": _("The organisation"),
        "lead": _("These details go into notices and onto the intake form."),
        "button": _("Save"),
        "help": "admin",
        "back": reverse("portal:settings"),
        "back_label": _("Settings"),
    }
    return render(request, "form_page.html", {"form": form, **page})
