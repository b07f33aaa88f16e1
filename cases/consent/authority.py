"""The client's signed authority to act. Withdrawing the consent to removal requests revokes it."""

from django.db import transaction
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from cases.access import Anyone, changed, locked_open, note_read, staff_or_none
from cases.consent import wordings
from cases.models import Authority, Case, ConsentText
from protection.core.refusals import Conflict
from protection.documents.pdf import Document
from protection.organisation.models import Organisation
from protection.staff.models import Staff


def current(case: Case) -> Authority | None:
    return case.authorities.filter(revoked_at=None).select_related("wording").first()


@transaction.atomic
def sign(case: Case, name: str, *, actor: Anyone, wording: ConsentText | None = None) -> Authority:
    """A member of staff as the actor is the witness of a signature made in front of them."""
    case = locked_open(case, actor)
    case.authorities.filter(revoked_at=None).update(revoked_at=timezone.now())
    authority = case.authorities.create(
        signed_name=name,
        wording=wording or wordings.current(wordings.AUTHORITY, case.language),
        witnessed_by=staff_or_none(actor),
    )
    changed("authority.signed", case, actor, authority, version=authority.wording.version)
    return authority


def as_pdf(authority: Authority) -> bytes:
    """In the language in which it was signed. It bears no case reference, which would link notices."""
    wording = authority.wording
    with translation.override(wording.language):
        document = Document(str(wordings.TITLES[wordings.AUTHORITY]), language=wording.language)
        document.paragraph(wording.text)
        document.facts(
            [
                (_("Organisation"), Organisation.current().name or "—"),
                (_("Signed by typing the name"), authority.signed_name),
                (_("Signed on"), f"{timezone.localtime(authority.signed_at):%Y-%m-%d %H:%M %Z}"),
                (_("Version of the text"), wording.version),
            ]
        )
        if authority.revoked_at:
            ended = f"{timezone.localtime(authority.revoked_at):%Y-%m-%d %H:%M %Z}"
            document.paragraph(_("This authority ended on %(when)s.") % {"when": ended})
        if document.missing:
            note = _("A character that this document’s font lacks is written as its Unicode number.")
            document.paragraph(note, small=True)
    return document.render()


def export(case: Case, *, actor: Staff) -> bytes:
    authority = current(case)
    if authority is None:
        raise Conflict("no_authority", _("The client has not signed an authority to act."))
    note_read("authority.exported", case, actor, authority)
    return as_pdf(authority)
