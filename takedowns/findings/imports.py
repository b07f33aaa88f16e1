"""Lists of addresses that staff paste or upload. Nothing is fetched until they have seen the preview."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from itertools import groupby, takewhile
from urllib.parse import urlsplit

from django.db import models, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cases import minors
from cases.access import changed
from cases.models import Case
from protection.core.refusals import Conflict, Refused
from protection.documents import tables
from protection.staff.models import Staff
from takedowns import access
from takedowns.findings import actions, url_keys
from takedowns.findings.actions import NewLocation
from takedowns.models import Import

COLUMNS = {
    "page_url": [
        "url",
        "page",
        "address",
        "link",
        "ページ",
        "ページURL",
        "掲載URL",
        "掲載ページ",
        "ページのアドレス",
    ],
    "media_url": [
        "media",
        "image url",
        "file url",
        "video url",
        "画像URL",
        "動画URL",
        "ファイルURL",
        "ファイルのアドレス",
    ],
}
# A preview that nobody confirmed.
KEPT_FOR = timedelta(days=1)
QUOTED_CHARACTERS = 200
_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|heic|mp4|m4v|mov|webm|m3u8|mpd)$", re.I)


class Outcome(models.TextChoices):
    NEW = "new", gettext_lazy("New")
    KNOWN = "known", gettext_lazy("Already a finding in this case")
    REPEATED = "repeated", gettext_lazy("Repeats an earlier row")
    HEADING = "heading", gettext_lazy("Taken for a title or a heading")
    NO_ADDRESS = "no_address", gettext_lazy("Holds no web address")
    MALFORMED = "malformed", gettext_lazy("The address is broken, or holds a password")
    OTHER_COLUMN = "other_column", gettext_lazy("This address is outside the address columns")
    STOPPED = "stopped", gettext_lazy("Already stopped, because it may show a minor")


@dataclass(frozen=True)
class Line:
    row: str
    outcome: str
    page_url: str = ""
    media_url: str = ""
    # What stood there, if it could not be used.
    text: str = ""

    @property
    def location(self) -> NewLocation:
        return NewLocation(self.page_url, self.media_url)

    @property
    def why(self) -> str:
        return str(Outcome(self.outcome).label)


def _found(row: tables.Row) -> list[str | None]:
    texts = [line for cell in (*row.cells, *row.links) for line in cell.splitlines()]
    found = list(dict.fromkeys(url for text in texts for url in url_keys.find(text)))
    # Beside a full address, a bare host name only says which site it is.
    return [url for url in found if not url or urlsplit(url)[2:4] != ("/", "")] or found


def _is_table(rows: Sequence[tables.Row], name: str) -> bool:
    """In a plain list, a comma or a semicolon is part of its address."""
    above = list(takewhile(lambda row: not _found(row), rows))
    sample = rows[len(above) :][:50]
    if above and len(above[-1].cells) > 1:
        return True
    wide = [row for row in sample if len(row.cells) > 1]
    in_later_cell = any(url_keys.find(cell) for row in wide for cell in row.cells[1:] if "://" in cell)
    return len(wide) > len(sample) / 2 and (in_later_cell or name.lower().endswith((".csv", ".tsv")))


def _rows(data: bytes, name: str) -> list[tables.Row]:
    try:
        rows = tables.read(data)
    except Refused as refusal:
        if refusal.code != "broken_row" or name.lower().endswith(".csv"):
            raise
        rows = []
    return rows if _is_table(rows, name) else tables.read(data, split=False)


def _unused(row: tables.Row, outcome: Outcome, text: str = "") -> Line:
    text = text or " | ".join(filter(None, row.cells))
    return Line(row.place, outcome, text=re.sub(r"//[^/\s]*@", "//…@", text)[:QUOTED_CHARACTERS])


def _unheaded(row: tables.Row) -> Iterator[Line]:
    found = _found(row)
    urls = [url for url in found if url]
    files = [url for url in urls if _FILE.search(urlsplit(url).path)]
    pages = [url for url in urls if url not in files]
    if len(pages) == 1 and files:
        yield from (Line(row.place, Outcome.NEW, pages[0], file) for file in files)
    else:
        yield from (Line(row.place, Outcome.NEW, url) for url in urls)
    if None in found or not found:
        yield _unused(row, Outcome.MALFORMED if found else Outcome.NO_ADDRESS)


def _headed(record: tables.Record) -> Iterator[Line]:
    row = record.row
    pages, files = (_found(replace(row, cells=(record.values.get(name, ""),), links=())) for name in COLUMNS)
    if not pages and not files:  # a link behind a word, or a row that has slipped
        yield from _unheaded(row)
        return
    if len(pages) == 1 and pages[0] and any(files):
        yield from (Line(row.place, Outcome.NEW, pages[0], file) for file in files if file)
    else:
        yield from (Line(row.place, Outcome.NEW, url) for url in (*pages, *files) if url)
    if None in (*pages, *files):
        yield _unused(row, Outcome.MALFORMED)
    others = [url for url in _found(row) if url and url not in (*pages, *files)]
    yield from (_unused(row, Outcome.OTHER_COLUMN, url) for url in others)


def _sheet(rows: Sequence[tables.Row]) -> Iterator[Line]:
    try:
        records = {record.number: record for record in tables.records(rows, COLUMNS)}
    except Refused:
        records = {}
    started = False
    for row in rows:
        started = started or row.number in records or bool(_found(row))
        if row.number in records:
            yield from _headed(records[row.number])
        else:
            yield from _unheaded(row) if started else [_unused(row, Outcome.HEADING)]


def read(data: bytes, name: str = "") -> list[Line]:
    """What each row says, before the case is looked at."""
    sheets = groupby(_rows(data, name), lambda row: row.sheet)
    lines = [line for _name, rows in sheets for line in _sheet(list(rows))]
    count = sum(line.outcome == Outcome.NEW for line in lines)
    if not count and not any(line.outcome == Outcome.MALFORMED for line in lines):
        raise Refused(
            "no_addresses", _("No web address was found. An address starts with http:// or https://.")
        )
    if count > tables.MAX_ROWS:
        raise Refused("too_many_urls", _("There are more than 20,000 addresses. Split the list."))
    return lines


def _judged(case: Case, lines: Sequence[Line]) -> Iterator[Line]:
    known = set(case.findings.filter(retracted_at=None).values_list("page_key", "media_key"))
    known |= {(page_key, "") for page_key, _media_key in known}  # a page whose files were picked
    stopped = actions.stopped_among(line.location for line in lines)
    earlier = set()
    for line in lines:
        keys = line.location.keys
        if line.outcome != Outcome.NEW:
            yield line
        elif not stopped.isdisjoint((line.page_url, line.media_url)):
            yield Line(line.row, Outcome.STOPPED)
        elif keys in earlier or keys in known:
            yield replace(line, outcome=Outcome.REPEATED if keys in earlier else Outcome.KNOWN)
        else:
            yield line
        earlier.add(keys)


def preview(case: Case, data: bytes, name: str = "", *, actor: Staff) -> Import:
    lines = [asdict(line) for line in _judged(case, read(data, name))]
    with transaction.atomic():
        case = access.working(case, actor)
        Import.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
        made = Import.objects.create(case=case, lines=lines)
        changed("findings.previewed", case, actor, made, rows=len(lines))
    return made


def lines_of(waiting: Import) -> list[Line]:
    return [Line(**line) for line in waiting.lines]


@transaction.atomic
def confirm(waiting: Import, may_be_minor: Collection[int], *, actor: Staff) -> int:
    """`may_be_minor` holds places in the preview. Those are never fetched. Gives the count opened."""
    case, lines = access.working(waiting.case, actor), dict(enumerate(lines_of(waiting)))
    if not Import.objects.filter(pk=waiting.pk).delete()[0]:
        raise Conflict("already_imported", _("This list has already been imported."))
    if not all(place in lines and lines[place].page_url for place in may_be_minor):
        raise Refused("no_such_line", _("A line that was marked as a possible minor holds no address."))
    doubtful = {url for place in may_be_minor for url in lines[place].location.item_urls}
    if doubtful:
        minors.stop(case, doubtful, actor=actor)
    new = (line for line in lines.values() if line.outcome == Outcome.NEW)
    cleared = [line.location for line in new if doubtful.isdisjoint((line.page_url, line.media_url))]
    _rows, opened = actions.open_all(case, cleared)
    changed("findings.imported", case, actor, opened=opened, stopped=len(may_be_minor))
    return opened
