"""Everything that waits for one person, in the order of the harm that delay does."""

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from cases import hooks
from cases.hooks import ToDo
from cases.models import Case
from cases.models.case import CaseQuerySet
from protection.audit import checkpoints
from protection.jobs import clock, ledger
from protection.portal.queue import casework, removal
from protection.portal.queue.rows import Pile, QueueRow, QueueView
from protection.staff.models import Staff
from protection.staff.roles import Role

# Stands for all work that is counted but not listed. It takes few rows, so it goes before the long piles.
_COUNTED = "counted"
# Urgent piles come first, whatever their place here.
_ORDER = [
    *("threat_deadline", "referral", "urgent_triage", "came_back", "back", "bounced"),
    *("erasure", "client_change", "uncertain", "overdue", "threat"),
    *("triage", "messages", "reminders", _COUNTED, "approval", "lift", "packs", "check", "addresses", "copy"),
    *(
        "to_send",
        "follow_up",
        "to_approve",
        "bare",
        "unrequested",
        "emptied",
        "unclear",
        "lapsed",
        "expiring",
    ),
]


def counted(staff: Staff) -> list[ToDo]:
    """Work that has a page of its own, such as review, where nobody is to see whose it is."""
    items = [item for items in hooks.to_do(staff) for item in items]
    if staff.has_role(Role.ADMIN):
        items.append(ToDo(_("Failed jobs"), ledger.dead_letters().count(), reverse("portal:dead_letters")))
    if staff.has_role(Role.AUDITOR) and checkpoints.known_fault():
        items.append(ToDo(_("The audit log is not whole."), 1, reverse("audit_log"), urgent=True))
    if staff.has_role(Role.ADMIN, Role.SUPERVISOR) and not clock.is_trusted():
        items.append(ToDo(_("Confirm the server’s date"), 1, reverse("portal:clock"), urgent=True))
    return [item for item in items if item.count]


def _one_row(item: ToDo) -> Pile:
    count = f"{item.count:,}{'+' if item.count == ToDo.COUNT_UP_TO else ''}"
    detail = ngettext("%(count)s waiting", "%(count)s waiting", item.count) % {"count": count}
    row = QueueRow(item.label, _("Start"), item.url, detail, urgent=item.urgent)
    return Pile(_COUNTED, QueueView.OTHER.label, QueueView.OTHER, 1, lambda part: [row], item.urgent)


def piles(staff: Staff, items: list[ToDo], cases: CaseQuerySet | None = None) -> list[Pile]:
    """Those that are due and not empty. `cases` narrows them to some of this person's cases."""
    found = [*map(_one_row, items)]
    if staff.has_role(Role.CASEWORKER):
        cases = Case.objects.visible_to(staff) if cases is None else cases
        found += [*casework.piles(staff, cases), *removal.piles(staff, cases)]
    return sorted(
        (pile for pile in found if pile.count), key=lambda pile: (not pile.urgent, _ORDER.index(pile.key))
    )
