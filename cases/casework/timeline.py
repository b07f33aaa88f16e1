"""The story of a case, read from the audit log. Looks and routine checks stay in the log only."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from cases.models import Case, ConsentKind
from protection.audit.chain import Actor
from protection.audit.models import Entry
from protection.staff.models import Staff

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

LABELS = {
    "case.submitted": _("The form was sent"),
    "case.registered": _("The client was registered"),
    "case.moved_in": _("The case was imported from a ledger"),
    "case.history_added": _("History was added from a ledger"),
    "case.accepted": _("The intake was accepted"),
    "case.assigned": _("The assignees changed"),
    "case.handed_over": _("The case was handed to the supervisors"),
    "case.edited": _("The details were changed"),
    "case.classified": _("The entry for the monthly report was changed"),
    "case.verified": _("The identity check was recorded"),
    "case.approved": _("The search was approved"),
    "case.paused": _("The case was paused"),
    "case.resumed": _("Work was resumed"),
    "case.closed": _("The case was closed"),
    "case.withdrawn": _("The client withdrew"),
    "case.held": _("A legal hold was placed"),
    "case.hold_released": _("The legal hold was released"),
    "case.receipt_issued": _("A receipt code was issued"),
    "case.exported": _("The client’s copy was downloaded"),
    "consent.given": _("Consent was given"),
    "consent.withdrawn": _("Consent was withdrawn"),
    "consent.expired": _("A consent expired"),
    "authority.signed": _("The authority to act was signed"),
    "photo.added": _("A photo was added"),
    "photo.proposed": _("A face from a confirmed candidate was proposed"),
    "photo.removed": _("A photo was removed"),
    "photo.left_out": _("Photos were left out of the search"),
    "addresses.added": _("The client added addresses"),
    "addresses.repeated": _("The client reported addresses again"),
    "addresses.passed_on": _("The client’s addresses became findings"),
    "message.sent": _("A message was sent"),
    "neutral_mail.on": _("The client asked for the neutral mail"),
    "neutral_mail.off": _("The neutral mail was turned off"),
    "neutral_mail.sent": _("A neutral mail was sent"),
    "neutral_mail.refused": _("The address for the neutral mail was refused"),
    "threat.recorded": _("A threat was recorded"),
    "threat.changed": _("The record of the threat was changed"),
    "threat.ticked": _("The threat’s checklist was updated"),
    "threat.followed_up": _("The threat’s deadline was followed up"),
    "threat.ended": _("The threat was recorded as over"),
    "evidence.threat_screenshot_added": _("A screenshot of a threat was attached"),
    "terms.changed": _("The personal details to look for were changed"),
    "terms.approved": _("Terms were approved for the search"),
    "terms.declined": _("Terms were left out of the search"),
    "terms.suspended": _("The search for a term was suspended, because it is too common"),
    "media.decided": _("The pictures on known pages were gone through"),
    "site.moved": _("A site’s move to a new domain was applied"),
    "note.added": _("A note was added"),
    "copy.requested": _("The client asked for a copy"),
    "erasure.requested": _("The client asked for erasure"),
    "erasure.taken_back": _("The client took back the request for erasure"),
    "watch_list.approved": _("Pictures or hashes were approved for the search"),
    "watch_list.declined": _("Pictures or hashes were left out of the search"),
    "evidence.destroyed": _("Evidence was destroyed"),
    "candidate.shown_to_client": _("A candidate was shown to the client"),
    "finding.added": _("A finding was added"),
    "finding.retracted": _("A finding was retracted"),
    "notices.drafting": _("Notices were drafted in bulk"),
    "notice.approved": _("A notice was approved"),
    "notice.sent_by_hand": _("A notice was sent"),
    "notice.mailed": _("A notice was sent"),
    "notice.reply": _("A recipient replied"),
    "mail.received": _("Mail about a notice arrived"),
    "mail.filed": _("Mail about a notice arrived"),
    "mail.answered": _("A recipient’s mail was answered"),
    "notice.refusal": _("A recipient refused"),
    "notice.counter_notice": _("A counter-notice arrived"),
    "notice.cancelled": _("A notice was cancelled"),
    "notice.exhausted": _("Every step for a notice has been tried"),
    "notices.held": _("Notices were put on hold"),
    "notices.released": _("The hold on notices was lifted"),
    "findings.imported": _("Addresses were imported"),
    "pack.exported": _("An evidence pack was downloaded"),
    "minor.stopped": _("An item was stopped: it may show a minor"),
    "minor.widened": _("More copies of an item that may show a minor were stopped"),
    "minor.referred": _("The item was reported to a hotline"),
    "minor.lift_proposed": _("Evidence of age was recorded"),
    "minor.lifted": _("The stop was lifted"),
}
# Actions of which only some outcomes are events: the fact that tells, and the label for each value.
OUTCOMES: dict[str, tuple[str, dict[object, "StrOrPromise"]]] = {
    "candidate.decided": ("decision", {"remove": _("A candidate was confirmed")}),
    "candidate.undone": ("retracted", {True: _("A confirmation was undone")}),
    "finding.state_changed": (
        "state",
        {"removed": _("A finding was seen to be gone"), "reappeared": _("A removed item has come back")},
    ),
}
DESTRUCTION_CAUSES = {
    "retracted": _("its finding was retracted"),
    "consent_withdrawn": _("the consent was withdrawn"),
    "hold_released": _("the legal hold was released"),
    "mistake": _("it was attached by mistake"),
    "minor": _("it may show a minor"),
}
_CONTACT_CHANGES = {False: _("“Do not contact me” was set"), True: _("“Do not contact me” was lifted")}
_ACTORS = {Actor.CLIENT.value: _("Client"), Actor.SYSTEM.value: _("System")}


@dataclass(frozen=True)
class TimelineEvent:
    at: datetime
    action: str
    text: str
    actor: str


def entries(case: Case) -> QuerySet[Entry]:
    events = Q(action__in=LABELS)
    for action, (fact, labels) in OUTCOMES.items():
        for value in labels:
            events |= Q(action=action, **{f"facts__{fact}": value})
    return Entry.objects.filter(events, case_id=case.pk).order_by("-sequence")


def _text(entry: Entry) -> str:
    if entry.action in OUTCOMES:
        fact, labels = OUTCOMES[entry.action]
        return str(labels[entry.facts[fact]])
    label = LABELS[entry.action]
    if entry.action.startswith("consent."):
        return f"{label} · {ConsentKind(entry.facts['kind']).label}"
    if entry.action == "evidence.destroyed" and (cause := DESTRUCTION_CAUSES.get(entry.facts["cause"])):
        return f"{label} ({entry.facts['captures']}) · {cause}"
    if entry.action == "case.edited" and "may_be_contacted" in entry.facts:
        return f"{label} · {_CONTACT_CHANGES[entry.facts['may_be_contacted']]}"
    return str(label)


def events(rows: Iterable[Entry]) -> list[TimelineEvent]:
    names = {str(pk): name for pk, name in Staff.objects.values_list("pk", "username")} | _ACTORS
    return [TimelineEvent(row.at, row.action, _text(row), str(names.get(row.actor, ""))) for row in rows]


def latest(case: Case, action: str) -> TimelineEvent | None:
    rows = Entry.objects.filter(case_id=case.pk, action=action).order_by("-sequence")
    return next(iter(events(rows[:1])), None)
