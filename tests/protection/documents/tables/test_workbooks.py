import pytest

from protection.core.refusals import Refused
from protection.documents import tables
from tests.protection.core.pasted import A
from tests.protection.documents.tables.books import book, edited, table, with_rows

LINKED = table([("post", A)])
SHAPES = {
    "formatted blank rows": lambda: with_rows(LINKED, '<row s="1" customFormat="1"/>' * 50_000),
    "formatted blank cells": lambda: with_rows(
        LINKED, "".join(f'<row r="{n}"><c r="A{n}" s="1"/></row>' for n in range(2, 100_000))
    ),
    "a huge size": lambda: edited(LINKED, '<dimension ref="A1"/>', '<dimension ref="A1:XFD1048576"/>'),
    "a blank last cell": lambda: with_rows(LINKED, '<row r="1048576"><c r="XFD1048576" s="1"/></row>'),
    "every column": lambda: with_rows(LINKED, f"<row>{'<c/>' * 16_384}</row>" * 5),
    "all merged": lambda: edited(LINKED, "</sheetData>", '</sheetData><mergeCell ref="A1:XFD1048576"/>'),
    "a linked column": lambda: edited(LINKED, '<hyperlink ref="A1"', '<hyperlink ref="A1:A1048576"'),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_only_what_a_workbook_holds_is_read_whatever_ranges_it_names(shape):
    assert [(row.number, row.cells, row.links) for row in tables.read(SHAPES[shape]())] == [
        (1, ("post",), (A,))
    ]


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (
            lambda: with_rows(table(["x" * 32_000]), '<row><c t="s"><v>0</v></c></row>' * 1000),
            "file_too_large",
        ),
        (lambda: with_rows(LINKED, '<row><c t="s"><v>0</v></c></row>' * 20_001), "too_many_rows"),
        (lambda: table([""] * 200 + [A]), "too_many_columns"),
        (lambda: edited(LINKED, "<worksheet ", '<!DOCTYPE a [<!ENTITY b "c">]><worksheet '), "not_a_table"),
        (lambda: with_rows(LINKED, '<row><c t="s"><v>9</v></c></row>'), "not_a_table"),
    ],
    ids=["a repeated note", "rows", "columns", "entities", "a missing text"],
)
def test_a_workbook_that_cannot_be_read_whole_is_refused(make, code):
    with pytest.raises(Refused, match=code):
        tables.read(make())


def test_a_hyperlink_keeps_its_fragment():
    assert tables.read(table([("post", f"{A}#p2")]))[0].links == (f"{A}#p2",)


def test_a_formula_with_no_stored_value_gives_its_link():
    rows = (
        f'<row r="1"><c r="A1"><f>HYPERLINK("{A}","post")</f></c></row>'
        '<row r="2"><c r="A2"><f t="shared" si="0">HYPERLINK("https://b.test/"&amp;B2)</f><v/></c>'
        '<c r="B2"><v>7</v></c></row>'
        '<row r="3"><c r="A3"><f t="shared" si="0"/></c><c r="B3"><v>8</v></c></row>'
        '<row r="4"><c r="A4"><f>HYPERLINK("https://b.test/"&amp;LOWER(B2))</f></c></row>'
    )
    data = edited(book(lambda sheet: None), "<sheetData/>", f"<sheetData>{rows}</sheetData>")
    assert [row.cells[0] for row in tables.read(data)] == [
        *(A, "https://b.test/7", "https://b.test/8"),
        "=HYPERLINK(…)",
    ]


def test_the_reading_that_excel_keeps_beside_japanese_is_left_out():
    data = edited(table(["写真"]), "</t></si>", '</t><rPh sb="0" eb="2"><t>シャシン</t></rPh></si>')
    assert tables.read(data)[0].cells == ("写真",)
