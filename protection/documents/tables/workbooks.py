"""xlsx files: every visible sheet, with the targets of its hyperlinks.

The cost follows what the file holds, never the ranges that it names. openpyxl's reader builds every cell
of a range, and gives hyperlinks only in that mode.
"""

import re
import zipfile
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, time
from xml.parsers.expat import ExpatError

from django.utils.translation import gettext as _
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

from protection.core.refusals import Refused
from protection.documents.tables import formulas
from protection.documents.tables.rows import (
    MAX_COLUMNS,
    USUAL_LIMITS,
    Row,
    TableLimits,
    filled,
    tidy,
    too_many_rows,
)
from protection.documents.tables.xlsx_parts import Package, relation_id, too_large

# Excel's own limit.
_LONGEST_FORMAT = 255
_AFTER_THE_LAST_DAY = 2_950_000
_REFERENCE = re.compile(r"\$?([A-Z]{0,3})\$?(\d{0,7})")
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F)_")
_DAMAGE = (zipfile.BadZipFile, zlib.error, ExpatError, LookupError, ValueError, ArithmeticError, EOFError)
# A password, or a kind of compression that is not known.
_UNSUPPORTED = (RuntimeError, OSError)

# A row from 1, and a column from 0.
Place = tuple[int, int]


@dataclass
class _Book:
    package: Package
    strings: list[str] = field(default_factory=list)
    date_styles: set[str] = field(default_factory=set)
    epoch: datetime = WINDOWS_EPOCH
    characters: int = 0

    def count(self, text: str) -> str:
        self.characters += len(text)
        if self.characters > self.package.limits.characters:
            raise too_large()
        return text


def read(data: bytes, limits: TableLimits = USUAL_LIMITS) -> list[Row]:
    try:
        return filled(_rows(Package(data, limits)), limits.rows)
    except (*_DAMAGE, *_UNSUPPORTED) as error:
        detail = _("This file could not be read as an xlsx workbook. Save it again as xlsx or CSV.")
        raise Refused("not_a_table", detail) from error


def hidden_sheets(data: bytes, limits: TableLimits) -> list[str]:
    """The names of those that `read` has left out."""
    package = Package(data, limits)
    sheets = (
        attributes for tag, attributes, _text in package.elements(_book_path(package)) if tag == "sheet"
    )
    return [
        each.get("name", "")[:_LONGEST_FORMAT] for each in sheets if each.get("state", "visible") != "visible"
    ]


def _book_path(package: Package) -> str:
    return {each.kind: each.target for each in package.relations().values()}["officeDocument"]


def _rows(package: Package) -> Iterator[Row]:
    path = _book_path(package)
    book, parts, sheets = _Book(package), package.relations(path), []
    by_kind = {part.kind: part.target for part in parts.values()}
    if "sharedStrings" in by_kind:
        book.strings = list(_strings(package, by_kind["sharedStrings"]))
    if "styles" in by_kind:
        book.date_styles = _date_styles(package, by_kind["styles"])
    for tag, attributes, _text in package.elements(path):
        if tag == "workbookPr" and attributes.get("date1904") in ("1", "true"):
            book.epoch = MAC_EPOCH
        elif tag == "sheet" and attributes.get("state", "visible") == "visible":
            sheets.append((attributes["name"][:_LONGEST_FORMAT], parts[relation_id(attributes)]))
    sheets = [(name, part) for name, part in sheets if part.kind == "worksheet"]
    if not sheets:
        raise ValueError("no sheet")
    for name, part in sheets:
        yield from _Sheet(book, part.target).rows(name if len(sheets) > 1 else "")


def _strings(package: Package, path: str) -> Iterator[str]:
    runs: list[str] = []
    for tag, _attributes, text in package.elements(path):
        if tag == "t":
            runs.append(text)
        elif tag == "rPh":  # the reading that Japanese Excel keeps beside what was typed
            del runs[-1:]
        elif tag == "si":
            yield _unescaped("".join(runs))
            runs.clear()


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text) if "_x" in text else text


def _date_styles(package: Package, path: str) -> set[str]:
    is_date = {str(number): is_date_format(code) for number, code in BUILTIN_FORMATS.items()}
    formats: list[str] = []
    for tag, attributes, _text in package.elements(path):
        if tag == "numFmt":
            package.spend(100)
            is_date[attributes["numFmtId"]] = is_date_format(attributes["formatCode"][:_LONGEST_FORMAT])
        elif tag == "xf":
            formats.append(attributes.get("numFmtId", "0"))
        elif tag == "cellStyleXfs":
            formats.clear()
        elif tag == "cellXfs":
            break
    return {str(style) for style, number in enumerate(formats) if is_date.get(number)}


def _place(reference: str) -> Place:
    """A whole column or row stands for its first cell."""
    found = _REFERENCE.fullmatch(reference.upper())
    if found is None:
        raise ValueError("not a cell")
    return int(found[2] or 1), column_index_from_string(found[1] or "A") - 1


class _Sheet:
    def __init__(self, book: _Book, path: str) -> None:
        self._book, self._path = book, path
        self._texts: dict[int, dict[int, str]] = {}
        self._links: dict[int, dict[int, str]] = {}
        # Each HYPERLINK formula, with the cell that it was written for.
        self._formulas: dict[Place, tuple[str, Place]] = {}
        self._shared: dict[str, tuple[str, Place]] = {}
        self._merged: list[str] = []

    def rows(self, name: str) -> Iterator[Row]:
        self._read()
        self._follow_formulas()
        self._fill_merged()
        numbers = self._texts.keys() | self._links.keys()
        for number in sorted(numbers):
            links = self._links.get(number, {})
            texts = links | self._texts.get(number, {})
            cells = tidy(texts.get(column, "") for column in range(max(texts) + 1))
            columns = tuple(sorted(links))
            targets = tuple(links[column] for column in columns)
            yield Row(number, cells, name, targets, columns, number > 1 and number - 1 not in numbers)

    def _read(self) -> None:
        package = self._book.package
        relations = package.relations(self._path)
        # A row's number is known only at its end, if its cells do not give it.
        cells: list[tuple[int, str, tuple[dict[str, str], str] | None]] = []
        number, anchor, since, value, formula = 0, "", -1, "", None
        runs: list[str] = []
        for tag, attributes, text in package.elements(self._path):
            if tag == "c":
                anchor, since = (attributes["r"], 0) if "r" in attributes else (anchor, since + 1)
                if value or runs or formula:
                    column = (_place(anchor)[1] if anchor else 0) + since
                    shown = _unescaped("".join(runs)) or self._text(value, attributes)
                    cells.append((column, shown, formula))
                    value, formula, runs = "", None, []
            elif tag == "row":
                number = int(float(attributes["r"])) if "r" in attributes else number + 1
                for column, shown, written in cells:
                    self._keep(self._texts, (number, column), shown)
                    if written:
                        self._note_formula((number, column), *written)
                anchor, since, cells = "", -1, []
            elif tag == "v":
                value = text
            elif tag == "t":
                runs.append(text)
            elif tag == "rPh":
                del runs[-1:]
            elif tag == "f":
                formula = attributes, text
            elif tag == "mergeCell":
                self._merged.append(attributes["ref"])
            elif tag == "hyperlink" and (link := relations.get(relation_id(attributes))):
                # Excel keeps the fragment apart. A link over a range is its first cell's: filling a
                # column down drags one along, over addresses that it has nothing to do with.
                target = "#".join(filter(None, (link.target, attributes.get("location"))))
                self._keep(self._links, _place(attributes["ref"].partition(":")[0]), target)

    def _text(self, value: str, attributes: dict[str, str]) -> str:
        kind = attributes.get("t", "n")
        if not value:
            return ""
        if kind == "s":
            return self._book.strings[int(value)]
        if kind == "b":
            return str(value == "1")
        if kind != "n":
            return _unescaped(value)
        self._book.package.spend(2)
        number = float(value)
        if attributes.get("s", "0") in self._book.date_styles and 0 <= number < _AFTER_THE_LAST_DAY:
            moment = from_excel(number, self._book.epoch)
            is_day = isinstance(moment, datetime) and moment.time() == time()
            return str(moment.date() if is_day else moment)
        if value.isdigit():
            return value
        return str(int(number) if number.is_integer() else number)

    def _keep(self, kept: dict[int, dict[int, str]], place: Place, text: str) -> None:
        row, column = place
        self._book.package.spend(1)
        if not self._book.count(text).strip():
            return
        if column < MAX_COLUMNS:
            kept.setdefault(row, {})[column] = text
        elif "://" in text:
            detail = _("Row %(number)s has an address beyond column %(limit)s. Move it to the left.")
            raise Refused("too_many_columns", detail % {"number": row, "limit": MAX_COLUMNS})
        if len(kept) > (most := self._book.package.limits.rows):
            raise too_many_rows(most)

    def _note_formula(self, place: Place, attributes: dict[str, str], formula: str) -> None:
        if formulas.is_link(formula):
            self._formulas[place] = self._shared[attributes.get("si", "")] = formula, place
        elif not formula and attributes.get("si", "-") in self._shared:
            self._formulas[place] = self._shared[attributes["si"]]

    def _follow_formulas(self) -> None:
        for (row, column), (formula, origin) in self._formulas.items():
            self._book.package.spend(formulas.MAX_TERMS)
            moved = row - origin[0], column - origin[1]
            if target := formulas.target(self._book.count(formula), self._text_at, moved):
                self._keep(self._links, (row, column), target)
            elif self._text_at(row, column) in ("", "0"):
                # Shown as a row that could not be used, where a blank would be passed over.
                self._keep(self._texts, (row, column), "=HYPERLINK(…)")

    def _text_at(self, row: int, column: int) -> str:
        return self._texts.get(row, {}).get(column, "")

    def _fill_merged(self) -> None:
        """A cell that is merged downwards, such as a page beside its files, belongs to each filled row."""
        numbers = sorted(self._texts)
        for reference in self._merged:
            self._book.package.spend(4)
            first, _colon, last = reference.partition(":")
            (top, column), bottom = _place(first), _place(last or first)[0]
            for kept in (self._texts, self._links):
                if text := kept.get(top, {}).get(column):
                    for row in numbers[bisect_left(numbers, top + 1) : bisect_right(numbers, bottom)]:
                        self._keep(kept, (row, column), text)
