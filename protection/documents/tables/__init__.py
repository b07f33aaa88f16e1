"""Spreadsheets in and out.

rows = tables.read(upload.read())  # text, CSV or xlsx, known by its bytes
for record in tables.records(rows, {"url": ["URL", "address"], "note": ["note", "メモ"]}):
    record.number, record.values["url"]

tables.to_csv(header, rows), tables.to_xlsx([tables.Sheet("Title", header, rows)])
"""

from protection.documents.tables.cell_links import links_in
from protection.documents.tables.columns import HEADER_WITHIN_ROWS, Record, heading_key, records
from protection.documents.tables.reading import MAX_BYTES, hidden_sheets, read, read_text, text_or_rows
from protection.documents.tables.rows import MAX_ROWS, Row, TableLimits
from protection.documents.tables.writing import CSV_TYPE, XLSX_TYPE, Sheet, csv_lines, to_csv, to_xlsx

__all__ = [
    "CSV_TYPE",
    "HEADER_WITHIN_ROWS",
    "MAX_BYTES",
    "MAX_ROWS",
    "XLSX_TYPE",
    "Record",
    "Row",
    "Sheet",
    "TableLimits",
    "csv_lines",
    "heading_key",
    "hidden_sheets",
    "links_in",
    "read",
    "read_text",
    "records",
    "text_or_rows",
    "to_csv",
    "to_xlsx",
]
