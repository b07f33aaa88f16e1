"""What is known of the threat in one case, and what staff do about it.

"Urgent" has always meant threats or blackmail. So an urgent case has a threat even before anything is
recorded of it, and its row is written with the first change.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from cases import hooks
from cases.access import changed, locked_open
from cases.models import Case, Threat, ThreatTick
from cases.threats import checklist
from protection.core.refusals import Conflict, Refused
from protection.staff.models import Staff

DETAILS = ("accounts", "demand", "deadline_at")
# A deadline further off than this is a slip in the year.
FURTHEST = timedelta(days=366)


@dataclass(frozen=True)
class TickedStep:
    step: checklist.Advice
    tick: ThreatTick | None


def of(case: Case) -> Threat | None:
    """Also one that is over."""
    stored = Threat.objects.filter(case=case).first()
    return stored or (Threat(case=case) if case.urgent else None)


def ongoing(case: Case) -> Threat | None:
    threat = of(case)
    return threat if threat and not threat.ended_at else None


def progress(threat: Threat) -> list[TickedStep]:
    ticks = {tick.step: tick for tick in threat.ticks.select_related("by")}
    return [TickedStep(step, ticks.get(step.key)) for step in checklist.steps()]


def _required(case: Case) -> Threat:
    if threat := ongoing(case):
        return threat
    raise Conflict("no_threat", _("This case has no ongoing threat. Record it first."))


def _set_urgent(case: Case, urgent: bool) -> None:
    if case.urgent != urgent:
        case.urgent = urgent
        case.save(update_fields=["urgent"])
        hooks.urgency_changed(case)


def keep(case: Case) -> None:
    """Writes the row, for a case that the caller holds and is adding evidence of a threat to."""
    if threat := of(case):
        threat.save()
    else:
        note(case)


def note(case: Case) -> Threat:
    """For a case that the caller holds: it is threatened, anew if an earlier threat was over."""
    threat = of(case) or Threat(case=case)
    threat.ended_at = None
    threat.save()
    _set_urgent(case, True)
    return threat


@transaction.atomic
def save(case: Case, *, actor: Staff, **details: Any) -> Threat:
    """Records a threat, or changes those of its `DETAILS` that are given. A new one makes the case urgent."""
    case = locked_open(case, actor)
    earlier = ongoing(case)
    threat = earlier or note(case)
    fields = [name for name in DETAILS if name in details and details[name] != getattr(threat, name)]
    if "deadline_at" in fields:
        _check_year(details["deadline_at"])
        threat.followed_up_at = None
    for name in fields:
        setattr(threat, name, details[name])
    threat.save()
    if fields or not earlier:
        changed("threat.changed" if earlier else "threat.recorded", case, actor, fields=fields)
    return threat


def _check_year(deadline: datetime | None) -> None:
    if deadline and abs(deadline - timezone.now()) > FURTHEST:
        raise Refused("bad_deadline", _("The deadline is more than a year from today. Check the year."))


@transaction.atomic
def tick(case: Case, steps: Mapping[str, bool], *, actor: Staff) -> Threat:
    """Ticks or unticks these steps, by key, and leaves the others."""
    case = locked_open(case, actor)
    threat = _required(case)
    if unknown := sorted(set(steps) - set(checklist.keys())):
        detail = _("The checklist has no step “%(key)s”, or it was given twice.")
        raise Refused("unknown_step", detail % {"key": unknown[0]})
    before = set(threat.ticks.values_list("step", flat=True))
    ticked = sorted(key for key, is_done in steps.items() if is_done and key not in before)
    unticked = sorted(key for key, is_done in steps.items() if not is_done and key in before)
    if ticked or unticked:
        threat.save()
        threat.ticks.filter(step__in=unticked).delete()
        ThreatTick.objects.bulk_create(ThreatTick(threat=threat, step=key, by=actor) for key in ticked)
        changed("threat.ticked", case, actor, ticked=ticked, unticked=unticked)
    return threat


@transaction.atomic
def follow_up(case: Case, *, actor: Staff) -> Threat:
    """Staff have been in touch with the client since the deadline, which then leaves Today."""
    case = locked_open(case, actor)
    threat = _required(case)
    if not threat.has_passed:
        raise Conflict("deadline_ahead", _("There is no deadline that has passed."))
    if not threat.followed_up_at:
        threat.followed_up_at = timezone.now()
        threat.save()
        changed("threat.followed_up", case, actor)
    return threat


@transaction.atomic
def end(case: Case, *, actor: Staff) -> Threat:
    """The case is no longer urgent. The record, the ticks and the evidence stay."""
    case = locked_open(case, actor)
    threat = _required(case)
    threat.ended_at = timezone.now()
    if threat.has_passed:  # or it would press again with the next threat
        threat.followed_up_at = threat.followed_up_at or threat.ended_at
    threat.save()
    _set_urgent(case, False)
    changed("threat.ended", case, actor)
    return threat


def as_data(threat: Threat) -> dict[str, Any]:
    """For the client's copy and for an evidence pack."""
    return {name: getattr(threat, name) for name in (*DETAILS, "recorded_at", "ended_at")}
