from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from protection.organisation import details, saved_texts
from protection.organisation.models import Audience, Organisation
from protection.staff.signin.access_control import StaffRequest, allow
from protection.web.editing import EditForm
from protection.web.forms import posted, submit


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

    def __init__(self, data: Any, organisation: Organisation) -> None:
        super().__init__(data, initial=forms.model_to_dict(organisation))
        for code, language in settings.LANGUAGES:
            labels = {
                "name": _("Name in letters (%(language)s)"),
                "address": _("Address in letters (%(language)s)"),
            }
            for field, label in labels.items():
                self.fields[f"{field}_{code}"] = forms.CharField(
                    label=label % {"language": language},
                    help_text=_("Leave it empty to use the one above."),
                    max_length=Organisation._meta.get_field(field).max_length,  # type: ignore[union-attr]
                    required=False,
                )
                self.initial[f"{field}_{code}"] = organisation.translations.get(code, {}).get(field, "")

    def values(self) -> dict[str, Any]:
        data = self.cleaned_data
        translations = {
            code: {field: data[f"{field}_{code}"] for field in ("name", "address")}
            for code, _language in settings.LANGUAGES
        }
        return {field: data[field] for field in details.FIELDS} | {"translations": translations}


@allow(*details.EDITORS)
def edit(request: StaffRequest) -> HttpResponse:
    form = DetailsForm(posted(request), Organisation.current())
    if form.is_valid():
        details.update(actor=request.user, **form.values())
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


class SavedTextForm(EditForm):
    title = forms.CharField(label=gettext_lazy("Title"), max_length=80)
    audience = forms.ChoiceField(label=gettext_lazy("Used in"), choices=Audience.choices)
    language = forms.ChoiceField(label=gettext_lazy("Language"), choices=settings.LANGUAGES)
    text = forms.CharField(
        label=gettext_lazy("Text"),
        help_text=gettext_lazy(
            "All staff can read it, and it is never erased. Write nothing about any client."
        ),
        max_length=saved_texts.MAX_CHARACTERS,
        widget=forms.Textarea({"rows": 8}),
    )


@allow(*details.EDITORS)
def text_list(request: StaffRequest) -> HttpResponse:
    languages = dict(settings.LANGUAGES)
    rows = [(row, languages.get(row.language)) for row in saved_texts.everything()]
    return render(request, "organisation/saved_texts.html", {"rows": rows})


@allow(*details.EDITORS)
def edit_text(request: StaffRequest, name: str | None = None) -> HttpResponse:
    row, back = saved_texts.named(name) if name else None, reverse("organisation:texts")
    if row and "delete" in request.POST:
        saved_texts.delete(row, actor=request.user)
        return redirect(back)
    form = SavedTextForm(posted(request), initial=forms.model_to_dict(row) if row else {})
    answer = submit(
        request,
        form,
        lambda: saved_texts.save(name, **form.cleaned_data, actor=request.user),
        then=lambda: back,
        done=_("Saved."),
    )
    page = {"heading": _("Saved text"), "button": _("Save"), "back": back, "back_label": _("Saved texts")}
    return answer or render(
        request, "organisation/saved_text.html", {"form": form, "row": row, "help": "inbox", **page}
    )
