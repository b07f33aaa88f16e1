"""Saved texts for writing to clients and to recipients: a few built in, and the organisation's own."""

import secrets

from django.conf import settings
from django.db import transaction
from django.http import Http404
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from protection.audit import chain as audit
from protection.organisation.details import EDITORS
from protection.organisation.models import Audience, SavedText
from protection.staff.models import Staff
from protection.staff.roles import require_role

MAX_CHARACTERS = 4000
_BUILT_IN = {
    Audience.CLIENT: {
        "first": (
            _("First reply"),
            _(
                "Thank you for telling us. What has happened is not your fault. We have read your message, "
                "and will write here again with what we can do. You do not need to search for anything "
                "yourself."
            ),
        ),
        "threat": (
            _("Being threatened"),
            _(
                "Please do not pay or send anything, and do not answer them. Keep their messages. Please do "
                "not "
                "send us the images. If you are in danger now, call the police."
            ),
        ),
        "requested": (
            _("Removal requested"),
            _(
                "We have asked for the removal. Some sites act within days, and others take much longer. We "
                "keep checking, and will tell you here."
            ),
        ),
        "addresses": (
            _("Asking for addresses"),
            _(
                "If you already know where it was posted, please add those addresses on this page. You do "
                "not need to open them."
            ),
        ),
    },
    Audience.RECIPIENT: {
        "thanks": (
            _("Thanks"),
            _("Thank you for acting on our request. Please also remove any cached copies and thumbnails."),
        ),
        "still-up": (
            _("It is still up"),
            _(
                "Thank you for your reply. The content can still be reached at the addresses in our request. "
                "Please remove the pages and the files themselves."
            ),
        ),
        "no-id": (
            _("No identity documents"),
            _(
                "We act with the agreement of the person shown. For their safety we send neither identity "
                "documents nor images by email. Please act on the addresses in our request."
            ),
        ),
        "reconsider": (
            _("Asking to reconsider"),
            _(
                "The person shown did not agree to this being published, and it harms them for as long as it "
                "stays up. Please reconsider, or tell us the reason for your decision."
            ),
        ),
    },
}


def _built_in(language: str) -> list[SavedText]:
    with translation.override(language):
        return [
            SavedText(f"{name}-{language}", audience, language, str(title), str(text))
            for audience, texts in _BUILT_IN.items()
            for name, (title, text) in texts.items()
        ]


def everything() -> list[SavedText]:
    rows = [row for language, _name in settings.LANGUAGES for row in _built_in(language)]
    by_name = {row.name: row for row in (*rows, *SavedText.objects.order_by("title"))}
    return sorted((row for row in by_name.values() if row.text), key=lambda row: (row.audience, row.language))


def offered(audience: Audience, language: str) -> list[SavedText]:
    """Those in the reader's language first."""
    rows = (row for row in everything() if row.audience == audience)
    return sorted(rows, key=lambda row: row.language != language)


def named(name: str) -> SavedText:
    if found := next((row for row in everything() if row.name == name), None):
        return found
    raise Http404


@transaction.atomic
def save(name: str | None, *, actor: Staff, audience: str, language: str, title: str, text: str) -> SavedText:
    """Without a name it is a new one."""
    require_role(actor, *EDITORS)
    row = SavedText(name or secrets.token_hex(8), audience, language, title, text.replace("\r\n", "\n"))
    row.save()
    audit.record("saved_text.changed", actor=actor, text=row.name)
    return row


@transaction.atomic
def delete(row: SavedText, *, actor: Staff) -> None:
    require_role(actor, *EDITORS)
    SavedText(row.name, row.audience, row.language).save()
    audit.record("saved_text.deleted", actor=actor, text=row.name)
