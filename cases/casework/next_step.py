"""The one thing that a case needs next."""

from dataclasses import replace

from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from cases import hooks
from cases.casework import client_urls, conversation, timeline
from cases.consent import authority, consents
from cases.hooks import NextStep
from cases.identity import identity_check, photos, term_approval
from cases.models import Case, CaseState, ConsentKind
from cases.models.case import ClientChange
from cases.models.consent import Ending
from cases.models.former import awaits_consent
from cases.models.minors import TO_REPORT
from cases.threats import record, waiting
from protection.staff.models import Staff
from protection.staff.roles import Role


def _page(case: Case, name: str) -> str:
    return reverse(f"cases:{name}", args=[case.pk])


def _pressing(case: Case) -> NextStep | None:
    if case.minor_stops.filter(TO_REPORT, lifted_at=None).exists():
        return NextStep(
            _("An item may show a minor. Report its address to a hotline."),
            _("Report it"),
            _page(case, "stops"),
            True,
        )
    if case.erasure_requested_at:
        text = _("The client asked for erasure. Offer them their evidence, then erase the case.")
        return NextStep(text, _("Go to erasure"), _page(case, "erase"), True)
    if case.client_change:
        return NextStep(
            case.get_client_change_display(), _("See the timeline"), _page(case, "timeline"), True
        )
    if case.state == CaseState.NEW:
        text = _("Read this new intake, and accept it if we can help. Nothing is fetched until then.")
        return NextStep(text, _("Accept the intake"), _page(case, "accept"), case.urgent)
    return None


def _requests(case: Case, staff: Staff) -> NextStep | None:
    if conversation.unread(case, staff).exists():
        return NextStep(_("The client has sent a message."), _("Read the messages"), _page(case, "messages"))
    if case.copy_requested_at:
        return NextStep(
            _("The client asked for a copy of their data."), _("Prepare the copy"), _page(case, "export")
        )
    if case.is_working and client_urls.waiting(case).exists():
        text = _("Go through the client’s addresses with them. None has been fetched.")
        return NextStep(text, _("See the addresses"), _page(case, "addresses"))
    return None


def _copies_held_up(case: Case, staff: Staff) -> NextStep | None:
    """A running search misses the copies of these until this person has approved them."""
    may_approve = case.state == CaseState.ACTIVE and staff.has_role(Role.SUPERVISOR)
    if may_approve and identity_check.unapproved_watch_list(case, staff) and case.is_searchable:
        text = _("A colleague has added pictures or hashes to the watch list. They need your approval.")
        return NextStep(text, _("Review and approve"), reverse("matching:approve_watched", args=[case.pk]))
    return None


def _terms_held_up(case: Case, staff: Staff) -> NextStep | None:
    if case.state != CaseState.ACTIVE or not (rows := list(term_approval.waiting().filter(case=case))):
        return None
    if any(term.suspended for term in rows):
        text = _("The search for a term is suspended, because it brought up too many pages.")
        return NextStep(text, _("See the terms"), _page(case, "terms"))
    if staff.has_role(Role.SUPERVISOR) and any(term.requested_by_id != staff.pk for term in rows):
        text = _("A colleague has asked for a search by terms. They need your approval.")
        return NextStep(text, _("Review and approve"), _page(case, "approve_terms"))
    return NextStep(_("The terms are waiting for a supervisor who did not ask for them."))


def _towards_copy_search(case: Case, staff: Staff) -> NextStep | None:
    """For a case that has no photo on its way to approval."""
    listed = identity_check.unapproved_watch_list(case)
    if case.state == CaseState.OPEN and (listed or term_approval.waiting().filter(case=case).exists()):
        text = _(
            "Copies and terms are searched for only after the identity check and a supervisor’s approval."
        )
        return NextStep(text, _("Record the identity check"), _page(case, "verify"))
    may_approve = staff.has_role(Role.SUPERVISOR)
    if case.state == CaseState.VERIFIED and may_approve and case.verified_by_id != staff.pk:
        text = _("A colleague has recorded the identity check. The search needs your approval.")
        return NextStep(text, _("Review and approve"), _page(case, "approve"))
    return (
        NextStep(_("The watch list is waiting for a supervisor who did not add to it.")) if listed else None
    )


def _towards_search(case: Case, staff: Staff) -> NextStep | None:
    if not case.has_consent(ConsentKind.SEARCH):
        if case.state == CaseState.ACTIVE:
            return NextStep(
                _("The search has stopped, because consent to it has ended."),
                _("See the consents"),
                _page(case, "consents"),
            )
        return None
    if photos.unattested(case).exists():
        text = _("Meet the client, in person or on a video call, and check that the photos show them.")
        return NextStep(text, _("Record the identity check"), _page(case, "verify"))
    if photos.awaiting_check(case).exists():
        return NextStep(
            _("The photos are being checked for a clear face."), _("See the photos"), _page(case, "photos")
        )
    if unapproved := photos.awaiting_approval(case):
        checked_it = case.state == CaseState.VERIFIED and case.verified_by_id == staff.pk
        if (
            staff.has_role(Role.SUPERVISOR)
            and not checked_it
            and unapproved.exclude(verified_by=staff).exists()
        ):
            return NextStep(
                _("A colleague has checked these photos. They need your approval."),
                _("Review and approve"),
                _page(case, "approve"),
            )
        return NextStep(
            _(
                "A supervisor who did not record the check must now approve it, from their own account. "
                "This keeps any one person from searching for somebody else’s face."
            )
        )
    if step := _towards_copy_search(case, staff):
        return step
    if case.state != CaseState.ACTIVE and not photos.usable(case).exists():
        return NextStep(
            _("A search by face needs at least one clear photo of the client’s face."),
            _("Add photos"),
            _page(case, "photos"),
        )
    return None


def _towards_removal(case: Case) -> NextStep:
    if not case.has_consent(ConsentKind.REMOVAL):
        return NextStep(
            _("No notice can be sent without consent to removal requests."),
            _("See the consents"),
            _page(case, "consents"),
        )
    if case.is_searchable:
        return NextStep(_("The search is running. Nothing needs you now."))
    if authority.current(case) is None:
        text = _("Nothing needs you now. Some routes will need the client’s authority to act.")
        return NextStep(text)
    return NextStep(_("Nothing needs you now. Add any address that the client tells you of."))


def _consent_in_the_way(case: Case) -> NextStep | None:
    """Something is up and no notice may be sent. A client who withdrew that consent is not pressed for it."""
    consent = consents.latest(case)[ConsentKind.REMOVAL]
    if consent and (consent.is_in_force or consent.ending == Ending.WITHDRAWN):
        return None
    is_up = any(counts.up for answer in hooks.finding_counts([case.pk]) for counts in answer.values())
    return _towards_removal(case) if is_up else None


def _while_working(case: Case, staff: Staff) -> NextStep:
    """What is known to be up comes before a threat to post more, and both before setting up a search."""
    steps = list(
        filter(
            None, [_copies_held_up(case, staff), *hooks.next_step(case, staff), _terms_held_up(case, staff)]
        )
    )
    threat = None
    if not any(step.url for step in steps):
        threat = record.ongoing(case)
        step = _consent_in_the_way(case) or (waiting.next_step(threat) if threat else None)
        steps += filter(None, [step or _towards_search(case, staff)])
    # The earliest, but waiting for a colleague must not hide what this person can do meanwhile.
    first = min(steps, key=lambda step: (not step.pressing, not step.url), default=None)
    if first is None and threat and not case.is_searchable:
        return NextStep(_("The checklist is done. If anything new is posted, add its address."))
    return first or _towards_removal(case)


def why_stopped(case: Case) -> str:
    """Nothing, unless the case is paused, closed or withdrawn."""
    if case.state == CaseState.WITHDRAWN:
        return _("The client asked to stop all work on %(day)s.") % {"day": timezone.localdate(case.ended_at)}
    if case.state not in (CaseState.PAUSED, CaseState.CLOSED):
        return ""
    event = timeline.latest(case, f"case.{case.state}")
    if event is None and hasattr(case, "former"):
        return _("It was imported from a ledger, as history only.")
    if event is None:
        return _("Staff stopped the work on this case.")
    facts = {"name": event.actor, "day": timezone.localdate(event.at)}
    if case.state == CaseState.PAUSED:
        return _("Paused by %(name)s on %(day)s.") % facts
    return _("Closed by %(name)s on %(day)s.") % facts


def _while_stopped(case: Case) -> NextStep:
    if case.state == CaseState.WITHDRAWN:
        return NextStep(_("Resume only if they ask you to."))
    if case.state == CaseState.CLOSED:
        return NextStep(_("Nothing is searched for or sent. You can resume work under Manage."))
    if awaits_consent(case):
        text = _("Nothing is fetched until a consent is recorded and work is resumed.")
        return NextStep(text, _("See the consents"), _page(case, "consents"))
    return NextStep(_("Nothing is searched for or sent."), _("Resume work"), _page(case, "resume"))


def for_case(case: Case, staff: Staff) -> NextStep:
    step = _pressing(case) or _requests(case, staff)
    if case.is_working:
        return step or _while_working(case, staff)
    step = step or _while_stopped(case)
    says_why = case.erasure_requested_at or step.text == ClientChange.WORK_STOPPED.label
    return step if says_why else replace(step, text=f"{why_stopped(case)} {step.text}".strip())
