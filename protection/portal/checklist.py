"""What a new admin must do before the first client comes."""

import hmac
from dataclasses import dataclass

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext as _

from cases.consent import wordings
from matching.crawl.models import Source
from protection.audit import chain as audit
from protection.core.hooks import Hook
from protection.core.refusals import Refused
from protection.organisation.models import Organisation
from protection.portal import frame
from protection.portal.models import Milestone
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role
from protection.staff.signin.access_control import StaffRequest
from protection.vault import master

# Each receiver returns a rendered panel for the top of Today. The demo's list for newcomers is one.
introductions: Hook[[StaffRequest], str] = Hook()


@dataclass(frozen=True)
class ChecklistStep:
    title: str
    why: str
    done: bool
    # None if this person's roles do not open the page.
    url: str | None


def _key_copy() -> str:
    """Named after the key, so that a rotation asks for a new copy."""
    return f"key_copy.{master.identify(master.load())}"


def can_approve(staff: list[Staff]) -> bool:
    """Approval needs a supervisor who is not the one who checked the client's identity."""
    caseworkers = [one for one in staff if one.has_role(Role.CASEWORKER)]
    return len(caseworkers) > 1 and any(one.has_role(Role.SUPERVISOR) for one in caseworkers)


def steps(admin: Staff) -> list[ChecklistStep]:
    organisation, staff = Organisation.current(), list(Staff.objects.filter(is_active=True))
    reachable = ChecklistStep(
        _("Give an admin’s mail address"),
        _("A failed backup or a full disk is mailed to the admins who have one."),
        any(one.email for one in staff if one.has_role(Role.ADMIN)),
        reverse("staff:account"),
    )
    return [
        ChecklistStep(
            _("Enter the organisation’s details"),
            _("Notices carry its name and mail address."),
            bool(organisation.name and organisation.email),
            reverse("organisation:edit"),
        ),
        ChecklistStep(
            _("Add a caseworker and a supervisor"),
            _(
                "One person checks a client’s identity and another approves the search, so that nobody can "
                "search for a face alone. Even a one-person trial needs two accounts."
            ),
            can_approve(staff),
            reverse("staff:add"),
        ),
        ChecklistStep(
            _("Add a second admin"),
            _("If one admin loses their phone, the other can let them back in."),
            sum(one.has_role(Role.ADMIN) for one in staff) > 1,
            reverse("staff:add"),
        ),
        *([reachable] if settings.EMAIL_HOST else []),
        ChecklistStep(
            _("Review the consent texts"),
            _("The built-in texts are a starting point. Have them checked against your local law."),
            wordings.are_reviewed(),
            reverse("cases:consent_texts"),
        ),
        ChecklistStep(
            _("Copy the master key, and test the copy"),
            _("Without it, no case and no backup can ever be opened."),
            Milestone.objects.filter(name=_key_copy()).exists(),
            reverse("portal:key_copy"),
        ),
        ChecklistStep(
            _("Approve the first source"),
            _("A supervisor does this, under Sources. Only sites that they have approved are searched."),
            Source.objects.exists(),
            frame.url_for(admin, "crawl:sources"),
        ),
    ]


@transaction.atomic
def check_key_copy(text: str, *, actor: Staff) -> None:
    """Compares and forgets. The portal never shows the key: an admin must not be able to read cases."""
    require_role(actor, Role.ADMIN)
    try:
        same = hmac.compare_digest(master.parse(text)[0], master.load())
    except master.MasterKeyError:
        same = False
    if not same:
        raise Refused("wrong_key", _("This is not the master key in use. Make the copy again."))
    Milestone.objects.get_or_create(name=_key_copy())
    audit.record("key_copy.tested", actor=actor)
