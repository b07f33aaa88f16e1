"""Finds the header row, and names each row's cells by it."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from django.utils.translation import gettext as _

from protection.core.refusals import Refused
from protection.documents.tables.rows import Row

# A title and some notes may stand above the header.
HEADER_WITHIN_ROWS = 20


@dataclass(frozen=True)
class Record:
    row: Row
    values: Mapping[str, str]  # only the columns that the file has

    @property
    def number(self) -> int:
        return self.row.number


def records(rows: Sequence[Row], columns: Mapping[str, Sequence[str]]) -> list[Record]:
    """`columns` gives the other spellings of each column's name. The first column is required.

    Case, width, spaces and punctuation in a heading do not matter. A sheet with no header is left out.
    """
    names = {_key(spelling): name for name, others in columns.items() for spelling in (name, *others)}
    required = next(iter(columns))
    found: list[Record] = []
    has_header = False
    for _sheet, group in groupby(rows, lambda row: row.sheet):
        sheet = list(group)
        headers = [_places(row, names) for row in sheet[:HEADER_WITHIN_ROWS]]
        places = max(headers, key=lambda header: (required in header, len(header)))
        if required not in places:
            continue
        has_header = True
        start = headers.index(places)
        for row in sheet[start + 1 :]:
            if row.cells != sheet[start].cells:  # the header again, where two files were joined
                values = {name: "".join(row.cells[place : place + 1]) for name, place in places.items()}
                found.append(Record(row, values))
    if not has_header:
        detail = _("No row names the columns. One column must be headed “%(name)s”.")
        raise Refused("no_header", detail % {"name": required})
    return found


def _places(row: Row, names: Mapping[str, str]) -> dict[str, int]:
    cells = reversed(list(enumerate(row.cells)))  # so that the first of two equal headings wins
    return {names[key]: place for place, cell in cells if (key := _key(cell)) in names}


def _key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", heading)).casefold()
