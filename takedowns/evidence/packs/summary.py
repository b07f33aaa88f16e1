"""The PDF that a reader of a pack opens first."""

from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from cases.models import Threat
from protection.documents import pdf
from protection.organisation.models import Organisation
from protection.vault import signing
from takedowns.evidence import captures
from takedowns.evidence.packs import contents
from takedowns.evidence.packs.contents import Exhibit
from takedowns.evidence.packs.verification import COMMANDS
from takedowns.models import Finding, Pack


def _when(moment: datetime | None) -> str:
    return timezone.localtime(moment).isoformat(" ", "seconds") if moment else "—"


def _describe_threat(document: pdf.Document, threat: Threat) -> None:
    document.heading(_("The threat"))
    document.facts(
        [
            (_("Their accounts"), threat.accounts or "—"),
            (_("Their demand"), threat.demand or "—"),
            (_("Their deadline"), _when(threat.deadline_at)),
        ]
    )


def _describe_finding(document: pdf.Document, exhibit: Exhibit, finding: Finding) -> None:
    document.heading(_("Finding %(number)d") % {"number": exhibit.number})
    facts = [(_("Page address"), finding.page_url), (_("File address"), finding.media_url or "—")]
    facts += [(_("Last seen"), _when(finding.last_seen_at)), (_("State"), finding.state_label)]
    document.facts(facts if exhibit.captures else [*facts, (_("Evidence"), _("Nothing was captured."))])


def _describe(document: pdf.Document, exhibit: Exhibit) -> None:
    if exhibit.finding:
        _describe_finding(document, exhibit, exhibit.finding)
    for capture in exhibit.captures:
        how = _("Screenshot added by staff") if capture.added_by_id else _("Captured")
        document.facts([(how, f"{_when(capture.at)}   {exhibit.folder(capture)}/")])
        if capture.stamped_at:
            document.facts([(_("Timestamp"), _when(capture.stamped_at))])
        lines = (
            f"{f['name']}  {f.get('ip_address', '')}\nSHA-256 {f['sha256']}"
            for f in captures.contents(capture)
        )
        document.paragraph("\n".join(lines), small=True)


def render(pack: Pack, exhibits: Sequence[Exhibit], part: str) -> bytes:
    document = pdf.Document(_("Evidence pack"), footer=str(pack.pk), language=get_language())
    imagery = (
        _("Included, in files that end in .bin")
        if pack.with_imagery
        else _("Left out. Only its hashes are here.")
    )
    document.facts(
        [
            (_("From"), Organisation.current().name),
            (_("For"), pack.receiver),
            (_("Basis"), f"{pack.get_basis_display()}\n{pack.basis_note}"),
            (_("Asked for by"), f"{pack.requested_by}   {_when(pack.requested_at)}"),
            (_("Approved by"), f"{pack.approved_by}   {_when(pack.approved_at)}"),
            (_("Imagery"), imagery),
            (_("Part"), part),
            (_("Signing key"), signing.installation_id()),
        ]
    )
    document.heading(_("How to check this pack"))
    document.paragraph(
        _(
            "manifest.sha256 lists the hash of every file, and is signed. Unpack the ZIP file and run these "
            "commands in its folder; they need no network. The last prints the signing key’s identifier: "
            "confirm it with the organisation by another channel. custody.json says who handled the evidence."
        )
    )
    document.paragraph("\n\n".join(COMMANDS), small=True)
    document.paragraph(
        _("A page’s source is kept as text. Do not open it in a browser: it may load the content.")
    )
    if threat := contents.threat(pack):
        _describe_threat(document, threat)
    for exhibit in exhibits:
        _describe(document, exhibit)
    return document.render()
