"""Finding audit entries, and putting names to their ids. The page, its CSV and the API share this."""

import json
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any
from uuid import UUID

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from cases.models import Case
from protection.audit import chain as audit
from protection.audit import listings
from protection.audit.models import Entry
from protection.core.refusals import Refused
from protection.documents import tables
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role

# A spreadsheet still opens this many quickly, and the file is built in memory.
MAX_EXPORT_ROWS = 100_000
HEADER = ["sequence", "at", "actor", "actor_name", "action", "case_id", "case", "subject", "facts", "hash"]
OTHER_ACTORS = {str(audit.Actor.SYSTEM): _("The system"), str(audit.Actor.CLIENT): _("The client")}


def _day(label: Any) -> forms.DateField:
    # A date at the calendar's very edge cannot be turned into UTC.
    limits = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 1, 1))]
    return forms.DateField(
        label=label, required=False, validators=limits, widget=forms.DateInput({"type": "date"})
    )


class Filter(forms.Form):
    actor = forms.ChoiceField(label=_("Person"), required=False)
    case = forms.CharField(
        label=_("Case"), required=False, max_length=64, widget=forms.TextInput({"size": 7})
    )
    action = forms.CharField(
        label=_("Action"), required=False, max_length=64, widget=forms.TextInput({"list": "actions"})
    )
    since = _day(pgettext_lazy("day", "From"))
    until = _day(pgettext_lazy("day", "To"))

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.names = {
            str(pk): name for pk, name in Staff.objects.order_by("username").values_list("pk", "username")
        }
        self.fields["actor"].choices = [("", _("Anyone")), *self.names.items(), *OTHER_ACTORS.items()]  # type: ignore[attr-defined]

    def entries(self) -> QuerySet[Entry]:
        """Newest first. An action may be given by its beginning, such as `staff.`."""
        if not self.is_valid():
            return Entry.objects.none()
        given, found = self.cleaned_data, Entry.objects.order_by("-sequence")
        if given["actor"]:
            found = found.filter(actor=given["actor"])
        if given["action"]:
            found = found.filter(action__startswith=given["action"].lower())
        if given["case"]:
            found = found.filter(_about_case(given["case"]))
        if given["since"]:
            found = found.filter(at__gte=timezone.make_aware(datetime.combine(given["since"], time.min)))
        if given["until"]:
            found = found.filter(at__lte=timezone.make_aware(datetime.combine(given["until"], time.max)))
        return found


def _about_case(text: str) -> Q:
    text = unicodedata.normalize("NFKC", text)
    try:
        case_id: UUID | None = UUID(text)
    except ValueError:
        case_id = Case.objects.filter(reference__iexact=text).values_list("pk", flat=True).first()
    if case_id is None:
        return Q(pk__in=[])
    return Q(case_id=case_id) | Q(action__in=listings.ACTIONS, facts__icontains=str(case_id))


@dataclass(frozen=True)
class AuditLine:
    entry: Entry
    actor: str
    # The reference, which tells an auditor nothing of who the client is.
    case: str
    subject: str
    # The references of the cases that a list showed.
    listed: tuple[str, ...] = ()

    @property
    def facts(self) -> str:
        facts = self.entry.facts
        if not isinstance(facts, dict):  # only in an entry that was changed
            return json.dumps(facts)
        shown = (f"{name}={json.dumps(value)}" for name, value in facts.items() if name != listings.FACT)
        return " ".join(shown).replace('"', "")

    @property
    def is_intact(self) -> bool:
        return audit.is_intact(self.entry)


def lines(entries: Iterable[Entry], names: dict[str, str]) -> list[AuditLine]:
    entries = list(entries)
    named = {
        case_id for entry in entries for case_id in (entry.case_id, *listings.cases_of(entry)) if case_id
    }
    references = {pk: case.reference for pk, case in Case.objects.only("reference").in_bulk(named).items()}
    return [
        AuditLine(
            entry,
            str(names.get(entry.actor) or OTHER_ACTORS.get(entry.actor, entry.actor)),
            references.get(entry.case_id, str(entry.case_id)) if entry.case_id else "",
            names.get(entry.subject, entry.subject),
            tuple(references.get(case_id, str(case_id)) for case_id in listings.cases_of(entry)),
        )
        for entry in entries
    ]


def require_valid(search: Filter) -> Filter:
    if not search.is_valid():
        raise Refused("invalid", " ".join(f"{name}: {errors[0]}" for name, errors in search.errors.items()))
    return search


def export(search: Filter, *, actor: Staff) -> bytes:
    require_role(actor, Role.AUDITOR)
    entries = require_valid(search).entries()
    if entries.count() > MAX_EXPORT_ROWS:
        raise Refused("too_many", _("That is over 100,000 entries. Export a shorter period at a time."))
    rows = [_cells(line) for line in lines(entries, search.names)]
    audit.record("audit.exported", actor=actor, entries=len(rows))
    return tables.to_csv(HEADER, rows)


def _cells(line: AuditLine) -> list[object]:
    entry = line.entry
    who, case = [entry.actor, line.actor], [entry.case_id, line.case]
    return [
        entry.sequence,
        entry.at,
        *who,
        entry.action,
        *case,
        entry.subject,
        json.dumps(entry.facts),
        entry.hash,
    ]
