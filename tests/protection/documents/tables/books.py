"""Workbooks, including those that no writing library would make."""

import io
import re
import zipfile

import xlsxwriter


def book(fill):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_urls": False}) as made:
        fill(made.add_worksheet())
    return file.getvalue()


def table(*rows):
    """A pair is a cell's text and its hyperlink."""

    def fill(sheet):
        for number, row in enumerate(rows):
            for column, cell in enumerate(row):
                if isinstance(cell, tuple):
                    sheet.write_url(number, column, cell[1], string=cell[0])
                else:
                    sheet.write(number, column, cell)

    return book(fill)


def edited(data, pattern, replacement):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, re.sub(pattern, lambda _found: replacement, old.read(name).decode()))
    return file.getvalue()


def with_rows(data, xml):
    return edited(data, "</sheetData>", f"{xml}</sheetData>")
