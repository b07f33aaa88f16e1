"""Limits that the first release named, and that nothing needs any more."""

# How much of a page was looked at to guess its encoding.
SAMPLE_BYTES = 32 << 10
# The rows of a sheet, all of which were walked.
EXCEL_ROWS = 1_048_576
# The sources that a case's first page listed.
PANEL_SOURCES = 5
