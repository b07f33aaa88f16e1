import io
import re

import pytest
from pypdf import PdfReader

from protection.compat.pdf import wrap
from protection.documents import pdf


def text_of(document):
    return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(document.render())).pages)


def lines_of(document):
    """Without the page numbers, and without the spaces at the ends of lines."""
    lines = (line.rstrip() for line in text_of(document).splitlines())
    return [line for line in lines if line and not re.fullmatch(r"\d+ / \d+", line)]


def printed(text):
    document = pdf.Document("Title")
    document.paragraph(text)
    return lines_of(document)[1:]


def test_japanese_is_embedded_and_markup_stays_text():
    document = pdf.Document("削除依頼", draft="下書き")
    document.facts([("宛先", "<b>御中</b> & Co")])
    assert b"/FontFile2" in document.render()
    assert all(words in text_of(document) for words in ("削除依頼", "下書き", "<b>御中</b> & Co"))
    assert document.missing == []


def test_a_character_that_the_font_lacks_is_reported_and_leaves_a_mark():
    document = pdf.Document("Name")
    document.paragraph("𠮷田 한")
    assert document.missing == ["𠮷", "한"]
    assert "[U+20BB7]田" in text_of(document)


def test_a_long_address_wraps_within_the_page_and_loses_nothing():
    url = "https://a.test/" + "W%E5" * 200
    lines = list(wrap(url, 200, 10))
    assert "".join(lines) == url
    assert len(lines) > 20


def test_no_japanese_line_starts_with_a_closing_mark():
    lines = list(wrap("「削除」を、お願いします。" * 30, 95, 10))
    assert not any(line[0] in "、。」" or line[-1] == "「" for line in lines)


def test_a_long_document_runs_onto_numbered_pages():
    document = pdf.Document("Long", footer="N-1")
    document.paragraph("\n".join(f"line {number}" for number in range(100)))
    assert all(words in text_of(document) for words in ("line 99", "3 / 3", "N-1"))


@pytest.mark.parametrize(
    "text", ["<b>bold", '<img src="missing.png"/>', "a &amp; b &#65; &nbsp;", "</para><br/>", "1 < 2 > 0 & x"]
)
def test_markup_is_printed_as_typed_wherever_it_stands(text):
    document = pdf.Document(text, footer=text, draft=text)
    document.heading(text)
    document.paragraph(text)
    document.facts([(text, text)])
    assert text_of(document).count(text) == 7


@pytest.mark.parametrize(
    "lines",
    [
        ["[下書き] 本人の同意なく公開された性的画像等の削除のお願い", "（管理番号 N-ABCD-2345）"],
        ["私事性的画像侵害情報の通知書 兼 送信防止措置依頼書", "（管理番号 N-ABCD-2345）"],
        ["本人の同意なく公開された画像および動画の検索結果からの削除と", "再掲載防止についてのお願い"],
    ],
)
def test_a_long_japanese_title_breaks_between_phrases(lines):
    assert lines_of(pdf.Document("".join(lines))) == lines


def test_a_title_that_is_one_long_phrase_still_fits_the_page():
    lines = lines_of(pdf.Document("侵害情報" * 20))
    assert ("".join(lines), len(lines)) == ("侵害情報" * 20, 3)


@pytest.mark.parametrize("whole", ["https://a.test/掲示板/" + "x-y" * 15 + "?a=1&b=2", "Cloudflare", "10件"])
def test_an_address_a_latin_word_or_a_count_is_not_cut_wherever_it_falls_in_japanese(whole):
    lines = printed("\n".join(f"{'あ' * before}{whole} です。" for before in range(50)))
    assert sum(whole in line for line in lines) == 50


def test_an_address_longer_than_a_page_is_copied_out_whole():
    url = "https://a.test/" + "".join(f"{number}-%E5&" for number in range(1200))
    assert "".join(printed(url)) == url


def test_a_paragraph_of_many_pages_keeps_every_word_and_fills_its_lines():
    text = " ".join(f"word{number} 「削除」を、お願いします。" for number in range(600))
    lines = printed(text)
    assert re.fullmatch(" ?".join(map(re.escape, lines)), text)
    assert all(50 < len(line) < 70 for line in lines[:-1])
    assert not any(line[0] in "、。」" or line[-1] == "「" for line in lines)


def test_spaces_and_blank_lines_are_kept():
    lines = ["one", "", "", "    two  three", "\u3000四\u3000五"]
    assert printed("\n".join(lines)) == [line for line in lines if line]
    assert list(wrap("\n".join(lines), 200, 10)) == lines
    assert "2 / 2" in text_of(pdf.Document("first" + "\n" * 40 + "last"))


def test_a_fact_longer_than_a_page_runs_onto_the_next():
    document = pdf.Document("Title")
    document.facts([("Note", "削除の依頼。" * 700), ("Empty", ""), ("Last", 0)])
    assert "".join(lines_of(document)).replace(" ", "") == f"TitleNote{'削除の依頼。' * 700}EmptyLast0"


def test_a_heading_is_never_the_last_line_of_a_page():
    for filled in range(36, 44):
        document = pdf.Document("Title")
        document.paragraph("line\n" * filled)
        document.heading("Heading")
        document.paragraph("under it " * 100)
        pages = [page.extract_text() for page in PdfReader(io.BytesIO(document.render())).pages]
        assert [("under it" in page) for page in pages if "Heading" in page] == [True]


def test_a_long_table_repeats_its_header_and_charts_carry_their_numbers():
    document = pdf.Document("Figures")
    document.bars([("掲載中", "1,234", 0.5), ("None", "0", 0), ("Hidden", "<5", None)])
    document.charts(
        "Trend",
        [("New people", [("4月", 17), ("5月", 0)]), ("Nobody", [("Apr", 0)]), ("Third", [("Apr", 1)])],
    )
    document.table("By month", ["Month", "件数"], [[f"row {number}", str(number)] for number in range(80)])
    text = text_of(document)
    assert all(words in text for words in ("1,234", "<5", "New people", "4月", "17", "Third", "row 79"))
    assert text.count("件数") == 2
