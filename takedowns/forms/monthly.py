"""The forms of the monthly report."""

from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from protection.core.refusals import Refused
from protection.web.editing import EditForm
from protection.web.forms import refusals_on
from takedowns.forms.widgets import Choice, FlatSelect
from takedowns.models import Harm
from takedowns.reports.monthly import report
from takedowns.reports.monthly.months import Month, Period


class MonthField(forms.Field):
    """A list, because some browsers have no picker for months."""

    widget = FlatSelect

    def to_python(self, value: Any) -> Month | None:
        try:
            return Month.parse(value) if value else None
        except Refused as refusal:
            raise forms.ValidationError(refusal.detail) from refusal


class MonthsForm(forms.Form):
    since = MonthField(label=_("From the month"), required=False)
    until = MonthField(label=_("To the month"), required=False)

    def offer(self, first: Month) -> None:
        months = reversed(first.through(Month.running()))
        choices = [(str(month), report.in_words(month)) for month in months]
        for name in ("since", "until"):
            self.fields[name].widget.choices = choices

    def clean(self) -> None:
        if not self.errors:
            with refusals_on(self):
                since, until = self.cleaned_data.pop("since"), self.cleaned_data.pop("until")
                self.cleaned_data["period"] = Period.chosen(since, until)


class DownloadForm(MonthsForm):
    language = Choice(label=_("Language of the file"), choices=settings.LANGUAGES, required=False)
    hide_small = forms.BooleanField(label=_("Hide small counts"), required=False)


class ClassificationForm(EditForm):
    harms = forms.MultipleChoiceField(
        label=_("Kinds of harm"),
        help_text=_("Tick all that you know of. There is no need to ask the client for the report’s sake."),
        choices=Harm.choices,
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    left_out = forms.BooleanField(
        label=_("Leave this case out of the monthly report"),
        help_text=_("For a duplicate, a test or spam. Months that are frozen stay as they are."),
        required=False,
    )
