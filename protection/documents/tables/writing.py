"""CSV and xlsx in which text stays text: no cell becomes a formula or a link."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain

import xlsxwriter
from django.utils import timezone

CSV_TYPE = "text/csv; charset=utf-8"
XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
WIDEST_COLUMN_PIXELS = 480
# Japanese editions of Excel also start a formula at the full-width signs.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NOT_IN_SHEET_NAME = re.compile(r"[\[\]:*?/\\']")

Cells = Sequence[object]


@dataclass(frozen=True)
class Sheet:
    title: str
    header: Cells
    rows: Iterable[Cells]


def csv_lines(header: Cells, rows: Iterable[Cells]) -> Iterator[bytes]:
    """For a streamed response. The byte order mark makes Excel read it as UTF-8."""
    yield "\ufeff".encode()
    for cells in chain([header], rows):
        line = io.StringIO()
        # Quoting every text keeps it in one cell where a spreadsheet splits at semicolons instead.
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_for_csv, cells))
        yield line.getvalue().encode(errors="replace")


def to_csv(header: Cells, rows: Iterable[Cells]) -> bytes:
    return b"".join(csv_lines(header, rows))


def _for_csv(value: object) -> object:
    if isinstance(value, int | float):
        return value
    if isinstance(value, datetime):
        return timezone.localtime(value).isoformat(" ", "seconds")
    text = "" if value is None else str(value)
    return f"'{text}" if _FORMULA.match(text) else text


def to_xlsx(sheets: Iterable[Sheet]) -> bytes:
    """Times are in the organisation's time zone."""
    file = io.BytesIO()
    # Without in_memory, each sheet would pass through a temporary file in clear.
    with xlsxwriter.Workbook(file, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        bold = book.add_format({"bold": True})
        day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm"))
        for sheet in sheets:
            page = book.add_worksheet(_NOT_IN_SHEET_NAME.sub(" ", str(sheet.title))[:31])
            for row, cells in enumerate(chain([sheet.header], sheet.rows)):
                for column, value in enumerate(cells):
                    if isinstance(value, datetime):
                        page.write_datetime(row, column, timezone.make_naive(value), moment)
                    elif isinstance(value, date):
                        page.write_datetime(row, column, value, day)
                    elif isinstance(value, int | float):
                        page.write(row, column, value)
                    elif value is not None:
                        text = str(value).encode(errors="replace").decode()
                        page.write_string(row, column, text, None if row else bold)
            page.freeze_panes(1, 0)
            page.autofit(WIDEST_COLUMN_PIXELS)
    return file.getvalue()
