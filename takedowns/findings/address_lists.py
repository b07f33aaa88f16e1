"""What each row of a pasted or uploaded list of addresses says, before any case is looked at."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from cases.casework.filters import folded
from protection.core import links
from protection.core.links import Link
from protection.core.refusals import Refused
from protection.documents import tables
from takedowns.findings import client_columns
from takedowns.findings.actions import NewLocation
from takedowns.sites import hosts

COLUMNS = {
    "page_url": [
        *("url", "page", "address", "link"),
        *("ページ", "ページURL", "掲載URL", "掲載ページ", "ページのアドレス", "リンク"),
    ],
    "media_url": [
        *("media", "image url", "file url", "video url"),
        *("画像URL", "動画URL", "ファイルURL", "ファイルのアドレス"),
    ],
}
# A full list with a page, a file and a site's name in every row, and some to spare. It takes seconds.
MAX_LOOKED_AT = 4 * tables.MAX_ROWS
# So many rows show whether a text is a table.
SAMPLE_ROWS = 50


class Outcome(models.TextChoices):
    NEW = "new", gettext_lazy("New")
    UNSURE = "unsure", gettext_lazy("It is not clear what the address is")
    KNOWN = "known", gettext_lazy("Already a finding in this case")
    REPEATED = "repeated", gettext_lazy("Repeats an earlier row")
    HEADING = "heading", gettext_lazy("Taken for a title or a heading")
    NO_ADDRESS = "no_address", gettext_lazy("Holds no web address")
    MALFORMED = "malformed", gettext_lazy("The address is broken or cut short, or holds a password")
    OTHER_COLUMN = "other_column", gettext_lazy("This address is outside the address columns")
    STOPPED = "stopped", gettext_lazy("Already stopped, because it may show a minor")


@dataclass(frozen=True)
class Line:
    row: str
    outcome: str
    page_url: str = ""
    media_url: str = ""
    # What stood there, if it could not be used or is in question.
    text: str = ""
    # The mail filter's or jump page's address that it came in. Only the preview holds this.
    wrapper: str = ""
    # The addresses that staff may choose from, and which of the two above they would stand for.
    choices: Sequence[str] = ()
    choices_for: str = "page_url"
    # Whose the file says it is, if it has a column for that.
    client: str = ""

    @property
    def location(self) -> NewLocation:
        return NewLocation(self.page_url, self.media_url)

    @property
    def why(self) -> str:
        return str(Outcome(self.outcome).label)

    def location_with(self, choice: str) -> NewLocation:
        if self.choices_for == "media_url":
            return NewLocation(self.page_url, choice)
        return NewLocation(choice, self.media_url)


def read(data: bytes | str, name: str = "") -> list[Line]:
    """`data` is a file's bytes, or text that was pasted."""
    lines = list(_Reader().lines(data, name))
    count = sum(bool(line.page_url) for line in lines)
    if not count and not any(line.outcome == Outcome.MALFORMED for line in lines):
        raise Refused(
            "no_addresses", _("No web address was found. An address starts with http:// or https://.")
        )
    if count > tables.MAX_ROWS:
        raise _too_many()
    return lines


def clients_in(lines: Iterable[Line]) -> list[str]:
    """More than one means that the file is an office's ledger, and not one client's list."""
    return list(
        {folded(line.client): line.client for line in lines if line.client and line.page_url}.values()
    )


def in_columns(row: tables.Row, pages: Iterable[int], files: Iterable[int]) -> list[Line]:
    """For a table whose columns of addresses are known already."""
    in_pages, in_files = (
        [link for column in columns for link in tables.links_in(row, column)] for columns in (pages, files)
    )
    if in_files:
        return list(_paired(row, _without_site_names(in_pages), in_files))
    return list(_unheaded(row, in_pages)) if in_pages else []


def _too_many() -> Refused:
    return Refused("too_many_urls", _("There are more than 20,000 addresses. Split the list."))


class _Reader:
    def __init__(self) -> None:
        self._looked_at = 0
        self._cells: dict[tuple[str, str], list[Link]] = {}

    def lines(self, data: bytes | str, name: str) -> Iterator[Line]:
        source = data if isinstance(data, str) else tables.text_or_rows(data)
        rows = self._rows(source, name.lower()) if isinstance(source, str) else source
        if rows is None:
            yield from self._plain(str(source))
        else:
            for _name, group in groupby(rows, lambda row: row.sheet):
                sheet = list(group)
                clients = client_columns.clients_by_row(sheet)
                for line in self._sheet(sheet):
                    yield replace(line, client=clients[line.row]) if line.row in clients else line

    def _rows(self, text: str, name: str) -> list[tables.Row] | None:
        """None for a plain list, in which a comma or a semicolon is part of its address."""
        is_csv = name.endswith((".csv", ".tsv"))
        try:
            rows = tables.read_text(text)
        except Refused as refusal:
            if refusal.code != "broken_row" or is_csv:
                raise
            return None
        above = list(takewhile(lambda row: not self._in_row(row), rows))
        sample = rows[len(above) :][:SAMPLE_ROWS]
        is_headed = _records(above) is not None
        if is_headed and all(len(row.cells) == 1 for row in above) and "\t" not in text:
            is_quoted = '\n"' in text
            return rows if is_quoted else tables.read_text(text, split=False)
        if is_headed or (above and len(above[-1].cells) > 1 and is_csv):
            return rows
        wide = [row for row in sample if len(row.cells) > 1]
        in_later_cell = any(cell.startswith("http") for row in wide for cell in row.cells[1:])
        is_like_header = bool(above and wide) and len(above[-1].cells) >= max(len(row.cells) for row in wide)
        is_table = in_later_cell or is_csv or is_like_header or "\t" in text
        return rows if is_table and len(wide) > len(sample) / 2 else None

    def _plain(self, text: str) -> Iterator[Line]:
        """It is read as a whole, because markup and a mail's line breaks run across lines."""
        rows = {row.number: row for row in tables.read_text(text, split=False)}
        numbers = list(rows)
        # One blank line stands for any number of them.
        layout = [each for number in numbers for each in ([number] if number - 1 in rows else [0, number])]
        found: dict[int, list[Link]] = defaultdict(list)
        whole = "\n".join(rows[number].cells[0] if number else "" for number in layout)
        for link in self._counted(links.find(whole)):
            found[layout[link.line]].append(link)
        first = min(found, default=0)
        for number, row in rows.items():
            yield from (
                _unheaded(row, found[number]) if number >= first > 0 else [_unused(row, Outcome.HEADING)]
            )

    def _sheet(self, rows: Sequence[tables.Row]) -> Iterator[Line]:
        records = {record.number: record for record in _records(rows) or ()}
        started = False
        for row in rows:
            if row.number in records:
                started = True
                yield from self._headed(records[row.number])
            else:
                found = self._in_row(row)
                started = started or bool(found)
                yield from _unheaded(row, found) if started else [_unused(row, Outcome.HEADING)]

    def _headed(self, record: tables.Record) -> Iterator[Line]:
        row, columns = record.row, record.columns
        pages, files = (self._in_cell(row, columns[name]) if name in columns else [] for name in COLUMNS)
        everything = self._in_row(row)
        if not pages and not files:  # a link behind a word, or a row that has slipped
            yield from _unheaded(row, everything)
            return
        yield from _paired(row, _without_site_names(pages), files)
        used = {link.url for link in (*pages, *files)}
        others = [link.url for link in _without_site_names(everything) if link.url and link.url not in used]
        yield from (_unused(row, Outcome.OTHER_COLUMN, url) for url in others)

    def _in_row(self, row: tables.Row) -> list[Link]:
        columns = [place for place, cell in enumerate(row.cells) if cell and links.could_hold_one(cell)]
        return [link for place in sorted({*columns, *row.link_columns}) for link in self._in_cell(row, place)]

    def _in_cell(self, row: tables.Row, column: int) -> list[Link]:
        key = "".join(row.cells[column : column + 1]), row.link_at(column)
        if key not in self._cells:
            self._cells[key] = list(self._counted(tables.links_in(row, column)))
            self._count(not self._cells[key])
        else:
            # Each address was parsed once, but is still a line of the preview wherever it stands.
            self._count(len(self._cells[key]) // 3)
        return self._cells[key]

    def _counted(self, found: Iterable[Link]) -> Iterator[Link]:
        for link in found:
            self._count(1)
            yield link

    def _count(self, more: int) -> None:
        self._looked_at += more
        if self._looked_at > MAX_LOOKED_AT:
            raise _too_many()


def _records(rows: Sequence[tables.Row]) -> list[tables.Record] | None:
    try:
        return tables.records(rows, COLUMNS, urls=COLUMNS)
    except Refused:
        return None


def _without_site_names(found: Sequence[Link]) -> list[Link]:
    """Without repeats. Beside a full address, a host name alone only says which site it is."""
    distinct = list({(link.url or link.typed, link.file): link for link in found}.values())
    if len(distinct) < 2:
        return distinct
    full = {hosts.host_of(link.url) for link in distinct if not _is_front_page(link)}

    def is_site_name(link: Link) -> bool:
        return _is_front_page(link) and ("//" not in link.typed or hosts.host_of(link.url) in full)

    return [link for link in distinct if not (full and is_site_name(link))]


def _is_front_page(link: Link) -> bool:
    return link.url.endswith("/") and link.url.count("/") == 3 and not link.file


def _unheaded(row: tables.Row, found: Sequence[Link]) -> Iterator[Line]:
    found = _without_site_names(found)
    files = [link for link in found if links.is_media(link.url) and not link.file]
    pages = [link for link in found if not links.is_media(link.url) or link.file]
    yield from _paired(row, pages, files) if found else [_unused(row, Outcome.NO_ADDRESS)]


def _paired(row: tables.Row, pages: Sequence[Link], files: Sequence[Link]) -> Iterator[Line]:
    sound_pages, sound_files = ([link for link in each if link.url] for each in (pages, files))
    # A line asks one question at most.
    in_doubt = any(link.doubt for link in sound_pages) and any(link.doubt for link in sound_files)
    if len(sound_pages) == 1 and sound_files and not sound_pages[0].file and not in_doubt:
        yield from (_line(row, sound_pages[0], file) for file in sound_files)
    else:
        yield from (_line(row, link) for link in (*sound_pages, *sound_files))
    yield from (_unused(row, Outcome.MALFORMED, link.typed) for link in (*pages, *files) if link.fault)


def _line(row: tables.Row, page: Link, file: Link | None = None) -> Line:
    asked = file if file and file.doubt else page
    return Line(
        row.place,
        Outcome.UNSURE if asked.is_unsure else Outcome.NEW,
        page.url,
        file.url if file else page.file,
        links.quoted(asked.typed) if asked.doubt else "",
        page.wrapper or (file.wrapper if file else ""),
        asked.readings,
        "page_url" if asked is page else "media_url",
    )


def _unused(row: tables.Row, outcome: Outcome, text: str = "") -> Line:
    return Line(row.place, outcome, text=links.quoted(text or " | ".join(filter(None, row.cells))))
