"""Text and CSV as people save them: any usual encoding, separator and line ending."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from django.utils.translation import gettext as _

from protection.core.refusals import Refused
from protection.documents.tables.rows import MAX_COLUMNS, USUAL_LIMITS, Row, TableLimits, filled, tidy
from protection.documents.text import decode

MAX_BYTES = USUAL_LIMITS.bytes
SEPARATORS = "\t;,|"
# Enough to see past a title and a few notes above the table.
SAMPLE_ROWS = 200
_DECLARED = re.compile(r'"?sep=(.)"?[,;]*\n', re.I)
_WORKBOOK = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_BINARY = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
# What `writing` puts before a cell that a spreadsheet would run, so that our own files read back.
_ESCAPED_FORMULA = re.compile(r"\A'(?=[=+\-@＝＋－＠])")


def read(data: bytes, *, split: bool = True, limits: TableLimits = USUAL_LIMITS) -> list[Row]:
    """The rows that are not blank. Without `split`, each line of a text file is one cell."""
    source = text_or_rows(data, limits)
    return read_text(source, split=split, limits=limits) if isinstance(source, str) else source


def text_or_rows(data: bytes, limits: TableLimits = USUAL_LIMITS) -> str | list[Row]:
    """A text file's text, or a workbook's rows."""
    if len(data) > limits.bytes:
        detail = _("The file is over %(limit)d MB. Split it into smaller files.")
        raise Refused("file_too_large", detail % {"limit": limits.megabytes})
    if data.startswith(_WORKBOOK):
        from protection.documents.tables import workbooks  # openpyxl is slow to load

        return workbooks.read(data, limits)
    if data.startswith(_OLD_OFFICE):
        detail = _("This is an old Excel file, or has a password. Save it as xlsx or CSV, with no password.")
        raise Refused("old_workbook", detail)
    return text_of(data)


def hidden_sheets(data: bytes, limits: TableLimits = USUAL_LIMITS) -> list[str]:
    """Of a file that has been read."""
    if not data.startswith(_WORKBOOK):
        return []
    from protection.documents.tables import workbooks

    return workbooks.hidden_sheets(data, limits)


def text_of(data: bytes) -> str:
    text = decode(data)
    if text is None or _BINARY.search(text := text.rstrip("\x00\x1a")):
        raise Refused("not_a_table", _("This is not a text, CSV or xlsx file."))
    return text


def read_text(text: str, *, split: bool = True, limits: TableLimits = USUAL_LIMITS) -> list[Row]:
    text = re.sub(r"(?<!\r)\r++\n|[\r\u2028\x85]", "\n", text)
    if not split:
        lines = enumerate(io.StringIO(text), 1)
        return filled((Row(number, tidy([line])) for number, line in lines if line.strip()), limits.rows)
    if declared := _DECLARED.match(text):
        return filled(_rows(text[declared.end() - 1 :], declared[1], limits), limits.rows)
    separator = max(SEPARATORS, key=lambda separator: _regularity(text, separator))
    return filled(_rows(text, separator, limits), limits.rows)


def _rows(text: str, separator: str, limits: TableLimits) -> Iterator[Row]:
    ended = False

    def lines() -> Iterator[str]:
        nonlocal ended
        yield from io.StringIO(text)
        ended = True

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    number, count, after_blank = 1, 0, False
    try:
        for cells in reader:
            if ended:  # the reader ran off the end inside quotation marks, swallowing the rows below
                raise csv.Error
            count += len(cells)
            if count > limits.rows * MAX_COLUMNS:
                raise Refused(
                    "file_too_large", _("The file has too many cells. Split it into smaller files.")
                )
            kept = tidy(_ESCAPED_FORMULA.sub("", cell) for cell in cells) if any(cells) else ()
            if kept:
                yield Row(number, kept, after_blank=after_blank)
            after_blank = not kept
            number = reader.line_num + 1
    except csv.Error:
        detail = _(
            "Row %(number)s has a quotation mark that is never closed, or a cell that is far too long."
        )
        raise Refused("broken_row", detail % {"number": number}) from None


def _regularity(text: str, separator: str) -> tuple[int, int]:
    """How many rows have the most usual number of cells, and that number."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        widths = Counter(len(cells) for cells in islice(reader, SAMPLE_ROWS) if len(cells) > 1)
    except csv.Error:
        return 0, 0
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
