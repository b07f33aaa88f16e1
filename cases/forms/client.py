"""The questions that a client is asked."""

from typing import Any

from django import forms
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from cases.casework import client_urls
from cases.consent import wordings
from cases.forms.shared import Line, Radios, Text, WordingForm
from cases.intake import submission
from cases.models import ConsentKind
from protection.core.refusals import Refused
from protection.net.targets import MAX_URL_LENGTH

YES_OR_NO = [("yes", _("Yes")), ("no", _("No"))]


class AgeForm(forms.Form):
    adult = Radios(label=_("Are you 18 or over?"), choices=YES_OR_NO)
    minor_in_images = Radios(
        label=_("Were you under 18 when the images were made?"),
        choices=[
            ("no", _("No, I was 18 or over in all of them")),
            ("some", _("In some of them, or I am not sure")),
            ("all", _("Yes, in all of them")),
        ],
    )


class SituationForm(forms.Form):
    threatened = Radios(
        label=_("Is anyone threatening or blackmailing you?"),
        help_text=_(
            "For example, demanding money, more images or a meeting. If so, we look at your request first."
        ),
        choices=YES_OR_NO,
    )
    story = Text(
        label=_("Is there anything you would like us to know? (optional)"),
        help_text=_("You do not have to describe the images or explain anything."),
        required=False,
    )


class AddressesForm(forms.Form):
    urls = Text(
        label=_("Web addresses"),
        help_text=_("One on each line. Only for images made when you were 18 or over."),
        required=False,
        rows=5,
        max_length=client_urls.MAX_AT_ONCE * MAX_URL_LENGTH,
    )

    def clean_urls(self) -> list[str]:
        try:
            return client_urls.parse(self.cleaned_data["urls"])
        except Refused as refusal:
            raise forms.ValidationError(refusal.detail) from None


class MoreAddressesForm(AddressesForm):
    adult = Radios(
        label=_("Were you 18 or over in the images at these addresses?"),
        choices=[("yes", _("Yes")), ("no", _("No, or I am not sure"))],
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["urls"].required = True


class ContactForm(forms.Form):
    display_name = Line(
        label=_("What should we call you? (optional)"),
        help_text=_("A nickname is fine. We do not need your legal name."),
        required=False,
    )
    reach = Radios(
        label=_("Is it safe for us to contact you?"), choices=list(submission.WAYS_TO_REACH.items())
    )
    contact = Text(
        label=_("If so, how do we reach you?"),
        help_text=_("The address or number, good times, and anything that we should not say or do."),
        required=False,
        rows=3,
    )

    def clean(self) -> None:
        reach = self.cleaned_data.get("reach", submission.NO_CONTACT)
        if reach != submission.NO_CONTACT and self.cleaned_data.get("contact") == "":
            self.add_error("contact", _("Tell us how to reach you, or choose not to be contacted."))


class ConsentsForm(WordingForm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for kind in ConsentKind:
            text = format_html("{}", self.show(kind))
            self.fields[kind.value] = forms.BooleanField(label=kind.label, help_text=text, required=False)
        self.fields["signature"] = Line(
            label=_("To let us act for you, type your name (optional)"),
            help_text=format_html("{}", self.show(wordings.AUTHORITY)),
            required=False,
        )

    def agreed(self) -> dict[str, int]:
        return {kind: self.wording(kind).pk for kind in ConsentKind.values if self.cleaned_data[kind]}


class ReceiptForm(forms.Form):
    code = Line(label=_("Your receipt code"), help_text=_("The 20 digits that you were given."))

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["code"].widget.attrs["inputmode"] = "numeric"
