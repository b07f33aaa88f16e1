"""Reads the cells of one row, whoever's it is."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from protection.core import links
from protection.documents import tables
from takedowns.findings import address_lists
from takedowns.findings.address_lists import Outcome
from takedowns.ledgers.reading import words
from takedowns.ledgers.reading.columns import LedgerField as F
from takedowns.ledgers.reading.dates import DateFault, DateReader
from takedowns.ledgers.reading.lines import LedgerLine, LineRemark, LineUse
from takedowns.ledgers.reading.words import LedgerResult, LedgerStatus

DATED = (F.SENT, F.REMOVED, F.CONSENT, F.OPENED, F.CLOSED)
LONGEST_NAME = 200
# No office writes to more for one address. Each of them would be a notice for every address of the row.
MOST_REQUESTS = 10
_DATE_REMARKS = {
    DateFault.UNREADABLE: LineRemark.UNREADABLE,
    DateFault.AMBIGUOUS: LineRemark.AMBIGUOUS,
    DateFault.FUTURE: LineRemark.FUTURE,
}
_ASKED = (LedgerResult.REQUESTED, LedgerResult.REFUSED, LedgerResult.GIVEN_UP)
_BETWEEN_RECIPIENTS = re.compile(r"[\n、;；]|\s[/／]\s|(?<=[\w>)]),\s*(?=[^,@\s]+@)")


def _recipients(cells: Sequence[str]) -> list[str]:
    """An address that stands alone after a name belongs to that name."""
    found: list[str] = []
    for piece in filter(None, (piece.strip() for cell in cells for piece in _BETWEEN_RECIPIENTS.split(cell))):
        is_address = " " not in piece and re.search("[@＠]|://", piece)
        if is_address and found and not re.search("[@＠]|://", found[-1]):
            found[-1] += f" {piece}"
        else:
            found.append(piece)
    return list(dict.fromkeys(found))


class CellReader:
    """For one sheet. A ledger repeats a few words many thousands of times, so each is judged once."""

    def __init__(self, columns: Mapping[str, Sequence[int]], dates: DateReader) -> None:
        self._columns, self._dates = columns, dates
        self._is_blank, self._result, self._status = (
            cache(words.is_blank),
            cache(words.result),
            cache(words.status),
        )
        self._mark, self._days = cache(words.mark), cache(self._read_days)

    def line(self, row: tables.Row) -> LedgerLine:
        line = LedgerLine(row.place)
        line.name = " ".join(" ".join(self._cells(row, F.CLIENT)).split())[:LONGEST_NAME]
        line.number = "-".join(self._cells(row, F.NUMBER))[:LONGEST_NAME]
        line.note = "\n".join(self._cells(row, F.NOTES))
        self._addresses(line, row)
        self._outcome(line, row)
        self._requests(line, row)
        self._consent(line, row)
        self._state(line, row)
        for cell in self._cells(row, F.MINOR):
            line.minor = line.minor or words.may_be_minor(cell)
            if line.minor and not self._mark(cell):
                line.remark(LineRemark.MINOR_IN_DOUBT, cell)
        return line

    def _cells(self, row: tables.Row, field: str) -> list[str]:
        cells = (row.cell(column) for column in self._columns.get(field, ()))
        return [cell for cell in cells if cell and not self._is_blank(cell)]

    def _read_days(self, cell: str) -> tuple[list[str], DateFault | None]:
        days, fault = self._dates.read(cell)
        return [day.isoformat() for day in days], fault

    def _dated(self, line: LedgerLine, cell: str) -> list[str]:
        days, fault = self._days(cell)
        if fault:
            line.remark(_DATE_REMARKS[fault], cell)
        return days

    def _addresses(self, line: LedgerLine, row: tables.Row) -> None:
        for found in address_lists.in_columns(
            row, self._columns.get(F.PAGE, ()), self._columns.get(F.FILE, ())
        ):
            line.doubtful += found.choices
            if found.outcome == Outcome.NEW:
                line.addresses.append([found.page_url, found.media_url])
            else:
                line.remark(LineRemark.BAD_ADDRESS, found.text)
        if line.addresses:
            return
        line.remarks.clear()  # the row as a whole is named instead
        line.is_damaged = bool(self._cells(row, F.PAGE) or self._cells(row, F.FILE))
        line.use = LineUse.BAD_ADDRESS if line.is_damaged else LineUse.CLIENT_ONLY
        # The row may have slipped by a column.
        others = set(range(len(row.cells))).difference(
            *(self._columns.get(field, ()) for field in (F.PAGE, F.FILE, F.RECIPIENT))
        )
        for column in sorted(others):
            for link in tables.links_in(row, column):
                if link.url and "/" in link.typed:
                    line.doubtful.append(link.url)
                    line.remark(LineRemark.OTHER_COLUMN, link.url)

    def _outcome(self, line: LedgerLine, row: tables.Row) -> None:
        said = " ".join(self._cells(row, F.OUTCOME))
        line.result = (self._result(said) or "") if said else ""
        if said and not line.result:
            line.remark(LineRemark.UNKNOWN_OUTCOME, said)
            line.note = f"{said}\n{line.note}".strip()
        cells = [cell for cell in self._cells(row, F.REMOVED) if self._mark(cell) is not False]
        is_marked = any(self._mark(cell) for cell in cells)
        days = [day for cell in cells if not self._mark(cell) for day in self._dated(line, cell)]
        if not said and (days or is_marked):
            line.result = LedgerResult.REMOVED
        if line.result in (LedgerResult.REMOVED, LedgerResult.DELISTED):
            line.removed_on = max(days, default="")
            if not days and line.addresses:
                line.remark(LineRemark.UNDATED_REMOVAL)
        elif days and line.result not in (LedgerResult.BACK, LedgerResult.PARTLY_REMOVED):
            line.remark(LineRemark.NOT_REMOVED, said)

    def _requests(self, line: LedgerLine, row: tables.Row) -> None:
        line.recipients = _recipients(self._cells(row, F.RECIPIENT))[:MOST_REQUESTS]
        was_sent = line.result in _ASKED
        for cell in self._cells(row, F.SENT):
            if self._mark(cell) is False or self._result(cell) == LedgerResult.UNSENT:
                continue
            line.sent += [] if self._mark(cell) else self._dated(line, cell)
            # A day that has not come yet may be a plan. Anything else there says that it was sent.
            was_sent = was_sent or self._days(cell)[1] != DateFault.FUTURE
        del line.sent[MOST_REQUESTS:]
        if not line.addresses:
            return
        if was_sent and not line.sent:
            line.sent = [""]
            line.remark(LineRemark.UNDATED_REQUEST)
        if (
            line.recipients
            and not line.sent
            and line.result not in (LedgerResult.REMOVED, LedgerResult.UNSENT)
        ):
            line.remark(LineRemark.NOT_SENT, line.recipients[0])
        if line.removed_on and line.removed_on < min(line.sent, default=""):
            line.remark(LineRemark.REMOVED_FIRST)

    def _consent(self, line: LedgerLine, row: tables.Row) -> None:
        cells = self._cells(row, F.CONSENT)
        if not cells:
            return
        answers = {cell: words.consent(cell) for cell in cells}
        if any(map(words.withdraws_consent, cells)):
            line.consent, line.status = "no", LedgerStatus.WITHDRAWN
        elif False in answers.values():
            line.consent = "no"
        elif dated := [cell for cell in cells if answers[cell] is None]:
            line.consent = max((day for cell in dated for day in self._dated(line, cell)), default="")
        else:
            line.consent = "yes"
            line.remark(LineRemark.UNDATED_CONSENT, cells[0])

    def _state(self, line: LedgerLine, row: tables.Row) -> None:
        opened = [day for cell in self._cells(row, F.OPENED) for day in self._dated(line, cell)]
        line.opened_on = min(opened, default="")
        said = {LedgerStatus(line.status)} if line.status else set()
        for cell in self._cells(row, F.CLOSED):
            days, _fault = self._days(cell)
            line.closed_on = max([line.closed_on, *days])
            status = self._status(cell) or (LedgerStatus.CLOSED if days else None)
            if status is None:
                line.remark(LineRemark.UNKNOWN_STATUS, cell)
            said.add(status or LedgerStatus.PAUSED)
        line.status = settled(said)
        if {LedgerStatus.OPEN, LedgerStatus.CLOSED} <= said:
            line.remark(LineRemark.UNKNOWN_STATUS, " | ".join(self._cells(row, F.CLOSED)))


def settled(said: set[LedgerStatus]) -> str:
    """Where cells disagree, the case waits for a person."""
    if LedgerStatus.WITHDRAWN in said:
        return LedgerStatus.WITHDRAWN
    return LedgerStatus.PAUSED if len(said) > 1 else next(iter(said), "")


def quoted(row: tables.Row) -> str:
    return links.quoted(" | ".join(filter(None, row.cells)))
