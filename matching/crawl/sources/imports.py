"""A list of sources from text, CSV or xlsx."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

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
_SEVERAL_COLUMNS = re.compile(r"^[^/,]*+(?://)?[^/,]*+,|[,;]https?://|/,|\t")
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
    for count, (number, values) in enumerate(_entries(data)):
        try:
            url = approvals.checked_address(values["url"])
            rate = _rate(values.get("requests_per_second", ""))
            listed.setdefault(url, Listed(url, values.get("reason", "")[: approvals.MAX_REASON_LENGTH], rate))
        except Refused as refusal:
            faults.append(_("Row %(number)s: %(fault)s") % {"number": number, "fault": refusal.detail})
        if len(faults) == 10:
            break
        if len(listed) > MAX_SOURCES or count > tables.MAX_ROWS:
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
            around = approvals.covering(entry.url)
            is_paused = around is not None and around.state == Source.State.PAUSED
            if not is_paused and not decided.filter(key=page_key(entry.url)).exists():
                terms = approvals.Terms(entry.rate)
                added += approvals.add(entry.url, entry.reason or reason, actor=actor, terms=terms)[1]
    return ImportedSources(added, len(listed) - added)


def _entries(data: bytes) -> Iterator[tuple[int, dict[str, str]]]:
    source = tables.text_or_rows(data)
    try:
        rows = tables.read_text(source) if isinstance(source, str) else source
        records = tables.records(rows, COLUMNS, urls=["url"])
    except Refused as refusal:
        if refusal.code != "no_header":
            raise
    else:
        for record in records:
            if not _is_comment(record.row):
                for url in _addresses(record.row, record.columns["url"]):
                    yield record.number, {**record.values, "url": url}
        return
    # With no header, a line is one address, and a comma in it may be part of it.
    for row in tables.read_text(source, split=False) if isinstance(source, str) else source:
        if _is_comment(row):
            continue
        cells = {place: cell.strip('",;') for place, cell in enumerate(row.cells) if cell}
        if len(cells) > 1 or any(map(_SEVERAL_COLUMNS.search, cells.values())):
            detail = _(
                "Row %(number)s has several columns. Add a first row that names them: url, reason, rate."
            )
            raise Refused("no_header", detail % {"number": row.number})
        yield from ((row.number, {"url": url}) for url in _addresses(row, min(cells)))


def _is_comment(row: tables.Row) -> bool:
    return row.cells[0].startswith("#")


def _addresses(row: tables.Row, column: int) -> list[str]:
    """Those in the cell. One that is not plain stays as typed, to be taken whole or refused."""
    found = list(islice(tables.links_in(row, column), MAX_SOURCES + 1))
    typed = [link.typed if link.fault or link.is_unsure else link.url for link in found]
    return typed or ["".join(row.cells[column : column + 1])]


def _rate(cell: str) -> float:
    text = unicodedata.normalize("NFKC", cell).strip().removeprefix("+")
    if not text:
        return approvals.DEFAULT_TERMS.requests_per_second
    if not _NUMBER.fullmatch(text):
        raise Refused("bad_rate", _("Write the rate as a plain number, such as 0.5 or 2."))
    terms = approvals.Terms(float(text.replace(",", ".")))
    terms.check()
    return terms.requests_per_second
