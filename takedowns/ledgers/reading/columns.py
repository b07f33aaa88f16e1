"""Finds each sheet's headings, and guesses what every column holds."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from protection.core import links
from protection.core.refusals import Refused
from protection.documents import tables
from protection.documents.tables.rows import MAX_COLUMNS
from takedowns.findings import client_columns
from takedowns.ledgers.reading import dates, words

LONGEST_HEADING = 100
# So many filled cells show what a column holds.
SAMPLE = 50
# The form that corrects them has a field for each.
MAX_HEADINGS = 300


class LedgerField(models.TextChoices):
    CLIENT = "client", gettext_lazy("Client")
    NUMBER = "old_number", gettext_lazy("Old case number")
    PAGE = "page_url", gettext_lazy("Page address")
    FILE = "media_url", gettext_lazy("File address")
    RECIPIENT = "recipient", gettext_lazy("Recipient")
    SENT = "sent_on", gettext_lazy("Date sent")
    OUTCOME = "outcome", pgettext_lazy("ledger", "Outcome")
    REMOVED = "removed_on", gettext_lazy("Date removed")
    CONSENT = "consent_on", gettext_lazy("Date of consent")
    OPENED = "opened_on", gettext_lazy("Date the case was opened")
    CLOSED = "closed", gettext_lazy("Whether or when the case was closed")
    MINOR = "may_be_minor", gettext_lazy("May be a minor")
    NOTES = "notes", pgettext_lazy("ledger", "Notes")


F = LedgerField
# Searched for in `tables.heading_key`. The first that fits counts.
_HEADINGS: list[tuple[LedgerField | None, str]] = [
    (F.MINOR, r"未成年|18歳未満|児童|minor|under18|underage|child"),
    (
        None,
        r"担当|期限|予定|生年|方法|手段|回数|件数|日数|理由|カナ|ふりがな|フリガナ|住所|電話|deadline|^due|birth|staff|worker|method|count$",
    ),
    (F.NOTES, r"備考|メモ|特記|補足|コメント|所見|^notes?$|notes$|memo|comment|remark"),
    (F.CONSENT, r"同意|承諾|consent"),
    (
        F.CLOSED,
        r"終結|終了|クローズ|closed|closure|closing|(?:ケース|案件|相談|支援)の?(?:状[態況]|ステータス|完了)|casestat",
    ),
    (F.OUTCOME, r"結果|成否|削除(?:状況|の?有無|済み?$|可否)|掲載状[況態]|outcome|result|removalstatus"),
    (
        F.RECIPIENT,
        r"(?:送付|送信|依頼|申請|通報|要請|提出|申出|請求)先|宛先|あて先|窓口|事業者|recipient|sentto|reportedto|addressee|^to$|abuse",
    ),
    (
        F.SENT,
        r"(?:送付|送信|依頼|申請|通報|要請|提出|発送|申出|請求|催促)(?:した)?(?:年月)?日|^sent|sent$|date.*(?:sent|request|report|notice)|(?:request|report|notice|reminder)(?:ed)?(?:date|on|at)$|^requested$",
    ),
    (
        F.REMOVED,
        r"削除(?:を|が|された)?(?:確認|完了)?(?:した)?(?:年月)?日|date.*(?:remov|delet|takendown)|(?:remov|delet|takedown|takendown).*(?:date|on|at)$",
    ),
    (F.OPENED, r"(?:受付|受理|相談|初回|開始|登録)(?:年月)?日|opened|intake|firstcontact"),
    (
        F.FILE,
        r"(?:画像|動画|ファイル|メディア)の?(?:url|アドレス|リンク)|(?:image|media|file|video)(?:url|link|address)|^media$",
    ),
    (
        F.PAGE,
        r"url|リンク|^(?!.*メール).*アドレス|^(?:掲載)?ページ$|掲載(?:先|場所|箇所)|^(?:web|page)?address(?:es)?$|^links?$|^page$",
    ),
]
_PATTERNS = [(field, re.compile(pattern)) for field, pattern in _HEADINGS]
_NAME_PART = re.compile(r"姓|名|(?:first|last|given|family|sur)name")
# What these head is told by the cells below them.
_SOME_NUMBER = re.compile(r"no|番号|id|number|ref|reference")
_SOME_STATE = re.compile(
    r"(?:対応|進捗|現在の)?(?:状況|状態|ステータス)|進捗|完了|削除|status|state|removed|deleted"
)
_ONLY_ONE = (F.CLIENT, F.NUMBER, F.OUTCOME, F.OPENED)


@dataclass(frozen=True)
class LedgerSheet:
    # Any title, then the headings.
    top: Sequence[tables.Row]
    body: Sequence[tables.Row]
    # One for each column that holds anything. No two are the same.
    headings: Mapping[int, str]

    def columns(self, fields: Mapping[str, str | None]) -> dict[str, list[int]]:
        found = defaultdict(list)
        for column, heading in self.headings.items():
            if field := fields[heading]:
                found[field].append(column)
        return dict(found)

    def sample(self, column: int) -> list[str]:
        cells = [cell for row in self.body if (cell := row.link_at(column) or row.cell(column))]
        return [cell for cell in cells[:: len(cells) // SAMPLE + 1] if not words.is_blank(cell)]


def _named(heading: str) -> LedgerField | None:
    """What a heading says by itself. Words in brackets count only if the rest says nothing."""
    for text in (re.sub(r"[(（\[【].*", "", heading, flags=re.S), heading):
        key = tables.heading_key(text)
        if client_columns.NAME.fullmatch(key) or _NAME_PART.fullmatch(key):
            return F.CLIENT
        if client_columns.NUMBER.fullmatch(key):
            return F.NUMBER
        for field, pattern in _PATTERNS:
            if pattern.search(key):
                return field
    return None


def _is_address(cell: str) -> bool:
    return any("/" in link.typed for link in links.find(cell[:300]))


def _is_data(row: tables.Row) -> bool:
    cells = list(filter(None, row.cells[:MAX_COLUMNS]))
    return len(cells) > 1 and any(map(_is_address, cells))


def _known_headings(row: tables.Row) -> int:
    return len({_named(cell) for cell in row.cells[:MAX_COLUMNS] if len(cell) <= LONGEST_HEADING} - {None})


def _header_end(rows: Sequence[tables.Row]) -> int:
    """How many rows the title and the headings take. It never depends on a correction."""
    top = rows[: tables.HEADER_WITHIN_ROWS]
    scores = [0 if _is_data(row) else _known_headings(row) for row in top]
    if max(scores) > 1:
        return scores.index(max(scores)) + 1
    first = next((place for place, row in enumerate(top) if _is_data(row)), 1)
    return first if first and len(top[first - 1].cells) > 1 else 0


def _letter(column: int) -> str:
    return (_letter(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _sheet(rows: Sequence[tables.Row]) -> LedgerSheet:
    end = _header_end(rows)
    top, body = rows[:end], rows[end:]
    # Where headings take two rows, the lower one is blank under those that are merged over both.
    headers = [row for row in reversed(top[-2:]) if sum(map(bool, row.cells)) > 1]
    filled = {column for row in (*top[-1:], *body) for column, cell in enumerate(row.cells) if cell}
    headings: dict[int, str] = {}
    for column in sorted(filled):
        text = next(filter(None, (row.cell(column) for row in headers)), "")
        heading = " ".join(text.split())[:LONGEST_HEADING]
        is_distinct = heading and heading not in headings.values()
        headings[column] = heading if is_distinct else f"{heading} ({_letter(column)})".strip()
        if len(headings) > MAX_HEADINGS:
            raise _too_many_columns()
    return LedgerSheet(top, body, headings)


def _too_many_columns() -> Refused:
    detail = _("The file has more than %(limit)d different columns. Leave out those that you do not need.")
    return Refused("too_many_columns", detail % {"limit": MAX_HEADINGS})


def sheets_of(rows: Sequence[tables.Row]) -> list[LedgerSheet]:
    sheets = [_sheet(list(group)) for _name, group in groupby(rows, lambda row: row.sheet)]
    if len({heading for sheet in sheets for heading in sheet.headings.values()}) > MAX_HEADINGS:
        raise _too_many_columns()
    return sheets


def _share(cells: Sequence[str], fits: Callable[[str], object]) -> float:
    return sum(bool(fits(cell)) for cell in cells) / len(cells) if cells else 0


def _counts_rows(sheet: LedgerSheet, column: int, names: Sequence[int]) -> bool:
    """Such a "No." would make a client of every row."""
    rows = [row for row in sheet.body if _is_data(row)] if len(sheet.body) <= SAMPLE else sheet.body
    numbers = Counter(row.cell(column) for row in rows)
    clients = {tuple(row.cell(place) for place in names) for row in rows} - {("",) * len(names)}
    is_running = len(numbers) > 0.9 * len(rows) and _share(list(numbers), str.isdigit) > 0.8
    return is_running and len(clients) < len(numbers)


def _by_content(sheet: LedgerSheet, column: int, taken: Mapping[int, LedgerField]) -> LedgerField | None:
    key, cells = tables.heading_key(sheet.headings[column]), sheet.sample(column)
    if _SOME_NUMBER.fullmatch(key):
        names = [place for place, field in taken.items() if field == F.CLIENT]
        return None if _counts_rows(sheet, column, names) else F.NUMBER
    if _SOME_STATE.fullmatch(key):
        if re.search("削除|removed|deleted", key):
            return F.REMOVED if _share(cells, dates.holds_date) > 0.5 else F.OUTCOME
        is_of_case = F.OUTCOME in taken.values() or _share(cells, words.status) > _share(cells, words.result)
        return F.CLOSED if is_of_case else F.OUTCOME
    if F.PAGE not in taken.values() and _share(cells, _is_address) > 0.5:
        return F.PAGE
    return None


def _guess(sheet: LedgerSheet) -> dict[int, LedgerField]:
    taken: dict[int, LedgerField] = {}

    def take(column: int, field: LedgerField | None) -> None:
        is_part = _NAME_PART.fullmatch(tables.heading_key(sheet.headings[column]))
        if field and (is_part or field not in _ONLY_ONE or field not in taken.values()):
            taken[column] = field

    for column in sheet.headings:
        field = _named(sheet.headings[column])
        # "掲載先" may hold the sites' names, and "Address" where the client lives.
        if field not in (F.PAGE, F.FILE) or not (cells := sheet.sample(column)) or _share(cells, _is_address):
            take(column, field)
    for column in sheet.headings:
        if column not in taken:
            take(column, _by_content(sheet, column, taken))
    # A list of recipients or of staff on another sheet has names too, but nothing else of a ledger.
    of_a_ledger = {F.PAGE, F.FILE, F.NUMBER, F.CONSENT, F.CLOSED, F.OPENED, F.SENT}
    return {} if of_a_ledger.isdisjoint(taken.values()) else taken


def guess(sheets: Sequence[LedgerSheet]) -> dict[str, str | None]:
    """By heading, in the file's order. Sheets that share a heading share its meaning."""
    fields: dict[str, str | None] = {}
    for sheet in sheets:
        taken = _guess(sheet)
        for column, heading in sheet.headings.items():
            fields[heading] = fields.get(heading) or (taken[column].value if column in taken else None)
    return fields


def examples(sheets: Sequence[LedgerSheet]) -> dict[str, str]:
    found: dict[str, str] = {}
    for sheet in sheets:
        for column, heading in sheet.headings.items():
            cell = next((cell for row in sheet.body if (cell := row.cell(column))), "")
            found[heading] = found.get(heading) or links.quoted(cell)[:LONGEST_HEADING]
    return found
