"""The case of an imported client, with its consents and notes."""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from django.utils.translation import gettext as _

from cases.casework import codes
from cases.casework.notes import MAX_TEXT
from cases.consent import wordings
from cases.models import Case, Consent, ConsentText, FormerRecord
from cases.models.case import ENDED
from protection.vault import keys
from takedowns.findings import actions
from takedowns.ledgers import former_records
from takedowns.ledgers.histories import ClientHistory
from takedowns.ledgers.writing.terms import ImportTerms


def _wording(kind: str, language: str) -> ConsentText:
    """The client never saw our text, so theirs points to a version 0 that says so."""
    if known := ConsentText.objects.filter(kind=kind, language=language, version=0).first():
        return known
    wordings.current(kind, language)  # or version 0 would be the newest
    text = _("This consent was recorded in the office’s earlier ledger. Its wording is not kept here.")
    return ConsentText.objects.create(kind=kind, language=language, version=0, text=text)


def open_case(case_id: UUID, client: ClientHistory, terms: ImportTerms) -> Case:
    has_consent = bool(terms.ledger.consents) and client.has_consent(terms.today, terms.consent_lasts)
    state, days = client.state(has_consent), client.days or [""]
    keys.create(case_id)
    case = Case.objects.create(
        id=case_id,
        reference=codes.new_reference(),
        state=state,
        display_name=client.name or client.number,
        contact="",
        story="",
        language=terms.language,
        age_in_doubt=client.age_in_doubt,
        created_at=terms.moment(days[0]),
        ended_at=terms.moment(client.closed_on or days[-1]) if state in ENDED else None,
    )
    Case.assignees.through.objects.create(case=case, staff=terms.actor)
    FormerRecord.objects.create(
        case=case,
        ledger_id=terms.ledger.pk,
        name=client.name,
        number=client.number or None,
        marks=former_records.marks_to_keep(client),
        lacked_consent=not has_consent,
    )
    given_at = terms.moment(client.consent.removeprefix("yes"))
    Consent.objects.bulk_create(
        Consent(
            case=case,
            kind=kind,
            wording=_wording(kind, terms.language),
            recorded_by=terms.actor,
            given_at=given_at,
            expires_at=given_at + terms.consent_lasts,
        )
        for kind in (terms.ledger.consents if has_consent else ())
    )
    return case


def _facts(client: ClientHistory) -> Iterator[str]:
    """What has no other place in a case."""
    if client.number:
        yield _("Old case number: %(number)s") % {"number": client.number}
    if client.consent not in ("", "yes"):
        yield _("Date of consent in the ledger: %(day)s") % {"day": client.consent}
    if others := sorted({line.name for line in client.lines} - {client.name, ""}):
        yield _("Also written as: %(names)s") % {"names": " / ".join(others)}


def _remarks(client: ClientHistory) -> Iterator[tuple[str, str]]:
    """Each of the ledger's notes once, with the address that it is about, if that is only one."""
    pages: dict[str, set[str]] = defaultdict(set)
    marked = set(map(id, client.marked))
    noted = [line for line in client.lines if line.note or not line.addresses]
    stopped = actions.stopped_among(location for line in noted for location in line.locations)
    for line in noted:
        is_shown = id(line) not in marked and not any(
            url in stopped for pair in line.addresses for url in pair
        )
        if line.note:
            pages[line.note].update([page for page, _file in line.addresses] if is_shown else ())
        if (
            is_shown
            and not line.addresses
            and (line.is_damaged or line.sent or line.recipients or line.result)
        ):
            pages.setdefault(line.text, set())
    yield from ((text, own.pop() if len(own) == 1 else "") for text, own in pages.items())


def add_notes(case: Case, client: ClientHistory, terms: ImportTerms) -> int:
    """Leaves out what an earlier import has noted. Gives how many notes it made."""
    texts = [*((fact, "") for fact in _facts(client)), *_remarks(client)]
    before = "\n".join(note.text for note in case.notes.all()) if texts else ""
    heading, parts = _("From the ledger"), [""]
    for paragraph in (f"{about}\n{text}".strip() for text, about in texts if text not in before):
        if parts[-1] and len(parts[-1]) + len(paragraph) > MAX_TEXT:
            parts.append("")
        parts[-1] += f"\n\n{paragraph}"
    return len([case.notes.create(author=terms.actor, text=heading + part) for part in parts if part])
