import io
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest
import xlsxwriter

from protection.core.refusals import Refused
from protection.documents import tables

TABLE = "ホスト,メモ\nexample.org,削除の窓口\n"
CELLS = [("ホスト", "メモ"), ("example.org", "削除の窓口")]


def cells(data):
    return [row.cells for row in tables.read(data)]


def refusal(data):
    with pytest.raises(Refused) as caught:
        tables.read(data)
    return caught.value


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp932", "euc_jp", "iso2022_jp"]
)
def test_any_usual_encoding_reads_alike(encoding):
    assert cells(TABLE.encode(encoding)) == CELLS


def test_western_accents_are_not_taken_for_japanese():
    assert cells("name;note\nSociété;hébergeur\n".encode("cp1252"))[1] == ("Société", "hébergeur")


@pytest.mark.parametrize("separator", [";", "\t", "|", ", "])
@pytest.mark.parametrize("ending", ["\r\n", "\r", "\r\r\n"])
def test_any_separator_and_line_ending_reads_alike(separator, ending):
    assert cells(TABLE.replace(",", separator).replace("\n", ending).encode()) == CELLS


def test_rows_keep_their_numbers_below_a_title_and_blank_rows():
    rows = tables.read('sep=;\nHosts, May\n\nＨＯＳＴ ;Note\n;;\na.test;"two\nlines"\nb.test\n'.encode())
    found = tables.records(rows, {"host": [], "note": [], "absent": []})
    assert [(record.number, record.values) for record in found] == [
        (6, {"host": "a.test", "note": "two\nlines"}),
        (8, {"host": "b.test", "note": ""}),
    ]


def test_a_missing_header_is_named():
    with pytest.raises(Refused) as caught:
        tables.records(tables.read(b"a,b\n1,2"), {"host": []})
    assert "host" in caught.value.detail


def test_an_unclosed_quotation_mark_names_its_row_instead_of_swallowing_the_rest():
    assert "Row 2" in refusal(b'a,b\n1,"open\n2,x\n').detail
    assert cells(b'a,b\n1,"closed"') == [("a", "b"), ("1", "closed")]


def test_a_workbook_gives_every_visible_sheet_and_where_its_links_lead():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        first, second, hidden = (book.add_worksheet(name) for name in ("May", "June", "Old"))
        first.write_url(2, 0, "https://a.test/1", string="the post")
        first.write(2, 1, 3.0)
        second.write_formula(0, 0, '=HYPERLINK("https://a.test/2","here")', value="here")
        hidden.write(0, 0, "left out")
        hidden.hide()
    assert [(row.place, row.cells, row.links) for row in tables.read(file.getvalue())] == [
        ("May!3", ("the post", "3"), ("https://a.test/1",)),
        ("June!1", ("here",), ("https://a.test/2",)),
    ]


def test_what_is_too_large_or_no_table_is_refused_by_name():
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(50_000_000))
    assert refusal(bomb.getvalue()).code == "file_too_large"
    assert refusal(b"x" * (tables.MAX_BYTES + 1)).code == "file_too_large"
    assert refusal(b"x\n" * (tables.MAX_ROWS + 1)).code == "too_many_rows"
    assert refusal(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR").code == "not_a_table"
    assert refusal(b"PK\x03\x04 cut short").code == "not_a_table"
    assert refusal(b"\xd0\xcf\x11\xe0\xa1\xb1").code == "old_workbook"


def test_text_that_looks_like_a_formula_stays_text_and_reads_back():
    row = ["=1+1", "＠x", "+81 3", "https://a.test/", -2]
    written = tables.to_csv(list("abcde"), [row])
    assert '"\'=1+1","\'＠x","\'+81 3","https://a.test/",-2' in written.decode()
    assert cells(written)[1] == ("=1+1", "＠x", "+81 3", "https://a.test/", "-2")

    book = tables.to_xlsx([tables.Sheet("a/b", list("abcde"), [row])])
    line = openpyxl.load_workbook(io.BytesIO(book)).active[2]
    assert [cell.value for cell in line] == row
    assert [cell.data_type for cell in line] == list("ssssn")
    assert not any(cell.hyperlink for cell in line)


def test_times_are_written_in_the_organisations_time_zone():
    row = [datetime(2026, 1, 1, 20, tzinfo=UTC)]
    assert cells(tables.to_csv(["at"], [row]))[1] == ("2026-01-02 05:00:00+09:00",)
    assert cells(tables.to_xlsx([tables.Sheet("s", ["at"], [row])]))[1] == ("2026-01-02 05:00:00",)
