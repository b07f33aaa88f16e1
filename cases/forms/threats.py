"""A case's threat and its checklist, and the admin's form for the checklist itself."""

from datetime import datetime, time
from typing import Any

from django import forms
from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from cases.forms.shared import Line, Text
from cases.models import Threat
from cases.threats import checklist, record
from cases.threats.checklist import Advice
from protection.web.editing import EditForm

# "By Friday" lasts until Friday ends.
END_OF_DAY = time(23, 59)
NEW = "new"


class ThreatForm(EditForm):
    accounts = Text(
        label=_("Accounts that make the threats"),
        help_text=_("One on each line: the app or site, and the name, address or number. None is visited."),
        required=False,
        rows=3,
    )
    demand = Text(label=_("What they demand, and what they threaten to do"), required=False, rows=3)
    day = forms.DateField(
        label=_("Day of their deadline"), required=False, widget=forms.DateInput({"type": "date"})
    )
    hour = forms.TimeField(
        label=_("Time of their deadline"),
        help_text=_("Leave it empty for the end of that day."),
        required=False,
        widget=forms.TimeInput({"type": "time"}),
    )

    def __init__(self, *args: Any, threat: Threat | None, **options: Any) -> None:
        super().__init__(*args, **options)
        self.stored = threat and threat.deadline_at
        if threat:
            self.initial = {"accounts": threat.accounts, "demand": threat.demand}
        if self.stored:
            local = timezone.localtime(self.stored)
            self.initial.update(day=f"{local:%Y-%m-%d}", hour=f"{local:%H:%M}")

    def clean(self) -> None:
        if self.cleaned_data.get("hour") and not self.cleaned_data.get("day") and "day" not in self.errors:
            self.add_error("day", _("Give the day too, or empty the time."))

    def details(self) -> dict[str, Any]:
        data = self.cleaned_data
        deadline = data["day"] and timezone.make_aware(
            datetime.combine(data["day"], data["hour"] or END_OF_DAY)
        )
        # The API may have stored seconds, which the form cannot show.
        if self.stored and deadline == self.stored.replace(second=0, microsecond=0):
            deadline = self.stored
        return {"accounts": data["accounts"], "demand": data["demand"], "deadline_at": deadline}


class TicksForm(EditForm):
    def __init__(self, *args: Any, progress: list[record.TickedStep], **options: Any) -> None:
        super().__init__(*args, **options)
        self.progress = progress
        for each in progress:
            self.fields[each.step.key] = forms.BooleanField(label=each.step.heading, required=False)
            self.initial[each.step.key] = each.tick is not None

    def rows(self) -> list[tuple[forms.BoundField, record.TickedStep]]:
        return [(self[each.step.key], each) for each in self.progress]


class ChecklistForm(EditForm):
    """Every step, and an empty one to add. A field is named for its step's key, so reordering is safe."""

    def __init__(self, *args: Any, steps: list[Advice], **options: Any) -> None:
        super().__init__(*args, **options)
        self.steps = [*steps, Advice()]
        for place, step in enumerate(self.steps, 1):
            self._add(step, place)
        self._keep_what_was_not_shown()

    def _add(self, step: Advice, place: int) -> None:
        name = step.key or NEW
        self.fields[f"{name}-place"] = forms.IntegerField(label=_("Position"), min_value=0, initial=place)
        self.fields[f"{name}-in_use"] = forms.BooleanField(
            label=_("In use"), required=False, initial=step.in_use
        )
        for language, _name in settings.LANGUAGES:
            self.fields[f"{name}-title-{language}"] = Line(
                label=_("Title of the step"), required=False, initial=step.title.get(language)
            )
            self.fields[f"{name}-advice-{language}"] = Text(
                label=_("Advice"),
                required=False,
                max_length=checklist.MAX_ADVICE,
                initial=step.advice.get(language),
            )

    def _keep_what_was_not_shown(self) -> None:
        """A colleague may have added a step since this page was opened."""
        if self.is_bound:
            self.data = data = self.data.copy()  # type: ignore[attr-defined]
            unseen = tuple(f"{step.key}-" for step in self.steps[:-1] if f"{step.key}-place" not in data)
            for name in self.fields:
                if name.startswith(unseen) and self[name].initial:
                    data[name] = "on" if self[name].initial is True else str(self[name].initial)

    def panels(self) -> list[dict[str, Any]]:
        return [
            {
                "step": step,
                "place": self[f"{name}-place"],
                "in_use": self[f"{name}-in_use"],
                "languages": [
                    (label, [self[f"{name}-{part}-{language}"] for part in checklist.PARTS])
                    for language, label in settings.LANGUAGES
                ],
            }
            for step in self.steps
            for name in [step.key or NEW]
        ]

    def wanted(self) -> list[Advice]:
        data, placed = self.cleaned_data, []
        for before, step in enumerate(self.steps, 1):
            name = step.key or NEW
            title, advice = (
                {language: data[f"{name}-{part}-{language}"] for language, _label in settings.LANGUAGES}
                for part in checklist.PARTS
            )
            if step.key or any([*title.values(), *advice.values()]):
                place = data[f"{name}-place"]
                # A step that was given another's number takes that place.
                placed.append(
                    ((place, place - before), Advice(step.key, title, advice, data[f"{name}-in_use"]))
                )
        return [step for _order, step in sorted(placed, key=lambda pair: pair[0])]
