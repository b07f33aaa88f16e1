"""The forms of the case pages."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from cases.casework import codes, filters
from cases.forms.shared import Line, Radios, Text
from cases.models import Case, CaseState, ConsentKind
from cases.models.case import AgeBasis, CheckMethod
from cases.models.contact import WayToReach
from cases.team import assignment
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.web.editing import EditForm


class Ids(forms.Field):
    """The ids of the rows that were on the screen, or were ticked there."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Iterable[str] | None) -> list[UUID]:
        try:
            return [UUID(item) for item in value or ()]
        except ValueError:
            raise forms.ValidationError(_("Reload the page and try again.")) from None


class Caseworkers(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def __init__(self, **options: Any) -> None:
        ids = [staff.pk for staff in assignment.staff_with(Role.CASEWORKER)]
        super().__init__(Staff.objects.filter(pk__in=ids).order_by("username"), **options)


class _QuickSelect(forms.Select):
    """Django draws each option through two templates, which took a tenth of the list's time."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        rows = ((key, " selected" if key == value else "", label) for key, label in self.choices)
        options = format_html_join("", '<option value="{}"{}>{}</option>', rows)
        return format_html('<select name="{}"{}>{}</select>', name, flatatt(attrs or {}), options)


class FilterForm(forms.Form):
    q = Line(label=_("Name or reference"), required=False)
    state = forms.ChoiceField(
        label=_("State"),
        required=False,
        widget=_QuickSelect,
        choices=[
            ("", _("Any")),
            ("current", _("Current cases")),
            *(choice for choice in CaseState.choices if choice[0] != CaseState.ERASED),
        ],
    )
    need = forms.ChoiceField(
        label=_("Waiting for"),
        required=False,
        widget=_QuickSelect,
        choices=[("", _("Any")), *((name, need.label) for name, need in filters.NEEDS.items())],
    )
    mine = forms.BooleanField(label=_("Assigned to me"), required=False)
    sort = forms.CharField(widget=forms.HiddenInput, required=False)


class _Details(forms.Form):
    display_name = Line(label=_("Name"), help_text=_("Whatever the client would like to be called."))
    reach = Radios(
        label=_("Safe contact"), choices=WayToReach.choices, initial=WayToReach.UNSTATED, required=False
    )
    contact = Text(label=_("Contact details, good times and what to avoid"), required=False, rows=2)
    language = Radios(label=_("The client’s language"), choices=settings.LANGUAGES)
    urgent = forms.BooleanField(label=_("Urgent: there are threats or blackmail"), required=False)
    age_in_doubt = forms.BooleanField(
        label=_("Some images are, or may be, from before the client was 18"),
        help_text=_(
            "Their addresses are then held back for you, and reviewers are warned. "
            "Only a supervisor can undo this."
        ),
        required=False,
    )


class RegisterForm(_Details):
    field_order = ["display_name", "reach", "contact", "language", "adult", "age_in_doubt"]
    adult = forms.BooleanField(label=_("The client is 18 or over"), required=False)
    consents = forms.MultipleChoiceField(
        label=_("What the client agreed to"),
        help_text=_("Read each consent text to the client, in their language."),
        choices=ConsentKind.choices,
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )


class DetailsForm(EditForm, _Details):
    look_alike = forms.BooleanField(
        label=_("The client has a twin or a look-alike"),
        help_text=_("A notice then needs the client’s own confirmation. Only a supervisor can undo this."),
        required=False,
    )


class AssignForm(EditForm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["assignees"] = Caseworkers(
            label=_("Who works on this case"),
            help_text=_("To hand it over, choose your colleague and untick yourself."),
        )


class IdentityCheckForm(forms.Form):
    method = Radios(label=_("How did you see the client?"), choices=CheckMethod.choices)
    age_basis = Radios(label=_("How do you know that they are 18 or over?"), choices=AgeBasis.choices)
    live_and_alone = forms.BooleanField(label=_("I saw the client live, and they were alone"))
    same_adult = forms.BooleanField(label=_("Every photo above shows that person, as an adult"))
    shown = Ids(required=False)


class ChoiceOfRowsForm(forms.Form):
    shown = Ids(required=False)
    chosen = Ids(required=False)


class TermIds(Ids):
    def to_python(self, value: Any) -> list[Any]:
        return [forms.IntegerField(min_value=0, max_value=2**62).clean(each) for each in value or ()]


class ApprovalForm(ChoiceOfRowsForm):
    terms = TermIds(required=False)
    seen = forms.CharField(required=False, empty_value=None)


class NoteForm(forms.Form):
    text = Text(label=_("New note"), rows=3, help_text=_("The client’s page never shows notes."))


class ReplyForm(forms.Form):
    text = Text(label=_("Message to the client"), rows=3)


class ReminderForm(forms.Form):
    prefix = "reminder"
    text = Line(label=_("What to do"))
    due_on = forms.DateField(label=_("Due on"), widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))


class ReferralForm(forms.Form):
    hotline = Line(label=_("Which hotline did you report it to?"))
    reference = Line(label=_("Their reference, if they gave one"), required=False)
    shown = forms.IntegerField(widget=forms.HiddenInput, min_value=0, required=False)


class AgeEvidenceForm(forms.Form):
    age_evidence = Text(label=_("How do you know that the person was 18 or over when the image was made?"))


class ExportForm(forms.Form):
    with_notes = forms.BooleanField(
        label=_("Also include staff’s notes"),
        help_text=_("Read them first: they may mention unconfirmed candidates or other people."),
        required=False,
    )


class EraseForm(forms.Form):
    offered = forms.BooleanField(
        label=_("I offered the client their evidence, or there is no way to reach them")
    )
    reference = Line(label=_("Type the case reference to confirm"))

    def __init__(self, *args: Any, case: Case, **options: Any) -> None:
        super().__init__(*args, **options)
        self.case = case
        self.fields["reference"].help_text = case.reference

    def clean_reference(self) -> None:
        if codes.plain(self.cleaned_data["reference"]) != codes.plain(self.case.reference):
            raise forms.ValidationError(_("That is not this case’s reference."))


class TermsForm(EditForm):
    searched = Text(
        label=_("To search for: full names, stage names, handles, product codes"),
        help_text=_("Only those that the client asked us to search for. A second person approves each."),
        rows=4,
        required=False,
    )
    text = Text(
        label=_("Only to mark findings: schools, employers, places, short names"),
        help_text=_("One on each line, and only those that the client agreed to. Add other spellings too."),
        rows=4,
        required=False,
    )


class ChoiceOfTermsForm(forms.Form):
    terms = TermIds(required=False)
