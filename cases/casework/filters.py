"""Finding cases: by what they need, and by reference or name."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from cases import hooks
from cases.casework import codes
from cases.consent import consents
from cases.identity import term_approval
from cases.identity.names import TO_HIRAGANA
from cases.models import (
    Address,
    Case,
    CaseState,
    Consent,
    ConsentKind,
    FormerRecord,
    Message,
    MinorStop,
    Photo,
    PhotoState,
    Reminder,
)
from cases.models.case import ENDED, OPEN, WORKING
from cases.models.consent import Ending
from cases.models.minors import TO_REPORT
from cases.threats import waiting as threats
from protection.staff.models import Staff
from protection.staff.roles import Role
from protection.vault import fields

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

# A Japanese keyboard types the long vowel mark for a hyphen, and the middle dot stands for a space in a name.
_FOLDING = TO_HIRAGANA | dict.fromkeys(map(ord, "-\u2010\u2012\u2013\u2014\u2015\u2212\u30fc\u30fb"))
# One character is in a quarter of all references, which would bury the names that it was meant for.
SHORTEST_PART = 2


@dataclass(frozen=True)
class CaseNeed:
    label: "StrOrPromise"
    condition: Callable[[Staff], Q]
    urgent: bool = False
    role: Role = Role.CASEWORKER


def _has(rows: QuerySet) -> Q:
    # From the few waiting rows to their cases, so that the cost does not grow with the number of cases.
    return Q(pk__in=rows.values("case"))


def _may_search() -> Q:
    in_force = Consent.objects.in_force().filter(case=OuterRef("pk"), kind=ConsentKind.SEARCH)
    return Q(Exists(in_force), state__in=WORKING)


def _lists_waiting(approver: Staff | None) -> Q:
    lists = [*hooks.unapproved_watch_lists(approver), term_approval.waiting(approver)]
    return Q(*map(_has, lists), _connector=Q.OR)


def _awaits_approval(staff: Staff) -> Q:
    waiting = Photo.objects.filter(state=PhotoState.ACCEPTED, approved_by=None).exclude(verified_by=staff)
    without_photos = Q(state=CaseState.VERIFIED) & ~_has(Photo.objects.exclude(state=PhotoState.REJECTED))
    anything = _has(waiting) | without_photos | _lists_waiting(staff)
    return anything & _may_search() & ~Q(state=CaseState.VERIFIED, verified_by=staff)


def _awaits_check(_staff: Staff) -> Q:
    listed = Q(state=CaseState.OPEN) & _lists_waiting(None)
    return (_has(Photo.objects.filter(verified_by=None)) | listed) & _may_search()


def _has_lapsed(_staff: Staff) -> Q:
    later = Consent.objects.filter(
        case=OuterRef("case"), kind=OuterRef("kind"), given_at__gt=OuterRef("given_at")
    )
    return Q(state__in=OPEN) & _has(Consent.objects.filter(~Exists(later), ending=Ending.EXPIRED))


_STOPS = MinorStop.objects.filter(lifted_at=None)
NEEDS = {
    "threat_deadline": CaseNeed(
        _("Threats whose deadline is near or has passed"), lambda staff: threats.has_pressing_deadline(), True
    ),
    "urgent_triage": CaseNeed(
        _("New intakes with threats or blackmail"), lambda staff: Q(state=CaseState.NEW, urgent=True), True
    ),
    "referral": CaseNeed(
        _("Possible minors to report to a hotline"), lambda staff: _has(_STOPS.filter(TO_REPORT)), True
    ),
    "erasure": CaseNeed(_("Requests for erasure"), lambda staff: Q(erasure_requested_at__isnull=False), True),
    "client_change": CaseNeed(
        _("Clients who withdrew a consent, stopped work or reported an address again"),
        lambda staff: ~Q(client_change=""),
        True,
    ),
    "triage": CaseNeed(_("New intakes"), lambda staff: Q(state=CaseState.NEW, urgent=False)),
    "threat": CaseNeed(
        _("Threats with steps left on the checklist"),
        lambda staff: threats.has_steps_left() & ~threats.has_pressing_deadline(),
    ),
    "messages": CaseNeed(
        _("Cases with unread messages"), lambda staff: _has(Message.objects.filter(author=None, read_at=None))
    ),
    "approval": CaseNeed(_("Searches waiting for your approval"), _awaits_approval, role=Role.SUPERVISOR),
    "lift": CaseNeed(
        _("Stops that a colleague proposes to lift"),
        lambda staff: _has(_STOPS.filter(lift_proposed_by__isnull=False).exclude(lift_proposed_by=staff)),
        role=Role.SUPERVISOR,
    ),
    "check": CaseNeed(_("Identity checks to record"), _awaits_check),
    "addresses": CaseNeed(
        _("Clients’ addresses to go through"),
        lambda staff: Q(state__in=WORKING) & _has(Address.objects.filter(passed_at=None)),
    ),
    "copy": CaseNeed(_("Requests for a copy"), lambda staff: Q(copy_requested_at__isnull=False)),
    "reminders": CaseNeed(
        _("Cases with reminders due"),
        lambda staff: _has(Reminder.objects.filter(done_at=None, due_on__lte=timezone.localdate())),
    ),
    "lapsed": CaseNeed(_("Cases with an expired consent"), _has_lapsed),
    "expiring": CaseNeed(
        _("Cases with a consent about to expire"), lambda staff: Q(state__in=OPEN) & _has(consents.expiring())
    ),
}
STATE_GROUPS = {"current": OPEN, "ended": ENDED}


def folded(text: str) -> str:
    """Width, case, spaces, hyphens and the choice of kana do not tell names apart."""
    return "".join(unicodedata.normalize("NFKC", text).casefold().split()).translate(_FOLDING)


def old_numbers(cases: QuerySet[Case]) -> dict[UUID, str]:
    """What those of the cases that were imported were numbered in their ledger."""
    rows = FormerRecord.objects.filter(case__in=cases.order_by().values("pk"), number__isnull=False)
    return fields.open_all(FormerRecord, "number", dict(rows.values_list("case", "number")))


def _is_in_number(wanted: str, number: str) -> bool:
    return wanted == folded(number) or (len(wanted) >= SHORTEST_PART and wanted in folded(number))


def matching(cases: QuerySet[Case], text: str) -> list[UUID]:
    """Those of the cases, in their order, whose name, reference, old number or id fits the text.

    Names are encrypted, so they are compared here. An index of them would outlast an erased key.
    """
    wanted, code = folded(text), codes.plain(text).lower()
    if not wanted:
        return []
    rows = list(cases.values_list("pk", "reference", "display_name"))
    names = fields.open_all(Case, "display_name", {pk: sealed for pk, _reference, sealed in rows})
    numbers = {pk for pk, number in old_numbers(cases).items() if _is_in_number(wanted, number)}

    def is_its(reference: str) -> bool:
        plain = reference.replace("-", "").lower()
        return code == plain or (len(wanted) >= SHORTEST_PART and wanted in plain)

    return [
        pk
        for pk, reference, _sealed in rows
        if wanted in folded(names.get(pk, "")) or is_its(reference) or pk in numbers or wanted == pk.hex
    ]


@dataclass(frozen=True)
class Matches:
    """Cases in order. A page loads only its own, because a common name may match thousands."""

    cases: QuerySet[Case]
    ids: list[UUID]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, part: slice) -> QuerySet[Case]:
        return self.cases.filter(pk__in=self.ids[part])

    def __iter__(self) -> Iterator[Case]:
        return iter(self[:])


def find(
    staff: Staff, *, text: str = "", state: str = "", need: str = "", mine: bool = False
) -> QuerySet[Case] | Matches:
    """`state` is a state or one of `STATE_GROUPS`. Urgent cases come first, and ended ones last."""
    cases = Case.objects.visible_to(staff)
    if state:
        cases = cases.filter(state__in=STATE_GROUPS.get(state, [state]))
    if need:
        cases = cases.filter(NEEDS[need].condition(staff))
    if mine:
        cases = cases.filter(assignees=staff)
    cases = cases.order_by(F("ended_at").desc(nulls_first=True), "-urgent", "-created_at", "pk")
    rows = cases.prefetch_related("assignees")
    return Matches(rows, matching(cases, text)) if text else rows
