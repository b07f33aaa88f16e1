"""The rows about clients: new intakes, threats, messages, checks, consents and reminders."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from django.db.models import Count, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from cases.casework.filters import NEEDS
from cases.consent import consents
from cases.models import Address, Case, Consent, Message, MinorStop, Photo, Reminder, Threat
from cases.models.case import CaseQuerySet, belongs_to
from cases.models.consent import Ending
from cases.threats import waiting
from protection.audit.chain import Actor
from protection.audit.models import Entry
from protection.portal.queue.rows import CASE_FIELDS, OLDEST_FIRST, Pile, QueueRow, QueueView
from protection.staff.models import Staff
from protection.vault import keys
from protection.web import routes

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class _Line:
    what: "StrOrPromise"
    action: "StrOrPromise"
    page: str
    detail: "StrOrPromise" = ""


_THREATS = {
    "threat_deadline": _Line(_("Threat’s deadline"), _("Open"), "threat"),
    "threat": _Line(_("Threat"), _("Go through"), "threat", _("The checklist has steps left")),
}
_LINES = {
    **_THREATS,
    "referral": _Line(_("May be a minor"), _("Report it"), "stops", _("Not yet reported to a hotline")),
    "urgent_triage": _Line(_("New intake"), _("Read it"), "detail", _("There are threats or blackmail")),
    "erasure": _Line(_("Erasure requested"), _("Go to erasure"), "erase", _("Offer the evidence first")),
    "client_change": _Line(_("Changed by the client"), _("Read it"), "timeline"),
    "triage": _Line(_("New intake"), _("Read it"), "detail", _("Nothing is fetched until it is accepted")),
    "messages": _Line(_("Message"), _("Reply"), "messages", _("The client has written")),
    "approval": _Line(_("Search to approve"), _("Open"), "detail", _("A colleague has made the check")),
    "lift": _Line(_("Stop to lift"), _("Open"), "stops", _("A colleague has evidence of age")),
    "check": _Line(_("Identity check"), _("Record it"), "verify", _("The search cannot start without it")),
    "addresses": _Line(_("Client’s addresses"), _("Go through"), "addresses", _("None has been fetched")),
    "copy": _Line(_("Copy requested"), _("Prepare it"), "export", _("A copy of the client’s data")),
    "lapsed": _Line(_("Consent expired"), _("Renew it"), "consents", _("Work that needs it has stopped")),
    "expiring": _Line(_("Consent expiring"), _("Renew it"), "consents"),
}


# What `client_changes.announce` tells staff of.
_CHANGES = ("consent.withdrawn", "case.withdrawn", "addresses.repeated")


def _first(rows: QuerySet[Any], order: str, case: str = "case") -> Subquery:
    return Subquery(rows.filter(**{case: OuterRef("pk")}).order_by(order).values(order.lstrip("-"))[:1])


def _since(need: str) -> Any:
    match need:
        case "erasure" | "copy":
            return F(f"{need}_requested_at")
        case "referral" | "lift":
            return _first(MinorStop.objects.filter(lifted_at=None), "stopped_at")
        case "client_change":
            return _first(Entry.objects.filter(actor=Actor.CLIENT, action__in=_CHANGES), "-at", "case_id")
        case "messages":
            return _first(Message.objects.filter(author=None, read_at=None), "created_at")
        case "addresses":
            return _first(Address.objects.filter(passed_at=None), "added_at")
        case "approval" | "check":
            return Coalesce(_first(Photo.objects.filter(approved_by=None), "added_at"), "verified_at")
        case "lapsed":
            return _first(Consent.objects.filter(ending=Ending.EXPIRED), "-expires_at")
        case "expiring":
            return _first(consents.expiring(), "expires_at")
    return F("created_at")


def _cases(need: str, staff: Staff, cases: QuerySet[Case], part: slice) -> Iterator[QueueRow]:
    line, kind = _LINES[need], NEEDS[need]
    rows = cases.filter(kind.condition(staff)).annotate(since=Coalesce(_since(need), "created_at"))
    for case in rows.only(*CASE_FIELDS, "client_change").order_by(*OLDEST_FIRST)[part]:
        detail = case.get_client_change_display() if need == "client_change" else line.detail
        url = routes.address(f"cases:{line.page}", case.pk)
        yield QueueRow(line.what, line.action, url, detail, case, case.since, f"case:{case.pk}", kind.urgent)


def _threats(need: str, staff: Staff, cases: QuerySet[Case], part: slice) -> Iterator[QueueRow]:
    """The earliest deadline first."""
    line, kind = _LINES[need], NEEDS[need]
    rows = cases.filter(kind.condition(staff)).annotate(
        deadline=_first(Threat.objects.awaited(), "deadline_at"),
        since=Coalesce(_first(Threat.objects.all(), "recorded_at"), "created_at"),
    )
    for case in rows.only(*CASE_FIELDS).order_by(F("deadline").asc(nulls_last=True), *OLDEST_FIRST)[part]:
        detail = waiting.deadline_in_words(case.deadline) or line.detail
        url = routes.address("cases:threat", case.pk)
        yield QueueRow(line.what, line.action, url, detail, case, case.since, f"case:{case.pk}", kind.urgent)


def _reminders(due: QuerySet[Reminder], part: slice) -> Iterator[QueueRow]:
    rows = list(due.select_related("case").order_by("-case__urgent", "due_on", "pk")[part])
    keys.preload(row.case_id for row in rows)
    for row in rows:
        url = routes.address("cases:notes", row.case_id)
        yield QueueRow(
            _("Reminder due"), _("Open"), url, row.text, row.case, row.due_on, f"reminder:{row.pk}"
        )


def piles(staff: Staff, cases: CaseQuerySet) -> list[Pile]:
    needs = {name: NEEDS[name] for name in _LINES if staff.has_role(NEEDS[name].role)}
    if not needs:
        return []
    wanted = {f"{name}_count": Count("pk", filter=need.condition(staff)) for name, need in needs.items()}
    counts = cases.aggregate(**wanted)
    due = Reminder.objects.filter(belongs_to(cases), done_at=None, due_on__lte=timezone.localdate())
    return [
        *(
            Pile(
                name,
                need.label,
                QueueView.CLIENTS,
                counts[f"{name}_count"],
                partial(_threats if name in _THREATS else _cases, name, staff, cases),
                need.urgent,
            )
            for name, need in needs.items()
        ),
        Pile("reminders", _("Reminder due"), QueueView.CLIENTS, due.count(), partial(_reminders, due)),
    ]
