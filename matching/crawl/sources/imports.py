"""A list of sources from text, CSV or xlsx."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from django.utils.translation import gettext as _

from matching.crawl.frontier.bulk import frontier_lock
from matching.crawl.frontier.discovery import page_key
from matching.crawl.models import Source
from matching.crawl.sources import approvals
from protection.core.refusals import Refused
from protection.documents import tables
from protection.staff.models import Staff
from protection.staff.roles import Role, require_role

# A supervisor vouches for each of them, and all are approved in one transaction.
MAX_SOURCES = 1000
COLUMNS = {
    "url": [
        "address",
        "link",
        "source",
        "site",
        "website",
        "domain",
        "アドレス",
        "リンク",
        "サイト",
        "サイトURL",
    ],
    "reason": ["note", "notes", "why", "理由", "備考", "メモ"],
    "requests_per_second": ["rate", "rps", "毎秒のリクエスト数", "頻度"],
}
_NUMBER = re.compile(r"\d{1,4}(?:\.\d+)?(?:[eE][+-]?\d\d?)?|\.\d+|0,\d+|\d{1,3},\d{1,2}")


@dataclass(frozen=True)
class Listed:
    url: str
    reason: str
    rate: float


@dataclass(frozen=True)
class ImportedSources:
    added: int
    known: int


def read(data: bytes) -> list[Listed]:
    """Refuses the whole file, naming its bad rows, so that no site is left out unnoticed."""
    listed: dict[str, Listed] = {}
    faults = []
    for number, values in _entries(data):
        try:
            url = approvals.checked_address(values["url"])
            rate = _rate(values.get("requests_per_second", ""))
            listed.setdefault(url, Listed(url, values.get("reason", "")[: approvals.MAX_REASON_LENGTH], rate))
        except Refused as refusal:
            faults.append(_("Row %(number)s: %(fault)s") % {"number": number, "fault": refusal.detail})
        if len(faults) == 10:
            break
        if len(listed) > MAX_SOURCES:
            raise Refused(
                "too_many_sources", _("The list has over 1,000 sites. Split it into shorter lists.")
            )
    if faults:
        raise Refused("bad_rows", " ".join([_("Nothing was imported."), *faults]))
    if not listed:
        raise Refused("empty_list", _("The list has no web addresses."))
    return list(listed.values())


def import_list(data: bytes, reason: str, *, actor: Staff) -> ImportedSources:
    """Approves each site that is not listed yet. `reason` stands for rows that give none."""
    require_role(actor, Role.SUPERVISOR)
    listed, added = read(data), 0
    decided = Source.objects.exclude(state=Source.State.PROPOSED)
    with frontier_lock():
        for entry in listed:
            if not decided.filter(key=page_key(entry.url)).exists():
                approvals.add(
                    entry.url, entry.reason or reason, actor=actor, terms=approvals.Terms(entry.rate)
                )
                added += 1
    return ImportedSources(added, len(listed) - added)


def _entries(data: bytes) -> Iterator[tuple[int, dict[str, str]]]:
    lines = [row for row in tables.read(data, split=False) if not row.cells[0].startswith("#")]
    try:
        records = tables.records(tables.read(data), COLUMNS)
    except Refused as refusal:
        if refusal.code != "no_header":
            raise
    else:
        yield from ((r.number, dict(r.values)) for r in records if not r.row.cells[0].startswith("#"))
        return
    # With no header, a line is one address, and a comma in it may be part of it.
    for row in lines:
        cells = [cell.strip('",;') for cell in row.cells if cell]
        if len(cells) > 1 or re.search(r"^[^/]*(?://)?[^/]*,|[,;]https?://|/,", cells[0]):
            detail = _(
                "Row %(number)s has several columns. Add a first row that names them: url, reason, rate."
            )
            raise Refused("no_header", detail % {"number": row.number})
        yield row.number, {"url": cells[0]}


def _rate(cell: str) -> float:
    text = unicodedata.normalize("NFKC", cell).strip().removeprefix("+")
    if not text:
        return approvals.DEFAULT_TERMS.requests_per_second
    if not _NUMBER.fullmatch(text):
        raise Refused("bad_rate", _("Write the rate as a plain number, such as 0.5 or 2."))
    terms = approvals.Terms(float(text.replace(",", ".")))
    terms.check()
    return terms.requests_per_second
