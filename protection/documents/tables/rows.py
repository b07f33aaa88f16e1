"""What reading a table gives, whatever the file was."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from protection.core.refusals import Refused

# Four times the largest case that the product is built for.
MAX_ROWS = 20_000
MAX_COLUMNS = 100
# Zero-width marks come along when text is copied from a web page or a chat.
_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
# So does the fence around a block in a chat.
_FENCE = re.compile(r"```\w*")


@dataclass(frozen=True)
class TableLimits:
    """What one file may hold. Reading stops as soon as it is over any of them."""

    rows: int = MAX_ROWS
    megabytes: int = 10
    # The rest are a workbook's. A full table of long addresses unpacks to about a third of this.
    unpacked_megabytes: int = 40
    # A full table of ten columns takes about two thirds of this, and a few seconds.
    steps: int = 1_500_000
    # A text is stored once however many cells show it. This is more than the largest CSV file holds.
    characters: int = 12_000_000

    @property
    def bytes(self) -> int:
        return self.megabytes << 20

    @property
    def unpacked_bytes(self) -> int:
        return self.unpacked_megabytes << 20


USUAL_LIMITS = TableLimits()


@dataclass(frozen=True)
class Row:
    number: int  # as the user's editor or spreadsheet shows it
    cells: tuple[str, ...]
    sheet: str = ""  # named only in a workbook with several sheets
    links: tuple[str, ...] = ()  # where the row's hyperlinks lead, which may differ from what they say
    link_columns: tuple[int, ...] = ()  # the cell that each of them is in
    after_blank: bool = field(default=False, compare=False)  # a blank row, which was left out, is above it

    @property
    def place(self) -> str:
        return f"{self.sheet}!{self.number}" if self.sheet else str(self.number)

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def link_at(self, column: int) -> str:
        return self.links[self.link_columns.index(column)] if column in self.link_columns else ""


def tidy(cells: Iterable[str]) -> tuple[str, ...]:
    kept = [_INVISIBLE.sub("", cell).strip() for cell in cells]
    while kept and not kept[-1]:
        kept.pop()
    return tuple(kept)


def filled(rows: Iterable[Row], most: int = MAX_ROWS) -> list[Row]:
    """Drops blank rows, and stops reading as soon as there are too many others."""
    kept: list[Row] = []
    for row in rows:
        if row.cells and not (len(row.cells) == 1 and _FENCE.fullmatch(row.cells[0])):
            kept.append(row)
        if len(kept) > most:
            raise too_many_rows(most)
    return kept


def too_many_rows(most: int = MAX_ROWS) -> Refused:
    detail = _("The file has more than %(limit)s rows. Split it into smaller files.")
    return Refused("too_many_rows", detail % {"limit": f"{most:,}"})
