"""xlsx files: every visible sheet, with the targets of its hyperlinks."""

import io
import posixpath
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

import openpyxl
from defusedxml import ElementTree
from django.utils.translation import gettext as _

from protection.core.refusals import Refused
from protection.documents.tables.rows import MAX_COLUMNS, Row, filled, tidy

# A full table of long addresses unpacks to about a third of this.
MAX_UNPACKED_BYTES = 40 * 1024 * 1024
EXCEL_ROWS = 1_048_576
_FORMULA_LINK = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*[,;)]', re.I)
_ROW_NUMBER = re.compile(r"\d+")


def read(data: bytes) -> list[Row]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Refused("file_too_large", _("The workbook is too large. Split it into smaller files."))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            return filled(row for sheet in sheets for row in _rows(archive, sheet, named=len(sheets) > 1))
    except Refused:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        detail = _("This file could not be read as an xlsx workbook. Save it again as xlsx or CSV.")
        raise Refused("not_a_table", detail) from error


def _rows(archive: zipfile.ZipFile, sheet: Any, *, named: bool) -> Iterator[Row]:
    links = _links(archive, sheet._worksheet_path)
    sheet.reset_dimensions()  # some programs write a size that leaves rows out
    for number, values in enumerate(sheet.iter_rows(max_row=EXCEL_ROWS, values_only=True), 1):
        if values:
            cells = tidy(map(_text, values[:MAX_COLUMNS]))
            yield Row(number, cells, sheet.title if named else "", tuple(links.get(number, ())))


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _links(archive: zipfile.ZipFile, path: str) -> dict[int, list[str]]:
    """openpyxl gives hyperlinks only in the mode that builds every cell of a range in memory."""
    folder, name = posixpath.split(path)
    relations, targets = f"{folder}/_rels/{name}.rels", {}
    if relations in archive.namelist():
        targets = {item.get("Id"): item.get("Target") for item in ElementTree.XML(archive.read(relations))}
    links: dict[int, list[str]] = defaultdict(list)
    for _event, element in ElementTree.iterparse(archive.open(path)):
        tag, target = element.tag.rpartition("}")[2], None
        if tag == "hyperlink":
            target = next((targets.get(value) for key, value in element.items() if key.endswith("}id")), None)
        elif tag == "c" and (formula := _FORMULA_LINK.search(element.findtext("{*}f") or "")):
            target = formula[1]
        elif tag == "row":
            element.clear()
        if target and (number := _ROW_NUMBER.search(element.get("ref") or element.get("r") or "")):
            links[int(number[0])].append(target)
    return links
