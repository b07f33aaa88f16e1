"""A case's kinds of harm: what its threats and findings show, as corrected by staff."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Min
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from cases.access import changed, locked_for
from cases.hooks import Panel
from cases.models import Case, Threat
from protection.audit.models import Entry
from protection.staff.models import Staff
from takedowns.models import Classification, Finding, Harm
from takedowns.reports.monthly.months import Month
from takedowns.reports.monthly.tally import MonthlyTally

# After the work itself.
PANEL_ORDER = 90
EXPORT_VERSION = 1

# For each case, the month from which each of its kinds counts.
Onsets = defaultdict[UUID, dict[str, Month]]


@dataclass(frozen=True)
class Classified:
    harms: list[Harm]
    left_out: bool


def _threats(scope: MonthlyTally) -> Iterator[tuple[Any, datetime]]:
    """A threat is recorded, or the case is only marked as urgent for one."""
    yield from scope.among(Threat.objects.all()).values_list("case", "recorded_at")
    entries = scope.among(Entry.objects.filter(facts__urgent=True), "case_id").order_by("-sequence")
    yield from entries.filter(action="case.submitted").values_list("case_id", "at")
    edits = entries.filter(action="case.edited").values_list("case_id", "at", "facts")
    marked = {case_id: at for case_id, at, facts in edits if "urgent" in facts["fields"]}
    for pk, created_at in scope.among(Case.objects.filter(urgent=True), "pk").values_list("pk", "created_at"):
        yield pk, marked.get(pk, created_at)


def _shown_by_cases(scope: MonthlyTally) -> Onsets:
    findings = scope.among(Finding.objects.standing()).order_by()
    signs = {
        Harm.POSTED: findings.values_list("case").annotate(Min("created_at")),
        Harm.THREATENED: _threats(scope),
    }
    found: Onsets = defaultdict(dict)
    for kind, rows in signs.items():
        for case_id, at in rows:
            _note(found[case_id], kind, Month.of(at))
    return found


def _note(kinds: dict[str, Month], kind: str, since: Month) -> None:
    kinds[kind] = min(kinds.get(kind, since), since)


def onsets(scope: MonthlyTally) -> Onsets:
    found = _shown_by_cases(scope)
    for record in scope.among(Classification.objects.all()):
        kinds = found[record.case_id]
        for kind, since in record.harms.items():
            if since is None:
                kinds.pop(kind, None)
            else:
                _note(kinds, kind, Month.parse(since))
    return found


def of(case: Case) -> Classified:
    kinds = onsets(MonthlyTally([case.pk]))[case.pk]
    left_out = Classification.objects.filter(case=case, left_out=True).exists()
    return Classified([kind for kind in Harm if kind in kinds], left_out)


@transaction.atomic
def classify(case: Case, harms: Iterable[str], *, left_out: bool = False, actor: Staff) -> Classified:
    """Only the differences are kept, so a kind that the case shows later still joins by itself."""
    case = locked_for(case, actor)
    before, wanted = of(case), set(map(Harm, harms))
    if wanted == set(before.harms) and left_out == before.left_out:
        return before
    record = Classification.objects.filter(case=case).first() or Classification(case=case)
    shown: Collection[str] = _shown_by_cases(MonthlyTally([case.pk]))[case.pk]
    marks = dict(record.harms)
    marks |= {kind.value: str(Month.running()) for kind in wanted.difference(before.harms)}
    for kind in set(before.harms) - wanted:
        marks[kind.value] = None
        if kind not in shown:
            del marks[kind]
    record.harms, record.left_out = marks, left_out
    record.save()
    # The log outlives the case, so it does not say which kinds.
    changed("case.classified", case, actor, left_out=left_out)
    return of(case)


def panel(request: HttpRequest, case: Case) -> Panel:
    html = render_to_string("takedowns/monthly/harms.html", {"case": case, "classified": of(case)}, request)
    return Panel(PANEL_ORDER, _("Kinds of harm"), html)


def export(case: Case) -> dict[str, bytes]:
    """For the client's copy, once staff have recorded something of their own."""
    if not Classification.objects.filter(case=case).exists():
        return {}
    content = {"version": EXPORT_VERSION, "kinds_of_harm": [str(kind.label) for kind in of(case).harms]}
    return {"harms.json": json.dumps(content, ensure_ascii=False, indent=2).encode()}
