"""The questions that a client is asked."""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from django import forms
from django.conf import settings
from django.utils.html import format_html
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from cases.casework import client_urls
from cases.consent import wordings
from cases.forms.links import Readings
from cases.forms.shared import Line, Radios, Text, WordingForm
from cases.intake import submission
from cases.models import ConsentKind
from cases.neutral_mail import delivery, sender, subscription
from protection.core.links import MAX_URL_LENGTH, Link, quoted
from protection.core.refusals import Refused
from protection.web.forms import refusals_on

NOTHING_POSTED = "nothing_posted"


class AgeForm(forms.Form):
    """Each answer states the age. With yes and no, a slip would hide a minor or turn an adult away."""

    adult = Radios(
        label=_("How old are you now?"), choices=[("yes", _("I am 18 or over")), ("no", _("I am under 18"))]
    )
    minor_in_images = Radios(
        label=_("How old were you when the images were made?"),
        choices=[
            ("no", _("I was 18 or over in all of them")),
            ("some", _("I was under 18 in some of them, or I am not sure")),
            ("all", _("I was under 18 in all of them")),
        ],
    )


class SituationForm(forms.Form):
    threatened = Radios(
        label=_("Is anyone threatening or blackmailing you?"),
        help_text=_(
            "For example, demanding money, more images or a meeting. If so, we look at your request first."
        ),
        choices=[
            ("yes", _("Yes, and something has been posted, or I am not sure")),
            (NOTHING_POSTED, _("Yes, but nothing has been posted")),
            ("no", _("No")),
        ],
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

    def __init__(self, *args: Any, known: Collection[str] = (), **options: Any) -> None:
        """`known` holds addresses that the client has settled before, and that are not asked about again."""
        super().__init__(*args, **options)
        self._questions: dict[str, str] = {}
        self._settled = {url: [url] for url in known}
        with suppress(Refused):  # cleaning reports it
            typed = self.fields["urls"].to_python(self["urls"].data) or ""
            for link in client_urls.read(typed[: client_urls.MAX_AT_ONCE * MAX_URL_LENGTH]):
                if link.is_unsure and link.typed not in known:
                    self._ask(link)

    def _ask(self, link: Link) -> None:
        # Named for the text, so that an answer never outlives a change to it.
        name = "reading-" + hashlib.sha256(link.typed.encode(errors="replace")).hexdigest()[:12]
        self._questions[link.typed] = name
        hint = _("We could not be sure how to read “%(text)s”.") % {"text": quoted(link.typed)}
        self.fields[name] = Readings(link.readings, label=_("Which is the address?"), help_text=hint)

    def clean(self) -> None:
        if "urls" not in self.cleaned_data:
            return
        chosen = {typed: self.cleaned_data.pop(name, []) for typed, name in self._questions.items()}
        with refusals_on(self, "urls"):
            self.cleaned_data["urls"] = client_urls.parse(self.cleaned_data["urls"], self._settled | chosen)
        if self.fields["urls"].required and not self.errors and not self.cleaned_data["urls"]:
            self.add_error("urls", _("No address is left to send. Paste it again, or send us a message."))


class MoreAddressesForm(AddressesForm):
    adult = Radios(
        label=_("How old were you in the images at these addresses?"),
        choices=[
            ("yes", _("I was 18 or over in all of them")),
            ("no", _("I was under 18 in some or all of them, or I am not sure")),
        ],
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["urls"].required = True


class _MailAddress(Line):
    def __init__(self, **options: Any) -> None:
        subject, text = delivery.words(get_language())
        hint = _(
            "At most one a day, from %(sender)s. Its subject is “%(subject)s”, and it says only: “%(text)s” "
            "It has no name and no link. Give an address that only you can read."
        ) % {"sender": settings.NEUTRAL_MAIL_FROM, "subject": subject, "text": text}
        super().__init__(help_text=format_html("{}", hint), **options)
        self.widget.attrs |= {"inputmode": "email", "autocapitalize": "none", "spellcheck": "false"}

    def clean(self, value: Any) -> str:
        try:
            return (typed := super().clean(value)) and subscription.read_address(typed)
        except Refused as refusal:
            raise forms.ValidationError(refusal.detail) from None


class NeutralMailForm(forms.Form):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["mail_to"] = _MailAddress(label=_("Your email address"))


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

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if sender.is_ready():
            label = _("To get an email when we have written to you, enter your address (optional)")
            self.fields["mail_to"] = _MailAddress(label=label, required=False)

    def clean(self) -> None:
        if self.cleaned_data.get("reach") == submission.NO_CONTACT and self.cleaned_data.get("mail_to"):
            self.add_error("mail_to", _("You chose not to be contacted. Empty this, or change that answer."))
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
