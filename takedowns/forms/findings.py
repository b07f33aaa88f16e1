from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from cases.forms.links import NONE, Readings
from cases.forms.shared import Radios, Text
from matching.interface import Clarity
from protection.documents import tables
from protection.web.editing import EditForm
from takedowns.findings import actions, listing
from takedowns.findings.address_lists import Line, Outcome
from takedowns.forms.widgets import Choice
from takedowns.models import State

# More than this many questions are not read with care. The rest are asked when the list is added again.
MAX_QUESTIONS = 100


class Search(forms.CharField):
    def __init__(self, **options: Any) -> None:
        widget = forms.SearchInput({"autocomplete": "off", "spellcheck": "false"})
        super().__init__(required=False, widget=widget, **options)


class FilterForm(forms.Form):
    q = Search(label=_("Address contains"))
    show = Choice(label=_("Show"), choices=listing.SHOWS, required=False)
    notice = forms.UUIDField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, sites: Sequence[tuple[str, str, int]]) -> None:
        super().__init__(*args)
        choices = [("", _("All")), *((key, f"{name} ({total})") for name, key, total in sites)]
        self.fields["site"] = Choice(label=_("Site"), choices=choices, required=False)


class ListForm(forms.Form):
    text = Text(
        label=_("Paste the addresses"),
        help_text=_("One on each line. A page and its picture may share a line. Other words are ignored."),
        rows=8,
        max_length=2_000_000,
        required=False,
    )
    file = forms.FileField(
        label=_("Or choose a file"),
        help_text=_("Text, CSV or xlsx, up to 10 MB."),
        widget=forms.FileInput({"accept": ".txt,.csv,.tsv,.xlsx"}),
        required=False,
    )

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["text"]) == bool(self.cleaned_data["file"]):
            raise forms.ValidationError(_("Paste addresses or choose a file, but not both."))

    def content(self) -> tuple[bytes | str, str]:
        file = self.cleaned_data["file"]
        return (file.read(tables.MAX_BYTES + 1), file.name) if file else (self.cleaned_data["text"], "")


def _question(line: Line) -> Readings:
    label = _("Row %(row)s: which address should be added?") % {"row": line.row}
    if line.outcome == Outcome.UNSURE:
        return Readings(line.choices, label=label, help_text=line.text)
    if line.outcome == Outcome.NEW:
        hint = _("It leads to, or shows, another address. Either may be the page to take down.")
        return Readings(line.choices, label=label, help_text=hint, initial=["0"], required=False)
    hint = _("This row is already listed under a similar address. Tick this only if it is another post.")
    return Readings(line.choices, label=label, help_text=hint, initial=[NONE], required=False)


class AgeForm(forms.Form):
    minors = Radios(
        label=_("How old were the people shown, when these images were made?"),
        help_text=_(
            "Ask the client. Whatever may show a minor is stopped and never fetched, and you are shown where "
            "to report it."
        ),
        choices={
            "none": _("18 or over, in all of them"),
            "ticked": _("Under 18 or not sure, in those that I ticked"),
            "all": _("Under 18 or not sure, in all of them"),
        },
    )

    def __init__(self, *args: Any, lines: Sequence[Line]) -> None:
        super().__init__(*args)
        asked = [place for place, line in enumerate(lines) if line.choices]
        asked.sort(key=lambda place: lines[place].outcome != Outcome.UNSURE)
        self.asked = sorted(asked[:MAX_QUESTIONS])
        for place in self.asked:
            self.fields[f"reading-{place}"] = _question(lines[place])
        if self.asked:
            # A browser sends nothing for boxes that were all unticked, which is not the same as no answer.
            self.fields["asked"] = forms.BooleanField(initial=True, required=False, widget=forms.HiddenInput)
        new = [place for place, line in enumerate(lines) if line.outcome == Outcome.NEW]
        self.places = list(dict.fromkeys([*self.asked, *new]))
        sent = set(self.data.getlist("minor")) if self.is_bound else set()  # type: ignore[attr-defined]
        self.ticked = [place for place in self.places if str(place) in sent]

    def chosen(self) -> dict[int, list[str]]:
        sent = [place for place in self.asked if "asked" in self.data or f"reading-{place}" in self.data]
        return {place: self.cleaned_data[f"reading-{place}"] for place in sent}

    def clean_minors(self) -> list[int]:
        answer = self.cleaned_data["minors"]
        if answer != "all" and (answer == "ticked") != bool(self.ticked):
            raise forms.ValidationError(_("This answer does not fit the rows that are ticked."))
        return self.places if answer == "all" else self.ticked


class StateForm(forms.Form):
    state = Radios(
        label=_("What did you see?"),
        choices=[(state.value, state.label) for state in actions.STATES_BY_HAND],
    )
    note = Text(label=_("How you checked"), required=False, rows=2)

    def clean_state(self) -> State:
        return State(self.cleaned_data["state"])


class ScreenshotForm(forms.Form):
    file = forms.FileField(
        label=_("The screenshot"),
        help_text=_("PNG or JPEG. Include the address bar and the clock. Delete your own copy afterwards."),
        widget=forms.FileInput({"accept": "image/*"}),
    )


class DelistingForm(EditForm):
    engines = forms.MultipleChoiceField(
        label=_("Search engines that no longer list it"),
        choices={engine: engine.capitalize() for engine in actions.SEARCH_ENGINES},
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )


class ClarityForm(forms.Form):
    clarity = forms.TypedChoiceField(choices=Clarity.choices, coerce=Clarity)
    url = forms.CharField(required=False)
