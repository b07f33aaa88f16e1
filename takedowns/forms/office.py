"""Forms that belong to no one finding or notice."""

from django import forms
from django.utils.translation import gettext_lazy as _

from cases.forms.shared import Line, Radios, Text
from protection.web.editing import EditForm
from takedowns.forms.findings import Search
from takedowns.forms.notices import ROUTE_CHOICES
from takedowns.forms.widgets import Choice
from takedowns.letters import templates
from takedowns.models import PackBasis, RecipientKind
from takedowns.policy import MAX_REMINDER_DAYS


class RecipientFilterForm(forms.Form):
    q = Search(label=_("Name, host or email"))
    kind = Choice(label=_("Kind"), choices=[("", _("All")), *RecipientKind.choices], required=False)


class RecipientForm(EditForm):
    name = Line(label=_("Name"))
    kind = Choice(label=_("Kind"), choices=RecipientKind.choices)
    hosts = Text(
        label=_("Host names that it answers for"),
        help_text=_("One on each line. A domain includes its subdomains."),
        rows=2,
        required=False,
    )
    email = Line(label=_("Email address"), required=False)
    form_url = forms.CharField(label=_("Address of its web form"), max_length=2000, required=False)
    route = Choice(
        label=_("Preferred route"), choices=[("", _("Suggest one each time")), *ROUTE_CHOICES], required=False
    )
    language = Line(label=_("Language"), help_text=_("A code, such as ja or en."), required=False)
    country = Line(label=_("Country"), help_text=_("Two letters, such as JP or US."), required=False)
    designated = forms.BooleanField(
        label=_("It is a designated large platform under Japanese law"), required=False
    )
    note = Text(
        label=_("Note"),
        help_text=_("All caseworkers see it. Write nothing about a client."),
        rows=2,
        required=False,
    )
    confirmed = forms.BooleanField(
        label=_("I have checked that it is safe to write to this address"),
        help_text=_("A site’s operator may be the person who posted the content."),
        required=False,
    )

    def clean_hosts(self) -> list[str]:
        return self.cleaned_data["hosts"].replace(",", " ").split()


class DirectoryFileForm(forms.Form):
    file = forms.FileField(
        label=_("A CSV or xlsx file"), widget=forms.FileInput({"accept": ".csv,.tsv,.xlsx"})
    )


class PackForm(forms.Form):
    receiver = Line(
        label=_("Who will receive it"), help_text=_("The police station and officer, or the lawyer.")
    )
    basis = Radios(label=_("Why it may be handed over"), choices=PackBasis.choices)
    basis_note = Text(label=_("When and how the client agreed, or the order’s issuer and number"), rows=2)
    with_imagery = forms.BooleanField(
        label=_("Include the pictures and videos"),
        help_text=_("Only if the receiver needs them. Passing them on can itself be an offence."),
        required=False,
    )


class PeriodForm(forms.Form):
    since = forms.DateField(
        label=_("First sent from"), widget=forms.DateInput({"type": "date"}), required=False
    )
    until = forms.DateField(
        label=_("First sent until"), widget=forms.DateInput({"type": "date"}), required=False
    )


class TemplateForm(EditForm):
    language = Line(label=_("Language"), help_text=_("A code, such as ko, de or zh-hant."))
    text = Text(
        label=_("Template"),
        help_text=_("The first line is the subject."),
        rows=18,
        max_length=templates.MAX_CHARACTERS,
    )

    def clean_language(self) -> str:
        return self.cleaned_data["language"].lower()


class PolicyForm(EditForm):
    reminder_days = forms.IntegerField(
        label=_("Follow up after this many days"),
        help_text=_("For notices that have no legal deadline."),
        min_value=1,
        max_value=MAX_REMINDER_DAYS,
    )
    send_by_mail = forms.BooleanField(
        label=_("Let staff send approved notices by email from here"),
        help_text=_("It needs a mail server in the installation’s settings."),
        required=False,
    )
    ask_registries = forms.BooleanField(
        label=_("Let staff ask the internet’s registries who hosts a site"),
        help_text=_("A registry learns the site’s domain or IP address, and nothing else."),
        required=False,
    )
    timestamp_url = Line(
        label=_("Address of an RFC 3161 timestamp authority"),
        help_text=_("Optional. It is sent only a hash of each piece of evidence."),
        required=False,
    )
