import io
from datetime import date

import pytest
import xlsxwriter

from protection.core.refusals import Refused
from protection.documents import tables
from takedowns.ledgers.reading import files, words
from takedowns.ledgers.reading.dates import DateReader

TODAY = date(2026, 3, 1)
A = "https://board.test"


def read(text, **options):
    return files.read(text.encode() if isinstance(text, str) else text, TODAY, **options)


def owners(text):
    """Of each row under the headings: its client's place, or why it has none."""
    return [line.use if line.client is None else line.client for line in read(text).lines[1:]]


def codes(line):
    return [code for code, _text in line.remarks]


def day(cell, *others, order=""):
    days, fault = DateReader([cell, *others], TODAY, order).read(cell)
    return fault or days[0].isoformat()


def test_dates_are_read_as_offices_write_them():
    spellings = (
        "令和7年4月3日|R7.4.3|r07/04/03|Ｒ７．４．３|令7.4.3|㋿7年4月3日"
        "|令和七年四月三日|2025年4月3日(木)|2025/4/3 14:05"
        "|2025-04-03T09:00:00|２０２５／０４／０３|20250403|45750|45750.6|3 April 2025|Apr 3, 2025|3-Apr-25"
        "|2025年(令和7年)4月3日|令和7(2025)年4月3日|2025. 4. 3|R7-4-3 メール"
    )
    assert {cell: day(cell) for cell in spellings.split("|")} == dict.fromkeys(
        spellings.split("|"), "2025-04-03"
    )
    assert [
        day(cell) for cell in ("令和元年5月1日", "H31.4.30", "平成三十年十二月二十五日", "平成31年5月7日")
    ] == [*("2019-05-01", "2019-04-30", "2018-12-25", "2019-05-07")]


def test_a_date_in_doubt_is_not_guessed():
    assert day("03/04/2025") == day("25/04/03") == "ambiguous"
    assert day("03/04/2025", "25/04/2025") == day("03/04/2025", order="dmy") == "2025-04-03"
    assert day("03/04/2025", "04/25/2025") == "2025-03-04"
    assert day("03/04/2025", "04/25/2025", "25/04/2025") == "ambiguous"
    assert day("25/04/03", "24/12/31") == day("7.4.3") == "2025-04-03"
    assert day("R9.1.1") == day("2026-03-02") == "future"
    assert {day(cell) for cell in ("4/3", "2025-02-30", "R7.13.1", "先週", "2025年4月", "1")} == {
        "unreadable"
    }


RESULTS = {
    "removed": "削除|削除済み|削除完了|削除確認済|削除されました|○|済"
    "|消えた|404|Removed|taken down|依頼済→削除|サイト閉鎖",
    "up": "未削除|削除されず|削除されていない|削除できませんでした|掲載中|×"
    "|not removed|Not yet taken down|hasn’t been deleted|still up",
    "refused": "拒否|削除拒否|削除不可|Refused|removal rejected",
    "requested": "依頼済|削除依頼中|削除依頼済み|削除待ち|削除予定|返信なし"
    "|no reply|sent|removal requested|to be removed",
    "unsent": "未依頼|未送付|not sent",
    "partly_removed": "一部削除|partially removed",
    "back": "削除後に再掲載|削除→再投稿|removed, reposted",
    "delisted": "検索結果から削除|removed from Google",
    "given_up": "断念",
    None: "削除?|削除済みかも|削除方法を調査|不明|△|probably removed|x|removal",
}


@pytest.mark.parametrize(("meaning", "cells"), RESULTS.items(), ids=list(map(str, RESULTS)))
def test_only_a_plain_statement_is_a_removal(meaning, cells):
    assert {cell: words.result(cell) for cell in cells.split("|")} == dict.fromkeys(cells.split("|"), meaning)


def test_any_doubt_about_age_counts():
    assert all(
        map(words.may_be_minor, ["○", "はい", "Yes", "不明", "?", "△", "x", "17歳", "可能性あり", "未"])
    )
    assert not any(map(words.may_be_minor, ["", "-", "×", "いいえ", "No", "なし", "成人", "FALSE", "０"]))


@pytest.mark.parametrize(
    "headings",
    [
        "相談者氏名,旧管理番号,掲載ＵＲＬ,削除依頼先,依頼日,対応結果,削除確認日,同意取得日,"
        "終結,未成年の可能性,備考,担当者",
        "氏名（仮名）,ケースNo.,URL,送付先,送付年月日,状況,削除日,同意日,ケース状況,18歳未満,メモ,削除予定日",
        "Client,Old case number,Address,Recipient,Date sent,Outcome,Date removed,Date of consent,"
        "Closed?,May show a minor,Notes,Staff",
        "name,case_id,link,sent to,request date,result,removed on,consent date,status,under 18,memo,site",
    ],
)
def test_columns_are_guessed_from_their_headings(headings):
    reading = read(f"{headings}\nA,K-1,{A}/1,Board,R7.4.3,削除済,R7.5.1,R7.4.1,終了,×,note,other")
    assert list(reading.fields.values()) == [
        *("client", "old_number", "page_url", "recipient", "sent_on", "outcome", "removed_on"),
        *("consent_on", "closed", "may_be_minor", "notes", None),
    ]
    line = reading.lines[1]
    assert (line.sent, line.result, line.removed_on) == (["2025-04-03"], "removed", "2025-05-01")
    assert (line.consent, line.status, line.minor, line.remarks) == ("2025-04-01", "closed", False, [])


def test_a_running_number_is_not_taken_for_the_case_number():
    assert owners(f"No.,氏名,URL\n1,A,{A}/1\n2,A,{A}/2\n3,,{A}/3\n4,B,{A}/4") == [0, 0, 0, 1]
    assert read(f"No.,氏名,URL\n1,A,{A}/1\n,,{A}/2\n2,B,{A}/3").fields["No."] == "old_number"


def test_a_correction_moves_no_line():
    text = f"台帳\n方,場所,URL\nA,x,{A}/1\nB,y,{A}/2"
    guessed, corrected = read(text), read(text, corrections={"方": "client"})
    assert [line.use for line in guessed.lines] == ["heading", "heading", "no_client", "no_client"]
    assert [(line.row, line.name) for line in corrected.lines] == [
        ("1", ""),
        ("2", ""),
        ("3", "A"),
        ("4", "B"),
    ]
    with pytest.raises(Refused, match="no_such_column"):
        read(text, corrections={"氏名": "client"})


@pytest.mark.parametrize("encoding", ["cp932", "utf-16", "utf-8-sig"])
def test_titles_dittos_and_full_width_text_are_read_in_any_encoding(encoding):
    text = (
        "削除依頼管理台帳\r\n令和7年度,作成：事務局\r\n\r\n氏名,管理番号,URL,送付先,送付日\r\n"
        f"相談者 あ,Ｋ－１,ｈｔｔｐｓ：／／ｂｏａｒｄ．ｔｅｓｔ／１,掲示板,令和７年４月３日\r\n"
        f"〃,〃,{A}/2,同上,〃\r\n合計,,2件\r\n"
    )
    lines = read(text.encode(encoding)).lines
    assert [line.use for line in lines] == ["heading"] * 3 + ["used"] * 2 + ["heading"]
    assert [(line.client, line.addresses[0][0], line.recipients, line.sent) for line in lines[3:5]] == [
        (0, f"{A}/{number}", ["掲示板"], ["2025-04-03"]) for number in (1, 2)
    ]


def test_a_workbook_may_have_merged_cells_links_and_other_sheets():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_urls": False}) as book:
        first, second, staff = (book.add_worksheet(name) for name in ("2024", "2025", "連絡先"))
        book.add_worksheet("古い").hide()
        first.write_row(0, 0, ["氏名", "URL", "送付日"])
        first.merge_range(1, 0, 2, 0, "A")
        first.write_row(1, 1, [f"{A}/1", 45750])
        first.write_url(2, 1, f"{A}/2", string="投稿")
        first.write_datetime(2, 2, date(2025, 5, 1), book.add_format({"num_format": "[$-411]ge.m.d"}))
        for number, cells in enumerate([["URL", "氏名"], [f"{A}/3", ""], [f"{A}/4", "A"]]):
            second.write_row(number, 0, cells)
        for number, cells in enumerate([["氏名", "内線"], ["職員", "12"]]):
            staff.write_row(number, 0, cells)
    reading = read(file.getvalue())
    assert (len(reading.clients), reading.hidden_sheets) == (1, ["古い"])
    assert [(line.row, line.use, line.sent) for line in reading.lines if line.use != "heading"] == [
        ("2024!2", "used", ["2025-04-03"]),
        ("2024!3", "used", ["2025-05-01"]),
        ("2025!2", "no_client", []),
        ("2025!3", "used", []),
        ("連絡先!2", "no_client", []),
    ]


def test_the_number_tells_clients_apart_and_a_name_alone_does_not():
    rows = ["相談 あい,1", "相談　あい,2", "相談アイ,01", ",3", "相談 あい,", "別件 うえ,1", "Sodan Ai,2"]
    text = "氏名,管理番号,URL\n" + "".join(f"{cells},{A}/{place}\n" for place, cells in enumerate(rows))
    assert owners(text) == [0, 1, 0, 2, "which_client", 3, 1]
    assert [codes(line) for line in read(text).lines[6:]] == [["shared_number"], ["other_spelling"]]


def test_a_blank_client_continues_the_one_above_unless_something_parts_them():
    head = "氏名,URL\n"
    assert owners(f"{head}A,{A}/1\n,{A}/2\n\nB,{A}/3\n\n,{A}/4\n,{A}/5") == [
        0,
        0,
        1,
        "no_client",
        "no_client",
    ]
    assert owners(f"{head}A,{A}/1\n2025年度\n,{A}/2") == [0, "heading", "no_client"]
    assert owners(f"{head}A,{A}/1\n{head},{A}/2") == [0, "heading", 0]
    assert owners(f"{head}A\n,{A}/1\nB\n,{A}/2\nPrinted in April") == [0, 0, 1, 1, "heading"]
    stray = read(f"{head}A,{A}/1\n\n,{A}/2\nB,{A}/3").lines[2]
    assert (stray.client, codes(stray)) == (0, ["after_blank"])


def test_every_doubt_about_a_row_is_named():
    rows = {
        f'A,"{A}/1\n{A}/2 {A}/cut…",,,,': ["bad_address"],
        f",{A}/3,Board,,,": ["not_sent"],
        f",{A}/4,,先週,,": ["date_unreadable", "undated_request"],
        f",{A}/5,,R9.1.1,,": ["date_future"],
        f",{A}/6,,,削除済,": ["undated_removal"],
        f",{A}/7,,,未削除,R7.5.1": ["not_removed"],
        f",{A}/8,,R7.6.1,,R7.5.1": ["removed_first"],
        f",{A}/9,,,調査,": ["unknown_outcome"],
        f",,,,{A}/10,": ["other_column", "unknown_outcome"],
        f"B,{A}/1,,,,": ["shared_address"],
    }
    lines = read("氏名,URL,送付先,送付日,結果,削除日\n" + "\n".join(rows)).lines[1:]
    assert list(map(codes, lines)) == list(rows.values())
    assert lines[0].addresses == [[f"{A}/1", ""], [f"{A}/2", ""]]
    assert [line.result for line in lines[4:8]] == ["removed", "up", "removed", ""]


def test_a_ledger_has_limits_of_its_own(monkeypatch):
    many = b"Client,Notes\n" + b"A,b\n" * (tables.MAX_ROWS + 1)
    assert len(tables.read(many, limits=files.LIMITS)) == tables.MAX_ROWS + 2
    monkeypatch.setattr(files, "LIMITS", tables.TableLimits(rows=5, megabytes=1))
    for data, code in (
        (many, "too_many_rows"),
        (bytes(2 << 20), "file_too_large"),
        (b"just words", "not_a_ledger"),
    ):
        with pytest.raises(Refused, match=code):
            read(data)
