"""Finds the header row, and names each row's cells by it."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from django.utils.translation import gettext as _

from protection.core.refusals import Refused
from protection.documents.tables import cell_links
from protection.documents.tables.rows import MAX_COLUMNS, Row

# A title and some notes may stand above the header.
HEADER_WITHIN_ROWS = 20
_LONGEST_HEADING = 100


@dataclass(frozen=True)
class Record:
    row: Row
    values: Mapping[str, str]  # only the columns that the file has
    columns: Mapping[str, int] = field(default_factory=dict)  # where each of them is

    @property
    def number(self) -> int:
        return self.row.number


def records(
    rows: Sequence[Row], columns: Mapping[str, Sequence[str]], *, urls: Collection[str] = ()
) -> list[Record]:
    """`columns` gives the other spellings of each column's name. The first column is required.

    Case, width, spaces and punctuation in a heading do not matter. A sheet with no header is left out.
    `urls` names the columns of web addresses. Those are told from titles by what they hold.
    """
    names = {heading_key(spelling): name for name, others in columns.items() for spelling in (name, *others)}
    required = next(iter(columns))
    found: list[Record] = []
    has_header = False
    for _sheet, group in groupby(rows, lambda row: row.sheet):
        sheet = list(group)
        headers = [_places(row, names) for row in sheet[:HEADER_WITHIN_ROWS]]
        headed = max(headers, key=lambda header: (required in header, len(header)))
        if required not in headed:
            continue
        has_header = True
        start = headers.index(headed)
        # The header comes again where two files were joined.
        body = [row for row in sheet[start + 1 :] if row.cells != sheet[start].cells or row.links]
        places = {name: candidates[0] for name, candidates in headed.items()}
        for name in [name for name in urls if name in headed]:
            taken = {place for other, place in places.items() if other != name}
            places[name] = cell_links.best_column(body, headed[name], taken, required=name == required)
        for row in body:
            values = {name: "".join(row.cells[place : place + 1]) for name, place in places.items()}
            found.append(Record(row, values, places))
    if not has_header:
        detail = _("No row names the columns. One column must be headed “%(name)s”.")
        raise Refused("no_header", detail % {"name": required})
    return found


def _places(row: Row, names: Mapping[str, str]) -> dict[str, list[int]]:
    """For each name, the columns that are headed by it, from the left."""
    places: dict[str, list[int]] = {}
    for place, cell in enumerate(row.cells[:MAX_COLUMNS]):
        # A hyperlink that says "link" is a value.
        if len(cell) <= _LONGEST_HEADING and heading_key(cell) in names and not row.link_at(place):
            places.setdefault(names[heading_key(cell)], []).append(place)
    return places


def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", heading)).casefold()
