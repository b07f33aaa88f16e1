"""Reads a whole ledger. Every row that is not blank gives one line, however its columns are understood."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

from django.utils.translation import gettext as _

from protection.core.refusals import Refused
from protection.documents import tables
from takedowns.ledgers.reading import cells, columns, words
from takedowns.ledgers.reading.clients import ClientSorter, LedgerClient
from takedowns.ledgers.reading.columns import LedgerField as F
from takedowns.ledgers.reading.columns import LedgerSheet
from takedowns.ledgers.reading.dates import DateReader
from takedowns.ledgers.reading.lines import LedgerLine, LineRemark, LineUse

# Half as much again as 2,000 clients with 100,000 rows.
LIMITS = tables.TableLimits(
    rows=150_000, megabytes=60, unpacked_megabytes=300, steps=12_000_000, characters=72_000_000
)
MAX_ADDRESSES = 2 * LIMITS.rows
# What stands between the clients of a sheet, in the column of their names or numbers.
_TITLE = re.compile(r"(?:合|小|総)?計|(?:sub|grand )?totals?|以上|以下余白|.*(?:年度|[年月]分)\W*|[※■◆▼#=].*")

Rows = list[tuple[tables.Row, LedgerLine]]


@dataclass(frozen=True)
class LedgerReading:
    # What each heading is taken for, and a cell that stands under it.
    fields: dict[str, str | None]
    examples: dict[str, str]
    clients: list[LedgerClient]
    lines: list[LedgerLine]
    hidden_sheets: list[str]


def _without_dittos(sheet: LedgerSheet) -> LedgerSheet:
    is_ditto, last = cache(words.is_ditto), dict[int, str]()
    body = []
    for row in sheet.body:
        if any(0 < len(cell) < 16 and is_ditto(cell) for cell in row.cells):
            texts = (
                last.get(column, "") if is_ditto(cell) else cell for column, cell in enumerate(row.cells)
            )
            row = replace(row, cells=tuple(texts))
        last.update((column, cell) for column, cell in enumerate(row.cells) if cell)
        body.append(row)
    return replace(sheet, body=body)


def _heading(row: tables.Row) -> LedgerLine:
    return LedgerLine(row.place, LineUse.HEADING, text=cells.quoted(row))


def _names_somebody(line: LedgerLine) -> bool:
    return bool(line.name or line.number)


def _is_title(row: tables.Row, line: LedgerLine, below: LedgerLine | None) -> bool:
    """A name may have a row to itself, with the client's addresses below it."""
    if line.addresses or line.minor or not _names_somebody(line):
        return False
    is_alone = sum(map(bool, row.cells)) == 1 and (below is None or _names_somebody(below))
    return is_alone or bool(_TITLE.fullmatch(words.plain(line.name or line.number)))


def _blank_rows_part_clients(rows: Rows) -> bool:
    """Whether this sheet's habit is a blank row before each new client, and not within one."""
    firsts = [row.after_blank for row, line in rows[1:] if _names_somebody(line)]
    others = [row.after_blank for row, line in rows[1:] if not _names_somebody(line)]
    return sum(firsts) > len(firsts) / 2 and sum(others) <= sum(firsts)


def _says_anything(line: LedgerLine) -> bool:
    said = (line.doubtful, line.recipients, line.sent, line.result, line.consent, line.status, line.note)
    return line.use != LineUse.CLIENT_ONLY or line.minor or any(said)


def _sort(rows: Rows, sheet: int, sorter: ClientSorter) -> None:
    parted, above = _blank_rows_part_clients(rows), None
    for row, line in rows:
        if line.use == LineUse.HEADING:
            above = None
        elif _names_somebody(line):
            sorter.place(line, sheet, above)
            above = None if line.client is None else line
        elif above is None or (row.after_blank and parted) or not _says_anything(line):
            line.use, above = LineUse.NO_CLIENT, None
        else:
            line.client, line.name, line.number = above.client, above.name, above.number
            if row.after_blank:
                line.remark(LineRemark.AFTER_BLANK, line.name or line.number)
            if above.minor and above.addresses and not line.minor:
                above.remark(LineRemark.MINOR_ROW_ONLY)
        if line.use != LineUse.USED:
            line.text = cells.quoted(row)


def _is_of_clients(found: Mapping[str, Sequence[int]]) -> bool:
    """A list of recipients or of staff on another sheet has names too."""
    return bool(found.keys() - {F.CLIENT, F.NOTES, F.RECIPIENT})


def _read_sheet(sheet: LedgerSheet, found: Mapping[str, Sequence[int]], dates: DateReader) -> Rows:
    reader, rows, count = cells.CellReader(found, dates), [], 0
    header = sheet.top[-1].cells if sheet.top else None
    for row in sheet.body:
        rows.append((row, line := _heading(row) if row.cells == header else reader.line(row)))
        if (count := count + len(line.addresses) + len(line.doubtful)) > MAX_ADDRESSES:
            raise _too_many()
    for place, (row, line) in enumerate(rows, 1):
        if _is_title(row, line, rows[place][1] if place < len(rows) else None):
            line.use, line.name, line.number, line.remarks = LineUse.HEADING, "", "", []
    return rows


def _too_many() -> Refused:
    detail = _("The file has more than %(limit)s addresses. Split it into smaller files.")
    return Refused("too_many_urls", detail % {"limit": f"{MAX_ADDRESSES:,}"})


def _note_shared_addresses(lines: Sequence[LedgerLine]) -> None:
    first: dict[tuple[str, ...], LedgerLine] = {}
    for line in lines:
        for address in line.addresses if line.client is not None else ():
            if (other := first.setdefault(tuple(address), line)).client != line.client:
                line.remark(LineRemark.SHARED_ADDRESS, other.name or other.number)


def _corrected(guessed: dict[str, str | None], given: Mapping[str, str | None]) -> dict[str, str | None]:
    for heading in given.keys() - guessed.keys():
        raise Refused("no_such_column", _("The file has no column “%(name)s”.") % {"name": heading[:100]})
    return guessed | dict(given)


def read(
    data: bytes, today: date, corrections: Mapping[str, str | None] | None = None, date_order: str = ""
) -> LedgerReading:
    sheets = [_without_dittos(sheet) for sheet in columns.sheets_of(tables.read(data, limits=LIMITS))]
    fields = _corrected(columns.guess(sheets), corrections or {})
    if len(fields) < 2 or not any(sheet.body for sheet in sheets):
        detail = _("This is not a ledger: it needs a column for the client, another one, and some rows.")
        raise Refused("not_a_ledger", detail)
    found = [each if _is_of_clients(each := sheet.columns(fields)) else {} for sheet in sheets]
    dated = (
        row.cell(column)
        for sheet, each in zip(sheets, found, strict=True)
        for field in cells.DATED
        for column in each.get(field, ())
        for row in sheet.body
    )
    dates = DateReader(dated, today, date_order)
    bodies = [_read_sheet(sheet, each, dates) for sheet, each in zip(sheets, found, strict=True)]
    sorter, lines = ClientSorter([line for rows in bodies for _row, line in rows]), []
    for place, (sheet, rows) in enumerate(zip(sheets, bodies, strict=True)):
        # Headings that are repeated on each printed page do not end a client.
        header = sheet.top[-1].cells if sheet.top else None
        _sort([(row, line) for row, line in rows if row.cells != header], place, sorter)
        lines += [*map(_heading, sheet.top), *(line for _row, line in rows)]
    if sum(len(line.addresses) for line in lines) > MAX_ADDRESSES:
        raise _too_many()
    _note_shared_addresses(lines)
    hidden = tables.hidden_sheets(data, LIMITS)
    return LedgerReading(fields, columns.examples(sheets), sorter.clients, lines, hidden)
