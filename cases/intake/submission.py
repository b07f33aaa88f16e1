"""Turns a finished public form into a case that waits for triage."""

from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cases.access import changed
from cases.casework import client_urls, codes
from cases.consent import consents
from cases.intake import drafts
from cases.models import Case, ConsentKind, ConsentText, Draft, Photo, Threat
from cases.models.contact import SafeContact, WayToReach
from cases.neutral_mail import subscription
from cases.team import assignment
from protection.audit.chain import Actor
from protection.staff.alerts import alert
from protection.staff.roles import Role
from protection.vault import files

NO_CONTACT = "none"
WAYS_TO_REACH = {
    NO_CONTACT: gettext_lazy("Do not contact me. I will check my private page."),
    "email": gettext_lazy("Email is safe"),
    "phone": gettext_lazy("A phone call is safe"),
    "other": gettext_lazy("Another way is safe"),
}


@transaction.atomic
def submit(draft: Draft, language: str) -> tuple[Case, str]:
    """Returns the case and its receipt code. Nothing is fetched or analysed yet."""
    draft = drafts.locked(draft)
    answers = drafts.answers(draft)
    agreed = answers.consents or {}
    with translation.override(language):
        case = Case.objects.create(
            id=draft.pk,
            reference=codes.new_reference(),
            display_name=answers.display_name or _("No name given"),
            contact=SafeContact(WayToReach(answers.reach or NO_CONTACT), answers.contact).written(language),
            story=answers.story,
            language=language,
            urgent=bool(answers.threatened),
            age_in_doubt=answers.age_in_doubt,
        )
    draft.delete()
    for wording in ConsentText.objects.filter(pk__in=agreed.values()):
        consents.add(case, wording, Actor.CLIENT)
    if answers.signature and answers.authority_wording:
        case.authorities.create(signed_name=answers.signature, wording_id=answers.authority_wording)
    for name in answers.photos:
        if ConsentKind.SEARCH in agreed:
            Photo.objects.create(case=case, file=name)
        else:
            files.delete(case.pk, name)
    client_urls.store(case, answers.urls)
    if answers.threatened:
        Threat.objects.create(case=case, nothing_posted=answers.nothing_posted)
    if answers.mail_to and case.may_be_contacted:
        subscription.add(case, answers.mail_to)
    duty = assignment.on_duty()
    case.assignees.set(duty)
    if case.urgent:
        alert({*duty, *assignment.staff_with(Role.SUPERVISOR)}, "urgent_intake", case.pk)
    code = codes.set_receipt(case)
    changed("case.submitted", case, Actor.CLIENT, urgent=case.urgent, consents=sorted(agreed))
    return case, code
