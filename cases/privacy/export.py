"""The client's copy of their data: a ZIP file, made in memory.

In format 1, `case.json` holds what this app knows, and the other apps add files of their own.
"""

import io
import json
import zipfile
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from cases import hooks, minors
from cases.access import case_for, changed, locked_for
from cases.casework import exporting
from cases.consent import authority
from cases.identity import photos
from cases.models import Case
from cases.neutral_mail import subscription
from cases.team import assignment
from cases.threats import record as threats
from protection.audit.chain import Actor
from protection.staff.alerts import alert
from protection.staff.models import Staff

FORMAT = 1


@transaction.atomic
def request(case: Case) -> None:
    """Staff hand the copy over, because a receipt code alone does not show who is asking."""
    case = locked_for(case, Actor.CLIENT)
    if Case.objects.filter(pk=case.pk, copy_requested_at=None).update(copy_requested_at=timezone.now()):
        alert(assignment.responsible(case), "copy_requested", case.pk)
        changed("copy.requested", case, Actor.CLIENT)


def _record(case: Case, with_notes: bool) -> dict[str, Any]:
    urls = [address.url for address in case.addresses.all()]
    stopped = minors.stopped_as_typed(urls)
    threat, mail = threats.of(case), subscription.current(case)
    return {
        "format": FORMAT,
        "reference": case.reference,
        "state": case.state,
        "created_at": case.created_at,
        "name": case.display_name,
        "contact": case.contact,
        "neutral_mail_to": mail and mail.address,
        "story": case.story,
        "threat": threat and threats.as_data(threat),
        "identity_checked_at": case.verified_at,
        "search_approved_at": case.approved_at,
        "consents": [
            {
                "kind": consent.kind,
                "text": consent.wording.text,
                "version": consent.wording.version,
                "language": consent.wording.language,
                "given_at": consent.given_at,
                "expires_at": consent.expires_at,
                "ended_at": consent.ended_at,
                "ending": consent.ending,
            }
            for consent in case.consents.select_related("wording").order_by("given_at")
        ],
        "addresses": [url for url in urls if url not in stopped],
        "terms": [term.text for term in case.terms.all()],
        "messages": [
            {
                "from": "staff" if message.author_id else "client",
                "at": message.created_at,
                "text": message.text,
            }
            for message in case.messages.all()
        ],
        "notes": [{"at": note.created_at, "text": note.text} for note in case.notes.all() if with_notes],
    }


def _contents(case: Case, with_notes: bool) -> dict[str, bytes]:
    guide = _(
        "This is a copy of the data that we hold about you. case.json lists your details, consents and "
        "messages, and the photos folder holds the photos that you gave us. The other files are about "
        "what we confirmed and asked to have removed. They may be upsetting, and you do not have to open "
        "them. Keep this file where nobody else can reach it."
    )
    record = json.dumps(_record(case, with_notes), cls=DjangoJSONEncoder, ensure_ascii=False, indent=2)
    contents = {"README.txt": f"{guide}\n".encode(), "case.json": record.encode()}
    for number, photo in enumerate(case.photos.filter(from_candidate=False), 1):
        contents[f"photos/{number}.jpg"] = photos.read(photo)
    # Also one that has ended, as it has whenever the client asks for erasure.
    if signed := case.authorities.select_related("wording").order_by("signed_at").last():
        contents["authority.pdf"] = authority.as_pdf(signed)
    for more in hooks.export(case):
        contents |= more
    return contents


def _packed(case: Case, with_notes: bool) -> tuple[bytes, int]:
    with translation.override(case.language):
        contents = _contents(case, with_notes)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        for name, data in contents.items():
            file.writestr(name, data)
    return packed.getvalue(), len(contents)


def archive(case: Case, *, actor: Staff, with_notes: bool = False) -> bytes:
    """Notes are left out unless asked for, because they may speak of unconfirmed candidates."""

    def record(case: Case, packed: tuple[bytes, int]) -> None:
        Case.objects.filter(pk=case.pk).update(copy_requested_at=None)
        changed("case.exported", case, actor, files=packed[1], notes=with_notes)

    data, _files = exporting.read_and_record(
        case_for(actor, case.pk), actor, lambda case: _packed(case, with_notes), record
    )
    return data
