"""The versioned texts that a client agrees to."""

from collections.abc import Mapping

from django.db import transaction
from django.utils import timezone, translation
from django.utils.translation import gettext_lazy as _

from cases.models import ConsentKind, ConsentText, Policy
from protection.audit import chain as audit
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role

AUTHORITY = "authority"
TITLES = {**dict(ConsentKind.choices), AUTHORITY: _("Authority to act")}

_FIRST_VERSIONS = {
    "search": _(
        "You may turn photos of my face into face data, and use it to keep searching the sites that you "
        "have approved. You may also search them for any names or titles that I give you for that. "
        "Trained staff may look at possible matches. The photos are of me, as an adult."
    ),
    "evidence": _(
        "You may keep encrypted copies of pages and images confirmed to show me, and of threats made "
        "against me, so that I can use them later with the police or a lawyer."
    ),
    "removal": _(
        "You may ask sites, their hosts and search engines to remove what was posted of me without my "
        "consent. A request lists addresses, and never includes an image or an identity document."
    ),
    "naming": _(
        "You may give my name in a request where the procedure needs it. I understand that the site may "
        "pass it to the person who posted the images."
    ),
    AUTHORITY: _(
        "I authorise this organisation to act for me in asking for the removal of intimate images of me, "
        "and of my personal details, and to receive the replies. I believe in good faith that they were "
        "published without my consent. I can end this authority at any time."
    ),
}


def current(kind: str, language: str) -> ConsentText:
    """The built-in text is stored on first use, so that a later release cannot change what was agreed."""
    if newest := ConsentText.objects.filter(kind=kind, language=language).order_by("-version").first():
        return newest
    with translation.override(language):
        first = {"text": str(_FIRST_VERSIONS[kind])}
    return ConsentText.objects.get_or_create(kind=kind, language=language, version=1, defaults=first)[0]


@transaction.atomic
def review(texts: Mapping[tuple[str, str], str], *, actor: Staff) -> None:
    """Takes texts by kind and language. A changed one becomes a new version; given consents keep theirs."""
    require_role(actor, Role.ADMIN)
    # The lock also makes two admins who save at once take turns.
    Policy.objects.select_for_update().get_or_create(pk=1)
    Policy.objects.update(wordings_reviewed_at=timezone.now())
    revised = []
    for (kind, language), text in texts.items():
        if (newest := current(kind, language)).text != text:
            ConsentText.objects.create(kind=kind, language=language, version=newest.version + 1, text=text)
            revised.append(f"{kind}.{language}.{newest.version + 1}")
    audit.record("consent_texts.reviewed", actor=actor, revised=revised)


def are_reviewed() -> bool:
    return Policy.current().wordings_reviewed_at is not None
