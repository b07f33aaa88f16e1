import io

import pytest
import xlsxwriter
from django.core.files.uploadedfile import SimpleUploadedFile

from cases import minors
from protection.core.refusals import Conflict, Refused
from takedowns.checks import schedule
from takedowns.findings import imports
from tests.ledger import drain
from tests.takedowns.builders import listed

A, B, FILE = (
    "https://board.example.com/post/1",
    "https://board.example.com/post/2",
    "https://img.example.com/1.jpg",
)
PAIRED, APART = [(A, FILE), (B, "")], [(A, ""), (B, "")]


def workbook():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["削除対象の一覧"])
        sheet.write_row(2, 0, ["No", "URL", "画像URL"])
        sheet.write_row(3, 0, [1, A, FILE])
        sheet.write_url(5, 1, B, string="掲示板")
    return file.getvalue()


FILES = {
    "plain.txt": (f"{A}\r\n\r\n{B}\r\n".encode("utf-8-sig"), APART),
    "words.txt": (f'1. see {A}, and "more\n（{B}）'.encode(), APART),
    "defanged.txt": (b"hxxps://board[.]example[.]com/post/1\nttps://board.example.com/post/2", APART),
    "wide.txt": (
        f"ｈｔｔｐｓ：／／ｂｏａｒｄ．ｅｘａｍｐｌｅ．ｃｏｍ／ｐｏｓｔ／１\n{B}".encode("cp932"),
        APART,
    ),
    "from a chat.txt": (f"```text\n{A}\n{B}\n```".encode(), APART),
    "bare.txt": (b"board.example.com/post/1\nboard.example.com/post/2", APART),
    "pasted cells.txt": (f"{A}\t{FILE}\n{B}".encode("utf-16"), PAIRED),
    "commas.txt": (f"{A},w_1,h_1/x\n{B};id=2".encode(), [(f"{A},w_1,h_1/x", ""), (f"{B};id=2", "")]),
    "no header.csv": (f"{A},board.example.com,memo\n{B},board.example.com,memo".encode(), APART),
    "japanese.csv": (
        f"一覧\n\nメモ;ページＵＲＬ;画像URL\n髙い;{A};{FILE}\n;;\nあ;{B};".encode("cp932"),
        PAIRED,
    ),
    "other header.csv": (f"Where,File\n{A},{FILE}\n{B},".encode(), PAIRED),
    "book.xlsx": (workbook(), PAIRED),
}


@pytest.mark.parametrize("name", FILES)
def test_a_list_reads_the_same_however_it_was_saved(name):
    data, expected = FILES[name]
    lines = [line for line in imports.read(data, name) if line.outcome != "heading"]
    assert [(line.page_url, line.media_url) for line in lines] == expected


def test_the_preview_names_each_row_that_it_cannot_use(case, caseworker):
    listed(case, B)
    minors.stop(case, [FILE], actor=caseworker)
    rows = [
        "URL,Note",
        f"{A},form at https://help.example.com/f",
        A,
        B,
        "later",
        "https://u:secret@x.com/",
        FILE,
    ]
    lines = imports.lines_of(imports.preview(case, "\n".join(rows).encode(), actor=caseworker))
    assert [(line.row, line.outcome) for line in lines] == [
        *(("1", "heading"), ("2", "new"), ("2", "other_column"), ("3", "repeated"), ("4", "known")),
        *(("5", "no_address"), ("6", "malformed"), ("7", "stopped")),
    ]
    assert "secret" not in str(lines) and FILE not in str(lines)


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"only words", "no_addresses"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "not_a_table"),
        (b"x\n" * 20_001, "too_many_rows"),
    ],
    ids=["words", "picture", "long"],
)
def test_a_file_that_is_no_list_is_refused(data, code):
    with pytest.raises(Refused, match=code):
        imports.read(data)


def test_nothing_is_fetched_before_the_age_question_and_a_possible_minor_never_is(api, site, case):
    file = SimpleUploadedFile("list.txt", f"{site.url('/adult')}\n{site.url('/doubt')}".encode())
    preview = api.post(f"/api/v1/cases/{case.pk}/imports/", {"file": file}).json()
    confirm = f"/api/v1/imports/{preview['id']}/confirm/"
    assert [api.post(confirm, body, format="json").status_code for body in ({}, {"may_be_minor": [9]})] == [
        400,
        400,
    ]
    drain(schedule.STREAM)
    assert site.requests == []
    assert api.post(confirm, {"may_be_minor": [1]}, format="json").json() == {"opened": 1}
    drain(schedule.STREAM)
    assert [request.path for request in site.requests] == ["/adult"]
    assert case.minor_stops.get().urls == [site.url("/doubt")]


def test_a_list_is_imported_once(case, caseworker):
    waiting = imports.preview(case, A.encode(), actor=caseworker)
    assert imports.confirm(waiting, [], actor=caseworker) == 1
    with pytest.raises(Conflict):
        imports.confirm(waiting, [], actor=caseworker)
