"""A letter that tells the client how the work stands. It holds counts only: no name, site or address."""

from django.db.models import Count, Q
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from cases import hooks
from cases.access import changed
from cases.casework import exporting
from cases.client import progress
from cases.models import Case
from protection.documents import pdf
from protection.organisation.models import Organisation
from protection.staff.models import Staff
from protection.web.downloads import Attachment
from takedowns.models import State, Suspension
from takedowns.models.findings import VERIFIED_GONE


def _document(case: Case) -> pdf.Document:
    organisation = Organisation.current()
    counts = case.findings.standing().aggregate(
        total=Count("pk"),
        gone=Count("pk", filter=VERIFIED_GONE),
        back=Count("pk", filter=Q(state=State.REAPPEARED)),
    )
    document = pdf.Document(_("How the work is going"), language=case.language)
    document.paragraph(timezone.localdate().isoformat())
    if not case.is_working:
        document.paragraph(_("No work is being done at present. This is how things stood at the last check."))
    elif case.is_searchable:
        document.paragraph(progress.of_running_search())
    if figures := [figure for figures in hooks.summary(case) for figure in figures]:
        document.heading(_("So far"))
        document.facts(((figure.label, figure.value) for figure in figures), label_width=260)
    if counts["total"]:
        document.heading(_("What this means"))
        document.paragraph(
            _("We call an item removed only after two checks, at least a day apart, found it gone.")
        )
        if case.is_working and counts["total"] > counts["gone"]:
            document.paragraph(
                _("We are still working on the others. Some sites are slow, and that is no fault of yours.")
            )
        if counts["back"]:
            text = _(
                "Items that were removed and have come back: %(count)d. They are not counted as removed."
            )
            document.paragraph(text % {"count": counts["back"]})
        if Suspension.objects.filter(case=case).exists():
            document.paragraph(_("New removal requests are suspended for now."))
        if case.is_working:
            document.paragraph(_("We keep checking removed items too, so you do not need to look yourself."))
    document.heading(_("If you have a question"))
    document.paragraph(_("You can write to us at any time, and you can ask us to stop at any time."))
    document.paragraph("\n".join(filter(None, (organisation.name, organisation.email, organisation.phone))))
    return document


def write(case: Case, *, actor: Staff) -> Attachment:
    """In the client's language."""
    with translation.override(case.language):
        document = exporting.read_and_record(
            case, actor, _document, lambda case, _letter: changed("letter.exported", case, actor)
        )
    return Attachment(document.render(), "progress.pdf", pdf.CONTENT_TYPE)
